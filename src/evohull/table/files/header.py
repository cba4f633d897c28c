"""Where a file's table starts, and what its columns are called."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from evohull.errors import EvohullError, suggestion
from evohull.limits import MAX_COLUMNS
from evohull.table.files.options import ReadOptions

_DIGITS = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


class Header(NamedTuple):
    names: list[str]  # empty for a column that has none
    first_row: int  # of data
    n_titles: int  # rows of text passed over above the table
    is_present: bool


def find_header(head: list[list[str]], options: ReadOptions) -> Header:
    rows = [[cell.strip() for cell in row] for row in head]
    skipped = _table_start(rows) if options.skip_rows is None else options.skip_rows
    start = next((place for place in range(skipped, len(rows)) if any(rows[place])), None)
    if start is None:
        raise EvohullError("It is empty.")
    first, below = rows[start], rows[start + 1 :]
    if len(first) > MAX_COLUMNS:
        raise EvohullError(f"It has {len(first):,} columns; the limit is {MAX_COLUMNS:,}.")
    if not (_looks_like_names(first, below) if options.header is None else options.header):
        names = [f"column{place + 1}" for place in range(len(first))]
        return Header(names, options.skip_rows or 0, 0, is_present=False)
    names = [unicodedata.normalize("NFC", name) for name in first]
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise EvohullError(
                f"{count} columns are named {name!r}. Rename one or, if line {start + 1} is not "
                "the header, use --skip-rows or --no-header."
            )
    return Header(names, start + 1, sum(map(any, rows[:start])), is_present=True)


def match_name(wanted: str, names: list[str]) -> str:
    """The column that `wanted` means, whatever the case, spaces and punctuation."""
    if wanted in names:
        return wanted
    alike = [name for name in names if _key(name) == _key(wanted)]
    if len(alike) != 1:
        raise EvohullError(f"The data has no column {wanted!r}. {suggestion(wanted, names)}")
    return alike[0]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name).casefold())


def _table_start(rows: list[list[str]]) -> int:
    """The first row that is as wide as most, and mostly filled."""
    filled = [row for row in rows if any(row)]
    if not filled:
        return 0
    width = max(Counter(map(len, reversed(filled))).items(), key=lambda item: item[1])[0]
    n_used = len({place for row in filled for place, cell in enumerate(row) if cell})
    for place, row in enumerate(rows):
        if len(row) >= width - 1 and 2 * sum(map(bool, row)) > n_used:
            return place
    return 0


def _looks_like_names(first: list[str], below: list[list[str]]) -> bool:
    """Names are not numbers, unless they count the columns, and do not recur beneath themselves."""
    cells = [(place, cell) for place, cell in enumerate(first) if cell]
    if [cell for _, cell in cells[:3]] == ["0", "1", "2"]:
        return True
    like_data = sum(
        bool(_DIGITS.fullmatch(cell)) or any(row[place : place + 1] == [cell] for row in below)
        for place, cell in cells
    )
    return 3 * like_data < 2 * len(cells)
