"""Short names for array types, and a typed `bincount`."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Words: TypeAlias = NDArray[np.uint64]
AnyArray: TypeAlias = NDArray[Any]

# A NumPy array, a list of rows, a pandas, Polars or Arrow table, or a `Table`.
TableLike: TypeAlias = Any


def totals(groups: AnyArray, values: AnyArray, n_groups: int = 0) -> Floats:
    """The sum of `values` in each numbered group."""
    return np.bincount(groups, values, n_groups).astype(np.float64, copy=False)
