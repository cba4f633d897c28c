"""Choices that keep their budget on new rows with a stated probability.

Each candidate gets exact Clopper-Pearson bounds from rows that played no part in making it. The
risk is divided among all the bounds (Bonferroni), so they hold together, and so for whichever
candidate is then chosen.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from scipy.special import betaincinv

from evohull.errors import EvohullError, either, option
from evohull.roc.choice import Goal, best_point
from evohull.roc.rates import Rates, Source

_MOST_GROWTH = 1e6
_IN_PYTHON = "as LabelledRows.one_of_each_group draws them"
_IN_A_COMMAND = "which --calibrate draws from a file that has the group column"


def guaranteed_point(points: Sequence[Rates], goal: Goal, confidence: float) -> int:
    """The place of the best point whose budgets hold with probability `confidence`."""
    if not 0 < confidence < 1 or not goal.budgets:
        raise EvohullError(
            f"{option('confidence')} must be between 0 and 1, and needs a budget, such as "
            f"{option('max_fpr')}."
        )
    _check_evidence(points[0])
    risk = (1 - confidence) / (len(points) * len(goal.budgets))
    if safe := _safe_places(points, goal, risk):
        return safe[best_point([points[place] for place in safe], goal)]
    best_point(points, goal)  # raises, naming the nearest budget, if more rows would not help
    n_rows = points[0].negatives + points[0].positives
    growth = 1.0
    while growth < _MOST_GROWTH and not _safe_places(points, goal, risk, growth):
        growth *= 1.05
    need = f"about {ceil(n_rows * (growth - 1)):,} more" if growth < _MOST_GROWTH else "far more"
    raise EvohullError(
        f"{n_rows:,.0f} calibration rows are too few to guarantee {goal} with confidence "
        f"{confidence:g}. At the rates seen so far, that needs {need} rows."
    )


def _check_evidence(rates: Rates) -> None:
    """A binomial bound holds only for new rows that count alike and are independent."""
    if rates.source is not Source.CALIBRATION:
        how = either("call calibrate", "use --calibrate, or fit with --calibration-share")
        raise EvohullError(f"A guarantee needs rows that the fit never saw: {how}.")
    if rates.weighted:
        raise EvohullError(
            "There is no guarantee for rates by weight, as one heavy new row could break any bound."
        )
    if rates.grouped:
        raise EvohullError(
            "A guarantee needs independent rows, but these come in groups. Calibrate on one row "
            f"of each group, {either(_IN_PYTHON, _IN_A_COMMAND)}."
        )


def _safe_places(points: Sequence[Rates], goal: Goal, risk: float, growth: float = 1) -> list[int]:
    grown = (
        replace(rates, negatives=rates.negatives * growth, positives=rates.positives * growth)
        for rates in points
    )
    return [i for i, rates in enumerate(grown) if rates.tpr > 0 and _is_safe(rates, goal, risk)]


def _is_safe(rates: Rates, goal: Goal, risk: float) -> bool:
    worst = {
        "max_fpr": _upper(rates.fpr, rates.negatives, risk),
        "min_recall": _lower(rates.tpr, rates.positives, risk),
    }
    if goal.prevalence is None:
        n_rows = rates.negatives + rates.positives
        worst["max_alert_rate"] = _upper(rates.alert_rate, n_rows, risk)
        worst["min_precision"] = _lower(rates.precision, rates.alert_rate * n_rows, risk)
    else:
        # At another prevalence these two depend on both rates, so each rate takes half the risk.
        loud = replace(goal.in_use(rates), fpr=_upper(rates.fpr, rates.negatives, risk / 2))
        most, least = (bound(rates.tpr, rates.positives, risk / 2) for bound in (_upper, _lower))
        worst["max_alert_rate"] = replace(loud, tpr=most).alert_rate
        worst["min_precision"] = replace(loud, tpr=least).precision
    return all(
        worst[name] <= bound if name.startswith("max") else worst[name] >= bound
        for name, bound in goal.budgets.items()
    )


def _upper(rate: float, n: float, risk: float) -> float:
    return float(betaincinv(rate * n + 1, (1 - rate) * n, 1 - risk)) if rate < 1 else 1.0


def _lower(rate: float, n: float, risk: float) -> float:
    return 1 - _upper(1 - rate, n, risk)
