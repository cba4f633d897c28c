"""Tables in plain text."""

from collections.abc import Sequence
from operator import call


def aligned(rows: Sequence[Sequence[object]], n_left: int = 0) -> str:
    """The first `n_left` columns are aligned left, and the rest right."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.ljust if place < n_left else str.rjust for place in range(len(widths))]
    lines = (map(call, pads, row, widths) for row in cells)
    return "\n".join("  ".join(line).rstrip() for line in lines)
