"""The card, the rules and their peers on the same five stratified folds, with seed 0.

It takes about two hours of processor time, and keeps each fit's results, so it resumes.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from platformdirs import user_cache_path
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

from benchmarks import peers
from benchmarks.datasets import REAL, SYNTHETIC, load
from evohull import HullClassifier, ScorecardClassifier
from evohull.roc.cost import MISS_WEIGHTS, chosen_rates, mean_cost
from evohull.roc.scores import hull_thresholds, rates_at
from evohull.study.store import package_digest

OURS = {
    "card": ScorecardClassifier,
    "card of 16": partial(ScorecardClassifier, 16),
    "card of 8": partial(ScorecardClassifier, 8),
    "rules": HullClassifier,
}
PEERS = {
    "LightGBM": peers.lightgbm,
    "CART": peers.cart,
    "FIGS": peers.figs,
    "optbinning": peers.optbinning,
    "FasterRisk": peers.fasterrisk,
    "EBM": peers.explainable_boosting,
}
kept = Memory(user_cache_path("evohull") / "benchmarks", verbose=0).cache


def run(folders):
    from benchmarks.accuracy_tables import write_manual

    write_manual(results([*OURS, *PEERS], folders))


def results(methods, folders):
    """A row for each method and data set, with the means over the folds."""
    fits = [(m, name, fold) for m in methods for name in REAL + SYNTHETIC for fold in range(5)]
    rows = Parallel(2, batch_size=1)(delayed(measure)(*fit, folders) for fit in fits)
    table = pd.DataFrame([row for own in rows for row in own])
    return table.groupby(["method", "data"], sort=False).mean()


def measure(method, name, fold, folders):
    warnings.simplefilter("ignore")
    if method in PEERS:
        found = {
            method: of_peer(*kept(peer_chances, ignore=["folders"])(method, name, fold, folders))
        }
    else:
        found = kept(of_ours, ignore=["folders"])(method, name, fold, package_digest(), folders)
    return [{"method": each, "data": name, **figures} for each, figures in found.items()]


def split(name, fold, folders):
    X, y = load(name, folders)
    X = X.set_axis([f"c{place}" for place in range(X.shape[1])], axis=1)  # as LightGBM needs
    train, test = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))[fold]
    return X.iloc[train], y[train], X.iloc[test], y[test]


def peer_chances(method, name, fold, folders):
    X, y, X_test, y_test = split(name, fold, folders)
    peer = PEERS[method](X, y)
    return peer.chances(X), y == 1, peer.chances(X_test), y_test == 1, peer.n_tests


def of_peer(seen, y, chances, y_test, n_tests):
    """Its cost with thresholds from Bayes' rule, and from its hull on the training rows."""
    odds = (1 - MISS_WEIGHTS) / MISS_WEIGHTS * y.mean() / (1 - y.mean())
    thresholds, believed = hull_thresholds(seen, y)
    return {
        "by_bayes": 100 * mean_cost(rates_at(odds / (1 + odds), chances, y_test)),
        "by_hull": 100 * mean_cost(chosen_rates(believed, rates_at(thresholds, chances, y_test))),
        "tests": n_tests,
        "log_loss": log_loss(y_test, chances.clip(1e-4, 1 - 1e-4)),
    }


def of_ours(method, name, fold, _code, folders):
    X, y, X_test, y_test = split(name, fold, folders)
    model = OURS[method]().fit(X, y)

    def rates(rule):
        return np.bincount(y_test, rule.flags(X_test)) / np.bincount(y_test)

    def figures(rules):
        cost = 100 * mean_cost(np.array(list(map(rates, rules))))
        return {"cost": cost, "tests": np.mean([rule.n_tests for rule in rules])}

    found = {method: figures(chosen(model))}
    if method == "rules":
        found |= {f"rules of {size}": figures(chosen(model, size)) for size in (8, 4)}
    if method in ("rules", "card"):
        found[method] |= {
            "fpr": 100 * rates(model.choose(max_fpr=0.05))[0],
            "log_loss": log_loss(y_test, model.predict_proba(X_test).clip(1e-4, 1 - 1e-4)[:, 1]),
        }
        if fold == 0:
            found[method]["overlap"] = overlap(
                model, OURS[method](random_state=1).fit(X, y), X_test
            )
    return found


def chosen(model, max_tests=None):
    goals = ({"cost_fn": c, "cost_fp": 1 - c, "prevalence": 0.5} for c in MISS_WEIGHTS)
    return [model.choose(**goal, max_tests=max_tests) for goal in goals]


def overlap(model, other, X):
    """Jaccard's, pooled over the rules for miss weights up to a half."""
    ours, theirs = (np.array([rule.flags(X) for rule in chosen(m)[:10]]) for m in (model, other))
    return (ours & theirs).sum() / (ours | theirs).sum()
