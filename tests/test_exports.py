import sqlite3
from dataclasses import replace

import jinja2
import numpy as np
import pyarrow as pa
import pytest
import sqlglot
import strategies
from databases import DATABASES
from hypothesis import given, settings
from samples import payments, python

from evohull import EvohullError, HullClassifier, Rule
from evohull.menus.menu import Menu
from evohull.menus.score import Score
from evohull.models.column_record import column_record, field_of
from evohull.models.menu_record import menu_of, record_of
from evohull.roc.rates import Rates, Source
from evohull.rules.conditions import Among
from evohull.rules.export.dialects import DIALECTS
from evohull.table.schema import Schema

ROWS = strategies.awkward_rows()


def as_function(rule):
    namespace = {}
    exec(rule.to_python(), namespace)
    return namespace["predict"]


def flags_from(run, rule, dialect):
    """A NULL would equal neither True nor False."""
    return [flag for (flag,) in run(rule.to_sql(dialect))]


def for_database(dialect, rows):
    """The rows as they are stored there, and as it gives them out."""

    def with_column(name, values):
        return rows.set_column(rows.column_names.index(name), name, values)

    if dialect in ("postgres", "mysql"):  # which show and export a float32 as its shortest decimal
        return rows, with_column("2nd", rows["2nd"].cast(pa.string()).cast(pa.float64()))
    if dialect in ("spark", "databricks", "clickhouse"):  # which have no type for a time of day
        return with_column("time", rows["time"].cast(pa.string())), rows
    return rows, rows


def whole_query(run, rule, dialect, **options):
    query = rule.to_sql(dialect, table="t", **options)
    return [flag for (flag,) in run("flagged", f"({query}\n) AS q")]


@pytest.mark.parametrize("dialect", DATABASES)
def test_sql_run_in_the_database_agrees_on_every_row(dialect):
    stored, given_out = for_database(dialect, ROWS)
    with DATABASES[dialect](stored) as run:

        @settings(max_examples=100 if dialect in ("duckdb", "sqlite", "postgres", "mysql") else 40)
        @given(strategies.rules)
        def agrees(rule):
            expected = rule.flags(given_out).tolist()
            assert flags_from(run, rule, dialect) == whole_query(run, rule, dialect) == expected

        agrees()


@pytest.mark.parametrize(
    ("dialect", "stand_in"), [("redshift", "postgres"), ("sqlserver", "duckdb")]
)
def test_sql_for_a_database_that_cannot_be_run_agrees_in_its_nearest_kin(dialect, stand_in):
    """SQL Server's is plain, and SQLGlot translates it. That checks its logic, not its casts."""
    rows = ROWS.select(["txn amount", "order", "select", "date"])
    rows = rows.filter(~np.isnan(rows["txn amount"].fill_null(0).to_numpy()))
    with DATABASES[stand_in](rows) as run:

        @settings(max_examples=40)
        @given(strategies.rules_over(rows.column_names))
        def agrees(rule):
            sql = rule.to_sql(dialect, plain=dialect == "sqlserver")
            if dialect == "sqlserver":
                [sql] = sqlglot.transpile(sql, "tsql", "duckdb")
            assert [flag for (flag,) in run(sql)] == rule.flags(rows).tolist()

        agrees()


@pytest.mark.parametrize("dialect", DATABASES)
def test_plain_sql_with_bare_names_agrees_on_a_clean_table(dialect):
    X, _ = payments(200)
    X = X.assign(age=X.age.where(X.index % 9 > 0, -9), order=X.amount).rename(
        columns={"opened": "date"}
    )
    rows = pa.Table.from_pandas(X.astype({"date": "datetime64[us]"}))
    rows = rows.cast(
        pa.schema([(f.name, "string" if "string" in str(f.type) else f.type) for f in rows.schema])
    )
    rule = Rule.parse(
        """AT LEAST 2 OF (age < 30 (or missing), 20 <= age < 40, country != 'NA' AND is_new = TRUE,
        "order" > 900, "date" >= DATE '2024-01-01') WITH '-9' AS MISSING"""
    )
    options = {"plain": True, "quote": False}
    with DATABASES[dialect](rows) as run:
        expected = rule.flags(X).tolist()
        assert [flag for (flag,) in run(rule.to_sql(dialect, **options))] == expected
        assert whole_query(run, rule, dialect, ids=["place"], **options) == expected


def test_a_query_cleans_each_column_once_and_then_reads_like_the_rule():
    rule = Rule.parse('100 <= "Txn amount" < 900 OR age < 30 (or missing)')
    header, query = rule.to_sql("bigquery", table="{{ ref('payments') }}").split("WITH")
    assert "--   Txn amount  number" in header
    assert query.count("IS_NAN") == 2
    assert "FROM {{ ref('payments') }}" in query
    assert "(txn_amount_clean >= 100 AND txn_amount_clean < 900)" in query
    assert "(age_clean < 30 OR age_clean IS NULL)" in query
    plain = Rule.parse('amount >= 900 AND "order" = 1').to_sql("snowflake", plain=True, quote=False)
    assert plain.split() == [
        "COALESCE(",
        "amount",
        ">=",
        "900",
        "AND",
        '"ORDER"',
        "=",
        "1,",
        "FALSE",
        ")",
    ]


def test_a_querys_new_columns_take_no_name_of_the_tables():
    rule = Rule.parse("flagged > 1 AND a > 1 AND a_clean < 1")
    with DATABASES["duckdb"](pa.table({"flagged": [2, 2], "a": [2, 2], "a_clean": [0, 2]})) as run:
        assert run("flagged_2", f"({rule.to_sql(table='t')}) AS q") == [(True,), (False,)]


@pytest.mark.parametrize("table", ["t", "{{ source('shop', 't') }}"])
def test_users_braces_and_line_breaks_stay_text_in_a_dbt_model(table):
    name, value = "a\n{% if %}", "{{ 1 + 1 }}\n{#"
    rule = Rule(Among(name, (value,)))
    model = jinja2.Template(rule.to_sql(table=table)).render(source=lambda _, name: name)
    with DATABASES["duckdb"](pa.table({name: [value, "2"]})) as run:
        assert run("flagged", f"({model}) AS q") == [(True,), (False,)]


@pytest.mark.parametrize(
    ("dialect", "sql_type", "stored", "text", "expected"),
    [
        ("postgres", "real", [0.6, 0.7, 0.8], "x >= 0.7", [0, 1, 1]),
        ("postgres", "numeric(6, 2)", [0.34, 0.35, 0.36], "x <= 0.35", [1, 1, 0]),
        ("postgres", "citext", ["RED", "red", None], "x = 'red'", [0, 1, 0]),
        ("postgres", "char(6)", ["red", "green"], "x != 'red'", [0, 1]),
        ("postgres", "boolean", [True, False, None], "x >= 1", [1, 0, 0]),
        ("postgres", "boolean", [True, False, None], "x = 'no'", [0, 1, 0]),
        ("postgres", "smallint", [1, 0, None], "x = TRUE", [1, 0, 0]),
        ("mysql", "ENUM('0', '1')", ["0", "1", None], "x >= 1", [0, 1, 0]),
        ("mysql", "ENUM('red', 'green')", ["red", "green"], "x = 'red'", [1, 0]),
        ("mysql", "FLOAT", [0.6, 0.7, 0.8], "x >= 0.7", [0, 1, 1]),
        ("mysql", "TEXT", ["True", "False", ""], "x = FALSE", [0, 1, 0]),
        ("sqlite", "TEXT", ["True", "False", ""], "x = FALSE", [0, 1, 0]),
    ],
)
def test_column_types_that_databases_treat_in_their_own_way(
    dialect, sql_type, stored, text, expected
):
    with DATABASES[dialect](pa.table({"x": stored}), x=sql_type) as run:
        assert flags_from(run, Rule.parse(text), dialect) == expected


@pytest.mark.parametrize(
    "dialect", ["duckdb", "sqlite", "postgres", "mysql", "clickhouse", "trino"]
)
@pytest.mark.parametrize(
    ("stored", "text"),
    [
        (["1", "about 5"], "x < 3"),
        (["1", "1,234.00"], "x < 3"),
        (["True", "maybe"], "x = FALSE"),
        (["2024-01-05", "soon"], "x < DATE '2024-06-01'"),
        (["10:15", "noon"], "x < TIME '12:00'"),
        ([1234, 90210], "x = '01234'"),
    ],
)
def test_a_value_that_cannot_be_read_fails_the_query_and_the_function(dialect, stored, text):
    rule = Rule.parse(text)
    with (
        DATABASES[dialect](pa.table({"x": stored})) as run,
        pytest.raises(Exception, match=f"x must be|{stored[1]}"),
    ):
        run(rule.to_sql(dialect))
    with pytest.raises(ValueError, match=str(stored[1])):
        as_function(rule)({"x": stored[1]})


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "mysql"])
def test_a_fit_on_float32_agrees_whether_it_is_read_as_stored_or_as_shown(dialect):
    rng = np.random.default_rng(0)
    X = pa.table({"x": rng.integers(200, size=2000).astype(np.float32) / np.float32(100)})
    model = HullClassifier(3, teacher=None, max_evaluations=2000)
    model.fit(X, X["x"].to_numpy() + rng.normal(0, 0.5, 2000) > 1)
    with DATABASES[dialect](X) as run:
        for rule in model.menu_.proper_rules:
            assert flags_from(run, rule, dialect) == rule.flags(X).tolist()


@pytest.mark.parametrize("dialect", DATABASES)
def test_a_mix_picks_the_same_ids_everywhere(dialect):
    ids = pa.table({"n": [*range(-5, 295), None], "t": [f"é{i}" for i in range(300)] + [None]})
    with DATABASES[dialect](ids) as run:
        for text in ("n IN SAMPLE 0.3", "t IN SAMPLE 0.3", "NOT t IN SAMPLE 0.7"):
            rule = Rule.parse(text)
            expected = rule.predict(ids).tolist()
            assert 60 < sum(expected) < 120
            assert [flag for (flag,) in run(rule.to_sql(dialect))] == expected
            assert list(map(as_function(rule), ids.to_pylist())) == expected


@given(strategies.rules)
def test_the_python_function_agrees_on_every_row(rule):
    expected = rule.predict(ROWS).tolist()
    assert list(map(as_function(rule), ROWS.to_pylist())) == expected
    assert list(map(as_function(rule), ROWS.to_pandas().to_dict("records"))) == expected


@given(strategies.rules.filter(lambda rule: rule.n_tests))
def test_the_stored_rule_agrees_on_every_row(rule):
    origin = Rates(0, 0, 0.5, 1, 1, Source.TRAINING)
    conditions = zip((False, True, rule.condition), (0, 1, 0.5), strict=True)
    rules = tuple(replace(rule, condition=c, evidence=(origin.at(x, x),)) for c, x in conditions)
    menu = Menu(
        negative="<no>", positive="O'K", schema=rule.schema, rules=rules, score=Score(0, ())
    )
    schema = Schema.in_order(field_of(column_record(field)) for field in rule.schema.values())
    restored = menu_of(record_of(menu), ["<no>", "O'K"], schema, None)
    assert (restored.rules[-1].predict(ROWS) == rule.predict(ROWS)).all()


@pytest.mark.parametrize("dialect", DIALECTS)
@settings(max_examples=20)
@given(strategies.rules)
def test_users_text_stays_text_in_every_dialect(dialect, rule):
    [parsed] = sqlglot.parse(f"SELECT {rule.to_sql(dialect)}", DIALECTS[dialect].name)
    assert {column.name for column in parsed.find_all(sqlglot.exp.Column)} == set(rule.columns)
    [query] = sqlglot.parse(rule.to_sql(dialect, table="a.b"), DIALECTS[dialect].name)
    assert query.selects[-1].alias == "flagged"


def test_sqlite_does_not_mistake_an_absent_column_for_text():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        sqlite3.connect(":memory:").execute("SELECT " + Rule.parse("c != 'a'").to_sql("sqlite"))


def test_the_python_function_needs_only_the_standard_library(tmp_path):
    text = "a > 1 AND d < DATE '2024-01-01' AND id IN SAMPLE 1 WITH a AS NUMBER (unit '$')"
    call = "print(predict({'a': '$1,200', 'd': '2023-12-31T23:00-00:30', 'id': 7}))"
    (tmp_path / "rule.py").write_text(Rule.parse(text).to_python() + call, encoding="utf-8")
    assert python("-I", "-S", tmp_path / "rule.py").stdout == "1\n"


def test_an_unknown_dialect_is_named():
    with pytest.raises(EvohullError, match="Did you mean 'snowflake'"):
        Rule(True).to_sql("snowflak")


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
def test_a_column_of_the_table_is_never_read_for_one_of_the_querys_own(dialect):
    with DATABASES[dialect](pa.table({"a": [950, 20], "a_clean": [0, 999]})) as run:
        assert whole_query(run, Rule.parse("a > 900"), dialect) == [True, False]
