"""From rates on the rows that a search saw to estimates for new rows.

On the probit scale, a classifier's separation is the distance between its two rates. Each rate is
taken to give up a share of that separation on new rows, and cross-validation finds the two shares.
They sum to 0 if the search's rates hold, and to 1 if all that it found was luck.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_ndtr, ndtr, ndtri

from evohull.arrays import Floats


@dataclass(frozen=True)
class Optimism:
    shares: Floats  # given up by the FPR, and by the TPR
    floors: Floats  # the smallest FPR and the smallest miss rate that the rows could show

    @classmethod
    def fit(
        cls, seen: Floats, exposure: Floats, held_out: Floats, counts: Floats, floors: Floats
    ) -> "Optimism":
        """Maximum likelihood, given rows of (FPR, TPR) as searched and as then held out.

        `exposure` scales each classifier's shares, and `counts` are the held-out rows by class.
        """
        probits, slips = _probits(seen, exposure, floors)

        def deviance(share: float, side: int) -> float:
            z, rate = probits[:, side] + share * slips[:, side], held_out[:, side]
            return float(-counts[:, side] @ (rate * log_ndtr(z) + (1 - rate) * log_ndtr(-z)))

        fits = (minimize_scalar(deviance, bounds=(-0.5, 1.5), args=(side,)) for side in (0, 1))
        return cls(np.array([fit.x for fit in fits]), floors)

    def estimate(self, seen: Floats, exposure: Floats) -> Floats:
        probits, slips = _probits(seen, exposure, self.floors)
        rates: Floats = ndtr(probits + self.shares * slips)
        return rates

    @property
    def kept(self) -> float:
        """The share of a fully exposed classifier's separation that holds on new rows."""
        return float(1 - self.shares.sum())


def _probits(rates: Floats, exposure: Floats, floors: Floats) -> tuple[Floats, Floats]:
    probits = ndtri(rates * (1 - 2 * floors) + floors)
    separation = np.maximum(probits[:, 1] - probits[:, 0], 0) * exposure
    return probits, separation[:, None] * [1, -1]
