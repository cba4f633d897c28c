"""Nearest-neighbour votes, by Manhattan distance.

A neighbour is one integer: the bits of its distance, then its row number. Sorting those sorts by
distance and breaks ties by row, the same way on every path through this file.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from evohull.arrays import Flags, Floats, Ints
from evohull.runtime.compiling import helper, inline, instruction, kernel
from evohull.table.encoding import Features

Classes = NDArray[np.int16]

MAX_K = 15
NONE = -1
_BLOCK = 64  # queries that are compared with a stored row at once
_NOBODY = 0x7FEFFFFFFFFFFFFF  # the largest float64
_ROW_MASK = 2**32 - 1
_PACKED_CLASSES = 15  # whose counts of up to MAX_K votes fit in one register
_LIST_LENGTH = 1024


class Queries(NamedTuple):
    """Rows to classify, in blocks: `blocks[b, feature, i]` belongs to row `b * _BLOCK + i`."""

    blocks: Features
    n_rows: int
    skipped: Ints  # for each row: a stored row to pass over, or NONE

    @classmethod
    def of(cls, features: Features, skipped: Ints | int = NONE) -> "Queries":
        padding = (0, -len(features) % _BLOCK)
        blocks = np.pad(features, (padding, (0, 0))).reshape(-1, _BLOCK, features.shape[1])
        skips = np.pad(np.broadcast_to(skipped, len(features)), padding).reshape(-1, _BLOCK)
        return cls(np.ascontiguousarray(blocks.transpose(0, 2, 1)), len(features), skips)


class Store(NamedTuple):
    features: Features
    classes: Classes


class Work(NamedTuple):
    distances: Features
    keys: Ints
    nearest: Ints  # for each query of a block, its best neighbours so far; two copies take turns
    tally: Ints  # by class
    rows: Ints  # that the member stores
    marks: Classes  # by row: its class if the member stores it, else -1

    @classmethod
    def sized(cls, n_rows: int, n_classes: int) -> "Work":
        shapes = (_BLOCK, (2, MAX_K, _BLOCK), n_classes, n_rows + 1)
        keys, nearest, tally, rows = (np.zeros(shape, dtype=np.int64) for shape in shapes)
        distances, marks = np.zeros(_BLOCK, dtype=np.float32), np.zeros(n_rows + 1, dtype=np.int16)
        return cls(distances, keys, nearest, tally, rows, marks)


def neighbour_lists(queries: Queries, store: Store) -> NDArray[np.uint32]:
    """Each query's nearest rows of the store, in order. Row len(store) stands for nobody."""
    n_stored, work = len(store.features), Work.sized(0, 0)
    lists = np.empty((len(queries.blocks) * _BLOCK, min(_LIST_LENGTH, n_stored)), dtype=np.uint32)
    keys = np.empty((n_stored, _BLOCK), dtype=np.int64)
    for block in range(len(queries.blocks)):
        _all_keys(keys, queries, block, store, work)
        by_query = np.ascontiguousarray(keys.T)
        by_query.partition(lists.shape[1] - 1, axis=1)
        best = np.sort(by_query[:, : lists.shape[1]], axis=1)
        lists[block * _BLOCK : (block + 1) * _BLOCK] = np.minimum(best & _ROW_MASK, n_stored)
    return lists


@kernel
def _all_keys(out: Ints, queries: Queries, block: int, store: Store, work: Work) -> None:
    for row in range(len(out)):
        _keys(out[row], queries, block, store, row, work)


@kernel
def classify(
    out: Classes,
    subsets: Flags,
    ks: Ints,
    queries: Queries,
    store: Store,
    lists: NDArray[np.uint32],
    work: Work,
) -> None:
    """Fill a row of `out` with each member's answers.

    A member that stores many rows walks the lists. One that stores few, or whose list runs out,
    measures the distances.
    """
    n_rows, n_features = store.features.shape
    for member in range(len(subsets)):
        n_stored = 0
        for row in range(n_rows):
            work.rows[n_stored] = row
            work.marks[row] = store.classes[row] if subsets[member, row] else -1
            n_stored += subsets[member, row]
        work.marks[n_rows] = -1
        k, answers = min(ks[member], n_stored), out[member]
        steps = k * n_rows // n_stored
        walks = 3 * steps < 2 * lists.shape[1] or lists.shape[1] == n_rows
        walks &= 20 * steps < n_stored * (n_features + 3 * k)
        for block in range(len(queries.blocks)):
            first, stop = block * _BLOCK, min((block + 1) * _BLOCK, queries.n_rows)
            if not (walks and _walk(answers[first:stop], lists[first:stop], k, work)):
                _measure(answers[first:stop], n_stored, k, queries, block, store, work)


@inline
def _walk(answers: Classes, lists: NDArray[np.uint32], k: int, work: Work) -> bool:
    """Returns False if a list ran out before k stored rows were met."""
    met = work.keys
    for query in range(len(answers)):
        neighbours, n_met = lists[query], np.uint64(0)
        for place in range(len(neighbours)):
            mark = work.marks[neighbours[place]]
            met[n_met] = mark
            n_met += np.uint64(mark >= 0)
            if n_met == np.uint64(k):
                break
        if n_met < np.uint64(k):
            return False
        answers[query] = _winner(met, k, work.tally)
    return True


@helper
def _measure(
    answers: Classes, n_stored: int, k: int, queries: Queries, block: int, store: Store, work: Work
) -> None:
    keys = work.keys
    for slot in range(k):
        for query in range(_BLOCK):
            work.nearest[0, slot, query] = work.nearest[1, slot, query] = _NOBODY
    for place in range(n_stored):
        _keys(keys, queries, block, store, work.rows[place], work)
        before, after = work.nearest[place & 1], work.nearest[~place & 1]
        for slot in range(min(k, place + 1)):
            _keep_nearer(
                after[slot].view(np.float64), before[slot].view(np.float64), keys.view(np.float64)
            )
    nearest = work.nearest[n_stored & 1]
    for query in range(len(answers)):
        n_met = 0
        while n_met < k and nearest[n_met, query] != _NOBODY:
            keys[n_met] = store.classes[nearest[n_met, query] & _ROW_MASK]
            n_met += 1
        answers[query] = _winner(keys, n_met, work.tally)


@inline
def _keep_nearer(winners: Floats, holders: Floats, rivals: Floats) -> None:
    """Leave the further of each pair as the rival for the next slot.

    Keys also sort as floats do, for which processors have a quick minimum and maximum. Updating
    `holders` in place would compile to masked stores, which are several times slower.
    """
    for query in range(len(holders)):
        holder, rival = holders[query], rivals[query]
        winners[query] = holder if holder < rival else rival
        rivals[query] = holder if holder > rival else rival


@inline
def _keys(out: Ints, queries: Queries, block: int, store: Store, row: int, work: Work) -> None:
    distances, stored = work.distances, store.features[row]
    for query in range(len(distances)):
        distances[query] = 0
    for feature in range(len(stored)):
        values, value = queries.blocks[block, feature], stored[feature]
        for query in range(len(distances)):
            distances[query] += abs(values[query] - value)
    skipped = queries.skipped[block]
    for query in range(len(distances)):
        is_own = skipped[query] == row
        out[query] = _NOBODY if is_own else _bits_of(distances[query]) << 32 | row


@inline
def _winner(classes: Ints, count: int, tally: Ints) -> int:
    """The commonest class, nearest first. Of equals, the one that got there first. -1 if none."""
    winner, most, packed = -1, 0, 0
    for place in range(count):
        voter = classes[place]
        if len(tally) <= _PACKED_CLASSES:
            packed += 1 << 4 * voter
            votes = packed >> 4 * voter & MAX_K
        else:
            tally[voter] += 1
            votes = tally[voter]
        winner, most = voter if votes > most else winner, max(most, votes)
    for place in range(count if len(tally) > _PACKED_CLASSES else 0):
        tally[classes[place]] = 0
    return winner


@instruction
def _bits_of(_: Any, value: Any) -> Any:
    """Floats that are not negative sort as their bits do."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], context.get_value_type(types.int32))
        return builder.zext(bits, context.get_value_type(types.int64))

    return types.int64(types.float32), generate
