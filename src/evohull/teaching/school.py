"""Rules from a sample: taught, or straight from the rows, whichever the folds show to be better."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from evohull.arrays import AnyArray, Flags, Ints
from evohull.rules.conditions import MAX_SET_SIZE, Condition
from evohull.search import trees
from evohull.search.binning import Codes, bin_sample
from evohull.search.bitrows import affordable_bins
from evohull.search.catalogue import Catalogue
from evohull.search.encoding import encode
from evohull.search.lesson import Island, Lesson, Syllabus
from evohull.search.pacing import Pace
from evohull.search.trees import Limits
from evohull.search.workers import Workers
from evohull.table.sample import Sample
from evohull.teaching.aims import plan_aims
from evohull.teaching.course import Course, Rehearsal, rehearse
from evohull.teaching.folds import Fold, thinned
from evohull.teaching.teacher import OwnModel, Taught, teach

_MAX_DEPTH = 4
_MOST_ROWS = 2**17
_SYNTHETIC_ROWS = (16_000, 48_000)  # four for each real row, within these
_AMPLE_EVIDENCE = 1000  # rows of the rarer class, beyond which a teacher adds nothing
_DIRECT_MARGIN = 0.97  # the rows must beat the teacher by this much, as the folds are noisy
_TOO_LUCKY = 1.6  # held-out cost over training cost, beyond which searching longer only overfits
_SMALL_SAMPLE = 2000  # rows, below which evaluations are cheap enough for longer rehearsals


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


class School:
    def __init__(
        self, sample: Sample, folds: list[Fold], plan: Plan, workers: Workers, pace: Pace
    ) -> None:
        self.sample, self._folds, self._plan = sample, folds, plan
        self._workers, self._pace = workers, pace
        self.evidence = sample.class_evidence
        n_rows = sample.table.n_rows
        wanted_bins = int(np.clip(np.sqrt(n_rows), 32, 128))
        n_bits, n_columns = max(n_rows, _SYNTHETIC_ROWS[0]), len(sample.table.names)
        bins, self._codes = bin_sample(
            sample, affordable_bins(n_bits, n_columns, wanted_bins, 2**28)
        )
        self.catalogue = Catalogue(bins, MAX_SET_SIZE)
        self.syllabus = Syllabus(
            self.catalogue,
            self.catalogue.pointing(plan.monotone),
            Limits(plan.max_tests, _MAX_DEPTH),
            *plan_aims(sample.prevalence, *plan.focus),
            branches=not plan.monotone,
        )

    @cached_property
    def real_lesson(self) -> Lesson:
        return self._lesson_of(np.arange(self.sample.table.n_rows))

    def best_course(self) -> Course:
        teacher = self._plan.teacher if self._folds else False
        if not isinstance(teacher, bool):
            return self._finish(self._taught(teacher, None))
        direct = self._direct()
        if not teacher or self.evidence.min() > _AMPLE_EVIDENCE or self._pace.is_over(0.25):
            return self._finish(direct)
        taught = self._taught(None, direct)
        is_direct = direct.rehearsed_cost < _DIRECT_MARGIN * taught.rehearsed_cost
        return self._finish(direct if is_direct else taught)

    def _direct(self) -> Course:
        def lesson_of(fold: int) -> Lesson:
            return self._lesson_of(self._folds[fold].train)

        rehearsals = self._rehearse(lesson_of, len(self._folds), self._direct_rehearsal_length, 0.3)
        return Course(self.syllabus, rehearsals, lambda: self.real_lesson, self.evidence, False)

    def _taught(self, own: OwnModel | None, direct: Course | None) -> Course:
        def hunch(fold: int, donors: AnyArray) -> Flags:
            """What the fold's best direct rule says, so that a crisp concept stays crisp."""
            assert direct is not None
            ones = np.ones(donors.shape[1])
            rows = Lesson(self.catalogue, self._gathered(donors), ones, ones)
            return rows.flags(direct.favourite(fold)).ravel()

        n_folds = len(direct.rehearsed_forests if direct else self._folds)
        n_rows = int(np.clip(4 * self.sample.table.n_rows, *_SYNTHETIC_ROWS))
        members = own or hunch
        parts = teach(
            self.sample,
            self._folds[:n_folds],
            members,
            n_rows,
            self._workers,
            self._pace,
            self._plan.seed,
        )
        length = self._plan.n_evaluations // 8
        rehearsals = self._rehearse(
            lambda k: self._taught_lesson([parts[k]]), len(parts), length, 0.7
        )
        return Course(
            self.syllabus, rehearsals, lambda: self._taught_lesson(parts), self.evidence, True
        )

    def _rehearse(
        self,
        lesson_of: Callable[[int], Lesson],
        n_folds: int,
        n_evaluations: int,
        time_share: float,
    ) -> list[Rehearsal]:
        allowed = self.syllabus.allowed & ~self.catalogue.ordered_by_labels()
        syllabus = replace(self.syllabus, allowed=allowed)
        is_late = partial(self._pace.is_over, time_share)

        def run(fold: int) -> Rehearsal:
            lesson, exam = lesson_of(fold), self._lesson_of(self._folds[fold].test)
            island = Island(syllabus, lesson, 0, self._plan.seed, fold)
            return rehearse(island, lesson, exam, n_evaluations, is_late)

        return self._workers.first_few(run, n_folds, is_late)

    @property
    def _direct_rehearsal_length(self) -> int:
        return self._plan.n_evaluations // (3 if self.sample.table.n_rows < _SMALL_SAMPLE else 8)

    def _finish(self, course: Course) -> Course:
        length, seeds = self._plan.n_evaluations, course.rehearsed_forests
        if not course.is_taught:
            is_lucky = course.cost_ratio > _TOO_LUCKY
            length, seeds = (self._direct_rehearsal_length, []) if is_lucky else (3 * length, seeds)
        course.search(length, [*self._starts(), *seeds], self._workers, self._pace, self._plan.seed)
        return course

    def _starts(self) -> list[Ints]:
        """The user's rules as trees, but for those that use what this search may not."""
        starts = []
        for condition in self._plan.starts:
            tree = encode(condition, self.catalogue, self.sample.table, self._codes)
            ops = trees.op_of(tree)
            is_allowed = self.syllabus.allowed[trees.argument_of(tree)[ops == trees.TEST]].all()
            if is_allowed and (self.syllabus.branches or trees.IF not in ops):
                starts.append(tree[None])
        return starts

    def _lesson_of(self, rows: Ints) -> Lesson:
        chances, weights = self.sample.is_positive[rows].astype(float), self.sample.weights[rows]
        return Lesson(self.catalogue, self._codes.take(rows, axis=1), chances, weights)

    def _taught_lesson(self, parts: list[Taught]) -> Lesson:
        codes = np.hstack([self._gathered(part.rows.donors) for part in parts])
        chances = np.concatenate([part.chances for part in parts])
        weights = np.concatenate([part.rows.weights for part in parts])
        return Lesson(self.catalogue, codes, chances, weights)

    def _gathered(self, donors: AnyArray) -> Codes:
        return np.stack([codes.take(rows) for codes, rows in zip(self._codes, donors, strict=True)])
