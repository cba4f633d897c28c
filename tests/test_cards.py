"""The card as a value: its bands, text, reasons and exports."""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from databases import DATABASES
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import POINTS, SCHEMA, awkward_rows
from strategies import tests as single_tests

from evohull import Card, EvohullError, Rule
from evohull.rules.conditions import all_of

ROWS = awkward_rows(150)
parts = single_tests() | st.lists(single_tests(), min_size=2, max_size=3).map(
    lambda some: all_of(*some)
)
cards = st.lists(st.tuples(parts, POINTS), max_size=7).map(
    lambda terms: Card(tuple(terms), "O'K", "<no>", SCHEMA)
)
TESTS = ["a < 1", "a > 1", "a >= 1", "b >= 2", "b <= 0", "c = 'x'", "c != 'y'"]
WRITTEN = """
# Agreed on 3 May; it's the committee's version
POINTS FOR 'bad' AGAINST 'good'
tenure    < 6: +7 | 6 to < 17: +4
          | >= 17: 0 | missing: +1
contract  'Monthly': +8 | 'One year', 'Two | year': +3 | other: 0
support = FALSE AND fee >= 95: +2
support = TRUE AND autopay = TRUE: -5
contract = 'Life' AND autopay = FALSE AND fee < 50: +6
WITH '-1' AS MISSING
"""
PEOPLE = pd.DataFrame(
    {
        "tenure": [2, 6, 17, -1],
        "contract": ["Monthly", "Two | year", "Life", None],
        "support": [False, True, True, True],
        "fee": [99, 99, 10, 10],
        "autopay": [False, False, True, True],
    }
)


def flags(condition):
    return Rule(condition, schema=SCHEMA).flags(ROWS)


@given(cards)
def test_each_row_is_in_one_band_of_a_column_and_the_bands_add_up_to_its_points(card):
    expected = sum((points * flags(part) for part, points in card.terms), np.zeros(len(ROWS)))
    total = sum((points * flags(part) for part, points in card.layout.others), np.zeros(len(ROWS)))
    for bands in card.layout.bands.values():
        assert (sum(flags(band.condition) * 1 for band in bands) == 1).all()
        total += sum(band.points * flags(band.condition) for band in bands)
    assert total.tolist() == expected.tolist() == card.points(ROWS).tolist()
    assert (card.rule(3).flags(ROWS) == (expected >= 3)).all()


@given(cards)
def test_the_text_parses_back_to_the_same_points(card):
    parsed = Card.parse(str(card))
    assert parsed.points(ROWS).tolist() == card.points(ROWS).tolist()
    assert (parsed.positive, parsed.negative) == ("O'K", "<no>")


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "mysql"])
def test_points_in_sql_agree_on_every_row(dialect):
    finite = ROWS.filter(
        np.all([~np.isinf(c) for c in ROWS.to_pandas().select_dtypes("floating").T.values], 0)
    )
    finite = finite.drop(["2nd"]).append_column("2nd", finite["2nd"].cast(pa.float64()))
    with DATABASES[dialect](finite) as run:

        @settings(max_examples=15)
        @given(cards)
        def agrees(card):
            assert [total for (total,) in run(card.to_sql(dialect))] == card.points(finite).tolist()

        agrees()


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "mysql"])
def test_reasons_in_sql_agree_on_every_row(dialect):
    card, wording = Card.parse(WRITTEN), {"fee": "It's 100% too dear"}
    rng = np.random.default_rng(0)
    people = pd.DataFrame({name: rng.choice(PEOPLE[name], 60) for name in PEOPLE})
    table = pa.table(
        {name: [None if v != v else v for v in people[name].tolist()] for name in people}
    )
    query = card.reasons_to_sql("t", ["place"], 3, wording, dialect)
    with DATABASES[dialect](table) as run:
        found = run("reason_1, reason_2, reason_3", f"({query}) AS reasons")
    assert [list(filter(None, row)) for row in found] == card.reasons(people, 3, wording)


@settings(max_examples=20)
@given(cards)
def test_points_in_python_agree_on_every_row(card):
    module = {}
    exec(card.to_python(), module)
    assert list(map(module["score"], ROWS.to_pylist())) == card.points(ROWS).tolist()


def test_a_card_written_by_hand():
    card = Card.parse(WRITTEN)
    assert card.points(PEOPLE).tolist() == [17, 7, -5, -4]
    assert Card.parse(str(card)) == card
    assert card.rule(7).predict(PEOPLE).tolist() == ["bad", "bad", "good", "good"]
    assert card.to_frame("polars").row(1) == ("tenure", "6 to < 17", 4)
    with pytest.raises(EvohullError, match="risks are unknown"):
        card.risk(PEOPLE)


def test_reasons_go_by_points_above_the_columns_best_band():
    card = Card.parse(WRITTEN)
    assert card.reasons(PEOPLE, 3) == [
        ["contract = 'Monthly'", "tenure < 6", "support != TRUE, given autopay"],
        [
            "autopay != TRUE, given support",
            "6 <= tenure < 17",
            "contract IN ('One year', 'Two | year')",
        ],
        [],
        ["tenure IS MISSING"],
    ]


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.lists(st.sampled_from(TESTS), min_size=1, max_size=2), POINTS),
        min_size=1,
        max_size=6,
    )
)
def test_reasons_are_ranked_by_what_the_best_value_would_take_off(terms):
    card = Card.parse("\n".join(f"{' AND '.join(tests)}: {points}" for tests, points in terms))
    grid = pd.DataFrame(product(range(3), range(3), "xyz"), columns=["a", "b", "c"])
    grid["points"] = card.points(grid)
    falls = {
        name: grid.points - grid.groupby([c for c in "abc" if c != name]).points.transform("min")
        for name in card.columns
    }
    expected = [
        sorted((name for name in falls if falls[name][row]), key=lambda name: -falls[name][row])
        for row in grid.index
    ]
    assert card.reasons(grid, 3, {name: name for name in card.columns}) == expected


def test_wording_comes_from_a_table_by_column_or_by_reason(tmp_path):
    (path := tmp_path / "words.csv").write_text(
        "Reason;Words\nTenure;Short history\ntenure IS MISSING;No history\n"
    )
    reasons = Card.parse(WRITTEN).reasons(PEOPLE, 2, path)
    assert (reasons[0][1], reasons[3]) == ("Short history", ["No history"])
    with pytest.raises(EvohullError, match="Did you mean 'tenure'"):
        Card.parse(WRITTEN).reasons(PEOPLE, 2, {"tenor": "x"})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a < 6: +7 | 7 to < 17: +4 | >= 17: 0", "starting where"),
        ("a < 6: +7 | 6 to < 17: +4", "must rise"),
        ("a < 6: +7 | 6 to < 3: +4 | >= 3: 0", "must rise"),
        ("a <= 6: +7 | > 6: 0", "starts with < or >="),
        ("a 'x': 1 | 'x', 'y': 2", "twice"),
        ("a 'x': 1 | y: 2", "single quotes"),
        ("a < 6: +0.5 | >= 6: 0", "whole numbers"),
        ("a < 6: 1 | >= 6: 0 | other: 2", "mix ranges"),
        ("a 'x': 1\na 'y': 2", "two lines"),
        ("ALWAYS: +5", "every row"),
        ("a is big", "Cannot read the card's line"),
    ],
)
def test_mistakes_in_a_card_are_named(text, complaint):
    with pytest.raises(EvohullError, match=complaint):
        Card.parse(text)


def test_a_checklist_with_points_is_explained_by_its_weightiest_parts():
    rule = Rule.parse("AT LEAST 5 POINTS OF (a > 0: +1, b > 0: +6, points > 0: -2)")
    rows = {"a": [1, 1], "b": [1, 0], "points": [0, 0]}
    assert rule.explain(rows) == [["b > 0", "points <= 0"], ["b <= 0"]]


@pytest.mark.parametrize(
    ("bands", "n_tests", "if_missing"),
    [
        ("x < 3: +4 | 3 to < 6: +1 | >= 6: 0 | missing: +1", 2, 1),
        ("x < 3: +4 | 3 to < 6: +1 | >= 6: 0 | missing: +2", 3, 2),
        ("x 'a': +4 | 'b': +1 | other: 0 | missing: +4", 2, 4),
    ],
)
def test_a_gap_with_the_points_of_a_band_takes_no_test_of_its_own(bands, n_tests, if_missing):
    card = Card.parse(bands)
    assert (card.n_tests, card.points_one({"x": None})) == (n_tests, if_missing)
