"""Splits of the training rows that respect classes, groups or time."""

from typing import Any, NamedTuple

import numpy as np

from evohull.arrays import Flags, Floats, Ints
from evohull.errors import EvohullError
from evohull.table.convert import column_from_array

N_FOLDS = 5


class Fold(NamedTuple):
    train: Ints
    test: Ints


def ranks_of(values: Any, n_rows: int, name: str) -> Ints:
    """Group labels or times as whole numbers in the same order."""
    vector = np.asarray(values)
    if vector.shape != (n_rows,):
        raise EvohullError(f"{name} needs one value for each of {n_rows} rows.")
    cells = column_from_array(name, vector).cells
    if np.isnan(cells).any():
        raise EvohullError(f"{name} has missing values. Fill them in, or drop those rows.")
    return np.unique(cells, return_inverse=True)[1]


def split(
    is_positive: Flags,
    groups: Ints | None,
    times: Ints | None,
    rng: np.random.Generator,
    n_folds: int = N_FOLDS,
) -> list[Fold]:
    """Folds whose training part has both classes. With times, each trains on its past alone."""
    units = np.arange(len(is_positive)) if groups is None else groups
    if times is None:
        numbers = _dealt(units, is_positive, rng, n_folds)
        sides = [(numbers != fold, numbers == fold) for fold in range(n_folds)]
    else:
        ends = np.quantile(times, np.linspace(0.5, 1, n_folds + 1), method="lower")
        tests = [(ends[k] < times) & (times <= ends[k + 1]) for k in range(n_folds)]
        sides = [((times <= ends[k]) & ~np.isin(units, units[t]), t) for k, t in enumerate(tests)]
    return [
        Fold(np.flatnonzero(train), np.flatnonzero(test))
        for train, test in sides
        if test.any() and 0 < is_positive[train].sum() < train.sum()
    ]


def _dealt(units: Ints, is_positive: Flags, rng: np.random.Generator, n_folds: int) -> Ints:
    """Units are dealt like cards, in order of their count of positives."""
    positives = np.bincount(units, is_positive)
    shuffled = rng.permutation(np.flatnonzero(np.bincount(units)))
    numbers = np.zeros(len(positives), dtype=np.int64)
    numbers[shuffled[np.argsort(positives[shuffled], kind="stable")]] = np.arange(len(shuffled))
    return numbers[units] % n_folds


def thinned(
    rows: Ints, is_positive: Flags, most: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """At most `most` of `rows`, sparing the rarer class, and how many each now stands for."""
    if len(rows) <= most:
        return rows, np.ones(len(rows))
    rare, common = sorted((rows[is_positive[rows]], rows[~is_positive[rows]]), key=len)
    n_rare = min(len(rare), most // 2)
    # Whole-number factors keep whole-number weights whole, and so the search's counts exact.
    strides = -(-len(rare) // max(n_rare, 1)) or 1, -(-len(common) // (most - n_rare))
    kept = [
        rng.permutation(part)[::stride]
        for part, stride in zip((rare, common), strides, strict=True)
    ]
    return np.concatenate(kept), np.repeat(np.array(strides, dtype=float), list(map(len, kept)))
