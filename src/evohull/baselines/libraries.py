"""Baselines that other libraries provide."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from evohull.arrays import Flags
from evohull.baselines.scorer import Matrix, Scorer
from evohull.errors import EvohullError
from evohull.roc.scores import chances_from
from evohull.table.encoding import Encoder
from evohull.table.table import Table

_MOST_SPLITS = 16


def fit_boosting(table: Table, is_positive: Flags, seed: int) -> Scorer:
    """scikit-learn's histogram boosting, with its defaults and its own handling of categories."""
    matrix = Matrix(table)
    x = matrix.of(table)
    used = ~np.isnan(x).all(axis=0)
    is_category = np.array([0 < count < 255 for count in matrix.n_levels])[used]
    model = HistGradientBoostingClassifier(categorical_features=is_category, random_state=seed)
    model.fit(x[:, used], is_positive)
    return Scorer(lambda new: chances_from(model, matrix.of(new)[:, used], True))


def fit_cart(table: Table, is_positive: Flags, seed: int) -> Scorer:
    """Up to 16 splits, with the size and the smallest leaf tuned by cross-validated AUC."""
    grid = {"max_leaf_nodes": [3, 5, 9, _MOST_SPLITS + 1], "min_samples_leaf": [1, 10]}
    folds = StratifiedKFold(3, shuffle=True, random_state=seed)
    tree = DecisionTreeClassifier(random_state=seed)
    search = GridSearchCV(tree, grid, scoring="roc_auc", cv=folds)
    score = fit_encoded(search, table, is_positive).score
    return Scorer(score, search.best_estimator_.get_n_leaves() - 1)


def fit_figs(table: Table, is_positive: Flags, seed: int) -> Scorer:
    try:
        from imodels import FIGSClassifier
    except ImportError as error:
        raise EvohullError(
            f"The FIGS baseline needs imodels, which did not load: {error}"
        ) from None
    model = FIGSClassifier(max_rules=_MOST_SPLITS, random_state=seed)
    return Scorer(fit_encoded(model, table, is_positive).score, model.complexity_)


def fit_encoded(model: Any, table: Table, is_positive: Flags) -> Scorer:
    """Any scikit-learn classifier, on scaled and one-hot columns."""
    encoder = Encoder.fit(table)
    model.fit(encoder.encode(table), is_positive.astype(int))
    return Scorer(lambda new: chances_from(model, encoder.encode(new), 1))
