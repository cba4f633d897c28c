"""Synthetic rows: a real row, with some cells taken from the rows near it.

A synthetic table is kept as donors: for each of its cells, the real row that the cell comes from.
Bin codes, features and raw values can all be gathered through that.
"""

from typing import NamedTuple

import numpy as np

from evohull.arrays import AnyArray, Floats, Ints
from evohull.fitting.teacher.ensemble import Features, squared_distances
from evohull.fitting.thinning import thinned
from evohull.labelled.sample import Sample

_NEIGHBOURS = 50
_SWAP_CHANCES = (0.15, 0.5)  # each row draws its own from this range
_MOST_DONORS = 3000  # as the search for neighbours is quadratic


class Synthetic(NamedTuple):
    donors: AnyArray  # by column, then row
    weights: Floats


def synthesise(
    sample: Sample, rows: Ints, positions: Features, count: int, rng: np.random.Generator
) -> Synthetic:
    """`count` rows made from `rows` alone. Nearness is measured between their `positions`."""
    weights, is_positive = sample.weights[rows], sample.is_positive[rows]
    # Half the draws favour the rarer class, and the weights undo that.
    totals = np.bincount(is_positive, weights)
    chances = weights / weights.sum() / 2 + weights / totals[is_positive.view(np.uint8)] / 4
    seeds = np.searchsorted(chances.cumsum(), (np.arange(count) + rng.random()) / count)
    seeds = seeds.clip(max=len(rows) - 1)
    distinct, seed_places = np.unique(seeds, return_inverse=True)
    pool, _ = thinned(np.arange(len(rows)), is_positive, _MOST_DONORS, rng)
    k = min(_NEIGHBOURS, max(len(pool) // 4, 1))
    nearest = np.argpartition(squared_distances(positions[distinct], positions[pool]), k - 1)[:, :k]
    neighbours = rows[pool[np.sort(nearest)]].astype(np.int32)
    shape = len(sample.table.names), count
    swaps = rng.random(shape, dtype=np.float32) < rng.uniform(*_SWAP_CHANCES, count)
    lenders = neighbours[seed_places, rng.integers(k, size=shape, dtype=np.uint8)]
    donors = np.where(swaps, lenders, rows[seeds].astype(np.int32))
    return Synthetic(donors, (weights / chances)[seeds] / weights.sum() / count)
