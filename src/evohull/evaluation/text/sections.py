"""An evaluation's sections in order, and those of its counts and rates."""

from collections.abc import Iterator, Sequence

from evohull.evaluation.confusion import RATIOS
from evohull.evaluation.subject import how_to_fit_a_card
from evohull.evaluation.tables import WHOLE, Group, Row, Tables
from evohull.evaluation.text.cells import (
    IN_A_LINE,
    TITLES,
    Section,
    amount,
    by,
    known,
    percent,
    ratio,
    share,
)
from evohull.evaluation.text.drift import drift
from evohull.evaluation.text.lists import overlaps, redundancy
from evohull.evaluation.text.score import score
from evohull.evaluation.text.swaps import moves, swaps_of, swaps_of_each
from evohull.roc.rates import Rates


class Sections:
    """`source` says which rows they were."""

    def __init__(self, tables: Tables, source: str) -> None:
        self._tables, self._measured, self._source = tables, tables.measured, source
        self._subject, self._truth = tables.subject, tables.measured.truth

    @property
    def about_the_rows(self) -> str:
        measured, name = self._measured, self._tables.names[0]
        text = f"{self._source.capitalize()}: {amount(measured.n_cases(0))} cases"
        if self._truth is None:
            text += ", with no labels"
        elif not self._subject.votes:
            positives = measured.confusion(("rule", name)).counts()["positives"]
            text += f", of which {amount(positives)} are {self._truth.classes[1]!r}"
        groups = measured.names.get("groups")
        text += f". Intervals are 95%{f', and allow for {groups}' * bool(groups)}."
        if measured.n_weightless:
            text += (
                f"\n{measured.n_weightless:,} rows of weight 0 are left out, even by case. To "
                "count them, give them a small weight."
            )
        return text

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
            yield from redundancy(self._tables)
            yield from overlaps(self._tables)
            yield from moves(self._tables)
            yield from (
                swaps_of(whole, self._tables, self._source)
                if whole
                else swaps_of_each(self._tables)
            )
            flagging = (name for name in (*subject.actions, whole) if name != subject.passing)
            shown = list(filter(None, dict.fromkeys(flagging)))
            for name in shown:
                yield from self.by_group(name)
            if self._tables.groups and not shown:
                cure = how_to_fit_a_card()
                first = f" First make a model of the card, with {cure}." * (subject.kind == "card")
                yield Section(f"For rates in each group, choose one rule.{first}", [])
        yield from score(self._tables, self._source)
        yield from drift(self._tables, self._source)

    def of_rule(
        self, name: str, expected: Sequence[Rates] = (), with_groups: bool = True
    ) -> Iterator[Section]:
        views = list(self._tables.rates([WHOLE], [name]))
        yield self._counts(views)
        yield self._rates(views, expected)
        yield from swaps_of(name, self._tables, self._source)
        yield from self.by_group(name) if with_groups else ()

    def of_classes(self) -> Iterator[Section]:
        """Of an ensemble."""
        yield from self._lines()
        yield from self._accuracy(self._tables.groups)
        for name in self._tables.names:
            yield from self.by_group(name)
        yield from drift(self._tables, self._source)

    def by_group(self, name: str) -> Iterator[Section]:
        tables, breakdown = self._tables, self._measured.breakdown
        if breakdown is None:
            return
        rows = list(tables.rates(tables.groups, [name]))
        subject = "" if self._subject.kind in ("rule", "menu") else f", for {name}"
        heading = f"{breakdown.period} of {breakdown.name}" if breakdown.period else breakdown.name
        for basis in tables.bases:
            own = [row for row in rows if row["basis"] == basis]
            title = f"By {heading}{subject}{by(self._tables, basis)}"
            yield Section(title, _table(own, "group", ["total"], known(self._tables, IN_A_LINE)))
            ratios = known(tables, RATIOS)
            if others := [row for row in own if row["group"] != tables.reference[0]]:
                header = ["", *(TITLES[each] for each in ratios)]
                cells = [
                    [r["group"], *(ratio(r, f"{each}_ratio") for each in ratios)] for r in others
                ]
                yield Section(
                    f"As ratios to {tables.reference[0]}{by(tables, basis)}", [header, *cells]
                )

    def _counts(self, views: Sequence[Row]) -> Section:
        cells = [["", "flagged", "not flagged", "all"]]
        for view in views:
            basis = by(self._tables, view["basis"])
            if self._truth:
                negative, positive = self._truth.classes
                cells.append(
                    [f"{positive}{basis}", *(amount(view[n]) for n in ("tp", "fn", "positives"))]
                )
                cells.append(
                    [f"{negative}{basis}", *(amount(view[n]) for n in ("fp", "tn", "negatives"))]
                )
            amounts = view["flagged"], view["total"] - view["flagged"], view["total"]
            cells.append([f"all{basis}", *map(amount, amounts)])
        return Section(f"Counts, {self._source}", cells)

    def _rates(self, views: Sequence[Row], expected: Sequence[Rates]) -> Section:
        believed = {label: r for rates in expected for label, r in reversed(rates.labelled.items())}
        cells = [
            ["", *(self._source + by(self._tables, view["basis"]) for view in views), *believed]
        ]
        for name in known(
            self._tables, ("alert_rate", "fpr", "recall", "precision", "specificity", "npv")
        ):
            stated = (percent(_expected(rates).get(name)) for rates in believed.values())
            cells.append([TITLES[name], *(share(view, name) for view in views), *stated])
        return Section("Rates", cells)

    def _lines(self) -> Iterator[Section]:
        rows = list(self._tables.rates([WHOLE]))
        noun = {"policy": "action", "ensemble": "class", "card": "cut-off"}.get(
            self._subject.kind, "rule"
        )
        for basis in self._tables.bases:
            own = [row for row in rows if row["basis"] == basis]
            table = _table(own, "rule", ["flagged"], known(self._tables, IN_A_LINE))
            yield Section(f"Each {noun}, {self._source}{by(self._tables, basis)}", table)

    def _accuracy(self, groups: list[Group]) -> Iterator[Section]:
        """On all the rows, of each size; and in each group, of the largest."""
        key, noun = ("members", "size") if groups == [WHOLE] else ("group", "group")
        rows = list(self._tables.accuracy(groups))
        rows = [row for row in rows if key == "members" or row["members"] == rows[-1]["members"]]
        for basis in self._tables.bases if rows else ():
            table = _table([row for row in rows if row["basis"] == basis], key, [], ["accuracy"])
            yield Section(f"Each {noun}, {self._source}{by(self._tables, basis)}", table)


def _table(rows: Sequence[Row], key: str, amounts: list[str], shares: list[str]) -> list[list[str]]:
    total = "cases" if rows[0]["basis"] == "case" else "weight"
    header = [
        "members" * (key == "members"),
        *(total if n == "total" else n for n in amounts),
        *map(TITLES.__getitem__, shares),
    ]
    cells = (
        [str(row[key]), *(amount(row[n]) for n in amounts), *(share(row, n) for n in shares)]
        for row in rows
    )
    return [header, *cells]


def _expected(rates: Rates) -> dict[str, float]:
    passed = 1 - rates.alert_rate
    npv = {"npv": (1 - rates.prevalence) * (1 - rates.fpr) / passed} if passed > 0 else {}
    shares = {"fpr": rates.fpr, "recall": rates.tpr, "specificity": 1 - rates.fpr}
    return shares | npv | {"precision": rates.precision, "alert_rate": rates.alert_rate}
