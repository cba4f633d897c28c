"""The look that pages and their plots share."""

import io
import re
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, MUTED, FAINT = "#1c2530", "#66717e", "#c9d0d8"
TEAL, ORANGE, VIOLET = "#0b7a75", "#d9622b", "#7a5cc0"
SERIES_COLOURS = (
    TEAL,
    ORANGE,
    VIOLET,
    "#2f6fd0",
    "#c23b7a",
    "#8a9a1b",
    "#d9a21b",
    MUTED,
    INK,
    "#56b4c9",
)

_MOST_COLUMNS = 8  # of a table, besides its first. A wider one would not fit a printed page
_WITH_INTERVAL = re.compile(r"([-+0-9.%]+) \(([0-9.%]+(?:-| to )[0-9.%]+)\)")

_STYLE = {
    "axes.edgecolor": FAINT,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelcolor": MUTED,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9.5,
    "grid.color": "#edf0f3",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "evohull",
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]


def as_svg(figure: Figure) -> str:
    """An element for a page. Text stays text, so the browser's fonts draw it."""
    text = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(text, format="svg", transparent=True)
    svg = text.getvalue()
    return re.sub(r"<metadata>.*?</metadata>", "", svg[svg.index("<svg") :], flags=re.DOTALL)


def chart(draw: Callable[[Axes], object], size: tuple[float, float] = (4.4, 3.6)) -> str:
    with styled():
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.add_subplot())
        return as_svg(figure)


def render(template: str, **values: Any) -> str:
    pages = Environment(
        loader=PackageLoader("evohull.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["percent"] = lambda share: f"{share:.1%}"
    pages.filters["split_interval"] = _split_interval
    pages.globals["chunks"] = _chunks
    return pages.get_template(template).render(**values)


def _split_interval(cell: str, column: int) -> tuple[str, str]:
    found = _WITH_INTERVAL.fullmatch(cell) if column else None
    return (found[1], found[2].replace("-", " to ")) if found else (cell, "")


def _chunks(n_columns: int) -> list[list[int]]:
    """The columns of each piece of a table. All have the first."""
    n_pieces = max(-(-(n_columns - 1) // _MOST_COLUMNS), 1)
    return [[0, *piece.tolist()] for piece in np.array_split(np.arange(1, n_columns), n_pieces)]
