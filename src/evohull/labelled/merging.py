"""Rows in one canonical form, whatever their order and the unit of their weights.

A weight says how much an observation matters, and a count how many there are. Only counts are
evidence. A row entered again adds weight but no count, so no copy can leak into another fold.
"""

from typing import NamedTuple

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats, Ints
from evohull.errors import EvohullError
from evohull.labelled.copies import Copies
from evohull.labelled.rows import LabelledRows
from evohull.table.column import Column
from evohull.table.table import Table, table_of_columns

_WEIGHT_BITS = 32  # kept of each weight, so that the rounding in a change of unit changes nothing
_LEAST_WEIGHT = 2.0**-100  # as a share of the largest, so that no ratio or square overflows


class Merged(NamedTuple):
    table: Table
    classes: AnyArray
    weights: Floats  # of all of a row's observations together; the lightest observation has 1
    counts: Ints  # how many independent observations each row stands for
    cases: Ints  # and how many in all, copies included
    groups: Ints | None
    times: Ints | None
    origin: Ints  # a place that each row had in the given table
    fingerprint: int  # equal for equal rows

    @classmethod
    def of(cls, rows: LabelledRows, table: Table, classes: AnyArray) -> "Merged":
        """`table` holds the cleaned columns of `rows` that are to be used."""
        present = np.flatnonzero(rows.present_counts)
        if not len(present):
            raise EvohullError("No row has both a weight and a count above zero.")
        if len(present) < table.n_rows:
            table = table.take(present)
        table = table_of_columns(map(Column.without_unused_levels, table.columns()), table.n_rows)
        classes, counts = classes[present], rows.present_counts[present]
        weights = _unit_free(rows.weights[present]) if rows.weights is not None else None
        groups, times = (None if v is None else v[present] for v in (rows.groups, rows.times))
        traits = [values for values in (weights, groups, times) if values is not None]
        copies = Copies.of([column.cells for column in table.columns()], classes, traits)
        is_natural = copies.by_row(copies.is_natural) | (rows.counts is not None)
        order, starts = copies.order, _run_starts(copies, is_natural, traits)
        masses = np.add.reduceat((counts * (1.0 if weights is None else weights))[order], starts)
        cases = np.add.reduceat(counts[order], starts)
        counts = np.where(is_natural[starts], cases, 1)
        masses, kept = _unit_free(masses / counts) * counts, order[starts]
        return cls(
            table.take(kept),
            classes[kept],
            masses,
            counts,
            cases,
            None if groups is None else groups[kept],
            None if times is None else times[kept],
            present[kept],
            int((copies.by_row(copies.keys)[starts] ^ masses.view(np.uint64)).sum()),
        )


def _unit_free(weights: Floats) -> Floats:
    """As multiples of the smallest."""
    weights = weights.clip(weights.max() * _LEAST_WEIGHT)
    fractions, exponents = np.frexp(weights / weights.min())
    rounded: Floats = np.ldexp(np.round(fractions * 2**_WEIGHT_BITS), exponents - _WEIGHT_BITS)
    return rounded


def _run_starts(copies: Copies, is_natural: Flags, traits: list[AnyArray]) -> Ints:
    """Separate observations merge only if their weight, group and time agree too."""
    is_start = np.zeros(len(copies.order), dtype=bool)
    is_start[copies.starts] = True
    for values in traits:
        is_start[1:] |= is_natural[1:] & (np.diff(values[copies.order]) != 0)
    return np.flatnonzero(is_start)
