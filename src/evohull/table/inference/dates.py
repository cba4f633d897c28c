"""The pattern of dates that are written as text, and the century of two-digit years."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date, datetime

from evohull.errors import EvohullError, reading_option
from evohull.table.cells import read_date
from evohull.table.formats import Conventions, Format

_NAME = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}"
_MONTH, _YEAR = "(0?[1-9]|1[0-2])", r"[12]\d{3}"
DATE_LIKE = re.compile(
    rf"""
    ((?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
    (   \d{{4}} [-/.] \d\d? [-/.] \d\d?
      | \d\d? [-/.] \d\d? [-/.] (\d\d){{1,2}}
      | \d{{1,4}} (st|nd|rd|th|\.)? [-/.\ ]? {_NAME} [-/.,\ ]{{0,2}} \d{{2,4}}
      | \d\d?\.?\ [^\W\d]{{3,9}}\.?\ {_YEAR}
      | {_NAME} [-/.\ ]+ \d\d? (st|nd|rd|th)? [-/,\ ]+ \d{{2,4}}
    ) ([T\ ,:].*)?
    | {_NAME} [-/\ ']? (\d\d){{1,2}} | {_YEAR} [-/\ ] {_NAME}
    | {_YEAR} [-/M] {_MONTH} | {_MONTH} [-/] {_YEAR}
    | {_YEAR} [-\ ]? (Q[1-4] | W\d\d) | Q[1-4] [-/\ ]? {_YEAR}
    """,
    re.VERBOSE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d.*")
_ZONE = re.compile(r".*:\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)")
_DAYS = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%m{mark}%{year}" for mark in "/.-" for year in "Yy"),
    *(f"%m{mark}%d{mark}%{year}" for mark in "/-" for year in "Yy"),
    *(f"%d{s}%{month}{s}%{year}" for s in (" ", "-", "/", "") for month in "bB" for year in "Yy"),
    *(f"%{month} %d{comma} %Y" for month in "bB" for comma in (",", "")),
]
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_MONTHS = [
    *(f"%Y{mark}%m" for mark in "-/M"),
    *(f"%m{mark}%Y" for mark in "-/"),
    *(f"%{month}{mark}%Y" for month in "bB" for mark in ("-", " ", "/", "")),
    *(f"%Y{mark}%b" for mark in "- "),
]
_PATTERNS = [*(day + clock for day in _DAYS for clock in _CLOCKS), *_MONTHS]
_MONTH_AND_TWO_DIGITS = re.compile(rf"{_NAME}([- ])\d\d")
_FIRST_TRIED = 500  # values that patterns are ranked on, before a tie is settled on all
_YEARS_AHEAD = 10  # a two-digit year further ahead than this may well be of the last century


def parsed(text: str, pattern: str, last_year: int | None = None) -> datetime | None:
    try:
        return read_date(text, (), pattern, last_year)
    except (ValueError, re.error):
        return None


def spread(values: Sequence[str], count: int = _FIRST_TRIED) -> Sequence[str]:
    """About `count` of the values, from all parts of the list."""
    return values[:: 1 + len(values) // count]


def date_format(
    name: str, values: Collection[str], known: Format | None, conventions: Conventions
) -> Format:
    """`known` is the model's format, when the column is read for a model."""
    known = known or Format()
    marks = "+" if any(map(_ZONE.fullmatch, values)) else ""
    others = [value for value in values if not _ISO.fullmatch(value)]
    pattern = _pattern(name, others, known.pattern, conventions.date_format) if others else ""
    if (conventions.date_format or "").startswith("%Y-%d"):  # which looks like ISO
        pattern = conventions.date_format or ""
    last_year = None
    if "%y" in pattern:
        last_year = conventions.last_year or known.last_year
        if last_year is None:
            _check_century(name, others, pattern)
    return replace(known, pattern=pattern, last_year=last_year, marks_seen=marks)


def _pattern(name: str, values: list[str], remembered: str, given: str | None) -> str:
    """The user's pattern, the model's, or the one that reads the most values."""
    if given and any(parsed(value, given) for value in spread(values)):
        return given
    dated = list(filter(DATE_LIKE.fullmatch, values))
    if remembered and all(parsed(value, remembered) for value in dated):
        return remembered
    if not dated:
        return ""  # they are strays, and are refused as such
    patterns = [p for p in _PATTERNS if any(parsed(value, p) for value in spread(dated, 5))]
    if not patterns:
        short = _MONTH_AND_TWO_DIGITS.fullmatch(dated[0])
        example = f"%b{short[1]}%y" if short else "%d/%m/%Y"
        raise EvohullError(
            f"Column {name!r} holds {dated[0]!r}. If that is a date, describe it, as with "
            f"{reading_option('date_format', example)}. If not, read it as categories with "
            f"{reading_option('category', [name])}."
        )
    for tried in (spread(dated), dated):
        best, *rivals = patterns = _best_patterns(patterns, tried)
        if not rivals:
            return best
    raise EvohullError(
        f"The dates in column {name!r}, such as {dated[0]!r}, can be read two ways. Use "
        f"{reading_option('date_format', best)} or {reading_option('date_format', rivals[0])}."
    )


def _best_patterns(patterns: list[str], values: Sequence[str]) -> list[str]:
    """Those that read the most values: just the first, if they all read them alike."""
    readings = {pattern: [parsed(value, pattern) for value in values] for pattern in patterns}
    fewest = min(reading.count(None) for reading in readings.values())
    best = [pattern for pattern in patterns if readings[pattern].count(None) == fewest]
    # 01/01/2024 reads alike both ways, but the model will meet other days.
    is_swap = len({pattern[:2] for pattern in best} & {"%d", "%m"}) == 2
    return best if is_swap or any(readings[p] != readings[best[0]] for p in best) else best[:1]


def _check_century(name: str, values: list[str], pattern: str) -> None:
    """Without a last year, 69 to 99 are taken as 19xx and the rest as 20xx, as strptime does."""
    this_year = date.today().year
    for value in values:
        if (moment := parsed(value, pattern)) and moment.year > this_year + _YEARS_AHEAD:
            raise EvohullError(
                f"In column {name!r}, {value!r} could be in {moment.year - 100} or in "
                f"{moment.year}. Give the latest year that the dates can have: "
                f"{reading_option('last_year', this_year)} if they are past, or "
                f"{reading_option('last_year', 2068)}."
            )
