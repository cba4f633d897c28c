"""How one cell is read. Each reader gives None for a missing value, and raises ValueError.

`Rule.to_python` copies from this file whatever a rule needs, so that the exported function reads
cells as the library does. So it may use only the standard library, and no names of evohull's.
"""

import re
import unicodedata
from collections.abc import Container
from datetime import UTC, date, datetime, time
from hashlib import md5
from numbers import Number
from typing import Any

PADDING = " \t\r\n\xa0"
BLANKS = ("", "?")
# NA is also a country code, so these mean missing only among numbers, dates, times and Booleans.
MISSING_WORDS = ("na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", ".")
TRUE_WORDS = ("true", "t", "yes", "y", "1", "1.0")
FALSE_WORDS = ("false", "f", "no", "n", "0", "0.0")
SPACES = " \xa0\u202f"


def is_null(value: Any) -> bool:
    """True for None, NaN, NaT and pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:
        return True


def is_missing(value: Any, markers: Container[object] = ()) -> bool:
    """Whether a cell that should hold a number, date, time or Boolean is missing."""
    if not isinstance(value, str):
        return is_null(value)
    text = value.strip(PADDING)
    return text in BLANKS or text in markers or text.lower() in MISSING_WORDS


def read_text(value: Any, markers: Container[object] = (), verbatim: bool = False) -> str | None:
    """Text without padding, and with accents joined to their letters."""
    if not isinstance(value, str):
        if is_null(value):
            return None
        if isinstance(value, (Number, date, time)):
            raise ValueError(f"{value!r} is not text")
    if verbatim:
        return str(value)
    text = str(value).strip(PADDING)
    if unicodedata.is_normalized("NFD", text):
        text = unicodedata.normalize("NFC", text)
    return None if text in BLANKS or text in markers else text


def read_any(value: Any, markers: Container[object] = ()) -> Any:
    """A value of unknown kind, for a test that only asks whether it is missing."""
    if isinstance(value, str):
        value = read_text(value, markers)
        return None if value in ("nan", "NaN") else value
    return None if is_null(value) or value in markers else value


def read_number(value: Any, markers: Container[object] = ()) -> float | None:
    """A number, or text such as -1234.5."""
    if type(value) not in (float, int) and is_missing(value, markers):
        return None
    number = float(value)
    return None if number != number or number in markers else number


def number_pattern(decimal: str) -> str:
    """A regular expression for a number that may have its thousands separated."""
    separator = "[" + ("," if decimal == "." else ".") + SPACES + "']"
    whole = "([0-9]+|[1-9][0-9]{0,2}(" + separator + "[0-9]{2})*(" + separator + "[0-9]{3})+)"
    return f"[-+]?({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?"


def read_formatted_number(
    value: Any,
    markers: Container[object] = (),
    decimal: str = ".",
    unit: str = "",
    whole: bool = False,
) -> float | None:
    """A number, or text such as $1,234.50, 1.234,5 or (12), which is negative."""
    if not isinstance(value, str) or is_missing(value, markers):
        if whole and not is_missing(value, markers) and value % 1:
            raise ValueError(f"{value!r} should be whole: was a thousands separator misread?")
        return read_number(value, markers)
    text = value.strip(PADDING).replace("\u2212", "-")
    text = re.sub(f"[{SPACES}]?{re.escape(unit)}[{SPACES}]?", "", text, count=1) if unit else text
    text = "-" + text[1:-1] if text.startswith("(") and text.endswith(")") else text
    if re.fullmatch(number_pattern(decimal), text):
        text = re.sub(f"[^-+0-9eE{decimal}]", "", text).replace(",", ".")
    elif "inf" not in text.lower():
        raise ValueError(f"{value!r} is not a number")
    return read_number(float(text), markers)


def read_boolean(value: Any, markers: Container[object] = ()) -> bool | None:
    """True or False, 1 or 0, or a word for one of them."""
    if is_missing(value, markers) or value in markers:
        return None
    word = str(value).strip(PADDING).lower()
    if word not in TRUE_WORDS + FALSE_WORDS:
        raise ValueError(f"{value!r} is not true or false")
    return word in TRUE_WORDS


def read_date(
    value: Any, markers: Container[object] = (), pattern: str = "", last_year: int | None = None
) -> datetime | None:
    """A moment in UTC, from a date, from ISO text, or from text in a `strptime` pattern."""
    if is_missing(value, markers):
        return None
    text = str(value).strip(PADDING).removesuffix(" UTC")
    if re.match(r"\d{4}-\d\d-\d\d", text) and not pattern.startswith("%Y-%d"):
        moment = datetime.fromisoformat(text)
        if last_year and moment.year > last_year and not isinstance(value, str):
            raise ValueError(f"{text} is after {last_year}: was a two-digit year misread?")
    else:
        moment = datetime.strptime(text, pattern or "%Y-%m-%d")
        if last_year:
            moment = moment.replace(year=last_year - (last_year - moment.year) % 100)
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return None if moment in markers else moment


def read_time(value: Any, markers: Container[object] = ()) -> time | None:
    """A time of day, or text such as 18:30 or 6:30:15 PM."""
    if is_missing(value, markers):
        return None
    text = str(value).strip(PADDING).upper()
    found = re.fullmatch(r"(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?([AP]M)?", text)
    if not found or (found[3] and int(found[1]) > 12):
        raise ValueError(f"{value!r} is not a time of day")
    hour = int(found[1]) % 12 + 12 * (found[3] == "PM") if found[3] else int(found[1])
    clock = time.fromisoformat(f"{hour:02}{found[2]}")
    return None if clock in markers else clock


def digest(value: Any) -> str:
    """The MD5 digest of an id, which is text or a whole number."""
    text = value if isinstance(value, str) else str(int(value))
    return md5(text.encode(), usedforsecurity=False).hexdigest()
