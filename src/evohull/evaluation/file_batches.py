"""The rows to evaluate on, from a file that may be larger than memory."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from evohull.errors import DataWarning, EvohullError, LayoutError, option
from evohull.evaluation.batches import BATCH_ROWS, ROLE_KINDS, Batch, Rows
from evohull.evaluation.breakdown import split_period
from evohull.labelled.origin import Origin
from evohull.limits import MAX_CLASSES
from evohull.models.file_values import FileValues
from evohull.models.streaming import MEMORY_LIMIT
from evohull.rules.inputs import Inputs
from evohull.table.cleaning import cleaned, format_of
from evohull.table.column import Column
from evohull.table.files.data_file import DataFile
from evohull.table.kinds import Kind
from evohull.table.reading import find_column
from evohull.table.schema import Field
from evohull.table.spelling import match_name

_BATCH_BYTES = 2**27


def rows_in_file(
    file: DataFile,
    roles: dict[str, Any],
    origin: Origin | None,
    inputs: Inputs,
    score: Inputs | None,
    n_flags: int,
) -> Rows:
    """A role that is not named keeps its column from the fit. A row gets `n_flags` flags."""
    file.db.execute(f"SET memory_limit = '{MEMORY_LIMIT}'")
    for name in inputs.fields:
        match_name(name, file.names)
    has_score = score is not None and all(_is_in(file, name) for name in score.fields)
    inputs, period = score.joined(inputs) if score and has_score else inputs, None
    if roles["by"]:
        name, period = split_period(roles["by"], file.names)
        roles = roles | {"by": name}
    kinds = ROLE_KINDS | {"by": Kind.DATE if period else None}
    fields = _fitted_roles(file, origin, roles)
    fields |= {role: _field(file, name, kinds[role]) for role, name in roles.items() if name}
    keys = {role: _key_of(field, inputs, file) for role, field in fields.items()}
    added = {keys[role]: field for role, field in fields.items() if keys[role] not in inputs.fields}
    values = FileValues(
        file, inputs.joined(Inputs(added, dict.fromkeys(added, frozenset()), inputs.order))
    )
    order = f" ORDER BY {values.aliases[keys['groups']]}" if "groups" in keys else ""
    values.execute(lambda query: f"CREATE TEMP TABLE given AS {query}{order}", [], is_raw=True)
    size = min(BATCH_ROWS, _BATCH_BYTES // (32 * len(values.aliases) + n_flags + 1))

    def batches() -> Iterator[Batch]:
        for table in values.batches("given", size, keys.get("groups")):
            yield Batch(table, {role: table.column(key) for role, key in keys.items()})

    aliases = {role: values.aliases[key] for role, key in keys.items()}
    labels = _label_cases(file, aliases, fields["y"]) if "y" in keys else Counter()
    names = {role: match_name(field.name, file.names) for role, field in fields.items()}
    return Rows(batches(), labels, names, has_score, period, tuple(file.notes))


def _is_in(file: DataFile, name: str) -> bool:
    with suppress(LayoutError):
        return bool(match_name(name, file.names))
    return False


def _fitted_roles(file: DataFile, origin: Origin | None, named: dict[str, Any]) -> dict[str, Field]:
    """Where there are labels, the weights must be there too. The others may be absent."""
    if origin is None:
        return {}
    fields = {
        "y": Field(origin.target, None),
        "sample_weight": origin.weight,
        "counts": origin.count,
        "groups": Field(origin.group, None) if origin.group else None,
    }
    wanted = {role: field for role, field in fields.items() if field and not named[role]}
    found = {role: field for role, field in wanted.items() if _is_in(file, field.name)}
    if "sample_weight" in wanted.keys() - found.keys() and (named["y"] or "y" in found):
        raise LayoutError(
            f"The weights come from column {wanted['sample_weight'].name!r}, which the data lacks. "
            f"Name another with {option('sample_weight')}."
        )
    if "y" in wanted.keys() - found.keys():
        message = f"The data has no column {origin.target!r}, so it is taken to have no labels."
        warnings.warn(message, DataWarning, stacklevel=2)
    return found


def _field(file: DataFile, wanted: str, kind: Kind | None) -> Field:
    """Numbers may be in whatever unit the file has."""
    name = find_column(wanted, file.names)
    if kind is Kind.NUMBER and file.stored_kind(name) is Kind.TEXT:
        first = tuple(file.first_values(name))
        return Field(name, kind, format_of(name, first, kind, None, file.conventions))
    return Field(name, kind)


def _key_of(field: Field, inputs: Inputs, file: DataFile) -> str:
    """The name that a role's column is fetched under: a feature's, if that is read as wanted."""
    name = match_name(field.name, file.names)
    for own in inputs.fields.values():
        if match_name(own.name, file.names) == name and field.kind in (None, own.kind):
            return own.name
    return f"{name} " if name in inputs.fields else name  # names match whatever their spaces


def _label_cases(file: DataFile, aliases: dict[str, str], field: Field) -> Counter[Any]:
    count, weight = (f"coalesce({aliases.get(role, 1)}, 1)" for role in ("counts", "sample_weight"))
    cases = f"sum(CASE WHEN {weight} = 0 THEN 0 ELSE {count} END)"
    query = (
        f"SELECT {aliases['y']}::VARCHAR, {cases} FROM given GROUP BY ALL LIMIT {10 * MAX_CLASSES}"
    )
    texts, counts = zip(*file.db.sql(query).fetchall() or [(None, 0)], strict=True)
    if len(texts) == 10 * MAX_CLASSES:
        raise EvohullError(f"Column {field.name!r} has too many different values to be labels.")
    stored = replace(Column.from_codes(field.name, np.arange(len(texts)), texts), kind=Kind.TEXT)
    column = cleaned(stored, field, file.conventions)
    labels: Counter[Any] = Counter()
    for code, count in zip(column.codes.tolist(), counts, strict=True):
        labels[column.levels[code] if code >= 0 else None] += count
    return +labels
