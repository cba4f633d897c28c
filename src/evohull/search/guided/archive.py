"""The best tree found so far for each size and each aim.

A size's row holds the corners of that size's own ROC hull, plus the best points under the hull
for a few budgets. So small rules survive beside large ones, which can be bred from them.
"""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from evohull.arrays import Floats, Ints, Words
from evohull.runtime.compiling import inline
from evohull.runtime.random import below
from evohull.search.core import trees
from evohull.search.guided.tuning import NODE_COST, OVERRUN_COST

# An aim is a row: the cost of a unit of each error, the most of each that it allows, and the
# scale of its losses, relative to an aim of equal costs.
FP_COST, FN_COST, MOST_FP, MOST_FN, SCALE = range(5)

Rate = TypeVar("Rate", float, Floats)


class Archive(NamedTuple):
    aims: Floats
    trees: Ints  # by number of tests, then aim
    losses: Floats

    @classmethod
    def empty(cls, aims: Floats, max_tests: int) -> "Archive":
        cells = (max_tests + 1, len(aims))
        forest = np.zeros((*cells, 2 * max_tests), dtype=np.int64)
        return cls(aims, forest, np.full(cells, np.inf))

    def add(self, forest: Ints, rates: Floats) -> None:
        """Offer trees whose FPR and TPR are known."""
        losses = losses_of(self.aims, rates) + _bracket_cost(forest[:, 0]) * self.aims[:, [SCALE]]
        sizes = trees.sizes(forest)
        for size in set(sizes.tolist()) & set(range(len(self.losses))):
            rivals = np.where(sizes == size, losses, np.inf)
            wins = rivals.min(axis=1) < self.losses[size]
            self.losses[size, wins] = rivals.min(axis=1)[wins]
            self.trees[size, wins, : forest.shape[1]] = forest[rivals.argmin(axis=1)[wins]]

    def merge(self, other: "Archive") -> None:
        wins = other.losses < self.losses
        self.losses[wins], self.trees[wins] = other.losses[wins], other.trees[wins]

    def forest(self) -> Ints:
        return trees.distinct(self.trees[np.isfinite(self.losses)])


def losses_of(aims: Floats, rates: Floats) -> Floats:
    """By aim, then by row of (FPR, TPR)."""
    return loss(aims.T[:, :, None], rates[:, 0], 1 - rates[:, 1])


@inline
def loss(aim: Floats, fpr: Rate, fnr: Rate) -> Rate:
    overrun = np.maximum(fpr - aim[MOST_FP], 0.0) + np.maximum(fnr - aim[MOST_FN], 0.0)
    total: Rate = aim[FP_COST] * fpr + aim[FN_COST] * fnr + OVERRUN_COST * overrun
    return total


@inline
def _bracket_cost(root: Any) -> Any:
    """Trees compete here only with those of as many tests, so only their brackets are charged."""
    return NODE_COST * (trees.length_of(root) - trees.tests_of(root))


@inline
def offer(archive: Archive, tree: Ints, fpr: float, fnr: float) -> None:
    """Store `tree` wherever it is as good as the one there; a tie lets the search drift."""
    size = trees.tests_of(tree[0])
    for aim in range(len(archive.aims)):
        value = (
            loss(archive.aims[aim], fpr, fnr) + _bracket_cost(tree[0]) * archive.aims[aim, SCALE]
        )
        if value <= archive.losses[size, aim]:
            archive.losses[size, aim] = value
            trees.copy_tree(archive.trees[size, aim], tree)


@inline
def draw(out: Ints, archive: Archive, aim: int, largest: int, random: Words) -> None:
    """A tree for `aim` of up to `largest` tests. Larger ones have more to gain, so come oftener."""
    size = 1 + max(below(random, largest), below(random, largest))
    while archive.losses[size, aim] == np.inf:
        size -= 1
    trees.copy_tree(out, archive.trees[size, aim])
