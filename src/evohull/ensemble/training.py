"""The rows that members learn from."""

from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.ensemble.neighbours import Classes
from evohull.errors import EvohullError
from evohull.labelled.merging import Merged
from evohull.labelled.rows import LabelledRows
from evohull.labelled.splitting import drawn_counts
from evohull.table.table import Table

_ENOUGH_OBSERVATIONS = 100_000  # to stand for a table of counts that has fewer rows


class Training(NamedTuple):
    """A row for each observation. Their order is random, as it settles ties among neighbours."""

    table: Table
    classes: Classes
    weights: Floats  # 1 on average
    groups: Ints | None
    n_classes: int

    @classmethod
    def of(cls, rows: LabelledRows, table: Table, rng: np.random.Generator) -> "Training":
        """`table` holds the cleaned columns of `rows` that are to be used."""
        merged = Merged.of(rows, table, rows.labels.codes)
        if merged.groups is not None and not np.ptp(merged.groups):
            raise EvohullError("All rows are in one group, so no member can be scored on others.")
        counts, most = merged.counts, max(table.n_rows, _ENOUGH_OBSERVATIONS)
        drawn = drawn_counts(counts, most, rng).clip(1) if counts.sum() > most else counts
        places = rng.permutation(np.repeat(np.arange(len(drawn)), drawn))
        table, weights = merged.table.take(places), (merged.weights / drawn)[places]
        empty = [column.name for column in table.columns() if column.is_missing.all()]
        return cls(
            table.drop(*empty) if len(empty) < len(table.names) else table,
            merged.classes[places].astype(np.int16),
            weights / weights.mean(),
            None if merged.groups is None else merged.groups[places],
            len(rows.labels.classes),
        )
