"""PRIE: a first-match list of conjunctions, each the steepest on the hull of the rows left.

Its source paper was not available, so this follows the outline that docs/studies.md gives.
"""

from itertools import combinations

import numpy as np

from evohull.arrays import Flags, Floats, Ints, Words
from evohull.baselines.scorer import Scorer
from evohull.labelled.rows import labelled_rows
from evohull.labelled.sample import Sample
from evohull.roc.hull import hull
from evohull.rules.conditions import Condition, all_of, count_tests
from evohull.rules.evaluate import Evaluator
from evohull.search.core.binning import bin_sample
from evohull.search.core.bitrows import BitRows
from evohull.search.core.catalogue import ALWAYS, Catalogue
from evohull.search.core.layout import Layout
from evohull.table.table import Table

_BINS = 32
_MOST_RULES = 200
_MOST_ROUNDS = 6
_NEAR_HULL = 0.01  # in TPR, below the hull
_MOST_PAIRED = 24


def fit_prie(table: Table, is_positive: Flags, seed: int) -> Scorer:
    sample = Sample.of(labelled_rows(table, is_positive), table, is_positive)
    bins, codes = bin_sample(sample, _BINS)
    catalogue = Catalogue(bins)
    rows = BitRows.build(
        catalogue.tests, codes, Layout.of_labels(sample.is_positive, sample.weights)
    )
    tests, weights = (
        rows.bits[rows.first_test :].reshape(-1, rows.n_words),
        rows.weights.T.astype(float),
    )
    left = tests[ALWAYS].copy()
    listed: list[tuple[Condition, float]] = []
    while len(listed) < _MOST_RULES and (rule := _steepest(tests, left, weights)):
        covered = np.bitwise_and.reduce(tests[list(rule)]) & left
        listed.append(
            (all_of(*map(catalogue.condition, rule)), _laplace(_counts(covered, weights)))
        )
        left &= ~covered
    otherwise = _laplace(_counts(left, weights))

    def score(new: Table) -> Floats:
        evaluator, scores = Evaluator(new), np.full(new.n_rows, otherwise)
        for condition, chance in reversed(listed):
            scores[evaluator.holds(condition)] = chance
        return scores

    return Scorer(score, sum(count_tests(condition) for condition, _ in listed))


def _steepest(tests: Words, left: Words, weights: Floats) -> tuple[int, ...]:
    """Conjoin pairs near the hull until it stops growing. Empty if no rule beats chance."""
    totals = _counts(left, weights)
    if not totals.all():
        return ()
    rules: list[tuple[int, ...]] = [(test,) for test in range(len(tests))]
    counts = _counts(tests & left, weights)
    corners = hull(*(counts / totals).T)
    for _ in range(_MOST_ROUNDS if len(corners) else 0):
        pairs = combinations(_near_hull(counts / totals, corners), 2)
        new = sorted({tuple(sorted({*rules[a], *rules[b]})) for a, b in pairs} - set(rules))
        covered = np.array([np.bitwise_and.reduce(tests[list(rule)]) for rule in new] or tests[:0])
        n_old, rules = len(rules), rules + new
        counts = np.r_[counts, _counts(covered & left, weights)]
        corners = hull(*(counts / totals).T)
        if corners.max() < n_old:
            break
    # Rules of a handful of rows would use up the list before they covered the data.
    least_rows = _counts(tests[ALWAYS], weights).sum() / (2 * _MOST_RULES)
    large = [corner for corner in corners if counts[corner].sum() >= least_rows]
    return rules[max(large, key=lambda corner: _laplace(counts[corner]))] if large else ()


def _near_hull(rates: Floats, corners: Ints) -> list[int]:
    fpr, tpr = np.r_[rates[corners], [[1, 1]]].T
    gaps = np.interp(rates[:, 0], fpr, tpr) - rates[:, 1]
    closest = np.argsort(gaps, kind="stable")[:_MOST_PAIRED]
    return sorted({*corners.tolist(), *closest[gaps[closest] <= _NEAR_HULL].tolist()})


def _counts(bits: Words, weights: Floats) -> Floats:
    counts: Floats = np.bitwise_count(bits) @ weights
    return counts


def _laplace(counts: Floats) -> float:
    return float((counts[1] + 1) / (counts.sum() + 2))
