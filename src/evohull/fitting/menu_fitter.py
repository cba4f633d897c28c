"""Rules from a sample: taught, or straight from the rows, whichever the folds show to be better."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from evohull.arrays import AnyArray, Flags, Ints
from evohull.fitting.aims import plan_aims
from evohull.fitting.folds import Fold, thinned
from evohull.fitting.search_run import FoldResult, SearchRun, search_fold
from evohull.fitting.teacher.labelling import OwnModel, Taught, teach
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
from evohull.table.sample import Sample

_MAX_DEPTH = 4
_MOST_ROWS = 2**17
_SYNTHETIC_ROWS = (16_000, 48_000)  # four for each real row, within these
_AMPLE_EVIDENCE = 1000  # rows of the rarer class, beyond which a teacher adds nothing
_DIRECT_MARGIN = 0.97  # the rows must beat the teacher by this much, as the folds are noisy
_TOO_LUCKY = 1.6  # held-out cost over training cost, beyond which searching longer only overfits
_SMALL_SAMPLE = 2000  # rows, below which evaluations are cheap enough for longer fold_results


@dataclass(frozen=True)
class Plan:
    max_tests: int
    n_evaluations: int
    teacher: OwnModel | bool  # True for the built-in one, where it helps
    focus: tuple[float | None, float | None]  # the highest FPR and the lowest recall of interest
    monotone: Mapping[str, int]
    starts: tuple[Condition, ...]
    seed: int


def studied_part(sample: Sample, seed: int) -> Sample:
    """Of very many rows, enough for small rules, each weighted for those that it stands for."""
    if sample.table.n_rows <= _MOST_ROWS:
        return sample
    everyone, rng = np.arange(sample.table.n_rows), np.random.default_rng(seed)
    rows, factors = thinned(everyone, sample.is_positive, _MOST_ROWS, rng)
    return replace(sample.take(rows), weights=sample.weights[rows] * factors)


class MenuFitter:
    def __init__(
        self, sample: Sample, folds: list[Fold], plan: Plan, workers: Workers, deadline: Deadline
    ) -> None:
        self.sample, self._folds, self._plan = sample, folds, plan
        self._workers, self._deadline = workers, deadline
        self.evidence = sample.class_evidence
        n_rows = sample.table.n_rows
        wanted_bins = int(np.clip(np.sqrt(n_rows), 32, 128))
        n_bits, n_columns = max(n_rows, _SYNTHETIC_ROWS[0]), len(sample.table.names)
        bins, self._codes = bin_sample(
            sample, affordable_bins(n_bits, n_columns, wanted_bins, 2**28)
        )
        self.catalogue = Catalogue(bins, MAX_SET_SIZE)
        self.space = SearchSpace(
            self.catalogue,
            self.catalogue.pointing(plan.monotone),
            Limits(plan.max_tests, _MAX_DEPTH),
            *plan_aims(sample.prevalence, *plan.focus),
            branches=not plan.monotone,
        )

    @cached_property
    def real_rows(self) -> PackedRows:
        return self._packed(np.arange(self.sample.table.n_rows))

    def best_run(self) -> SearchRun:
        teacher = self._plan.teacher if self._folds else False
        if not isinstance(teacher, bool):
            return self._finish(self._taught(teacher, None))
        direct = self._direct()
        if not teacher or self.evidence.min() > _AMPLE_EVIDENCE or self._deadline.is_over(0.25):
            return self._finish(direct)
        taught = self._taught(None, direct)
        is_direct = direct.validation_cost < _DIRECT_MARGIN * taught.validation_cost
        return self._finish(direct if is_direct else taught)

    def _direct(self) -> SearchRun:
        def rows_of(fold: int) -> PackedRows:
            return self._packed(self._folds[fold].train)

        fold_results = self._cross_validate(
            rows_of, len(self._folds), self._direct_fold_length, 0.3
        )
        return SearchRun(self.space, fold_results, lambda: self.real_rows, self.evidence, False)

    def _taught(self, own: OwnModel | None, direct: SearchRun | None) -> SearchRun:
        def direct_rule(fold: int, donors: AnyArray) -> Flags:
            """What the fold's best direct rule says, so that a crisp concept stays crisp."""
            assert direct is not None
            ones = np.ones(donors.shape[1])
            rows = PackedRows(self.catalogue, self._gathered(donors), ones, ones)
            return rows.flags(direct.best_tree(fold)).ravel()

        n_folds = len(direct.fold_forests if direct else self._folds)
        n_rows = int(np.clip(4 * self.sample.table.n_rows, *_SYNTHETIC_ROWS))
        members = own or direct_rule
        parts = teach(
            self.sample,
            self._folds[:n_folds],
            members,
            n_rows,
            self._workers,
            self._deadline,
            self._plan.seed,
        )
        length = self._plan.n_evaluations // 8
        fold_results = self._cross_validate(
            lambda k: self._packed_synthetic([parts[k]]), len(parts), length, 0.7
        )
        return SearchRun(
            self.space, fold_results, lambda: self._packed_synthetic(parts), self.evidence, True
        )

    def _cross_validate(
        self,
        rows_of: Callable[[int], PackedRows],
        n_folds: int,
        n_evaluations: int,
        time_share: float,
    ) -> list[FoldResult]:
        allowed = self.space.allowed & ~self.catalogue.ordered_by_labels()
        space = replace(self.space, allowed=allowed)
        is_late = partial(self._deadline.is_over, time_share)

        def run(fold: int) -> FoldResult:
            packed, validation = rows_of(fold), self._packed(self._folds[fold].test)
            island = Island(space, packed, 0, self._plan.seed, fold)
            return search_fold(island, packed, validation, n_evaluations, is_late)

        return self._workers.first_few(run, n_folds, is_late)

    @property
    def _direct_fold_length(self) -> int:
        return self._plan.n_evaluations // (3 if self.sample.table.n_rows < _SMALL_SAMPLE else 8)

    def _finish(self, run: SearchRun) -> SearchRun:
        length, seeds = self._plan.n_evaluations, run.fold_forests
        if not run.is_taught:
            is_lucky = run.cost_ratio > _TOO_LUCKY
            length, seeds = (self._direct_fold_length, []) if is_lucky else (3 * length, seeds)
        run.search(
            length, [*self._starts(), *seeds], self._workers, self._deadline, self._plan.seed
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
