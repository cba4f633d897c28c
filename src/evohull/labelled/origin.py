"""What a model remembers of the table that it was fitted on, besides its feature columns."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from evohull.errors import EvohullError, LayoutError
from evohull.table.files.options import ReadOptions
from evohull.table.schema import Field

Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class FileLayout:
    """The reading options that say where a file's table is."""

    encoding: str = "utf-8"
    separator: str | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    header: bool | None = None
    sheet: str | None = None

    @classmethod
    def of(cls, options: ReadOptions) -> "FileLayout":
        return cls(**{name: getattr(options, name) for name in asdict(cls())})

    def try_reading(
        self, source: Any, options: ReadOptions, read: Callable[[ReadOptions], Result]
    ) -> Result:
        """Read a new file as it appears to be laid out or, if that finds no table, like this one.

        The other order would not be safe: skipping rows of a file with no title loses records.
        """
        try:
            return read(options)
        except LayoutError as error:
            can_reread = isinstance(source, str | PathLike) and Path(source).is_file()
            if not can_reread or self == FileLayout() or FileLayout.of(options) != FileLayout():
                raise
            try:
                return read(replace(options, **asdict(self)))
            except LayoutError:
                raise EvohullError(str(error)) from None


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The columns that had other roles, so that later tables are read for the same ones."""

    target: str
    rest: str | None = None  # the label that all but the positive one were merged into
    weight: Field | None = None
    count: Field | None = None
    group: str | None = None
    left_out: tuple[str, ...] = ()  # identifiers, and columns that were ignored or had a role
    layout: FileLayout = FileLayout()
