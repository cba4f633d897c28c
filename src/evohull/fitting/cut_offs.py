"""From a card's terms to its menu: a rule at each cut-off, and the risk of each total."""

from collections.abc import Sequence

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.cards.menu import CardMenu, CardScore
from evohull.cards.risks import class_shares
from evohull.errors import EvohullError
from evohull.fitting.card_fitter import FoundCard
from evohull.fitting.estimates import evidence_of
from evohull.fitting.logistic import fit_non_negative
from evohull.fitting.training import Training
from evohull.fitting.tuning import TIGHT_BUDGET
from evohull.labelled.sample import Sample
from evohull.limits import MAX_CUT_OFFS
from evohull.menus.menu import Menu
from evohull.roc.rates import Rates
from evohull.rules.conditions import Condition, Term, points_of_at_least
from evohull.rules.evaluate import total_points

_SLOPE_RIDGE = (
    0.02  # per standard deviation of the points; it keeps a perfect split's risks off 0 and 1
)


def card_menu(
    terms: tuple[Term, ...], training: Training, searched: Sample, found: FoundCard | None
) -> Menu:
    """`found` estimates rates on new rows. Without it, there are only training rates."""
    totals = np.unique(total_points(terms, training.sample.table))
    if found and found.estimate(totals[-1:])[0, 0] > TIGHT_BUDGET:
        # Many rows share the highest total, but new rows may reach one that synthetic rows did.
        totals = np.r_[totals, found.totals[found.totals > totals[-1]][:1]]
    if len(totals) > MAX_CUT_OFFS:
        raise EvohullError(
            f"The card gives over {MAX_CUT_OFFS:,} different totals. Use smaller points."
        )
    rules = [points_of_at_least(total, terms) for total in totals[1:].tolist()]
    estimates: dict[Condition, Floats | None] = dict.fromkeys((False, True, *rules))
    if found and rules:
        estimates.update(zip(rules, found.estimate(totals[1:]), strict=True))
    shares = searched.class_counts / training.sample.class_counts
    evidence = evidence_of(estimates, training.sample, shares, found is not None)
    intercept, slope = _risk_curve(totals, [evidence[rule][-1] for rule in (True, *rules)])
    return training.menu(
        evidence, CardScore(terms, intercept, slope, int(totals[0])), kind=CardMenu
    )


def _risk_curve(totals: Ints, from_each_up: Sequence[Rates]) -> tuple[float, float]:
    """The logistic curve that best fits each total's share of positives, as the rates give it."""
    rates = from_each_up[0]
    negatives, positives = class_shares(from_each_up).T + 1e-15
    shares = negatives + positives
    centre = shares @ totals
    spread = np.sqrt(shares @ (totals - centre) ** 2) + 1e-6
    n_rows = min(rates.positives / rates.prevalence, rates.negatives / (1 - rates.prevalence))
    x, penalty = (totals[:, None] - centre) / spread, np.full((1, 1), _SLOPE_RIDGE)
    intercept, [slope] = fit_non_negative(x, positives / shares, n_rows * shares, penalty)
    return float(intercept - slope * centre / spread), float(slope / spread)
