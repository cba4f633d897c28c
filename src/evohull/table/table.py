"""Any table that a user passes, as named columns that are converted on first use."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from evohull.arrays import AnyArray, TableLike
from evohull.errors import EvohullError, suggestion
from evohull.table.column import Column, Kind
from evohull.table.convert import column_from_array, column_from_series

_BLOCK_ROWS = 2**15


class Table:
    """Columns by name. A rule over three of a thousand columns pays for three."""

    def __init__(
        self, names: Sequence[str], n_rows: int, convert: Callable[[int, Kind | None], Column]
    ) -> None:
        self.names = tuple(names)
        self.n_rows = n_rows
        self._convert = convert
        self._places = {name: place for place, name in enumerate(self.names)}
        self._converted: dict[str, Column] = {}
        self._source: tuple[Table, AnyArray] | None = None
        if len(self._places) < len(self.names):
            [(name, _)] = Counter(self.names).most_common(1)
            raise EvohullError(f"Two columns are named {name!r}. Rename or drop one.")

    @classmethod
    def of(cls, data: TableLike, names: Sequence[str] = ()) -> "Table":
        """Wrap `data`. Columns with no names of their own take `names`, or x0, x1, ..."""
        if isinstance(data, Table):
            return data
        try:
            frame = nw.from_native(data, pass_through=True)
        except nw.exceptions.DuplicateError as error:
            raise EvohullError(str(error)) from None
        if isinstance(frame, nw.LazyFrame):
            raise EvohullError("The data is a lazy frame. Collect it first.")
        if isinstance(frame, nw.DataFrame):
            return cls._of_frame(frame, names)
        matrix = _as_matrix(data)
        named = _positional_names(matrix.shape[1], names)
        return cls(named, len(matrix), lambda i, k: column_from_array(named[i], matrix[:, i], k))

    @classmethod
    def _of_frame(cls, frame: nw.DataFrame[Any], names: Sequence[str]) -> "Table":
        keys = frame.columns
        has_names = any(isinstance(key, str) for key in keys)
        named = [str(key) for key in keys] if has_names else _positional_names(len(keys), names)
        return cls(
            named, len(frame), lambda i, _: column_from_series(named[i], frame.get_column(keys[i]))
        )

    @classmethod
    def from_columns(cls, columns: Iterable[Column], n_rows: int) -> "Table":
        listed = list(columns)
        return cls([column.name for column in listed], n_rows, lambda place, _: listed[place])

    def column(self, name: str, kind: Kind | None = None) -> Column:
        """The named column. With `kind`, it must hold values comparable with that kind."""
        if name not in self._places:
            raise EvohullError(f"The data has no column {name!r}. {suggestion(name, self.names)}")
        if name not in self._converted:
            self._converted[name] = self._convert(self._places[name], kind)
        column = self._converted[name]
        if kind is None or kind.compares_with(column.kind):
            return column
        present = column.cells[~np.isnan(column.cells)]
        if len(present):
            raise EvohullError(
                f"Column {name!r} should hold {kind} values, but holds {column.kind} values "
                f"such as {column.value_of(present[0])!r}."
            )
        return replace(column, kind=kind, levels=())

    def columns(self) -> list[Column]:
        return [self.column(name) for name in self.names]

    def renamed(self, names: Sequence[str]) -> "Table":
        return Table(names, self.n_rows, lambda i, k: replace(self._convert(i, k), name=names[i]))

    def take(self, rows: AnyArray) -> "Table":
        """The rows at the given positions. Taking from the result goes back to this table."""
        source, rows = (self._source[0], self._source[1][rows]) if self._source else (self, rows)
        names = self.names
        taken = Table(names, len(rows), lambda i, kind: source.column(names[i], kind).take(rows))
        taken._source = source, rows
        return taken

    def blocks(self) -> Iterator[tuple[slice, "Table"]]:
        """Runs of rows that are few enough for all that is computed from them to stay in cache."""
        if self.n_rows <= _BLOCK_ROWS:
            yield slice(None), self
            return
        for start in range(0, self.n_rows, _BLOCK_ROWS):
            rows = slice(start, min(start + _BLOCK_ROWS, self.n_rows))
            yield rows, self.take(np.arange(rows.start, rows.stop))


def _as_matrix(data: Any) -> AnyArray:
    if hasattr(data, "toarray"):
        raise TypeError("Sparse data is not supported. Convert it with X.toarray().")
    matrix = np.asarray(data)
    if matrix.dtype.kind == "U" and not isinstance(data, np.ndarray):
        matrix = np.asarray(data, dtype=object)
    if matrix.ndim != 2:
        raise EvohullError(
            f"Expected a 2D table of rows and columns, got {matrix.ndim}D data. "
            "Reshape your data: X.reshape(1, -1) is one row, X.reshape(-1, 1) one column."
        )
    return matrix


def _positional_names(n_columns: int, names: Sequence[str]) -> Sequence[str]:
    if names and len(names) != n_columns:
        raise EvohullError(
            f"The data has {n_columns} unnamed columns, but the model was fitted on {len(names)}."
        )
    return names or [f"x{place}" for place in range(n_columns)]
