"""A table with its labels, and with what else is known of each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from evohull.arrays import AnyArray, Floats, Ints, TableLike
from evohull.errors import EvohullError, either, option
from evohull.labelled.copies import Copies, check_not_aggregated
from evohull.labelled.labels import Label, Labels
from evohull.labelled.origin import Origin
from evohull.labelled.splitting import drawn_counts, held_out_rows
from evohull.limits import MAX_CLASSES, MAX_OBSERVATIONS
from evohull.table.cleaning import cleaned
from evohull.table.column import Column
from evohull.table.containers import as_array
from evohull.table.convert import column_from_array
from evohull.table.formats import Conventions
from evohull.table.identifiers import identifiers
from evohull.table.table import Table, as_table


@dataclass(frozen=True, eq=False, repr=False)
class LabelledRows:
    """Rows with known labels, as `read_labelled` returns them.

    An estimator's `fit`, `calibrate` and `record_held_out` take them in place of `X` and `y`.

    Parameters
    ----------
    table : Table
        The feature columns.
    labels : Labels
        The labels. `y` gives them as an array.
    weights : ndarray or None, default=None
        How much each observation of a row matters.
    counts : ndarray or None, default=None
        How many observations each row stands for.
    groups : ndarray or None, default=None
        The number of each row's group.
    times : ndarray or None, default=None
        Each row's rank in time.
    positive : label or None, default=None
        The label to flag, if one was named.
    origin : Origin or None, default=None
        The columns that these came from, which a model remembers.
    left_out : sequence of str or None, default=None
        The identifiers that were dropped from `table`, if it was screened for them.
    whole : LabelledRows or None, default=None
        The rows that these were split from.
    file : Path or None, default=None
        That they were read from.

    Examples
    --------
    >>> from evohull import read_labelled
    >>> rows = read_labelled({"age": [30, 40, 50], "bad": ["no", "no", "yes"]}, "bad")
    >>> rows.table.names, rows.y.tolist()
    (('age',), ['no', 'no', 'yes'])
    """

    table: Table
    labels: Labels
    weights: Floats | None = None
    counts: Ints | None = None
    groups: Ints | None = None
    times: Ints | None = None
    positive: Label | None = None
    origin: Origin | None = None
    left_out: Sequence[str] | None = None
    whole: "LabelledRows | None" = None
    file: Path | None = None

    @property
    def y(self) -> AnyArray:
        """Each row's label."""
        return self.labels.values

    @property
    def n_observations(self) -> int:
        """The number of rows, or the sum of their counts."""
        return self.table.n_rows if self.counts is None else int(self.counts.sum())

    def hold_out(
        self, share: float, random_state: int = 0
    ) -> tuple["LabelledRows", "LabelledRows"]:
        """Set some rows aside, so that nothing about them is learnt from the others.

        With times, the latest rows are held out. With groups, whole groups are; and with both,
        the earlier rows of a held-out group are in neither part. Otherwise each class gives its
        share: copies of a row stay together, and counts are divided.

        Parameters
        ----------
        share : float
            The fraction to hold out, above 0 and below 1.
        random_state : int, default=0
            The seed of the draw.

        Returns
        -------
        rest : LabelledRows
            The rows to fit on.
        held_out : LabelledRows
            The rows set aside.

        Examples
        --------
        >>> from evohull import read_labelled
        >>> cells = {"smoker": [0, 0, 1, 1], "ill": [0, 1, 0, 1], "n": [700, 100, 100, 100]}
        >>> rest, held_out = read_labelled(cells, "ill", count="n").hold_out(0.25)
        >>> rest.n_observations, held_out.n_observations
        (750, 250)
        """
        if not 0 < share < 1:
            raise EvohullError(f"The share to hold out must be above 0 and below 1, not {share}.")
        rng, classes = np.random.default_rng(random_state), self.labels.codes
        if self.counts is not None and self.groups is None and self.times is None:
            aside = np.zeros_like(self.counts)
            for label in range(len(self.labels.classes)):
                counts = self.counts[classes == label]
                n_drawn = min(round(share * counts.sum()), max(counts.sum() - 1, 0))
                aside[classes == label] = drawn_counts(counts, n_drawn, rng)
            return self._checked(self._with_counts(self.counts - aside), self._with_counts(aside))
        units = self.groups
        if units is None and self.times is None:
            cells = self._feature_cells()
            if self.is_weighted:
                check_not_aggregated(cells, classes)
            units = Copies.of(cells, classes).observations()
        rest, held_out = held_out_rows(classes, units, self.times, self.counts, share, rng)
        return self._checked(self._take(rest), self._take(held_out))

    def one_of_each_group(self, random_state: int = 0) -> "LabelledRows":
        """Draw one row from each group. Those are independent, as a guarantee needs.

        Parameters
        ----------
        random_state : int, default=0
            The seed of the draw.

        Returns
        -------
        LabelledRows
            With no counts. Rows that have no groups are returned as they are.

        Examples
        --------
        >>> from evohull import read_labelled
        >>> visits = {"patient": ["a", "a", "b"], "pulse": [70, 95, 80], "ill": [0, 1, 0]}
        >>> read_labelled(visits, "ill", group="patient").one_of_each_group().n_observations
        2
        """
        if self.groups is None:
            return self
        rows = np.flatnonzero(self.present_counts)
        waits = np.random.default_rng(random_state).exponential(1 / self.present_counts[rows])
        rows = rows[np.argsort(waits)]
        firsts = np.unique(self.groups[rows], return_index=True)[1]
        return replace(self._take(np.sort(rows[firsts])), counts=None)

    @property
    def is_weighted(self) -> bool:
        """Whether some rows matter more than others."""
        weights = self.weights
        return weights is not None and bool(((weights != 0) & (weights != weights.max())).any())

    @property
    def present_counts(self) -> Ints:
        """How many observations each row stands for. A row of weight 0 stands for none."""
        counts = np.ones(self.table.n_rows, dtype=np.int64) if self.counts is None else self.counts
        return counts if self.weights is None else counts * (self.weights > 0)

    @property
    def total_weights(self) -> Floats:
        """The weight of all of each row's observations together, in no particular unit."""
        counts = self.present_counts.astype(np.float64)
        return counts if self.weights is None else counts * (self.weights / self.weights.max())

    def __repr__(self) -> str:
        return f"<{self.table.n_rows:,} labelled rows of {len(self.table.names):,} columns>"

    def _feature_cells(self) -> list[Floats]:
        left_out = identifiers(self.table) if self.left_out is None else ()
        return [column.cells for column in self.table.drop(*left_out).columns()]

    def _checked(
        self, rest: "LabelledRows", held_out: "LabelledRows"
    ) -> tuple["LabelledRows", "LabelledRows"]:
        """Of two classes, each part needs both. Of more, a rare one need only be in the first."""
        n_classes = len(self.labels.classes)
        if len(rest.labels.classes) < n_classes or len(held_out.labels.classes) < min(n_classes, 2):
            cure = either("", " Use --test-share 0.")
            if n_classes > MAX_CLASSES:
                cure = f" There are {n_classes:,} classes. If the target is a quantity, group it."
            raise EvohullError(f"There are too few rows of some class to hold any out.{cure}")
        return rest, held_out

    def _take(self, rows: Ints) -> "LabelledRows":
        given = {name: getattr(self, name) for name in ("weights", "counts", "groups", "times")}
        taken = {name: values[rows] for name, values in given.items() if values is not None}
        table, labels = self.table.take(rows), self.labels.take(rows)
        return replace(self, table=table, labels=labels, whole=self.whole or self, **taken)

    def _with_counts(self, counts: Ints) -> "LabelledRows":
        rows = np.flatnonzero(counts)
        return replace(self._take(rows), counts=counts[rows])


def labelled_rows(
    X: TableLike,
    y: Any,
    sample_weight: Any = None,
    counts: Any = None,
    groups: Any = None,
    times: Any = None,
    names: Sequence[str] = (),
) -> LabelledRows:
    """The arguments of `fit`, checked. `names` are for columns that have none of their own."""
    if isinstance(X, LabelledRows):
        if any(given is not None for given in (y, sample_weight, counts, groups, times)):
            raise EvohullError("Labelled rows bring their own labels, weights, counts and groups.")
        return X
    table = as_table(X, names)
    if y is None:
        raise EvohullError("This requires y to be passed, but the target y is None.")
    n_rows = table.n_rows
    return LabelledRows(
        table,
        Labels.of(y, n_rows),
        None if sample_weight is None else checked_weights(sample_weight, n_rows),
        None if counts is None else checked_counts(counts, n_rows),
        None if groups is None else ranks_of(column_of_values(groups, n_rows, "groups")),
        None
        if times is None
        else ranks_of(_in_time_order(column_of_values(times, n_rows, "times"))),
    )


def checked_weights(given: Any, n_rows: int, noun: str = "weight") -> Floats:
    try:
        values = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise EvohullError(f"Each {noun} must be a number: {error}.") from None
    if values.shape != (n_rows,):
        raise EvohullError(
            f"Expected one {noun} for each of {n_rows} rows, got {noun}s of shape {values.shape}."
        )
    if not check_weights(values, 0, noun).any():
        raise EvohullError(f"All {noun}s are zero. At least one row needs a {noun} above zero.")
    return values


def checked_counts(given: Any, n_rows: int) -> Ints:
    return check_counts(checked_weights(given, n_rows, "count"), 0)


def check_weights(values: Floats, n_before: int, noun: str = "weight") -> Floats:
    """Of rows that follow `n_before` others."""
    if len(bad := np.flatnonzero(~(np.isfinite(values) & (values >= 0)))):
        first = values[bad[0]]
        cure = " For a refund, give what is at stake, such as its size." * (noun == "weight")
        raise EvohullError(
            f"A {noun} must be finite and not negative, but row {n_before + bad[0] + 1} has "
            f"{'none' if np.isnan(first) else first}.{cure * bool(first < 0)}"
        )
    return values


def check_counts(counts: Floats, n_before: int) -> Ints:
    if len(bad := np.flatnonzero(check_weights(counts, n_before, "count") % 1)):
        raise EvohullError(
            f"A count must be a whole number, but row {n_before + bad[0] + 1} has "
            f"{counts[bad[0]]}. For how much a row matters, use {option('sample_weight')}."
        )
    if counts.sum() > MAX_OBSERVATIONS:
        raise EvohullError(f"The counts add up to over {MAX_OBSERVATIONS:,}, which is the limit.")
    return counts.astype(np.int64)


def ranks_of(column: Column) -> Ints:
    """Group labels or times as whole numbers in the same order."""
    if column.is_missing.any():
        raise EvohullError(f"{column.name!r} has missing values. Fill them in, or drop those rows.")
    return np.unique(column.cells, return_inverse=True)[1]


def column_of_values(values: Any, n_rows: int, name: str, are_ids: bool = True) -> Column:
    vector = as_array(values)
    if vector.shape != (n_rows,):
        raise EvohullError(f"{name} needs one value for each of {n_rows} rows.")
    is_whole = are_ids and vector.dtype.kind in "iu"  # ranked, as float64 would merge long ids
    return column_from_array(
        name, np.unique(vector, return_inverse=True)[1] if is_whole else vector
    )


def _in_time_order(column: Column) -> Column:
    """Text such as 2024-06 or 2024Q2 sorts by time as it is. Other text must be read first."""
    is_sortable = len(set(map(len, column.levels))) <= 1
    if is_sortable and all(re.match(r"\d{4}", level) for level in column.levels):
        return column
    return cleaned(column, None, Conventions())
