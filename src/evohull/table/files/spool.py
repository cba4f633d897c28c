"""A stream, a gzipped file or text in another encoding, as a plain file that can be read twice."""

import gzip
import shutil
import sys
from pathlib import Path
from typing import IO, Any

from evohull.table.files.options import ReadOptions

_NOT_TEXT = (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def starts_with(path: Path, *signatures: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(signatures)


def as_plain_file(path: Path, options: ReadOptions, folder: Path) -> Path:
    """The file itself if it can be, or else a copy in `folder`. Text comes as UTF-8."""
    if str(path) == "-" or path.is_fifo():
        stream = sys.stdin.buffer if str(path) == "-" else path.open("rb")
        path = _copied(stream, folder / "input")
    if starts_with(path, b"\x1f\x8b"):
        with gzip.open(path) as unzipped:
            path = _copied(unzipped, folder / "unzipped")
    if not (options.is_utf8 or starts_with(path, *_NOT_TEXT)):
        text = path.open(encoding=options.encoding, newline="")
        path = _copied(text, folder / "decoded", "w", encoding="utf-8", newline="")
    return path


def _copied(source: IO[Any] | gzip.GzipFile, path: Path, mode: str = "wb", **options: Any) -> Path:
    with source, path.open(mode, **options) as target:
        shutil.copyfileobj(source, target)
    return path
