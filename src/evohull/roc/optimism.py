"""Optimism correction: from apparent rates, on the rows that a search saw, to rates on new rows.

On the probit scale, a classifier's separation is the distance between its two rates. On new rows
each rate is taken to move toward the other by a share of that distance, and cross-validation finds
the two shares. They sum to 0 if nothing was overfitted, and to 1 if the labels are noise.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_ndtr, ndtr, ndtri

from evohull.arrays import Floats

_SHARE_RANGE = (-0.25, 1.5)  # below 0, as rules that were taught can do better on real rows


class Apparent(NamedTuple):
    """Classifiers as a search saw them, a row for each."""

    rates: Floats  # FPR and TPR
    exposure: Floats  # how much of each share applies to it
    floors: Floats  # the lowest FPR and miss rate that so few rows can show

    def probits(self) -> tuple[Floats, Floats]:
        """Where the rates are, and how far each would move if its share were 1."""
        probits = ndtri(self.rates * (1 - 2 * self.floors) + self.floors)
        separation = np.maximum(probits[:, 1] - probits[:, 0], 0) * self.exposure
        return probits, separation[:, None] * [1, -1]


def fit_optimism(apparent: Apparent, validation: Floats, weights: Floats) -> Floats:
    """The two likeliest shares, given the validation rates and the weight behind each."""
    probits, shifts = apparent.probits()

    def deviance(share: float, side: int) -> float:
        z, rate = probits[:, side] + share * shifts[:, side], validation[:, side]
        return float(-weights[:, side] @ (rate * log_ndtr(z) + (1 - rate) * log_ndtr(-z)))

    return np.array([minimize_scalar(deviance, bounds=_SHARE_RANGE, args=(s,)).x for s in (0, 1)])


def corrected(apparent: Apparent, shares: Floats) -> Floats:
    probits, shifts = apparent.probits()
    rates: Floats = ndtr(probits + shares * shifts)
    return rates
