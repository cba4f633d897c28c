"""A card read from text. Its lines are bands, terms in the rule language, and WITH clauses."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import filterfalse, pairwise
from typing import Any, NamedTuple

from lark import Lark, UnexpectedInput, v_args

from evohull.cards.bands import MISSING, OTHER, holds_at
from evohull.cards.text import RISK_HEADING
from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.limits import MAX_RULE_CHARACTERS
from evohull.rules.conditions import Among, Compare, Missing, Term
from evohull.rules.parse import GRAMMAR, Builder, parse_rule, whole_points
from evohull.rules.text import literal, one_line
from evohull.table.kinds import Value, kind_of
from evohull.table.schema import Schema

_BANDS = """
bands: name band ("|" band)*
?band: OPERATOR value ":" NUMBER         -> end_band
    | value NAME OPERATOR value ":" NUMBER -> middle_band
    | value ("," value)* ":" NUMBER      -> listed_band
    | "MISSING"i ":" NUMBER              -> missing_band
    | NAME ":" NUMBER                    -> other_band
"""
_QUOTED = "'[^']*'" + '|"[^"]*"'
# A line goes on inside quotes, and where the next one starts with a bar.
_LINE = re.compile(rf"[ \t]*#[^\n]*|(?:{_QUOTED}|\n\s*\||[^\n])+")
_HEADING = re.compile(rf"POINTS\s+FOR\s+((?:{_QUOTED}|\S)+?)\s+AGAINST\s+(.+)", re.I | re.S)
_OF_RISK_TABLE = re.compile(rf"{RISK_HEADING}.*|[^:]* 95% interval[^:]*|[^:]*% to [^:]*")
_ONE_CATEGORY = re.compile(r"""("[^"]*"|\w+)\s+('|TRUE\b|FALSE\b|missing\b).*""", re.I | re.S)
_TERM = re.compile(r"(.+):\s*([-+]?[0-9.]+)", re.S)


class ParsedCard(NamedTuple):
    terms: tuple[Term, ...]
    labels: tuple[Label, Label] | None
    schema: Schema


class _Range(NamedTuple):
    low: Any  # None where it is open
    high: Any
    points: int


class _Listed(NamedTuple):
    values: tuple[Value, ...] | str  # or MISSING, or OTHER
    points: int


def parse_card(text: str) -> ParsedCard:
    """The risk table is passed over, as it would not be true of an edited card."""
    if len(text) > MAX_RULE_CHARACTERS:
        raise EvohullError(f"The card is longer than {MAX_RULE_CHARACTERS:,} characters.")
    lines = (line for line in map(str.strip, _LINE.findall(text)) if line[:1] not in ("", "#"))
    terms: list[Term] = []
    labels, clauses = None, []
    banded: set[str] = set()
    for line in filterfalse(_OF_RISK_TABLE.fullmatch, lines):
        bare = re.sub(_QUOTED, "", line)
        if heading := _HEADING.fullmatch(line):
            labels = parse_rule("IF ALWAYS THEN {} ELSE {}".format(*heading.groups())).labels
        elif bare.upper().startswith("WITH ") and ":" not in bare:
            clauses.append(line)
        elif "|" in bare or _ONE_CATEGORY.fullmatch(line):
            name, steps = _parsed_bands(line)
            if name in banded:
                raise EvohullError(f"The card has two lines of bands for {name!r}.")
            banded.add(name)
            terms += steps
        elif term := _TERM.fullmatch(line):
            terms.append((parse_rule(term[1]).condition, whole_points(term[2])))
        else:
            raise _unreadable(line)
    everything = " OR ".join(f"({one_line(part)})" for part, _ in terms) or "NEVER"
    schema = parse_rule(" ".join([everything, *clauses])).schema
    return ParsedCard(tuple(term for term in terms if term[1]), labels, schema)


def _unreadable(line: str) -> EvohullError:
    return EvohullError(
        f"Cannot read the card's line {line[:60]!r}. Write bands, as in "
        '"age < 30: +2 | >= 30: 0", '
        'or a condition with its points, as in "age < 30 AND is_new = TRUE: +2". A card that was '
        "scaled cannot be read back."
    )


def _parsed_bands(line: str) -> tuple[str, list[Term]]:
    try:
        parsed: Any = _parser().parse(line)
    except UnexpectedInput:
        raise _unreadable(line) from None
    name, bands = parsed
    return name, list(_terms_of(name, bands))


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR + _BANDS, start="bands", parser="lalr", lexer="basic", transformer=_Bands())


@v_args(inline=True)
class _Bands(Builder):
    def bands(self, name: str, *bands: _Range | _Listed) -> tuple[object, ...]:
        return name, bands

    def end_band(self, operator: str, value: Value, points: str) -> _Range:
        if operator not in ("<", ">="):
            raise EvohullError(
                f"A band starts with < or >=, not {operator} {literal(value)}. For another bound, "
                'give the condition a line of its own, as in "urea > 7: +1".'
            )
        low, high = (None, value) if operator == "<" else (value, None)
        return _Range(low, high, whole_points(points))

    def middle_band(self, low: Value, word: str, operator: str, high: Value, points: str) -> _Range:
        if (word.lower(), operator) != ("to", "<"):
            raise EvohullError(f"Write a band as '6 to < 17', not with '{word} {operator}'.")
        return _Range(low, high, whole_points(points))

    def listed_band(self, *parts: Any) -> _Listed:
        return _Listed(parts[:-1], whole_points(parts[-1]))

    def missing_band(self, points: str) -> _Listed:
        return _Listed(MISSING, whole_points(points))

    def other_band(self, word: str, points: str) -> _Listed:
        if word.lower() != OTHER:
            raise EvohullError(f"Text goes in 'single quotes' on a card: {word}.")
        return _Listed(OTHER, whole_points(points))


def _terms_of(name: str, bands: tuple[_Range | _Listed, ...]) -> Iterator[Term]:
    ranges = [band for band in bands if isinstance(band, _Range)]
    listed = [band for band in bands if isinstance(band, _Listed)]
    words = [band.values for band in listed if isinstance(band.values, str)]
    values = [v for band in listed if isinstance(band.values, tuple) for v in band.values]
    if len({*words}) + len({*values}) < len(words + values):
        raise EvohullError(f"The card gives points twice to a value of {name!r}.")
    if len(set(map(kind_of, values))) > 1:
        raise EvohullError(f"The values listed for column {name!r} are of different kinds.")
    if ranges and (values or OTHER in words):
        raise EvohullError(f"The bands of {name!r} mix ranges with single values.")
    gap = next((band.points for band in listed if band.values == MISSING), 0)
    terms = [term for term in _present_terms(name, ranges, listed, values) if term[1]]
    yield from _with_gap(name, terms, gap, [*values, None, *(band.low for band in ranges)])


def _with_gap(name: str, terms: list[Term], gap: int, examples: list[Any]) -> list[Term]:
    """A gap with the points of some band passes that band's tests, which takes no further one."""
    tests = [(test, points) for test, points in terms if isinstance(test, Compare | Among)]
    for value in examples if gap and len(tests) == len(terms) else ():
        if sum(points for test, points in tests if holds_at(test, value)) == gap:
            return [(replace(test, or_missing=holds_at(test, value)), n) for test, n in tests]
    return [*terms, (Missing(name), gap)]


def _present_terms(
    name: str, ranges: list[_Range], listed: list[_Listed], values: list[Value]
) -> Iterator[Term]:
    if ranges:
        yield from _steps(name, ranges)
    for band in listed:
        if isinstance(band.values, tuple):
            yield Among(name, tuple(sorted(band.values))), band.points
        elif band.values == OTHER:
            others = Among(name, tuple(sorted(values)), negated=True)
            yield (others if values else Missing(name, negated=True)), band.points


def _steps(name: str, ranges: list[_Range]) -> Iterator[Term]:
    """Terms that add up to the ranges' points, outward from the range with the fewest."""
    cuts = [band.high for band in ranges[:-1]]
    is_whole = [band.low for band in ranges] == [None, *cuts] and ranges[-1].high is None
    is_whole = is_whole and None not in cuts and len(set(map(kind_of, cuts))) == 1
    if not is_whole or isinstance(cuts[0], str | bool) or cuts != sorted(set(cuts)):
        raise EvohullError(
            f"The bands of {name!r} must rise from '< a' to '>= z', each starting where the one "
            "before it ends."
        )
    fewest = min(ranges, key=lambda band: band.points)
    for place, (below, above) in enumerate(pairwise(ranges)):
        if place < ranges.index(fewest):
            yield Compare(name, "<", below.high), below.points - above.points
        else:
            yield Compare(name, ">=", below.high), above.points - below.points
    yield Missing(name, negated=True), fewest.points
