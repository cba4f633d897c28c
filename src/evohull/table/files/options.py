"""What a user can say about how a file is written."""

import codecs
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

from evohull.errors import DataWarning, EvohullError, option, suggestion
from evohull.table.cells import PADDING
from evohull.table.formats import Conventions
from evohull.table.spelling import name_key

_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Whatever is None is worked out from the file, or asked for if the file is ambiguous.

    `read_table` describes each.
    """

    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    last_year: int | None = None
    missing: Sequence[object] | str | float | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    header: bool | None = None
    sheet: str | None = None
    keep_empty_rows: bool = False

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            raise _wrong("encoding", "the name of a text encoding, such as cp1252") from None
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise _wrong("separator", "one character, or the word tab or space")
        if self.decimal not in (None, ".", ","):
            raise _wrong("decimal", ". or ,")
        if self.last_year is not None and not 1000 <= self.last_year <= 9999:
            raise _wrong("last_year", "a year of four digits")
        for name in ("skip_rows", "skip_footer"):
            if (getattr(self, name) or 0) < 0:
                raise _wrong(name, "0 or more")

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")

    @property
    def delimiter(self) -> str | None:
        return self.separator and _SEPARATOR_NAMES.get(self.separator, self.separator)

    @property
    def markers(self) -> list[str]:
        given = self.missing
        markers = [given] if isinstance(given, str | Real | float) else given or ()
        return [str(marker).strip(PADDING) for marker in markers]

    def conventions(self, columns: Sequence[str]) -> Conventions:
        """A marker such as score=999 is for that one of the `columns`."""
        general, own, keys = [], [], set(map(name_key, columns)) if self.markers else set()
        for text in self.markers:
            column, equals, marker = text.partition("=")
            key = name_key(column) if equals else ""
            if key and key in keys:
                own.append((key, marker.strip(PADDING)))
                continue
            general.append(text)
            if key:
                message = f"There is no column {column!r}, so all of {text!r} is taken as a marker."
                warnings.warn(f"{message} {suggestion(column, columns)}", DataWarning, stacklevel=2)
        return Conventions(
            missing=tuple(general),
            own_missing=tuple(own),
            decimal=self.decimal,
            date_format=self.date_format,
            last_year=self.last_year,
        )


def _wrong(name: str, wanted: str) -> EvohullError:
    return EvohullError(f"{option(name)} must be {wanted}.")
