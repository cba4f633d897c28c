"""The four cells of a yes-or-no decision, and the rates, intervals and ratios that they give."""

from collections.abc import Hashable
from math import exp, hypot, inf, log
from typing import NamedTuple

import numpy as np

from evohull.arrays import Flags, Floats
from evohull.evaluation.tally import CASES, SQUARES, WEIGHT, Cases, Tally
from evohull.roc.outcomes import size_in_groups
from evohull.roc.rates import Rates, Source, wilson_interval

TN, FP, FN, TP = range(4)
# Each rate's cells, and the cells that it is a share of.
RATES = {
    "alert_rate": ([FP, TP], [TN, FP, FN, TP]),
    "pass_rate": ([TN, FN], [TN, FP, FN, TP]),
    "fpr": ([FP], [TN, FP]),
    "recall": ([TP], [FN, TP]),
    "precision": ([TP], [FP, TP]),
    "specificity": ([TN], [TN, FP]),
    "npv": ([TN], [TN, FN]),
}
RATIOS = ("alert_rate", "pass_rate", "fpr", "recall", "precision")

Figures = dict[str, float | None]


class Share(NamedTuple):
    value: float
    size: float  # the effective number of cases that it is a share of

    @property
    def with_interval(self) -> tuple[float, float, float]:
        return self.value, *wilson_interval(self.value, self.size)

    def over(self, other: "Share") -> tuple[float, float, float] | None:
        """The ratio, with an interval from the two shares' own (MOVER, on the log scale)."""
        (own, low, high), (base, base_low, base_high) = self.with_interval, other.with_interval
        if not base:
            return (inf, low / base_high, inf) if own else None
        if not own:
            return 0.0, 0.0, high / base_low
        down = hypot(log(own / low), log(base_high / base))
        up = hypot(log(high / own), log(base / base_low))
        return own / base, own / base * exp(-down), own / base * exp(up)


class Confusion(NamedTuple):
    """By case or by weight. With no labels, every row is taken as a negative."""

    totals: list[float]
    squares: list[float]
    products: Floats | None  # where rows come in groups
    has_labels: bool

    @classmethod
    def of(
        cls, tally: Tally, key: Hashable, part: int, by_weight: bool, has_labels: bool
    ) -> "Confusion":
        sums, in_groups = tally.of(key, part), ("products", key)
        products = tally.of(in_groups, part)[int(by_weight)] if in_groups in tally else None
        totals, squares = sums.T[[WEIGHT, SQUARES] if by_weight else [CASES, CASES]].tolist()
        return cls(totals, squares, products, has_labels)

    def share(self, name: str) -> Share | None:
        """None if it cannot be known from these rows."""
        cells, among = RATES[name]
        total = sum(self.totals[cell] for cell in among)
        if not total or not (self.has_labels or len(among) == 4):
            return None
        value = sum(self.totals[cell] for cell in cells) / total
        size = total**2 / sum(self.squares[cell] for cell in among)
        # If the heavy cases fall mostly on one side, fewer decide the rate than Kish's size says.
        spread = sum(self.squares[cell] * ((cell in cells) - value) ** 2 for cell in among)
        size = min(size, value * (1 - value) * total**2 / spread) if 0 < value < 1 else size
        if self.products is not None:
            part, whole = (np.isin(range(4), each) / total for each in (cells, among))
            excess = part - value * whole
            variance, group_share = (float(each @ self.products @ each) for each in (excess, whole))
            size = min(size, size_in_groups(value, max(variance, 0), group_share))
        return Share(float(value), float(size))

    def counts(self) -> Figures:
        tn, fp, fn, tp = self.totals
        by_class = {
            "positives": tp + fn,
            "negatives": tn + fp,
            "tp": tp,
            "fp": fp,
            "fn": fn,
            "tn": tn,
        }
        known = by_class if self.has_labels else dict.fromkeys(by_class)
        return {"total": tn + fp + fn + tp, "flagged": fp + tp, **known}

    def figures(self) -> Figures:
        figures = self.counts()
        for name in RATES:
            share = self.share(name)
            figures |= with_ends(name, share and share.with_interval)
        return figures

    def ratios(self, reference: "Confusion", is_itself: bool) -> Figures:
        figures: Figures = {}
        for name in RATIOS:
            own, other = self.share(name), reference.share(name)
            ratio = own.over(other) if own and other else None
            figures |= with_ends(f"{name}_ratio", (1, 1, 1) if ratio and is_itself else ratio)
        return figures

    def as_rates(self, source: Source, by_case: Rates | None) -> Rates | None:
        """None unless both classes are there."""
        fpr, recall = self.share("fpr"), self.share("recall")
        if not (fpr and recall):
            return None
        prevalence = (self.totals[FN] + self.totals[TP]) / sum(self.totals)
        is_weighted, is_grouped = by_case is not None, self.products is not None
        sizes = fpr.size, recall.size
        return Rates(
            fpr.value, recall.value, prevalence, *sizes, source, is_weighted, is_grouped, by_case
        )


def add_confusion(
    tally: Tally, key: Hashable, flags: Flags, is_positive: Flags, cases: Cases
) -> None:
    cells = flags.view(np.uint8) + 2 * is_positive.view(np.uint8)
    tally.add(key, cases.sums(cells, 4))
    if cases.groups is not None:
        tally.add(("products", key), cases.products(cells, 4))


def with_ends(name: str, values: tuple[float, float, float] | None) -> Figures:
    names = name, f"{name}_low", f"{name}_high"
    return dict(zip(names, values or (None,) * 3, strict=True))
