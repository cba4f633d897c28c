"""The built-in teacher's members, fitted on one fold: extra trees, boosting and kernel ridges."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.special import logit
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier

from evohull.arrays import Flags, Floats, Ints
from evohull.fitting.teacher.thinning import thinned

Features = NDArray[np.float32]

# These caps keep the teacher no slower than the search. A kernel ridge is cubic in its rows.
_MOST_ROWS = 3000
_MOST_KERNEL_ROWS = 700
_MOST_FEATURES = 100
_BINS = 32
_BLOCK_ROWS = 128  # whose distances stay in cache
# (sharpness, ridge) of each Gaussian kernel: on all features alike, and on the relevant ones.
_PLAIN_KERNELS = ((0.5, 0.3), (2.0, 0.1))
_FOCUSED_KERNELS = ((0.5, 1.0), (2.0, 0.5))


class TeacherEnsemble:
    def __init__(
        self,
        features: Features,
        is_positive: Flags,
        weights: Floats,
        rows: Ints,
        rng: np.random.Generator,
    ) -> None:
        rows, _ = thinned(rows, is_positive, _MOST_ROWS, rng)
        y, seed = is_positive[rows], int(rng.integers(2**31))
        self.used = _strongest(features[rows], y)
        x, weights = features[np.ix_(rows, self.used)], _within_class(weights[rows], y)
        given = None if np.ptp(weights) == 0 else weights  # scikit-learn is faster without
        self._trees = ExtraTreesClassifier(
            20, max_features=0.3, min_samples_leaf=2, random_state=seed
        )
        self._trees.fit(x, y, given)
        self._edges = np.quantile(x, np.arange(1, _BINS) / _BINS, axis=0).T
        self._boosting = HistGradientBoostingClassifier(
            max_iter=25,
            learning_rate=0.25,
            max_leaf_nodes=8,
            min_samples_leaf=10,
            max_features=0.4,
            l2_regularization=1,
            early_stopping=False,
            random_state=seed,
        ).fit(self._binned(x), y, given)
        self.relevance: Floats = self._trees.feature_importances_
        few, _ = thinned(np.arange(len(y)), y, _MOST_KERNEL_ROWS, rng)
        focus = np.sqrt(self.relevance / (x.var(axis=0) + 0.05) + 1e-9)
        self._kernels = [
            _KernelRidges(x[few], y[few], weights[few], scales, settings)
            for scales, settings in (
                (np.ones_like(focus), _PLAIN_KERNELS),
                (focus, _FOCUSED_KERNELS),
            )
        ]

    def scores(self, x: Features) -> Floats:
        """A column for each member, given the features in `used`."""
        votes = self._trees.predict_proba(x)[:, 1]
        smooth = (score for ridges in self._kernels for score in ridges.scores(x))
        return np.column_stack(
            [logit(0.03 + 0.94 * votes), self._boosting.decision_function(self._binned(x)), *smooth]
        )

    def _binned(self, x: Features) -> Floats:
        """Left to itself, the booster would take longer over its quantiles than over its trees."""
        return np.column_stack(list(map(np.searchsorted, self._edges, x.T))).astype(np.float64)


class _KernelRidges:
    """Several ridges over one set of distances, which are most of the cost."""

    def __init__(
        self,
        x: Features,
        y: Flags,
        weights: Floats,
        scales: Floats,
        settings: tuple[tuple[float, float], ...],
    ) -> None:
        self._scales = scales.astype(np.float32)
        self._centres = x * self._scales
        distances = squared_distances(self._centres, self._centres).astype(np.float64)
        self._fits = []
        for sharpness, ridge in settings:
            decay = -sharpness / (distances.mean() + 1e-9)
            system = np.exp(decay * distances) + np.diag(ridge / weights.clip(0.01, 10))
            factors = cho_factor(system, overwrite_a=True, check_finite=False)
            coefficients = cho_solve(factors, y - y.mean(), check_finite=False)
            self._fits.append((np.float32(decay), coefficients.astype(np.float32)))

    def scores(self, x: Features) -> Features:
        """A row for each ridge."""
        scores = np.empty((len(self._fits), len(x)), dtype=np.float32)
        for start in range(0, len(x), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            distances = squared_distances(x[block] * self._scales, self._centres)
            for ridge, (decay, coefficients) in enumerate(self._fits):
                scores[ridge, block] = np.exp(decay * distances) @ coefficients
        return scores


def squared_distances(rows: Features, others: Features) -> Features:
    distances: Features = rows @ (-2 * others.T)
    distances += (rows**2).sum(axis=1)[:, None]
    distances += (others**2).sum(axis=1)
    return distances


def _strongest(x: Features, y: Flags) -> Ints:
    """Of many features, those whose mean or spread differs most between the classes."""
    if x.shape[1] <= _MOST_FEATURES:
        return np.arange(x.shape[1])
    centred = y - y.mean()
    views = x, np.abs(x - x.mean(axis=0))
    strength = np.maximum(*(np.abs(centred @ v) / (v.std(axis=0) + 1e-6) for v in views))
    return np.sort(np.argsort(-strength, kind="stable")[:_MOST_FEATURES])


def _within_class(weights: Floats, y: Flags) -> Floats:
    """Weights with a mean of 1 in each class."""
    scaled: Floats = weights / np.where(y, weights[y].mean(), weights[~y].mean())
    return scaled
