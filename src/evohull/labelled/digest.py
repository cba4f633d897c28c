"""A digest of the training rows, which tells whether other rows are new, but holds none of them.

Each row's hash picks a bucket and a sign, and each bucket keeps just the commoner sign. A new row
agrees with its bucket half the time and a training row more often. That shows over many rows, but
says little about any one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt
from zlib import crc32

import numpy as np

from evohull.arrays import AnyArray, Flags, Ints, Words, totals
from evohull.labelled.copies import row_keys
from evohull.labelled.labels import Label
from evohull.labelled.rows import LabelledRows
from evohull.table.column import Column
from evohull.table.kinds import Kind
from evohull.table.table import Table

N_BUCKETS = 2**14
_MOST_COLUMNS = 32  # enough to tell rows apart
_STANDARD_ERRORS = 4.5  # new rows are refused about once in 300,000 times


@dataclass(frozen=True)
class RowDigest:
    columns: tuple[str, ...]
    checksums: tuple[int, ...]  # of the training rows, and of the table that they were split from
    signs: bytes
    chance_agreement: float  # the most that new rows can expect, given how often rows repeat

    @classmethod
    def of(cls, table: Table, is_positive: Flags, counts: Ints) -> "RowDigest":
        keys, counts = _distinct_keys(table, is_positive, counts)
        buckets, signs = _buckets_and_signs(keys)
        majority = totals(buckets, signs - 0.5, N_BUCKETS) > 0
        lead = float(np.mean(majority[buckets] == signs)) - 0.5
        # A new row equals a training row about as often as a training row equals another.
        repeats = float(counts[counts > 1].sum() / counts.sum())
        repeats = min(repeats + 3 * sqrt((2 * repeats + 1 / counts.sum()) / counts.sum()), 1)
        signs_kept = np.packbits(majority).tobytes()
        return cls(table.names, (_checksum(keys, counts),), signs_kept, 0.5 + lead * repeats)

    def overlaps(self, table: Table, is_positive: Flags, counts: Ints) -> bool:
        """Whether the rows are the training rows, or hold more of them than chance explains."""
        keys, counts = _distinct_keys(table, is_positive, counts)
        buckets, signs = _buckets_and_signs(keys)
        majority = np.unpackbits(np.frombuffer(self.signs, np.uint8)).view(bool)
        excess = np.mean(majority[buckets] == signs) - self.chance_agreement
        is_significant = excess > _STANDARD_ERRORS * 0.5 / sqrt(len(keys))
        return bool(is_significant) or _checksum(keys, counts) in self.checksums


def digest_of(
    rows: LabelledRows, names: Sequence[str], negative: Label, positive: Label
) -> RowDigest:
    """Of training rows, by the first of the named columns."""

    def parts(rows: LabelledRows) -> tuple[Table, Flags, Ints]:
        table = rows.table.renamed({name: name for name in names[:_MOST_COLUMNS]})
        return table, rows.labels.positives(negative, positive), rows.present_counts

    digest = RowDigest.of(*parts(rows))
    if rows.whole is None or len(rows.whole.labels.classes) > 2:
        return digest
    whole = _checksum(*_distinct_keys(*parts(rows.whole)))
    return replace(digest, checksums=(*digest.checksums, whole))


def _distinct_keys(table: Table, is_positive: Flags, counts: Ints) -> tuple[Words, Ints]:
    keys = row_keys([is_positive, *map(_content, table.columns()), is_positive])[counts > 0]
    keys, places = np.unique(keys, return_inverse=True)
    return keys, totals(places, counts[counts > 0]).astype(np.int64)


def _content(column: Column) -> AnyArray:
    """Values that are the same in any table, and after a trip through a text file."""
    if column.kind is Kind.TEXT:
        hashes = [crc32(level.encode(errors="replace")) for level in column.levels]
        return np.array([*hashes, np.nan])[column.codes]
    return column.cells.clip(-1e38, 1e38).astype(np.float32)


def _buckets_and_signs(keys: Words) -> tuple[Ints, Flags]:
    top = (keys >> np.uint64(40)).astype(np.int64)
    return (top >> 1) % N_BUCKETS, (top & 1).astype(bool)


def _checksum(keys: Words, counts: Ints) -> int:
    """The same in any order. It fits a float64, which is all that some JSON tools keep."""
    return int((keys * counts.astype(np.uint64)).sum()) >> 16
