"""Weights, counts and groups: what is evidence, and when a guarantee is given."""

import copy
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import simulation
from samples import bells, payments, rates, texts
from scipy.stats import norm, t
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evohull import (
    CHMOGPClassifier,
    EvohullError,
    HullClassifier,
    ScorecardClassifier,
    ScoreHull,
    load,
    read_labelled,
)

QUICK = ("--max-evaluations", 3000, "--no-teacher")


def quick(**options):
    return HullClassifier(max_evaluations=3000, **options)


def flags_table(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(n_rows) < 0.2).astype(int)
    return pd.DataFrame(simulation.flag_columns(y, rng)[:, :5], columns=list("abcde")).assign(bad=y)


@pytest.mark.parametrize("columns", simulation.COLUMNS)
@pytest.mark.parametrize("design", simulation.DESIGNS)
@pytest.mark.parametrize(
    "model",
    [
        HullClassifier(max_evaluations=8000),
        pytest.param(ScorecardClassifier(16), marks=pytest.mark.slow),
    ],
    ids=["rules", "card"],
)
def test_stated_and_true_rates_agree_and_intervals_cover(design, columns, model):
    n_trials = (
        14 if design == "heavy-tailed" else 6
    )  # where a sample is worth a quarter of its rows
    stated, true, is_covered = simulation.trials(design, columns, n_trials, model)
    assert len(stated) >= 0.85 * n_trials
    assert true[:, 0, 0].mean() < 0.065  # at a budget of 5%
    assert true[:, 2, 0].mean() < 0.45  # at a recall of 80%, where the best possible is about 0.2
    gaps = (stated - true).mean(axis=1)
    standard_errors = gaps.std(axis=0, ddof=1) / np.sqrt(len(gaps))
    by_chance = t.ppf(0.995, len(gaps) - 1) * standard_errors  # there are 56 such comparisons
    assert (np.abs(gaps.mean(axis=0)) < np.array([0.01, 0.03]) + by_chance).all()
    assert is_covered.mean() >= 0.85


@pytest.mark.parametrize(
    "model", [quick(), CHMOGPClassifier(max_evaluations=3000), ScorecardClassifier(8)]
)
def test_the_unit_of_the_weights_changes_nothing(model):
    X, y = payments(300)
    cents = np.random.default_rng(0).lognormal(8, 1, 300).round()
    first, *others = (copy.copy(model).fit(X, y, cents * k) for k in (1, 2.0**-40, 1024, 0.01))
    for other in others:
        assert texts(other) == texts(first)
        assert [r.evidence for r in other.menu_.rules] == [r.evidence for r in first.menu_.rules]
        assert (other.predict_proba(X) == first.predict_proba(X)).all()


def test_a_weight_adds_no_evidence_and_does_not_pick_the_positive_label():
    table = flags_table(400)
    y = np.where(table.pop("bad"), "bad", "good")
    rule = quick().fit(table, y, np.where(y == "bad", 10, 1)).choose(cost_fn=1)
    assert (rule.positive, rule.rates.positives) == ("bad", (y == "bad").sum())


def test_counts_give_the_very_model_that_the_rows_do():
    table = flags_table(3000)
    cells = table.value_counts().reset_index()
    counted = quick().fit(cells.drop(columns=["bad", "count"]), cells.bad, counts=cells["count"])
    plain = quick().fit(table.drop(columns="bad"), table.bad)
    assert texts(counted) == texts(plain)
    for ours, theirs in zip(counted.rules_, plain.rules_, strict=True):
        assert asdict(ours.rates) == pytest.approx(asdict(theirs.rates))


def test_counts_in_the_billions_are_drawn_from():
    X, y = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (2, 1)), np.repeat([0, 1], 4)
    counts = np.array([900, 800, 700, 50, 30, 40, 60, 500]) * 10**7
    rule = quick().fit(X, y, counts=counts).choose(cost_fn=1)
    assert (rule.fpr, rule.tpr) == pytest.approx((50 / 2450, 500 / 630), abs=1e-4)
    rest, held_out = read_labelled({"x": X[:, 0], "y": y, "n": counts}, "y", count="n").hold_out(
        0.2
    )
    assert held_out.counts / counts == pytest.approx(0.2, abs=1e-3)
    assert (rest.counts + held_out.counts == counts).all()


@pytest.mark.parametrize(
    ("counts", "complaint"), [([1, 0.5], "whole"), ([1, -1], "negative"), ([1e15, 9], "limit")]
)
def test_bad_counts_are_refused(counts, complaint):
    with pytest.raises(EvohullError, match=complaint):
        quick().fit([[0], [1]], [0, 1], counts=counts)


def test_a_grouped_table_is_split_by_its_counts_and_refused_as_weights(cli):
    cells = flags_table(20_000).value_counts().reset_index(name="n")
    cells.to_csv("cells.csv", index=False)
    fit = ("fit", "cells.csv", "--target", "bad", "-o", "m.json", *QUICK)
    assert "--count, not as --weight" in cli(*fit, "--weight", "n", status=1).err
    with pytest.raises(EvohullError, match="counts, not as sample_weight"):
        quick().fit(cells[list("abcde")], cells.bad, cells.n / 7)
    assert "15,000 to fit on, 5,000 held out" in cli(*fit, "--count", "n").err
    rule, new = load("m.json").choose(max_fpr=0.05), flags_table(50_000, seed=1)
    assert (rule.held_out.fpr, rates(rule, new, new.bad)[0]) == pytest.approx(
        (rule.fpr,) * 2, abs=0.01
    )
    assert "20,000 cases" in cli("evaluate", "m.json", "cells.csv").out


def test_calibrating_a_weighted_model_uses_the_files_weights(cli):
    for name, seed in (("a.csv", 0), ("b.csv", 1)):
        X, y = payments(600, seed, noise=0.1)
        X.assign(bad=y).to_csv(name, index=False)
    cli("fit", "a.csv", "--target", "bad", "--weight", "amount", "-o", "m.json", *QUICK)
    options = ("--calibrate", "b.csv", "--max-fpr", 0.3)
    printed = json.loads(cli("evaluate", "m.json", "b.csv", *options, "--json").out)
    assert (printed["weighted"], printed["expected_fpr"]) == (True, pytest.approx(printed["fpr"]))
    assert "by weight" in cli("show", "m.json", *options, "--confidence", 0.9, status=1).err
    X.drop(columns="amount").assign(bad=y).to_csv("b.csv", index=False)
    assert "weights come from column 'amount'" in cli("show", "m.json", *options, status=1).err


def test_a_pipeline_teacher_gets_the_weights_or_is_refused():
    X, y = bells(400, n_columns=2)
    weights, ratios = np.where(X[:, 0] > 0.3, 50, 1), []

    class Watched(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            ratios.append(round(sample_weight.max() / sample_weight.min()))
            return super().fit(X, y, sample_weight)

    quick(teacher=make_pipeline(StandardScaler(), Watched())).fit(X, y, weights)
    assert ratios == [50] * 5
    with pytest.raises(EvohullError, match="takes no sample_weight"):
        quick(teacher=make_pipeline(StandardScaler(), KNeighborsClassifier())).fit(X, y, weights)


def test_the_guarantee_holds_in_500_trials_on_a_known_distribution():
    model = quick(max_tests=4).fit(*bells(500, n_columns=1))
    grid = norm.ppf((np.arange(100_000) + 0.5) / 100_000)[:, None]
    true_fpr = {rule: rule.flags(grid).mean() for rule in model.menu_.rules}
    chosen = [
        model.calibrate(*bells(1200, trial + 1, 1)).choose(max_fpr=0.1, confidence=0.95)
        for trial in range(500)
    ]
    assert np.mean([true_fpr[rule] <= 0.1 for rule in chosen]) >= 0.95
    assert np.mean([true_fpr[rule] for rule in chosen]) > 0.05


def test_a_guarantee_needs_enough_untouched_rows(fitted):
    model = copy.copy(fitted[0])
    with pytest.raises(EvohullError, match="calibrate"):
        model.choose(max_fpr=0.01, confidence=0.95)
    X, y = payments(100, 1)
    for n_copies in (1, 40):
        model.calibrate(pd.concat([X] * n_copies), np.tile(y, n_copies))
        with pytest.raises(EvohullError, match=r"100 calibration rows .* about [\d,]+ more"):
            model.choose(max_fpr=0.01, confidence=0.95)


@pytest.mark.parametrize(("n_old", "n_new"), [(1500, 0), (60, 0), (300, 900)])
def test_training_rows_are_refused_for_calibration_even_in_part(fitted, tmp_path, n_old, n_new):
    model, X, y = fitted
    model.save(tmp_path / "m.json")
    X_new, y_new = payments(n_new, seed=5)
    rows, labels = pd.concat([X[:n_old], X_new])[::-1], np.r_[y[:n_old], y_new][::-1]
    with pytest.raises(EvohullError, match="training rows"):
        load(tmp_path / "m.json").calibrate(rows, labels)


@pytest.mark.parametrize("n_columns", [3, 8, 14])
def test_new_rows_that_repeat_training_rows_by_nature_are_accepted(n_columns):
    def draw(seed):
        rng = np.random.default_rng(seed)
        X = (rng.random((2000, n_columns)) < 0.4).astype(int)
        return X, X[:, :3].sum(axis=1) + rng.normal(size=2000) > 2

    model = quick(teacher=None).fit(*draw(0))
    for seed in range(1, 20):
        assert model.calibrate(*draw(seed)).rules_[0].rates.source == "calibration rows"
    with pytest.raises(EvohullError, match="training rows"):
        model.calibrate(*draw(0))


def patients(n_patients, seed):
    X, y = bells(n_patients, seed)
    rows = np.repeat(np.arange(n_patients), 5)
    noise = np.random.default_rng(seed).normal(0, 0.05, (len(rows), 4))
    return pd.DataFrame(X[rows] + noise, columns=list("abcd")).assign(patient=rows, bad=y[rows])


def test_a_patients_rows_are_not_counted_as_independent(cli):
    patients(400, 0).to_csv("a.csv", index=False)
    fit = ("fit", "a.csv", "--target", "bad", "--group", "patient", "-o", "m.json", *QUICK)
    assert "1,500 to fit on, 500 held out" in cli(*fit).err
    held_out = load("m.json").choose(cost_fn=2).held_out
    assert 90 < held_out.negatives + held_out.positives < 140
    cli(*fit, "--calibration-share", 0.3)
    show = ("show", "m.json", "--max-fpr", 0.3, "--confidence", 0.9)
    assert "independent rows" in cli(*show, status=1).err
    later = patients(500, 1)
    later.drop(columns="patient").to_csv("unknown.csv", index=False)
    assert "independent rows" in cli(*show, "--calibrate", "unknown.csv", status=1).err
    later.drop_duplicates("patient").to_csv("one_each.csv", index=False)
    assert "guaranteed" in cli(*show, "--calibrate", "one_each.csv").err


def test_rows_are_held_out_by_group_or_time():
    table = {"x": np.arange(100) / 7, "y": np.arange(100) % 2, "g": np.arange(100) // 5}
    rest, held_out = read_labelled(table, "y", group="g").hold_out(0.25)
    assert (held_out.table.n_rows, set(rest.groups) & set(held_out.groups)) == (25, set())
    days = pd.date_range("2024-01-01", periods=100)[::-1].strftime("%d/%m/%Y")
    _, held_out = read_labelled(table | {"g": list(days)}, "y", time="g").hold_out(0.25)
    assert held_out.table["x"].tolist() == table["x"][:25].tolist()


def claims(n_rows, seed):
    """Large claims are few, and hold most of the money."""
    X, y = bells(n_rows, seed, prevalence=0.15)
    return X, y, np.exp(1.2 * X[:, 0])


@pytest.mark.parametrize("learner", [HullClassifier(max_evaluations=8000), ScorecardClassifier()])
def test_an_alert_budget_counts_cases_while_recall_counts_money(learner, tmp_path):
    learner.fit(*claims(4000, 0)).save(tmp_path / "model.json")
    rule, (X, y, money) = (
        load(tmp_path / "model.json").choose(max_alert_rate=0.1),
        claims(80_000, 1),
    )
    assert rule.rates.by_case.alert_rate <= 0.1 < 0.2 < rule.rates.alert_rate
    assert rule.flags(X).mean() == pytest.approx(rule.rates.case_alert_rate, abs=0.015)
    assert rule.flags(X).mean() > 0.07
    low, high = rule.rates.tpr_interval()  # a few large claims decide it, so it is uncertain
    assert low - 0.02 < rates(rule, X, y, money)[1] < high + 0.02
    assert rule.rates.by_case.tpr == pytest.approx(rates(rule, X, y)[1], abs=0.05)
    assert rule.summary()["case_alert_rate"] == rule.rates.case_alert_rate
    for basis in ("by weight", "by case"):
        assert f"estimate for new rows, {basis}" in rule.describe()


@pytest.mark.filterwarnings("ignore:.*judged on the training rows")
@pytest.mark.parametrize("learner", [CHMOGPClassifier(max_evaluations=1000), ScoreHull()])
def test_measured_rates_by_case_are_those_of_the_cases(learner):
    X, y, money = claims(600, 0)
    rule = learner.fit(X, y, money).choose(max_alert_rate=0.3, mix_on="id")
    assert rule.rates.case_alert_rate == pytest.approx(0.3, abs=1e-3)
    for rule in learner.rules_:
        assert rule.rates.by_case.shares == pytest.approx(rates(rule, X, y))
