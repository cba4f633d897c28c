"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from evohull.errors import EvohullError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` only if all goes well."""
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a device or a pipe, which cannot be replaced
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid4().hex[:12]}-{target.name[-100:]}")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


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
