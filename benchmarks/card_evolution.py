"""Does the CH-MOGP paper's idea help a card? Its points and thresholds evolve on the hull's area.

Both cards come from the same fit, so the difference is that of the evolution alone.
"""

from unittest.mock import patch

import numpy as np
from sklearn.model_selection import StratifiedKFold

from benchmarks.common import header, row
from benchmarks.datasets import REAL, load
from evohull import ScorecardClassifier
from evohull.fitting import card_fitter
from evohull.roc.cost import chosen_rates, mean_cost
from evohull.roc.hull import hull_area
from evohull.roc.rates import points_of
from evohull.search.core.catalogue import ALWAYS, FIRST, LAST

N_MUTATIONS = 1500


def run(folders):
    header("held-out cost", "logistic card", "then evolved")
    means = []
    for name in REAL:
        X, y = load(name, folders)
        folds = StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
        costs = [compare(X.iloc[a], y[a], X.iloc[b], y[b]) for a, b in folds]
        means.append(100 * np.mean(costs, axis=0))
        row(name, *(f"{cost:.2f}" for cost in means[-1]))
    row("mean", *(f"{cost:.2f}" for cost in np.mean(means, axis=0)))


def compare(X, y, X_test, y_test):
    rounded = card_fitter.CardFitter._rounded

    def rounded_and_evolved(fitter, fit, *settings):
        return evolved(fit.objective, *rounded(fitter, fit, *settings), fitter.catalogue)

    models = [ScorecardClassifier().fit(X, y)]
    with patch.object(card_fitter.CardFitter, "_rounded", rounded_and_evolved):
        models.append(ScorecardClassifier().fit(X, y))
    menus = [model.record_held_out(X_test, y_test).menu_.rules for model in models]
    views = [[points_of(rule.views[view] for rule in rules) for view in (0, 1)] for rules in menus]
    return [mean_cost(chosen_rates(*pair)) for pair in views]


def evolved(objective, terms, points, catalogue):
    """A (1 + 1) strategy: move one term's points or one threshold, and keep it if area grows."""
    rng, rows = np.random.default_rng(0), objective.packed.rows
    tests = rows.bits[rows.first_test :].reshape(-1, rows.n_words)

    def holds(term):
        return np.unpackbits(np.bitwise_and.reduce(tests[term]).view(np.uint8), bitorder="little")

    masses = np.repeat(objective.masses / objective.class_size, 64, axis=1) * holds(terms[0])

    def area(scores):
        return hull_area(*(np.bincount(scores.max() - scores, mass).cumsum() for mass in masses))

    terms, points = terms.copy(), points.copy()
    scores = sum(each * holds(term) for term, each in zip(terms, points, strict=True))
    best = area(scores)
    for place in rng.integers(1, max(len(terms), 2), N_MUTATIONS * (len(terms) > 1)):
        term, each, step = terms[place].copy(), points[place], rng.choice([-1, 1])
        if rng.random() < 0.5:
            each += step * (each + step != 0)
        else:
            slot = rng.choice(np.flatnonzero(term != ALWAYS))
            ends = catalogue.tests.pairs[term[slot] >> 1, [FIRST, LAST]]
            term[slot] = 2 * np.clip((term[slot] >> 1) + step, *ends) + (term[slot] & 1)
        trial = scores - points[place] * holds(terms[place]) + each * holds(term)
        if (reached := area(trial)) > best:
            terms[place], points[place], scores, best = term, each, trial, reached
    return terms, points
