"""Whether a column of text holds numbers, dates, times, Booleans or categories.

A column that is mostly of one kind is taken to be that, so its other cells are refused by name.
Left as categories, it would lose its order without a word.
"""

import re
from collections import Counter
from collections.abc import Callable

from evohull.errors import EvohullError, reading_option
from evohull.table.cells import MISSING_WORDS
from evohull.table.formats import Conventions
from evohull.table.inference import dates, numbers
from evohull.table.kinds import FEW_VALUES, Kind

ZERO_PADDED = re.compile(r"0[0-9]+")
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.0)?")
_CLOCK = re.compile(r"\d{1,3}:[0-5]\d(:[0-5]\d(\.\d+)?)? ?([AaPp][Mm])?")
_BAND = re.compile(r"[<>≤≥]=? ?\d.*|\d+ ?(\+|more|or more|plus).*|\d+ ?(-|–|to) ?\d+.*")
_SCALED = re.compile(r"[-+]?[$€£¥]?[0-9.,]+ ?([kKM]|bn)|[0-9.,]+-")
_SEVERAL = 5  # different numbers, dates or times, which no short list of categories would have
_MOST_UNITS = 3  # more suffixes than this are part of a code, as in 12345X


def kind_of_text(name: str, values: Counter[str], conventions: Conventions) -> Kind:
    """`values` are trimmed, and without blanks and the user's markers."""
    present = Counter({v: n for v, n in values.items() if v.lower() not in MISSING_WORDS})
    if not present:
        return Kind.TEXT if values else Kind.NUMBER
    if len(present) <= FEW_VALUES and {value.lower() for value in present} <= {"true", "false"}:
        return Kind.BOOLEAN
    # Of very many different values, some from every part say what the rest are.
    judged = Counter({value: present[value] for value in dates.spread(list(present), 2000)})
    pattern = conventions.date_format
    if pattern and _mostly(judged, lambda value: dates.parsed(value, pattern)):
        return Kind.DATE
    if _mostly(judged, dates.DATE_LIKE.fullmatch):
        return Kind.DATE
    if _mostly(judged, _CLOCK.fullmatch):
        return Kind.TIME
    is_number = _holds_numbers(name, judged) and not any(map(ZERO_PADDED.fullmatch, present))
    return Kind.NUMBER if is_number else Kind.TEXT


def kind_of_categories(values: Counter[str]) -> Kind:
    """For a column to be read as categories: codes if all are whole numbers, or else text."""
    present = [value for value in values if value.lower() not in MISSING_WORDS]
    if {value.lower() for value in present} == {"true", "false"}:
        return Kind.BOOLEAN
    return Kind.CODE if present and all(map(_WHOLE.fullmatch, present)) else Kind.TEXT


def _holds_numbers(name: str, values: Counter[str]) -> bool:
    is_few = len(values) <= FEW_VALUES
    if is_few and any(map(_BAND.fullmatch, values)):  # categories such as 0, 1, 2, 3+
        return False
    quantities = [
        found
        for found in map(numbers.QUANTITY.fullmatch, values)
        if found and numbers.decimal_marks(found["digits"])
    ]
    units = Counter(filter(None, map(numbers.unit_of, quantities)))
    is_one_unit = len(units) == 1
    accepted = {
        found[0]
        for found in quantities
        if not (unit := numbers.unit_of(found))
        or numbers.SYMBOL.fullmatch(unit)
        or (is_one_unit and bool(found["gap"] or found["before"] or len(values) > _SEVERAL))
    }
    if _mostly(values, accepted.__contains__):
        return True
    shaped = {found[0] for found in quantities}
    if not is_few and len(units) <= _MOST_UNITS and _mostly(values, shaped.__contains__):
        raise numbers.mixed_units(name, units)
    if not is_few and _mostly(values, lambda value: value in accepted or _SCALED.fullmatch(value)):
        example = next(filter(_SCALED.fullmatch, values))
        raise EvohullError(
            f"Column {name!r} holds numbers such as {example!r}. Write them out in full, or read "
            f"them as categories with {reading_option('category', [name])}."
        )
    return False


def _mostly(values: Counter[str], matches: Callable[[str], object]) -> bool:
    """True of most cells or, as where a word stands for most gaps, of most different values."""
    counts = [count for value, count in values.items() if matches(value)]
    is_most_values = len(counts) >= _SEVERAL and len(counts) > 2 * (len(values) - len(counts))
    return is_most_values or 2 * sum(counts) > values.total()
