"""A file or a frame as labelled rows: which column is what."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from evohull.errors import EvohullError, LayoutError, option
from evohull.labelled.labels import Label, Labels, find_label
from evohull.labelled.origin import FileLayout, Origin
from evohull.labelled.rows import LabelledRows, checked_counts, checked_weights, ranks_of
from evohull.table.cells import BLANKS
from evohull.table.column import Column
from evohull.table.files.options import ReadOptions
from evohull.table.identifiers import identifiers, warn_of_columns
from evohull.table.kinds import Kind
from evohull.table.reading import find_column, listed, read
from evohull.table.schema import Field
from evohull.table.spelling import match_name
from evohull.table.table import Table

# Beside two other labels, these are gaps. "None" is left out, as it often names a class.
MISSING_LABELS = ("na", "n/a", "#n/a", "nan", "null")


def read_labelled(
    source: Any,
    target: str,
    *,
    positive: Label | None = None,
    weight: str | None = None,
    count: str | None = None,
    group: str | None = None,
    time: str | None = None,
    ignore: Sequence[str] = (),
    use: Sequence[str] = (),
    only: Sequence[str] | None = None,
    number: Sequence[str] = (),
    category: Sequence[str] = (),
    **reading: Any,
) -> LabelledRows:
    """Read a table for a fit, as `evohull fit` does.

    Columns are named in any case and punctuation, or by their position from 1. Identifiers are left
    out, and so is a column with another role unless `use`, `number` or `category` names it too. A
    model fitted on the result remembers the roles, so the command line can evaluate it.

    Parameters
    ----------
    source : path, data frame or dict of columns
        As for `read_table`.
    target : str
        The column of labels.
    positive : label or None, default=None
        The label to flag. If there are more than two, the others are merged into "not ...".
    weight : str or None, default=None
        A column of how much each row matters, such as money at stake.
    count : str or None, default=None
        A column of how many observations each row stands for.
    group : str or None, default=None
        A column whose value rows share if they belong together, as one patient's do.
    time : str or None, default=None
        A column that puts the rows in order of time.
    ignore : sequence of str, default=()
        Columns to leave out.
    use : sequence of str, default=()
        Columns to keep as features, though they have another role or look like identifiers.
    only : sequence of str or None, default=None
        If given, all other columns are left out, unread.
    number : sequence of str, default=()
        Columns to read as numbers.
    category : sequence of str, default=()
        Columns to read as categories.
    **reading
        The other arguments of `read_table`.

    Returns
    -------
    LabelledRows
        To pass to `fit` in place of `X` and `y`, or to split with `hold_out`.

    Examples
    --------
    >>> from evohull import read_labelled
    >>> loans = {"Rate": ["5%", "9%", "7%"], "Amount": [900, 50, 70], "Grade": ["A", "C", "B"]}
    >>> rows = read_labelled(loans, "grade", positive="C", weight="amount")
    >>> rows.table.names, rows.y.tolist(), rows.weights.tolist()
    (('Rate',), ['not C', 'C', 'not C'], [900.0, 50.0, 70.0])
    """
    if not target:
        raise EvohullError(f"{option('target')} needs the name of the labels' column.")
    options, number, category = ReadOptions(**reading), listed(number), listed(category)
    roles = list(filter(None, (target, weight, count, group, time)))
    table = read(source, options, number, [*category, target, *listed(group)], roles)
    if not table.n_rows:
        raise EvohullError("The data has no rows.")
    found = {name: find_column(name, table.names) for name in roles}
    kept = {find_column(name, table.names) for name in (*number, *category, *listed(use))}
    unused = {*found.values(), *(find_column(name, table.names) for name in listed(ignore))}
    if only:
        unused |= set(table.names) - {find_column(name, table.names) for name in listed(only)}
    features = table.drop(found[target], *(unused - kept))
    left_out = identifiers(features, kept)
    warn_of_columns(features, left_out)
    labels, positive, rest = _two_sides(_labels_of(table.column(found[target])), positive)
    weights, counts = (_numbers(table, found[name]) if name else None for name in (weight, count))
    used = {found[target], *features.names} - set(left_out)
    origin = Origin(
        target=found[target],
        rest=rest,
        weight=Field(weights.name, Kind.NUMBER, weights.format) if weights else None,
        count=Field(counts.name, Kind.NUMBER, counts.format) if counts else None,
        group=found[group] if group else None,
        left_out=tuple(name for name in table.names if name not in used),
        layout=FileLayout.of(options),
    )
    return LabelledRows(
        features.drop(*left_out),
        labels,
        None if weights is None else checked_weights(weights.cells, table.n_rows),
        None if counts is None else checked_counts(counts.cells, table.n_rows),
        ranks_of(table.column(found[group])) if group else None,
        ranks_of(_ordered(table, found[time])) if time else None,
        positive,
        origin,
        left_out,
        file=Path(source) if isinstance(source, str | PathLike) else None,
    )


def read_like(
    origin: Origin,
    classes: Sequence[Label],
    fields: Collection[Field],
    source: Any,
    options: ReadOptions,
    required: Collection[str] = (),
) -> LabelledRows:
    """New rows for a model: just its `fields`, and the columns that had other roles in its fit.

    Weights must be there. Counts and groups may be absent, unless their columns are `required`.
    """
    target, group = (
        Field(origin.target, Kind.TEXT),
        Field(origin.group, None) if origin.group else None,
    )
    wanted = [*fields, *filter(None, (target, origin.weight, origin.count, group))]

    def read_with(options: ReadOptions) -> LabelledRows:
        table = read(source, options, only=wanted)
        if not table.n_rows:
            raise EvohullError("The data has no rows.")
        for name in required:
            match_name(name, table.names)
        features = table.renamed({f.name: match_name(f.name, table.names) for f in fields})
        labels = _labels_of(table.column(find_column(origin.target, table.names), Kind.TEXT))
        named = np.array(
            [_model_label(label, classes, origin) for label in labels.classes.tolist()]
        )
        rows = LabelledRows(features, Labels.of(named[labels.codes], table.n_rows), origin=origin)
        if origin.weight:
            weights = _role_column(table, origin.weight, "weights")
            rows = replace(rows, weights=checked_weights(weights.cells, table.n_rows))
        with suppress(LayoutError):
            if origin.count:
                counts = _role_column(table, origin.count, "counts")
                rows = replace(rows, counts=checked_counts(counts.cells, table.n_rows))
        with suppress(LayoutError):
            if group:
                rows = replace(rows, groups=ranks_of(_role_column(table, group, "groups")))
        return rows

    return origin.layout.try_reading(source, options, read_with)


def _role_column(table: Table, field: Field, role: str) -> Column:
    try:
        name = match_name(field.name, table.names)
    except LayoutError as error:
        raise LayoutError(f"The {role} come from column {field.name!r}. {error}") from None
    if field == Field(field.name, Kind.NUMBER):
        return _numbers(table, name)  # in whatever unit this table has
    return table.read_as([replace(field, name=name)]).column(name)


def _numbers(table: Table, name: str) -> Column:
    column = table.column(name)
    return column if column.kind is Kind.NUMBER else table.column(name, Kind.NUMBER)


def _ordered(table: Table, name: str) -> Column:
    column = table.column(name)
    return column if column.kind.is_ordered else table.column(name, Kind.NUMBER)


def _labels_of(column: Column) -> Labels:
    """As the file spells them: whole numbers, Booleans or text."""
    words = [level for level in column.levels if level.lower() in MISSING_LABELS]
    words = words if len(column.levels) - len(words) == 2 else []
    for word in (*words, *(set(column.format.missing_seen) - {*BLANKS, *column.format.missing})):
        raise EvohullError(
            f"The label {word!r} looks like a missing one. Remove those rows, or rename it."
        )
    if len(gaps := np.flatnonzero(column.is_missing)):
        raise EvohullError(
            f"Column {column.name!r} has no label in {len(gaps):,} rows, first in data row "
            f"{gaps[0] + 1}. Fill them in, or remove those rows."
        )
    if column.kind is Kind.TEXT:
        return Labels(np.array(column.levels), column.codes)
    return Labels.of(column.to_numpy(), len(column.cells))


def _two_sides(labels: Labels, wanted: Label | None) -> tuple[Labels, Label | None, str | None]:
    """The labels, the positive one if named, and the label given to all others if they merge."""
    labels.check_spelling()
    positive = None if wanted is None else find_label(wanted, labels.classes.tolist())
    if positive is None or len(labels.classes) <= 2:
        return labels, positive, None
    rest = f"not {positive}"
    merged = np.where(labels.classes == positive, str(positive), rest)[labels.codes]
    return Labels.of(merged, len(merged)), str(positive), rest


def _model_label(spelled: str, classes: Sequence[Label], origin: Origin) -> Label:
    try:
        return find_label(spelled, list(classes))
    except EvohullError:
        if origin.rest:
            return origin.rest
        raise
