"""scikit-learn's histogram boosting, with its own handling of categories and gaps."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from evohull.arrays import Flags, Floats
from evohull.baselines.scorer import Matrix, Scorer
from evohull.labelled.sample import Sample
from evohull.labelled.splitting import Fold, folds_of
from evohull.roc.scores import chances_from
from evohull.table.table import Table

_LEAF_COUNTS = (2, 6, 31)  # from an additive model to the library's default
_FIRST_ROUNDS, _MOST_ROUNDS = 25, 200
_PATIENCE = 15  # rounds without a gain in validation, after which no more are tried
_VALIDATED_ROWS = 300  # of the rarer class. Folds are added until they hold this many
_TUNED = {"early_stopping": False, "l2_regularization": 1}


def fit_boosting(table: Table, is_positive: Flags, seed: int) -> Scorer:
    """With the library's defaults."""
    columns = _Columns(table)
    return columns.scorer(columns.booster(seed).fit(columns.x, is_positive))


def fit_tuned_boosting(sample: Sample, seed: int) -> Scorer:
    """With the trees' size and number chosen by validation, as the defaults overfit small data."""
    columns, y = _Columns(sample.table), sample.is_positive
    weights = sample.weights / sample.weights.mean()
    folds = folds_of(y, sample.groups, sample.times, np.random.default_rng(seed))
    folds = folds[::-1][: -(-_VALIDATED_ROWS * len(folds) // int(sample.class_counts.min()))]
    least, best = np.inf, (_LEAF_COUNTS[0], _FIRST_ROUNDS)
    for n_leaves in _LEAF_COUNTS if folds else ():
        losses = _validation_losses(columns, y, weights, folds, n_leaves, seed)
        if losses.min() >= least:  # larger trees would overfit still more
            break
        least, best = losses.min(), (n_leaves, int(losses.argmin()) + 1)
    booster = columns.booster(seed, max_leaf_nodes=best[0], max_iter=best[1], **_TUNED)
    return columns.scorer(booster.fit(columns.x, y, weights if np.ptp(weights) else None))


class _Columns:
    def __init__(self, table: Table) -> None:
        self._matrix = Matrix(table)
        x = self._matrix.of(table)
        self._used = ~np.isnan(x).all(axis=0)
        self.x = x[:, self._used]

    def booster(self, seed: int, **settings: Any) -> Any:
        is_category = np.array([0 < count < 255 for count in self._matrix.n_levels])[self._used]
        return HistGradientBoostingClassifier(
            categorical_features=is_category, random_state=seed, **settings
        )

    def scorer(self, model: Any) -> Scorer:
        return Scorer(lambda new: chances_from(model, self._matrix.of(new)[:, self._used], True))


def _validation_losses(
    columns: _Columns, y: Flags, weights: Floats, folds: list[Fold], n_leaves: int, seed: int
) -> Floats:
    """The log loss after each round, summed over the folds. Rounds are doubled while they help."""
    boosters = [
        columns.booster(seed, warm_start=True, max_leaf_nodes=n_leaves, **_TUNED) for _ in folds
    ]
    n_rounds = _FIRST_ROUNDS
    while True:
        losses = np.zeros(n_rounds)
        for booster, (train, test) in zip(boosters, folds, strict=True):
            x, given = columns.x[train], weights[train] if np.ptp(weights) else None
            x[:, np.isnan(x).all(axis=0)] = 0  # which the booster cannot bin
            booster.set_params(max_iter=n_rounds).fit(x, y[train], given)
            staged = np.reshape(
                list(booster.staged_decision_function(columns.x[test])), (n_rounds, -1)
            )
            losses += (np.logaddexp(0, staged) - y[test] * staged) @ weights[test]
        if n_rounds >= _MOST_ROUNDS or losses.argmin() < n_rounds - _PATIENCE:
            return losses
        n_rounds *= 2
