"""What evohull raises when the input, not the program, is at fault."""

from collections.abc import Iterable
from difflib import get_close_matches


class EvohullError(ValueError):
    """Bad data, a bad setting or a bad file. The message names the cause."""


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence that points to the name most like `wanted`, or lists the first few."""
    by_folded = {name.casefold(): name for name in known}
    for nearest in get_close_matches(wanted.casefold(), by_folded, n=1, cutoff=0.5):
        return f"Did you mean {by_folded[nearest]!r}?"
    return f"There are: {listing(by_folded.values())}."


def listing(values: Iterable[object], most: int = 8) -> str:
    shown = list(values)
    return ", ".join(map(repr, shown[:most])) + (", ..." if len(shown) > most else "")
