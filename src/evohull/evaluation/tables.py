"""A measurement as tidy tables: lists of rows of plain values."""

from collections.abc import Callable, Hashable, Iterator
from itertools import combinations
from typing import Any

from evohull.evaluation.confusion import Share, with_ends
from evohull.evaluation.measurement import CURRENT, Measurement
from evohull.evaluation.tally import CASES, SQUARES, WEIGHT
from evohull.roc.rates import Source

Row = dict[str, Any]
Group = tuple[str | None, int]  # its name, or None for all the rows; and its part of the tally
WHOLE: Group = (None, 0)


class Tables:
    """`reference` names the group that ratios are to."""

    def __init__(self, measured: Measurement, reference: object) -> None:
        self.measured, self.subject, breakdown = measured, measured.subject, measured.breakdown
        numbers = breakdown.in_order() if breakdown else {}
        present = {name: part for name, part in numbers.items() if measured.n_cases(part)}
        self.groups: list[Group] = list(present.items())
        self.reference = WHOLE
        if breakdown:
            largest = max(present, key=lambda name: measured.n_cases(present[name]))
            name = next(iter(present)) if breakdown.period else largest
            name = name if reference is None else breakdown.find(reference)
            self.reference = name, numbers[name]

    @property
    def bases(self) -> list[str]:
        return ["case", "weight"][: 1 + self.measured.is_weighted]

    @property
    def names(self) -> list[str]:
        """Of the subject's rules, or of an ensemble's classes."""
        names = list(self.subject.rules) or list(map(str, self.subject.classes))
        if self.subject.kind != "card":
            return names
        # No row may have reached a total, and its cut-off then flags what the one before does.
        flagged = {self.measured.confusion(("rule", n)).counts()["flagged"]: n for n in names[::-1]}
        return [name for name in names if name in flagged.values()]

    def rates(self, groups: list[Group], names: list[str] | None = None) -> Iterator[Row]:
        """Of these rules, or of them all and any current rule."""
        keys: dict[Hashable, str] = {("rule", name): name for name in names or self.names}
        if self.measured.current and names is None:
            keys[CURRENT] = CURRENT
        for key, name in keys.items():
            for group, basis, by_weight in self._views(groups):
                confusion = self.measured.confusion(key, group[1], by_weight)
                row = self._row({"rule": name}, group, basis) | confusion.figures()
                if group != WHOLE:
                    reference = self.measured.confusion(key, self.reference[1], by_weight)
                    row |= confusion.ratios(reference, group == self.reference)
                yield row

    def swaps(self, groups: list[Group], names: list[str] | None = None) -> Iterator[Row]:
        """What each rule flags and the current one does not, and the other way round."""
        for name in names or self.names:
            for change in ("added", "dropped") if ("added", name) in self.measured.tally else ():
                for group, basis, by_weight in self._views(groups):
                    counts = self.measured.confusion((change, name), group[1], by_weight).counts()
                    figures = {
                        "total": counts["flagged"],
                        "positives": counts["tp"],
                        "negatives": counts["fp"],
                    }
                    yield self._row({"rule": name, "change": change}, group, basis) | figures

    def redundancy(self, groups: list[Group]) -> Iterator[Row]:
        """For each rule of a list: what it flags, what only it flags, and whether it could go."""
        if (found := self.measured.redundancy) is None:
            return
        retired = set(found.retirable()[0])
        for place, name in enumerate(self.names[:-1]):
            for _, basis, by_weight in self._views([WHOLE]):
                own = self._pair("", found.both[:, place, place], by_weight)
                only = self._pair("only_", found.only[:, place], by_weight)
                yield (
                    self._row({"rule": name}, WHOLE, basis)
                    | own
                    | only
                    | {"retirable": place in retired}
                )

    def overlaps(self, groups: list[Group]) -> Iterator[Row]:
        """For each pair of a list's rules, what both flag. Pairs with nothing are left out."""
        if (found := self.measured.redundancy) is None:
            return
        names = self.names[:-1]
        for one, other in combinations(range(len(names)), 2):
            for _, basis, by_weight in self._views([WHOLE] * bool(found.both[0, one, other])):
                both = found.both[2 * by_weight]
                row = self._row({"rule": names[one], "other": names[other]}, WHOLE, basis)
                yield (
                    row
                    | self._pair("", found.both[:, one, other], by_weight)
                    | {
                        "share_of_rule": both[one, other] / both[one, one],
                        "share_of_other": both[one, other] / both[other, other],
                    }
                )

    def drift(self, groups: list[Group]) -> Iterator[Row]:
        measured = self.measured
        bands = measured.scorer.bands if measured.scorer else None
        for group in groups:
            fixed = None if group == WHOLE else measured.names.get("by")
            for row in measured.drift.rows(group[1], measured.n_cases(group[1]), bands, fixed):
                yield self._row({}, group, "case") | row

    def calibration(self, groups: list[Group]) -> Iterator[Row]:
        """For each band of the score: the mean risk that it gives, and the share of positives."""
        measured = self.measured
        ends = [0, *measured.edges, 1]
        for group in groups if measured.scorer and measured.truth else ():
            sums = measured.tally.of("bands", group[1]).reshape(-1, 2, 3)
            for band, (scores, own) in enumerate(
                zip(measured.tally.of("scores", group[1]), sums, strict=True)
            ):
                if weight := own[:, WEIGHT].sum():
                    observed = Share(own[1, WEIGHT] / weight, weight**2 / own[:, SQUARES].sum())
                    yield self._row({}, group, self.bases[-1]) | {
                        "score_from": ends[band],
                        "score_to": ends[band + 1],
                        "cases": own[:, CASES].sum(),
                        "predicted": scores / weight,
                        **with_ends("observed", observed.with_interval),
                    }

    def accuracy(self, groups: list[Group]) -> Iterator[Row]:
        """Of each size of an ensemble."""
        for size in self.measured.sizes if self.measured.truth else ():
            for group, basis, by_weight in self._views(groups):
                confusion = self.measured.confusion(("size", size), group[1], by_weight)
                share = confusion.share("recall")
                figures = with_ends("accuracy", share and share.with_interval)
                yield self._row({"members": size}, group, basis) | {
                    "total": confusion.counts()["total"],
                    **figures,
                }

    def by_name(self) -> dict[str, Callable[[list[Group]], Iterator[Row]]]:
        tables = (
            self.rates,
            self.swaps,
            self.redundancy,
            self.overlaps,
            self.drift,
            self.calibration,
            self.accuracy,
        )
        return {table.__name__: table for table in tables}

    def _views(self, groups: list[Group]) -> Iterator[tuple[Group, str, bool]]:
        return ((group, basis, basis == "weight") for group in groups for basis in self.bases)

    def _pair(self, prefix: str, sums: Any, by_weight: bool) -> Row:
        flagged, caught = sums[2 * by_weight : 2 * by_weight + 2].tolist()
        return {
            f"{prefix}flagged": flagged,
            f"{prefix}caught": caught if self.measured.truth else None,
        }

    @staticmethod
    def _row(names: Row, group: Group, basis: str) -> Row:
        named = {} if group == WHOLE else {"group": group[0]}
        return {**names, **named, "source": str(Source.GIVEN), "basis": basis}
