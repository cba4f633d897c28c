"""How a column's values are written: its missing-value markers, unit, decimal mark and dates."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, assert_never

from evohull.errors import EvohullError
from evohull.table import cells
from evohull.table.kinds import Kind
from evohull.table.spelling import name_key


@dataclass(frozen=True, kw_only=True)
class Format:
    """Part of the model: it is printed with a rule, saved with it, and applied by every export."""

    missing: tuple[str, ...] = ()  # the user's markers, besides those that always mean missing
    unit: str = ""
    decimal: str = "."
    whole: bool = False  # only whole numbers such as 1.500, which most loaders take for 1.5
    pattern: str = ""  # of dates, for strptime; empty for ISO
    last_year: int | None = None  # the latest that a two-digit year can mean
    verbatim: bool = False  # text is not trimmed, and "" and "?" are ordinary values
    # The last two change no value, and are not printed. They say what SQL must be ready for.
    missing_seen: tuple[str, ...] = field(default=(), compare=False)
    # Separators and signs. A tab stands for padding, and + for time zones.
    marks_seen: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if self.decimal not in (".", ",") or not 1000 <= (self.last_year or 1000) <= 9999:
            raise EvohullError("The decimal mark must be . or , and a last year have four digits.")

    @property
    def is_plain_number(self) -> bool:
        return not (self.unit or self.marks_seen.strip("\t")) and self.decimal == "."


PLAIN = Format()


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """What holds for a whole table: what the user said of it, and what its other columns show."""

    missing: tuple[str, ...] = ()
    own_missing: tuple[tuple[str, str], ...] = ()  # a column's `name_key`, and a marker of its own
    decimal: str | None = None
    date_format: str | None = None
    last_year: int | None = None
    decimals_seen: frozenset[str] = frozenset()  # in numbers that can be read only one way
    has_semicolons: bool = False  # between fields, as where the decimal mark is a comma

    def markers(self, column: str) -> tuple[str, ...]:
        own = (marker for key, marker in self.own_missing if key == name_key(column))
        return (*self.missing, *own)


class Reader(NamedTuple):
    """A function of `cells`, with the arguments that make it read one column."""

    function: Callable[..., Any]
    arguments: dict[str, Any]

    @classmethod
    def of(cls, kind: Kind | None, form: Format) -> "Reader":
        function, arguments = _function_for(kind, form)
        markers = (*form.missing, *marker_values(kind, form))
        arguments = {"markers": markers, **arguments}
        return cls(function, {name: value for name, value in arguments.items() if value})

    @property
    def read(self) -> Callable[[Any], Any]:
        return partial(self.function, **self.arguments)


def marker_values(kind: Kind | None, form: Format) -> tuple[Any, ...]:
    """The markers that are values of this kind. -999 marks a gap however it is spelled."""
    if kind is Kind.TEXT:
        return ()
    function, arguments = _function_for(Kind.NUMBER if kind in (None, Kind.BOOLEAN) else kind, form)
    values = []
    for marker in form.missing:
        with suppress(ValueError):
            values.append(function(marker, **arguments))
    return tuple(value for value in values if value is not None)


def _function_for(kind: Kind | None, form: Format) -> tuple[Callable[..., Any], dict[str, Any]]:
    match kind:
        case None:
            return cells.read_any, {}
        case Kind.TEXT:
            return cells.read_text, {"verbatim": form.verbatim}
        case Kind.BOOLEAN:
            return cells.read_boolean, {}
        case Kind.TIME:
            return cells.read_time, {}
        case Kind.DATE:
            return cells.read_date, {"pattern": form.pattern, "last_year": form.last_year}
        case Kind.NUMBER | Kind.CODE:
            if form.is_plain_number:
                return cells.read_number, {}
            written = {"decimal": form.decimal, "unit": form.unit, "whole": form.whole}
            return cells.read_formatted_number, written
        case _:
            assert_never(kind)
