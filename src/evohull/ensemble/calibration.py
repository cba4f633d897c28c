"""Shares of the votes as probabilities. The classes keep their order, so the winner stays."""

from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats
from evohull.ensemble.ballots import Truth
from evohull.ensemble.neighbours import Classes
from evohull.labelled.copies import row_keys

_FLOORS, _POWERS = (
    grid.ravel() for grid in np.meshgrid(np.geomspace(0.002, 2, 16), np.geomspace(0.25, 16, 28))
)


class Calibration(NamedTuple):
    """A class's probability goes as (its share + floor) ** power."""

    floor: float
    power: float

    @classmethod
    def fit(cls, answers: Classes, truth: Truth) -> "Calibration":
        """With the least log loss, on answers for rows that the members had not learnt from."""
        n_members, n_rows = answers.shape
        counts = (answers[:, None] == np.arange(truth.n_classes)[:, None]).sum(axis=0).T
        # Half a row on which all are wrong is imagined, so that no answer is ever certain.
        counts = np.r_[counts, n_members * np.eye(1, truth.n_classes, 1, dtype=int)]
        right = counts[np.arange(n_rows + 1), np.r_[truth.classes, 0]]
        weights = np.r_[truth.weights, truth.weights.mean() / 2]
        counts.sort(axis=1)
        _, firsts, patterns = np.unique(row_keys(counts.T), return_index=True, return_inverse=True)
        masses = (np.arange(n_members + 1)[:, None] / n_members + _FLOORS) ** _POWERS
        totals = sum(masses[own] for own in counts[firsts].T)
        losses = np.bincount(patterns, weights) @ np.log(totals)
        losses -= np.bincount(right, weights, n_members + 1) @ np.log(masses)
        return cls(*(float(f"{grid[losses.argmin()]:.3g}") for grid in (_FLOORS, _POWERS)))

    def __call__(self, shares: Floats) -> Floats:
        masses: Floats = (shares + self.floor) ** self.power
        masses /= masses.sum(axis=1, keepdims=True)
        return masses


UNCALIBRATED = Calibration(0.0, 1.0)
