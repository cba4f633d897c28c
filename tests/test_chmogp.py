import itertools
import pickle
import signal

import numpy as np
import pytest
from samples import bells, payments, rates, texts
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evohull import CHMOGPClassifier, EvohullError
from evohull.search.core import trees
from evohull.search.indicators import INDICATORS
from evohull.search.paper import evolution
from evohull.search.paper.algorithms import ALGORITHMS, SCHEMES
from evohull.search.selection import SORTS

X, Y = payments(500, noise=0.1)


def population(model):
    return list(map(str, model.population_))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_algorithm_improves_and_counts_what_its_rules_predict(algorithm):
    model = CHMOGPClassifier(algorithm, max_evaluations=8000).fit(X, Y)
    assert model.n_evaluations_ == 8000
    assert model.history_["area"][-1] > model.history_["area"][0] + 0.05
    assert len(model.population_) == 20
    for rule in model.population_:
        assert (rule.fpr, rule.tpr) == pytest.approx(rates(rule, X, Y))


def test_counts_are_right_on_rows_that_span_several_tiles():
    X, y = payments(40_000, noise=0.1)
    for rule in CHMOGPClassifier(max_evaluations=3000).fit(X, y).population_:
        assert (rule.fpr, rule.tpr) == pytest.approx(rates(rule, X, y))


def test_every_combination_of_parts_runs_and_most_differ():
    combinations = list(itertools.product(SORTS, INDICATORS, list(SCHEMES)[:2]))
    found = {
        tuple(texts(CHMOGPClassifier(sort=a, indicator=b, scheme=c, max_evaluations=600).fit(X, Y)))
        for a, b, c in combinations
    }
    assert len(found) > 0.8 * len(combinations)


def test_sorting_without_redundancy_keeps_more_distinct_points():
    X, y = bells(60)
    distinct = [
        CHMOGPClassifier(name, max_evaluations=5000).fit(X, y).history_["distinct"][-1]
        for name in ("rchh-emoa", "chh-mogp")
    ]
    assert distinct[0] == 20 > distinct[1]


@pytest.mark.parametrize(("max_tests", "max_depth"), [(1, 17), (5, 17), (None, 4), (None, 17)])
def test_limits_hold_for_every_tree(max_tests, max_depth):
    model = CHMOGPClassifier(max_tests=max_tests, max_depth=max_depth, max_evaluations=20_000).fit(
        X, Y
    )
    assert max(rule.n_tests for rule in model.population_) <= (max_tests or np.inf)
    for tree in model._evolution.members():
        settled = tree.copy()
        assert trees.settle(settled, trees.length_of(tree[0])) <= max_depth
        assert (settled == tree).all()


@pytest.mark.parametrize("algorithm", ["ch-mogp", "sms-emoa", "moead"])
def test_ten_and_ten_generations_equal_twenty(algorithm):
    resumed = CHMOGPClassifier(algorithm, max_evaluations=200, warm_start=True).fit(X, Y)
    resumed = pickle.loads(pickle.dumps(resumed)).set_params(max_evaluations=400).fit(X, Y)
    whole = CHMOGPClassifier(algorithm, max_evaluations=400).fit(X, Y)
    assert population(resumed) == population(whole)
    assert resumed.history_["area"].tolist() == whole.history_["area"].tolist()
    with pytest.raises(EvohullError, match="same rows"):
        resumed.fit(X[1:], Y[1:])


@pytest.mark.parametrize("gaps", [False, True])
def test_staged_rates_are_those_of_shorter_runs(gaps):
    X_new, y_new = payments(300, seed=1)
    X_new.loc[: 50 * gaps - 1, "amount"] = np.nan
    stages = (
        CHMOGPClassifier(max_evaluations=3000, checkpoints=[1000])
        .fit(X, Y)
        .staged_rates(X_new, y_new)
    )
    shorter = CHMOGPClassifier(max_evaluations=1000).fit(X, Y).population_
    assert stages[1000].testing == pytest.approx(
        np.array([rates(r, X_new, y_new) for r in shorter])
    )


def test_a_time_limit_ends_an_endless_search():
    assert (
        0 < CHMOGPClassifier(max_evaluations=10**15, max_time=0.2).fit(X, Y).n_evaluations_ < 10**9
    )


def test_ctrl_c_keeps_the_best_so_far(monkeypatch):
    calls, evolve = itertools.count(), evolution.evolve

    def interrupted(*arguments):
        if next(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        evolve(*arguments)

    monkeypatch.setattr(evolution, "evolve", interrupted)
    with pytest.warns(UserWarning, match="Interrupted"):
        model = CHMOGPClassifier(max_evaluations=10**15, verbose=True).fit(X, Y)
    monkeypatch.undo()
    assert population(model) == population(
        CHMOGPClassifier(max_evaluations=model.n_evaluations_).fit(X, Y)
    )


def test_training_rates_are_not_passed_off_as_estimates():
    model = CHMOGPClassifier(max_evaluations=2000).fit(X, Y)
    with pytest.warns(UserWarning, match="training rows"):
        assert model.choose(max_fpr=0.1).rates.source == "training rows"
    assert model.calibrate(*payments(300, 1)).choose(max_fpr=0.1).rates.source == "calibration rows"


def test_selection_can_be_a_python_function():
    def fewest_errors(errors, count, generator):
        return np.argsort(errors.sum(axis=1))[:count]

    model = CHMOGPClassifier(fewest_errors, max_evaluations=3000).fit(X, Y)
    assert min(rule.tpr - rule.fpr for rule in model.population_) > 0.4
    with pytest.raises(EvohullError, match="20 different"):
        CHMOGPClassifier(lambda errors, count, generator: [0] * count).fit(X, Y)


def test_it_works_inside_scikit_learns_tools():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(
        StandardScaler(), OneVsRestClassifier(CHMOGPClassifier(max_evaluations=1000))
    )
    grid = {"onevsrestclassifier__estimator__algorithm": ["ch-mogp", "nsga-ii"]}
    assert GridSearchCV(pipeline, grid, cv=3).fit(X, y).best_score_ > 0.85
