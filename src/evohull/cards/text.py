"""A card as text, which `parse` reads back, and as HTML."""

from collections.abc import Iterator, Sequence
from html import escape

from evohull.cards.bands import Band, Layout
from evohull.cards.risks import Risks
from evohull.cards.scale import OWN_POINTS, Scale
from evohull.plain_text import aligned
from evohull.rules import text

RISK_HEADING = "Risk by score:"
_WIDTH = 100
_LONGEST_ALIGNED = 28  # characters of a column's name


def points_lines(layout: Layout, scale: Scale) -> Iterator[str]:
    names = list(map(text.column_name, layout.bands))
    width = min(max(map(len, names), default=0), _LONGEST_ALIGNED) + 2
    for name, bands in zip(names, layout.bands.values(), strict=True):
        line, *cells = (f"{band.label}: {_signed(band.points, scale)}" for band in bands)
        line = f"{name}  ".ljust(width) + line
        for cell in cells:
            if len(f"{line} | {cell}") > _WIDTH:
                yield line
                line = " " * (width - 1)
            line += f" | {cell}"
        yield line
    for part, points in layout.others:
        yield f"{text.one_line(part)}: {_signed(points, scale)}"


def risk_text(risks: Risks, scale: Scale) -> str:
    return f"{RISK_HEADING} {_risk_caption(risks)}\n{aligned(_risk_cells(risks, scale))}"


def as_html(
    heading: str, layout: Layout, clauses: Sequence[str], risks: Risks | None, scale: Scale
) -> str:
    def chips(bands: list[Band]) -> str:
        cells = (f"{escape(b.label)}: <b>{_signed(b.points, scale)}</b>" for b in bands)
        return " &nbsp;|&nbsp; ".join(f"<span>{cell}</span>" for cell in cells)

    left = "<td style='text-align:left'"
    rows = [f"{left}>{escape(name)}</td>{left}>{chips(b)}</td>" for name, b in layout.bands.items()]
    rows += [
        f"{left} colspan=2>{chips([Band(text.one_line(part), part, points)])}</td>"
        for part, points in layout.others
    ]
    rows += [f"{left} colspan=2><small>{escape(clause)}</small></td>" for clause in clauses]
    tables = [(heading, rows)]
    if risks:
        cells = _risk_cells(risks, scale)
        rows = ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in cells]
        tables.append((f"{RISK_HEADING} {_risk_caption(risks)}", rows))
    return "".join(
        f"<table><caption>{escape(caption)}</caption><tr>{'</tr><tr>'.join(rows)}</tr></table>"
        for caption, rows in tables
    )


def _signed(points: int, scale: Scale) -> str:
    return f"{scale.of_part(points):+.10g}" if points else "0"


def _risk_caption(risks: Risks) -> str:
    whole = "the training rows' weight" if risks.basis.weighted else "the training rows"
    return f"{risks.basis.basis}. Shares are of {whole}."


def _risk_cells(risks: Risks, scale: Scale) -> list[list[str]]:
    has_held_out = bool(risks.held_out)
    cells = [["points" if scale == OWN_POINTS else "score", "share", "risk", "95% interval"]]
    cells[0] += [str(rates.source) for rates in risks.held_out[:1]]
    for row in risks.rows(in_bands=True):
        ends = dict.fromkeys(f"{scale.of_total(end):.10g}" for end in (row.first, row.last))
        interval = f"{row.low:.1%} to {row.high:.1%}"
        held_out = "none" if row.held_out_risk is None else f"{row.held_out_risk:.1%}"
        cells.append([" to ".join(ends), f"{row.share:.1%}", f"{row.risk:.1%}", interval])
        cells[-1] += [held_out] * has_held_out
    return cells
