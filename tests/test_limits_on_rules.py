"""Rules in production that are kept, and limits on the columns that a rule or a card reads."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import PLANTED, bells, payments, rates

from evohull import (
    EvohullError,
    HullClassifier,
    Rule,
    ScorecardClassifier,
    load,
    read_labelled,
    read_rules,
)
from evohull.search.core.column_budget import ColumnBudget

X, Y = payments(1200)
X_NEW, Y_NEW = payments(6000, seed=1)
LARGE = "amount >= 900 AND country = 'NA'"
WRITTEN = [
    LARGE,
    "age IS MISSING",
    "amount > 3000 OR postcode = '01234' AND age > 60",
    "AT LEAST 2 OF (age < 22, amount < 100, country = 'DE')",
    "IF opened >= DATE '2023-02-01' THEN 'ok' ELSE 'fraud'",
    "NEVER",
]


def quick(**options):
    return HullClassifier(max_evaluations=6000, teacher=None, **options)


@pytest.fixture(scope="module")
def kept():
    return quick(keep=f"large: {LARGE}", max_tests=2).fit(X, Y)


@pytest.mark.filterwarnings("ignore:This kept rule flags no training row")
@settings(max_examples=8)
@given(st.lists(st.sampled_from(WRITTEN), min_size=1, max_size=3), st.integers(1, 4))
def test_every_rule_flags_all_that_the_kept_rules_flag(tmp_path_factory, texts, max_tests):
    path = tmp_path_factory.mktemp("kept") / "model.json"
    quick(keep=texts, max_tests=max_tests).fit(X, Y).save(path)
    model = load(path)
    today = np.any(
        [np.isin(Rule.parse(t).predict(X_NEW).astype(str), ["fraud", "1"]) for t in texts], axis=0
    )
    mix = model.choose(max_fpr=0.7, mix_on="id")
    for rule in (*model.menu_.rules, mix):
        assert rule.flags(X_NEW.assign(id=range(6000)))[today].all()
    for rule in model.menu_.rules:
        assert rule.added.n_tests <= max_tests
        assert (rule.flags(X_NEW) == today | rule.added.flags(X_NEW)).all()


def test_the_search_spends_its_tests_on_what_the_kept_rules_miss(kept):
    rule = kept.choose(cost_fn=1)
    assert set(rule.added.columns) == {"is_new", "age"}
    assert (rule.flags(X_NEW) == Rule.parse(PLANTED).flags(X_NEW)).mean() > 0.99
    assert (rule.fpr, rule.tpr) == pytest.approx(rates(rule, X_NEW, Y_NEW), abs=0.04)
    assert kept.choose(cost_fn=1, max_tests=1).added.n_tests <= 1


def test_what_is_added_is_shown(kept):
    rule = kept.choose(cost_fn=1).tested_on(read_labelled(X_NEW.assign(y=Y_NEW), "y"))
    gain = rates(rule, X_NEW, Y_NEW)[1] - rates(rule.kept, X_NEW, Y_NEW)[1]
    assert rule.summary(held_out_first=True)["added_recall"] == pytest.approx(gain)
    assert f"{gain:+.1%}" in rule.describe()
    assert f"large: {LARGE}" in kept.menu_.describe()
    assert kept.rules_[0].added.n_tests == 0


def test_budgets_count_the_kept_rules():
    model = quick(keep="age < 30").fit(X, Y)
    with pytest.raises(EvohullError, match=r"kept rules count too.*nearest.*max_fpr=0\.1"):
        model.choose(max_fpr=0.05)
    assert rates(model.choose(max_fpr=0.2), X_NEW, Y_NEW)[0] < 0.22


def test_the_score_gives_kept_rows_their_own_risk(kept):
    chances, is_large = kept.predict_proba(X_NEW)[:, 0], Rule.parse(LARGE).flags(X_NEW)
    for rows in (is_large, ~is_large):
        assert chances[rows].mean() == pytest.approx((Y_NEW[rows] == "fraud").mean(), abs=0.05)


def test_kept_rules_that_miss_no_positive_are_the_whole_menu():
    with pytest.warns(UserWarning, match="every positive"):
        model = quick(keep=PLANTED).fit(*payments(300, noise=0))
    assert [rule.added.n_tests for rule in model.rules_] == [0]


def test_a_marker_of_the_fit_cannot_take_rows_from_a_kept_rule():
    rows = read_labelled(X.assign(age=X.age.fillna(-9), y=Y), "y", missing=[-9])
    with pytest.raises(EvohullError, match="age < 30 would stop passing"):
        quick(keep="age < 30").fit(rows)
    assert quick(keep="age < 30 (or missing)").fit(rows).rules_[0].flags({"age": [-9]})


def test_a_file_of_rules_has_names_and_comments(cli):
    lines = [
        "# In production",
        f"Large, abroad (R-12): {LARGE}  -- since 2019 (it's Ann's",
        '"a: b":',
        "  postcode = '#1 -- x' # no such code",
        "  OR age > 68",
        "opened < DATE '2023-01-03'",
    ]
    Path("rules.txt").write_text("\n".join(lines))
    rules = read_rules("rules.txt")
    assert [(r.name, r.n_tests) for r in rules] == [
        ("Large, abroad (R-12)", 2),
        ("a: b", 2),
        ("", 1),
    ]
    X.assign(y=Y).to_csv("data.csv", index=False)
    options = "--keep @rules.txt --max-tests 2 --no-teacher --max-evaluations 4000 -o m.json"
    assert "added tests" in cli("fit", "data.csv", "--target", "y", *options.split()).out
    assert [rule.name for rule in load("m.json").menu_.kept] == [rule.name for rule in rules]
    assert "The part that is added" in cli("show", "m.json", "--cost-fn", 1).out


def clinic(n_rows, seed=0):
    """The scan says most and the blood test less. The diary is dear, and says nothing."""
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < 0.3
    shifts = {"scan": 2.0, "blood": 1.1, "age": 0.5, "pulse": 0.5, "diary": 0}
    return pd.DataFrame({c: rng.normal(size=n_rows) + s * y for c, s in shifts.items()}), y


COSTS = {"scan": 20, "blood": 3, "diary": 50}
LEARNERS = [quick, lambda **options: ScorecardClassifier(teacher=None, **options)]


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_limit_on_cost_gets_the_best_columns_that_it_pays_for(learner, tmp_path):
    model = learner(column_costs=COSTS).fit(*clinic(2500))
    model.calibrate(*clinic(2500, 1)).save(tmp_path / "model.json")
    gaps, model = [], load(tmp_path / "model.json")
    for budget, priced in {0: set(), 19: {"blood"}, 20: {"scan"}, 23: {"scan", "blood"}}.items():
        rule = model.choose(cost_fn=1, prevalence=0.5, max_cost=budget)
        assert set(rule.columns) & COSTS.keys() == priced
        assert rule.rates.source == "calibration rows"
        gaps.append(np.diff(rates(rule, *clinic(20_000, 2))).item())
    assert gaps == sorted(gaps)
    assert gaps[0] > 0.2


def test_a_column_is_paid_for_once():
    x = np.random.default_rng(0).random(800)
    model = quick(column_costs={"x": 5}).fit({"x": x}, (x > 0.3) & (x < 0.6))
    assert model.choose(cost_fn=1, max_cost=5).n_tests == 2
    assert model.choose(cost_fn=1, max_cost=4).n_tests == 0
    assert set(model.menu_frame().column_cost) == {5}


@pytest.mark.parametrize("most", [1, 2, 3])
def test_a_limit_on_columns_holds_for_every_rule_and_counts_those_kept(most):
    model = quick(max_columns=most, keep="x0 > 3").fit(*bells(1500, n_columns=6))
    assert max(len(rule.columns) for rule in model.menu_.rules) == most


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column_costs": {"amont": 1}}, "Did you mean 'amount'"),
        ({"column_costs": {"amount": -1}}, "from 0 up"),
        ({"keep": LARGE, "max_columns": 1}, "read 2 columns"),
        ({"keep": "ALWAYS"}, "flags every row"),
    ],
)
def test_a_limit_that_cannot_hold_is_named(options, message):
    with pytest.raises(EvohullError, match=message):
        quick(**options).fit(X, Y)


def test_a_limit_on_cost_needs_costs(kept):
    with pytest.raises(EvohullError, match="needs a fit with column_costs"):
        kept.choose(cost_fn=1, max_cost=3)


def test_the_costs_searched_are_sums_of_columns_costs():
    budget = ColumnBudget.of(np.array([0, 3, 20, 3.0]))
    assert budget.levels_below(26, 8) == [23, 20, 6, 3, 0]
    many = ColumnBudget.of(np.random.default_rng(0).uniform(1, 9, 2000)).levels_below(60, 8)
    assert (len(many), many[-1]) == (8, 0)


def test_costs_on_the_command_line_pick_a_cheaper_card(cli):
    X, y = clinic(1500)
    X.assign(ill=y).to_csv("data.csv", index=False)
    options = (
        "--method scorecard --no-teacher --column-cost Scan=20 --column-cost blood=3 -o m.json"
    )
    assert "there are cards for" in cli("fit", "data.csv", "--target", "ill", *options.split()).out
    for command in ("show", "export"):
        assert "scan" in cli(command, "m.json").out
        assert "scan" not in cli(command, "m.json", "--max-cost", 5).out
    X.drop(columns="scan").to_csv("new.csv", index=False)
    assert (
        "points"
        in cli("predict", "m.json", "new.csv", "--max-cost", 5, "--max-fpr", 0.1, "--score").out
    )
