"""Naive Bayes: a normal curve for each ordered column, and Laplace counts for the others."""

import numpy as np
from scipy.special import logit

from evohull.arrays import Flags, Floats
from evohull.baselines.scorer import Matrix, Scorer
from evohull.table.table import Table


def fit_naive_bayes(table: Table, is_positive: Flags, seed: int) -> Scorer:
    """scikit-learn's versions take one kind of column each, and no missing values."""
    matrix = Matrix(table)
    x = matrix.of(table)

    def score(new: Table) -> Floats:
        log_odds = np.full(new.n_rows, logit(is_positive.mean()))
        for seen, cells, n_levels in zip(x.T, matrix.of(new).T, matrix.n_levels, strict=True):
            known = ~np.isnan(cells)
            by_class = [seen[~np.isnan(seen) & (is_positive == label)] for label in (False, True)]
            if all(map(len, by_class)) and np.nanstd(seen):
                floor = 0.01 * np.nanstd(seen)
                no, yes = (_log_density(s, cells[known], n_levels, floor) for s in by_class)
                log_odds[known] += yes - no
        return log_odds

    return Scorer(score)


def _log_density(seen: Floats, cells: Floats, n_levels: int, least_spread: float) -> Floats:
    if n_levels:
        counts = np.bincount(seen.astype(int), minlength=n_levels) + 1
        return np.log(counts / (len(seen) + n_levels)).take(cells.astype(int))
    spread = max(float(seen.std()), least_spread)
    density: Floats = -np.log(spread) - ((cells - seen.mean()) / spread) ** 2 / 2
    return density
