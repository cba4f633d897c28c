from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st

from evohull import EvohullError, Rule, read_rules
from evohull.rules.conditions import negate
from evohull.rules.text import KEYWORDS
from evohull.table.table import as_table

ROWS = as_table(strategies.awkward_rows())


@given(strategies.rules)
def test_printing_and_parsing_give_back_the_rule(rule):
    assert Rule.parse(str(rule)) == rule
    assert (Rule.parse(str(rule)).flags(ROWS) == rule.flags(ROWS)).all()


@settings(max_examples=400)
@given(strategies.rules)
def test_simplifying_changes_no_row_and_adds_no_test(rule):
    simpler = rule.simplify()
    assert (simpler.flags(ROWS) == rule.flags(ROWS)).all()
    assert simpler.n_tests <= rule.n_tests


@given(strategies.conditions)
def test_a_negation_holds_on_exactly_the_other_rows(condition):
    both = (Rule(c, schema=strategies.SCHEMA).flags(ROWS) for c in (condition, negate(condition)))
    assert np.logical_xor(*both).all()


@settings(max_examples=25)
@given(strategies.rules)
def test_a_rows_reasons_are_true_of_it_and_settle_the_outcome(rule):
    flags = rule.flags(ROWS)
    for row, reasons in enumerate(rule.explain(ROWS)[:4]):
        parsed = Rule.parse(" AND ".join(["ALWAYS", *reasons]))
        alike = replace(parsed, schema=rule.schema).flags(ROWS)
        assert alike[row]
        assert (flags[alike] == flags[row]).all()


@pytest.mark.parametrize(
    ("written", "simplest"),
    [
        ("x > 3 AND x > 5", "x > 5"),
        ("x > 3 OR x > 5", "x > 3"),
        ("x > 5 AND x < 3", "NEVER"),
        ("x > 3 OR NOT x > 3", "ALWAYS"),
        ("x > 3 OR x <= 3", "x IS NOT MISSING"),  # false where x is missing
        ("(IF a > 1 THEN b > 2 ELSE b > 2)", "b > 2"),
        ("(IF a > 1 THEN a > 0 ELSE b > 2)", "a > 1 OR b > 2"),
        ("c = 'a' OR c = 'b'", "c IN ('a', 'b')"),
        ("a > 1 AND b > 1 OR a > 1 AND c > 1", "a > 1 AND (b > 1 OR c > 1)"),
        ("a > 1 OR a > 1 AND b > 1", "a > 1"),
        ("a > 2 AND AT LEAST 2 OF (a > 1, b > 1, c > 1)", "a > 2 AND (b > 1 OR c > 1)"),
    ],
)
def test_simplest_forms(written, simplest):
    assert Rule.parse(written).simplify() == Rule.parse(simplest)


def test_missing_and_unseen_values_take_the_printed_branch():
    X = pd.DataFrame({"x": [5, 1, None], "c": ["a", "new", None]})
    expected = {
        "x > 3": [1, 0, 0],
        "x <= 3": [0, 1, 0],
        "not x > 3": [0, 1, 1],
        "c != 'a'": [0, 1, 0],
        "c = 'a' (or missing)": [1, 0, 1],
        "x is null": [0, 0, 1],
        "x BETWEEN 1 AND 4": [0, 1, 0],
    }
    assert {text: Rule.parse(text).predict(X).tolist() for text in expected} == expected


def test_columns_go_by_name():
    X = pd.DataFrame({"spare": ["u", "v"], "b": [0, 9], "a": [9, 0]})
    assert Rule.parse("IF a > 1 THEN 3 ELSE 11").predict(X).tolist() == [3, 11]


def test_a_set_counts_once_for_every_four_values():
    assert Rule.parse("c IN (1, 2, 3, 4) AND d IN (1, 2, 3, 4, 5) AND e > 1").n_tests == 4


@pytest.mark.parametrize("labels", [(True, False), (-1, 1), (1.0, 0.0), ("it's", "")])
def test_labels_keep_their_type_through_text(labels):
    parsed = Rule.parse(str(Rule(True, *labels)))
    assert repr((parsed.positive, parsed.negative)) == repr(labels)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("amuont > 3", "Did you mean 'amount'"),
        ("amount = 'a'", "should hold text"),
        ("amount > 'a'", "needs a number"),
        ("amount >", "ends too early"),
        ("amount > 3 3", "line 1, column 12"),
        ("AT LEAST 3 OF (amount > 1)", "from 1 to 1"),
        ("(" * 10_000 + "amount > 3" + ")" * 10_000, "nested more than"),
        ("NOT " * 10_000 + "amount > 3", "nested more than"),
        ("amount > 1 OR " * 100_000 + "ALWAYS", "longer than"),
    ],
    ids=range(9),
)
def test_mistakes_are_named(text, complaint):
    with pytest.raises(EvohullError, match=complaint):
        Rule.parse(text).predict(pd.DataFrame({"amount": [1.0]}))


@pytest.mark.parametrize("name", ["time", "with", "as", "number", "unit"])
def test_the_words_of_clauses_can_still_name_columns(name):
    rule = Rule.parse(f"{name} > 3 WITH {name} AS NUMBER (unit 'kg')")
    assert rule.flags({name: ["5 kg", "2kg"]}).tolist() == [True, False]
    assert Rule.parse(str(rule)) == rule


def test_the_order_of_tests_does_not_change_how_a_column_is_read():
    X = np.array([["1"], ["2"], ["nan"]])
    for text in ("x0 IS MISSING OR x0 = '1'", "x0 = '1' OR x0 IS MISSING"):
        assert Rule.parse(text).flags(X).tolist() == [True, False, False]


def test_a_rule_that_names_a_blank_or_padded_text_takes_the_column_as_it_is():
    X = {"c": ["?", " a", "a", None]}
    assert Rule.parse("c IN ('?', ' a')").flags(X).tolist() == [True, True, False, False]
    assert Rule.parse("c = 'a' (or missing)").flags(X).all()


def test_a_file_of_rules_takes_printed_ones_and_names_the_faulty_one(tmp_path, fitted):
    printed = [str(rule) for rule in fitted[0].rules_]
    (tmp_path / "r.txt").write_text("\n".join(["-- now", "a > 1", "", *printed]), "utf-8-sig")
    assert read_rules(tmp_path / "r.txt") == [Rule.parse("a > 1"), *fitted[0].rules_]
    (tmp_path / "r.txt").write_text("a > 1\nb >> 2\n")
    with pytest.raises(EvohullError, match="In rule 2"):
        read_rules(tmp_path / "r.txt")


PIECES = [
    *"()',\"<>=-.",
    *sorted(KEYWORDS),
    *("WITH", "AS", "TIME", "NUMBER", "unit", "last_year"),
    "1e999",
    "x",
    "2",
]


@settings(max_examples=600)
@given(
    strategies.rules,
    st.lists(
        st.tuples(
            st.floats(0, 1), st.integers(0, 6), st.sampled_from(PIECES) | st.text(max_size=2)
        ),
        max_size=3,
    ),
)
def test_damaged_text_gives_a_rule_or_our_own_error(rule, edits):
    text = str(rule)
    for share, n_cut, piece in edits:
        at = int(share * len(text))
        text = f"{text[:at]} {piece} {text[at + n_cut :]}"
    try:
        parsed = Rule.parse(text)
        assert Rule.parse(str(parsed)) == parsed
        assert np.array_equal(parsed.simplify().flags(ROWS), parsed.flags(ROWS))
    except EvohullError as error:
        assert str(error)
