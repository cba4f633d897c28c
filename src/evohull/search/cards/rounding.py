"""From coefficients to small whole points, by the regression's quadratic model of its loss."""

from collections.abc import Callable

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.search.cards import tuning
from evohull.search.cards.regression import Regression


def rounded_coefficients(
    fit: Regression, is_allowed: Callable[[Ints], bool], is_fine: bool = False
) -> Ints:
    """The smallest points that fit nearly as well as any allowed; or if `is_fine`, the best.

    The intercept gets 0.
    """
    wanted = fit.coefficients[1:]
    if not len(wanted):
        return np.zeros(1, dtype=np.int64)
    hessian = np.linalg.inv(fit.covariance[1:, 1:])  # with the intercept free to follow
    gain = fit.objective.at_even_odds - fit.loss
    tolerance = tuning.ROUNDING_LOSS + tuning.ROUNDING_SHARE * gain
    best, least = np.zeros(len(wanted), dtype=np.int64), np.inf
    for largest in np.geomspace(1, tuning.MOST_POINTS, 24):
        points = np.round(wanted * largest / np.abs(wanted).max()).astype(np.int64)
        if not is_allowed(points):
            if least < np.inf:
                break
            points = best
        points, loss = _improved(points, wanted, hessian, is_allowed)
        if loss < least:
            best, least = points, loss
        if least < tolerance and not is_fine:
            break
    return np.insert(best // max(np.gcd.reduce(best), 1), 0, 0)


def _improved(
    points: Ints, wanted: Floats, hessian: Floats, is_allowed: Callable[[Ints], bool]
) -> tuple[Ints, float]:
    """Move one point, to, from or between terms, while that helps. No term changes its sign."""
    gradient, identity = hessian @ wanted, np.eye(len(points), dtype=np.int64)
    more = identity * np.sign(wanted).astype(np.int64)
    changes = np.r_[0 * more[:1], more, -more]
    if not all(map(is_allowed, points + more)):  # at a limit, only an exchange may help
        changes = np.r_[changes, (more[:, None] - more).reshape(-1, len(points))]
    while True:
        trials = points + changes
        # The loss once the points are given their best scale.
        spreads = np.maximum(((trials @ hessian) * trials).sum(axis=1), 1e-300)
        losses = (gradient @ wanted - np.maximum(trials @ gradient, 0) ** 2 / spreads) / 2
        is_better = (losses < losses[0] - 1e-9) & (trials * wanted >= 0).all(axis=1)
        better = np.flatnonzero(is_better)[np.argsort(losses[is_better], kind="stable")]
        place = next((place for place in better if is_allowed(trials[place])), None)
        if place is None:
            return points, float(losses[0])
        points = trials[place]
