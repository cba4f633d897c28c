"""Where a file's table starts, and what its columns are called."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from evohull.errors import EvohullError, option
from evohull.limits import MAX_COLUMNS
from evohull.table.cells import is_missing
from evohull.table.files.options import ReadOptions
from evohull.table.spelling import name_key

DIGITS = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_YEAR = re.compile(r"(19|20)\d\d")


class Header(NamedTuple):
    names: list[str]  # empty for a column that has none
    first_row: int  # of data
    notes: list[str]


def find_header(head: list[list[str]], options: ReadOptions, expected: Collection[str]) -> Header:
    """`expected` are names that the caller will ask for. They settle doubts about the header."""
    rows = [[cell.strip() for cell in row] for row in head]
    skipped = _table_start(rows) if options.skip_rows is None else options.skip_rows
    start = next((place for place in range(skipped, len(rows)) if any(rows[place])), None)
    if start is None:
        raise EvohullError("It is empty.")
    if len(rows[start]) > MAX_COLUMNS:
        raise EvohullError(f"It has {len(rows[start]):,} columns; the limit is {MAX_COLUMNS:,}.")
    keys = {name_key(name) for name in expected if not name.isdecimal()}
    is_named = options.header
    if is_named is None:
        is_named = _holds_any(rows[start], keys) or _looks_like_names(
            rows[start], rows[start + 1 :]
        )
    if not is_named:
        names = [f"column{place + 1}" for place in range(len(rows[start]))]
        note = "no header, so the columns are column1, column2, ..."
        return Header(names, options.skip_rows or 0, [note])
    first_row = start + 1
    if options.skip_rows is None and _has_second_header(rows[start:], options):
        start, first_row = _chosen_header(rows, start, keys), start + 2
    names = [unicodedata.normalize("NFC", name) for name in rows[start]]
    _check_distinct(names, start)
    notes = []
    if n_passed := sum(map(any, rows[:first_row])) - 1:
        notes.append(f"passed over: {n_passed} row(s) above the data")
    if n_unnamed := names.count(""):
        notes.append(f"left out: {n_unnamed} column(s) with no name")
    return Header(names, first_row, notes)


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


def _holds_any(row: list[str], keys: set[str]) -> bool:
    return not keys.isdisjoint(name_key(cell) for cell in row if cell)


def _looks_like_names(first: list[str], below: list[list[str]]) -> bool:
    """Names do not recur beneath themselves, and are not numbers, but for counts and years."""
    cells = [(place, cell) for place, cell in enumerate(first) if cell]
    if [cell for _, cell in cells[:3]] == ["0", "1", "2"]:
        return True
    n_like_data = 0
    for place, cell in cells:
        column = [row[place] for row in below if len(row) > place]
        is_year = _YEAR.fullmatch(cell) and column and not any(map(_YEAR.fullmatch, column))
        n_like_data += bool(DIGITS.fullmatch(cell) and not is_year) or cell in column
    return 3 * n_like_data < 2 * len(cells)


def _has_second_header(rows: list[list[str]], options: ReadOptions) -> bool:
    """Whether the row under the header has words, and no numbers, over the columns of numbers."""
    below = [row for row in rows[2:] if len(row) == len(rows[0]) and any(row)]
    if len(below) < 2 or len(rows[1]) != len(rows[0]):
        return False
    over_numbers = [
        cell
        for cell, column in zip(rows[1], zip(*below, strict=True), strict=True)
        if any(column) and all(DIGITS.fullmatch(value) for value in column if value)
    ]
    markers = tuple(marker.rpartition("=")[2] for marker in options.markers)
    words = [cell for cell in over_numbers if not is_missing(cell, markers)]
    return len(set(words)) > 1 and not any(re.match(r"[-+$€£(]*[\d.]", word) for word in words)


def _chosen_header(rows: list[list[str]], start: int, keys: set[str]) -> int:
    for place in (start, start + 1):
        if _holds_any(rows[place], keys):
            return place
    raise EvohullError(
        f"Rows {start + 1} and {start + 2} both look like headers. To use the second, give "
        f"{option('skip_rows', start + 1)}. To use the first, remove the second."
    )


def _check_distinct(names: list[str], start: int) -> None:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise EvohullError(
                f"{count} columns are named {name!r}. Rename one or, if line {start + 1} is not "
                f"the header, use {option('skip_rows')} or {option('header', False)}."
            )
