import sqlite3
from dataclasses import replace

import pyarrow as pa
import pytest
import sqlglot
import strategies
from databases import DATABASES
from hypothesis import given, settings

from evohull import EvohullError, Rule
from evohull.models.menu_record import menu_of, record_of
from evohull.roc.rates import Rates, Source
from evohull.rules.export.dialects import DIALECTS
from evohull.rules.menu import Menu, Score

ROWS = strategies.awkward_rows()


def as_function(rule):
    namespace = {}
    exec(rule.to_python(), namespace)
    return namespace["predict"]


@pytest.mark.parametrize("dialect", DATABASES)
def test_sql_run_in_the_database_agrees_on_every_row(dialect):
    with DATABASES[dialect](ROWS) as run:

        @settings(max_examples=150)
        @given(strategies.rules)
        def agrees(rule):
            # A NULL would equal neither True nor False.
            assert [flag for (flag,) in run(rule.to_sql(dialect))] == rule.flags(ROWS).tolist()

        agrees()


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


@given(strategies.rules)
def test_the_stored_rule_agrees_on_every_row(rule):
    origin = Rates(0, 0, 0.5, 1, 1, Source.TRAINING)
    conditions = zip((False, True, rule.condition), (0, 1, 0.5), strict=True)
    rules = tuple(replace(rule, condition=c, evidence=(origin.at(x, x),)) for c, x in conditions)
    restored = menu_of(record_of(Menu(rules, Score(0, ()))), ["<no>", "O'K"], rule.kinds)
    assert (restored.rules[2].predict(ROWS) == rule.predict(ROWS)).all()


@pytest.mark.parametrize("dialect", DIALECTS)
@settings(max_examples=20)
@given(strategies.rules)
def test_users_text_stays_text_in_every_dialect(dialect, rule):
    [parsed] = sqlglot.parse(rule.to_sql(dialect), dialect)
    assert {column.name for column in parsed.find_all(sqlglot.exp.Column)} == set(rule.columns)


def test_sqlite_does_not_mistake_an_absent_column_for_text():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        sqlite3.connect(":memory:").execute("SELECT " + Rule.parse("c != 'a'").to_sql("sqlite"))


def test_an_unknown_dialect_is_named():
    with pytest.raises(EvohullError, match="Did you mean 'snowflake'"):
        Rule(True).to_sql("snowflak")
