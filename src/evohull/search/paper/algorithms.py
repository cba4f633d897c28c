"""The paper's Table 1: each named algorithm is a sort, an indicator and a scheme."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evohull.arrays import Floats
from evohull.search.paper.loop import DECOMPOSITION, GENERATIONAL, STEADY_STATE

# Given (FPR, FNR) rows, how many may survive and a generator: the survivors' rows, best first.
SelectionFunction: TypeAlias = Callable[[Floats, int, np.random.Generator], ArrayLike]

SCHEMES = {"mu+mu": GENERATIONAL, "mu+1": STEADY_STATE, "decomposition": DECOMPOSITION}


class Parts(NamedTuple):
    sort: str
    indicator: str
    scheme: str


ALGORITHMS = {
    "ch-mogp": Parts("hull-no-redundancy", "area", "mu+mu"),
    "rchh-emoa": Parts("hull-no-redundancy", "area", "mu+1"),
    "ch-emoa": Parts("hull", "hypervolume", "mu+1"),
    "chcrowding": Parts("hull-no-redundancy", "crowding", "mu+mu"),
    "chh-mogp": Parts("hull", "area", "mu+1"),
    "nsga-ii": Parts("pareto", "crowding", "mu+mu"),
    "sms-emoa": Parts("pareto", "hypervolume", "mu+1"),
    "moead": Parts("pareto", "crowding", "decomposition"),  # which uses neither of the first two
}
