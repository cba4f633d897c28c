"""From rates on the rows that a search saw to estimates for new rows.

On the probit scale, a classifier's separation is the distance between its two rates. Each rate is
taken to give up a share of that separation on new rows, and cross-validation finds the two shares.
They sum to 0 if the search's rates hold, and to 1 if all that it found was luck.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_ndtr, ndtr, ndtri

from evohull.arrays import Floats


class Seen(NamedTuple):
    """Classifiers as a search saw them, a row for each."""

    rates: Floats  # FPR and TPR
    exposure: Floats  # how much of each share applies to it
    floors: Floats  # the least FPR and miss rate that so few rows can vouch for

    def probits(self) -> tuple[Floats, Floats]:
        """Where the rates are, and how far each would move if its share were 1."""
        probits = ndtri(self.rates * (1 - 2 * self.floors) + self.floors)
        separation = np.maximum(probits[:, 1] - probits[:, 0], 0) * self.exposure
        return probits, separation[:, None] * [1, -1]


def fit_shares(seen: Seen, held_out: Floats, counts: Floats) -> Floats:
    """By maximum likelihood, given each classifier's held-out rates and the rows behind them."""
    probits, slips = seen.probits()

    def deviance(share: float, side: int) -> float:
        z, rate = probits[:, side] + share * slips[:, side], held_out[:, side]
        return float(-counts[:, side] @ (rate * log_ndtr(z) + (1 - rate) * log_ndtr(-z)))

    return np.array([minimize_scalar(deviance, bounds=(-0.25, 1.5), args=(s,)).x for s in (0, 1)])


def estimate(seen: Seen, shares: Floats) -> Floats:
    probits, slips = seen.probits()
    rates: Floats = ndtr(probits + shares * slips)
    return rates
