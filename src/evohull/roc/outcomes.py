"""Rows whose true classes are known, against which any number of classifiers are measured."""

from dataclasses import replace

import numpy as np

from evohull.arrays import Flags, Floats, Ints, totals
from evohull.errors import EvohullError
from evohull.roc.rates import Rates, Source


class Outcomes:
    """`weights` are of all of a row's observations together; `counts` say how many those are.

    Where the user gave the weights, `cases` say how many cases each row is, for rates by case.
    """

    def __init__(
        self,
        is_positive: Flags,
        source: Source,
        weights: Floats | None = None,
        counts: Ints | None = None,
        groups: Ints | None = None,
        cases: Ints | None = None,
    ) -> None:
        weights = np.ones(len(is_positive)) if weights is None else weights / weights.max()
        by_class = np.stack([weights * ~is_positive, weights * is_positive])
        class_weights = by_class.sum(axis=1)
        if not class_weights.all():
            absent = "positive" if class_weights[0] else "negative"
            raise EvohullError(
                f"There is no {absent} row among the {source}, so a rate is unknown."
            )
        self._shares, self._groups = by_class / class_weights[:, None], groups
        n_observations = np.ones(len(weights)) if counts is None else counts * (weights > 0)
        # Kish's effective size: how many equal observations would give as precise a mean.
        self.sizes: Floats = (1 / (self._shares**2 / n_observations.clip(1)).sum(axis=1)).round(6)
        self.is_grouped = groups is not None and totals(groups, n_observations).max() > 1
        prevalence = float(class_weights[1] / class_weights.sum())
        negatives, positives = self.sizes.tolist()
        self._origin = Rates(
            0.0, 0.0, prevalence, negatives, positives, source, grouped=bool(self.is_grouped)
        )
        self.row_shares, self._by_case = self._shares, None  # by each of `Rates.shares`, then row
        if cases is not None:
            self._by_case = Outcomes(is_positive, source, cases.astype(float), counts, groups)
            self._origin = replace(self._origin, weighted=True, by_case=self._by_case._origin)
            self.row_shares = np.r_[self._shares, self._by_case._shares]

    def shares(self, flagged: Flags, rows: slice = slice(None)) -> Floats:
        """What the flagged among `rows` add to each of `Rates.shares`."""
        shares: Floats = self.row_shares[:, rows] @ flagged.astype(np.float64)
        return shares

    def rates(self, *shares: float) -> Rates:
        """A classifier's shares, with these rows as the evidence for them."""
        return self._origin.at(*(round(share, 12) for share in shares))

    def rates_of(self, flagged: Flags) -> Rates:
        negatives, positives = self.sizes_for(flagged).round(6).tolist()
        rates = self.rates(*self.shares(flagged).tolist())
        by_case = self._by_case.rates_of(flagged) if self._by_case else None
        return replace(rates, negatives=negatives, positives=positives, by_case=by_case)

    def sizes_for(self, flagged: Flags) -> Floats:
        """The effective sizes behind this classifier's rates."""
        if self._groups is None or not self.is_grouped:
            return self.sizes
        sizes = []
        for shares in self._shares:
            rate = shares @ flagged
            variance = (totals(self._groups, shares * (flagged - rate)) ** 2).sum()
            group_share = (totals(self._groups, shares) ** 2).sum()
            sizes.append(size_in_groups(rate, variance, group_share))
        return np.minimum(sizes, self.sizes)


def size_in_groups(rate: float, variance: float, group_share: float) -> float:
    """The effective size behind a rate, from its cluster-robust variance.

    `group_share` is the sum of the groups' squared shares. One more group is imagined, flagged the
    other way throughout. So a rate of 0 rests on the number of groups, and few give wide intervals.
    """
    return (rate * (1 - rate) + group_share) / (variance + group_share**2)
