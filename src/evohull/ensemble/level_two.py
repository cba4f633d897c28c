"""Level two: NSGA-II over masks of members, on the vote's accuracy and the ensemble's size."""

from typing import NamedTuple

import numpy as np

from evohull.arrays import Flags, Floats, Ints
from evohull.ensemble import nsga
from evohull.ensemble.ballots import Ballots, Truth, vote
from evohull.ensemble.calibration import Calibration
from evohull.ensemble.genomes import cross, never_empty
from evohull.ensemble.neighbours import Classes


class FrontPoint(NamedTuple):
    """One ensemble on the front. Both accuracies are on the rows that selected it."""

    size: int
    accuracy: float
    steady_accuracy: float
    members: tuple[int, ...]  # places among the members that are kept, best first
    calibration: Calibration | None = None

    def probabilities(self, shares: Floats) -> Floats:
        return self.calibration(shares) if self.calibration else shares


class LevelTwo:
    """The paper's starts from random masks. Ours is steady, and starts from greedy ones too."""

    def __init__(
        self,
        answers: Classes,
        truth: Truth,
        size: int,
        max_members: int,
        rates: tuple[float, float],
        rng: np.random.Generator,
        as_published: bool = False,
    ) -> None:
        self._answers, self._truth, self._rates, self._rng = answers, truth, rates, rng
        self._candidates = _distinct_best_first(answers, truth)
        self._ballots = Ballots.of(answers[self._candidates], truth, not as_published)
        self._max_members = min(max_members, len(self._candidates))
        self.generation = 0
        sizes = np.resize(np.arange(1, self._max_members + 1), size)[:, None]
        places = np.tile(np.arange(len(self._candidates)), (size, 1))
        masks = rng.permuted(places, axis=1) < sizes
        self._best: dict[int, tuple[float, Flags]] = {}
        self._masks, self._objectives = masks, self._judged(masks)
        if not as_published:
            self._admit(self._ballots.greedy(self._max_members))

    def advance(self, generation: int) -> int:
        while self.generation < generation:
            self._admit(self._children())
            self.generation += 1
        return generation

    def front(self) -> list[FrontPoint]:
        """By rising size, each ensemble that is better than all smaller ones."""
        points, least, steady = [], np.inf, self._ballots._replace(is_steady=True)
        for size, (error, mask) in sorted(self._best.items()):
            if error < least:
                members, least = self._candidates[mask], error
                winners = vote(list(self._answers[members]), self._truth.n_classes).argmax(axis=1)
                accuracy = float(self._truth.accuracy(winners))
                steady_accuracy = 1 - float(steady.errors(mask[None])[0])
                points.append(FrontPoint(size, accuracy, steady_accuracy, tuple(members.tolist())))
        return points

    def _admit(self, newcomers: Flags) -> None:
        objectives = np.r_[self._objectives, self._judged(newcomers)]
        kept = nsga.survivors(objectives, len(self._masks), [])
        self._masks, self._objectives = np.r_[self._masks, newcomers][kept], objectives[kept]

    def _children(self) -> Flags:
        rng, count = self._rng, len(self._masks)
        mothers, fathers = nsga.parents(self._objectives, count, rng)
        children = self._masks[mothers]
        cross(children, self._masks, fathers, self._rates[0], rng)
        mutants = np.flatnonzero(rng.random(count) < self._rates[1])
        # Two flips, one of them among the members: a swap, or now and then a change of size.
        leavers = (rng.random((len(mutants), children.shape[1])) * children[mutants]).argmax(axis=1)
        children[mutants, leavers] &= rng.random(len(mutants)) < 0.3
        children[mutants, rng.integers(children.shape[1], size=len(mutants))] ^= True
        for crowded in np.flatnonzero(children.sum(axis=1) > self._max_members):
            members = rng.permutation(np.flatnonzero(children[crowded]))
            children[crowded, members[self._max_members :]] = False
        return never_empty(children, rng)

    def _judged(self, masks: Flags) -> Floats:
        """Each mask's error and size. The best of each size is remembered."""
        objectives = np.column_stack([self._ballots.errors(masks), masks.sum(axis=1)])
        for place, (error, size) in enumerate(objectives.tolist()):
            if error < self._best.get(int(size), (np.inf,))[0]:
                self._best[int(size)] = error, masks[place].copy()
        return objectives


def _distinct_best_first(answers: Classes, truth: Truth) -> Ints:
    """Members that answer alike would only pad a vote, so one stands for them all."""
    best_first = np.argsort(-truth.accuracy(answers), kind="stable")
    first_seen = {answers[member].tobytes(): member for member in best_first[::-1]}
    return best_first[np.isin(best_first, list(first_seen.values()))]
