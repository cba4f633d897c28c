"""From a search's shortlist to the menu: the user's own rules, the rates, and nothing idle."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
from scipy.special import logit

from evohull.arrays import Floats
from evohull.fitting import tuning
from evohull.fitting.estimates import evidence_of, shares_flagged
from evohull.fitting.kept import Kept
from evohull.fitting.menu_fitter import MenuFitter
from evohull.fitting.shortlist import Shortlist
from evohull.fitting.training import Training
from evohull.menus.menu import Menu
from evohull.menus.score import Score
from evohull.roc.rates import Rates, points_of
from evohull.rules.conditions import Condition, count_tests, tests_in


def rule_menu(
    training: Training,
    kept: Kept,
    starts: Sequence[Condition],
    fitter: MenuFitter | None,
    found: Shortlist | None,
) -> Menu:
    """There is no `fitter` if the kept rules miss only one class, and no `found` with no tests."""
    baselines = tuple(map(kept.joined, starts))
    given = dict.fromkeys((kept.condition, True, *baselines))
    estimates, shares = {}, np.ones(2)
    rest = kept.rest or training.sample
    score = Score(float(logit(rest.prevalence)), ())
    if fitter and found:
        added = _within_limits(found, fitter, kept)
        estimates = {kept.joined(rule): kept.whole_rates(rates) for rule, rates in added.items()}
        score, shares = found.score, 1 / fitter.plan.stands_for
    has_folds = fitter is None or bool(fitter.folds)
    evidence = evidence_of({**given, **estimates, **given}, training.sample, shares, has_folds)
    offered = _noticeably_different(evidence, list(given), training.column_costs)
    return training.menu(offered, kept.score(score), baselines, kept=kept.rules)


def _within_limits(found: Shortlist, fitter: MenuFitter, kept: Kept) -> dict[Condition, Floats]:
    # A long run of ranked categories counts as several tests, which the search cannot know.
    pairs = zip(found.conditions, found.estimates, strict=True)
    rules = {rule: rates for rule, rates in pairs if count_tests(rule) <= fitter.plan.max_tests}
    if kept.rest and (least := fitter.plan.least_share):
        shares = shares_flagged(list(rules), kept.rest)
        return dict(compress(rules.items(), (share >= least for share in shares)))
    return rules


def _noticeably_different(
    evidence: Mapping[Condition, Sequence[Rates]],
    given: list[Condition],
    column_costs: Mapping[str, float],
) -> dict[Condition, Sequence[Rates]]:
    """Without the rules that are all but matched by one that is no larger and no dearer."""

    def cost(rule: Condition) -> float:
        return sum(column_costs.get(name, 0) for name in {test.column for test in tests_in(rule)})

    def gap(rule: Condition) -> float:
        return evidence[rule][-1].fpr - evidence[rule][-1].tpr

    rules = sorted(evidence, key=lambda rule: (count_tests(rule), gap(rule)))
    points, costs = points_of(evidence[rule][-1] for rule in rules), np.array([*map(cost, rules)])
    # Near 0 and 1, a smaller difference is noticed.
    slack = tuning.NOTICEABLE_SHARE * np.minimum(points, 1 - points)
    most_fpr, least_tpr = (points + slack.clip(max=tuning.NOTICEABLE_RATE) * [1, -1]).T
    is_offered = np.zeros(len(rules), dtype=bool)
    for at, rule in enumerate(rules):
        is_match = (points[:, 0] <= most_fpr[at]) & (points[:, 1] >= least_tpr[at])
        is_offered[at] = rule not in given and not (is_offered & is_match)[costs <= costs[at]].any()
    return {rule: evidence[rule] for rule in (*given, *compress(rules, is_offered))}
