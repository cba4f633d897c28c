"""A classifier's two rates, the rows they came from, and how sure they are."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from math import sqrt
from statistics import NormalDist

import numpy as np

from evohull.arrays import Floats
from evohull.errors import EvohullError


class Source(StrEnum):
    TRAINING = "training rows"
    ESTIMATE = "estimate for new rows"
    CALIBRATION = "calibration rows"
    HELD_OUT = "held-out rows"
    GIVEN = "rows given"


# An estimate also has the error of its optimism correction. In simulation, its intervals cover as
# often as they should if it is given this share of its rows.
_ESTIMATE_EFFICIENCY = 0.7
_NORMAL = NormalDist()


@dataclass(frozen=True)
class Rates:
    """A rule's two rates, with the rows that they come from.

    Parameters
    ----------
    fpr : float
        The share of negatives that are flagged.
    tpr : float
        The share of positives that are flagged, or recall.
    prevalence : float
        The positives' share of the rows.
    negatives : float
        The rows behind `fpr`, or their effective number under weights or groups.
    positives : float
        Likewise for `tpr`.
    source : Source
        Which rows those are.
    weighted : bool, default=False
        Whether all shares are of weight, and not of rows.
    grouped : bool, default=False
        Whether the rows come in groups, and so are not independent.
    by_case : Rates or None, default=None
        If `weighted`, the same rule's rates where every case counts alike.

    Examples
    --------
    >>> from evohull.roc.rates import Rates, Source
    >>> rates = Rates(0.05, 0.6, 0.1, 900, 100, Source.HELD_OUT)
    >>> print(rates, round(rates.precision, 2))
    FPR 5.00%, recall 60.00% (held-out rows) 0.57
    """

    fpr: float
    tpr: float
    prevalence: float
    negatives: float
    positives: float
    source: Source
    weighted: bool = False
    grouped: bool = False
    by_case: "Rates | None" = None

    @property
    def alert_rate(self) -> float:
        """The share of all rows that are flagged; or if `weighted`, of all the weight."""
        return self.prevalence * self.tpr + (1 - self.prevalence) * self.fpr

    @property
    def case_alert_rate(self) -> float:
        """The share of all cases that are flagged, whatever they weigh. Alert budgets limit it."""
        if self.weighted and self.by_case is None:
            raise EvohullError(
                "Alerts are counted by case, but this model was saved with rates by weight alone. "
                "Calibrate it on new rows, or fit it again."
            )
        return (self.by_case or self).alert_rate

    @property
    def labelled(self) -> dict[str, "Rates"]:
        """These rates, and any by case, each under words that say what it is."""
        by_case = {f"{self.source}, by case": self.by_case} if self.by_case else {}
        return {self.basis: self, **by_case}

    @property
    def precision(self) -> float:
        """The share of flagged rows that are positive, or 0 where nothing is flagged."""
        return self.prevalence * self.tpr / self.alert_rate if self.alert_rate else 0.0

    @property
    def basis(self) -> str:
        """Which rows the rates are from, and whether they are shares of weight."""
        return f"{self.source}, by weight" if self.weighted else self.source

    def fpr_interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Give Wilson's interval for the false-positive rate.

        Parameters
        ----------
        confidence : float, default=0.95
            How often such an interval holds the true rate.

        Returns
        -------
        tuple of float
            Its two ends.

        Examples
        --------
        >>> from evohull.roc.rates import Rates, Source
        >>> [round(x, 3) for x in Rates(0.05, 0.6, 0.1, 900, 100, Source.HELD_OUT).fpr_interval()]
        [0.038, 0.066]
        """
        return wilson_interval(self.fpr, self.interval_sizes[0], confidence)

    def tpr_interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Give Wilson's interval for the recall.

        Parameters
        ----------
        confidence : float, default=0.95
            How often such an interval holds the true rate.

        Returns
        -------
        tuple of float
            Its two ends.

        Examples
        --------
        >>> from evohull.roc.rates import Rates, Source
        >>> [round(x, 3) for x in Rates(0.05, 0.6, 0.1, 900, 100, Source.HELD_OUT).tpr_interval()]
        [0.502, 0.691]
        """
        return wilson_interval(self.tpr, self.interval_sizes[1], confidence)

    def summary(self) -> dict[str, float | str]:
        """Give the figures by name, with 95% intervals.

        Returns
        -------
        dict
            Of plain values. With weights, those by case follow, as `case_recall` and so on.

        Examples
        --------
        >>> from evohull.roc.rates import Rates, Source
        >>> Rates(0.05, 0.6, 0.1, 900, 100, Source.HELD_OUT).summary()["recall"]
        0.6
        """
        ends = "fpr_low", "fpr_high", "recall_low", "recall_high"
        figures = {
            "fpr": self.fpr,
            "recall": self.tpr,
            **dict(zip(ends, (*self.fpr_interval(), *self.tpr_interval()), strict=True)),
            "precision": self.precision,
            "alert_rate": self.alert_rate,
        }
        by_case = self.by_case.summary() if self.by_case else {}
        for name in list(figures) if by_case else ():
            figures[f"case_{name}"] = float(by_case[name])
        return {**figures, "source": str(self.source), "weighted": self.weighted}

    def at(self, fpr: float, tpr: float, *by_case: float) -> "Rates":
        """Give another point that is known from the same rows.

        Parameters
        ----------
        fpr : float
            Its false-positive rate.
        tpr : float
            Its recall.
        *by_case
            The same two by case, if these rates are weighted.

        Returns
        -------
        Rates
            With all else as here.

        Examples
        --------
        >>> from evohull.roc.rates import Rates, Source
        >>> print(Rates(0.05, 0.6, 0.1, 900, 100, Source.HELD_OUT).at(0.1, 0.7))
        FPR 10.00%, recall 70.00% (held-out rows)
        """
        cases = self.by_case.at(*by_case) if self.by_case and by_case else None
        return replace(self, fpr=min(fpr, 1.0), tpr=min(tpr, 1.0), by_case=cases)

    @property
    def shares(self) -> Floats:
        """The two rates, and then any two by case, as `at` takes them."""
        return points_of(self.labelled.values()).ravel()

    @property
    def interval_sizes(self) -> tuple[float, float]:
        """The numbers of negatives and of positives that intervals are worked out for."""
        efficiency = _ESTIMATE_EFFICIENCY if self.source is Source.ESTIMATE else 1.0
        return efficiency * self.negatives, efficiency * self.positives

    def __str__(self) -> str:
        cases = f", flagging {self.by_case.alert_rate:.2%} of cases" if self.by_case else ""
        return f"FPR {self.fpr:.2%}, recall {self.tpr:.2%} ({self.basis}){cases}"


def points_of(rates: Iterable[Rates]) -> Floats:
    """A row of (FPR, TPR) for each."""
    return np.array([(point.fpr, point.tpr) for point in rates]).reshape(-1, 2)


def beyond(whole: Rates, part: Rates) -> Rates:
    """The rates of the rows that `whole` flags and `part`, which it takes in, does not."""
    return whole.at(*(whole.shares - part.shares).clip(0).round(12).tolist())


def wilson_interval(rate: float, n: float, confidence: float = 0.95) -> tuple[float, float]:
    """Wilson's score interval for a proportion seen among `n` rows.

    >>> [round(end, 3) for end in wilson_interval(0.1, 100)]
    [0.055, 0.174]
    """
    z = _NORMAL.inv_cdf((1 + confidence) / 2)
    centre = (rate * n + z * z / 2) / (n + z * z)
    margin = z * sqrt(max(rate * (1 - rate), 0.0) * n + z * z / 4) / (n + z * z)
    return max(0.0, min(rate, centre - margin)), min(1.0, max(rate, centre + margin))
