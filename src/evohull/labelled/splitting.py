"""Splits of rows that respect classes, groups and time: a hold-out, or folds.

scikit-learn's splitters do not serve here. StratifiedGroupKFold loops over the groups in Python,
which is too slow when every row is one, and TimeSeriesSplit cuts between rows of the same time.
"""

from typing import NamedTuple

import numpy as np

from evohull.arrays import AnyArray, Flags, Ints
from evohull.errors import EvohullError

N_FOLDS = 5
_FIRST_TESTED = 0.5  # with times, the share of the rows that only ever train
_MOST_DRAWN_EXACTLY = 2**22  # observations; beyond it, their number is only nearly as asked


class Fold(NamedTuple):
    train: Ints
    test: Ints


def held_out_rows(
    classes: Ints,
    units: Ints | None,
    times: Ints | None,
    counts: Ints | None,
    share: float,
    rng: np.random.Generator,
) -> Fold:
    """About `share` of the rows as the test part. Rows of one unit never fall on both sides."""
    if times is not None:
        return _later_rows(times, units, counts, 1 - share, 1)
    assert units is not None
    if not np.ptp(units):
        raise EvohullError("All rows are in one group, so none can be held out.")
    places = stratified_places(units, classes, rng) + 0.5
    is_test = np.floor((places + 1) * share) > np.floor(places * share)
    is_untrained = ~np.isin(classes, classes[~is_test])
    is_test &= ~np.isin(units, units[is_untrained])
    return Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def folds_of(
    is_positive: Flags, groups: Ints | None, times: Ints | None, rng: np.random.Generator
) -> list[Fold]:
    """Folds whose training part has both classes. With times, each trains on its past alone."""
    if times is None:
        units = np.arange(len(is_positive)) if groups is None else groups
        numbers = stratified_places(units, is_positive, rng) % N_FOLDS
        folds = [Fold(*map(np.flatnonzero, (numbers != k, numbers == k))) for k in range(N_FOLDS)]
    else:
        ends = np.linspace(_FIRST_TESTED, 1, N_FOLDS + 1)
        folds = [_later_rows(times, groups, None, ends[k], ends[k + 1]) for k in range(N_FOLDS)]
    return [f for f in folds if len(f.test) and 0 < is_positive[f.train].sum() < len(f.train)]


def drawn_counts(counts: Ints, n_drawn: int, rng: np.random.Generator) -> Ints:
    """How many of each row's observations are among `n_drawn` drawn without replacement."""
    total = int(counts.sum())
    if n_drawn > _MOST_DRAWN_EXACTLY:
        return rng.binomial(counts, n_drawn / total)
    drawn = np.sort(rng.choice(total, n_drawn, replace=False, shuffle=False))
    return np.bincount(np.searchsorted(counts.cumsum(), drawn, "right"), minlength=len(counts))


def stratified_places(units: Ints, classes: AnyArray, rng: np.random.Generator) -> Ints:
    """For each row, its unit's place in a random order that is then sorted by class.

    Taking every k-th unit in that order gives each class its share.
    """
    keys = np.bincount(units, classes)
    shuffled = rng.permutation(np.flatnonzero(np.bincount(units)))
    places = np.zeros(len(keys), dtype=np.int64)
    places[shuffled[np.argsort(keys[shuffled], kind="stable")]] = np.arange(len(shuffled))
    return places[units]


def _later_rows(
    times: Ints, groups: Ints | None, counts: Ints | None, start: float, stop: float
) -> Fold:
    """Test on the rows between two quantiles of time, and train on earlier rows of other groups."""
    first, last = np.quantile(times, [start, stop], method="inverted_cdf", weights=counts)
    is_test, is_train = (first < times) & (times <= last), times <= first
    if groups is not None:
        is_train &= ~np.isin(groups, groups[is_test])
    return Fold(np.flatnonzero(is_train), np.flatnonzero(is_test))
