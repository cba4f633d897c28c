"""What a point adds to its level: area, hypervolume or crowding distance.

A level is a chain of points along which the first objective rises and the second falls.
"""

import numpy as np

from evohull.arrays import Floats
from evohull.runtime.compiling import inline

AREA, HYPERVOLUME, CROWDING = range(3)
INDICATORS = {"area": AREA, "hypervolume": HYPERVOLUME, "crowding": CROWDING}
NO_NEIGHBOUR = -1


@inline
def turn(points: Floats, left: int, middle: int, right: int) -> float:
    """Twice the triangle's area; positive where `middle` bulges toward the ideal corner."""
    x, y = points[left, 0], points[left, 1]
    run, rise = points[right, 0] - x, points[right, 1] - y
    doubled: float = (points[middle, 0] - x) * rise - (points[middle, 1] - y) * run
    return doubled


@inline
def contribution(
    indicator: int, points: Floats, left: int, middle: int, right: int, scale: tuple[float, float]
) -> float:
    """`scale` is the reference point for hypervolume, and the level's extent for crowding."""
    worth: float
    if indicator == HYPERVOLUME:
        width = (scale[0] if right == NO_NEIGHBOUR else points[right, 0]) - points[middle, 0]
        height = (scale[1] if left == NO_NEIGHBOUR else points[left, 1]) - points[middle, 1]
        worth = width * height
    elif left == NO_NEIGHBOUR or right == NO_NEIGHBOUR:
        worth = np.inf
    elif indicator == AREA:
        worth = abs(turn(points, left, middle, right)) / 2
    else:
        worth = (points[right, 0] - points[left, 0]) / scale[0]
        worth += (points[left, 1] - points[right, 1]) / scale[1]
    return worth
