"""Names and values that differ only in how they are spelled."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from evohull.errors import LayoutError, suggestion

_IGNORED = re.compile(r"""[\s_"'\u2018\u2019\u201c\u201d\u200b\ufeff]+|\.$|(?<=\d)\.0+(?!\d)""")
_DASHES = re.compile(r"[\u2010-\u2015\u2212]")


def folded(text: str) -> str:
    """The same for two values that are most likely one.

    >>> folded("New  York.") == folded("new york"), folded("(30.0, 40.0]") == folded("(30, 40]")
    (True, True)
    >>> folded("d\\u2019Ivoire \\u2013 A") == folded("d'Ivoire - A")
    True
    """
    return _IGNORED.sub("", _DASHES.sub("-", unicodedata.normalize("NFKC", text).casefold()))


def near_twins(values: Iterable[str]) -> list[str]:
    """Two spellings of what looks like one value, if there are any."""
    first_seen: dict[str, str] = {}
    for value in values:
        if (first := first_seen.setdefault(folded(value), value)) != value:
            return [first, value]
    return []


def name_key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name).casefold())


def match_name(wanted: str, names: Sequence[str]) -> str:
    """The column that `wanted` means, whatever the case, spaces and punctuation."""
    if wanted in names:
        return wanted
    key = name_key(wanted)
    alike = [name for name in names if name_key(name) == key]
    if len(alike) != 1:
        raise LayoutError(f"The data has no column {wanted!r}. {suggestion(wanted, names)}")
    return alike[0]
