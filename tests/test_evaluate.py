"""`evaluate`, against scikit-learn, statsmodels and counting by hand."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import bells, blobs, payments
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from evohull import (
    Card,
    DataWarning,
    EnsembleSelector,
    EvohullError,
    HullClassifier,
    MOGAECClassifier,
    Policy,
    Rule,
    ScorecardClassifier,
    ScoreHull,
    evaluate,
    load,
    read_labelled,
)
from evohull.evaluation import batches, file_batches
from evohull.labelled.rows import labelled_rows

X, Y = payments(1200, seed=3, noise=0.1)
IS_FRAUD = Y == "fraud"
RULE = Rule.parse("IF amount >= 700 OR age < 25 THEN 'fraud' ELSE 'ok'")
CURRENT = "amount >= 1000 OR is_new = TRUE AND age < 30"
FLAGS = RULE.flags(X)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for module in (batches, file_batches):
        monkeypatch.setattr(module, "BATCH_ROWS", 500)


@pytest.fixture
def file(tmp_path):
    rows = X.assign(verdict=Y, n=1 + np.arange(1200) % 3, customer=np.arange(1200) * 7 % 90)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def by_scikit_learn(truth, flags, weights=None):
    options = {"sample_weight": weights, "zero_division": np.nan}
    specificity = metrics.recall_score(~truth, ~flags, **options)
    return {
        "recall": metrics.recall_score(truth, flags, **options),
        "precision": metrics.precision_score(truth, flags, **options),
        "specificity": specificity,
        "fpr": 1 - specificity,
        "npv": metrics.precision_score(~truth, ~flags, **options),
        "alert_rate": np.average(flags, weights=weights),
    }


@settings(max_examples=30)
@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.floats(0.01, 1e6)), min_size=1))
def test_rates_are_scikit_learns_by_case_and_by_weight(rows):
    truth, flags, weights = map(np.array, zip(*rows, strict=True))
    frame = evaluate("f = TRUE", {"f": flags}, truth, weights).to_frame().set_index("basis")
    for basis, given_weights in (("case", None), ("weight", weights)):
        expected = by_scikit_learn(truth, flags, given_weights)
        assert frame.loc[basis, list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)
        cells = metrics.confusion_matrix(truth, flags, labels=[0, 1], sample_weight=given_weights)
        assert frame.loc[basis, ["tn", "fp", "fn", "tp"]].tolist() == pytest.approx(cells.ravel())
    assert set(frame.source) == {"rows given"}


def test_intervals_and_ratios_are_statsmodels():
    frame = evaluate(RULE, X, Y, by="country", reference="no").to_frame().set_index("group")
    base = frame.loc["NO"]
    for row in frame.drop("NO").itertuples():
        for name, count, size in (
            ("fpr", "fp", "negatives"),
            ("precision", "tp", "flagged"),
            ("alert_rate", "flagged", "total"),
        ):
            own = getattr(row, count), getattr(row, size)
            ends = [getattr(row, f"{name}_{end}") for end in ("low", "high")]
            assert ends == pytest.approx(proportion_confint(*own, method="wilson"))
            ends = [getattr(row, f"{name}_ratio_{end}") for end in ("low", "high")]
            expected = confint_proportions_2indep(*own, base[count], base[size], "score", "ratio")
            assert ends == pytest.approx(expected, rel=0.02)
            assert getattr(row, f"{name}_ratio") == pytest.approx(getattr(row, name) / base[name])


def test_weights_and_groups_widen_intervals_as_they_do_in_a_fit(file):
    customers = pd.read_csv(file).customer
    expected = RULE.tested_on(labelled_rows(X, Y, X.amount, groups=customers)).held_out
    for rows in (file, pd.read_csv(file, keep_default_na=False)):
        rates = evaluate(
            RULE, rows, "verdict", "amount", groups="customer", by="country"
        ).rates_of()
        for found, wanted in ((rates, expected), (rates.by_case, expected.by_case)):
            assert found.fpr_interval() == pytest.approx(wanted.fpr_interval())
            assert found.tpr_interval() == pytest.approx(wanted.tpr_interval())
    frame = evaluate(RULE, X, Y, groups=customers, by="country").to_frame().set_index("group")
    own = (X.country == "DE").to_numpy()
    alone = evaluate(RULE, X[own], Y[own], groups=customers[own]).summary()
    assert frame.precision_low["DE"] == pytest.approx(alone["precision_low"])


def test_a_count_is_as_many_rows_and_a_weight_of_zero_as_none():
    counts = np.arange(1200) % 3
    rows = np.repeat(np.arange(1200), counts)
    expected = evaluate(RULE, X.iloc[rows], Y[rows], "amount", by="postcode").to_frame()
    counted = evaluate(RULE, X, Y, "amount", counts=counts, by="postcode")
    pd.testing.assert_frame_equal(counted.to_frame(), expected)
    assert evaluate(RULE, X, Y, counts > 0).summary()["cases"] == 800


@pytest.mark.parametrize("by", [None, "country", "opened:month", "is_new", "opened:week"])
def test_a_file_gives_what_its_frame_does(fitted, file, by):
    options = {"counts": "n", "by": by, "against": CURRENT, "max_fpr": 0.1}
    frame = pd.read_csv(file, keep_default_na=False, dtype={"postcode": str})
    streamed, loaded = (
        evaluate(fitted[0], rows, "verdict", "amount", **options) for rows in (file, frame)
    )
    for table in ("rates", "overall", "swaps", "drift", "calibration"):
        pd.testing.assert_frame_equal(streamed.to_frame(table=table), loaded.to_frame(table=table))


def test_periods_are_those_of_the_calendar():
    for period, code in (("day", "D"), ("month", "M"), ("quarter", "Q"), ("year", "Y")):
        frame = evaluate(RULE, X, by=f"opened:{period}").to_frame()
        expected = pd.Series(FLAGS).groupby(X.opened.dt.to_period(code)).mean()
        assert frame.alert_rate.tolist() == pytest.approx(expected.tolist())
        assert frame.group[0].replace("-", "") == str(expected.index[0]).replace("-", "")
    days = {"amount": [1] * 3, "d": ["2023-01-01", "2023-01-02", None]}
    groups = evaluate("amount > 5", days, by="d:week").to_frame().group
    assert groups.tolist() == ["2022-W52", "2023-W01", "(missing)"]


def test_a_batch_with_no_positives_or_no_labels_gives_what_can_be_known():
    quiet = evaluate(RULE, X[~IS_FRAUD], Y[~IS_FRAUD])
    assert (quiet.summary()["recall"], quiet.summary()["fpr"]) == (None, FLAGS[~IS_FRAUD].mean())
    assert "unknown" in str(quiet)
    for y in (None, [None] * 1200):
        summary = evaluate(RULE, X, y).summary()
        assert (summary["alert_rate"], summary["fpr"], summary["tp"]) == (FLAGS.mean(), None, None)
    with pytest.raises(EvohullError, match="needs labelled rows"):
        evaluate(RULE, X).failures("fpr>0.1")


@pytest.mark.filterwarnings("ignore:The rules are taken to flag")
@pytest.mark.parametrize(
    ("labels", "positive", "caught"),
    [
        ([1, 1, 1, 0], None, 1),
        (["Yes", "Yes", "Yes", "No"], None, 1),
        (["no"] * 4, None, 0),
        (["bad", "good", "good", "good"], None, 1),
        ([2, 1, 1, 1], None, 1),
        (["good", "good", "good", "bad"], "GOOD", 1),
        (["c", "b", "a", "a"], "c", 1),
        (["ok"] * 4, "fraud", 0),
    ],
)
def test_a_bare_rule_flags_yes_or_the_rarer_or_the_named_label(labels, positive, caught):
    result = evaluate("x > 5", {"x": [9, 1, 1, 1]}, labels, positive=positive)
    assert result.summary()["tp"] == caught


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.where(IS_FRAUD, "fraud", None)}, "have no label. If that means negative"),
        ({"y": np.where(IS_FRAUD, "NA", Y)}, "have no label"),
        ({"y": "postcode"}, "Name the one"),
        ({"y": Y, "positive": "frod"}, "not one of these"),
        ({"by": "contry"}, "Did you mean 'country'"),
        ({"by": "opened:moth"}, "Did you mean 'month'"),
        ({"by": "age:month"}, "should hold date"),
        ({"by": "country", "reference": "FR"}, "No row has the reference group"),
        ({"reference": "NO"}, "needs by"),
        ({"sample_weight": "age"}, "must be finite"),
        ({"max_fpr": 0.1}, "does not apply"),
        ({"against": "country = 'de'"}, "'DE' where the rule has 'de'"),
        ({"swaps": "out.csv"}, "needs a file"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(EvohullError, match=message):
        evaluate(RULE, X, **arguments)


def test_too_many_groups_are_refused():
    with pytest.raises(EvohullError, match="over 5,000 different values"):
        evaluate("x > 1", {"x": np.arange(6000)}, by="x")


def test_the_swap_set_by_case_and_by_weight_and_its_rows(file, tmp_path):
    before = Rule.parse(CURRENT).flags(X)
    changes = {"added": FLAGS & ~before, "dropped": before & ~FLAGS}
    result = evaluate(RULE, X, Y, X.amount, against=CURRENT)
    for row in result.to_frame(table="swaps").itertuples():
        own = changes[row.change] * (X.amount if row.basis == "weight" else 1)
        assert (row.positives, row.negatives) == pytest.approx((own @ IS_FRAUD, own @ ~IS_FRAUD))
    assert result.summary()["current"]["case_flagged"] == before.sum()
    evaluate(RULE, file, against=CURRENT, swaps=tmp_path / "swaps.csv")
    written = pd.read_csv(tmp_path / "swaps.csv")
    for change, rows in result.swapped.items():
        assert rows.tolist() == np.flatnonzero(changes[change]).tolist()
        assert written.amount[written.change == change].tolist() == X.amount[rows].tolist()


@settings(max_examples=40)
@given(st.integers(2, 11), st.integers(0, 999), st.booleans())
def test_a_list_says_what_each_adds_and_retiring_loses_nothing(n_rules, seed, has_labels):
    rng = np.random.default_rng(seed)
    base = rng.random((4, 700)) < 0.05
    flags = (rng.random((n_rules, 4)) < 0.4) @ base
    y = rng.random(700) < 0.05 if has_labels else np.ones(700, dtype=bool)
    table = {f"f{place}": own for place, own in enumerate(flags)}
    result = evaluate(
        [f"{name}: {name} = TRUE" for name in table], table, y if has_labels else None
    )
    frame, only = result.to_frame(table="redundancy"), flags & (flags.sum(axis=0) == 1)
    assert frame.flagged.tolist() == flags.sum(axis=1).tolist()
    assert frame.only_flagged.tolist() == only.sum(axis=1).tolist()
    staying = flags[~frame.retirable]
    assert (staying.any(axis=0) == flags.any(axis=0))[y].all()
    assert (staying & (staying.sum(axis=0) == 1) & y).any(axis=1).all()  # no more could go
    spared = flags.any(axis=0).sum() - staying.any(axis=0).sum()
    assert (f"spares {spared} false" in str(result)) == (spared > 0)
    for row in result.summary().get("overlaps", ()):
        assert row["flagged"] == (table[row["rule"]] & table[row["other"]]).sum()


def test_a_policys_actions_alone_and_with_those_above():
    policy = Policy({"block": "amount >= 2000", "review": "amount >= 1500 OR age < 25"})
    frame, actions = evaluate(policy, X, Y).to_frame().set_index("rule"), policy.predict(X)
    for name in ("block", "review", "pass", "block + review"):
        flags = np.isin(actions, name.split(" + "))
        assert frame.precision[name] == IS_FRAUD[flags].mean()
    assert (
        evaluate(str(policy), X, Y).failures("review:alert_rate>0.01")[0].startswith("review has")
    )


def test_a_written_card_gives_every_cut_off_that_the_rows_reach():
    text = (
        "amount  < 900: 0 | >= 900: +3\nage < 30 AND is_new = TRUE: +2\nage > 200 AND age < 300: +9"
    )
    frame, points = evaluate(text, X, Y).to_frame(), Card.parse(text).points(X)
    assert frame.flagged[1:].tolist() == [(points >= k).sum() for k in (5, 3, 2, 0)]


def test_the_training_rows_show_no_drift_and_a_saved_model_keeps_only_shares(fitted, tmp_path):
    model, X_fit, y_fit = fitted
    card = ScorecardClassifier(8, teacher=None).fit(X_fit, y_fit)
    for subject in (model, card):
        subject.save(tmp_path / "m.json")
        drift = evaluate(tmp_path / "m.json", X_fit).to_frame(table="drift")
        assert set(drift.kind) == {"score", "test", "missing", "unseen"}
        assert drift.psi.max() < 1e-6
    assert evaluate(card.card_, X_fit).summary()["drift"][0]["psi"] < 1e-6
    names = [f"name {row}" for row in range(100)] + ["common", "frequent"] * 100
    rare = HullClassifier(teacher=None).fit({"who": pd.Categorical(names)}, [0, 1] * 150)
    rare.save(tmp_path / "m.json")
    assert "name " not in (tmp_path / "m.json").read_text()


def test_drift_is_found_where_it_is_and_not_by_chance(fitted):
    model, X_fit, _ = fitted
    rule = model.choose(cost_fn=1)
    assert not any(evaluate(rule, payments(n, n)[0]).failures("drift") for n in range(10, 300, 10))
    moved = X.assign(amount=3 * X.amount, country=X.country.replace("DE", "FR"))
    moved.loc[:300, "age"] = np.nan
    result = evaluate(model, moved, cost_fn=1)
    drift = result.to_frame(table="drift").set_index(["kind", "name"])
    assert drift.share["test", "amount >= 900"] == (moved.amount >= 900).mean()
    assert drift.training_share["missing", "age"] == pytest.approx(
        X_fit.age.isna().mean(), abs=1e-6
    )
    assert {("test", "amount >= 900"), ("missing", "age"), ("unseen", "country")} <= set(
        drift.index[drift.drifted]
    )
    assert not drift.drifted["test", "is_new = TRUE"]
    assert result.summary()["unseen"] == {"country": ["FR"]}
    edges = [0, *model.menu_.bands.edges, 1]
    old, new = (
        np.histogram(model.predict_proba(r)[:, 0], edges)[0] / len(r) for r in (X_fit, moved)
    )
    assert drift.psi["score", "score"] == pytest.approx((new - old) @ np.log(new / old), abs=1e-4)


def test_calibration_gives_each_bands_mean_risk_and_share_of_positives(fitted):
    risks = fitted[0].predict_proba(X)[:, 0]
    for band in evaluate(fitted[0], X, Y).to_frame(table="calibration").itertuples():
        own = (risks > band.score_from) & (risks <= band.score_to)
        assert (band.predicted, band.observed) == pytest.approx(
            (risks[own].mean(), IS_FRAUD[own].mean())
        )


def test_a_budget_is_broken_only_beyond_its_interval(fitted):
    same = evaluate(fitted[0], *payments(3000, 5), max_fpr=0.03)
    assert same.failures("budget", "drift", "recall<50%") == []
    worse = evaluate(
        fitted[0], X, np.random.default_rng(0).permutation(Y), max_fpr=0.03, by="is_new"
    )
    assert len(worse.failures("budget")) == 1
    assert len(worse.failures("fpr>0.03")) == 3
    tiers = {"block": {"max_fpr": 0.03}, "review": {"max_alert_rate": 0.5}}
    [failure] = evaluate(fitted[0], X, Y[::-1], tiers=tiers).failures("budget")
    assert failure.startswith("block has fpr_low")


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("fpr", "Write a condition as"),
        ("frp>0.1", "Did you mean 'fpr'"),
        ("fpr>5", "must be a fraction"),
        ("budget", "no budget"),
        ("drift", "no record"),
        ("fpr_ratio>1.2", "needs groups"),
        ("other:fpr>0.1", "No rule is called"),
    ],
)
def test_a_condition_that_cannot_be_checked_never_passes(condition, message):
    with pytest.raises(EvohullError, match=message):
        evaluate(RULE, X, Y).failures(condition)


def test_ensembles_and_hulls_of_other_models():
    rows, labels = blobs(300)
    numbers = rows[["a", "b"]]
    forest = RandomForestClassifier(9, random_state=0).fit(numbers[:100], labels[:100])
    for model, given_rows in (
        (MOGAECClassifier(population_size=10, n_generations=2).fit(rows[:100], labels[:100]), rows),
        (EnsembleSelector(forest, n_generations=3).fit(numbers[100:200], labels[100:200]), numbers),
    ):
        result, predicted = evaluate(model, given_rows, labels), model.predict(given_rows)
        assert result.summary()["accuracy"][-1]["accuracy"] == (predicted == labels).mean()
        expected = metrics.recall_score(labels, predicted, average=None)
        assert result.to_frame().recall.tolist() == pytest.approx(expected)
    A, y = bells(400)
    hull = ScoreHull({"x0": LogisticRegression().fit(-A, y)}).fit(-A, y)
    assert evaluate(hull, -A, y, cost_fn=1).summary()["recall"] == pytest.approx(
        hull.choose(cost_fn=1).tpr
    )


def test_the_command_monitors_a_file_and_exits_with_3(cli, file):
    HullClassifier(4, teacher=None).fit(
        read_labelled(file, "verdict", ignore=["n", "customer"])
    ).save("m.json")
    arguments = "evaluate", "m.json", file, "--max-fpr", 0.1, "--by", "opened:quarter"
    assert "2024-Q4" in cli(*arguments, "--fail-if", "budget").out
    failed = cli(*arguments, "--fail-if", "alert_rate>1%", "--json", status=3)
    assert "failed: In 2023-Q1, rule has alert_rate" in failed.err
    assert json.loads(failed.out)["fpr"] == pytest.approx(
        load("m.json").choose(max_fpr=0.1).evidence[0].fpr
    )
    X.to_csv("new.csv", index=False)
    assert (
        "taken to have no labels" in cli("evaluate", "m.json", "new.csv", "--fail-if", "drift").err
    )
    assert (
        "no column 'verdict'"
        in cli("evaluate", "m.json", "new.csv", "--target", "verdict", status=1).err
    )
    with pytest.warns(DataWarning, match="no labels"):
        assert evaluate("m.json", "new.csv").summary()["rules"][0]["recall"] is None


def test_every_command_takes_a_text_file_of_rules(cli, file):
    Path("rules.txt").write_text(
        "large: amount >= 700  # 2019\nyoung: AGE < 25\nhuge: amount > 5000\n"
    )
    out = cli("evaluate", "rules.txt", file, "--target", "verdict", "--report", "r.html").out
    assert [line.split()[0] for line in out.splitlines() if "could be retired" in line] == ["huge"]
    assert "could be retired" in Path("r.html").read_text(encoding="utf-8")
    assert (
        cli("predict", "rules.txt", file).out.split()[1:] == FLAGS.astype(int).astype(str).tolist()
    )
    assert '"AGE"' in cli("export", "rules.txt").out
    Path("policy.txt").write_text(
        str(policy := Policy({"block": "amount > 900", "review": "age < 30"}))
    )
    assert cli("predict", "policy.txt", file).out.split()[1:] == policy.predict(X).tolist()


def test_the_rarer_label_goes_by_cases_and_is_never_guessed_in_silence():
    rows = {"x": [1, 3, 4, 5], "y": ["ok", "fraud", "fraud", "fraud"], "n": [900, 1, 2, 1]}
    with pytest.warns(DataWarning, match="taken to flag 'fraud'"):
        assert evaluate("x > 2", rows, "y", counts="n").summary()["recall"] == 1
    for rule, labels in (("x > 2", ["a", "a", "b", "b"]), ("IF x > 2 THEN 'bad' ELSE 'good'", "y")):
        with pytest.raises(EvohullError, match="Name the one"):
            evaluate(rule, rows, labels)


def test_a_ratio_check_sees_a_disparity_whichever_group_is_the_larger():
    for n_flagged, n_passed in ((400, 30), (30, 400)):
        rows = {"x": [9] * n_flagged + [1] * n_passed, "g": ["a"] * n_flagged + ["b"] * n_passed}
        result = evaluate("x > 5", rows, by="g")
        for condition in ("pass_rate_ratio<0.8", "alert_rate_ratio>1.25"):
            [failure] = result.failures(condition)
            assert failure.startswith("In a,") and failure.endswith("against b")
        json.dumps(result.summary(), allow_nan=False)


def test_with_no_positives_a_rule_is_retired_only_if_others_flag_all_its_rows():
    result = evaluate(["age < 30", "age < 25", "amount > 900"], X, np.zeros(1200))
    assert result.to_frame(table="redundancy").retirable.tolist() == [False, True, False]


def test_a_written_rule_notes_an_empty_column_and_a_value_that_no_row_has():
    with pytest.warns(DataWarning, match="'age' is empty"):
        assert evaluate("age < 30", X.assign(age=np.nan)).failures("missing>0.2")
    with pytest.warns(DataWarning, match="No row has 'Norway'"):
        evaluate("country = 'Norway'", X)


def test_two_policies_give_the_moves_between_their_actions():
    old, new = (Policy({"block": f"amount > {n}", "review": "amount > 500"}) for n in (2000, 900))
    moves = (
        evaluate(new, X, Y, against=old).to_frame(table="moves").set_index(["current", "action"])
    )
    assert moves.total["review", "block"] == X.amount.between(900, 2000, "right").sum()
    assert moves.total.sum() == 1200
    allowing = Policy([("pass", "is_new = TRUE"), ("block", "amount > 900")])
    assert evaluate(allowing, X).summary()["flagged"] == (allowing.predict(X) == "block").sum()


def test_a_saved_policy_remembers_its_budgets(fitted, tmp_path):
    fitted[0].policy({"block": {"max_fpr": 0.03}}).save(tmp_path / "p.json")
    assert len(evaluate(tmp_path / "p.json", X, Y[::-1]).failures("budget")) == 1


def test_a_rare_test_that_multiplies_has_drifted_though_its_index_is_small():
    rows = {"x": np.arange(20_000) % 200}
    rule = HullClassifier(1, teacher=None).fit(rows, rows["x"] == 199).choose(cost_fn=1)
    [row] = (
        evaluate(rule, {"x": rows["x"] + 3}).to_frame(table="drift").query("drifted").itertuples()
    )
    assert row.psi < 0.1


def test_a_weighted_interval_covers_when_the_rule_flags_the_heavy_cases():
    rng, covered = np.random.default_rng(0), []
    truth = 20 * 0.02 / (20 * 0.02 + 0.98)
    for amounts in np.where(rng.random((60, 3000)) < 0.02, 20, 1):
        [row] = (
            evaluate("x > 5", {"x": amounts}, sample_weight=amounts)
            .to_frame()
            .query("basis == 'weight'")
            .itertuples()
        )
        covered.append(row.alert_rate_low < truth < row.alert_rate_high)
        assert row.alert_rate_high - row.alert_rate_low > 0.09
    assert np.mean(covered) > 0.88


def test_a_row_of_no_weight_still_raises_an_alert_where_there_are_no_labels():
    stakes = np.where(FLAGS, 0, X.amount)
    assert evaluate(RULE, X, sample_weight=stakes).summary()["case_flagged"] == FLAGS.sum()
    labelled = evaluate(RULE, X, Y, stakes)
    assert labelled.summary()["case_flagged"] == 0
    assert f"{FLAGS.sum():,} rows of weight 0 are left out" in str(labelled)


@pytest.mark.parametrize("weights", [None, X.amount])
def test_the_score_ranks_as_scikit_learn_says(fitted, weights):
    model = fitted[0]
    risks = model.predict_proba(X)[:, list(model.classes_).index("fraud")]
    result = evaluate(model, X, Y, weights, by="is_new")
    for row, is_new in zip(result.to_frame(table="ranking").itertuples(), (0, 1), strict=True):
        own = X.is_new == is_new
        weight = None if weights is None else weights[own]
        fpr, tpr, _ = metrics.roc_curve(IS_FRAUD[own], risks[own], sample_weight=weight)
        expected = metrics.auc(fpr, tpr), np.abs(tpr - fpr).max()
        assert (row.auc, row.ks) == pytest.approx(expected, abs=0.003)
        assert row.predicted == pytest.approx(np.average(risks[own], weights=weight))
        assert row.observed == pytest.approx(np.average(IS_FRAUD[own], weights=weight))
    assert len(result.failures("auc<0.999", "auc_high<0.5")) == 3


def test_the_interval_of_an_area_is_as_wide_as_the_bootstraps(fitted):
    model, rng = fitted[0], np.random.default_rng(0)
    risks = model.predict_proba(X)[:, list(model.classes_).index("fraud")]
    draws = rng.integers(1200, size=(300, 1200))
    spread = np.std([metrics.roc_auc_score(IS_FRAUD[rows], risks[rows]) for rows in draws])
    [row] = evaluate(model, X, Y).summary()["ranking"]
    assert row["auc_high"] - row["auc_low"] == pytest.approx(2 * 1.96 * spread, rel=0.15)


def test_a_current_model_is_chosen_from_by_the_same_budget(fitted):
    model = fitted[0]
    summary = evaluate(model, X, Y, max_fpr=0.05, against=model).summary()
    assert summary["current"]["flagged"] == summary["flagged"] > 0
    with pytest.raises(EvohullError, match="a model and a budget"):
        evaluate(RULE, X, Y, against=model)


def test_without_labels_the_budgets_that_need_none_are_checked(fitted):
    tiers = {"block": {"min_precision": 0.7}, "review": {"max_alert_rate": 0.4}}
    flagged = X[fitted[0].policy(tiers).predict(X) != "pass"]
    with pytest.warns(DataWarning, match="min_precision cannot be checked"):
        [failure] = evaluate(fitted[0], flagged, tiers=tiers).failures("budget")
    assert "max_alert_rate is broken" in failure


def test_the_action_that_passes_has_no_share_passed_of_its_own():
    policy = Policy({"decline": "amount >= 900", "refer": "age < 25"}, otherwise="approve")
    result = evaluate(policy, X, Y, by="is_new")
    assert "for decline + refer" in str(result)
    assert "for approve" not in str(result)
    with pytest.raises(EvohullError, match="with no action"):
        result.failures("approve:pass_rate_ratio<0.8")
    assert result.failures("sensitivity<1") == result.failures("recall<1") != []


def test_a_long_tail_of_categories_is_no_drift():
    rng = np.random.default_rng(0)
    chances = 1 / np.arange(1, 901) / (1 / np.arange(1, 901)).sum()
    first, later = (
        {"shop": rng.choice([f"shop {n}" for n in range(900)], size, p=chances)}
        for size in (30_000, 90_000)
    )
    model = ScorecardClassifier(card="shop 'shop 0': +1 | other: 0").fit(
        first, first["shop"] == "shop 0"
    )
    drift = evaluate(model, later).to_frame(table="drift").set_index("kind")
    assert drift.share["unseen"] == pytest.approx(drift.training_share["unseen"], rel=0.25)
    assert not drift.drifted.any()


def test_groups_that_are_not_periods_are_said_to_go_unchecked(fitted):
    with pytest.warns(DataWarning, match="not periods"):
        evaluate(fitted[0], X, by="is_new").failures("drift")


def test_a_second_breakdown_is_refused(cli, file):
    Path("rule.txt").write_text("amount > 900")
    refused = cli("evaluate", "rule.txt", file, "--by", "is_new", "--by", "country", status=1)
    assert "--by takes one column" in refused.err
    with pytest.raises(EvohullError, match="by takes one column"):
        evaluate(RULE, X, by=["is_new", "country"])
