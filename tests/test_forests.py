"""The compiled trees, against plain NumPy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from evohull.forests.forest import boosted_trees, extra_trees
from evohull.forests.grower import Growth
from evohull.runtime.random import new_state


def drawn(seed, n_rows):
    rng = np.random.default_rng(seed)
    codes = rng.integers(12, size=(4, n_rows), dtype=np.uint8)
    y = (codes[0] > 5) * codes[1] + 0.5 * codes[2] + rng.normal(0, 2, n_rows) > 6
    return codes, y, rng.uniform(0.5, 2, n_rows)


def squared_error(y, weights):
    return weights @ (y - np.average(y, weights=weights)) ** 2


@settings(max_examples=25)
@given(st.integers(0, 2**31), st.sampled_from([1, 7, 150]), st.integers(1, 6), st.booleans())
def test_each_node_holds_its_rows_mean_and_takes_the_best_split(seed, n_rows, min_leaf, is_random):
    codes, y, weights = drawn(seed, n_rows)
    growth = Growth(4, min_leaf, 4, is_random, 1e-12)
    forest = extra_trees(codes, y, weights, 1, growth, new_state(seed))
    leaves = np.zeros(n_rows)

    def error_of(rows, is_upper):
        sides = rows & is_upper, rows & ~is_upper
        if min(map(np.sum, sides)) < min_leaf:
            return np.inf
        return sum(squared_error(y[side], weights[side]) for side in sides)

    def visit(at, rows, depth):
        (column, threshold, child, _), value = forest.nodes[0, at], forest.values[0, at]
        assert value == pytest.approx(np.average(y[rows], weights=weights[rows]))
        least = min(error_of(rows, own >= cut) for own in codes for cut in range(12))
        if child == at:
            leaves[rows] = value
            assert is_random or depth == 4 or least > squared_error(y[rows], weights[rows]) - 1e-9
            return
        is_upper = codes[column] >= threshold
        assert error_of(rows, is_upper) < (np.inf if is_random else least + 1e-9)
        visit(child, rows & ~is_upper, depth + 1)
        visit(child + 1, rows & is_upper, depth + 1)

    visit(0, np.ones(n_rows, dtype=bool), 0)
    assert forest.scores(codes) == pytest.approx(leaves)


def test_both_kinds_of_forest_rank_new_rows_as_well_as_scikit_learns():
    (codes, y, weights), (new, truth, _) = drawn(0, 1500), drawn(1, 5000)
    trees = extra_trees(codes, y, weights, 50, Growth(30, 5, 2, True, 1e-9), new_state(0))
    boosted = boosted_trees(codes, y, weights, 60, Growth(3, 10, 4, False, 1.0), new_state(0), 0.1)
    for ours, theirs in (
        (trees, ExtraTreesClassifier(50, min_samples_leaf=5, random_state=0)),
        (boosted, HistGradientBoostingClassifier(max_iter=60, max_depth=3)),
    ):
        chances = theirs.fit(codes.T, y, weights).predict_proba(new.T)[:, 1]
        assert roc_auc_score(truth, ours.scores(new)) > roc_auc_score(truth, chances) - 0.005
    assert trees.gains.argmin() == boosted.gains.argmin() == 3
