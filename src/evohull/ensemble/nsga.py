"""The two steps of NSGA-II, on the selection code that the rule search uses."""

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.search.selection import rank

_SORT = "pareto-no-redundancy"


def survivors(objectives: Floats, count: int, tie_breaks: list[Floats]) -> Ints:
    """Of members with equal objectives, the lowest in `tie_breaks`, taken in turn, goes first."""
    preferred_last = np.lexsort([np.arange(len(objectives)), *(-key for key in tie_breaks[::-1])])
    return preferred_last[rank(objectives[preferred_last], count, _SORT, "crowding")[0]]


def parents(objectives: Floats, count: int, rng: np.random.Generator) -> Ints:
    """A row of mothers and a row of fathers, each the winner of a crowded binary tournament."""
    members, levels, distances = rank(objectives, None, _SORT, "crowding")
    best_first = members[np.lexsort((-distances, levels))]
    chosen: Ints = best_first[rng.integers(len(members), size=(2, 2, count)).min(axis=0)]
    return chosen
