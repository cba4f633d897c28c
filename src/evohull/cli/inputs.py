"""Reading for the commands: files, their labels, and rules given as text."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evohull.arrays import AnyArray, Floats
from evohull.cli.options import Reading
from evohull.cli.spellings import check_spellings
from evohull.errors import EvohullError, listing
from evohull.estimators.schema import ModelFile
from evohull.rules.conditions import map_tests
from evohull.rules.rule import Rule
from evohull.rules.text import one_line
from evohull.table.column import Column, Kind
from evohull.table.files.data_file import DataFile, open_data
from evohull.table.files.header import match_name
from evohull.table.files.options import ReadOptions
from evohull.table.labels import Label
from evohull.table.table import Table


class Labelled(NamedTuple):
    table: Table
    labels: AnyArray
    weights: Floats | None

    def take(self, rows: AnyArray) -> "Labelled":
        weights = None if self.weights is None else self.weights[rows]
        return Labelled(self.table.take(rows), self.labels[rows], weights)


def open_file(
    path: Path, reading: Reading, model: ModelFile | None = None, **options: Any
) -> AbstractContextManager[DataFile]:
    remembered = model.origin.missing if model and model.origin else ()
    options |= asdict(reading) | {"missing": (*remembered, *(reading.missing or ()))}
    return open_data(path, ReadOptions(**options))


def rule_file(given: str | None) -> Path | None:
    return Path(given[1:]) if given and given.startswith("@") else None


def rule_text(given: str, names: list[str]) -> str:
    """A user's rule, or the one in @FILE, with its columns named as the data names them."""
    text = file.read_text(encoding="utf-8-sig") if (file := rule_file(given)) else given
    rule = Rule.parse(text)
    renamed = map_tests(rule.condition, lambda t: replace(t, column=match_name(t.column, names)))
    if renamed == rule.condition:
        return text
    is_labelled = text.lstrip().upper().startswith("IF")
    return str(replace(rule, condition=renamed)) if is_labelled else one_line(renamed)


def kinds_read_by(rules: Sequence[Rule]) -> dict[str, Kind]:
    """A column that the model does not know is a mix's id."""
    return {name: rule.kinds.get(name, Kind.TEXT) for rule in rules for name in rule.columns}


def labels_of(column: Column) -> AnyArray:
    """The labels as the file spells them: whole numbers, Booleans or text."""
    if len(gaps := np.flatnonzero(np.isnan(column.cells))):
        raise EvohullError(
            f"Column {column.name!r} has no label in {len(gaps):,} rows, first in data row "
            f"{gaps[0] + 1}. Fill them in, or remove those rows."
        )
    if column.kind is Kind.TEXT:
        return np.array(column.levels)[column.cells.astype(np.int64)]
    return column.cells.astype(bool if column.kind is Kind.BOOLEAN else np.int64)


def find_label(spelled: str, classes: list[Label]) -> Label:
    for key in (str, lambda label: str(label).casefold().removesuffix(".0")):
        if len(alike := [label for label in classes if key(label) == key(spelled)]) == 1:
            return alike[0]
    raise EvohullError(f"The label {spelled!r} is not one of these: {listing(classes)}.")


def read_labelled(
    path: Path,
    reading: Reading,
    model: ModelFile,
    rules: Sequence[Rule] | None,
    target: str | None = None,
    weight: str | None = None,
) -> Labelled:
    """Rows with the model's own labels, and the columns that `rules` read, or all of its own."""
    target = target or (model.origin.target if model.origin else None)
    if not target:
        raise EvohullError(
            "This model was fitted in Python. Name the labels' column with --target."
        )
    with open_file(path, reading, model) as file:
        table = file.table(model.kinds if rules is None else kinds_read_by(rules))
        check_spellings(file, model, rules)
        spelled = labels_of(file.table({target: Kind.TEXT}).column(target))
        weights = file.table({weight: Kind.NUMBER}).column(weight).cells if weight else None
    if not table.n_rows:
        raise EvohullError(f"{path} has no rows.")
    spellings, places = np.unique(spelled, return_inverse=True)
    labels = np.array([_model_label(spelling, model) for spelling in spellings.tolist()])
    return Labelled(table, labels[places], weights)


def _model_label(spelled: str, model: ModelFile) -> Label:
    try:
        return find_label(spelled, model.classes)
    except EvohullError:
        if model.origin and model.origin.rest:
            return model.origin.rest
        raise
