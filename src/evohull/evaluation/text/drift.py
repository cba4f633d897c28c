"""What has moved since the training rows."""

from collections.abc import Iterator

from evohull.errors import listing
from evohull.evaluation.checks import drift_name
from evohull.evaluation.tables import WHOLE, Row, Tables
from evohull.evaluation.text.cells import Section, percent

_MOST_LISTED = 20  # besides all that have drifted


def drift(tables: Tables, source: str) -> Iterator[Section]:
    # A column with no gaps and no new values, then or now, would only fill the table.
    rows = [
        row
        for row in tables.drift([WHOLE])
        if row["kind"] in ("score", "test") or row["share"] or row["training_share"]
    ]
    if all(row["psi"] is None for row in rows):
        cells = [[row["name"], percent(row["share"])] for row in rows]
        yield from [Section("Gaps", [["", "share of cases"], *cells])] if cells else ()
        return
    rows.sort(key=lambda row: (row["kind"] == "score", *_gravity(row)), reverse=True)
    listed = [row for place, row in enumerate(rows) if place < _MOST_LISTED or row["drifted"]]
    notes = [f"{len(rows) - len(listed)} more moved less."] if len(listed) < len(rows) else []
    for name, values in tables.measured.drift.unseen_values().items():
        notes.append(f"Unseen in {name}: {listing(values)}.")
    notes.append("PSI is the population stability index. Drifted is notable, and beyond chance.")
    header = ["share of cases", "training rows", source, "PSI", ""]
    cells = [[*_cells(row), "drifted" * row["drifted"]] for row in listed]
    yield Section("Drift from the training rows", [header, *cells], "\n".join(notes))
    yield from _by_group(tables)


def _by_group(tables: Tables) -> Iterator[Section]:
    cells = [["", "score's PSI", "what moved most", "training rows", "here", "PSI", ""]]
    for group in tables.groups:
        rows = list(tables.drift([group]))
        score = f"{rows[0]['psi']:.3f}" if rows[0]["kind"] == "score" else ""
        if others := rows[bool(score) :]:
            mark = "drifted" * (tables.is_by_period and any(row["drifted"] for row in rows))
            cells.append([str(group[0]), score, *_cells(max(others, key=_gravity)), mark])
    if filled := [column for column in zip(*cells, strict=True) if any(column[1:])]:
        yield Section(
            "Each group against all the training rows", [*map(list, zip(*filled, strict=True))]
        )


def _gravity(row: Row) -> tuple[bool, float]:
    return row["drifted"], row["psi"] or 0


def _cells(row: Row) -> list[str]:
    psi = "" if row["psi"] is None else f"{row['psi']:.3f}"
    return [drift_name(row), percent(row["training_share"]), percent(row["share"]), psi]
