"""One way of learning rules: a short search in each fold, then a long one on all the rows.

The folds show how much the search overfits, and their trees start the long search.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.fitting.tuning import CHANCE_GROWTH, CHANCE_ROWS_PER_NODE, ROUND
from evohull.roc.cost import MISS_WEIGHTS, chosen_rates, mean_cost
from evohull.roc.hull import front
from evohull.roc.optimism import Apparent, corrected, fit_optimism
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.search.core import trees
from evohull.search.core.packed_rows import N_WORKERS, PackedRows
from evohull.search.guided.island import Island, SearchSpace

_LEAST_COST = 0.005  # added to a training cost, which may be 0, before dividing by it


class FoldResult(NamedTuple):
    """A fold's best trees, with their rates on the rows searched and on its validation rows."""

    forest: Ints
    apparent: Floats
    validation: Floats
    class_weights: Floats  # of the validation rows

    def take(self, places: Ints) -> "FoldResult":
        forest, apparent, validation, class_weights = self
        return FoldResult(forest[places], apparent[places], validation[places], class_weights)


def search_fold(
    island: Island,
    training: PackedRows,
    validation: PackedRows,
    n_evaluations: int,
    is_late: Callable[[], bool],
) -> FoldResult:
    for done in range(0, n_evaluations, ROUND):
        island.breed(min(ROUND, n_evaluations - done))
        if is_late():
            break
    forest = island.archive.forest()
    class_weights = np.stack([1 - validation.chances, validation.chances]) @ validation.weights
    return FoldResult(forest, training.rates(forest), validation.rates(forest), class_weights)


class SearchRun:
    """`sizes` are the effective numbers of negatives and positives."""

    def __init__(
        self,
        space: SearchSpace,
        fold_results: list[FoldResult],
        pack_rows: Callable[[], PackedRows],
        sizes: Floats,
        is_taught: bool,
    ) -> None:
        self._space, self._pack_rows, self.is_taught = space, pack_rows, is_taught
        self._fold_results, self._sizes = fold_results, sizes
        self.optimism = np.zeros(2)
        # Twice: the second fit uses only the rules that the first would put on the menu.
        if fold_results:
            self._fit_optimism(fold_results)
            self._fit_optimism(
                [r.take(front(*self.estimate(r.forest, r.apparent).T)) for r in fold_results]
            )

    @property
    def validation_cost(self) -> float:
        """The cost on validation rows of the rules that each fold would have chosen."""
        flagged, totals = np.zeros((len(MISS_WEIGHTS), 2)), np.zeros(2)
        for forest, apparent, validation, class_weights in self._fold_results:
            flagged += chosen_rates(self.estimate(forest, apparent), validation) * class_weights
            totals += class_weights
        return mean_cost(flagged / totals.clip(1))

    @property
    def cost_ratio(self) -> float:
        """How many times its training cost a fold's rule costs on validation rows."""
        costs = [mean_cost(chosen_rates(r.apparent, r.apparent)) for r in self._fold_results]
        return self.validation_cost / float(np.mean(costs or [1]) + _LEAST_COST)

    @property
    def fold_forests(self) -> list[Ints]:
        return [result.forest for result in self._fold_results]

    def best_tree(self, fold: int) -> Ints:
        """A forest of one: the fold's tree with the widest gap between its estimated rates."""
        forest, apparent, *_ = self._fold_results[fold]
        return forest[[np.diff(self.estimate(forest, apparent)).argmax()]]

    def search(
        self,
        n_evaluations: int,
        starts: list[Ints],
        workers: Workers,
        deadline: Deadline,
        seed: int,
    ) -> None:
        """The long search, which sets `rows` and `forest`."""
        self.rows = self._pack_rows()
        islands = [Island(self._space, self.rows, worker, seed) for worker in range(N_WORKERS)]
        archive = islands[0].archive
        for forest in starts:
            archive.add(forest, self.rows.rates(forest))
        per_round = min(ROUND, -(-n_evaluations // N_WORKERS))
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

        title = "Learning from the teacher" if self.is_taught else "Searching the rows"
        deadline.run(title, advance, 0, n_evaluations)
        self.forest = archive.forest()

    def estimate(self, forest: Ints, apparent: Floats) -> Floats:
        """The trees' rates on new rows, from those on the rows searched."""
        return corrected(self._apparent(forest, apparent), self.optimism)

    def _fit_optimism(self, results: list[FoldResult]) -> None:
        forest, apparent, validation, _ = map(np.concatenate, zip(*results, strict=True))
        weights = np.concatenate([np.tile(r.class_weights, (len(r.forest), 1)) for r in results])
        self.optimism = fit_optimism(self._apparent(forest, apparent), validation, weights)

    def _apparent(self, forest: Ints, rates: Floats) -> Apparent:
        """On real rows a larger rule overfits more. A teacher's errors are the same for all."""
        exposure, chance_rows = (
            np.ones(len(forest)),
            np.full((len(forest), 2), CHANCE_ROWS_PER_NODE),
        )
        if not self.is_taught:
            exposure = np.sqrt(trees.sizes(forest) / self._space.limits.tests)
            per_node = np.maximum(CHANCE_ROWS_PER_NODE, CHANCE_GROWTH * np.sqrt(self._sizes.min()))
            chance_rows += per_node * trees.length_of(forest[:, :1])
        return Apparent(rates, exposure, chance_rows / (self._sizes + 2 * chance_rows))
