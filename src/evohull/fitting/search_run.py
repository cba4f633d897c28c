"""One way of learning rules: a short search in each fold, then a long one on all the rows.

The short searches show how much of what is found holds on unseen rows, and seed the long one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.roc.cost import MISS_WEIGHTS, chosen_rates, mean_cost
from evohull.roc.hull import front
from evohull.roc.optimism import Seen, estimate, fit_shares
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.search.core import trees
from evohull.search.core.packed_rows import N_WORKERS, PackedRows
from evohull.search.guided.island import Island, SearchSpace

_LUCKY_ROWS = 0.25  # that each node of a rule may get right by chance, in each class
_LUCK_GROWTH = 0.02  # with more rows, luck grows as their square root
_ROUND = 2000  # evaluations between looks at the clock, and at the other island


class FoldResult(NamedTuple):
    """A fold's archive, with its rates on the fold's packed and on the real rows held out."""

    forest: Ints
    seen: Floats
    held_out: Floats
    counts: Floats  # of held-out negatives and positives

    def take(self, places: Ints) -> "FoldResult":
        return FoldResult(
            self.forest[places], self.seen[places], self.held_out[places], self.counts
        )


def search_fold(
    island: Island,
    packed: PackedRows,
    validation: PackedRows,
    n_evaluations: int,
    is_late: Callable[[], bool],
) -> FoldResult:
    for done in range(0, n_evaluations, _ROUND):
        island.breed(min(_ROUND, n_evaluations - done))
        if is_late():
            break
    forest = island.archive.forest()
    counts = np.bincount(validation.chances.astype(np.int64), minlength=2).astype(float)
    return FoldResult(forest, packed.rates(forest), validation.rates(forest), counts)


class SearchRun:
    def __init__(
        self,
        space: SearchSpace,
        fold_results: list[FoldResult],
        pack_rows: Callable[[], PackedRows],
        evidence: Floats,
        is_taught: bool,
    ) -> None:
        self._space, self._pack_rows, self.is_taught = space, pack_rows, is_taught
        self._fold_results = fold_results
        self._evidence = evidence
        self.optimism = np.zeros(2)
        # Twice: the second fit heeds only the rules that the first would put on the menu.
        if fold_results:
            self._fit_optimism(fold_results)
            self._fit_optimism(
                [r.take(front(*self.estimate(r.forest, r.seen).T)) for r in fold_results]
            )

    def _fit_optimism(self, fold_results: list[FoldResult]) -> None:
        forest, seen, held_out, _ = map(np.concatenate, zip(*fold_results, strict=True))
        counts = np.concatenate([np.tile(r.counts, (len(r.seen), 1)) for r in fold_results])
        self.optimism = fit_shares(self._seen(forest, seen), held_out, counts)

    @property
    def validation_cost(self) -> float:
        """The cost on held-out rows of the rules that each fold would have chosen."""
        flagged, counts = np.zeros((len(MISS_WEIGHTS), 2)), np.zeros(2)
        for forest, seen, held_out, fold_counts in self._fold_results:
            flagged += chosen_rates(self.estimate(forest, seen), held_out) * fold_counts
            counts += fold_counts
        return mean_cost(flagged / counts.clip(1))

    @property
    def fold_forests(self) -> list[Ints]:
        return [fold_result.forest for fold_result in self._fold_results]

    @property
    def cost_ratio(self) -> float:
        """How many times its training cost a rehearsed rule costs on held-out rows."""
        seen = np.mean([mean_cost(chosen_rates(r.seen, r.seen)) for r in self._fold_results] or [1])
        return self.validation_cost / float(seen + 0.005)

    def best_tree(self, fold: int) -> Ints:
        """A forest of one: the fold's tree with the widest gap between its estimated rates."""
        forest, seen, *_ = self._fold_results[fold]
        return forest[[np.diff(self.estimate(forest, seen)).argmax()]]

    def search(
        self,
        n_evaluations: int,
        starts: list[Ints],
        workers: Workers,
        deadline: Deadline,
        seed: int,
    ) -> None:
        self.packed = self._pack_rows()
        islands = [Island(self._space, self.packed, worker, seed) for worker in range(N_WORKERS)]
        archive = islands[0].archive
        for forest in starts:
            archive.add(forest, self.packed.rates(forest))
        per_round = min(_ROUND, -(-n_evaluations // N_WORKERS))
        self.n_evaluations = 0

        def advance(target: int) -> int:
            while self.n_evaluations < target:
                for island in islands[1:]:
                    island.archive.merge(archive)
                workers.map(lambda island: island.breed(per_round), islands)
                for island in islands[1:]:
                    archive.merge(island.archive)
                self.n_evaluations += per_round * N_WORKERS
            return self.n_evaluations

        deadline.run(
            "Learning from the teacher" if self.is_taught else "Searching the rows",
            advance,
            0,
            n_evaluations,
        )
        self.forest = archive.forest()

    def estimate(self, forest: Ints, seen: Floats) -> Floats:
        return estimate(self._seen(forest, seen), self.optimism)

    def _seen(self, forest: Ints, rates: Floats) -> Seen:
        """On real rows, luck grows with a rule's size. A teacher's errors are the same for all."""
        exposure, lucky_rows = np.ones(len(forest)), np.full((len(forest), 2), _LUCKY_ROWS)
        if not self.is_taught:
            exposure = np.sqrt(trees.sizes(forest) / self._space.limits.tests)
            per_node = np.maximum(_LUCKY_ROWS, _LUCK_GROWTH * np.sqrt(self._evidence.min()))
            lucky_rows += per_node * trees.length_of(forest[:, :1])
        return Seen(rates, exposure, lucky_rows / (self._evidence + 2 * lucky_rows))
