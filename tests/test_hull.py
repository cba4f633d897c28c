import pickle
import signal

import numpy as np
import pandas as pd
import pytest
from samples import PLANTED, bells, payments, rates, texts
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from evohull import EvohullError, HullClassifier, Rule, ScoreHull
from evohull.fitting.tuning import MOST_ROWS
from evohull.labelled.splitting import folds_of
from evohull.rules.conditions import AtLeast
from evohull.search.guided.island import Island


def quick(**options):
    return HullClassifier(max_evaluations=6000, **options)


def test_a_planted_rule_is_recovered_in_few_tests(fitted):
    rule, (X, _) = fitted[0].choose(cost_fn=1), payments(5000, seed=1)
    assert rule.n_tests <= 5
    assert (rule.flags(X) == Rule.parse(PLANTED).flags(X)).mean() > 0.99


def test_the_menu_rises_and_has_small_rules_and_tight_ones(fitted):
    model = fitted[0]
    assert all(np.diff([(rule.fpr, rule.tpr) for rule in model.rules_], axis=0).ravel() > 0)
    assert model.choose(cost_fn=5, max_tests=2).n_tests == 2
    assert 0 < model.choose(max_fpr=0.002).fpr <= 0.002
    assert (
        model.menu_frame().on_hull.sum()
        == model.menu_frame("polars")["on_hull"].sum()
        == len(model.rules_)
    )
    assert "estimate for new rows" in model._repr_mimebundle_()["text/html"]


def test_teaching_beats_the_rows_alone_on_small_noisy_data_and_its_estimates_hold():
    X_new, y_new = bells(20_000, seed=9, n_columns=8)
    gaps, fprs = [], []
    for seed in range(3):
        taught, direct = (quick(teacher=t).fit(*bells(250, seed, 8)) for t in ("auto", None))
        assert taught.taught_
        found = [
            np.diff(rates(m.choose(cost_fn=1, prevalence=0.5), X_new, y_new))
            for m in (taught, direct)
        ]
        gaps.append(found[0] - found[1])
        fprs.append(rates(taught.choose(max_fpr=0.1), X_new, y_new)[0])
    assert np.mean(gaps) > 0.04
    assert 0.05 < np.mean(fprs) < 0.14


def test_the_score_is_calibrated():
    X, y = bells(20_000, seed=1)
    chances = HullClassifier().fit(*bells(2000)).predict_proba(X)[:, 1]
    assert roc_auc_score(y, chances) > roc_auc_score(y, X.sum(axis=1)) - 0.02
    for part in np.array_split(chances.argsort(), 5):
        assert chances[part].mean() == pytest.approx(y[part].mean(), abs=0.05)


def test_a_checklist_is_found_where_the_concept_is_one():
    X = np.random.default_rng(0).random((600, 9)) < 0.5
    rule = quick().fit(X, X[:, :6].sum(axis=1) >= 4).choose(cost_fn=1)
    assert isinstance(rule.condition, AtLeast)
    assert (rule.condition.k, rule.n_tests) == (4, 6)


def test_a_small_set_of_categories_is_one_test():
    X = pd.DataFrame({"c": np.random.default_rng(0).choice(list("abcdefghij"), 500)})
    assert str(quick().fit(X, X.c.isin(list("bej"))).choose(cost_fn=1)).startswith(
        "IF c IN ('b', 'e', 'j')"
    )


@pytest.mark.parametrize("teacher", ["auto", None])
def test_rates_on_pure_noise_are_near_chance(teacher):
    X, _ = payments(500)
    model = quick(teacher=teacher).fit(X, np.random.default_rng(1).random(500) < 0.4)
    assert max(rule.tpr - rule.fpr for rule in model.menu_.rules) < 0.12


def test_groups_stop_a_patients_rows_from_vouching_for_each_other():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(100), 6)
    X, y = rng.normal(size=(100, 5))[patients] + rng.normal(0, 0.01, (600, 5)), patients % 2
    leaky, grouped = (quick().fit(X, y, groups=g).choose(cost_fn=1) for g in (None, patients))
    assert leaky.tpr - leaky.fpr > 0.4
    assert grouped.tpr - grouped.fpr < 0.2


def test_folds_respect_groups_and_time():
    rng = np.random.default_rng(0)
    y, groups, times = (
        rng.random(300) < 0.3,
        rng.integers(150, size=300),
        rng.integers(40, size=300),
    )
    for order in (None, times):
        folds = folds_of(y, groups, order, rng)
        assert len(folds) == 5
        for train, test in folds:
            assert not set(groups[train]) & set(groups[test])
            assert order is None or times[train].max() < times[test].min()


def test_a_fitted_teacher_is_turned_into_rules_whatever_the_labels_say():
    X, y = bells(400)
    box = DecisionTreeClassifier(max_depth=2).fit(X, ((X[:, 0] > 0) & (X[:, 3] < 1)).astype(int))
    model = quick(teacher=box).fit(X, y)
    assert max((rule.predict(X) == box.predict(X)).mean() for rule in model.menu_.rules) > 0.96


def test_an_unfitted_teacher_gets_the_users_kind_of_table_and_is_not_kept():
    X, y = bells(300)
    X = pd.DataFrame(X, columns=list("abcd"), index=np.arange(300)[::-1])
    model = quick(teacher=LogisticRegression()).fit(X, y)
    assert model.taught_
    assert model.score(X, y) > 0.75
    assert b"coef_" not in pickle.dumps(model)


def test_monotone_directions_hold_for_every_rule_and_the_score():
    X, _ = bells(600)
    model = quick(monotone={"x0": 1, "x1": -1}).fit(X, np.abs(X[:, 0]) - X[:, 1] + X[:, 2] > 1)
    riskier = X + np.array([0.7, -0.7, 0, 0])
    assert all((rule.flags(riskier) >= rule.flags(X)).all() for rule in model.menu_.rules)
    assert (model.predict_proba(riskier)[:, 1] >= model.predict_proba(X)[:, 1] - 1e-12).all()


@pytest.mark.parametrize("weight", [None, 650, 1 / 800])
def test_minimum_support_counts_rows_whatever_they_weigh(weight):
    X, y = payments(800)
    weights = weight and weight * np.random.default_rng(0).uniform(0.5, 1.5, 800)
    rules = quick(min_support=60).fit(X, y, weights).menu_.proper_rules
    assert len(rules) > 3
    assert min(rule.flags(X).sum() for rule in rules) >= 60


@pytest.mark.parametrize(
    ("focus", "is_within"),
    [
        ({"focus_max_fpr": 0.01}, lambda rule: rule.fpr <= 0.01),
        ({"focus_min_recall": 0.98}, lambda rule: rule.tpr >= 0.98),
    ],
)
def test_a_focus_puts_more_rules_in_its_region(focus, is_within):
    X, y = bells(6000)
    plain, focused = (sum(map(is_within, quick(**f).fit(X, y).menu_.rules)) for f in ({}, focus))
    assert focused > 1.5 * plain


@pytest.mark.parametrize("text", [PLANTED, f"IF NOT ({PLANTED}) THEN 'ok' ELSE 'fraud'"])
def test_the_result_never_falls_below_the_starting_rule(text):
    X, y = payments(400)
    fpr, tpr = rates(Rule(Rule.parse(PLANTED).condition, "fraud", "ok"), X, y)
    model = HullClassifier(start_from=text, max_evaluations=1).fit(X, y)
    assert any(x <= fpr and y >= tpr for x, y in (rates(rule, X, y) for rule in model.rules_))


def test_a_typo_in_a_starting_rule_names_the_nearest_column():
    with pytest.raises(EvohullError, match="Did you mean 'amount'"):
        quick(start_from="amont > 3").fit(*payments(50))


def test_more_threads_give_the_same_model():
    one, two = (quick(n_jobs=n).fit(*payments(400)) for n in (1, 2))
    assert one.menu_.score == two.menu_.score
    assert texts(one) == texts(two)


def test_a_time_limit_ends_an_endless_search():
    assert HullClassifier(max_evaluations=10**12, max_time=0.5).fit(*payments(300)).rules_


def test_ctrl_c_early_in_a_fit_still_leaves_a_model(monkeypatch):
    breed = Island.breed

    def interrupted(island, n_evaluations):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)
        breed(island, n_evaluations)

    monkeypatch.setattr(Island, "breed", interrupted)
    with pytest.warns(UserWarning, match="Interrupted"):
        model = HullClassifier(max_evaluations=10**12).fit(*payments(300))
    assert model.score(*payments(300, 1)) > 0.8
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_levels"), [(3000, 3, 2), (3000, 3, 4), (600, 5, 2)]
)
def test_rows_that_repeat_by_nature_are_separate_evidence(n_rows, n_columns, n_levels):
    rng = np.random.default_rng(0)
    X = rng.integers(n_levels, size=(n_rows, n_columns))
    y = X[:, :3].sum(axis=1) + rng.normal(size=n_rows) > 1.5 * (n_levels - 1)
    model = quick().fit(X, y)
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > roc_auc_score(y, X[:, :3].sum(1)) - 0.02
    rule = model.choose(cost_fn=1)
    assert (rule.fpr, rule.tpr) == pytest.approx(rates(rule, X, y), abs=0.06)
    assert rule.rates.positives == y.sum()


def test_oversampled_rows_are_not():
    X, _ = bells(300)
    y = np.arange(300) < 60
    rows = np.repeat(np.arange(300), np.where(y, 25, 1))
    rule = (
        quick().fit(X[np.random.default_rng(0).permutation(300)][rows], y[rows]).choose(max_fpr=0.3)
    )
    assert rule.rates.positives == 60
    assert rule.tpr - rule.fpr < 0.2


def test_a_mix_goes_by_id_whatever_the_order_or_batch(fitted):
    rule, (X, y) = fitted[0].choose(max_fpr=0.3, mix_on="id"), payments(8000, 1)
    X["id"] = np.arange(8000)
    assert rule.fpr == pytest.approx(0.3, abs=1e-3)
    assert rates(rule, X, y)[0] == pytest.approx(0.3, abs=0.04)
    assert (rule.flags(X[::-3]) == rule.flags(X)[::-3]).all()


@pytest.mark.parametrize("given", ["x0 > 1", Rule.parse("x0 > 1"), "IF x0 <= 1 THEN 1 ELSE 0"])
def test_a_starting_rule_is_negated_only_if_its_labels_say_so(given):
    X, y = bells(200)
    model = HullClassifier(start_from=given, pos_label=0, max_evaluations=1).fit(X, 1 - y)
    assert (Rule(model.menu_.baselines[0]).flags(X) == (X[:, 0] > 1)).all()


def test_more_rows_than_are_searched_are_all_measured_and_the_estimates_hold():
    X, y = bells(2 * MOST_ROWS, n_columns=2, prevalence=0.02)
    model = HullClassifier(4, max_evaluations=2000, min_support=500).fit(X, y)
    rule = model.choose(max_fpr=0.1)
    training = rule.rates_from("training rows")
    assert (training.fpr, training.tpr) == pytest.approx(rates(rule, X, y))
    assert (training.negatives, training.prevalence) == pytest.approx(((y == 0).sum(), y.mean()))
    assert (rule.fpr, rule.tpr) == pytest.approx(rates(rule, *bells(10**5, 1, 2)), abs=0.02)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.02, rel=0.1)
    assert min(rule.flags(X).sum() for rule in model.menu_.proper_rules) >= 500


def test_the_hull_over_existing_models_and_scores():
    (X, y), (X_new, y_new) = bells(500), bells(3000, 1)
    models = {
        "line": LogisticRegression().fit(X, y),
        "stump": DecisionTreeClassifier(max_depth=1).fit(X, y),
    }
    hull = ScoreHull(models).fit(*bells(2000, 2)).calibrate(X_new, y_new)
    rule = hull.choose(max_fpr=0.1)
    assert rule.columns == ("line",)
    assert rates(rule, hull.scores(X_new), y_new) == pytest.approx((rule.fpr, rule.tpr))
    scores = pd.DataFrame({"weak": X[:, 0], "strong": X.sum(axis=1)})
    assert ScoreHull().fit(scores, y).choose(cost_fn=2).columns == ("strong",)
