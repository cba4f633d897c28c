"""Members' answers, laid out so that any subset's vote is quickly judged.

Plain accuracy on a few hundred rows is often highest for one lucky member. The *steady* accuracy
is that expected if each row's lead in votes were blurred by noise, of the size that a few members
changing their minds would cause. Wide leads then count for something.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from evohull.arrays import Flags, Floats, Ints
from evohull.ensemble.neighbours import Classes
from evohull.runtime.compiling import inline, kernel

MAX_MEMBERS = 255  # votes are counted in bytes

Bytes = NDArray[np.uint8]


class Truth(NamedTuple):
    classes: Classes
    weights: Floats
    n_classes: int

    def take(self, rows: slice) -> "Truth":
        return Truth(self.classes[rows], self.weights[rows], self.n_classes)

    def accuracy(self, answers: Classes | Ints) -> Floats:
        """For each row of `answers`."""
        accuracies: Floats = (answers == self.classes) @ self.weights / self.weights.sum()
        return accuracies.clip(0, 1)


class Ballots(NamedTuple):
    votes: Bytes  # by member, class and row, with a row's classes rotated so the true one is 0
    shares: Floats  # of the weight, by row
    is_steady: bool

    @classmethod
    def of(cls, answers: Classes, truth: Truth, is_steady: bool = True) -> "Ballots":
        """Members come best first, as that settles a tie."""
        rotated = np.where(answers < 0, -1, (answers - truth.classes) % truth.n_classes)
        votes = rotated[:, None] == np.arange(max(truth.n_classes, 2), dtype=np.int16)[:, None]
        return cls(votes.view(np.uint8), truth.weights / truth.weights.sum(), is_steady)

    def errors(self, masks: Flags) -> Floats:
        """Of the vote of each mask's members."""
        errors, (_, n_classes, n_rows) = np.empty(len(masks)), self.votes.shape
        tallies = np.empty((n_classes + 1, n_rows), dtype=np.uint8)
        _judge(errors, masks, self, _credits(self.is_steady), tallies)
        return errors

    def greedy(self, max_members: int) -> Flags:
        """A mask of each size, which adds to the one before it the member that helps most."""
        n_members = len(self.votes)
        masks = [np.zeros(n_members, dtype=bool)]
        for _ in range(min(max_members, n_members)):
            larger = np.eye(n_members, dtype=bool)[~masks[-1]] | masks[-1]
            masks.append(larger[self.errors(larger).argmin()])
        return np.array(masks[1:])


def vote(answers: list[Classes], n_classes: int) -> Floats:
    """Each class's share of the votes. Members come best first, and a tie goes to the best.

    To make that so, each vote weighs a hair more than all that follow it put together. Halving
    runs out of digits after 40 members, so a class's first vote also gets a bonus by its place.
    """
    shares = np.zeros((len(answers[0]), n_classes))
    for place, given in enumerate(answers):
        _add_votes(shares, given, 1 + 1e-4 * 0.5**place, 1e-11 * (len(answers) - place))
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1)
    return shares


@cache
def _credits(is_steady: bool) -> Floats:
    """By ensemble size and lead + MAX_MEMBERS: the chance that the lead survives any noise."""
    leads, sizes = np.arange(-MAX_MEMBERS, MAX_MEMBERS + 1), np.arange(MAX_MEMBERS + 1).clip(1)
    chances: Floats = ndtr(leads / np.sqrt(sizes)[:, None])
    return chances if is_steady else (chances > 0.5).astype(np.float64)


@kernel
def _add_votes(shares: Floats, answers: Classes, amount: float, bonus: float) -> None:
    for row in range(len(answers)):
        if answers[row] >= 0:
            shares[row, answers[row]] += amount + bonus * (shares[row, answers[row]] == 0)


@kernel
def _judge(out: Floats, masks: Flags, ballots: Ballots, credits: Floats, tallies: Bytes) -> None:
    """The last row of `tallies` is for the votes of the strongest wrong class."""
    right, rival = tallies[0], tallies[-1]
    for ensemble in range(len(masks)):
        credit, total = credits[_count(tallies, masks[ensemble], ballots.votes)], 0.0
        for row in range(len(right)):
            lead = np.int64(right[row]) - np.int64(rival[row])
            total += ballots.shares[row] * credit[np.uint64(MAX_MEMBERS + lead)]
        for row in range(0 if ballots.is_steady else len(right)):
            if right[row] == rival[row] and _wins_tie(row, masks[ensemble], ballots.votes, tallies):
                total += ballots.shares[row]
        out[ensemble] = round(1 - total, 12)


@inline
def _count(tallies: Bytes, mask: Flags, votes: Bytes) -> int:
    """Returns the number of members."""
    size, (n_members, n_classes, n_rows), rival = 0, votes.shape, tallies[-1]
    for member in range(n_members):
        if mask[member]:
            for label in range(n_classes):
                tally, own = tallies[label], votes[member, label]
                for row in range(n_rows):
                    tally[row] = own[row] + (tally[row] if size else np.uint8(0))
            size += 1
    for label in range(1, n_classes):
        tally = tallies[label]
        for row in range(n_rows):
            rival[row] = max(tally[row], rival[row] if label > 1 else np.uint8(0))
    return size


@inline
def _wins_tie(row: int, mask: Flags, votes: Bytes, tallies: Bytes) -> bool:
    """Whether the first member to vote for one of the tied classes is right."""
    for member in range(len(mask)):
        for label in range(votes.shape[1] if mask[member] else 0):
            if votes[member, label, row] and tallies[label, row] == tallies[0, row]:
                return label == 0
    return False
