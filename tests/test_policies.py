import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
import strategies
from databases import DATABASES
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import bells, payments

from evohull import EvohullError, HullClassifier, Policy, ScorecardClassifier, load, predict_file

ROWS = strategies.awkward_rows(120)
TIERS = {"block": {"min_precision": 0.8}, "review": {"max_alert_rate": 0.3}}
policies = st.lists(
    st.tuples(st.sampled_from(["block", "O'K", "=1+1", "{{ x }}"]), strategies.rules),
    min_size=1,
    max_size=3,
).map(Policy)


@pytest.fixture(
    scope="module", params=[HullClassifier(max_evaluations=8000), ScorecardClassifier()]
)
def model(request):
    return request.param.fit(*bells(3000))


def by_hand(policy, X):
    flags = [rule.flags(X) for _, rule in policy.tiers]
    return np.select(flags, policy.actions[:-1], policy.otherwise).tolist()


@given(policies)
def test_each_tiers_rows_agree_in_predict_the_text_the_file_and_python(tmp_path_factory, policy):
    path, module = tmp_path_factory.mktemp("policy") / "policy.json", {}
    policy.save(path)
    exec(policy.to_python(), module)
    expected = by_hand(policy, ROWS)
    for same in (policy, Policy.parse(str(policy)), load(path)):
        assert same == policy
        assert same.predict(ROWS).tolist() == expected
    assert list(map(module["predict"], ROWS.to_pylist())) == expected


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "mysql"])
def test_each_tiers_rows_agree_in_sql(dialect):
    rows = ROWS.drop_columns("2nd").append_column("2nd", ROWS["2nd"].cast("float64"))
    with DATABASES[dialect](rows) as run:

        @settings(max_examples=25)
        @given(policies)
        def agrees(policy):
            query = f"({policy.to_sql(dialect, table='t', ids=['place'])}\n) AS q"
            for found in (run(policy.to_sql(dialect)), run("action", query)):
                assert [action for (action,) in found] == by_hand(policy, rows)

        agrees()


def test_each_budget_counts_the_tiers_above_and_the_stated_rates_hold(model):
    X, y = bells(60_000, seed=1)
    policy = model.policy(TIERS | {"watch": {"min_recall": 0.9}}, otherwise="allow")
    actions, frame = policy.predict(X), policy.to_frame().set_index("action")
    assert frame.total_alert_rate["review"] <= 0.3
    assert frame.total_recall["watch"] >= 0.9
    assert frame.alert_rate.sum() == pytest.approx(1)
    for action, stated in frame.iterrows():
        slack = 0.025 if action in TIERS else 0.05  # below two tiers, rates may be bounds
        assert (actions == action).mean() == pytest.approx(stated.alert_rate, abs=slack)
        assert y[actions == action].mean() == pytest.approx(stated.precision, abs=0.06)


def test_after_calibration_two_tiers_have_exactly_those_rows_rates_and_more_are_bounded():
    X, y = bells(4000, seed=1)
    weights = np.exp(X[:, 0])
    model = HullClassifier(4, max_evaluations=4000).fit(*bells(500)).calibrate(X, y, weights)
    budgets = {"a": 0.05, "b": 0.2, "c": 0.4, "d": 0.5}
    policy = model.policy({action: {"max_alert_rate": most} for action, most in budgets.items()})
    actions = policy.predict(X)
    for place, stated in enumerate(policy.rates):
        flagged = np.isin(actions, policy.actions[: place + 1])
        assert flagged.mean() - 1e-4 <= stated.case_alert_rate <= list(budgets.values())[place]
        recall = np.average(flagged[y == 1], weights=weights[y == 1])
        assert stated.tpr == pytest.approx(recall, abs=1e-4 if place < 2 else 0.03)


def test_a_saved_model_gives_the_same_policy_and_a_saved_policy_its_rates(model, tmp_path):
    model.save(tmp_path / "model.json")
    load(tmp_path / "model.json").policy(TIERS).save(path := tmp_path / "policy.json")
    assert load(path).describe() == model.policy(TIERS).describe()
    assert len(load(path).predict(bells(9)[0])) == 9
    path.write_text(path.read_text().replace("'review'", "'pass'"))
    with pytest.raises(EvohullError, match="was edited"):
        load(path)


def test_a_cards_terms_are_written_once():
    policy = ScorecardClassifier(6, teacher=None).fit(*bells(2000, prevalence=0.4)).policy(TIERS)
    assert str(policy).count("POINTS OF") == policy.to_python().count("points = ") == 1
    assert "WHEN points >= " in policy.to_sql(table="t")
    assert Policy.parse(str(policy)).conditions == policy.conditions


def test_a_row_is_explained_by_its_own_tier():
    policy = Policy({"block": "a > 9", "review": "b > 5 AND a > 2"})
    assert policy.explain({"a": [10, 3, 3], "b": [9, 9, 0]}) == [
        ["a > 9"],
        ["b > 5", "a > 2"],
        ["a <= 9", "b <= 5"],
    ]


@pytest.mark.parametrize(
    ("tiers", "message"),
    [
        ({}, "at least one tier"),
        ({"block": 0.8}, "Give tier 'block' its budgets"),
        ({"block": {"min_precison": 0.8}}, "Did you mean 'min_precision'"),
        ({"a": {"max_fpr": 0.3}, "b": {"max_fpr": 0.1}}, "tier 'b', counting those above.*nearest"),
        ({1: {"max_fpr": 0.1}}, "all text or all numbers"),
    ],
)
def test_tiers_that_cannot_be_met_are_named(model, tiers, message):
    with pytest.raises(EvohullError, match=message):
        model.policy(tiers)


def test_a_tier_with_no_room_says_so(model):
    with pytest.warns(UserWarning, match="'b' gets no rows"):
        model.policy({"a": {"max_fpr": 0.1}, "b": {"cost_fp": 1000}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF a > 1 THEN 'x'", "policy ends too early"),
        ("IF a > 1 THEN 'x' ELSE IF AT LEAST 2 POINTS THEN 'y' ELSE 'z'", "lists the points"),
        ("IF " + "(" * 10_000, "nested more than"),
    ],
)
def test_a_policy_that_cannot_be_read_says_why(text, message):
    with pytest.raises(EvohullError, match=message):
        Policy.parse(text)


def test_rules_that_read_a_column_differently_cannot_share_a_policy():
    with pytest.raises(EvohullError, match="read column 'a' in different ways"):
        Policy({"block": "a < 1 WITH '-9' AS MISSING", "review": "a < 5"})


def test_tiers_on_the_command_line(cli, fitted):
    model, (X, y) = fitted[0], payments(300, 1)
    model.save("model.json")
    X.assign(y=y).to_csv("data.csv", index=False)
    tiers = ["--tier", "block:min-precision=0.8", "--tier", "review:max-alert-rate=0.3"]
    policy = model.policy(TIERS)
    exported = cli("export", "model.json", *tiers, "--table", "payments")
    assert exported.out.strip() == policy.to_sql(table="payments")
    assert "with those above" in exported.err
    cli("export", "model.json", *tiers, "--format", "model", "-o", "policy.json")
    predict_file(policy, "data.csv", "actions.csv")
    for source in (["model.json", *tiers], ["policy.json"], ["policy.json", "--explain"]):
        rows = csv.DictReader(io.StringIO(cli("predict", source[0], "data.csv", *source[1:]).out))
        assert [row["prediction"] for row in rows] == policy.predict(X).tolist()
    assert Path("actions.csv").read_text().split()[1:] == policy.predict(X).tolist()
    assert json.loads(cli("show", "policy.json", "--json").out) == policy.summary()
    assert "chosen already" in cli("show", "policy.json", "--max-fpr", 0.1, status=1).err
    assert "block:min-precision=0.8" in cli("show", "model.json", "--tier", "block", status=1).err
