"""Held-out cost: the yardstick for a set of classifiers that must be chosen among in advance."""

import numpy as np

from evohull.arrays import Floats

MISS_WEIGHTS = np.arange(1, 20) / 20
TRIVIAL = np.array([[0.0, 0.0], [1.0, 1.0]])


def costs(rates: Floats, miss_weights: Floats = MISS_WEIGHTS) -> Floats:
    """c·FNR + (1 - c)·FPR, for each weight c and each row of (FPR, TPR)."""
    return miss_weights[:, None] * (1 - rates[:, 1]) + (1 - miss_weights[:, None]) * rates[:, 0]


def chosen_rates(believed: Floats, actual: Floats, miss_weights: Floats = MISS_WEIGHTS) -> Floats:
    """For each weight, the actual rates of the classifier, trivial or not, believed cheapest."""
    chosen = costs(np.r_[TRIVIAL, believed], miss_weights).argmin(axis=1)
    rates: Floats = np.r_[TRIVIAL, actual][chosen]
    return rates


def mean_cost(rates: Floats) -> float:
    """Of a row of rates for each of MISS_WEIGHTS.

    >>> round(mean_cost(chosen_rates(np.array([[0.0, 1.0]]), np.array([[0.1, 0.7]]))), 6)
    0.2
    """
    return float(costs(rates).diagonal().mean())
