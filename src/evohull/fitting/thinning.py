"""Fewer rows, for models whose cost grows quickly with them."""

import numpy as np

from evohull.arrays import Flags, Floats, Ints


def thinned(
    rows: Ints, is_positive: Flags, most: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """At most `most` of `rows`, sparing the rarer class, and how many each now stands for."""
    if len(rows) <= most:
        return rows, np.ones(len(rows))
    rare, common = sorted((rows[is_positive[rows]], rows[~is_positive[rows]]), key=len)
    n_rare = min(len(rare), most // 2)
    strides = -(-len(rare) // max(n_rare, 1)) or 1, -(-len(common) // (most - n_rare))
    kept = [
        rng.permutation(part)[::stride]
        for part, stride in zip((rare, common), strides, strict=True)
    ]
    return np.concatenate(kept), np.repeat(np.array(strides, dtype=float), list(map(len, kept)))
