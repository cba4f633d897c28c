"""Any table that a user passes, as named columns that are converted and cleaned on first use."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np

from evohull.arrays import AnyArray, TableLike
from evohull.errors import EvohullError, suggestion
from evohull.table.cleaning import cleaned
from evohull.table.column import Column
from evohull.table.containers import stored_columns
from evohull.table.formats import Conventions
from evohull.table.kinds import Kind
from evohull.table.schema import Field

_BLOCK_ROWS = 2**15

# From a column's name, and the field that a model wants it as, to its cleaned values.
ColumnSource: TypeAlias = Callable[[str, Field | None], Column]


class Table:
    """Named columns, as `read_table` returns them. Any estimator or rule takes one as `X`.

    A column is cleaned when it is first used, so a rule over three of a thousand pays for three.

    Parameters
    ----------
    names : sequence of str
        The columns' names.
    n_rows : int
        The number of rows.
    source : callable
        Gives a cleaned column. Use `read_table`, which supplies it.
    index_names : collection of str, default=()
        Columns that label the rows, which a fit leaves out.
    notes : sequence of str, default=()
        What was passed over in reading the file.

    Examples
    --------
    >>> from evohull import read_table
    >>> table = read_table({"rate": ["5.5%", "12%", "n/a"], "bad": ["no", "yes", "no"]})
    >>> table
    <Table of 3 rows: rate (number), bad (text)>
    >>> X, y = table.drop("bad"), table["bad"]
    >>> X["rate"].tolist(), y.tolist()
    ([5.5, 12.0, nan], ['no', 'yes', 'no'])
    """

    def __init__(
        self,
        names: Sequence[str],
        n_rows: int,
        source: ColumnSource,
        index_names: Collection[str] = (),
        notes: Sequence[str] = (),
    ) -> None:
        self.names, self.n_rows = tuple(names), n_rows
        self.index_names, self.notes = index_names, notes
        self._source, self._name_set = source, frozenset(names)
        self._cleaned: dict[tuple[str, Field | None], Column] = {}
        self.is_checked = False  # against the model that will read it, as part of a larger whole
        self._taken_from: tuple[Table, AnyArray] | None = None
        if len(self._name_set) < len(self.names):
            [(name, _)] = Counter(self.names).most_common(1)
            raise EvohullError(f"Two columns are named {name!r}. Rename or drop one.")

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self.n_rows, len(self.names)

    def drop(self, *names: str) -> "Table":
        """Leave some columns out.

        Parameters
        ----------
        *names : str
            The columns to leave out.

        Returns
        -------
        Table
            The other columns.

        Examples
        --------
        >>> from evohull import read_table
        >>> read_table({"age": [30, 40], "bad": [0, 1]}).drop("bad").names
        ('age',)
        """
        dropped = set(map(self._checked, names))
        kept = [name for name in self.names if name not in dropped]
        return Table(kept, self.n_rows, self._column, self.index_names, self.notes)

    def take(self, rows: AnyArray) -> "Table":
        """Pick some rows. Columns keep the kinds that they have in the whole table.

        Parameters
        ----------
        rows : array-like of int or bool
            The rows' positions, or a mask.

        Returns
        -------
        Table
            Those rows, in that order.

        Examples
        --------
        >>> from evohull import read_table
        >>> read_table({"age": [30, 40, 50]}).take([2, 0])["age"].tolist()
        [50, 30]
        """
        rows = np.asarray(rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64, copy=False)
        whole, rows = (
            (self._taken_from[0], self._taken_from[1][rows]) if self._taken_from else (self, rows)
        )
        taken = Table(
            self.names,
            len(rows),
            lambda name, field: whole._column(name, field).take(rows),
            self.index_names,
        )
        taken._taken_from = whole, rows
        return taken

    def to_frame(self, backend: str = "pandas") -> Any:
        """Convert the cleaned values to a data frame.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default="pandas"
            The library whose table to make.

        Returns
        -------
        DataFrame
            The same columns, with markers, padding and units gone.

        Examples
        --------
        >>> from evohull import read_table
        >>> read_table({"amount": ["$900", "$1,950.50"]}).to_frame().amount.tolist()
        [900.0, 1950.5]
        """
        arrays = {name: self[name] for name in self.names}
        values = {name: a.tolist() if a.dtype == object else a for name, a in arrays.items()}
        return nw.from_dict(values, backend=backend).to_native()  # type: ignore[arg-type]

    def __getitem__(self, key: str | AnyArray | slice | tuple[AnyArray, Any]) -> Any:
        """A column's values by name, or some rows, which is how scikit-learn's splitters ask."""
        if isinstance(key, str):
            return self._column(key, None).to_numpy()
        return self.take(np.arange(self.n_rows)[key])

    def __len__(self) -> int:
        return self.n_rows

    def __contains__(self, name: object) -> bool:
        return name in self._name_set

    def __repr__(self) -> str:
        shown = [f"{name} ({self._column(name, None).kind})" for name in self.names[:12]]
        more = ", ..." * (len(self.names) > len(shown))
        return f"<Table of {self.n_rows:,} rows: {', '.join(shown)}{more}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return table_of_columns, (self.columns(), self.n_rows, self.index_names)

    def column(self, name: str, kind: Kind | None = None) -> Column:
        """The named column: as what it appears to hold, or as `kind`."""
        return self._column(name, Field(name, kind) if kind else None)

    def columns(self) -> list[Column]:
        return [self._column(name, None) for name in self.names]

    def read_as(self, fields: Iterable[Field]) -> "Table":
        """Just these columns, cleaned as a model's fields say."""
        return table_of_columns([self._column(f.name, f) for f in fields], self.n_rows)

    def renamed(self, old_names: Mapping[str, str]) -> "Table":
        """Just these columns. `old_names` maps each new name to the present one."""

        def source(name: str, field: Field | None) -> Column:
            return replace(self._column(old_names[name], field), name=name)

        return Table(list(old_names), self.n_rows, source)

    def blocks(self) -> Iterator[tuple[slice, "Table"]]:
        """Runs of rows that are few enough for all that is computed from them to stay in cache."""
        if self.n_rows <= _BLOCK_ROWS:
            yield slice(None), self
            return
        for start in range(0, self.n_rows, _BLOCK_ROWS):
            rows = slice(start, min(start + _BLOCK_ROWS, self.n_rows))
            yield rows, self.take(np.arange(rows.start, rows.stop))

    def _column(self, name: str, field: Field | None) -> Column:
        if (column := self._cleaned.get((name, field))) is None:
            column = self._cleaned[name, field] = self._source(self._checked(name), field)
        return column

    def _checked(self, name: str) -> str:
        if name not in self._name_set:
            raise EvohullError(f"The data has no column {name!r}. {suggestion(name, self.names)}")
        return name


def as_table(data: TableLike, names: Sequence[str] = ()) -> Table:
    """Wrap `data`. Columns with no names of their own take `names`, or x0, x1, ..."""
    if isinstance(data, Table):
        return data
    named, n_rows, stored = stored_columns(data, names)
    conventions = Conventions()
    return Table(named, n_rows, lambda name, field: cleaned(stored(name), field, conventions))


def table_of_columns(
    columns: Iterable[Column], n_rows: int, index_names: Collection[str] = ()
) -> Table:
    """A table of columns that are clean already."""
    by_name = {column.name: column for column in columns}

    def source(name: str, field: Field | None) -> Column:
        column = by_name[name]
        is_as_wanted = field is None or (field.kind or column.kind) is column.kind
        if is_as_wanted and not (field and {*field.format.missing} - {*column.format.missing}):
            return column
        return cleaned(column, field, Conventions())

    return Table(list(by_name), n_rows, source, index_names)
