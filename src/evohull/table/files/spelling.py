"""What kind of value a column of text holds, and how this file spells numbers and dates."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from evohull.errors import EvohullError
from evohull.table.column import Kind

MISSING_TEXT = ("", "?")
# `NA` is a country code, so these mean missing only among numbers, dates and Booleans.
MISSING_VALUE = ("na", "n/a", "#n/a", "nan", "nat", "null", "none")
ISO = "iso"
_FEW_VALUES = 20


def number_pattern(decimal: str) -> str:
    """For Python and for DuckDB alike."""
    grouping = "[, \u00a0\u202f']" if decimal == "." else "[. \u00a0\u202f']"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{grouping}[0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return rf"[-+]?(?:{digits}(?:[eE][-+]?[0-9]+)?|(?i:inf(?:inity)?))"


_NUMBER = {decimal: re.compile(number_pattern(decimal)) for decimal in ".,"}
_WITH_UNIT = re.compile(
    r"[-+]?[$€£¥] ?[-+]?[\d.,]+|[-+]?[\d.,]+ ?[%$€£¥]|[-+]?[\d.,]+ [^\d\s]{1,8}"
)
_ZERO_LED = re.compile(r"0[0-9]+")
_DATE_LIKE = re.compile(r"\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{1,4}\b.*|\w+ \d\d?, \d{4}.*")
_DAYS = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%m{mark}%{year}" for mark in "/.-" for year in "Yy"),
    *(f"%m{mark}%d{mark}%{year}" for mark in "/-" for year in "Yy"),
    *(f"%d{mark}%{month}{mark}%{year}" for mark in " -" for month in "bB" for year in "Yy"),
    "%b %d, %Y",
    "%B %d, %Y",
]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def without_missing(values: Counter[str]) -> Counter[str]:
    return Counter({v: n for v, n in values.items() if v.lower() not in MISSING_VALUE})


def kind_of_text(name: str, values: Counter[str]) -> Kind:
    """A column that is mostly numbers or dates is that, so its stray words become errors."""
    present = without_missing(values)
    if not present:
        return Kind.TEXT if values else Kind.NUMBER
    if {value.lower() for value in present} <= {"true", "false"}:
        return Kind.BOOLEAN
    if any(map(_ZERO_LED.fullmatch, present)):
        return Kind.TEXT
    if _mostly(present, *_NUMBER.values()):
        return Kind.NUMBER
    if _mostly(present, _DATE_LIKE):
        return Kind.DATE
    if len(present) > _FEW_VALUES and _mostly(present, _WITH_UNIT):
        raise EvohullError(
            f"Column {name!r} holds numbers with a unit, such as {next(iter(present))!r}. Remove "
            f"the unit, or read them as categories with --category."
        )
    return Kind.TEXT


def decimal_mark(
    name: str, values: Iterable[str], others: Iterable[str], separator: str | None
) -> str:
    """From the column's values that read only one way. If all read two ways, from the file's."""
    values = [value for value in values if not value.isdigit()]
    own = Counter(map(_marks, values))
    if own["."] or own[","]:
        return "." if own["."] >= own[","] else ","
    doubtful = next((v for v in values if _marks(v) == ".," and ("." in v or "," in v)), None)
    if doubtful is None:  # only whole numbers so far
        return "," if separator == ";" and "," in set(map(_marks, others)) else "."
    elsewhere = set(map(_marks, others)) & {".", ","}
    is_ordinary = "." in doubtful and separator != ";"
    if is_ordinary and "," not in elsewhere:
        return "."
    if not is_ordinary and len(elsewhere) == 1:
        return elsewhere.pop()
    raise EvohullError(
        f"The number {doubtful!r} in column {name!r} can be read two ways. Give the decimal mark: "
        "--decimal . or --decimal ,"
    )


def _marks(value: str) -> str:
    """The decimal marks under which `value` is a number."""
    return "".join(mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(value))


def date_format(name: str, values: Iterable[str]) -> str:
    """The format that reads the most of `values`. It is an error if two read them differently."""
    dated = [value for value in values if _DATE_LIKE.fullmatch(value)]
    if all(_reads(value, ISO) for value in dated):
        return ISO
    formats = [d + t for d in _DAYS for t in _TIMES if any(_reads(v, d + t) for v in dated[:3])]
    readings = {form: [_reads(value, form) for value in dated] for form in formats}
    ranked = sorted(readings, key=lambda form: readings[form].count(None))
    if not ranked:
        raise EvohullError(
            f"Column {name!r} holds {dated[0]!r}. If that is a date, describe it with "
            "--date-format, as in '%d/%m/%Y'. If not, read the column with --category."
        )
    for rival in ranked[1:]:
        best, other = readings[ranked[0]], readings[rival]
        if other != best and other.count(None) == best.count(None):
            raise EvohullError(
                f"The dates in column {name!r}, such as {dated[0]!r}, can be read two ways. "
                f"Use --date-format '{ranked[0]}' or --date-format '{rival}'."
            )
    return ranked[0]


def _reads(value: str, form: str) -> datetime | None:
    try:
        return datetime.fromisoformat(value) if form == ISO else datetime.strptime(value, form)
    except ValueError:
        return None


def _mostly(values: Counter[str], *patterns: re.Pattern[str]) -> bool:
    matching = sum(n for v, n in values.items() if any(p.fullmatch(v) for p in patterns))
    return 2 * matching > values.total()
