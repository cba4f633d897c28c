"""Held-out cost with and without a teacher, for evolved rules and for CART of 16 splits."""

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeRegressor

from benchmarks.common import header, row
from benchmarks.datasets import REAL, SYNTHETIC, load
from evohull import HullClassifier, read_labelled
from evohull.baselines.libraries import fit_cart
from evohull.fitting import fitter
from evohull.roc.cost import chosen_rates, mean_cost
from evohull.roc.rates import points_of
from evohull.roc.scores import hull_thresholds, rates_at
from evohull.study.known import KNOWN
from evohull.table.encoding import Encoder
from evohull.table.table import as_table

SMALL = [name for name, known in KNOWN.items() if known.table_3 and known.class_counts[0] < 1000]


def run(folders):
    header("data", "tuned CART", "taught CART", "rules, no teacher", "rules, default")
    means = {}
    for name in SMALL:
        X, y = load(name, folders)
        folds = StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
        costs = [compare(X.iloc[a], y[a], X.iloc[b], y[b]) for a, b in folds]
        means[name] = 100 * np.mean(costs, axis=0)
        row(name, *(f"{cost:.2f}" for cost in means[name]))
    for kind, names in (("real", REAL), ("synthetic", SYNTHETIC)):
        own = [means[name] for name in names if name in means]
        row(f"mean of {len(own)} {kind}", *(f"{cost:.2f}" for cost in np.mean(own, axis=0)))


def compare(X, y, X_test, y_test):
    model, sample, taught = fit_and_keep_taught(X, y)
    table, test, is_positive = as_table(X), as_table(X_test), y_test == 1
    cart = fit_cart(table, y == 1, seed=0)
    thresholds, believed = hull_thresholds(cart.score(table), y == 1)
    plain = believed, rates_at(thresholds, cart.score(test), is_positive)
    pairs = [plain, taught_cart(sample, taught, test, is_positive)]
    for menu in (HullClassifier(teacher=None).fit(X, y).menu_, model.menu_):
        tested = menu.tested_on(read_labelled(X_test.assign(label=y_test), "label")).rules
        pairs.append((points_of(r.rates for r in tested), points_of(r.held_out for r in tested)))
    return [mean_cost(chosen_rates(*pair)) for pair in pairs]


def fit_and_keep_taught(X, y):
    """The control must see the very rows and labels that the rules were taught from."""
    teach, kept = fitter.teach, []

    def teach_and_keep(sample, *others):
        kept.extend([sample, teach(sample, *others)])
        return kept[-1]

    fitter.teach = teach_and_keep
    try:
        return HullClassifier().fit(X, y), *kept
    finally:
        fitter.teach = teach


def taught_cart(sample, taught, test, is_positive):
    encoder = Encoder.fit(sample.table)
    donors, weights = (
        np.concatenate(part, axis=-1) for part in zip(*(t.rows for t in taught), strict=True)
    )
    chances = np.concatenate([part.chances for part in taught])
    x = np.take_along_axis(encoder.encode(sample.table), donors[encoder.sources].T, axis=0)
    tree = DecisionTreeRegressor(max_leaf_nodes=17, random_state=0).fit(x, chances, weights)
    scores = tree.predict(x)
    thresholds, sides = np.unique(scores), np.repeat([False, True], len(x))
    believed = rates_at(
        thresholds, np.tile(scores, 2), sides, np.r_[weights * (1 - chances), weights * chances]
    )
    return believed, rates_at(thresholds, tree.predict(encoder.encode(test)), is_positive)
