import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from samples import PLANTED, blobs, payments, python

from evohull import Rule, load
from evohull.models import streaming

X, Y = payments(400, seed=3)
QUICK = ("--max-evaluations", 10_000, "--no-teacher")


@pytest.fixture
def files(cli, fitted):
    fitted[0].save("model.json")
    X.assign(verdict=Y, txn_id=[f"T{i:04}" for i in range(400)]).to_csv("data.csv", index=False)
    return fitted[0]


def column(text, name="prediction"):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


def test_fit_says_how_it_read_the_file_and_shows_held_out_rates(cli, files):
    result = cli("fit", "data.csv", "--target", "Verdict", "-o", "new.json", *QUICK)
    for line in (
        "categories: country, postcode",
        "dates: opened",
        "identifiers: txn_id",
        "100 held out",
    ):
        assert line in result.err
    assert "held-out rows" in result.out
    assert "THEN 'fraud' ELSE 'ok'" in result.out
    assert load("new.json").score(X, Y) > 0.9


def test_steering_options_reach_the_estimator(cli, files):
    Path("now.txt").write_text(PLANTED)
    options = (
        "--max-tests 6 --increasing amount --min-support 5 --focus-max-fpr 0.1 "
        "--start-from @now.txt --weight amount --time opened "
        "--calibration-share 0.2 --ignore postcode --json"
    )
    result = cli(
        "fit", "data.csv", "--target", "verdict", "-o", "new.json", *options.split(), *QUICK
    )
    model, printed = load("new.json"), json.loads(result.out)
    assert (model.max_tests, model.monotone, model.start_from) == (6, {"amount": 1}, [PLANTED])
    assert list(printed["columns"]) == ["amount", "country", "is_new", "age"]
    assert printed["rules"][0]["source"] == "calibration rows"


def test_copies_of_a_row_are_not_held_out_from_each_other(cli):
    noise = X[:150].assign(y=np.arange(150) % 2)
    pd.concat([noise] * 6).to_csv("copies.csv", index=False)
    rules = json.loads(
        cli("fit", "copies.csv", "--target", "y", "--method", "ch-mogp", "--json").out
    )["rules"]
    assert max(rule["training_recall"] - rule["training_fpr"] for rule in rules) > 0.8
    assert max(rule["held_out_recall"] - rule["held_out_fpr"] for rule in rules) < 0.4


def test_predict_export_and_the_library_agree(cli, files):
    expected = files.choose(max_fpr=0.05).predict(X).tolist()
    chosen = ("model.json", "--max-fpr", 0.05)
    assert column(cli("predict", *chosen, "data.csv").out) == expected
    assert (
        Rule.parse(cli("export", *chosen, "--format", "text").out).predict(X).tolist() == expected
    )
    flags = duckdb.from_df(X).select(cli("export", *chosen).out).fetchall()
    assert [("ok", "fraud")[flag] for (flag,) in flags] == expected
    assert json.loads(cli("show", *chosen, "--json").out)["rule"] == str(files.choose(max_fpr=0.05))


def test_scores_and_reasons_come_in_order_across_batches(cli, files, monkeypatch):
    monkeypatch.setattr(streaming, "_BATCH_CELLS", 1000)
    cli(
        "predict",
        "model.json",
        "data.csv",
        "--cost-fn",
        1,
        "--score",
        "--explain",
        "--id",
        "txn_id",
        "-o",
        "out.parquet",
    )
    out = pd.read_parquet("out.parquet")
    assert out.txn_id.tolist() == [f"T{i:04}" for i in range(400)]
    assert out.score.to_numpy() == pytest.approx(files.predict_proba(X)[:, 0], abs=1e-6)
    assert out.reasons.tolist() == list(map("; ".join, files.choose(cost_fn=1).explain(X)))


def test_predict_goes_by_name_and_by_the_models_kinds(cli):
    pd.DataFrame({"post code": ["01234", "A1", "90210", "7"] * 9, "y": [0, 0, 1, 0] * 9}).to_csv(
        "a.csv", index=False
    )
    cli("fit", "a.csv", "--target", "y", "-o", "m.json", *QUICK)
    Path("b.csv").write_text("id;POST_CODE\n=1+1;90210\n-5;1234\n;\n\n007;\n;\n")
    assert (
        cli("predict", "m.json", "b.csv", "--id", "id").out
        == "id,prediction\n'=1+1,1\n-5,0\n,0\n007,0\n"
    )


def test_a_file_in_another_letter_case_is_refused_not_misread(cli, files):
    X.assign(country=X.country.str.lower()).to_csv("lower.csv", index=False)
    assert "where the model has" in cli("predict", "model.json", "lower.csv", status=1).err


def test_a_column_with_none_of_the_known_values_is_refused(cli, files):
    X.assign(country=X.country == "NA").to_parquet("recoded.parquet")
    assert "but the model knows" in cli("predict", "model.json", "recoded.parquet", status=1).err


def test_a_weighted_model_says_so_and_is_evaluated_by_weight(cli, files):
    fit = cli(
        "fit", "data.csv", "--target", "verdict", "--weight", "amount", "-o", "w.json", *QUICK
    )
    assert "not learnt from: amount" in fit.err
    assert "rows given, by amount" in cli("evaluate", "w.json", "data.csv", "--cost-fn", 1).out
    assert "by weight" not in cli("show", "model.json").out


def test_a_mix_and_a_guarantee(cli, files):
    rule = files.choose(max_fpr=0.3, mix_on="txn_id")
    out = cli("predict", "model.json", "data.csv", "--max-fpr", 0.3, "--mix-on", "txn_id").out
    assert (
        column(out)
        == rule.predict(
            pd.read_csv("data.csv", keep_default_na=False, usecols=["txn_id"]).join(X)
        ).tolist()
    )
    cli("fit", "data.csv", "--target", "verdict", "-o", "new.json", *QUICK)
    later, labels = payments(400, seed=4)
    later.assign(verdict=labels).to_csv("later.csv", index=False)
    options = ("show", "new.json", "--max-fpr", 0.2, "--confidence", 0.95, "--calibrate")
    shown = cli(*options, "later.csv")
    assert ("calibration rows" in shown.out, "guaranteed" in shown.err) == (True, True)
    assert "These are the training rows" in cli(*options, "data.csv", status=1).err


def test_evaluate_measures_the_rule_chosen_without_the_new_rows(cli, files):
    rule = files.choose(min_recall=0.7)
    out = cli(
        "evaluate", "model.json", "data.csv", "--target", "verdict", "--min-recall", 0.7, "--json"
    ).out
    printed, flags, is_fraud = json.loads(out), rule.flags(X), Y == "fraud"
    assert [
        printed[name] for name in ("recall", "fpr", "precision", "alert_rate")
    ] == pytest.approx(
        [flags[is_fraud].mean(), flags[~is_fraud].mean(), is_fraud[flags].mean(), flags.mean()]
    )
    assert (printed["source"], printed["expected_fpr"]) == ("rows given", rule.fpr)


def test_evaluate_needs_only_the_columns_that_it_measures(cli, files):
    used = list(files.choose(cost_fn=1).columns)
    X[used].assign(y=Y).to_csv("few.csv", index=False)
    assert (
        "rows given"
        in cli("evaluate", "model.json", "few.csv", "--target", "y", "--cost-fn", 1).out
    )
    options = "--target verdict --max-fpr 0.3 --mix-on txn_id --report r.html --current-rule AGE<30"
    assert "IN SAMPLE" in cli("evaluate", "model.json", "data.csv", *options.split()).out
    assert "newly flagged" in Path("r.html").read_text(encoding="utf-8")


def test_three_classes_give_an_ensemble_or_one_against_the_rest(cli):
    rows, labels = blobs(150)
    rows.assign(kind=labels).to_csv("a.csv", index=False)
    assert (
        "An ensemble" in cli("fit", "a.csv", "--target", 4, "-o", "e.json", "--generations", 2).out
    )
    expected = load("e.json").choose(max_members=3).predict(rows).tolist()
    assert column(cli("predict", "e.json", "a.csv", "--max-members", 3).out) == expected
    assert (
        json.loads(cli("evaluate", "e.json", "a.csv", "--json").out)["accuracy"][-1]["accuracy"]
        > 0.8
    )
    assert "has no rule" in cli("predict", "e.json", "a.csv", "--explain", status=1).err
    cli(
        "fit",
        "a.csv",
        "--target",
        "kind",
        "--positive",
        "Bee",
        "-o",
        "r.json",
        "--method",
        "nsga-ii",
        "--max-evaluations",
        2000,
    )
    assert "THEN 'bee' ELSE 'not bee'" in cli("evaluate", "r.json", "a.csv", "--rule", 1).out


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("fit data.csv --target verdikt", "Did you mean 'verdict'"),
        ("fit data.csv --target country --method hull", "--positive"),
        ("fit data.csv --target age", "no label in"),
        ("fit data.csv --target verdict --max-tests 0", "--max-tests must be"),
        ("fit data.csv --target verdict --member mlp", "does not apply"),
        ("fit data.csv --target verdict --positive yes", "'fraud', 'ok'"),
        ("fit one.csv --target y", "one class"),
        ("fit gaps.csv --target y", "looks like a missing"),
        ("fit none.csv --target y", "no rows"),
        ("fit absent.csv --target y", "No such file"),
        ("fit data.csv --target verdict -o ./data.csv", "would replace"),
        ("fit data.csv --target verdict -o a --report a", "would replace"),
        ("predict model.json data.csv -o link.csv", "would replace"),
        ("export model.json -o model.json", "would replace"),
        ("export model.json -o no/such.sql", "does not exist"),
        ("show data.csv", "not an evohull model"),
        ("show model.json --max-fpr 5", "--max-fpr must be a fraction"),
        ("predict model.json one.csv", "has no column"),
    ],
)
def test_bad_input_gets_a_message_and_loses_nothing(cli, files, command, complaint):
    Path("one.csv").write_text("x,y\n1,a\n2,a\n3,a\n4,a\n")
    Path("gaps.csv").write_text("x,y\n1,0\n2,1\n3,NA\n")
    Path("none.csv").write_text("x,y\n")
    Path("link.csv").symlink_to("data.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert complaint in cli(*command.split(), status=1).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_rule_is_picked_by_its_number(cli, files):
    for number in (1, len(files.rules_)):
        text = cli("export", "model.json", "--rule", number, "--format", "text").out
        assert Rule.parse(text) == files.rules_[number - 1]
    assert (
        "--rule takes a number from 1 to" in cli("show", "model.json", "--rule", 99, status=1).err
    )


def test_decreasing_holds_in_every_rule(cli, files):
    cli(
        "fit", "data.csv", "--target", "verdict", "--decreasing", "Amount", "-o", "new.json", *QUICK
    )
    larger = X.assign(amount=3 * X.amount)
    assert all((r.flags(larger) <= r.flags(X)).all() for r in load("new.json").menu_.rules)
    assert any((r.flags(larger) > r.flags(X)).any() for r in files.menu_.rules)


def test_starting_rules_come_a_line_each_in_any_spelling_of_the_names(cli):
    pd.DataFrame({"Iface Errors": np.arange(80) % 8, "up": np.arange(80) % 8 <= 3}).astype(
        int
    ).to_csv("a.csv", index=False)
    Path("now.txt").write_text("iface_errors > 3\nIFACE_ERRORS > 5\n")
    cli(
        "fit",
        "a.csv",
        "--target",
        "up",
        "--positive",
        0,
        "--start-from",
        "@now.txt",
        "-o",
        "m.json",
        *QUICK,
    )
    baselines = [str(Rule(condition)) for condition in load("m.json").menu_.baselines]
    assert baselines == [f'IF "Iface Errors" > {k} THEN 1 ELSE 0' for k in (3, 5)]


def test_every_id_is_carried_through(cli, files):
    out = cli("predict", "model.json", "data.csv", "--id", "txn_id", "--id", "postcode").out
    assert out.splitlines()[0] == "txn_id,postcode,prediction"
    assert column(out, "postcode") == X.postcode.tolist()


def test_a_fault_of_our_own_is_not_passed_off_as_bad_input(cli, files, monkeypatch):
    monkeypatch.setattr(Rule, "to_sql", lambda *_, **__: int("x"))
    with pytest.raises(ValueError, match="invalid literal"):
        cli("export", "model.json")


def test_a_wrong_option_exits_with_2(cli):
    assert "--target" in cli("fit", "data.csv", status=2).err


@pytest.mark.parametrize(
    "command", ["--help", "show model.json", "export model.json", "predict model.json data.csv"]
)
def test_light_commands_load_neither_numba_nor_scikit_learn(files, command):
    result = python("-X", "importtime", "-m", "evohull", *command.split())
    loaded = {line.rsplit("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert "typer" in loaded
    assert not {"numba", "sklearn"} & loaded


def test_standard_input_and_a_closed_pipe(files):
    command = [sys.executable, "-m", "evohull", "predict", "model.json", "-", "--cost-fn", "1"]
    with (
        Path("data.csv").open() as data,
        subprocess.Popen(
            command, stdin=data, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process,
    ):
        process.stdout.close()
        assert process.stderr.read() == b""
    out = python(*command[1:], input=Path("data.csv").read_text()).stdout
    assert column(out) == files.choose(cost_fn=1).predict(X).tolist()
