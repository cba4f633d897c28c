"""Baselines that other libraries provide."""

from typing import Any

from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from evohull.arrays import Flags
from evohull.baselines.scorer import Scorer
from evohull.errors import EvohullError
from evohull.roc.scores import chances_from
from evohull.table.encoding import Encoder
from evohull.table.table import Table

_MOST_SPLITS = 16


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
