"""Rules from a sample: taught, or straight from the rows, whichever the folds show to be better."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats, Ints
from evohull.fitting import tuning
from evohull.fitting.aims import plan_aims
from evohull.fitting.search_run import FoldResult, SearchRun, search_fold
from evohull.fitting.teacher.labelling import BuiltInTeacher, Taught, Teacher, teach
from evohull.labelled.sample import Sample
from evohull.labelled.splitting import folds_of
from evohull.rules.conditions import MAX_SET_SIZE, Condition
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.search.core import trees
from evohull.search.core.binning import Codes, bin_sample
from evohull.search.core.bitrows import affordable_bins
from evohull.search.core.catalogue import Catalogue
from evohull.search.core.encoding import encode
from evohull.search.core.packed_rows import PackedRows
from evohull.search.core.trees import Limits
from evohull.search.guided.island import Island, SearchSpace


@dataclass(frozen=True, kw_only=True)
class Plan:
    max_tests: int
    n_evaluations: int
    own_teacher: Teacher | None
    may_teach: bool  # with the built-in teacher, where it helps
    focus: tuple[float | None, float | None]  # the highest FPR and the lowest recall of interest
    monotone: Mapping[str, int]
    starts: tuple[Condition, ...]
    seed: int


class MenuFitter:
    """`sample` has a row for each observation."""

    def __init__(self, sample: Sample, plan: Plan, workers: Workers, deadline: Deadline) -> None:
        self.sample, self._plan, self._workers, self._deadline = sample, plan, workers, deadline
        rng = np.random.default_rng(plan.seed)
        self.folds = folds_of(sample.is_positive, sample.groups, sample.times, rng)
        n_rows, n_columns = sample.table.shape
        wanted_bins = int(np.clip(np.sqrt(n_rows), *tuning.BIN_RANGE))
        n_bits = max(n_rows, tuning.SYNTHETIC_ROWS[0])
        n_bins = affordable_bins(n_bits, n_columns, wanted_bins, tuning.BIT_ROW_BYTES)
        bins, self._codes = bin_sample(sample, n_bins)
        self.catalogue = Catalogue(bins, MAX_SET_SIZE)
        self.space = SearchSpace(
            self.catalogue,
            self.catalogue.pointing(plan.monotone),
            Limits(plan.max_tests, tuning.MAX_DEPTH),
            *plan_aims(sample.prevalence, *plan.focus),
            branches=not plan.monotone,
        )

    @cached_property
    def real_rows(self) -> PackedRows:
        return self._packed(np.arange(self.sample.table.n_rows))

    def real_rows_weighing(self, weights: Floats) -> PackedRows:
        if np.array_equal(weights, self.sample.weights):
            return self.real_rows
        return PackedRows(
            self.catalogue, self._codes, self.sample.is_positive.astype(float), weights
        )

    def best_run(self) -> SearchRun:
        """The finished search of the better kind."""
        if self._plan.own_teacher and self.folds:
            return self._finish(self._taught(self._plan.own_teacher, len(self.folds)))
        direct = self._direct()
        if (
            not (self._plan.may_teach and self.folds)
            or self.sample.effective_sizes.min() > tuning.AMPLE_EVIDENCE
            or self._deadline.is_over(tuning.TIME_TO_START_TEACHING)
        ):
            return self._finish(direct)
        teacher = BuiltInTeacher(partial(self._direct_rule_flags, direct))
        taught = self._taught(teacher, len(direct.fold_forests))
        is_direct = direct.validation_cost < tuning.DIRECT_MARGIN * taught.validation_cost
        return self._finish(direct if is_direct else taught)

    def _direct(self) -> SearchRun:
        results = self._cross_validate(
            lambda fold: self._packed(self.folds[fold].train),
            len(self.folds),
            self._direct_fold_length,
            tuning.TIME_FOR_DIRECT_FOLDS,
        )
        sizes = self.sample.effective_sizes
        return SearchRun(self.space, results, lambda: self.real_rows, sizes, is_taught=False)

    def _direct_rule_flags(self, direct: SearchRun, fold: int, donors: AnyArray) -> Flags:
        ones = np.ones(donors.shape[1])
        rows = PackedRows(self.catalogue, self._gathered(donors), ones, ones)
        return rows.flags(direct.best_tree(fold)).ravel()

    def _taught(self, teacher: Teacher, n_folds: int) -> SearchRun:
        n_rows = tuning.SYNTHETIC_PER_REAL_ROW * self.sample.table.n_rows
        parts = teach(
            self.sample,
            self.folds[:n_folds],
            teacher,
            int(np.clip(n_rows, *tuning.SYNTHETIC_ROWS)),
            self._workers,
            self._deadline,
            self._plan.seed,
        )
        results = self._cross_validate(
            lambda fold: self._packed_synthetic([parts[fold]]),
            len(parts),
            int(self._plan.n_evaluations * tuning.FOLD_LENGTH),
            tuning.TIME_FOR_TAUGHT_FOLDS,
        )
        pack_rows = partial(self._packed_synthetic, parts)
        return SearchRun(
            self.space, results, pack_rows, self.sample.effective_sizes, is_taught=True
        )

    def _cross_validate(
        self,
        rows_of: Callable[[int], PackedRows],
        n_folds: int,
        n_evaluations: int,
        time_share: float,
    ) -> list[FoldResult]:
        space = replace(
            self.space, allowed=self.space.allowed & ~self.catalogue.ordered_by_labels()
        )
        is_late = partial(self._deadline.is_over, time_share)

        def run(fold: int) -> FoldResult:
            training, validation = rows_of(fold), self._packed(self.folds[fold].test)
            island = Island(space, training, 0, self._plan.seed, fold)
            return search_fold(island, training, validation, n_evaluations, is_late)

        return self._workers.first_few(run, n_folds, is_late)

    @property
    def _direct_fold_length(self) -> int:
        is_small = self.sample.table.n_rows < tuning.SMALL_SAMPLE
        share = tuning.SMALL_FOLD_LENGTH if is_small else tuning.FOLD_LENGTH
        return int(self._plan.n_evaluations * share)

    def _finish(self, run: SearchRun) -> SearchRun:
        length, starts = self._plan.n_evaluations, run.fold_forests
        if not run.is_taught:
            length *= tuning.DIRECT_LENGTH
            if run.cost_ratio > tuning.OVERFITTED:
                length, starts = self._direct_fold_length, []
        run.search(
            length, [*self._starts(), *starts], self._workers, self._deadline, self._plan.seed
        )
        return run

    def _starts(self) -> list[Ints]:
        """The user's rules as trees, but for those that use what this search may not."""
        starts = []
        for condition in self._plan.starts:
            tree = encode(condition, self.catalogue, self.sample.table, self._codes)
            ops = trees.op_of(tree)
            is_allowed = self.space.allowed[trees.argument_of(tree)[ops == trees.TEST]].all()
            if is_allowed and (self.space.branches or trees.IF not in ops):
                starts.append(tree[None])
        return starts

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
