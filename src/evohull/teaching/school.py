"""Rules from a sample: taught, or straight from the rows, whichever the folds show to be better."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evohull.arrays import Flags, Floats, Ints
from evohull.rules.conditions import MAX_SET_SIZE, Condition
from evohull.search import trees
from evohull.search.binning import bin_sample
from evohull.search.bitrows import affordable_bins
from evohull.search.catalogue import COLUMN, HIGH, IS_THRESHOLD, LOW, Catalogue
from evohull.search.encoding import encode
from evohull.search.lesson import Lesson, Syllabus
from evohull.search.pacing import Pace
from evohull.search.trees import Limits
from evohull.search.workers import Workers
from evohull.table.sample import Sample
from evohull.teaching.aims import plan_aims
from evohull.teaching.course import Course, Rehearsal, rehearse
from evohull.teaching.folds import Fold, thinned
from evohull.teaching.teacher import OwnModel, Taught, teach

K = dict(depth=4, N=16000, pilot=8, direct=3, ample=1000, dpilot=3, luck=1.6, prefer=0.97, bins=32)
_MOST_REAL_ROWS = 2**17
_FEW_LEVELS = 12


@dataclass(frozen=True)
class Plan:
    max_tests: int
    n_evaluations: int
    teacher: OwnModel | bool  # True for the built-in one, where it helps
    focus: tuple[float | None, float | None]  # the highest FPR and the lowest recall of interest
    monotone: Mapping[str, int]
    starts: tuple[Condition, ...]
    seed: int


class School:
    def __init__(
        self, sample: Sample, folds: list[Fold], plan: Plan, workers: Workers, pace: Pace
    ) -> None:
        self._sample, self._folds, self._plan = sample, folds, plan
        self._workers, self._pace = workers, pace
        self._evidence = np.bincount(sample.is_positive, sample.evidence)
        n_rows = min(sample.table.n_rows, _MOST_REAL_ROWS)
        wanted_bins = int(np.clip(np.sqrt(n_rows), K["bins"], 128))
        n_bins = affordable_bins(max(n_rows, K["N"]), len(sample.table.names), wanted_bins, 2**28)
        bins, self._codes = bin_sample(sample, n_bins)
        self.catalogue = Catalogue(bins, MAX_SET_SIZE)
        self.syllabus = Syllabus(
            self.catalogue,
            _allowed(self.catalogue, plan.monotone),
            Limits(plan.max_tests, K["depth"]),
            *plan_aims(sample.prevalence, *plan.focus),
            branches=not plan.monotone,
        )

    @cached_property
    def real_lesson(self) -> Lesson:
        return self._lesson_of(np.arange(self._sample.table.n_rows))

    def best_course(self) -> Course:
        teacher = self._plan.teacher
        if (
            teacher is False
            or not self._folds
            or (teacher is True and self._evidence.min() > K["ample"])
        ):
            return self._finish(self._direct())
        taught = self._taught(None if teacher is True else teacher)
        if teacher is not True or self._pace.is_over(0.5):
            return self._finish(taught)
        direct = self._direct()
        self.log = [
            taught.rehearsed_cost,
            direct.rehearsed_cost,
            taught.cost_ratio,
            direct.cost_ratio,
        ]
        return self._finish(
            direct if direct.rehearsed_cost < K["prefer"] * taught.rehearsed_cost else taught
        )

    def _direct(self) -> Course:
        def lesson(number: int) -> Lesson:
            return self._lesson_of(self._folds[number].train)

        rehearsals = self._rehearse(lesson, len(self._folds), self._direct_budget)
        return Course(
            self.syllabus, rehearsals, lambda: self.real_lesson, self._floors, is_taught=False
        )

    def _taught(self, own: OwnModel | None) -> Course:
        n_rows = int(np.clip(4 * self._sample.table.n_rows, K["N"], 3 * K["N"]))
        parts = teach(
            self._sample,
            self._folds,
            own,
            n_rows,
            self._workers,
            self._plan.seed,
            lambda: self._pace.is_over(0.3),
        )
        rehearsals = self._rehearse(
            lambda number: self._taught_lesson([parts[number]]),
            len(parts),
            self._plan.n_evaluations // K["pilot"],
        )
        return Course(
            self.syllabus,
            rehearsals,
            lambda: self._taught_lesson(parts),
            self._floors,
            is_taught=True,
        )

    def _rehearse(self, lesson, n_folds: int, budget: int) -> list[Rehearsal]:
        syllabus = replace(self.syllabus, allowed=self.syllabus.allowed & ~_peeking(self.catalogue))

        def run(number: int) -> Rehearsal | None:
            if number and self._pace.is_over(0.5):
                return None
            exam = self._lesson_of(self._folds[number].test)
            return rehearse(syllabus, lesson(number), exam, budget, self._plan.seed, number)

        return [done for done in self._workers.map(run, range(n_folds)) if done is not None]

    @property
    def _direct_budget(self) -> int:
        return self._plan.n_evaluations // (
            K["dpilot"] if self._sample.table.n_rows < 2000 else K["pilot"]
        )

    def _finish(self, course: Course) -> Course:
        budget, seeds = self._plan.n_evaluations, course.rehearsed_forests
        if not course.is_taught:
            self.log = getattr(self, "log", [0, course.rehearsed_cost, 0, course.cost_ratio])
            budget *= K["direct"]
            if course.cost_ratio > K["luck"]:
                budget, seeds = self._direct_budget, []
        course.search(budget, [*self._starts(), *seeds], self._workers, self._pace, self._plan.seed)
        return course

    def _starts(self) -> list[Ints]:
        """The user's rules as trees, but for those that use what this search may not."""
        starts = []
        for condition in self._plan.starts:
            tree = encode(condition, self.catalogue, self._sample.table, self._codes)
            ops = trees.op_of(tree)
            is_allowed = self.syllabus.allowed[trees.argument_of(tree)[ops == trees.TEST]].all()
            if is_allowed and (self.syllabus.branches or trees.IF not in ops):
                starts.append(tree[None])
        return starts

    @property
    def _floors(self) -> Floats:
        return 0.25 / (self._evidence + 1)

    def _lesson_of(self, rows: Ints) -> Lesson:
        sample, rng = self._sample, np.random.default_rng(self._plan.seed)
        rows, factors = thinned(rows, sample.is_positive, _MOST_REAL_ROWS, rng)
        chances, weights = sample.is_positive[rows].astype(float), sample.weights[rows] * factors
        return Lesson(self.catalogue, self._codes.take(rows, axis=1), chances, weights)

    def _taught_lesson(self, parts: list[Taught]) -> Lesson:
        codes = np.hstack([np.take_along_axis(self._codes, part.rows.donors, 1) for part in parts])
        chances = np.concatenate([part.chances for part in parts])
        return Lesson(
            self.catalogue, codes, chances, np.concatenate([part.rows.weights for part in parts])
        )


def _allowed(catalogue: Catalogue, monotone: Mapping[str, int]) -> Flags:
    """A column with a direction may be tested only by thresholds that point that way."""
    pairs = catalogue.tests.pairs
    direction = np.array([monotone.get(bins.column.name, 0) for bins in catalogue.bins])[
        pairs[:, COLUMN]
    ]
    is_free = (direction == 0) | (pairs[:, LOW] == pairs[:, HIGH])
    is_threshold = pairs[:, IS_THRESHOLD] == 1
    return np.stack(
        [is_free | is_threshold & (direction == way) for way in (1, -1)], axis=1
    ).ravel()


def _peeking(catalogue: Catalogue) -> Flags:
    """Sets from a column of many levels. Those were put in order by all the labels, held-out too."""
    pairs = catalogue.tests.pairs
    is_many = np.array([len(bins.values) > _FEW_LEVELS for bins in catalogue.bins])
    return np.repeat(is_many[pairs[:, COLUMN]] & (pairs[:, HIGH] - pairs[:, LOW] > 1), 2)
