"""Linear views of the encoded rows. A network trains on one, and then takes it into its weights."""

from enum import IntEnum

import numpy as np

from evohull.arrays import Floats
from evohull.ensemble import tuning
from evohull.table.encoding import Features

_RIDGE = 1e-3  # of the mean variance, so that rounding noise is not blown up
_ROWS = 20_000  # that are enough for a covariance


class View(IntEnum):
    WEIGHED = 0  # by relevance, as the rows are encoded
    EVEN = 1
    WHITENED = 2  # which brings out the differences between columns that rise and fall together


class Viewed:
    """`factors` are those that the features were weighed by."""

    def __init__(self, view: View, features: Features, factors: Floats) -> None:
        self._scales = (np.ones_like(factors) if view is View.WEIGHED else 1 / factors).astype(
            np.float32
        )
        self.features = features if view is View.WEIGHED else features * self._scales
        self._whitening = None
        if view is View.WHITENED and len(factors) <= tuning.MOST_WHITENED:
            self._whitening = _whitening(self.features[:: 1 + len(features) // _ROWS])
            self.features = self.features @ self._whitening

    def absorb(self, weights: Features) -> None:
        """Turn a first layer's weights for this view into those for the encoded rows."""
        if self._whitening is not None:
            weights[:] = self._whitening @ weights
        weights *= self._scales[:, None]


def _whitening(features: Features) -> Features:
    """It keeps the total variance. A direction in which the rows do not vary is dropped."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(features.T, bias=True)))
    varies = variances > 1e-9 * variances.max() + 1e-30
    variances, axes = variances[varies], axes[:, varies]
    gains = 1 / (variances + _RIDGE * variances.sum() / len(varies))
    gains *= variances.sum() / max(variances @ gains, 1e-30)
    matrix: Features = (axes * np.sqrt(gains) @ axes.T).astype(np.float32)
    return matrix
