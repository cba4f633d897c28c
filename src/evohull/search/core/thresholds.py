"""Round thresholds that cut a column's values into bins of about equal weight."""

import numpy as np

from evohull.arrays import Floats, Ints

_LARGEST_EXACT_POWER = 22  # of ten, in float64


def cuts_between(values: Floats, negatives: Floats, positives: Floats, n_bins: int) -> Floats:
    """Fewer than `n_bins` rising thresholds, for tests of the form `x >= threshold`.

    `values` are distinct and sorted, each with its share of the negatives and of the positives.
    """
    if len(values) <= n_bins:
        return roundest(values[:-1], values[1:])
    edges = _quantile_edges(negatives + positives, n_bins - 2)
    cuts = roundest(values[edges[:-1]], values[edges[1:]])
    # Where the classes part sharply, the grid must not miss the gap between them.
    overlap = 1 - np.abs(np.cumsum(positives - negatives)[:-1])
    gap = int(overlap.argmin())
    if overlap[gap] + 1e-9 < 0.5 * overlap[np.searchsorted(values, cuts) - 1].min():
        cuts = np.union1d(cuts, roundest(values[gap : gap + 1], values[gap + 1 : gap + 2]))
    return cuts


def cuts_before_infinity(values: Floats) -> Floats:
    """Round thresholds that part -inf and inf from the finite among these sorted values."""
    finite = values[np.isfinite(values)]
    if len(finite) == len(values):
        return np.empty(0)
    if not len(finite):
        return np.zeros(len(values) - 1)
    low, high = finite[:1], finite[-1:]
    with np.errstate(over="ignore"):
        below = -roundest(-low, -low + np.maximum(np.abs(low), 1))
        above = roundest(high, high + np.maximum(np.abs(high), 1))
    cuts: Floats = np.r_[below[: int(values[0] == -np.inf)], above[: int(values[-1] == np.inf)]]
    return cuts.compress(np.isfinite(cuts))


def clear_of_float32(cuts: Floats, values: Floats) -> Floats:
    """Move any cut that is a float32 value's own decimal, such as 0.7, into the gap beside it.

    A database may show that value as 0.7 or compare it as 0.69999999, and both must agree.
    """
    if not len(cuts):
        return cuts
    above = np.searchsorted(values, cuts).clip(1, len(values) - 1)
    with np.errstate(over="ignore"):
        is_unsafe = cuts.astype(np.float32) == values[above - 1]
    return np.where(is_unsafe, roundest(values[above - 1], values[above]), cuts)


def _quantile_edges(weights: Floats, n_windows: int) -> Ints:
    """Places that bound windows of equal weight. A very common value gets a window to each side."""
    is_common = weights > max(weights.sum() / n_windows * 4, weights.sum() / 20)
    common = np.flatnonzero(is_common)
    levelled = np.cumsum(np.where(is_common, 0, weights))
    targets = np.linspace(0, levelled[-1], max(n_windows - 3 * len(common) - 1, 1) + 1)
    edges = np.r_[0, np.searchsorted(levelled, targets), common - 1, common, common + 1]
    return np.unique(edges.clip(0, len(weights) - 1))


def roundest(low: Floats, high: Floats) -> Floats:
    """For each pair, the shortest decimal above `low` and not above `high`.

    >>> roundest(np.array([3, 0.00196, 870]), np.array([4, 0.00213, 1300])).tolist()
    [4.0, 0.002, 1000.0]
    """
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        power = np.floor(np.log10(high - low)).clip(-_LARGEST_EXACT_POWER, _LARGEST_EXACT_POWER)
        middle = low / 2 + high / 2
        best = high
        for shift, step in ((-1, 5), (0, 1), (0, 5), (1, 1)):  # from fine to round
            up, down = 10 ** np.maximum(power + shift, 0), 10 ** np.maximum(-power - shift, 0)
            cut = np.floor(middle * down / up / step + 0.5) * step * up / down
            # A float32 1.8 lies just beside 1.8, and a cut between the two would mislead.
            single = cut.astype(np.float32)
            is_clear = (low < cut) & (cut < high) & (single != low) & (single != high)
            best = np.where(is_clear | (cut == high), cut, best)
    return best + 0.0
