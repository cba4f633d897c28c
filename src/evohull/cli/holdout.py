"""Rows set aside from a fit."""

import numpy as np
from sklearn.model_selection import GroupShuffleSplit

from evohull.arrays import Ints
from evohull.errors import EvohullError


def set_aside(
    rows: Ints,
    share: float,
    classes: Ints,
    originals: Ints,
    groups: Ints | None,
    times: Ints | None,
    seed: int,
) -> tuple[Ints, Ints]:
    """What stays of `rows`, and about `share` of them: the latest, whole groups, or by class.

    `originals` gives each row's first copy. In a split by class, copies go together.
    """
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
        shuffled, aside = np.random.default_rng(seed).permutation(np.unique(originals[rows])), []
        for label in np.unique(classes):
            members = shuffled[classes[shuffled] == label]
            aside.append(members[: min(round(share * len(members)), len(members) - 1)])
        is_aside = np.isin(originals[rows], np.concatenate(aside))
    stays = ~is_aside if groups is None else ~np.isin(groups[rows], groups[rows][is_aside])
    return rows[stays], rows[is_aside]
