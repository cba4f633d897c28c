"""A set of rows made ready for the guided search, and a search on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evohull.arrays import Flags, Floats, Ints, Words
from evohull.search import inspection, moves, trees
from evohull.search.binning import Codes
from evohull.search.bitrows import BitRows
from evohull.search.catalogue import Catalogue
from evohull.search.guided import POPULATION_SIZE, Breeder, breed
from evohull.search.layout import PADDING, Layout
from evohull.search.machine import Machine
from evohull.search.random import new_state
from evohull.search.scan import Scanner
from evohull.search.selection import Ranking, Selection
from evohull.search.shelf import Shelf
from evohull.search.trees import TEST, Limits

ISLANDS = 2
_SCANNED_ROWS = 1024
_SCANNED_COLUMNS = 4


@dataclass(frozen=True)
class Syllabus:
    """What every search of one fit shares."""

    catalogue: Catalogue
    allowed: Flags  # by test
    limits: Limits
    aims: Floats
    aim_draws: Ints
    branches: bool  # whether IFs may be used


class Lesson:
    """Rows as bits. `chances` are of being positive; if they are all 0 or 1, counts are exact."""

    def __init__(
        self, catalogue: Catalogue, codes: Codes, chances: Floats, weights: Floats
    ) -> None:
        self.codes, self.chances, self.weights = codes, chances, weights
        is_hard = bool(((chances == 0) | (chances == 1)).all()) and not (weights % 1).any()
        self.layout = (
            Layout.of_labels(chances == 1, weights)
            if is_hard
            else Layout.of_chances(chances, weights)
        )
        self.rows = BitRows.build(catalogue.tests, codes, self.layout, ISLANDS)
        self._catalogue = catalogue

    def rates(self, forest: Ints) -> Floats:
        """Each tree's FPR and TPR."""
        return self._measure(forest, 0)[0]

    def flags(self, forest: Ints) -> Flags:
        """For each tree, which rows it flags."""
        words = self._measure(forest, len(forest))[1].astype("<u8", copy=False)
        bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").view(bool)
        bit_of_row = np.zeros(len(self.chances) + 1, dtype=np.int64)
        bit_of_row[self.layout.rows] = np.arange(len(self.layout.rows))
        return bits.take(bit_of_row[:PADDING], axis=1)

    def pruned(self, forest: Ints, least_share: float) -> Ints:
        """The trees, without parts that decide no rows, or less than a share of their weight."""
        prevalence = self.weights @ self.chances / self.weights.sum()
        stakes = np.array([1 - prevalence, prevalence]) / self.rows.totals @ self.rows.weights
        forest, least = forest.copy(), max(least_share * (1 - 1e-9), 1e-300)
        spare = np.zeros(forest.shape[1], dtype=np.int64)
        inspection.prune(forest, spare, stakes, least, self.rows, Machine.on(self.rows))
        return forest

    @cached_property
    def codes_by_bit(self) -> Codes:
        return np.ascontiguousarray(self.codes.T)[self.layout.rows]

    @cached_property
    def column_draws(self) -> Ints:
        """Every column with tests at least once, and those that say more on their own oftener."""
        columns = self._catalogue.tests.columns
        positive, negative = self.weights * self.chances, self.weights * (1 - self.chances)
        lean = positive / max(positive.sum(), 1e-300) - negative / max(negative.sum(), 1e-300)
        strength = np.array(
            [np.abs(np.bincount(self.codes[column], lean).cumsum()).max() for column in columns]
        )
        shares = strength**2 / max((strength**2).sum(), 1e-300)
        return np.repeat(columns, 1 + (2 * len(columns) * shares).astype(np.int64))

    def _measure(self, forest: Ints, n_kept: int) -> tuple[Floats, Words]:
        rates, words = np.empty((len(forest), 2)), np.empty((n_kept, self.rows.n_words), np.uint64)
        inspection.measure(rates, words, forest, self.rows, Machine.on(self.rows))
        return rates, words


class Island:
    """One population, with its own shelf, breeding on a lesson."""

    def __init__(self, syllabus: Syllabus, lesson: Lesson, worker: int, *seeds: int) -> None:
        catalogue, limits = syllabus.catalogue, syllabus.limits
        self.shelf = Shelf.empty(syllabus.aims, limits.tests)
        # Until a move or a seed does better, every tree is the first allowed test.
        first = np.zeros((1, self.shelf.trees.shape[2]), dtype=np.int64)
        first[0, 0] = trees.make(TEST, 0, 2 + int(syllabus.allowed[2:].argmax()))
        self.shelf.stock(first, lesson.rates(first))
        forest = np.zeros((2 * POPULATION_SIZE + 2, 3 * first.shape[1] + 4), dtype=np.int64)
        forest[:, 0] = first[0, 0]
        frequencies = np.array(moves.FREQUENCIES)
        frequencies[moves.BRANCH] *= syllabus.branches
        breeder = Breeder(
            forest,
            np.full((2 * POPULATION_SIZE, 2), 2.0),
            Ranking.empty(2 * POPULATION_SIZE),
            Selection.named("hull-no-redundancy", "area", (1, 1)),
            limits,
            syllabus.aim_draws,
            np.repeat(np.arange(len(frequencies)), frequencies),
            lesson.column_draws,
            new_state(worker, *seeds),
        )
        n_bins = np.array([bins.count for bins in catalogue.bins])
        scanner = Scanner.of(
            lesson.codes_by_bit, syllabus.allowed, n_bins, _SCANNED_ROWS, _SCANNED_COLUMNS
        )
        machine = Machine.on(lesson.rows, worker)
        self._arguments = breeder, self.shelf, scanner, catalogue.tests, lesson.rows, machine

    def breed(self, n_evaluations: int) -> None:
        breed(-(-n_evaluations // POPULATION_SIZE), *self._arguments)
