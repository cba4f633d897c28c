"""MOEA/D: member i minimises its own Tchebycheff blend of the two error rates."""

from evohull.arrays import Floats, Ints, Words
from evohull.runtime.compiling import inline
from evohull.runtime.random import below
from evohull.search.core import trees


@inline
def neighbourhood(member: int, size: int) -> tuple[int, int]:
    """The first member and the count of those with the nearest weights: 5 of 20."""
    count = min(max(size // 4, 2), size)
    return min(max(member - count // 2, 0), size - count), count


@inline
def neighbour(member: int, size: int, random: Words) -> int:
    first, count = neighbourhood(member, size)
    return first + below(random, count)


@inline
def replace_neighbours(
    forest: Ints, points: Floats, member: int, size: int, ideal: Floats, totals: tuple[float, float]
) -> None:
    """The child, in slot `size`, replaces each neighbour whose blend it matches or improves."""
    first, count = neighbourhood(member, size)
    for rival in range(first, first + count):
        weight = rival / (size - 1)
        scales = (max(weight, 1e-6) / totals[0], max(1 - weight, 1e-6) / totals[1])
        if _tchebycheff(points[size], ideal, scales) <= _tchebycheff(points[rival], ideal, scales):
            trees.copy_nodes(forest[rival], forest[size], trees.length_of(forest[size, 0]))
            points[rival, 0], points[rival, 1] = points[size, 0], points[size, 1]


@inline
def _tchebycheff(point: Floats, ideal: Floats, scales: tuple[float, float]) -> float:
    blend: float = max(scales[0] * (point[0] - ideal[0]), scales[1] * (point[1] - ideal[1]))
    return blend
