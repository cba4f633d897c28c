"""A classifier's two rates, the rows they came from, and how sure they are."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from math import sqrt
from statistics import NormalDist

import numpy as np

from evohull.arrays import Flags, Floats, Ints
from evohull.errors import EvohullError


class Source(StrEnum):
    TRAINING = "training rows"
    ESTIMATE = "estimate for new rows"
    CALIBRATION = "calibration rows"
    HELD_OUT = "held-out rows"


@dataclass(frozen=True)
class Rates:
    fpr: float
    tpr: float
    prevalence: float
    # The evidence behind each rate: a count of rows, or its effective size under weights.
    negatives: float
    positives: float
    source: Source
    weighted: bool = False

    @property
    def alert_rate(self) -> float:
        return self.prevalence * self.tpr + (1 - self.prevalence) * self.fpr

    @property
    def precision(self) -> float:
        """Zero where nothing is flagged."""
        return self.prevalence * self.tpr / self.alert_rate if self.alert_rate else 0.0

    @property
    def basis(self) -> str:
        """Which rows the rates are from, and whether they are shares of weight."""
        return f"{self.source}, by weight" if self.weighted else self.source

    def at(self, fpr: float, tpr: float) -> "Rates":
        """Another point, known from the same rows."""
        return replace(self, fpr=min(fpr, 1.0), tpr=min(tpr, 1.0))

    def fpr_interval(self, confidence: float = 0.95) -> tuple[float, float]:
        return wilson_interval(self.fpr, self.negatives, confidence)

    def tpr_interval(self, confidence: float = 0.95) -> tuple[float, float]:
        return wilson_interval(self.tpr, self.positives, confidence)

    def summary(self) -> dict[str, float | str]:
        """The figures by name, with 95% intervals."""
        ends = "fpr_low", "fpr_high", "recall_low", "recall_high"
        return {
            "fpr": self.fpr,
            "recall": self.tpr,
            **dict(zip(ends, (*self.fpr_interval(), *self.tpr_interval()), strict=True)),
            "precision": self.precision,
            "alert_rate": self.alert_rate,
            "source": str(self.source),
            "weighted": self.weighted,
        }

    def __str__(self) -> str:
        return f"FPR {self.fpr:.2%}, recall {self.tpr:.2%} ({self.basis})"


class Outcomes:
    """Rows whose true classes are known, against which any number of classifiers are measured.

    A row may stand for several independent observations, given as `counts`.
    """

    def __init__(
        self,
        is_positive: Flags,
        weights: Floats,
        source: Source,
        weighted: bool = False,
        counts: Ints | int = 1,
    ) -> None:
        self._by_class = np.stack([weights * ~is_positive, weights * is_positive])
        self._totals = self._by_class.sum(axis=1)
        if not self._totals.all():
            absent = "positive" if self._totals[0] else "negative"
            raise EvohullError(
                f"There is no {absent} row among the {source}, so a rate is unknown."
            )
        # Kish's effective size: how many equal rows would give as precise a mean.
        sizes = 1 / ((self._by_class / self._totals[:, None]) ** 2 / counts).sum(axis=1)
        prevalence = float(self._totals[1] / self._totals.sum())
        negatives, positives = sizes.round(6).tolist()
        self._origin = Rates(0.0, 0.0, prevalence, negatives, positives, source, weighted)

    def shares(self, flagged: Flags, rows: slice = slice(None)) -> Floats:
        """What the flagged among `rows` add to the FPR and the TPR."""
        shares: Floats = self._by_class[:, rows] @ flagged.astype(np.float64) / self._totals
        return shares

    def rates(self, fpr: float, tpr: float) -> Rates:
        """A pair of rates, with these rows as the evidence for them."""
        return self._origin.at(round(fpr, 12), round(tpr, 12))


def points_of(rates: Iterable[Rates]) -> Floats:
    """A row of (FPR, TPR) for each."""
    return np.array([(point.fpr, point.tpr) for point in rates]).reshape(-1, 2)


def wilson_interval(rate: float, n: float, confidence: float = 0.95) -> tuple[float, float]:
    """Wilson's score interval for a proportion seen among `n` rows.

    >>> [round(end, 3) for end in wilson_interval(0.1, 100)]
    [0.055, 0.174]
    """
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (rate * n + z * z / 2) / (n + z * z)
    margin = z * sqrt(max(rate * (1 - rate), 0.0) * n + z * z / 4) / (n + z * z)
    return max(0.0, min(rate, centre - margin)), min(1.0, max(rate, centre + margin))
