"""Other libraries' models, each with its settings tuned on the training rows."""

import json
import os
import subprocess
from collections.abc import Callable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from lightgbm import Dataset, LGBMClassifier, cv, early_stopping
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split

from benchmarks.common import encoder
from evohull.baselines.libraries import fit_cart
from evohull.table.table import as_table


def tuned_lightgbm(X, y):
    """With the trees' size and number, and on few rows random thresholds, by cross-validation."""
    n_classes, trials = len(np.unique(y)), []
    is_small = len(y) * (n_classes - 1) < 5000
    usual = {"objective": "binary", "learning_rate": 0.07}
    if n_classes > 2:  # each round then grows a tree for every class, so there must be fewer
        usual = {"objective": "multiclass", "num_class": n_classes, "learning_rate": 0.15}
    usual |= {"learning_rate": 0.05} if is_small else {}
    usual |= {"min_child_samples": 20 if len(y) > 500 else 8, "colsample_bytree": 0.7}
    for n_leaves, is_random in product((2, 6, 31), (False, True)[: 1 + is_small]):
        settings = usual | {
            "num_leaves": n_leaves,
            "extra_trees": is_random,
            "verbose": -1,
            "n_jobs": 1,
        }
        stop, n_folds = early_stopping(30, verbose=False), 5 if is_small else 3
        losses, _ = cv(settings, Dataset(X, y), 600, nfold=n_folds, callbacks=[stop]).values()
        trials.append((losses[-1], settings | {"n_estimators": len(losses)}))
    return LGBMClassifier(**min(trials, key=lambda trial: trial[0])[1]).fit(X, y)


class Peer(NamedTuple):
    chances: Callable  # of being positive, for each row of a frame
    n_tests: float  # that a reader must take in


def lightgbm(X, y):
    model = tuned_lightgbm(X, y)
    nodes = model.booster_.trees_to_dataframe()
    return Peer(lambda new: model.predict_proba(new)[:, 1], nodes.split_feature.count())


def cart(X, y):
    """Up to 16 splits, with the size and the smallest leaf tuned by cross-validated AUC."""
    scorer = fit_cart(as_table(X), y == 1, seed=0)
    return Peer(lambda new: scorer.score(as_table(new)), scorer.size)


def figs(X, y):
    """With 4, 8 or 16 splits, by the AUC on a third of the training rows."""
    from imodels import FIGSClassifier

    encode = encoder().fit(X).transform
    rest, held, y_rest, y_held = train_test_split(
        encode(X), y, test_size=1 / 3, stratify=y, random_state=0
    )

    def auc(size):
        model = FIGSClassifier(max_rules=size, random_state=0).fit(rest, y_rest)
        return roc_auc_score(y_held, model.predict_proba(held)[:, 1])

    model = FIGSClassifier(max_rules=max((4, 8, 16), key=auc), random_state=0).fit(encode(X), y)
    return Peer(lambda new: model.predict_proba(encode(new))[:, 1], model.complexity_)


def optbinning(X, y):
    """Its 12 most informative columns, as weights of evidence, in a tuned logistic regression."""
    from optbinning import BinningProcess

    def plain(frame):
        return frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))

    top = {"iv": {"strategy": "highest", "top": 12}}
    nominal = list(X.select_dtypes("category"))
    process = BinningProcess(list(X), categorical_variables=nominal, selection_criteria=top)
    process.fit(plain(X), y)

    def evidence(frame):
        return process.transform(plain(frame), metric_missing="empirical")

    search = GridSearchCV(LogisticRegression(), {"C": [0.03, 0.3, 3]}, scoring="neg_log_loss")
    model, summary = search.fit(evidence(X), y), process.summary()
    n_tests = (summary.n_bins[summary.selected] - 1).sum()
    return Peer(lambda new: model.predict_proba(evidence(new))[:, 1], n_tests)


def explainable_boosting(X, y):
    """Each step of a term is a test.

    It has 4 bags for its usual 14, and stops early or at 2,000 rounds, which saves many hours.
    """
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(outer_bags=4, max_rounds=2000, n_jobs=1, random_state=0)
    model.fit(X, y)
    n_tests = sum(len(np.unique(scores)) - 1 for scores in model.term_scores_)
    return Peer(lambda new: model.predict_proba(new)[:, 1], n_tests)


FASTERRISK = """
import json, sys, time, numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer
rows, start = np.load(sys.argv[1]), time.perf_counter()
search = RiskScoreOptimizer(X=rows[:, 1:].astype(float), y=2.0 * rows[:, 0] - 1, k=int(sys.argv[2]))
search.optimize()
scale, intercept, points = search.get_models(model_index=0)
print(json.dumps([float(intercept / scale), list(points / scale), time.perf_counter() - start]))
"""


def fasterrisk(X, y, n_items=8):
    """On up to 10,000 rows, as its time grows with them."""
    rows = np.random.default_rng(0).permutation(len(y))[:10_000]
    items = binariser(X)
    intercept, points, _ = run_fasterrisk(items(X.iloc[rows]), y[rows], n_items)
    return Peer(lambda new: expit(intercept + items(new) @ points), np.count_nonzero(points))


def run_fasterrisk(items, y, n_items, timeout=None):
    """It pins old libraries, so it runs in the interpreter that FASTERRISK_PYTHON names."""
    with TemporaryDirectory() as work:
        np.save(path := Path(work) / "rows.npy", np.c_[y == 1, items])
        command = [os.environ["FASTERRISK_PYTHON"], "-c", FASTERRISK, path, str(n_items)]
        return json.loads(subprocess.check_output(command, timeout=timeout).splitlines()[-1])


def binariser(X):
    """A function that gives a frame's items: 19 quantiles of each number, and each category."""
    numbers = X.select_dtypes("number")
    cuts = {name: np.unique(numbers[name].quantile(np.arange(1, 20) / 20)) for name in numbers}
    values = {name: X[name].dropna().unique() for name in X if name not in cuts}

    def items(frame):
        columns = [frame[name] <= cut for name in cuts for cut in cuts[name]]
        columns += [frame[name] == value for name in values for value in values[name]]
        return np.column_stack(columns)

    varies = items(X).std(axis=0) > 0
    return lambda frame: items(frame)[:, varies]
