"""What rules and cards share: the tests, the folds, and the choice of teacher or rows."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats, Ints
from evohull.fitting import tuning
from evohull.fitting.monotone import Directions
from evohull.fitting.teacher.ensemble import compile_members
from evohull.fitting.teacher.labelling import BuiltInTeacher, Taught, Teacher, teach
from evohull.fitting.validation import Validation
from evohull.labelled.sample import Sample
from evohull.labelled.splitting import folds_of
from evohull.rules.conditions import MAX_SET_SIZE
from evohull.runtime.cache import has_kernels_of
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.search.core.binning import Codes, bin_sample
from evohull.search.core.bitrows import affordable_bins
from evohull.search.core.catalogue import Catalogue
from evohull.search.core.column_budget import ColumnBudget
from evohull.search.core.packed_rows import PackedRows


@dataclass(frozen=True, kw_only=True)
class Plan:
    max_tests: int
    own_teacher: Teacher | None
    may_teach: bool  # with the built-in teacher, where it helps
    monotone: Directions
    least_share: float  # of the training rows, that each part of a rule must decide
    stands_for: Floats  # training rows behind each searched negative, and each searched positive
    budget: ColumnBudget
    seed: int


class Setup(NamedTuple):
    sample: Sample  # with a row for each observation that is searched
    plan: Plan
    workers: Workers
    deadline: Deadline


class RowSource(NamedTuple):
    """The rows to learn from, real or taught. They are packed only when they are needed."""

    of_fold: Callable[[int], PackedRows]
    of_all: Callable[[], PackedRows]
    n_folds: int
    is_taught: bool
    time_share: float  # of `max_time`, by which the folds must end
    real_say: float = 0  # in a rule's rates, as far as a teacher would blur a concept's edges

    @property
    def title(self) -> str:
        return "Learning from the teacher" if self.is_taught else "Searching the rows"


class Validated(Protocol):
    validation: Validation


Run = TypeVar("Run", bound=Validated)


class Fitter(ABC, Generic[Run]):
    def __init__(self, setup: Setup) -> None:
        self.sample, self.plan, self._workers, self._deadline = sample, plan, _, _ = setup
        rng = np.random.default_rng(plan.seed)
        self.folds = folds_of(sample.is_positive, sample.groups, sample.times, rng)
        n_rows, n_columns = sample.table.shape
        wanted_bins = int(np.clip(np.sqrt(n_rows), *tuning.BIN_RANGE))
        n_bits = max(n_rows, tuning.SYNTHETIC_ROWS[0])
        n_bins = affordable_bins(n_bits, n_columns, wanted_bins, tuning.BIT_ROW_BYTES)
        bins, self._codes = bin_sample(sample, n_bins, plan.monotone.orders)
        self.catalogue = Catalogue(bins, MAX_SET_SIZE)
        self.allowed = self.catalogue.pointing(plan.monotone.ways)
        # The effective size of each class once they are balanced: the harmonic mean of the two.
        self.class_size = float(2 / (1 / sample.effective_sizes).sum())

    @cached_property
    def real_rows(self) -> PackedRows:
        return self._packed(np.arange(self.sample.table.n_rows))

    @cached_property
    def _cases(self) -> Floats:
        """The training rows that each real row stands for."""
        return self.plan.stands_for.take(self.sample.is_positive)

    @cached_property
    def counted_rows(self) -> PackedRows:
        """The real rows, each weighing the training rows that it stands for."""
        if np.array_equal(self._cases, self.sample.weights):
            return self.real_rows
        return PackedRows(
            self.catalogue, self._codes, self.sample.is_positive.astype(float), self._cases
        )

    def best_run(self) -> Run:
        """Cross-validate with and without the teacher, and return the better run."""
        if self.plan.own_teacher and self.folds:
            return self._cross_validated(self._taught(self.plan.own_teacher, len(self.folds)))
        if self.plan.own_teacher:
            warnings.warn(
                "There are too few rows for folds, so the teacher is not used.", stacklevel=4
            )
        is_first = self._could_teach and not has_kernels_of("forests")
        wait_for_teacher = self._workers.meanwhile(compile_members) if is_first else lambda: None
        direct = self._cross_validated(self._real())
        if not self._may_teach(direct) or self._deadline.is_over(tuning.TIME_TO_START_TEACHING):
            return direct
        wait_for_teacher()
        teacher = BuiltInTeacher(partial(self._direct_scores, direct))
        taught = self._cross_validated(self._taught(teacher, len(direct.validation.results)))
        # A validation cost is only known to within about this share of itself.
        margin = max(tuning.DIRECT_MARGIN, 1 / np.sqrt(self.sample.effective_sizes.min()))
        is_direct = direct.validation.cost <= max(1 - margin, 0) * taught.validation.cost
        return direct if is_direct else taught

    def _may_teach(self, direct: Run) -> bool:
        return self._could_teach

    @property
    def _could_teach(self) -> bool:
        is_ample = self.sample.effective_sizes.min() > tuning.AMPLE_EVIDENCE
        return bool(self.plan.may_teach and self.folds) and not is_ample

    @cached_property
    def _allowed_in_folds(self) -> Flags:
        return self.allowed & ~self.catalogue.ordered_by_labels()

    def _allowed_at_last(self, source: RowSource) -> Flags:
        """What the folds could not validate is allowed only where it cannot overfit much."""
        most_levels = self.sample.effective_sizes.min() / tuning.RARE_ROWS_PER_LEVEL
        return self.allowed & (source.is_taught | ~self.catalogue.ordered_by_labels(most_levels))

    @abstractmethod
    def _cross_validated(self, source: RowSource) -> Run:
        """A short search in each fold, tested on that fold's validation rows."""

    @abstractmethod
    def _scores(self, run: Run, fold: int, rows: PackedRows) -> Floats:
        """What one fold's best model says of each row, for the teacher to draw on."""

    def _direct_scores(self, direct: Run, fold: int, donors: AnyArray) -> Floats:
        ones = np.ones(donors.shape[1])
        return self._scores(
            direct, fold, PackedRows(self.catalogue, self._gathered(donors), ones, ones)
        )

    def _real(self) -> RowSource:
        return RowSource(
            lambda fold: self._packed(self.folds[fold].train),
            lambda: self.real_rows,
            len(self.folds),
            False,
            tuning.TIME_FOR_DIRECT_FOLDS,
        )

    def _taught(self, teacher: Teacher, n_folds: int) -> RowSource:
        n_rows = tuning.SYNTHETIC_PER_REAL_ROW * self.sample.table.n_rows
        parts = teach(
            self.sample,
            self.folds[:n_folds],
            teacher,
            int(np.clip(n_rows, *tuning.SYNTHETIC_ROWS)),
            self._workers,
            self._deadline,
            self.plan.seed,
        )
        return RowSource(
            lambda fold: self._packed_synthetic([parts[fold]]),
            partial(self._packed_synthetic, parts),
            len(parts),
            True,
            tuning.TIME_FOR_TAUGHT_FOLDS,
            parts[0].direct_share * (parts[0].direct_share > tuning.CRISP_SHARE),
        )

    def _validation_rows(self, fold: int) -> PackedRows:
        return self._packed(self.folds[fold].test)

    def _packed(self, rows: Ints) -> PackedRows:
        chances, weights = self.sample.is_positive[rows].astype(float), self.sample.weights[rows]
        return PackedRows(self.catalogue, self._codes.take(rows, axis=1), chances, weights)

    def _packed_synthetic(self, parts: list[Taught]) -> PackedRows:
        codes = np.hstack([self._gathered(part.rows.donors) for part in parts])
        chances = np.concatenate([part.chances for part in parts])
        weights = np.concatenate([part.rows.weights for part in parts])
        return PackedRows(self.catalogue, codes, chances, weights)

    def _gathered(self, donors: AnyArray) -> Codes:
        return np.stack([codes.take(rows) for codes, rows in zip(self._codes, donors, strict=True)])
