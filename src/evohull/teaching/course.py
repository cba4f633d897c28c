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
from evohull.search import trees
from evohull.search.lesson import ISLANDS, Island, Lesson, Syllabus
from evohull.search.pacing import Pace
from evohull.search.workers import Workers

_LUCKY_ROWS = 0.25  # that each node of a rule may get right by chance, in each class
_LUCK_GROWTH = 0.02  # with more rows, luck grows as their square root
_ROUND = 2000  # evaluations between looks at the clock, and at the other island


class Rehearsal(NamedTuple):
    """A fold's shelf, with its rates on the fold's lesson and on the real rows held out."""

    forest: Ints
    seen: Floats
    held_out: Floats
    counts: Floats  # of held-out negatives and positives

    def take(self, places: Ints) -> "Rehearsal":
        return Rehearsal(self.forest[places], self.seen[places], self.held_out[places], self.counts)


def rehearse(
    island: Island, lesson: Lesson, exam: Lesson, n_evaluations: int, is_late: Callable[[], bool]
) -> Rehearsal:
    for done in range(0, n_evaluations, _ROUND):
        island.breed(min(_ROUND, n_evaluations - done))
        if is_late():
            break
    forest = island.shelf.holdings()
    counts = np.bincount(exam.chances.astype(np.int64), minlength=2).astype(float)
    return Rehearsal(forest, lesson.rates(forest), exam.rates(forest), counts)


class Course:
    def __init__(
        self,
        syllabus: Syllabus,
        rehearsals: list[Rehearsal],
        make_lesson: Callable[[], Lesson],
        evidence: Floats,
        is_taught: bool,
    ) -> None:
        self._syllabus, self._make_lesson, self.is_taught = syllabus, make_lesson, is_taught
        self._rehearsals = rehearsals
        self._evidence = evidence
        self.optimism = np.zeros(2)
        # Twice: the second fit heeds only the rules that the first would put on the menu.
        if rehearsals:
            self._fit_optimism(rehearsals)
            self._fit_optimism(
                [r.take(front(*self.estimate(r.forest, r.seen).T)) for r in rehearsals]
            )

    def _fit_optimism(self, rehearsals: list[Rehearsal]) -> None:
        forest, seen, held_out, _ = map(np.concatenate, zip(*rehearsals, strict=True))
        counts = np.concatenate([np.tile(r.counts, (len(r.seen), 1)) for r in rehearsals])
        self.optimism = fit_shares(self._seen(forest, seen), held_out, counts)

    @property
    def rehearsed_cost(self) -> float:
        """The cost on held-out rows of the rules that each fold would have chosen."""
        flagged, counts = np.zeros((len(MISS_WEIGHTS), 2)), np.zeros(2)
        for forest, seen, held_out, fold_counts in self._rehearsals:
            flagged += chosen_rates(self.estimate(forest, seen), held_out) * fold_counts
            counts += fold_counts
        return mean_cost(flagged / counts.clip(1))

    @property
    def rehearsed_forests(self) -> list[Ints]:
        return [rehearsal.forest for rehearsal in self._rehearsals]

    @property
    def cost_ratio(self) -> float:
        """How many times its training cost a rehearsed rule costs on held-out rows."""
        seen = np.mean([mean_cost(chosen_rates(r.seen, r.seen)) for r in self._rehearsals] or [1])
        return self.rehearsed_cost / float(seen + 0.005)

    def favourite(self, fold: int) -> Ints:
        """A forest of one: the fold's tree with the widest gap between its estimated rates."""
        forest, seen, *_ = self._rehearsals[fold]
        return forest[[np.diff(self.estimate(forest, seen)).argmax()]]

    def search(
        self, n_evaluations: int, starts: list[Ints], workers: Workers, pace: Pace, seed: int
    ) -> None:
        self.lesson = self._make_lesson()
        islands = [Island(self._syllabus, self.lesson, worker, seed) for worker in range(ISLANDS)]
        shelf = islands[0].shelf
        for forest in starts:
            shelf.stock(forest, self.lesson.rates(forest))
        per_round = min(_ROUND, -(-n_evaluations // ISLANDS))
        self.n_evaluations = 0

        def advance(target: int) -> int:
            while self.n_evaluations < target:
                for island in islands[1:]:
                    island.shelf.absorb(shelf)
                workers.map(lambda island: island.breed(per_round), islands)
                for island in islands[1:]:
                    shelf.absorb(island.shelf)
                self.n_evaluations += per_round * ISLANDS
            return self.n_evaluations

        pace.run(
            "Learning from the teacher" if self.is_taught else "Searching the rows",
            advance,
            0,
            n_evaluations,
        )
        self.forest = shelf.holdings()

    def estimate(self, forest: Ints, seen: Floats) -> Floats:
        return estimate(self._seen(forest, seen), self.optimism)

    def _seen(self, forest: Ints, rates: Floats) -> Seen:
        """On real rows, luck grows with a rule's size. A teacher's errors are the same for all."""
        exposure, lucky_rows = np.ones(len(forest)), np.full((len(forest), 2), _LUCKY_ROWS)
        if not self.is_taught:
            exposure = np.sqrt(trees.sizes(forest) / self._syllabus.limits.tests)
            per_node = np.maximum(_LUCKY_ROWS, _LUCK_GROWTH * np.sqrt(self._evidence.min()))
            lucky_rows += per_node * trees.length_of(forest[:, :1])
        return Seen(rates, exposure, lucky_rows / (self._evidence + 2 * lucky_rows))
