"""A file read for `fit`: which column is what, said aloud."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evohull.arrays import AnyArray, Ints
from evohull.cli.inputs import Labelled, find_label, labels_of, open_file
from evohull.cli.options import Reading, Roles
from evohull.cli.output import note
from evohull.errors import EvohullError, listing
from evohull.estimators.schema import Origin
from evohull.fitting.folds import ranks_of
from evohull.table.column import Column, Kind
from evohull.table.files.data_file import DataFile
from evohull.table.labels import Label
from evohull.table.table import Table

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key)$|^(index|row|unnamed: 0)$)|[a-z]I[Dd]$")
_FEW_VALUES = 20
_KIND_NAMES = {
    Kind.NUMBER: "numbers",
    Kind.CODE: "numeric categories",
    Kind.TEXT: "categories",
    Kind.BOOLEAN: "true or false",
    Kind.DATE: "dates",
}


class TrainingFile(NamedTuple):
    rows: Labelled
    positive: Label | None
    groups: Ints | None
    times: Ints | None
    origin: Origin
    left_out: list[str]


def read_training_file(path: Path, roles: Roles, reading: Reading) -> TrainingFile:
    with open_file(path, reading) as file:
        target, weight, group, time = (
            name and _find(file, name)
            for name in (roles.target, roles.weight, roles.group, roles.time)
        )
        if not target:
            raise EvohullError("--target needs the name of the labels' column.")
        forced = {_find(file, name): Kind.NUMBER for name in roles.number or ()}
        forced |= {(n := _find(file, name)): file.category_kind(n) for name in roles.category or ()}
        unused = {target, weight, group, time, *(_find(file, name) for name in roles.ignore or ())}
        kinds = {
            n: forced.get(n) or file.natural_kind(n)
            for n in file.names
            if n not in unused or (n in forced and n != target)
        }
        special = {target: _label_kind(file, target)}
        special |= {weight: Kind.NUMBER} if weight else {}
        special |= {group: Kind.TEXT} if group else {}
        special |= {time: _time_kind(file, time)} if time else {}
        table, roled = file.table(kinds), file.table(special)
        _describe_layout(path, file, table.n_rows)
    if not table.n_rows:
        raise EvohullError(f"{path} has no rows of data.")
    left_out = [c.name for c in table.columns() if c.name not in forced and _is_identifier(c)]
    used = [column for column in table.columns() if column.name not in left_out]
    _describe_columns(used, left_out)
    if apart := [name for name in (weight, group, time) if name and name not in kinds]:
        note(f"  not used in rules: {', '.join(apart)} (--number or --category uses one)")
    labels, positive, rest = _two_sides(roled.column(target), roles.positive)
    weights = roled.column(weight).cells if weight else None
    groups, times = (
        ranks_of(roled.column(n).cells, table.n_rows, f"Column {n!r}") if n else None
        for n in (group, time)
    )
    origin = Origin(target=target, weight=weight, missing=tuple(reading.missing or ()), rest=rest)
    rows = Labelled(Table.from_columns(used, table.n_rows), labels, weights)
    return TrainingFile(rows, positive, groups, times, origin, left_out)


def _find(file: DataFile, name: str) -> str:
    is_position = name not in file.names and name in map(str, range(1, len(file.names) + 1))
    return file.names[int(name) - 1] if is_position else file.find(name)


def _label_kind(file: DataFile, target: str) -> Kind:
    is_boolean = {value.lower() for value in file.sample(target)} == {"true", "false"}
    return Kind.BOOLEAN if is_boolean else file.category_kind(target)


def _time_kind(file: DataFile, name: str) -> Kind:
    return Kind.DATE if file.natural_kind(name) is Kind.DATE else Kind.NUMBER


def _two_sides(column: Column, wanted: str | None) -> tuple[AnyArray, Label | None, str | None]:
    """The labels, the positive one if named, and the label given to all others if they merge."""
    if alike := _near_twins(column):
        raise EvohullError(f"The labels {listing(alike)} differ only in case. Spell them one way.")
    labels = labels_of(column)
    classes = np.unique(labels).tolist()
    gaps = [label for label in classes if str(label).lower() in ("na", "n/a", "nan", "null")]
    is_numeric = all(str(label).replace(".", "").isdigit() for label in set(classes) - set(gaps))
    if gaps and (len(classes) - len(gaps) == 2 or is_numeric):
        raise EvohullError(
            f"The label {gaps[0]!r} looks like a missing one. Remove those rows, or rename it."
        )
    positive = None if wanted is None else find_label(wanted, classes)
    if positive is None or len(classes) <= 2:
        return labels, positive, None
    rest = f"not {positive}"
    return np.where(labels == positive, str(positive), rest), str(positive), rest


def _is_identifier(column: Column) -> bool:
    """Named like one, or nearly all different while being text or a running whole number."""
    cells = column.cells[~np.isnan(column.cells)]
    n_distinct = len(np.unique(cells))
    if n_distinct <= _FEW_VALUES or column.kind is Kind.DATE or (cells % 1).any():
        return False
    if _ID_NAME.search(column.name):
        return True
    is_running = np.mean(np.diff(cells) >= 0) > 0.8 or np.ptp(cells) == len(cells) - 1
    return n_distinct > 0.9 * len(cells) and bool(column.kind is Kind.TEXT or is_running)


def _near_twins(column: Column) -> list[str]:
    """Two spellings of what looks like one value."""
    seen: dict[str, str] = {}
    for level in column.levels:
        if (first := seen.setdefault(level.casefold().rstrip("."), level)) != level and len(
            level
        ) > 1:
            return [first, level]
    return []


def _describe_layout(path: Path, file: DataFile, n_rows: int) -> None:
    header = file.source.header
    note(f"Read {n_rows:,} rows from {path}.")
    if header.n_titles:
        note(f"  passed over: {header.n_titles} row(s) above the header")
    if not header.is_present:
        note("  no header, so the columns are column1, column2, ...")
    if n_unnamed := header.names.count(""):
        note(f"  left out: {n_unnamed} column(s) with no name")


def _describe_columns(used: list[Column], left_out: list[str]) -> None:
    by_kind = defaultdict(list)
    for column in used:
        n_missing = np.count_nonzero(np.isnan(column.cells))
        by_kind[column.kind].append(column.name + f" ({n_missing:,} missing)" * bool(n_missing))
    for kind, names in by_kind.items():
        note(f"  {_KIND_NAMES[kind]}: {', '.join(names)}")
    if left_out:
        note(f"  left out as identifiers: {', '.join(left_out)} (--number or --category keeps one)")
    for column in used:
        if alike := _near_twins(column):
            note(f"warning: in {column.name}, {listing(alike)} count as different categories.")
