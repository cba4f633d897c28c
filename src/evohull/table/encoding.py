"""A table as a matrix of comparable numbers, for models that measure distances."""

from dataclasses import dataclass, replace
from itertools import accumulate, compress, pairwise
from math import ceil, floor, log10, sqrt

import numpy as np
from numpy.typing import NDArray

from evohull.arrays import Floats, Ints
from evohull.table.column import Column
from evohull.table.kinds import Kind
from evohull.table.table import Table

Features = NDArray[np.float32]

_MAX_CATEGORIES = 48
_LEAST_ROWS = 3
_TAIL = 0.005  # of the values, at each end, that may not stretch a column's scale


@dataclass(frozen=True)
class Scaled:
    """Standardised, with outliers pulled in. A gap takes the mean, and is flagged if any were."""

    name: str
    kind: Kind
    low: float
    high: float
    centre: float
    spread: float
    flags_missing: bool
    weight: float = 1.0

    @classmethod
    def fit(cls, column: Column) -> "Scaled":
        finite = column.cells[np.isfinite(column.cells)]
        values = finite if len(finite) else np.zeros(1)
        low, high = np.quantile(values, [_TAIL, 1 - _TAIL]).tolist()
        if low == high:
            low, high = float(values.min()), float(values.max())
        size = max(abs(low), abs(high)) or 1.0  # so that no square overflows
        values = values.clip(low, high) / size
        centre, spread = float(values.mean()) * size, float(values.std()) * size or 1.0
        has_gaps = bool(np.isnan(column.cells).any())
        return cls(column.name, column.kind, low, high, centre, spread, has_gaps)

    def blurred(self) -> "Scaled":
        """With figures too round to give away any one row's value."""
        if not 1e-300 < self.high - self.low < 1e300:
            return replace(self, low=0.0, high=0.0, centre=0.0, spread=1.0)
        step = 10.0 ** floor(log10(self.spread))
        low, high = step * floor(self.low / step), step * ceil(self.high / step)
        centre, spread = step * round(self.centre / step), float(f"{self.spread:.1e}")
        return replace(self, low=low, high=high, centre=centre, spread=spread)

    @property
    def width(self) -> int:
        return 1 + self.flags_missing

    @property
    def is_sound(self) -> bool:
        return (
            self.kind.is_ordered
            and self.low <= self.high
            and self.spread > 0
            and 0 <= self.weight <= 2
        )

    def encode(self, column: Column, out: Features) -> None:
        is_missing = np.isnan(column.cells)
        scaled = np.minimum(np.maximum(column.cells, self.low), self.high) / self.spread
        out[0] = (scaled - self.centre / self.spread) * self.weight
        out[0, is_missing] = 0
        if self.flags_missing:
            out[1] = is_missing * (sqrt(2) * self.weight)


@dataclass(frozen=True)
class OneHot:
    """Two rows that differ here are as far apart as two random values of a scaled column."""

    name: str
    kind: Kind
    values: tuple[str | float, ...]
    weight: float

    @classmethod
    def fit(cls, column: Column, weights: Floats | None) -> "OneHot":
        cells, places, counts = np.unique(column.cells, return_inverse=True, return_counts=True)
        is_usable = ~np.isnan(cells) & ((counts > 1) | (len(cells) <= _MAX_CATEGORIES))
        common = np.argsort(-np.bincount(places, weights), kind="stable")
        kept = cells[common[is_usable[common]][: 1 if len(cells) == 2 else _MAX_CATEGORIES]]
        is_text = column.kind is Kind.TEXT
        values = tuple(column.levels[int(cell)] if is_text else float(cell) for cell in kept)
        return cls(column.name, column.kind, values, sqrt(2) if len(cells) == 2 else 1.0)

    def without_rare(self, column: Column) -> "OneHot":
        counts = (np.count_nonzero(column.cells == column.cell_of(v)) for v in self.values)
        return replace(
            self, values=tuple(compress(self.values, (n >= _LEAST_ROWS for n in counts)))
        )

    @property
    def width(self) -> int:
        return max(len(self.values), 1)  # a column with nothing to tell is all zeros

    @property
    def is_sound(self) -> bool:
        is_typed = all(isinstance(value, str) == (self.kind is Kind.TEXT) for value in self.values)
        return is_typed and 0 <= self.weight <= 2

    def encode(self, column: Column, out: Features) -> None:
        cells = np.array([column.cell_of(value) for value in self.values] or [np.nan])
        np.multiply(column.cells == cells[:, None], np.float32(self.weight), out=out)


@dataclass(frozen=True)
class Encoder:
    parts: tuple[Scaled | OneHot, ...]

    @classmethod
    def fit(cls, table: Table, weights: Floats | None = None) -> "Encoder":
        """`weights` say which categories matter, where there are too many to keep."""
        return cls(
            tuple(
                Scaled.fit(column) if column.kind.is_ordered else OneHot.fit(column, weights)
                for column in table.columns()
            )
        )

    def for_saving(self, table: Table) -> "Encoder":
        """Without exact figures, or the categories that just a few of the table's rows have."""
        return Encoder(
            tuple(
                part.blurred()
                if isinstance(part, Scaled)
                else part.without_rare(table.column(part.name))
                for part in self.parts
            )
        )

    def weighted(self, factors: Floats) -> "Encoder":
        """With each column's features shrunk by its factor."""
        pairs = zip(self.parts, factors.tolist(), strict=True)
        return Encoder(tuple(replace(part, weight=part.weight * factor) for part, factor in pairs))

    @property
    def sources(self) -> Ints:
        """For each feature, the place of the column that it comes from."""
        return np.repeat(np.arange(len(self.parts)), [part.width for part in self.parts])

    def encode(self, table: Table) -> Features:
        return np.ascontiguousarray(self.by_feature(table).T)

    def by_feature(self, table: Table) -> Features:
        ends = [0, *accumulate(part.width for part in self.parts)]
        features = np.empty((ends[-1], table.n_rows), dtype=np.float32)
        for part, (start, stop) in zip(self.parts, pairwise(ends), strict=True):
            part.encode(table.column(part.name, part.kind), features[start:stop])
        return features
