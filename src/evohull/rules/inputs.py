"""The columns that some conditions read, and how each must be cleaned."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from evohull.arrays import TableLike
from evohull.errors import EvohullError
from evohull.rules.conditions import Condition, Lottery, tests_in, values_in
from evohull.table.cells import read_text
from evohull.table.checks import check_column
from evohull.table.kinds import Kind, Value, kind_of
from evohull.table.schema import Field, Schema
from evohull.table.table import Table, as_table


@dataclass(frozen=True, eq=False)
class Inputs:
    fields: Mapping[str, Field]
    named: Mapping[str, frozenset[Value]]  # the constants that each column is compared with
    order: tuple[str, ...]  # of the columns of a table that has no names

    @classmethod
    def of(cls, conditions: Iterable[Condition], schema: Schema) -> "Inputs":
        values: dict[str, list[Value]] = defaultdict(list)
        tested = set()
        for test in (test for condition in conditions for test in tests_in(condition)):
            values[test.column] += values_in(test)
            if not isinstance(test, Lottery):
                tested.add(test.column)
        fields = {
            name: _field(name, named, schema.get(name)) if name in tested else Field(name, None)
            for name, named in values.items()
        }
        return cls(fields, {name: frozenset(named) for name, named in values.items()}, schema.order)

    @classmethod
    def of_columns(cls, names: Iterable[str], schema: Schema) -> "Inputs":
        fields = {name: schema[name] for name in names}
        return cls(fields, dict.fromkeys(fields, frozenset()), schema.order)

    def joined(self, other: "Inputs") -> "Inputs":
        named = {**self.named, **other.named}
        named |= {
            name: self.named[name] | other.named[name] for name in self.named.keys() & other.named
        }
        return Inputs({**self.fields, **other.fields}, named, self.order)

    def read(self, X: TableLike) -> Table:
        """The cleaned columns, once they are checked against what the fit saw."""
        given = as_table(X, self.order)
        table = given.read_as(self.fields.values())
        if not given.is_checked:
            for name, field in self.fields.items():
                check_column(table.column(name), field, self.named[name])
        return table


def implied_field(name: str, values: Iterable[Value]) -> Field:
    """What a written rule says of a column just by the constants that it compares it with."""
    listed = list(values)
    kinds = set(map(kind_of, listed))
    if len(kinds) > 1 and not all(kind.is_numeric for kind in kinds):
        raise EvohullError(f"The rule compares column {name!r} with values of two kinds.")
    field = Field(name, Kind.NUMBER if len(kinds) > 1 else next(iter(kinds), None))
    # A rule that names ' a' or '?' cannot mean the text to be trimmed, or '?' to be missing.
    if field.kind is Kind.TEXT and any(read_text(value) != value for value in listed):
        return replace(field, format=replace(field.format, verbatim=True))
    return field


def _field(name: str, values: list[Value], known: Field | None) -> Field:
    implied = implied_field(name, values)
    if known is None:
        return implied
    if known.kind is None:
        return replace(implied, format=replace(implied.format, missing=known.format.missing))
    if implied.kind and not implied.kind.compares_with(known.kind):
        cure = " Put the value in 'single quotes'." * (known.kind is Kind.TEXT)
        raise EvohullError(
            f"The rule compares {known.kind} column {name!r} with {values[0]!r}.{cure}"
        )
    return known
