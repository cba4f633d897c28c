"""Linear views of the encoded rows. A network trains on one, and then takes it into its weights."""

from enum import IntEnum

import numpy as np

from evohull.table.encoding import Features

_RIDGE = 1e-3  # of the mean variance, so that rounding noise is not blown up
_ROWS = 20_000  # that are enough for a covariance


class View(IntEnum):
    WEIGHED = 0  # by each column's relevance
    EVEN = 1
    WHITENED = 2  # which brings out the differences between columns that rise and fall together


def whitening(features: Features, scales: Features) -> Features:
    """A matrix that scales the features, and then leaves them uncorrelated.

    It keeps their total variance, and drops any direction in which they do not vary.
    """
    some = features[:: 1 + len(features) // _ROWS] * scales
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(some.T, bias=True)))
    varies = variances > 1e-9 * variances.max() + 1e-30
    variances, axes = variances[varies], axes[:, varies]
    gains = 1 / (variances + _RIDGE * variances.sum() / len(varies))
    gains *= variances.sum() / max(variances @ gains, 1e-30)
    matrix: Features = (scales[:, None] * (axes * np.sqrt(gains) @ axes.T)).astype(np.float32)
    return matrix
