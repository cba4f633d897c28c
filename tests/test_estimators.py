"""What holds for every rule learner, and scikit-learn's checks for all."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import bells, payments, python, rates, texts
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from evohull import (
    CHMOGPClassifier,
    EnsembleSelector,
    EvohullError,
    HullClassifier,
    MOGAECClassifier,
    Rule,
    ScorecardClassifier,
    ScoreHull,
)

QUICK = [
    CHMOGPClassifier(max_evaluations=3000, max_tests=8),
    HullClassifier(max_evaluations=1000),
    ScorecardClassifier(max_tests=8),
]


@pytest.fixture(params=QUICK, ids=["chmogp", "hull", "scorecard"])
def model(request):
    return clone(request.param)


class SelectorOfFreshTrees(EnsembleSelector):
    """The selector needs classifiers that were fitted on each check's own data."""

    def _candidates(self, labels):
        return self.trees_

    def _labelled(self, X, y, **columns):
        rows = super()._labelled(X, y, **columns)
        features = rows.table.to_frame().to_numpy(float)
        self.trees_ = [
            Memorised(features, rows.y, rows.total_weights, depth) for depth in (1, 3, None)
        ]
        return rows


class Memorised:
    def __init__(self, X, y, weights, depth):
        self.tree = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X, y, weights)

    def predict(self, X):
        return self.tree.predict(np.asarray(X, float))


@parametrize_with_checks(
    [
        CHMOGPClassifier(max_evaluations=1000),
        HullClassifier(max_evaluations=600, teacher=None),
        HullClassifier(max_evaluations=600),
        MOGAECClassifier(population_size=12, n_generations=2),
        ScoreHull(),
        ScorecardClassifier(max_tests=6, teacher=None),
        SelectorOfFreshTrees([], population_size=4, n_generations=2),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_awkward_columns_fit_and_the_printed_rules_are_the_model(model):
    X, y = payments(400)
    X = X.assign(empty=None, constant=1, id=[f"row {i}" for i in range(400)])
    X["gappy"] = pd.array([1, pd.NA, 2, 3] * 100, dtype="Int64")
    X["wild"] = [np.inf, -np.inf, 1e308, -1e308] * 100
    model.fit(X, y)
    assert model.score(X, y) > 0.85
    for rule in model.menu_.rules:
        training = rule.rates_from("training rows")
        assert rates(Rule.parse(str(rule)), X, y) == pytest.approx((training.fpr, training.tpr))
        assert not {"id", "empty", "constant"} & set(rule.columns)
        assert rule.n_tests <= model.max_tests


def test_one_model_from_any_container_level_order_or_spelling_of_weights(model):
    X, y = payments(150)
    weights = np.arange(150) % 4
    expected = texts(model.fit(X, y, weights))
    assert texts(model.fit(pl.from_pandas(X), y, weights)) == expected
    backward = pd.CategoricalDtype(sorted(set(X.country), reverse=True))
    assert (
        texts(model.fit(X.astype({"country": backward})[::-1], y[::-1], weights[::-1])) == expected
    )
    rows = np.repeat(np.arange(150), weights)
    assert texts(model.fit(X.iloc[rows], y[rows])) == expected


def test_fractional_weights_give_exact_weighted_rates(model):
    X, y = payments(300)
    for rule in model.fit(X, y, X.amount).rules_:
        training = rule.rates_from("training rows")
        assert rates(rule, X, y, X.amount.to_numpy()) == pytest.approx((training.fpr, training.tpr))


@pytest.mark.parametrize("labels", [("ok", "fraud"), (False, True), (-1, 1), (11, 3)])
def test_the_same_labels_come_back(model, labels):
    X, y = bells(300)
    model.fit(X, np.array(labels)[y])
    assert model.rules_[0].positive == labels[1]
    assert set(model.predict(X)) == set(model.choose(cost_fn=2).predict(X)) == set(labels)
    assert model.predict_proba(X)[y == 1, list(model.classes_).index(labels[1])].mean() > 0.4


def test_one_separating_column_gives_a_one_test_rule(model):
    X, _ = bells(1000)
    rule = model.fit(X, X[:, 2] > 0.377).choose(cost_fn=1)
    assert rule.n_tests == 1
    assert rates(rule, X, X[:, 2] > 0.377) == (0, 1)


def test_columns_that_say_nothing_give_the_trivial_rules(model):
    model.fit(np.ones((20, 2)), [0, 0, 0, 1] * 5)
    assert [rule.n_tests for rule in model.rules_] == [0, 0]
    assert model.predict_proba(np.ones((1, 2)))[0, 1] == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("n_rows", "y", "complaint"),
    [
        (3, [0, 1, 2], "against the rest"),
        (3, [1, 1, 1], "one class"),
        (3, ["a", None, "b"], "missing"),
        (3, [0, 1], "one label for each"),
        (0, [], "no rows"),
    ],
)
def test_bad_labels_say_what_to_do(model, n_rows, y, complaint):
    with pytest.raises(EvohullError, match=complaint):
        model.fit(np.ones((n_rows, 2)), y)


def test_an_impossible_parameter_is_named(model):
    with pytest.raises(ValueError, match="max_tests"):
        model.set_params(max_tests=0).fit(*bells(20))


def test_a_seed_gives_one_model_in_any_process_and_leaves_global_state_alone(model):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    expected = texts(model.fit(*payments(200)))
    assert texts(model.set_params(random_state=None).fit(*payments(200))) != expected
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002
    fit = f"{model.set_params(random_state=0)!r}.fit(*payments(200))"
    script = f"from evohull import *; from samples import *; print(texts({fit}))"
    assert python("-c", script, cwd="tests").stdout.strip() == str(expected)


def test_a_clone_keeps_its_metadata_requests():
    with config_context(enable_metadata_routing=True):
        hull = clone(ScoreHull().set_fit_request(sample_weight=True))
        assert hull.get_metadata_routing().fit.requests["sample_weight"] is True


def test_the_selector_takes_a_frozen_forest():
    X, y = bells(300)
    forest = RandomForestClassifier(10, random_state=0).fit(X[:150], y[:150])
    plain, frozen = (
        clone(EnsembleSelector(given, n_generations=3)).fit(X[150:], y[150:])
        for given in (forest, FrozenEstimator(forest))
    )
    assert (frozen.predict_proba(X) == plain.predict_proba(X)).all()
