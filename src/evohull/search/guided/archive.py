"""The best tree found so far for each size and each aim.

A size's row holds the corners of that size's own ROC hull, plus the best points under the hull
for a few budgets. So small rules survive beside large ones, which can be bred from them.
"""

from typing import NamedTuple, TypeVar

import numpy as np

from evohull.arrays import Floats, Ints, Words
from evohull.runtime.compiling import inline
from evohull.runtime.random import below
from evohull.search.core import trees
from evohull.search.guided.tuning import OVERRUN_COST, SIZES_COMPARED

# An aim is a row: the cost of a unit of each error, the most of each that it allows, the scale of
# its losses, relative to an aim of equal costs, and what a larger tree must save for each test.
FP_COST, FN_COST, MOST_FP, MOST_FN, SCALE, TEST_PRICE = range(6)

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

    def add(self, forest: Ints, rates: Floats, prices: Floats) -> None:
        """Offer trees whose FPR, TPR and prices are known."""
        losses = losses_of(self.aims, rates) + prices * self.aims[:, [SCALE]]
        sizes = trees.sizes(forest)
        for size in set(sizes.tolist()) & set(range(len(self.losses))):
            rivals = np.where(sizes == size, losses, np.inf)
            wins = rivals.min(axis=1) < self.losses[size]
            self.losses[size, wins] = rivals.min(axis=1)[wins]
            self.trees[size, wins, : forest.shape[1]] = forest[rivals.argmin(axis=1)[wins]]

    def winners(self) -> Ints:
        """For each aim, the tree whose size is best worth its price."""
        sizes = np.arange(len(self.losses))[:, None]
        best = (self.losses + sizes * self.aims[:, TEST_PRICE]).argmin(axis=0)
        winners: Ints = self.trees[best, np.arange(len(self.aims))]
        return winners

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
    over_fp, over_fn = fpr - aim[MOST_FP], fnr - aim[MOST_FN]
    overrun = (over_fp + abs(over_fp)) + (over_fn + abs(over_fn))  # twice it, with no branch
    total: Rate = aim[FP_COST] * fpr + aim[FN_COST] * fnr + OVERRUN_COST / 2 * overrun
    return total


@inline
def offer(archive: Archive, tree: Ints, fpr: float, fnr: float, price: float) -> None:
    """Store `tree` wherever it is as good as the one there; a tie lets the search drift."""
    size = trees.tests_of(tree[0])
    for aim in range(len(archive.aims)):
        value = loss(archive.aims[aim], fpr, fnr) + price * archive.aims[aim, SCALE]
        if value <= archive.losses[size, aim]:
            archive.losses[size, aim] = value
            trees.copy_tree(archive.trees[size, aim], tree)


@inline
def draw(out: Ints, archive: Archive, aim: int, largest: int, random: Words) -> None:
    """A tree for `aim` of up to `largest` tests. Sizes that are worth their price come oftener."""
    best, least = 0, np.inf
    for _ in range(SIZES_COMPARED):
        size = 1 + below(random, largest)
        while archive.losses[size, aim] == np.inf:
            size -= 1
        value = archive.losses[size, aim] + size * archive.aims[aim, TEST_PRICE]
        if value < least:
            best, least = size, value
    trees.copy_tree(out, archive.trees[best, aim])
