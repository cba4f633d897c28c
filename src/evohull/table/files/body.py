"""A file's records: its rows without the header, the blank rows and the footer."""

import csv
import re
from collections import deque
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from evohull.errors import EvohullError, option
from evohull.table.files.header import DIGITS, Header
from evohull.table.files.options import ReadOptions

_TOTAL = re.compile(r"(?i)((grand |sub-? ?)?totals?|sum|summe|gesamt(summe)?|average|mean)\b[.:]?")
_LONGEST_FOOTER = 20  # rows
_NARROW = 3  # columns; in a wider table, a row with no value at all only separates others


def keeps_empty_rows(header: Header, options: ReadOptions) -> bool:
    return options.keep_empty_rows and len(header.names) <= _NARROW


def is_blank(row: list[str]) -> bool:
    return not "".join(row).strip()


def is_footer(row: list[str], header: Header, records: list[list[str]]) -> bool:
    """Whether a row at the file's end is a total or a note. `records` are some of the first."""
    (place, first), *others = [(i, cell.strip()) for i, cell in enumerate(row) if cell.strip()]

    def column(place: int) -> list[str]:
        return [r[place].strip() for r in records if len(r) > place and r != row]

    if first in column(place):
        return False
    if any(not DIGITS.fullmatch(cell) and cell in column(i) for i, cell in others):
        return False  # it has one of the records' own categories
    is_prose = bool(re.search(r"[^\W\d]", first) and re.search(r"[ :]", first))
    is_short = len(row) < len(header.names)
    stands_out = is_prose and (is_short or not any(" " in cell for cell in column(place)))
    if len(header.names) == 1:
        return bool(_TOTAL.match(first)) and stands_out
    if _TOTAL.fullmatch(first) or (_TOTAL.match(first) and stands_out):
        return True
    return stands_out and place == 0 and not others


def write_records(
    rows: Iterable[list[str]],
    header: Header,
    records: list[list[str]],
    options: ReadOptions,
    path: Path,
) -> list[list[str]]:
    """Write the records as regular CSV, under a row of column numbers. Returns the footer."""
    width, n_empty = len(header.names), 0
    keeps_empty, n_held = keeps_empty_rows(header, options), options.skip_footer or _LONGEST_FOOTER
    # The last rows are held back until it is known that they are no footer.
    held: deque[tuple[int, int, list[str]]] = deque()
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(range(width))

        def write(number: int, n_empty_before: int, row: list[str]) -> None:
            if n_empty_before:
                writer.writerows([[""] * width] * n_empty_before)
            writer.writerow(row if len(row) == width else _fitted(row, header, number))

        for number, row in islice(enumerate(rows, 1), header.first_row, None):
            if is_blank(row):
                n_empty += keeps_empty and len(row) == width
                continue
            held.append((number, n_empty, row))
            n_empty = 0
            if len(held) > n_held:
                write(*held.popleft())
        footer: list[list[str]] = []
        while held and _is_passed_over(held[-1][2], len(footer), header, records, options):
            footer.insert(0, held.pop()[2])
        for entry in held:
            write(*entry)
    return footer


def _is_passed_over(
    row: list[str], n_below: int, header: Header, records: list[list[str]], options: ReadOptions
) -> bool:
    if options.skip_footer is not None:
        return n_below < options.skip_footer
    return is_footer(row, header, records)


def _fitted(row: list[str], header: Header, number: int) -> list[str]:
    """A row may lack or add only cells that are blank."""
    width = len(header.names)
    if not is_blank(row[width:]) or any(header.names[len(row) :]):
        raise EvohullError(
            f"Row {number} has {len(row)} fields where the table has {width}: "
            f"{', '.join(row)[:60]!r}. Correct it, or use {option('separator')}, "
            f"{option('skip_rows')} or {option('skip_footer')}."
        )
    return (row + [""] * width)[:width]
