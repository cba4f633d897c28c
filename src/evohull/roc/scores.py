"""A score, as the classifiers `score >= threshold`."""

from typing import Any

import numpy as np

from evohull.arrays import Flags, Floats
from evohull.errors import EvohullError, listing
from evohull.roc.hull import hull


def logistic(log_odds: Floats) -> Floats:
    """SciPy has this, but takes longer to load than a file takes to score."""
    return np.exp(-np.logaddexp(0, -log_odds), dtype=np.float64)


def chances_from(model: Any, X: Any, positive: object) -> Floats:
    """A fitted classifier's chance for the positive label, or the nearest to it that it gives."""
    classes = list(getattr(model, "classes_", [None, positive]))
    if positive not in classes:
        raise EvohullError(f"The model's classes, {listing(classes)}, lack {positive!r}.")
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X), dtype=float)[:, classes.index(positive)]
    if hasattr(model, "decision_function"):
        margins = np.asarray(model.decision_function(X), dtype=float)
        return logistic(margins if positive == classes[1] else -margins)
    return np.asarray(np.asarray(model.predict(X)) == positive, dtype=float)


def rates_at(
    thresholds: Floats, scores: Floats, is_positive: Flags, weights: Floats | None = None
) -> Floats:
    """A row of (FPR, TPR) for each threshold. A missing score is never flagged.

    >>> rates_at(np.array([2.0]), np.array([1.0, 2.0, 3.0]), np.array([False, False, True]))
    array([[0.5, 1. ]])
    """
    order = np.argsort(-scores)
    by_class = np.c_[~is_positive, is_positive] * (1.0 if weights is None else weights[:, None])
    flagged = np.r_[[[0, 0]], by_class[order].cumsum(axis=0)]
    rates: Floats = flagged[np.searchsorted(-scores[order], -thresholds, "right")] / flagged[-1]
    return rates


def curve(
    scores: Floats, is_positive: Flags, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Every distinct score, from the highest, and the rates of flagging from there up."""
    thresholds = np.unique(scores[np.isfinite(scores)])[::-1]
    return thresholds, rates_at(thresholds, scores, is_positive, weights)


def hull_thresholds(scores: Floats, is_positive: Flags) -> tuple[Floats, Floats]:
    """The corners of the score's hull: thresholds midway to the next score down, and rates."""
    thresholds, rates = curve(scores, is_positive)
    corners = hull(*rates.T)
    lower = np.append(thresholds[1:], -np.inf)
    return (thresholds[corners] + lower[corners]) / 2, rates[corners]
