"""The tests that many good trees share. Preferring them makes neighbouring rules alike."""

import numpy as np

from evohull.arrays import Flags, Ints
from evohull.search.core import trees
from evohull.search.core.catalogue import FIRST, IS_THRESHOLD, LAST, Catalogue
from evohull.search.guided.tuning import LEAST_USES, NEAR_SHARE


def common_tests(forest: Ints, catalogue: Catalogue) -> Ints:
    """By test: the common test that can stand for it, or 0. Near thresholds count as one."""
    uses = np.bincount(trees.argument_of(forest[_is_test(forest)]), minlength=len(catalogue))
    stand_ins = np.zeros(len(catalogue), dtype=np.int64)
    for test in np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)].tolist():
        near = _near(test, catalogue)
        near = near[stand_ins[near] == 0]
        if not stand_ins[test] and uses[near].sum() >= LEAST_USES:
            stand_ins[near] = test
    return stand_ins


def with_common_tests(forest: Ints, stand_ins: Ints) -> Ints:
    changed, is_test = forest.copy(), _is_test(forest)
    tests = trees.argument_of(forest[is_test])
    changed[is_test] += np.where(stand_ins[tests], stand_ins[tests] - tests, 0)
    return changed


def _is_test(forest: Ints) -> Flags:
    is_within = np.arange(forest.shape[1]) < trees.length_of(forest[:, :1])
    return np.asarray(is_within & (trees.op_of(forest) == trees.TEST))


def _near(test: int, catalogue: Catalogue) -> Ints:
    first, last, is_threshold = catalogue.tests.pairs[test >> 1, [FIRST, LAST, IS_THRESHOLD]]
    reach = is_threshold * int(NEAR_SHARE * (last - first))
    pairs = np.arange(max(first, (test >> 1) - reach), min(last, (test >> 1) + reach) + 1)
    return np.asarray(2 * pairs + (test & 1))
