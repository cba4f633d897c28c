"""The comparison with a current rule."""

from collections.abc import Iterator

from evohull.evaluation.measurement import CURRENT
from evohull.evaluation.tables import WHOLE, Tables
from evohull.evaluation.text.cells import (
    IN_A_LINE,
    TITLES,
    Section,
    amount,
    by,
    known,
    percent,
    signed,
)

_SUMS = {
    "flagged": ("flagged", "total"),
    "tp": ("caught", "positives"),
    "fp": ("false alarms", "negatives"),
}


def swaps_of(name: str, tables: Tables, source: str) -> Iterator[Section]:
    swaps, sums, rates = (
        list(tables.swaps([WHOLE], [name])),
        known(tables, list(_SUMS)),
        known(tables, IN_A_LINE),
    )
    header = ["", *(_SUMS[each][0] for each in sums), *(TITLES[each] for each in rates)]
    for basis in tables.bases if swaps else ():
        totals = []
        for key in (CURRENT, ("rule", name)):
            figures = tables.measured.confusion(key, 0, basis == "weight").figures()
            totals.append(
                [*(amount(figures[n]) for n in sums), *(percent(figures[n]) for n in rates)]
            )
        added, dropped = (
            [row[_SUMS[n][1]] for n in sums] for row in swaps if row["basis"] == basis
        )
        changes = {
            "newly flagged": added,
            "no longer flagged": [-each for each in dropped],
            "net change": [gain - loss for gain, loss in zip(added, dropped, strict=True)],
        }
        lines = [[title, *map(signed, own), *[""] * len(rates)] for title, own in changes.items()]
        cells = [header, [CURRENT, *totals[0]], *lines, ["new rule", *totals[1]]]
        yield Section(f"Against the current rule, {source}{by(tables, basis)}", cells)


def swaps_of_each(tables: Tables) -> Iterator[Section]:
    swaps, titles, sums = (
        list(tables.swaps([WHOLE])),
        ["newly flagged", "no longer flagged"],
        ["total"],
    )
    if tables.measured.truth:
        titles = ["newly caught", "no longer caught", "new false alarms", "alarms spared"]
        sums = ["positives", "negatives"]
    for basis in tables.bases if swaps else ():
        own = [row for row in swaps if row["basis"] == basis]
        cells = [
            [pair[0]["rule"], *(amount(row[name]) for name in sums for row in pair)]
            for pair in zip(own[::2], own[1::2], strict=True)
        ]
        yield Section(f"Against the current rule{by(tables, basis)}", [["", *titles], *cells])


def moves(tables: Tables) -> Iterator[Section]:
    rows, actions = list(tables.moves([WHOLE])), tables.subject.actions
    for basis in tables.bases if rows else ():
        sums = {
            (row["current"], row["action"]): row["total"] for row in rows if row["basis"] == basis
        }
        cells = [
            [old, *(amount(sums[old, new]) for new in actions)]
            for old in tables.subject.current_actions
        ]
        header = ["current action", *(f"now {action}" for action in actions)]
        yield Section(f"Moves between actions{by(tables, basis)}", [header, *cells])
