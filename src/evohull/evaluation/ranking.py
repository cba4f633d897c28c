"""How well a score ranks the rows: AUC, Gini and KS, from a fine histogram of its log-odds."""

import numpy as np

from evohull.arrays import Flags, Floats
from evohull.evaluation.confusion import Confusion, Figures, add_confusion, with_ends
from evohull.evaluation.tally import Cases, Tally
from evohull.roc.rates import wilson_interval

_MOST_LOG_ODDS, _STEPS = 16, 64  # scores within one step of log-odds count as tied
_N_BINS = 2 * _MOST_LOG_ODDS * _STEPS + 1


def add_ranking(
    tally: Tally, risks: Floats, is_positive: Flags, is_high: Flags, cases: Cases
) -> None:
    """`is_high` is any middling cut of the score. It shows each class's effective size."""
    with np.errstate(divide="ignore"):
        log_odds = np.log(risks / (1 - risks)).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    bins = np.rint((log_odds + _MOST_LOG_ODDS) * _STEPS).astype(np.int64)
    tally.add("ranking", cases.sum_of(cases.masses, is_positive * _N_BINS + bins, 2 * _N_BINS))
    add_confusion(tally, "high", is_high, is_positive, cases)


def ranking(tally: Tally, part: int, high: Confusion) -> Figures | None:
    """None unless both classes are there."""
    fpr, recall = high.share("fpr"), high.share("recall")
    if not (fpr and recall):
        return None
    masses = tally.of("ranking", part).reshape(2, -1)
    negatives, positives = shares = masses / masses.sum(axis=1, keepdims=True)
    negatives_below, positives_below = shares.cumsum(axis=1) - shares / 2
    auc = min(float(positives @ negatives_below), 1.0)
    variance = (  # DeLong's
        positives @ (negatives_below - auc) ** 2 / recall.size
        + negatives @ (1 - positives_below - auc) ** 2 / fpr.size
    )
    size = auc * (1 - auc) / variance if variance > 1e-15 else min(fpr.size, recall.size)
    low, high_end = wilson_interval(auc, size)
    return {
        **with_ends("auc", (auc, low, high_end)),
        "gini": 2 * auc - 1,
        "ks": float(np.abs((negatives - positives).cumsum()).max()),
    }
