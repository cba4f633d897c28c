"""Level two: NSGA-II over masks of members, on the vote's accuracy and the ensemble's size.

Plain accuracy on a few hundred rows is often highest for one lucky member. The search uses a
steadier figure: the accuracy expected if each row's lead in votes were blurred by noise, of the
size that a few members changing their minds would cause. Wide leads then count for something.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from evohull.arrays import Flags, Floats, Ints
from evohull.ensemble import nsga
from evohull.ensemble.genomes import cross, never_empty
from evohull.ensemble.neighbours import Classes
from evohull.runtime.compiling import kernel

MAX_MEMBERS = 255  # votes are counted in bytes


class FrontPoint(NamedTuple):
    """One ensemble on the front. Both accuracies are on the rows that selected it."""

    size: int
    accuracy: float
    steady_accuracy: float
    members: tuple[int, ...]  # places among the members that are kept, best first


def vote(answers: list[Classes], n_classes: int) -> Floats:
    """Each class's share of the votes. Members come best first, and a tie goes to the best.

    To make that so, each vote weighs a hair more than all that follow it put together.
    """
    shares = np.zeros((len(answers[0]), n_classes))
    rows = np.arange(len(shares))
    for place, given in enumerate(answers):
        shares[rows, given] += (given >= 0) * (1 + 1e-4 * 0.5**place)
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1)
    return shares


def steady_accuracy(answers: Classes, truth: Classes) -> float:
    """Of the vote of all these members."""
    ballots = _ballots(answers, truth, int(max(answers.max(), truth.max())) + 1)
    everyone = np.ones((1, len(answers)), dtype=bool)
    return 1 - float(_judged(everyone, ballots, _credits(len(answers)))[0, 0])


class LevelTwo:
    def __init__(
        self,
        answers: Classes,
        truth: Classes,
        size: int,
        max_members: int,
        rates: tuple[float, float],
        rng: np.random.Generator,
    ) -> None:
        self._answers, self._truth, self._rates, self._rng = answers, truth, rates, rng
        self._n_classes = int(max(answers.max(), truth.max())) + 1
        self._candidates = _distinct_best_first(answers, truth)
        self._ballots = _ballots(answers[self._candidates], truth, self._n_classes)
        self._max_members = min(max_members, len(self._candidates))
        self._credits = _credits(self._max_members)
        self.generation = 0
        sizes = np.resize(np.arange(1, self._max_members + 1), size)[:, None]
        places = np.tile(np.arange(len(self._candidates)), (size, 1))
        # One founder of each size takes the best members, and the others take any.
        places[self._max_members :] = rng.permuted(places[self._max_members :], axis=1)
        self._masks = places < sizes
        self._objectives = _judged(self._masks, self._ballots, self._credits)
        self._best: dict[int, tuple[float, Flags]] = {}
        self._remember(self._masks, self._objectives)

    def advance(self, generation: int) -> int:
        while self.generation < generation:
            children = self._children()
            judged = _judged(children, self._ballots, self._credits)
            self._remember(children, judged)
            masks, objectives = np.r_[self._masks, children], np.r_[self._objectives, judged]
            kept = nsga.survivors(objectives, len(children), [])
            self._masks, self._objectives = masks[kept], objectives[kept]
            self.generation += 1
        return generation

    def front(self) -> list[FrontPoint]:
        """By rising size, each ensemble that is steadier than all smaller ones."""
        points: list[FrontPoint] = []
        for size, (error, mask) in sorted(self._best.items()):
            if not points or 1 - error > points[-1].steady_accuracy:
                members = self._candidates[mask]
                winners = vote(list(self._answers[members]), self._n_classes).argmax(axis=1)
                accuracy = float(np.mean(winners == self._truth))
                points.append(FrontPoint(size, accuracy, 1 - error, tuple(members.tolist())))
        return points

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
            children[
                crowded, rng.permutation(np.flatnonzero(children[crowded]))[self._max_members :]
            ] = False
        return never_empty(children, rng)

    def _remember(self, masks: Flags, objectives: Floats) -> None:
        for place, (error, size) in enumerate(objectives.tolist()):
            if error < self._best.get(int(size), (np.inf,))[0]:
                self._best[int(size)] = error, masks[place].copy()


def _distinct_best_first(answers: Classes, truth: Classes) -> Ints:
    """Members that answer alike would only pad a vote, so one stands for them all."""
    best_first = np.argsort((answers != truth).sum(axis=1), kind="stable")
    first_seen = {answers[member].tobytes(): member for member in best_first[::-1]}
    return best_first[np.isin(best_first, list(first_seen.values()))]


def _ballots(answers: Classes, truth: Classes, n_classes: int) -> NDArray[np.uint8]:
    """By member, class and row, with each row's classes rotated so that the true one is 0."""
    rotated = np.where(answers < 0, -1, (answers - truth) % n_classes)
    return np.ascontiguousarray(rotated[:, None] == np.arange(max(n_classes, 2))[:, None], np.uint8)


def _credits(max_members: int) -> Floats:
    """By ensemble size and lead + MAX_MEMBERS: the chance that the lead survives the noise."""
    sizes = np.arange(max_members + 1).clip(1)[:, None]
    chances: Floats = ndtr(np.arange(-MAX_MEMBERS, MAX_MEMBERS + 1) / np.sqrt(sizes))
    return chances


def _judged(masks: Flags, ballots: NDArray[np.uint8], credits: Floats) -> Floats:
    objectives = np.empty((len(masks), 2))
    _judge(objectives, masks, ballots, credits, np.empty(ballots.shape[1:], dtype=np.uint8))
    return objectives


@kernel
def _judge(
    out: Floats,
    masks: Flags,
    ballots: NDArray[np.uint8],
    credits: Floats,
    tallies: NDArray[np.uint8],
) -> None:
    """Fill `out` with each mask's steady error and size."""
    n_classes, n_rows = tallies.shape
    for ensemble in range(len(masks)):
        size = 0
        for member in range(len(ballots)):
            if masks[ensemble, member]:
                for label in range(n_classes):
                    tally, ballot = tallies[label], ballots[member, label]
                    for row in range(n_rows):
                        tally[row] = ballot[row] + (tally[row] if size else np.uint8(0))
                size += 1
        right, rival = tallies[0], tallies[1]
        for label in range(2, n_classes):
            for row in range(n_rows):
                rival[row] = max(rival[row], tallies[label, row])
        credit, total = credits[size], 0.0
        for row in range(n_rows):
            total += credit[np.uint64(MAX_MEMBERS + np.int64(right[row]) - np.int64(rival[row]))]
        out[ensemble, 0], out[ensemble, 1] = 1 - total / n_rows, size
