"""A measurement as tidy tables: lists of rows of plain values."""

from collections.abc import Callable, Hashable, Iterator
from itertools import product
from statistics import median
from typing import Any

import numpy as np

from evohull.arrays import Floats
from evohull.evaluation.confusion import FN, TP, with_ends
from evohull.evaluation.measurement import CURRENT, Measurement
from evohull.evaluation.ranking import ranking
from evohull.evaluation.redundancy import CAUGHT, CAUGHT_WEIGHT, FLAGGED, FLAGGED_WEIGHT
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
        self.reference, self.has_named_reference = WHOLE, reference is not None
        self.is_by_period = bool(breakdown and breakdown.period)
        if breakdown:
            sizes = {name: measured.n_cases(part) for name, part in present.items()}
            # The first period may be only the end of one.
            least = median(sizes.values()) / 2 if breakdown.period else max(sizes.values())
            name = next(name for name, size in sizes.items() if size >= least)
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

    def rates(
        self, groups: list[Group], names: list[str] | None = None, reference: Group | None = None
    ) -> Iterator[Row]:
        """Of these rules, or of them all and any current rule."""
        keys: dict[Hashable, str] = {("rule", name): name for name in names or self.names}
        if self.measured.current and names is None:
            keys[CURRENT] = CURRENT
        reference = reference or self.reference
        for key, name in keys.items():
            for group, basis, by_weight in self._views(groups):
                confusion = self.measured.confusion(key, group[1], by_weight)
                row = self._row({"rule": name}, group, basis) | confusion.figures()
                if group != WHOLE:
                    base = self.measured.confusion(key, reference[1], by_weight)
                    row |= confusion.ratios(base, group == reference)
                yield row

    def swaps(self, groups: list[Group], names: list[str] | None = None) -> Iterator[Row]:
        """What each rule flags and the current one does not, and the other way round."""
        for name, change in product(names or self.names, ("added", "dropped")):
            if (change, name) in self.measured.tally:
                yield from self._sums((change, name), {"rule": name, "change": change}, groups)

    def moves(self, groups: list[Group]) -> Iterator[Row]:
        """From each action of a current policy to each of this one."""
        for old, new in product(self.subject.current_actions, self.subject.actions):
            yield from self._sums(("move", old, new), {"current": old, "action": new}, groups)

    def redundancy(self, groups: list[Group]) -> Iterator[Row]:
        """For each rule of a list: what it flags, what only it flags, and whether it could go."""
        if (found := self.measured.redundancy) is None:
            return
        retired = set(found.retirable()[0])
        for (place, name), basis in product(enumerate(self.names[:-1]), self.bases):
            row = self._row({"rule": name}, WHOLE, basis)
            row |= self._pair("", found.both[:, place, place], basis)
            row |= self._pair("only_", found.only[:, place], basis)
            yield row | {"retirable": place in retired}

    def overlaps(self, groups: list[Group]) -> Iterator[Row]:
        """For each pair of a list's rules, what both flag. Pairs with nothing are left out."""
        if (found := self.measured.redundancy) is None:
            return
        names, pairs = self.names, np.argwhere(np.triu(found.both[FLAGGED], 1)).tolist()
        for (one, other), basis in product(pairs, self.bases):
            row = self._row({"rule": names[one], "other": names[other]}, WHOLE, basis)
            row |= self._pair("", found.both[:, one, other], basis)
            for key, place in (("share_of_rule", one), ("share_of_other", other)):
                row[key] = (
                    row["flagged"] / self._pair("", found.both[:, place, place], basis)["flagged"]
                )
            yield row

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
            for band, scores in enumerate(measured.tally.of("scores", group[1]).tolist()):
                own = measured.confusion(("band", band), group[1], measured.is_weighted)
                if observed := own.share("precision"):
                    yield self._row({}, group, self.bases[-1]) | {
                        "score_from": ends[band],
                        "score_to": ends[band + 1],
                        "cases": float(measured.tally.of("bands", group[1])[band]),
                        "predicted": scores / own.counts()["flagged"],
                        **with_ends("observed", observed.with_interval),
                    }

    def ranking(self, groups: list[Group]) -> Iterator[Row]:
        """Of the score: how well it ranks, and its mean risk beside the share of positives."""
        measured = self.measured
        for group in groups if "ranking" in measured.tally else ():
            high = measured.confusion("high", group[1], measured.is_weighted)
            if figures := ranking(measured.tally, group[1], high):
                total = sum(high.totals)
                yield self._row({}, group, self.bases[-1]) | {
                    **figures,
                    "predicted": float(measured.tally.of("scores", group[1]).sum() / total),
                    "observed": (high.totals[FN] + high.totals[TP]) / total,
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
            self.moves,
            self.redundancy,
            self.overlaps,
            self.drift,
            self.calibration,
            self.ranking,
            self.accuracy,
        )
        return {table.__name__: table for table in tables}

    def _views(self, groups: list[Group]) -> Iterator[tuple[Group, str, bool]]:
        return ((group, basis, basis == "weight") for group in groups for basis in self.bases)

    def _sums(self, key: Hashable, names: Row, groups: list[Group]) -> Iterator[Row]:
        for group, basis, by_weight in self._views(groups):
            counts = self.measured.confusion(key, group[1], by_weight).counts()
            sums = {
                "total": counts["flagged"],
                "positives": counts["tp"],
                "negatives": counts["fp"],
            }
            yield self._row(names, group, basis) | sums

    def _pair(self, prefix: str, sums: Floats, basis: str) -> Row:
        places = [FLAGGED_WEIGHT, CAUGHT_WEIGHT] if basis == "weight" else [FLAGGED, CAUGHT]
        flagged, caught = sums[places].tolist()
        return {
            f"{prefix}flagged": flagged,
            f"{prefix}caught": caught if self.measured.truth else None,
        }

    @staticmethod
    def _row(names: Row, group: Group, basis: str) -> Row:
        named = {} if group == WHOLE else {"group": group[0]}
        return {**names, **named, "source": str(Source.GIVEN), "basis": basis}
