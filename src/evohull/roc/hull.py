"""The ROC convex hull of a set of points, and the area under it."""

import numpy as np
from numpy.typing import ArrayLike

from evohull.arrays import Floats, Ints


def front(fpr: ArrayLike, tpr: ArrayLike) -> Ints:
    """The points that no other beats on both rates, by rising FPR. Of equals, the first stays.

    >>> front([0.5, 0.1, 0.1, 0.3], [0.9, 0.4, 0.4, 0.2]).tolist()
    [1, 0]
    """
    x, y = np.asarray(fpr, dtype=float), np.asarray(tpr, dtype=float)
    order = np.lexsort((-y, x))
    best_before = np.maximum.accumulate(np.r_[-np.inf, y[order]])[:-1]
    return order[y[order] > best_before]


def hull(fpr: ArrayLike, tpr: ArrayLike, start: tuple[float, float] = (0, 0)) -> Ints:
    """The points that are corners of the hull from `start` to (1, 1), by rising FPR.

    Those two ends are always there for free and are not listed. Nor is a point on an edge.

    >>> hull([0.25, 0.5, 0.125, 0.75], [0.5, 0.625, 0.25, 1.0]).tolist()
    [0, 3]
    """
    corners = front(fpr, tpr)
    x, y = (np.subtract(v, low) / (1 - low or 1) for v, low in zip((fpr, tpr), start, strict=True))
    corners = corners[y[corners] > x[corners]]
    while True:
        run, rise = (np.diff(_with_ends(values[corners])) for values in (x, y))
        is_corner = rise[:-1] * run[1:] > rise[1:] * run[:-1] * (1 + 1e-12)
        if is_corner.all():
            return corners
        corners = corners[is_corner]


def hull_area(fpr: ArrayLike, tpr: ArrayLike) -> float:
    """The area under the hull.

    >>> hull_area([0.25], [0.75])
    0.75
    """
    corners = hull(fpr, tpr)
    return curve_area(np.asarray(fpr)[corners], np.asarray(tpr)[corners])


def curve_area(fpr: ArrayLike, tpr: ArrayLike) -> float:
    """The area under the path from (0, 0) through the points, in the order given, to (1, 1)."""
    return float(np.trapezoid(_with_ends(tpr), _with_ends(fpr)))


def _with_ends(rates: ArrayLike) -> Floats:
    return np.concatenate(([0.0], np.asarray(rates, dtype=float), [1.0]))
