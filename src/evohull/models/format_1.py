"""Model files of format 1, as format 2.

Format 1 kept the user's missing-value markers apart from the columns, where only the command line
applied them, and a model that was fitted in Python took text exactly as it came.
"""

from collections import defaultdict
from typing import Literal

from msgspec import structs

from evohull.models.column_record import field_of
from evohull.models.menu_record import checksum, parsed
from evohull.models.records import (
    VERSION,
    ColumnRecord,
    EnsembleRecord,
    FormatRecord,
    ModelFile,
    OriginRecord,
    Record,
    RulesRecord,
)
from evohull.rules.conditions import tests_in, values_in
from evohull.rules.inputs import implied_field
from evohull.rules.rule import Rule
from evohull.table.kinds import Kind, Value
from evohull.table.schema import Schema

# It was not recorded. With this share, an empty column is refused from twenty rows on.
_MISSING_SHARE = 0.5


class Origin1(Record):
    target: str
    weight: str | None = None
    missing: tuple[str, ...] = ()
    rest: str | None = None


class ModelFile1(ModelFile):
    version: Literal[1]
    origin: Origin1 | None  # type: ignore[assignment]
    model: RulesRecord | EnsembleRecord


def migrated(old: ModelFile1) -> ModelFile:
    markers, named = old.origin.missing if old.origin else (), _named_values(old.model)
    columns = [_column(column, markers, named[column.name]) for column in old.columns]
    origin = None
    if old.origin:
        weight = old.origin.weight
        weights = ColumnRecord(name=weight, kind=Kind.NUMBER) if weight else None
        origin = OriginRecord(target=old.origin.target, rest=old.origin.rest, weight=weights)
    model = old.model
    if isinstance(model, RulesRecord):
        model = _with_checksums(model, Schema(map(field_of, columns)))
    current = ModelFile(**structs.asdict(old))
    return structs.replace(current, version=VERSION, columns=columns, origin=origin, model=model)


def _named_values(model: RulesRecord | EnsembleRecord) -> dict[str, list[Value]]:
    named: dict[str, list[Value]] = defaultdict(list)
    if isinstance(model, EnsembleRecord):
        for part in filter(None, (feature.one_hot for feature in model.encoding)):
            named[part.name] += part.values
        return named
    for text in (*(rule.condition for rule in model.rules), *(text for text, _ in model.points)):
        for test in tests_in(parsed(text)):
            named[test.column] += values_in(test)
    return named


def _column(column: ColumnRecord, markers: tuple[str, ...], named: list[Value]) -> ColumnRecord:
    verbatim = implied_field(column.name, [*column.values, *named]).format.verbatim
    form = FormatRecord(missing=markers, verbatim=verbatim)
    return structs.replace(column, format=form, missing_share=_MISSING_SHARE)


def _with_checksums(model: RulesRecord, schema: Schema) -> RulesRecord:
    def checksum_of(text: str) -> str:
        return checksum(text, Rule(parsed(text), model.positive, schema=schema))

    rules = [structs.replace(rule, checksum=checksum_of(rule.condition)) for rule in model.rules]
    return structs.replace(model, rules=rules)
