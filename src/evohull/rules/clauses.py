"""The WITH lines under a rule, which say how its columns are written.

    WITH '-999' AS MISSING
    WITH '0' AS MISSING IN pulse
    WITH rate AS NUMBER (unit '%', decimal ',')

Only what cannot be told from the rule's tests and from a value itself is stated.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from evohull.errors import EvohullError, suggestion
from evohull.rules.inputs import Inputs, implied_field
from evohull.rules.text import column_name, literal
from evohull.table.formats import PLAIN, Format
from evohull.table.kinds import Kind
from evohull.table.schema import Field, Schema

# For each kind, its settings as they are printed: the attribute of `Format`, and the value's type.
_SETTINGS: dict[Kind, dict[str, tuple[str, type]]] = {
    Kind.NUMBER: {"unit": ("unit", str), "decimal": ("decimal", str), "whole": ("whole", bool)},
    Kind.DATE: {"format": ("pattern", str), "last_year": ("last_year", int)},
    Kind.TEXT: {"verbatim": ("verbatim", bool)},
    Kind.BOOLEAN: {},
    Kind.TIME: {},
}


class Clause(NamedTuple):
    """One line as it is parsed. `kind` is None where `subjects` are markers, not columns."""

    subjects: Sequence[str]
    kind: str | None
    settings: dict[str, Any]


def clause_lines(inputs: Inputs) -> tuple[str, ...]:
    tested = [field for field in inputs.fields.values() if field != Field(field.name, None)]
    lines = list(_marker_lines(tested))
    by_reading = defaultdict(list)
    for field in sorted(tested, key=lambda field: field.name):
        if _needs_stating(field, implied_field(field.name, inputs.named[field.name])):
            by_reading[_reading(field)].append(column_name(field.name))
    return (*lines, *(f"WITH {', '.join(names)} AS {text}" for text, names in by_reading.items()))


def _marker_lines(fields: Sequence[Field]) -> Iterator[str]:
    by_columns = defaultdict(list)
    for marker in dict.fromkeys(marker for field in fields for marker in field.format.missing):
        names = sorted(field.name for field in fields if marker in field.format.missing)
        where = f" IN {', '.join(map(column_name, names))}" * (len(names) < len(fields))
        by_columns[where].append(literal(marker))
    return (f"WITH {', '.join(markers)} AS MISSING{where}" for where, markers in by_columns.items())


def schema_of(clauses: Iterable[Clause], columns: Iterable[str]) -> Schema:
    """What the clauses say of a rule's `columns`."""
    fields = {name: Field(name, None) for name in columns}
    markers: dict[str, dict[str, None]] = defaultdict(dict)
    for subjects, kind, settings in clauses:
        for name in subjects if kind else settings["columns"] or list(fields):
            if name not in fields:
                raise EvohullError(f"The rule does not test {name!r}. {suggestion(name, fields)}")
            if kind is None:
                markers[name] |= dict.fromkeys(subjects)
            else:
                fields[name] = Field(name, *_kind_and_format(kind.lower(), settings))
    return Schema(
        replace(field, format=replace(field.format, missing=tuple(markers[name])))
        for name, field in fields.items()
    )


def _needs_stating(field: Field, implied: Field) -> bool:
    if replace(field.format, missing=()) != implied.format:
        return True
    if implied.kind is not None or field.kind is None:
        return False
    # Only IS MISSING is asked, and whether NA or nan is missing depends on the kind.
    if field.kind is Kind.TEXT:
        return not {"nan", "NaN"}.isdisjoint(field.values)
    return bool(field.format.missing or set(field.format.missing_seen) - {"", "?"})


def _reading(field: Field) -> str:
    kind = Kind.NUMBER if field.kind in (Kind.CODE, None) else field.kind
    assert kind is not None
    settings = []
    for word, (attribute, _) in _SETTINGS[kind].items():
        if (value := getattr(field.format, attribute)) != getattr(PLAIN, attribute):
            settings.append(word if value is True else f"{word} {literal(value)}")
    return kind.upper() + f" ({', '.join(settings)})" * bool(settings)


def _kind_and_format(word: str, settings: dict[str, Any]) -> tuple[Kind, Format]:
    if word not in _SETTINGS:
        raise EvohullError(f"A column cannot be read AS {word}. {suggestion(word, _SETTINGS)}")
    known = _SETTINGS[Kind(word)]
    given: dict[str, Any] = {}
    for name, value in settings.items():
        attribute, wanted = known.get(name, ("", None))
        if type(value) is not wanted:
            raise EvohullError(f"AS {word.upper()} has no setting {name} that can be {value!r}.")
        given[attribute] = value
    return Kind(word), Format(**given)
