"""From a file as people save it, every form of a rule decides each row alike, or fails aloud."""

import csv
import sqlite3
import unicodedata
from datetime import datetime, timedelta

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from databases import DATABASES
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from evohull import HullClassifier, Rule, load, predict_file, read_labelled, read_table
from evohull.rules import conditions

N_ROWS = 240


def _european(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


NUMBERS = {
    "plain": "{:.2f}".format,
    "padded": " {:.2f}\t".format,
    "thousands": "{:,.2f}".format,
    "dollars": lambda x: f"${x:,.2f}" if x >= 0 else f"(${-x:,.2f})",
    "percent": "{:.1f}%".format,
    "decimal comma": _european,
    "euros": lambda x: f"{_european(x)}\xa0€",
}
GAPS = ["", "?", "NA", "n/a", ".", "\t", "-999", "unknown"]
TEXTS = {
    "clean": lambda text, row: text,
    "padded": lambda text, row: [" ", "\t", "\xa0", ""][row % 4] + text + " " * (row % 2),
    "loose accents": lambda text, row: unicodedata.normalize("NFD", text),
}
BOOLEANS = [("True", "False"), ("TRUE", "FALSE"), ("yes", "no"), ("1", "0"), ("Y", "N")]
DATES = [
    "%Y-%m-%d",
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%d %H:%M:%S+02:00",
    "%m/%d/%Y",
    "%d.%m.%Y %H:%M",
    "%d/%m/%y",
    "%b-%Y",
]
TIMES = ["%H:%M", "%H:%M:%S", "%I:%M %p"]

spellings = st.fixed_dictionaries(
    {
        "number": st.sampled_from(list(NUMBERS)),
        "gap": st.sampled_from(GAPS),
        "text": st.sampled_from(list(TEXTS)),
        "boolean": st.sampled_from(BOOLEANS),
        "date": st.sampled_from(DATES),
        "time": st.sampled_from(TIMES),
        "separator": st.sampled_from(",;\t"),
        "line_end": st.sampled_from(["\n", "\r\n"]),
    }
)


def save(path, spelling):
    """Each column says something of the label, so the rules use them all."""
    rng, gap = np.random.default_rng(0), spelling["gap"]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(
            file, delimiter=spelling["separator"], lineterminator=spelling["line_end"]
        )
        writer.writerow(["amount", "city", "code", "is new", "born", "time", "bad"])
        for row in range(N_ROWS):
            risks = rng.random(6)
            born = datetime(1950, 1, 1) + timedelta(days=20_000 * risks[4])
            cells = [
                NUMBERS[spelling["number"]](4000 * risks[0] - 500),
                TEXTS[spelling["text"]](["Köln", "O'Fallon", "Lyon"][int(3 * risks[1])], row),
                ["01234", "90210"][int(2 * risks[2])],
                spelling["boolean"][int(2 * risks[3])],
                born.strftime(spelling["date"]),
                (datetime.min + timedelta(days=risks[5])).strftime(spelling["time"]),
            ]
            is_gap = rng.random(6) < 0.08
            # Among text, NA and a point are ordinary values.
            is_gap[1:4] &= gap not in ("NA", "n/a", ".")
            is_bad = np.where(is_gap, 1, risks).sum() > 3.4
            writer.writerow([*np.where(is_gap, gap, cells), "bad" if is_bad else "good"])


def attempt(function, *arguments):
    """The result, or None if it failed aloud."""
    try:
        return list(function(*arguments))
    except (ValueError, duckdb.Error, sqlite3.Error):
        return None


def as_function(rule):
    module = {}
    exec(rule.to_python(), module)
    return lambda records: [module["predict"](record) == "bad" for record in records]


def fitted_on(path, spelling):
    save(path, spelling)
    markers = [spelling["gap"]] if spelling["gap"] in ("-999", "unknown") else []
    rows = read_labelled(path, "bad", missing=markers, last_year=2010)
    model = HullClassifier(teacher=None, max_evaluations=1500).fit(rows)
    with path.open(encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file, delimiter=spelling["separator"]))
    first = max(model.menu_.rules, key=lambda rule: len(rule.columns))
    widest = first, max(model.menu_.rules, key=lambda rule: len({*rule.columns} - {*first.columns}))
    assert len({name for rule in widest for name in rule.columns}) >= 4
    return model, rows, records, widest


@settings(max_examples=20, phases=[Phase.generate])
@given(spellings)
def test_every_form_of_a_rule_agrees_on_every_row_of_the_training_file(tmp_path_factory, spelling):
    folder = tmp_path_factory.mktemp("trip")
    model, rows, records, rules = fitted_on(path := folder / "a.csv", spelling)
    model.save(folder / "m.json")
    loaded, separator = load(folder / "m.json").menu_.rules, spelling["separator"]
    frame = pd.read_csv(path, sep=separator, dtype={"code": str})
    for rule in rules:
        expected = rule.flags(rows.table).tolist()
        assert np.mean(np.compress(rows.y == "bad", expected)) == pytest.approx(
            rule.evidence[0].tpr
        )
        for form in (loaded[loaded.index(rule)], Rule.parse(str(rule))):
            for explain in (False, True):
                predict_file(form, path, folder / "out.csv", explain=explain)
                assert (pd.read_csv(folder / "out.csv").prediction == "bad").tolist() == expected
            assert form.flags(read_table(path)).tolist() == form.flags(frame).tolist() == expected
            function, sql = as_function(form), f"SELECT {form.to_sql()} FROM read_csv('{path}')"
            results = [
                attempt(function, records),
                attempt(function, frame.to_dict("records")),
                attempt(
                    lambda query: (flag for (flag,) in duckdb.connect().sql(query).fetchall()), sql
                ),
            ]
            assert all(result in (expected, None) for result in results)
            if form.evidence:  # a fitted rule knows what its file needs
                assert results[:2] == [expected, expected]
                assert results[2] is not None or "%y" in spelling["date"]


@pytest.mark.parametrize(
    "dialect", ["duckdb", "sqlite", "postgres", "mysql", "clickhouse", "trino"]
)
def test_sql_agrees_on_the_file_loaded_as_text(dialect, tmp_path):
    """As by SQLite's .import. Only DuckDB parses dates and times that are not in ISO form."""

    @settings(max_examples=8, phases=[Phase.generate])
    @given(spellings)
    def agrees(spelling):
        _, rows, records, rules = fitted_on(tmp_path / "a.csv", spelling)
        is_iso = spelling["date"] in DATES[:2] and spelling["time"] in TIMES[:2]
        if dialect in ("duckdb", "postgres"):  # their loaders make an empty cell NULL
            records = [{name: cell or None for name, cell in row.items()} for row in records]
        with DATABASES[dialect](pa.Table.from_pylist(records)) as run:
            for rule in rules:
                for part in (rule, *parts_of(rule)):
                    try:
                        flags = [flag for (flag,) in run(part.to_sql(dialect))]
                    except Exception as error:
                        assert "must be a" in str(error) or "time" in str(error)
                        assert {"born", "time"} & set(part.columns)
                        assert dialect != "duckdb" and not is_iso
                    else:
                        assert flags == part.flags(rows.table).tolist()

    agrees()


def parts_of(rule):
    """Each test alone, as one that fails would hide the others."""
    return [Rule(test, schema=rule.schema) for test in set(conditions.tests_in(rule.condition))]


@pytest.mark.parametrize("spelling", ["{}", "${}"])
def test_a_marker_of_one_column_leaves_the_others_alone(cli, spelling):
    rng = np.random.default_rng(0)
    score, income = (rng.choice([300, 500, 700, 9999], 600) for _ in range(2))
    is_bad = (score == 9999) | (income < 600)
    rows = pd.DataFrame({"Bureau Score": score, "income": list(map(spelling.format, income))})
    rows.assign(bad=is_bad).to_csv("loans.csv", index=False)
    fitted = cli(
        "fit", "loans.csv", "--target", "bad", "--missing", "bureau_score=9999", "-o", "m.json"
    )
    assert fitted.err.count(" missing)") == 1
    rule = load("m.json").choose(max_fpr=0.02)
    assert """WITH '9999' AS MISSING IN "Bureau Score\"""" in str(rule)
    for same in (rule, Rule.parse(str(rule))):
        assert same.flags(rows).tolist() == is_bad.tolist()
        assert [same.predict_one(row) for row in rows.to_dict("records")] == is_bad.tolist()
    text = "SELECT " + rule.to_sql("duckdb") + " FROM rows"
    assert [flag for (flag,) in duckdb.sql(text).fetchall()] == is_bad.tolist()
    misspelt = cli("fit", "loans.csv", "--target", "bad", "--missing", "bureau=9999")
    assert "There is no column 'bureau'" in misspelt.err
