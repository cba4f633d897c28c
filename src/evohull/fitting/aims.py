"""The trade-offs that the search breeds for, from the strictest to the loosest."""

import numpy as np

from evohull.arrays import Floats, Ints

_STEP = 0.34  # between neighbouring slopes, as a logarithm
_STEEPEST, _FLATTEST = 36, 1 / 24  # a little beyond the cost ratios of 19 to 1 either way
_FPR_BUDGETS = (0.001, 0.003, 0.01, 0.025, 0.05)
_MISS_BUDGETS = (0.05, 0.02, 0.005)
_FOCUS_BUDGETS = np.array([0.2, 0.4, 0.6, 0.8, 1.0, 1.3, 1.7, 2.2])  # times the user's
_BUDGET_PRICE = 6  # of a test, as a budget's loss is a whole rate and not a mean of two
_FULL_PRICE = 0.435  # the scale at 19 to 1. Beyond that little is at stake, and tests get cheaper
_RARELY, _OFTEN = 1, 4  # how often an aim is drawn


def plan_aims(
    prevalence: float, max_fpr: float | None, min_recall: float | None, test_price: float
) -> tuple[Floats, Ints]:
    """The aims, and their numbers listed as often as each should be drawn.

    A slope is what a unit of FPR costs in units of miss rate, and a hull's corners are the best
    points for each slope. A budget finds good points under the hull.
    """
    # Rare positives need steep slopes before any rule is precise.
    odds_against = (1 - prevalence) / prevalence
    steepest, flattest = max(_STEEPEST, 3 * odds_against), min(_FLATTEST, odds_against)
    is_focused = max_fpr is not None or min_recall is not None
    slopes = np.exp(np.arange(np.log(min(steepest, 1e5)), np.log(max(flattest, 1e-5)), -_STEP))
    aims = [(slope, 1.0, 1.0, _RARELY if is_focused else _OFTEN) for slope in slopes]
    aims += [(0.01, budget, 1.0, _RARELY) for budget in _FPR_BUDGETS]
    aims += [(100.0, 1.0, budget, _RARELY) for budget in _MISS_BUDGETS]
    if max_fpr is not None:
        aims += [(0.01, budget, 1.0, 2 * _OFTEN) for budget in max_fpr * _FOCUS_BUDGETS]
        aims += [(slope / max_fpr, 1.0, 1.0, 2 * _OFTEN) for slope in np.geomspace(0.03, 1, 8)]
    if min_recall is not None:
        misses = 1 - min_recall
        aims += [(100.0, 1.0, budget, 2 * _OFTEN) for budget in misses * _FOCUS_BUDGETS]
        aims += [(misses / slope, 1.0, 1.0, 2 * _OFTEN) for slope in np.geomspace(0.03, 1, 8)]
    slope, most_fp, most_fn, draws = np.array(sorted(aims, key=_looseness)).T
    is_budget = most_fp * most_fn < 1
    scale = np.where(is_budget, 1, 2 * np.sqrt(slope) / (1 + slope))
    prices = test_price * np.where(is_budget, _BUDGET_PRICE, np.minimum(scale / _FULL_PRICE, 1))
    rows = np.stack([slope / (1 + slope), 1 / (1 + slope), most_fp, most_fn, scale, prices], axis=1)
    return rows, np.repeat(np.arange(len(rows)), draws.astype(np.int64))


def _looseness(aim: tuple[float, float, float, int]) -> float:
    """A budget goes beside the slope that a typical hull has there, so that mates are alike."""
    slope, most_fp, most_fn, _ = aim
    return 5 * most_fp if most_fp < 1 else 0.2 / most_fn if most_fn < 1 else 1 / slope
