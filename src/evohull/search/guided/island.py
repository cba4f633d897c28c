"""One population of the guided search, and the space that it searches."""

from dataclasses import dataclass

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.runtime.random import new_state
from evohull.search.core import trees
from evohull.search.core.catalogue import ALWAYS, NEVER, Catalogue
from evohull.search.core.machine import Machine
from evohull.search.core.packed_rows import PackedRows
from evohull.search.core.trees import TEST, Limits
from evohull.search.guided import moves
from evohull.search.guided.archive import Archive
from evohull.search.guided.breeding import WORST, Breeder, breed
from evohull.search.guided.prices import Prices
from evohull.search.guided.scan import Scanner
from evohull.search.guided.tuning import (
    MOVE_FREQUENCIES,
    POPULATION_SIZE,
)
from evohull.search.selection import Ranking, Selection


@dataclass(frozen=True)
class SearchSpace:
    """What every search of one fit shares."""

    catalogue: Catalogue
    prices: Prices
    limits: Limits
    aims: Floats
    aim_draws: Ints
    branches: bool  # whether IFs may be used

    @property
    def allowed_tests(self) -> Ints:
        """Their numbers, without the constants NEVER and ALWAYS."""
        return np.setdiff1d(
            np.flatnonzero(self.prices.by_test < np.inf), (NEVER, ALWAYS), assume_unique=True
        )


class Island:
    """One population, with its own archive, breeding on one set of rows."""

    def __init__(self, space: SearchSpace, packed: PackedRows, worker: int, *seeds: int) -> None:
        catalogue, limits = space.catalogue, space.limits
        self.archive = Archive.empty(space.aims, limits.tests)
        # Until a move or a seed does better, every tree is the first allowed test.
        first = np.zeros((1, self.archive.trees.shape[2]), dtype=np.int64)
        first[0, 0] = trees.make(TEST, 0, int(space.allowed_tests[0]))
        self.archive.add(first, packed.rates(first), space.prices.of(first))
        forest = np.zeros((2 * POPULATION_SIZE + 2, 3 * first.shape[1] + 4), dtype=np.int64)
        forest[:, 0] = first[0, 0]
        frequencies = np.array([MOVE_FREQUENCIES[name] for name in moves.NAMES])
        frequencies[moves.BRANCH] *= space.branches
        breeder = Breeder(
            forest,
            np.full((2 * POPULATION_SIZE, 2), WORST),
            Ranking.empty(2 * POPULATION_SIZE),
            Selection.named("hull-no-redundancy", "area", (1, 1)),
            limits,
            space.aim_draws,
            np.repeat(np.arange(len(frequencies)), frequencies),
            packed.column_draws,
            new_state(worker, *seeds),
        )
        n_bins = np.array([bins.count for bins in catalogue.bins])
        scanner = Scanner.of(packed.codes_by_bit, space.prices, n_bins)
        machine = Machine.on(packed.rows, worker)
        self._arguments = breeder, self.archive, scanner, catalogue.tests, packed.rows, machine

    def breed(self, n_evaluations: int) -> None:
        breed(-(-n_evaluations // POPULATION_SIZE), *self._arguments)
