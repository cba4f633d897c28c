"""Shares of the votes as probabilities. The class that wins the vote stays the likeliest."""

from math import exp, log
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from evohull.arrays import Floats
from evohull.ensemble.ballots import Truth
from evohull.ensemble.neighbours import Classes
from evohull.labelled.copies import row_keys

_BOUNDS = (log(0.002), log(2)), (0.1, 16)  # of the floor's logarithm, and of the power
_BIAS_PULL = 1.0  # toward 0, in rows, as a rare class has few to go by


class Calibration(NamedTuple):
    """A class's probability goes as (its share + floor) ** power * exp(its bias)."""

    floor: float
    power: float
    biases: tuple[float, ...]

    @classmethod
    def fit(cls, answers: Classes, truth: Truth) -> "Calibration":
        """With the least log loss, on answers for rows that the members had not learnt from."""
        shares, masses = _patterns(answers, truth)
        totals = masses.sum(axis=1, keepdims=True)

        def loss_and_slopes(values: Floats) -> tuple[float, Floats]:
            floor, power, biases = exp(values[0]), values[1], values[2:]
            logs = np.log(shares + floor)
            scores = power * logs + biases
            scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
            excess = totals * np.exp(scores) - masses
            own = np.vdot(excess, power * floor / (shares + floor)), np.vdot(excess, logs)
            loss = _BIAS_PULL * biases @ biases / 2 - np.vdot(masses, scores)
            return loss, np.concatenate([own, excess.sum(axis=0) + _BIAS_PULL * biases])

        start, bounds = (
            np.r_[-2, 1, np.zeros(truth.n_classes)],
            [*_BOUNDS, *[(-20, 20)] * truth.n_classes],
        )
        best = minimize(loss_and_slopes, start, jac=True, bounds=bounds, tol=1e-4).x.round(3)
        return cls(round(exp(best[0]), 5), float(best[1]), tuple(best[2:].tolist()))

    def __call__(self, shares: Floats) -> Floats:
        masses: Floats = (shares + self.floor) ** self.power * np.exp(self.biases)
        # Where the biases would overturn a close vote, its winner is put just ahead.
        winners = np.arange(len(shares)), shares.argmax(axis=1)
        masses[winners] = masses.max(axis=1) * (1 + 1e-9)
        masses /= masses.sum(axis=1, keepdims=True)
        return masses


def _patterns(answers: Classes, truth: Truth) -> tuple[Floats, Floats]:
    """Each way that the votes fell, and the weight of each true class there, in rows."""
    n_classes = truth.n_classes
    shares = (answers[:, None] == np.arange(n_classes)[:, None]).mean(axis=0)
    _, firsts, places = np.unique(row_keys(shares), return_index=True, return_inverse=True)
    weights = truth.weights * truth.weights.sum() / (truth.weights @ truth.weights)
    masses = np.bincount(places * n_classes + truth.classes, weights, len(firsts) * n_classes)
    # Half a row on which all are wrong is imagined, so that no answer is ever certain.
    unanimous, wrong = (
        np.eye(n_classes),
        (1 - np.eye(n_classes)) / (2 * n_classes * (n_classes - 1)),
    )
    return np.r_[shares.T[firsts], unanimous], np.r_[masses.reshape(-1, n_classes), wrong]
