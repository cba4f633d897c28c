"""Text is understood alike in a file and in a data frame, and new rows are checked against it."""

import warnings
from datetime import time
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import bells, payments

from evohull import (
    CHMOGPClassifier,
    DataWarning,
    EvohullError,
    HullClassifier,
    MOGAECClassifier,
    Rule,
    load,
    predict_file,
    read_labelled,
    read_table,
)
from evohull.table.kinds import Kind

NAN = np.nan


def quick(**options):
    return HullClassifier(max_evaluations=2000, teacher=None, **options)


@pytest.fixture(params=["file", "frame"])
def column_of(request, tmp_path):
    def read(texts, **options):
        source = pd.DataFrame({"a": texts, "b": "x"})
        if request.param == "file":
            source.to_csv(source := tmp_path / "a.csv", index=False)
        return read_table(source, **options).column("a")

    return read


@pytest.mark.parametrize(
    ("texts", "kind", "cells"),
    [
        (["5.5%", "12 %", "-0.5%"], Kind.NUMBER, [5.5, 12, -0.5]),
        (["$900", "$1,950", "($3.50)", "-$2"], Kind.NUMBER, [900, 1950, -3.5, -2]),
        (["1.234,5 €", "7 €"], Kind.NUMBER, [1234.5, 7]),
        (["USD 5", "USD 12,34,567.5"], Kind.NUMBER, [5, 1234567.5]),
        ([" 36 months", " 60 months"], Kind.NUMBER, [36, 60]),
        (["1'200.5", "−3"], Kind.NUMBER, [1200.5, -3]),
        ([".", ".", ".", "4", "\t", "NULL"], Kind.NUMBER, [NAN, NAN, NAN, 4, NAN, NAN]),
        (["inf", "2", "-Infinity"], Kind.NUMBER, [np.inf, 2, -np.inf]),
        (["TRUE", " false", "NA"], Kind.BOOLEAN, [1, 0, NAN]),
        (["1970-01-02T12:00:00", "1970-01-02 02:00+02:00"], Kind.DATE, [1.5, 1]),
        (["Feb-1970", "jan-1970"], Kind.DATE, [31, 0]),
        (["1970-02", "1970-01"], Kind.DATE, [31, 0]),
        (["02JAN1970", "01FEB1970"], Kind.DATE, [1, 31]),
        (["1/13/1970 6:00 PM", "1/2/1970 12:00 AM"], Kind.DATE, [12.75, 1]),
        (["00:01", "1:00:30 pm", "23:59"], Kind.TIME, [60, 46830, 86340]),
        (["0", "1", "2", "3+"], Kind.TEXT, [0, 1, 2, 3]),
        (["1st", "2nd", "3rd"], Kind.TEXT, [0, 1, 2]),
        (["10.0.0.1", "10.0.0.2"], Kind.TEXT, [0, 1]),
        (["NA", "\tNO\xa0", "NO", "?"], Kind.TEXT, [0, 1, 1, NAN]),
    ],
)
def test_everyday_spellings(column_of, texts, kind, cells):
    column = column_of(texts)
    assert column.kind is kind
    np.testing.assert_array_equal(column.cells, cells)


@pytest.mark.parametrize(
    ("texts", "complaint"),
    [
        (["refused"] * 30 + list("123456"), "'refused', which is not a number"),
        ([*map(str, range(30)), "<0.01"], "'<0.01', which is a limit"),
        ([f"{n} {'kg' if n % 2 else 'lb'}" for n in range(30)], "several units"),
        ([f"${n}.5{'kM'[n % 2]}" for n in range(30)], "category"),
        (["2014Q1", "2014Q2"], "If that is a date"),
        (["10:15", "11:30", "27:45"], "'27:45', which is not a time of day"),
        (["1", "2", "#VALUE!"], "spreadsheet error"),
    ],
)
def test_what_is_not_understood_is_refused_and_can_be_read_as_categories(
    column_of, texts, complaint
):
    with pytest.raises(EvohullError, match=complaint):
        column_of(texts)
    assert column_of(texts, category=["a"], missing=["#VALUE!"]).kind in (Kind.TEXT, Kind.CODE)


def test_two_digit_years_end_at_the_last_year(column_of):
    column = column_of(["15/07/56", "22/01/01"], last_year=2001)
    assert [column.value_of(cell).year for cell in column.cells] == [1956, 2001]


@pytest.mark.parametrize(
    ("values", "kind", "cells"),
    [
        (pd.Series(pd.period_range("1970-01", periods=2, freq="M")), Kind.DATE, [0, 31]),
        (pd.Series([time(0, 1), None]), Kind.TIME, [60, NAN]),
        (pl.Series([time(0, 1), None]), Kind.TIME, [60, NAN]),
        (pd.Series([1, "?", 2.5]), Kind.NUMBER, [1, NAN, 2.5]),
        (pa.array([Decimal("0.35"), None]), Kind.NUMBER, [0.35, NAN]),
        (pa.array([2**60 + 1, None]), Kind.NUMBER, [2.0**60, NAN]),
        (pa.array([86_400 * 10**9 + 1, None], pa.timestamp("ns")), Kind.DATE, [1, NAN]),
        (pa.array([None, None], pa.string()), Kind.NUMBER, [NAN, NAN]),
        (pa.array([None, None]), Kind.NUMBER, [NAN, NAN]),
    ],
)
def test_the_types_of_data_frames(values, kind, cells):
    make = {pd.Series: pd.DataFrame, pl.Series: pl.DataFrame}.get(type(values), pa.table)
    column = read_table(make({"a": values})).column("a")
    assert column.kind is kind
    np.testing.assert_array_equal(column.cells, cells)


def test_every_cent_of_an_arrow_decimal_is_the_nearest_float():
    cents = pa.table({"a": [Decimal(n) / 100 for n in range(2000)]})
    assert read_table(cents)["a"].tolist() == [n / 100 for n in range(2000)]


@pytest.mark.parametrize(
    ("name", "values", "is_left_out"),
    [
        ("id", np.arange(300) * 1000, True),
        ("position", np.arange(300), True),
        ("position", np.random.default_rng(0).permutation(400)[:300], True),
        ("account_no", np.arange(300) ** 2, True),
        ("name", [f"case {n}" for n in range(300)], True),
        ("amount", np.arange(300) ** 2 + 500, False),
        ("amount", np.sort(np.random.default_rng(0).integers(500, size=300)), False),
        ("opened", [f"2024-01-{1 + n // 20:02}T{n % 20:02}:00:00" for n in range(300)], False),
    ],
)
def test_identifiers_are_left_out_in_python_but_sorted_measurements_are_not(
    name, values, is_left_out
):
    X = pd.DataFrame({name: values, "noise": np.random.default_rng(1).random(300)})
    with warnings.catch_warnings(record=True, action="always") as notes:
        model = quick().fit(X, np.arange(300) >= 200)
    assert any(f"identifiers: {name}" in str(note.message) for note in notes) == is_left_out
    assert any(name in rule.columns for rule in model.rules_) != is_left_out
    assert len(model.predict(X)) == 300


@pytest.mark.filterwarnings("ignore::evohull.DataWarning")
def test_an_identifier_can_be_kept_and_an_ensemble_leaves_it_out_too(tmp_path):
    X, y = pd.DataFrame({"rank": np.arange(90), "z": np.arange(90) % 7}), np.arange(90) // 30
    assert quick().fit(read_table(X, number=["rank"]), y > 1).rules_[0].columns == ("rank",)
    MOGAECClassifier(population_size=8, n_generations=1).fit(X, y).save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    assert (model.predict(X) == model.predict(X.assign(rank=0))).all()


def test_zero_padded_numbers_get_a_note_that_names_the_cure():
    X = {"income": [f"{140 * (n % 20):05}" for n in range(60)]}
    with pytest.warns(DataWarning, match=r"number=\['income'\]"):
        quick().fit(X, np.arange(60) % 20 > 10)


def test_infinity_is_cut_off_from_the_largest_number():
    X = {"ratio": [0.7, 1.4, 4.2, np.inf] * 20}
    with warnings.catch_warnings(action="error"):
        rule = quick().fit(X, np.isinf(X["ratio"])).choose(cost_fn=1)
    assert str(rule) == "IF ratio >= 5 THEN TRUE ELSE FALSE"


def test_numbers_name_columns_and_swapping_them_is_seen():
    X, y = bells(100, n_columns=2)
    X = pd.DataFrame(X, columns=[2019, 2020])
    model = quick().fit(X, y)
    assert {name for rule in model.rules_ for name in rule.columns} == {"2019", "2020"}
    assert (model.rules_[0].flags(X[[2020, 2019]]) == model.rules_[0].flags(X)).all()
    with pytest.raises(EvohullError, match="in order"):
        model.predict(X[[2020, 2019]])


def test_labels_are_trimmed_and_decimal_ones_are_numbers(tmp_path):
    X, y = bells(60)
    assert (
        quick().fit(X, np.array(["no", "yes\t", "yes"])[y + y * (X[:, 0] > 0)]).rules_[0].positive
        == "yes"
    )
    CHMOGPClassifier(max_evaluations=100).fit(X, list(map(Decimal, y.tolist()))).save(
        tmp_path / "m"
    )
    assert str(load(tmp_path / "m").rules_[0]).endswith("THEN 1 ELSE 0")


@pytest.mark.parametrize("twins", [("Y", "y"), ("Yes", "YES")])
def test_labels_that_differ_only_in_case_are_refused(twins):
    with pytest.raises(EvohullError, match="differ only in case"):
        read_labelled({"x": [1, 2, 3], "bad": ["N", *twins]}, "bad", positive=twins[0])


@pytest.fixture(params=["predict", "predict_file"])
def labels_from(request, tmp_path):
    def from_file(rule, X):
        X.assign(other=1).to_csv(tmp_path / "new.csv", index=False)
        predict_file(rule, tmp_path / "new.csv", tmp_path / "out.csv")
        return pd.read_csv(tmp_path / "out.csv").prediction.tolist()

    return (
        from_file if request.param == "predict_file" else lambda rule, X: rule.predict(X).tolist()
    )


def rule_on(values, flagged):
    X = pd.DataFrame({"c": values * 15})
    return (
        quick().fit(X, X.c.isin(flagged).astype(int), counts=np.full(len(X), 5)).choose(cost_fn=1)
    )


@pytest.mark.parametrize("n_before", [0, 30_000])
@pytest.mark.parametrize(
    ("values", "late"),
    [
        (["red", "green", "blue"], "RED"),
        (["(30, 40]", "(40, 50]"], "(30.0, 40.0]"),
        (["Yes", "No"], "Y"),
        (["New York", *(f"town {n}" for n in range(300))], "new  york"),
    ],
)
def test_another_spelling_is_refused_at_any_row(labels_from, n_before, values, late):
    X = pd.DataFrame({"c": [*np.resize(values, n_before), late]})
    with pytest.raises(EvohullError, match="where the model has"):
        labels_from(rule_on(values, values[:1]), X)


@pytest.mark.parametrize("n_before", [3, 30_000])
def test_padding_gaps_and_new_values_are_read_at_any_row(labels_from, n_before):
    X = pd.DataFrame({"c": ["blue"] * n_before + ["\tred", "red\xa0", "mauve", "?", "green"]})
    assert labels_from(rule_on(["red", "green", "blue"], ["red"]), X)[-5:] == [1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("text", "usual", "late", "expected"),
    [
        ("c > 100", "5", ["NA", "1,200.5", "\t101"], [0, 1, 1]),
        ("c > DATE '2024-06-01'", "2024-01-05", ["2024-06-01T01:00+02:00", "n/a"], [0, 0]),
        ("c > DATE '2024-01-15'", "02/01/2024", ["01/13/2024"], [0]),
        ("c = TRUE", "False", [" yes", "NULL"], [1, 0]),
    ],
)
def test_a_streamed_file_is_judged_on_all_its_rows(labels_from, text, usual, late, expected):
    labels = labels_from(Rule.parse(text), pd.DataFrame({"c": [usual] * 30_000 + late}))
    assert labels[30_000:] == expected
    with pytest.raises(EvohullError, match="'c' holds 'soon'"):
        labels_from(Rule.parse(text), pd.DataFrame({"c": [usual] * 30_000 + late + ["soon"]}))


def test_spellings_that_training_told_apart_are_accepted(labels_from):
    values = ["red", "RED", "blue"]
    with pytest.warns(DataWarning, match="different categories"):
        rule = rule_on(values, ["red"])
    assert labels_from(rule, pd.DataFrame({"c": values})) == [1, 0, 0]


@pytest.mark.parametrize("values", [["yes", "no"], [1.5, 7]])
def test_a_needed_column_that_is_wholly_empty_is_refused_but_one_gap_is_not(labels_from, values):
    rule = rule_on(values, values[:1])
    with pytest.raises(EvohullError, match="empty in all 30 rows"):
        labels_from(rule, pd.DataFrame({"c": [None] * 30}))
    assert labels_from(rule, pd.DataFrame({"c": [None]})) == [0]
    assert labels_from(rule, pd.DataFrame({"c": [None] * 30_000 + values}))[-2:] == [1, 0]


def test_a_category_that_pandas_loaded_as_missing_is_noticed(fitted, tmp_path):
    X = payments(200, seed=2)[0]
    X.to_csv(tmp_path / "x.csv", index=False)
    with pytest.raises(EvohullError, match="keep_default_na"):
        fitted[0].choose(cost_fn=1).predict(pd.read_csv(tmp_path / "x.csv"))


def test_fractions_are_not_taken_for_percentages(labels_from):
    rule = rule_on(["5%", "12%", "20%"], ["20%"])
    assert labels_from(rule, pd.DataFrame({"c": [5, 20]})) == [0, 1]
    with pytest.raises(EvohullError, match="multiply them by 100"):
        labels_from(rule, pd.DataFrame({"c": [0.05, 0.12, 0.2] * 10}))


@pytest.mark.parametrize(
    ("head", "cells", "options"),
    [
        ("x,bad", ["900", "1.500", "2.250"], ["--decimal", ","]),
        ("x,bad", ["03/01/2024", "01/02/2024", "02/03/2024"], ["--date-format", "%d/%m/%Y"]),
        ("x,é\nx,bad", ["1", "2", "3"], ["--encoding", "cp1252", "--skip-rows", 1]),
    ],
)
def test_how_the_training_file_was_read_is_remembered(cli, head, cells, options):
    rows = [f"{cell},{int(cell == cells[-1])}" for cell in cells] * 12
    Path("a.csv").write_text("\n".join([head, *rows]), encoding="cp1252")
    cli("fit", "a.csv", "--target", "bad", "-o", "m.json", "--no-teacher", *options)
    assert cli("predict", "m.json", "a.csv").out.split()[1:] == ["0", "0", "1"] * 12
    assert '"recall": 1.0' in cli("evaluate", "m.json", "a.csv", "--cost-fn", 1, "--json").out
