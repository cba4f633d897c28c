"""What each rule of a list adds."""

from collections.abc import Iterator

from evohull.evaluation.tables import WHOLE, Tables
from evohull.evaluation.text.cells import Section, amount, by, percent

_TITLES = {
    "flagged": "flags",
    "caught": "catches",
    "only_flagged": "only it flags",
    "only_caught": "only it catches",
}
_MOST_OVERLAPS = 15


def redundancy(tables: Tables) -> Iterator[Section]:
    if (found := tables.measured.redundancy) is None:
        return
    rows, (retired, n_spared) = list(tables.redundancy([WHOLE])), found.retirable()
    verb = "catches" if found.has_positives else "flags"
    note = f"Each rule {verb} something that no other does."
    if retired:
        spared = f" and spares {amount(n_spared)} false alarms" if n_spared else ""
        note = f"Retiring all those marked loses nothing that the list {verb} here{spared}."
    titles = {name: title for name, title in _TITLES.items() if rows[0][name] is not None}
    for basis in tables.bases:
        cells = [
            [row["rule"], *(amount(row[n]) for n in titles), "could be retired" * row["retirable"]]
            for row in rows
            if row["basis"] == basis
        ]
        title, header = f"What each rule adds{by(tables, basis)}", ["", *titles.values(), ""]
        yield Section(title, [header, *cells], note if basis == "case" else "")


def overlaps(tables: Tables) -> Iterator[Section]:
    shares = "share_of_rule", "share_of_other"
    pairs = [row for row in tables.overlaps([WHOLE]) if row["basis"] == "case"]
    pairs.sort(key=lambda row: -max(row[name] for name in shares))
    cells = [
        [
            "{rule} and {other}".format_map(row),
            amount(row["flagged"]),
            *(percent(row[n]) for n in shares),
        ]
        for row in pairs[:_MOST_OVERLAPS]
    ]
    if cells:
        title = "The largest overlaps" if len(pairs) > len(cells) else "Overlaps"
        yield Section(title, [["", "both flag", "of the first's", "of the second's"], *cells])
