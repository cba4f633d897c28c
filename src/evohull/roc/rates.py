"""A classifier's two rates, the rows they came from, and how sure they are."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from math import sqrt
from statistics import NormalDist

import numpy as np

from evohull.arrays import Floats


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
    # The evidence behind each rate: a count of rows, or its effective size under weights or groups.
    negatives: float
    positives: float
    source: Source
    weighted: bool = False
    grouped: bool = False  # the rows come in groups, so they are not independent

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
