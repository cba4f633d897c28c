"""Rows of plain values as a data frame of the user's library."""

from collections.abc import Mapping, Sequence
from typing import Any


def frame_of(rows: Sequence[Mapping[str, Any]], backend: str, names: Sequence[str] = ()) -> Any:
    """`names` give the columns where there may be no rows. A value that a row lacks is missing."""
    import narwhals as nw  # which is slow to load

    names = names or list(dict.fromkeys(name for row in rows for name in row))
    columns = {name: [row.get(name) for row in rows] for name in names}
    return nw.from_dict(columns, backend=backend).to_native()  # type: ignore[arg-type]
