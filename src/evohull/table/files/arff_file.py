"""An ARFF file, or one in KEEL's dialect of it, as rows of text."""

import re
from pathlib import Path

import arff

from evohull.errors import EvohullError
from evohull.table.files.delimited import LINES_TO_JUDGE, open_text

_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""")
_ROW_WEIGHT = re.compile(r",\s*\{[^{} ,]+\}$")


def is_arff(lines: list[str]) -> bool:
    said = (line.strip().lower() for line in lines if line.strip())
    first = next((line for line in said if not line.startswith("%")), None)
    return len(lines) == LINES_TO_JUDGE if first is None else first.startswith("@relation")


def arff_rows(path: Path) -> tuple[list[list[str]], set[str]]:
    """The rows, header first, and the nominal columns."""
    with open_text(path) as text:
        lines = [_standard(line.strip(), number) for number, line in enumerate(text, 1)]
    try:
        content = arff.load(lines)
    except (arff.ArffException, ValueError) as error:
        raise EvohullError(f"It is not an ARFF file that can be read: {error}") from None
    rows = [["" if cell is None else str(cell) for cell in row] for row in content["data"]]
    nominal = {name for name, values in content["attributes"] if isinstance(values, list)}
    return [[name for name, _ in content["attributes"]], *rows], nominal


def _standard(line: str, number: int) -> str:
    """The line as the parser wants it. Numbers and dates are left for us to read, as text."""
    if found := _ATTRIBUTE.fullmatch(line):
        name, kind = found.groups()
        is_kept = kind.startswith("{") or kind.lower().startswith("relational")
        return f"@attribute {name} {kind if is_kept else 'string'}"
    if line.lower().startswith("@relation"):
        return "@relation data"
    if line.lower().startswith(("@input", "@output")):
        return ""
    if _ROW_WEIGHT.search(line) and not line.startswith("%"):
        raise EvohullError(
            f"Line {number} ends in a row weight, in braces. Put the weights in a column of their "
            "own, which can then be given as weights or as counts."
        )
    return line.replace("<null>", "?")
