"""The built-in teacher's members, fitted on one fold: extra trees, boosting and kernel ridges."""

from math import ceil

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.special import logit

from evohull.arrays import AnyArray, Flags, Floats, Ints
from evohull.fitting.thinning import thinned
from evohull.forests.forest import boosted_trees, extra_trees
from evohull.forests.grower import Growth
from evohull.runtime.random import new_state
from evohull.search.core.binning import Codes

Features = NDArray[np.float32]

# These caps keep the teacher no slower than the search. A kernel ridge is cubic in its rows.
_MOST_ROWS = 3000
_MOST_KERNEL_ROWS = 700
_MOST_FEATURES = 100
_BINS = 32
_N_EXTRA_TREES = 40
_COLUMN_SHARE = 0.3  # that each split may choose from
# (trees, learning rate, depth, least rows in a leaf, random thresholds) of each booster. The second
# is smooth and nearly additive.
_BOOSTERS = ((50, 0.15, 5, 6, False), (100, 0.2, 2, 3, True))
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
        y, random = is_positive[rows], new_state(int(rng.integers(2**31)))
        self.used = _strongest(features[rows], y)
        x, weights = features[np.ix_(rows, self.used)], _within_class(weights[rows], y)
        self._features = np.ascontiguousarray(features.T[self.used])
        self._codes = np.array([_binned(values, rows) for values in self._features])
        data, n_tried = (
            (self._codes.take(rows, axis=1), y, weights),
            ceil(_COLUMN_SHARE * x.shape[1]),
        )
        self._trees = extra_trees(*data, _N_EXTRA_TREES, Growth(30, 2, n_tried, True, 1e-9), random)
        self._boosters = [
            boosted_trees(*data, count, Growth(depth, leaf, n_tried, is_random, 1.0), random, rate)
            for count, rate, depth, leaf, is_random in _BOOSTERS
        ]
        gains = self._trees.gains + 1e-12
        self.relevance: Floats = gains / gains.sum()
        few, _ = thinned(np.arange(len(y)), y, _MOST_KERNEL_ROWS, rng)
        focus = np.sqrt(self.relevance / (x.var(axis=0) + 0.05) + 1e-9)
        self._kernels = [
            _KernelRidges(x[few], y[few], weights[few], scales, settings)
            for scales, settings in (
                (np.ones_like(focus), _PLAIN_KERNELS),
                (focus, _FOCUSED_KERNELS),
            )
        ]

    def scores(self, donors: AnyArray) -> Floats:
        """A column for each member. `donors` gives, by feature in `used`, the row of each cell."""
        codes = np.array(list(map(np.take, self._codes, donors)))
        x = np.array(list(map(np.take, self._features, donors))).T
        votes = logit(0.03 + 0.94 * self._trees.scores(codes))
        smooth = (score for ridges in self._kernels for score in ridges.scores(x))
        return np.column_stack([votes, *(each.scores(codes) for each in self._boosters), *smooth])


def compile_members() -> None:
    rows, rng = np.arange(40), np.random.default_rng(0)
    features = rng.random((len(rows), 2), dtype=np.float32)
    teacher = TeacherEnsemble(features, rows % 2 == 0, np.ones(len(rows)), rows, rng)
    teacher.scores(np.stack([rows, rows]))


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
        self._fits, system, mean = [], np.empty_like(distances), distances.mean()
        for sharpness, ridge in settings:
            decay = -sharpness / (mean + 1e-9)
            np.exp(np.multiply(distances, decay, out=system), out=system)
            system[np.diag_indices(len(x))] += ridge / weights.clip(0.01, 10)
            # The transpose is in LAPACK's own order, which spares a copy.
            factors = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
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


def _binned(values: Features, rows: Ints) -> Codes:
    """By the quantiles of `rows`."""
    in_order = np.sort(values[rows])
    edges = np.unique(np.r_[in_order[0], in_order[len(rows) * np.arange(1, _BINS) // _BINS]])
    codes: Codes = (edges[:, None] < values).sum(axis=0, dtype=np.uint8)
    return codes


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
