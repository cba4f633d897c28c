"""An evaluation as titled tables of text, which the terminal and the report both show."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evohull.errors import listing
from evohull.evaluation.checks import drift_name
from evohull.evaluation.drift import NOTABLE_PSI
from evohull.evaluation.measurement import CURRENT
from evohull.evaluation.tables import WHOLE, Group, Row, Tables
from evohull.plain_text import aligned
from evohull.roc.rates import Rates

_TITLES = {
    "alert_rate": "share flagged",
    "fpr": "FPR",
    "recall": "recall",
    "precision": "precision",
    "specificity": "specificity",
    "npv": "NPV",
    "pass_rate": "share passed",
    "accuracy": "accuracy",
}
_IN_A_LINE = ("alert_rate", "fpr", "recall", "precision")
_MOST_OVERLAPS, _MOST_DRIFTS = 15, 20


class Section(NamedTuple):
    title: str
    rows: list[list[str]]  # the header first
    note: str = ""

    def __str__(self) -> str:
        table = [aligned(self.rows, n_left=1)] if self.rows else []
        return "\n".join([self.title, *table, *[self.note] * bool(self.note)])


class Sections:
    """`source` says which rows they were."""

    def __init__(self, tables: Tables, source: str) -> None:
        self._tables, self._measured, self._source = tables, tables.measured, source
        self._subject, self._truth = tables.subject, tables.measured.truth

    @property
    def about_the_rows(self) -> str:
        measured, name = self._measured, self._tables.names[0]
        text = f"{self._source.capitalize()}: {_amount(measured.n_cases(0))} cases"
        if self._truth is None:
            text += ", with no labels"
        elif not self._subject.votes:
            positives = measured.confusion(("rule", name)).counts()["positives"]
            text += f", of which {_amount(positives)} are {self._truth.classes[1]!r}"
        groups = measured.names.get("groups")
        return f"{text}. Intervals are 95%{f', and allow for {groups}' * bool(groups)}."

    def all(self) -> Iterator[Section]:
        subject, whole = self._subject, self._subject.whole
        if subject.kind == "rule":
            [(name, rule)] = subject.rules.items()
            yield from self.of_rule(name, rule.evidence[-1:])
        elif subject.votes:
            yield from self._accuracy([WHOLE])
            yield from self.of_classes()
            return
        else:
            yield from self._lines()
            yield from self._redundancy()
            yield from self._swaps(whole) if whole else self._swaps_of_each()
            actions = [name for name in subject.rules if " + " not in name]
            shown = actions if subject.kind == "policy" else [whole] if whole else []
            for name in shown:
                yield from self.by_group(name)
            if self._tables.groups and not shown:
                yield Section("For rates in each group, choose one rule.", [])
        yield from self.drift()

    def of_rule(
        self, name: str, expected: Sequence[Rates] = (), with_groups: bool = True
    ) -> Iterator[Section]:
        views = list(self._tables.rates([WHOLE], [name]))
        yield self._counts(views)
        yield self._rates(views, expected)
        yield from self._swaps(name)
        yield from self.by_group(name) if with_groups else ()

    def of_classes(self) -> Iterator[Section]:
        """Of an ensemble."""
        yield from self._lines()
        yield from self._accuracy(self._tables.groups)
        for name in self._tables.names:
            yield from self.by_group(name)
        yield from self.drift()

    def by_group(self, name: str) -> Iterator[Section]:
        tables, breakdown = self._tables, self._measured.breakdown
        if breakdown is None:
            return
        rows = list(tables.rates(tables.groups, [name]))
        subject = "" if self._subject.kind in ("rule", "menu") else f", for {name}"
        heading = f"{breakdown.period} of {breakdown.name}" if breakdown.period else breakdown.name
        for basis in tables.bases:
            own = [row for row in rows if row["basis"] == basis]
            title = f"By {heading}{subject}{self._by(basis)}"
            yield Section(title, _table(own, "group", ["total"], self._known(_IN_A_LINE)))
        own = [
            row for row in rows if row["basis"] == "case" and row["group"] != tables.reference[0]
        ]
        ratios = self._known(("alert_rate", "pass_rate", "fpr", "recall", "precision"))
        cells = [[row["group"], *(_ratio(row, f"{name}_ratio") for name in ratios)] for row in own]
        if cells:
            header = ["", *map(_TITLES.__getitem__, ratios)]
            yield Section(f"As ratios to {tables.reference[0]}{self._by('case')}", [header, *cells])

    def drift(self) -> Iterator[Section]:
        rows = list(self._tables.drift([WHOLE]))
        if not rows:
            return
        # A column with no gaps and no new values, then or now, would only fill the table.
        rows = [
            row
            for row in rows
            if row["kind"] in ("score", "test") or row["share"] or row["training_share"]
        ]
        rows.sort(key=lambda row: (row["kind"] != "score", not row["drifted"], -row["psi"]))
        cells = [
            [
                drift_name(row),
                *(_percent(row[n]) for n in ("training_share", "share")),
                f"{row['psi']:.3f}",
                "drifted" * row["drifted"],
            ]
            for place, row in enumerate(rows)
            if place < _MOST_DRIFTS or row["drifted"]
        ]
        notes = [f"{len(rows) - len(cells)} more moved less."] * (len(cells) < len(rows))
        notes += (
            f"Unseen in {name}: {listing(values)}."
            for name, values in self._measured.drift.unseen_values().items()
        )
        notes.append(
            f"PSI is the population stability index. Drifted is {NOTABLE_PSI} up, beyond chance."
        )
        header = ["share of cases", "training rows", self._source, "PSI", ""]
        yield Section("Drift from the training rows", [header, *cells], "\n".join(notes))
        yield from self._drift_by_group()

    def _drift_by_group(self) -> Iterator[Section]:
        cells = [["", "score's PSI", "what moved most", "training rows", "here", "PSI", ""]]
        for group in self._tables.groups:
            rows = list(self._tables.drift([group]))
            score = [f"{row['psi']:.3f}" for row in rows if row["kind"] == "score"] or [""]
            others = (row for row in rows if row["kind"] != "score")
            if worst := max(others, key=lambda row: (row["drifted"], row["psi"]), default=None):
                shares = (_percent(worst[name]) for name in ("training_share", "share"))
                mark = "drifted" * any(row["drifted"] for row in rows)
                cells.append(
                    [str(group[0]), *score, drift_name(worst), *shares, f"{worst['psi']:.3f}", mark]
                )
        is_period = self._measured.breakdown and self._measured.breakdown.period
        note = "A group that has always differed from the rest shows as drifted too." * (
            not is_period
        )
        if cells[1:]:
            yield Section(
                "Each group against all the training rows", _without_empty_columns(cells), note
            )

    def _counts(self, views: Sequence[Row]) -> Section:
        cells = [["", "flagged", "not flagged", "all"]]
        for view in views:
            by = self._by(view["basis"])
            if self._truth:
                negative, positive = self._truth.classes
                cells.append(
                    [f"{positive}{by}", *(_amount(view[n]) for n in ("tp", "fn", "positives"))]
                )
                cells.append(
                    [f"{negative}{by}", *(_amount(view[n]) for n in ("fp", "tn", "negatives"))]
                )
            amounts = view["flagged"], view["total"] - view["flagged"], view["total"]
            cells.append([f"all{by}", *map(_amount, amounts)])
        return Section(f"Counts, {self._source}", cells)

    def _rates(self, views: Sequence[Row], expected: Sequence[Rates]) -> Section:
        believed = {label: r for rates in expected for label, r in reversed(rates.labelled.items())}
        cells = [["", *(self._source + self._by(view["basis"]) for view in views), *believed]]
        for name in self._known(("alert_rate", "fpr", "recall", "precision", "specificity", "npv")):
            stated = (_percent(_expected(rates).get(name)) for rates in believed.values())
            cells.append([_TITLES[name], *(_share(view, name) for view in views), *stated])
        return Section("Rates", cells)

    def _lines(self) -> Iterator[Section]:
        rows = list(self._tables.rates([WHOLE]))
        noun = {"policy": "action", "ensemble": "class", "card": "cut-off"}.get(
            self._subject.kind, "rule"
        )
        for basis in self._tables.bases:
            own = [row for row in rows if row["basis"] == basis]
            table = _table(own, "rule", ["flagged"], self._known(_IN_A_LINE))
            yield Section(f"Each {noun}, {self._source}{self._by(basis)}", table)

    def _accuracy(self, groups: list[Group]) -> Iterator[Section]:
        """On all the rows, of each size; and in each group, of the largest."""
        key, noun = ("members", "size") if groups == [WHOLE] else ("group", "group")
        rows = list(self._tables.accuracy(groups))
        rows = [row for row in rows if key == "members" or row["members"] == rows[-1]["members"]]
        for basis in self._tables.bases if rows else ():
            table = _table([row for row in rows if row["basis"] == basis], key, [], ["accuracy"])
            yield Section(f"Each {noun}, {self._source}{self._by(basis)}", table)

    def _swaps(self, name: str) -> Iterator[Section]:
        if self._measured.current is None:
            return
        swaps = list(self._tables.swaps([WHOLE], [name]))
        for basis in self._tables.bases:
            before, after = (
                self._measured.confusion(key, 0, basis == "weight").figures()
                for key in (CURRENT, ("rule", name))
            )
            added, dropped = (row for row in swaps if row["basis"] == basis)
            sums, rates = self._known(("flagged", "tp", "fp")), self._known(_IN_A_LINE)
            changes = ("total", "positives", "negatives")[: len(sums)]
            header = [
                "",
                *("flagged", "caught", "false alarms")[: len(sums)],
                *map(_TITLES.__getitem__, rates),
            ]
            cells = [
                [
                    CURRENT,
                    *(_amount(before[n]) for n in sums),
                    *(_percent(before[n]) for n in rates),
                ],
                ["newly flagged", *(_signed(added[n]) for n in changes)],
                ["no longer flagged", *(_signed(-dropped[n]) for n in changes)],
                ["net change", *(_signed(added[n] - dropped[n]) for n in changes)],
                [
                    "new rule",
                    *(_amount(after[n]) for n in sums),
                    *(_percent(after[n]) for n in rates),
                ],
            ]
            filled = [row + [""] * (len(header) - len(row)) for row in cells]
            yield Section(
                f"Against the current rule, {self._source}{self._by(basis)}", [header, *filled]
            )

    def _swaps_of_each(self) -> Iterator[Section]:
        swaps = list(self._tables.swaps([WHOLE]))
        titles = ["newly caught", "no longer caught", "new false alarms", "alarms spared"]
        titles, columns = (
            (titles, ["positives", "negatives"])
            if self._truth
            else (["newly flagged", "no longer flagged"], ["total"])
        )
        for basis in self._tables.bases if swaps else ():
            own = [row for row in swaps if row["basis"] == basis]
            cells = [
                [pair[0]["rule"], *(_amount(row[name]) for name in columns for row in pair)]
                for pair in zip(own[::2], own[1::2], strict=True)
            ]
            yield Section(f"Against the current rule{self._by(basis)}", [["", *titles], *cells])

    def _redundancy(self) -> Iterator[Section]:
        if self._measured.redundancy is None:
            return
        rows = list(self._tables.redundancy([WHOLE]))
        retired, n_spared = self._measured.redundancy.retirable()
        lost = "catches" if self._truth else "flags"
        note = f"Each rule {lost} something that no other does."
        if retired:
            spared = f" and spares {_amount(n_spared)} false alarms" * bool(n_spared)
            note = f"Retiring all those marked loses nothing that the list {lost} here{spared}."
        columns = {
            "flagged": "flags",
            "caught": "catches",
            "only_flagged": "only it flags",
            "only_caught": "only it catches",
        }
        columns = {name: title for name, title in columns.items() if rows[0][name] is not None}
        for basis in self._tables.bases:
            cells = [
                [
                    row["rule"],
                    *(_amount(row[name]) for name in columns),
                    "could be retired" * row["retirable"],
                ]
                for row in rows
                if row["basis"] == basis
            ]
            title = f"What each rule adds{self._by(basis)}"
            yield Section(title, [["", *columns.values(), ""], *cells], note * (basis == "case"))
        pairs = [row for row in self._tables.overlaps([WHOLE]) if row["basis"] == "case"]
        pairs.sort(key=lambda row: -max(row["share_of_rule"], row["share_of_other"]))
        cells = [
            [
                f"{row['rule']} and {row['other']}",
                _amount(row["flagged"]),
                *(_percent(row[n]) for n in ("share_of_rule", "share_of_other")),
            ]
            for row in pairs[:_MOST_OVERLAPS]
        ]
        if cells:
            header = ["", "both flag", "of the first's", "of the second's"]
            yield Section(
                "The largest overlaps" if len(pairs) > len(cells) else "Overlaps", [header, *cells]
            )

    def _known(self, names: Sequence[str]) -> list[str]:
        return [n for n in names if self._truth or n in ("flagged", "alert_rate", "pass_rate")]

    def _by(self, basis: str) -> str:
        """Weights go by their column's name."""
        name = self._measured.weight_name
        return f", by {name if basis == 'weight' else basis}" if name else ""


def _table(rows: Sequence[Row], key: str, amounts: list[str], shares: list[str]) -> list[list[str]]:
    total = "cases" if rows[0]["basis"] == "case" else "weight"
    header = [
        "members" * (key == "members"),
        *(total if n == "total" else n for n in amounts),
        *map(_TITLES.__getitem__, shares),
    ]
    cells = (
        [str(row[key]), *(_amount(row[n]) for n in amounts), *(_share(row, n) for n in shares)]
        for row in rows
    )
    return [header, *cells]


def _without_empty_columns(rows: list[list[str]]) -> list[list[str]]:
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return list(map(list, zip(*columns, strict=True)))


def _expected(rates: Rates) -> dict[str, float]:
    passed = 1 - rates.alert_rate
    npv = {"npv": (1 - rates.prevalence) * (1 - rates.fpr) / passed} if passed > 0 else {}
    shares = {"fpr": rates.fpr, "recall": rates.tpr, "specificity": 1 - rates.fpr}
    return shares | npv | {"precision": rates.precision, "alert_rate": rates.alert_rate}


def _amount(value: float | None) -> str:
    """Weights in small units keep three digits."""
    if value is None:
        return ""
    return f"{value + 0:,.0f}" if abs(value) >= 100 or not value % 1 else f"{value:.3g}"


def _signed(value: float) -> str:
    return "+" * (value > 0) + _amount(value)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.{_decimals(share)}%}"


def _decimals(share: float) -> int:
    return 1 + (0 < min(share, 1 - share) < 0.01) + (0 < min(share, 1 - share) < 0.001)


def _share(row: Row, name: str) -> str:
    if row[name] is None:
        return "unknown"
    low, high = (f"{100 * row[name + end]:.{_decimals(row[name])}f}" for end in ("_low", "_high"))
    return f"{_percent(row[name])} ({low}-{high})"


def _ratio(row: Row, name: str) -> str:
    ends = (row[name + end] for end in ("", "_low", "_high"))
    return "unknown" if row[name] is None else "{:.2f} ({:.2f}-{:.2f})".format(*ends)
