"""Logistic regression on a few terms, and what adding or dropping a term would do to it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.search.cards import kernels
from evohull.search.cards.kernels import Patterns
from evohull.search.cards.tuning import LOG_SHARE
from evohull.search.core.layout import PADDING
from evohull.search.core.packed_rows import PackedRows

_BITS = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(float)  # by bit, then byte value
_MOST_STEPS = 12
_LONGEST_STEP = 3.0  # in log-odds, beyond which the quadratic model is not to be trusted
_CLOSE_ENOUGH = 0.02  # the gain that one more Newton step promises, which is then taken on trust


class Loss:
    """The loss on some rows, where each class weighs `class_size`, plus a ridge penalty."""

    def __init__(self, packed: PackedRows, class_size: float, ridge: float = 0) -> None:
        self.packed, self.class_size, self.ridge = packed, class_size, ridge
        self.masses = class_size * packed.rows.weights / np.array(packed.rows.totals)[:, None]

    @property
    def at_even_odds(self) -> float:
        return self.class_size * float(LOG_SHARE * 2 * np.log(2) + 1 - LOG_SHARE)

    def patterns(self, terms: Ints) -> Patterns:
        """The first term must be the intercept, ALWAYS."""
        rows = self.packed.rows
        patterns = np.zeros((64 * rows.n_words, -(-len(terms) // 8)), dtype=np.uint8)
        kernels.fill_patterns(patterns, terms, rows)
        return patterns

    def at(self, patterns: Patterns, coefficients: Floats) -> tuple[float, Floats]:
        """The loss, and each row's derivatives."""
        derivatives = np.empty((len(patterns), 2))
        loss = kernels.fill_derivatives(derivatives, patterns, _by_byte(coefficients), self.masses)
        return loss + self.ridge * float(coefficients[1:] @ coefficients[1:]) / 2, derivatives

    def scores(self, terms: Ints, values: Floats | Ints) -> Floats:
        """For each bit of the layout, the sum of the values of the terms that hold."""
        scores: Floats = np.sum(
            list(map(np.take, _by_byte(values), self.patterns(terms).T)), axis=0
        )
        return scores

    def class_shares(self, terms: Ints, points: Ints) -> tuple[Ints, Floats]:
        """The scores that occur, and the share of the negatives and of the positives at each."""
        rows = np.flatnonzero(self.packed.layout.rows != PADDING)
        scores = self.scores(terms, points)[rows].astype(np.int64)
        lowest = scores.min()
        shares = np.stack([np.bincount(scores - lowest, mass[rows >> 6]) for mass in self.masses])
        seen = np.flatnonzero(shares.any(axis=0))
        return seen + lowest, shares.T[seen] / self.class_size


class Additions(NamedTuple):
    """By candidate: what its addition would do, by the regression's quadratic model."""

    gains: Floats
    own: Floats  # its coefficient
    others: Floats  # the coefficients of the terms already there
    drop_losses: Floats  # of then dropping each of those
    overlap: Floats  # its regression on them
    residual: Floats  # the part of its curvature that they do not explain


class Regression:
    """The best coefficients for `terms`, whose first is the intercept, from a `start` near them."""

    def __init__(self, objective: Loss, terms: Ints, start: Floats) -> None:
        self.objective, self.terms = objective, terms
        self._patterns = objective.patterns(terms)
        ridges = np.r_[1e-9, np.full(len(terms) - 1, objective.ridge)]
        loss, self.derivatives = objective.at(self._patterns, start)
        for steps_left in range(_MOST_STEPS, -1, -1):
            gradients, curvatures = self._sums(terms)
            gradients += ridges * start
            self.hessian = curvatures + np.diag(ridges)
            self.covariance = np.linalg.inv(self.hessian)
            self._step = -self.covariance @ gradients
            promised = -float(gradients @ self._step) / 2
            if promised < max(_CLOSE_ENOUGH, 2e-4 * loss):
                break
            if not steps_left:  # so far from the optimum, the promise is worth nothing
                self._step, promised = np.zeros_like(start), 0
                break
            start, loss, self.derivatives = self._descend(start, loss)
        self.coefficients, self.loss = start + self._step, loss - promised

    @cached_property
    def drop_losses(self) -> Floats:
        """For each term, what the loss would rise by without it."""
        losses: Floats = self.coefficients**2 / (2 * self.covariance.diagonal())
        return losses

    def additions(self, candidates: Ints) -> Additions:
        gradients, shared = self._sums(candidates)
        overlap = shared @ self.covariance
        residual = (
            np.maximum(shared[:, 0] - (overlap * shared).sum(axis=1), 0) + self.objective.ridge
        )
        own = -(gradients + shared @ self._step) / residual
        others = self.coefficients - own[:, None] * overlap
        variances = self.covariance.diagonal() + overlap**2 / residual[:, None]
        return Additions(
            own**2 * residual / 2, own, others, others**2 / (2 * variances), overlap, residual
        )

    def start_for(self, additions: Additions, place: int, dropped: int) -> Floats:
        """Coefficients for the terms, then one candidate. Term `dropped` goes, if it is not 0."""
        start: Floats = np.r_[additions.others[place], additions.own[place]]
        if dropped:
            overlap = np.r_[additions.overlap[place], -1]
            covariances = np.r_[self.covariance[dropped], 0]
            covariances += overlap * overlap[dropped] / additions.residual[place]
            start = np.delete(start - covariances * start[dropped] / covariances[dropped], dropped)
        return _not_far_from(
            np.delete(np.r_[self.coefficients, 0], [dropped] * bool(dropped)), start
        )

    def without(self, places: Ints) -> "Regression":
        pull = np.linalg.solve(self.covariance[np.ix_(places, places)], self.coefficients[places])
        start = _not_far_from(
            self.coefficients, self.coefficients - self.covariance[:, places] @ pull
        )
        return Regression(
            self.objective, np.delete(self.terms, places, 0), np.delete(start, places)
        )

    def _descend(self, start: Floats, loss: float) -> tuple[Floats, float, Floats]:
        """Newton's step, shortened until the loss falls."""
        step = self._step * min(1, _LONGEST_STEP / np.abs(self._step).max())
        for stride in (1, 0.3, 0.05):
            reached, derivatives = self.objective.at(self._patterns, start + stride * step)
            if reached < loss:
                break
        return start + stride * step, reached, derivatives

    def _sums(self, terms: Ints) -> tuple[Floats, Floats]:
        n_bytes, rows = self._patterns.shape[1], self.objective.packed.rows
        gradients, shared = np.empty(len(terms)), np.empty((len(terms), 8 * n_bytes))
        scratch = np.empty((n_bytes, 256))
        kernels.fill_sums(gradients, shared, terms, self._patterns, self.derivatives, rows, scratch)
        return gradients, shared[:, : len(self.terms)]


def _not_far_from(present: Floats, wanted: Floats) -> Floats:
    """Where the classes nearly separate, the quadratic model asks for wild coefficients."""
    reach = _LONGEST_STEP + np.abs(present).max()
    return present + (wanted - present) * min(1, reach / (np.abs(wanted - present).max() + 1e-12))


def _by_byte(values: Floats | Ints) -> Floats:
    """For each byte of a pattern and each value that it may have, the sum of its terms' values."""
    padded = np.zeros(len(values) + -len(values) % 8)
    padded[: len(values)] = values
    sums: Floats = padded.reshape(-1, 8) @ _BITS
    return sums
