"""Rows set aside from a fit."""

import numpy as np
from sklearn.model_selection import GroupShuffleSplit

from evohull.arrays import AnyArray, Ints
from evohull.errors import EvohullError


def set_aside(
    rows: Ints, share: float, labels: AnyArray, groups: Ints | None, times: Ints | None, seed: int
) -> tuple[Ints, Ints]:
    """What stays of `rows`, and about `share` of them: the latest, whole groups, or by class."""
    if share == 0:
        return rows, rows[:0]
    is_aside = np.zeros(len(rows), dtype=bool)
    if times is not None:
        is_aside = times[rows] > np.quantile(times[rows], 1 - share, method="lower")
    elif groups is not None:
        if len(np.unique(groups[rows])) < 2:
            raise EvohullError("All rows are in one group, so none can be held out.")
        splitter = GroupShuffleSplit(1, test_size=share, random_state=seed)
        is_aside[next(splitter.split(rows, groups=groups[rows]))[1]] = True
    else:
        shuffled = np.random.default_rng(seed).permutation(len(rows))
        for label in np.unique(labels):
            members = shuffled[labels[rows][shuffled] == label]
            is_aside[members[: min(round(share * len(members)), len(members) - 1)]] = True
    stays = ~is_aside if groups is None else ~np.isin(groups[rows], groups[rows][is_aside])
    return rows[stays], rows[is_aside]
