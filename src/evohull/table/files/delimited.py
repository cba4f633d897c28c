"""CSV and its relatives: the separator, the rows, and whether DuckDB can take the file as it is."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from evohull.errors import EvohullError

LINES_TO_JUDGE = 200
_SEPARATORS = ",\t;|"
_LONGEST_FIELD = 2**21  # DuckDB's own limit on a line
_TAIL_BYTES = 2**16
_CHUNK_BYTES = 2**22


def open_text(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", newline="")


def first_lines(path: Path) -> list[str]:
    with open_text(path) as text:
        return list(islice(iter(lambda: text.readline(2 * _LONGEST_FIELD), ""), LINES_TO_JUDGE))


def find_separator(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of fields."""

    def regularity(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in _parse(lines, separator, strict=False) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    filled = [line for line in lines if line.strip()]
    best = max(_SEPARATORS, key=regularity)
    if 2 * regularity(best)[0] >= len(filled):
        return best
    # One column of names has spaces too, so every line must agree, and some must hold a number.
    has_numbers = any(re.search(r"(^|\s)[-+]?[\d.]+(\s|$)", line) for line in filled)
    return " " if has_numbers and regularity(" ")[0] == len(filled) else ","


def rows_of(path: Path, separator: str) -> Iterator[list[str]]:
    with open_text(path) as text:
        yield from _parse(text, separator, strict=True)


def last_rows(path: Path, separator: str) -> list[list[str]]:
    """The last lines that are not empty, each parsed alone."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        lines = file.read().decode(errors="replace").splitlines()
    return [row for line in lines[-10:] for row in _parse([line], separator, strict=False) if row]


def has_padded_quotes(path: Path) -> bool:
    """DuckDB takes a quote for text if more than one space comes before it."""
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES) + file.readline(_LONGEST_FIELD):
            if b'"' in chunk and b'  "' in chunk:
                return True
    return False


def _parse(lines: Iterable[str], separator: str, strict: bool) -> Iterator[list[str]]:
    csv.field_size_limit(_LONGEST_FIELD)
    lines = map(str.strip, lines) if separator == " " else lines
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        yield from reader
    except csv.Error as error:
        raise EvohullError(f"Line {reader.line_num} is not valid CSV: {error}.") from None
