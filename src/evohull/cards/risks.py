"""The risk of each score: a logistic curve of the points, and the rows behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import exp
from typing import NamedTuple

import numpy as np

from evohull.arrays import AnyArray, Floats
from evohull.roc.rates import Rates, points_of, wilson_interval
from evohull.roc.scores import logistic

# Bands of scores for printing start at these shares of the rows. They are finer at the risky end.
_BAND_STARTS = (0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.97)


class RiskRow(NamedTuple):
    """For the scores from `first` to `last`."""

    first: int
    last: int
    share: float  # of the training rows
    risk: float
    low: float
    high: float
    held_out_risk: float | None  # the share of positives among the held-out rows there


@dataclass(frozen=True)
class Risks:
    intercept: float
    slope: float  # log-odds for each point
    scores: tuple[int, ...]  # those of the training rows, rising
    training: tuple[Rates, ...]  # of flagging from each of them up
    basis: Rates  # says which rows the curve is from, and how many
    held_out: tuple[Rates, ...] = ()

    def at(self, scores: AnyArray) -> Floats:
        return risk_at(scores, self.intercept, self.slope)

    def of_total(self, points: int) -> float:
        """As `at` does, without NumPy's overhead."""
        return 1 / (1 + exp(min(-self.intercept - self.slope * points, 700)))

    def rows(self, in_bands: bool = False) -> list[RiskRow]:
        """One for each score, or for each of a few bands of them."""
        shares, scores = class_shares(self.training).sum(axis=1), np.array(self.scores)
        starts = np.arange(len(scores))
        if in_bands and len(scores) > len(_BAND_STARTS) + 1:
            starts = np.searchsorted(shares.cumsum() - shares / 2, [0, *_BAND_STARTS])
        ends = sorted({*starts.tolist(), len(scores)})
        return [self._row(slice(*pair), scores, shares) for pair in pairwise(ends)]

    def _row(self, band: slice, scores: AnyArray, shares: Floats) -> RiskRow:
        share, prevalence = float(shares[band].sum()), self.basis.prevalence
        risk = float(np.average(self.at(scores[band]), weights=shares[band] + 1e-12))
        # As many equal rows as would measure the risk as well, given each class's effective number.
        negatives, positives = self.basis.interval_sizes
        n_rows = share / ((1 - risk) * prevalence / positives + risk * (1 - prevalence) / negatives)
        held_out = class_shares(self.held_out)[band].sum(axis=0) if self.held_out else np.zeros(2)
        last = scores[band.stop] - 1 if band.stop < len(scores) else scores[-1]
        return RiskRow(
            int(scores[band.start]),
            int(last),
            share,
            risk,
            *wilson_interval(risk, max(n_rows, 1e-9), 0.95),
            float(held_out[1] / held_out.sum()) if held_out.sum() > 1e-12 else None,
        )


def risk_at(scores: AnyArray, intercept: float, slope: float) -> Floats:
    lowest, highest = scores.min(initial=0), scores.max(initial=0)
    if highest - lowest < len(scores):  # then a table of every score is the quicker way
        table = logistic(intercept + slope * np.arange(lowest, highest + 1))
        return np.asarray(table.take(scores - lowest))
    return logistic(intercept + slope * scores)


def class_shares(from_each_up: Sequence[Rates]) -> Floats:
    """By score, the shares of all rows that are its negatives and its positives."""
    prevalence = from_each_up[0].prevalence
    steps = -np.diff(points_of(from_each_up), axis=0, append=np.zeros((1, 2)))
    shares: Floats = steps.clip(0) * [1 - prevalence, prevalence]
    return shares
