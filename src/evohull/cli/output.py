"""Results go to standard output, and everything else to standard error."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from evohull.errors import EvohullError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    print(_harmless(text))


def note(text: str) -> None:
    print(_harmless(text), file=sys.stderr)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def columns(rows: Sequence[Sequence[object]], left: int = 0) -> str:
    """A plain table whose first `left` columns are aligned left, and the rest right."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligned = (
        (
            c.ljust(w) if i < left else c.rjust(w)
            for i, (c, w) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    )
    return "\n".join("  ".join(row).rstrip() for row in aligned)


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Refuse, before any work, an output that would replace an input or has nowhere to go."""
    taken = [path for path in inputs if path is not None]
    for path in filter(None, outputs):
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise EvohullError(
                f"Cannot write {path}: it is a folder, or its folder does not exist."
            )
        if any(_is_same_file(path, other) for other in taken):
            raise EvohullError(f"Writing {path} would replace a file that this command uses.")
        taken.append(path)


def _is_same_file(path: Path, other: Path) -> bool:
    other = Path("/dev/stdin") if str(other) == "-" else other
    if path.exists():
        return path.is_file() and other.exists() and path.samefile(other)
    return path.resolve() == other.resolve()


def _harmless(text: str) -> str:
    """A terminal would obey control characters in users' text."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
