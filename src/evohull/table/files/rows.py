"""Each kind of file as rows of text."""

import csv
import gzip
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from evohull.errors import EvohullError, suggestion
from evohull.table.files.options import ReadOptions

_SEPARATORS = ",\t;|"
_LINES_TO_JUDGE = 200
_ARFF_LINES = ("@relation", "@attribute", "@data")


def is_gzip(path: Path) -> bool:
    return starts_with(path, b"\x1f\x8b")


def starts_with(path: Path, *signatures: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(signatures)


def open_text(path: Path, options: ReadOptions) -> TextIO:
    opener = gzip.open if is_gzip(path) else open
    encoding = "utf-8-sig" if options.encoding == "utf-8" else options.encoding
    return opener(path, "rt", encoding=encoding, newline="")


def first_lines(path: Path, options: ReadOptions) -> list[str]:
    with open_text(path, options) as text:
        return list(islice(iter(lambda: text.readline(2**22), ""), _LINES_TO_JUDGE))


def find_separator(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of fields."""

    def regularity(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in _parse(lines, separator, strict=False) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    best = max(_SEPARATORS, key=regularity)
    return best if 2 * regularity(best)[0] >= sum(map(bool, map(str.strip, lines))) else ","


def delimited_rows(path: Path, separator: str, options: ReadOptions) -> Iterator[list[str]]:
    with open_text(path, options) as text:
        yield from _parse(text, separator, strict=True)


def _parse(lines: TextIO | list[str], separator: str, strict: bool) -> Iterator[list[str]]:
    csv.field_size_limit(2**21)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        yield from reader
    except csv.Error as error:
        raise EvohullError(f"Line {reader.line_num} is not valid CSV: {error}.") from None


def sheet_rows(path: Path, options: ReadOptions) -> Iterator[list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
    except CalamineError as error:
        raise EvohullError(f"It is not a spreadsheet that can be read: {error}.") from None
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
    }
    filled = [name for name, sheet in sheets.items() if sheet.height]
    if options.sheet is None and len(filled) != 1:
        raise EvohullError(
            f"It has {len(filled)} sheets with data. Pick one with --sheet: {filled}"
        )
    name = options.sheet or filled[0]
    if name not in sheets:
        raise EvohullError(f"It has no sheet {name!r}. {suggestion(name, sheets)}")
    for row in sheets[name].to_python():
        yield [str(c).removesuffix(".0") if isinstance(c, float) else str(c) for c in row]


def is_arff(lines: list[str]) -> bool:
    said = (line.strip().lower() for line in lines if line.strip())
    first = next((line for line in said if not line.startswith("%")), None)
    return len(lines) == _LINES_TO_JUDGE if first is None else first.startswith("@relation")


def arff_rows(path: Path, options: ReadOptions) -> tuple[list[list[str]], set[str]]:
    """The rows, header first, and the nominal columns. KEEL's dialect of ARFF is read too."""
    from scipy.io.arff import ArffError, loadarff

    with open_text(path, options) as text:
        lines = [line.strip() for line in text]
    lines = [s for s in lines if not s.startswith("@") or s.lower().startswith(_ARFF_LINES)]
    try:
        records, meta = loadarff(io.StringIO("\n".join(lines).replace("<null>", "?")))
    except (ArffError, NotImplementedError, StopIteration, ValueError, IndexError) as error:
        raise EvohullError(f"It is not an ARFF file that can be read: {error}") from None
    rows = [[c.decode() if isinstance(c, bytes) else str(c) for c in r] for r in records.tolist()]
    nominal = {name for name in meta.names() if meta[name][0] == "nominal"}
    return [meta.names(), *rows], nominal
