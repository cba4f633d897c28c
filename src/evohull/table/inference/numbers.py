"""The unit and the decimal mark of numbers that are written as text."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache

from evohull.errors import EvohullError, listing, reading_option
from evohull.table.cells import SPACES, number_pattern
from evohull.table.formats import Conventions, Format

_CURRENCY = "[A-Z]{0,2}[$€£¥₹₩₽₪]"
SYMBOL = re.compile(f"{_CURRENCY}|[%‰]|°[CF]?")
# Anything shaped like a number, with a sign or brackets and perhaps a unit before or after it.
QUANTITY = re.compile(
    rf"[-+−(]?(?P<before>{_CURRENCY}|[A-Z]{{3}}(?=[{SPACES}]))?[{SPACES}]?[-+−(]?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,']|[{SPACES}](?=[0-9]))*(?:[eE][-+]?[0-9]+)?|(?i:inf(?:inity)?))"
    rf"(?P<gap>[{SPACES}])?(?P<after>{SYMBOL.pattern}|[^\W\d_]{{1,8}}(?:/[^\W\d_]{{1,3}})?)?\)?"
)
_NUMBER = {mark: re.compile(f"{number_pattern(mark)}|(?i:inf(inity)?)") for mark in ".,"}
_ONES = str.maketrans("23456789", "1" * 8)
_POINT_CURRENCIES = ("$", "US$", "£", "¥", "₹")  # after these, 1,950 has a thousands separator
_MARKS = f".,'{SPACES}(−"  # that a database's own cast may not accept in a number


def unit_of(quantity: re.Match[str]) -> str:
    return quantity["before"] or quantity["after"] or ""


def decimal_marks(digits: str) -> str:
    """The decimal marks under which `digits` is a number.

    >>> [decimal_marks(text) for text in ("1.5", "1,5", "1,500", "1.500,5", "1.2.3")]
    ['.', ',', '.,', ',', '']
    """
    if digits.isdecimal():
        return ".,"
    return "".join(mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(digits))


def decimals_seen(texts: Iterable[str]) -> frozenset[str]:
    """The decimal marks of the numbers among `texts` that can be read only one way."""
    quantities = filter(None, map(QUANTITY.fullmatch, texts))
    return frozenset(decimal_marks(found["digits"]) for found in quantities) & {".", ","}


def number_format(
    name: str, values: Collection[str], known: Format | None, conventions: Conventions
) -> Format:
    """`known` is the model's format, when the column is read for a model."""
    quantities = list(filter(None, map(QUANTITY.fullmatch, values)))
    digits = [found["digits"] for found in quantities if not found["digits"].isdecimal()]
    if not conventions.decimals_seen and any(q["before"] in _POINT_CURRENCIES for q in quantities):
        conventions = replace(conventions, decimals_seen=frozenset("."))
    decimal = conventions.decimal or _decimal_mark(name, digits, known, conventions)
    used = set("".join(found[0] for found in quantities))
    marks = "".join(mark for mark in _MARKS if mark in used and mark != decimal)
    whole = decimal == "," and "." in used and "," not in used
    unit = known.unit if known else _unit(name, Counter(map(unit_of, quantities)))
    return replace(known or Format(), unit=unit, decimal=decimal, whole=whole, marks_seen=marks)


def _unit(name: str, units: Counter[str]) -> str:
    """A word on just a few of the numbers is no unit, so those cells are refused as strays."""
    n_values = units.total()
    del units[""]
    if len(symbols := list(filter(SYMBOL.fullmatch, units))) > 1:
        raise mixed_units(name, symbols)
    return next((u for u, n in units.most_common() if u in symbols or 2 * n > n_values), "")


def mixed_units(name: str, units: Iterable[str]) -> EvohullError:
    return EvohullError(
        f"Column {name!r} holds numbers in several units: {listing(units)}. Convert them to one, "
        f"or read them as categories with {reading_option('category', [name])}."
    )


def _decimal_mark(
    name: str, digits: list[str], known: Format | None, conventions: Conventions
) -> str:
    """From the column's own numbers if any can be read only one way, or else from elsewhere."""
    shapes = [text.translate(_ONES) for text in digits]  # far fewer than the numbers
    marks = list(map(cache(decimal_marks), shapes))
    n_points, n_commas = marks.count("."), marks.count(",")
    if n_points or n_commas:
        return "." if n_points >= n_commas else ","
    elsewhere, remembered = conventions.decimals_seen, _remembered(known)
    doubtful = [text for text, fit in zip(digits, marks, strict=True) if fit and {*".,"} & {*text}]
    if not doubtful:
        return remembered or ("," if conventions.has_semicolons and "," in elsewhere else ".")
    if remembered and (remembered in elsewhere or not elsewhere):
        return remembered
    if "." in doubtful[0] and not conventions.has_semicolons:
        if "," not in elsewhere and remembered != ",":
            return "."
    elif len(elsewhere) == 1:
        return min(elsewhere)
    raise EvohullError(
        f"The number {doubtful[0]!r} in column {name!r} can be read two ways. Give the decimal "
        f"mark: {reading_option('decimal', '.')} or {reading_option('decimal', ',')}."
    )


def _remembered(known: Format | None) -> str | None:
    """The model's decimal mark, if training showed it or was told it."""
    return known.decimal if known and (known.decimal == "," or "," in known.marks_seen) else None
