"""What a user can say about how a file is written."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Whatever is None is worked out from the file, or asked for if the file is ambiguous."""

    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = ()  # more words that mean a missing value
    skip_rows: int | None = None
    header: bool | None = None
    sheet: str | None = None
    # Whether a row of bare separators may be a record with every value missing.
    keeps_empty_records: bool = False
