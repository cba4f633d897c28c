"""The rows to evaluate on, in batches. These are from a table in memory."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from evohull.arrays import TableLike, totals
from evohull.errors import EvohullError
from evohull.evaluation.breakdown import split_period
from evohull.labelled.rows import LabelledRows, column_of_values
from evohull.rules.inputs import Inputs
from evohull.table.cleaning import cleaned
from evohull.table.column import Column
from evohull.table.convert import column_from_series
from evohull.table.formats import Conventions
from evohull.table.kinds import Kind
from evohull.table.schema import Field
from evohull.table.spelling import match_name
from evohull.table.table import Table, as_table

BATCH_ROWS = 2**17
# The kind that each role's column is read as. None leaves it as it is stored.
ROLE_KINDS = {
    "y": None,
    "sample_weight": Kind.NUMBER,
    "counts": Kind.NUMBER,
    "groups": None,
    "by": None,
}


class Batch(NamedTuple):
    table: Table  # cleaned
    roles: dict[str, Column]  # those of ROLE_KINDS that there are


class Rows(NamedTuple):
    batches: Iterable[Batch]  # none splits a group
    labels: Counter[Any]  # the cases of each, with None for a missing one
    names: dict[str, str]  # of each role's column
    has_score: bool  # whether the score's columns are there
    period: str | None
    notes: tuple[str, ...] = ()


def rows_in_memory(
    X: TableLike, features: TableLike, roles: dict[str, Any], inputs: Inputs, score: Inputs | None
) -> Rows:
    """A role is given by its values, or by its column's name in `X`. `features` stand for it."""
    if isinstance(X, LabelledRows):
        if any(roles[name] is not None for name in roles.keys() - {"by"}):
            raise EvohullError("Labelled rows bring their own labels, weights, counts and groups.")
        roles = roles | dict(zip(ROLE_KINDS, (X.y, X.weights, X.counts, X.groups), strict=False))
    whole = as_table(
        X.table if isinstance(X, LabelledRows) else X, inputs.order if features is None else ()
    )
    table = whole if features is None else as_table(features, inputs.order)
    has_score = score is not None and all(name in table for name in score.fields)
    table = (score.joined(inputs) if score and has_score else inputs).read(table)
    table.is_checked, period = True, None
    if isinstance(roles["by"], str):
        name, period = split_period(roles["by"], whole.names)
        roles = roles | {"by": name}
    kinds = ROLE_KINDS | {"by": Kind.DATE if period else None}
    columns = {
        role: _role_column(whole, role, given, kinds[role])
        for role, given in roles.items()
        if given is not None
    }
    names = {role: column.name for role, column in columns.items() if column.name != role}
    if isinstance(X, LabelledRows) and X.origin and X.origin.weight:
        names["sample_weight"] = X.origin.weight.name
    labels = _label_cases(columns) if "y" in columns else Counter()
    return Rows(_batches(table, columns), labels, names, has_score, period)


def _label_cases(columns: dict[str, Column]) -> Counter[Any]:
    codes, values = columns["y"].coded()
    cases = np.nan_to_num(columns["counts"].cells, nan=1) if "counts" in columns else 1
    is_present = columns["sample_weight"].cells != 0 if "sample_weight" in columns else True
    counts = totals(codes + 1, np.broadcast_to(cases * is_present, len(codes)), len(values) + 1)
    return +Counter(dict(zip([None, *values], counts.tolist(), strict=True)))


def _role_column(table: Table, role: str, given: Any, kind: Kind | None) -> Column:
    if isinstance(given, str):
        name = match_name(given, table.names)
        column = table.column(name)
        return table.column(name, kind) if kind and column.kind is not kind else column
    is_list = isinstance(given, list | tuple) and 0 < len(given) != table.n_rows
    if role == "by" and is_list and all(name in table.names for name in given):
        raise EvohullError("by takes one column, by its name alone. Evaluate once for each.")
    series = nw.from_native(given, series_only=True, pass_through=True)
    if role == "groups" or not isinstance(series, nw.Series) or len(series) != table.n_rows:
        stored = column_of_values(given, table.n_rows, role, are_ids=role == "groups")
    else:
        stored = column_from_series(str(series.name or role), series)
    if role == "y":  # labels stay as they were given, even where they look like numbers
        stored = replace(stored, is_declared=True)
    return cleaned(stored, Field(role, kind) if kind else None, Conventions())


def _batches(table: Table, columns: dict[str, Column]) -> Iterator[Batch]:
    if "groups" in columns or table.n_rows <= BATCH_ROWS:
        yield Batch(table, columns)
        return
    for start in range(0, table.n_rows, BATCH_ROWS):
        rows = np.arange(start, min(start + BATCH_ROWS, table.n_rows))
        block = table.take(rows)
        block.is_checked = True
        yield Batch(block, {role: column.take(rows) for role, column in columns.items()})
