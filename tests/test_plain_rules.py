"""Fitted rules waste nothing: one spelling, no repeats, ranges, and no test without evidence."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from samples import bells, payments

from evohull import EvohullError, HullClassifier, Rule, ScorecardClassifier
from evohull.roc.choice import Choice
from evohull.rules import conditions
from evohull.rules.checklists import plainest_checklist
from evohull.rules.conditions import Among, AtLeast, Compare, Points
from evohull.rules.evaluate import Evaluator
from evohull.rules.ordering import in_order
from evohull.table.table import as_table

ROWS = strategies.awkward_rows()


def quick(**options):
    return HullClassifier(max_evaluations=8000, **options)


def checklists_in(condition):
    is_vote = isinstance(condition, AtLeast) and not (condition.is_and or condition.is_or)
    if is_vote or isinstance(condition, Points):
        yield condition
    for part in conditions.parts_of(condition):
        yield from checklists_in(part)


def every_test(model):
    return {t for rule in model.menu_.rules for t in conditions.tests_in(rule.condition)}


def test_a_weighted_concept_is_found_with_points_and_no_repeats():
    X = np.random.default_rng(0).random((1500, 8)) < 0.5
    model = HullClassifier(teacher=None).fit(X, X[:, :6] @ [3, 2, 2, 1, 1, 1] >= 6)
    rule = model.choose(cost_fn=1)
    assert (rule.rates_from("training rows").fpr, rule.n_tests) == (0, 6)
    assert rule.condition.points == (3, 2, 2, 1, 1, 1)


def test_no_checklist_repeats_a_test():
    X, y = bells(500, n_columns=6)
    X = np.c_[X, np.random.default_rng(1).random(500) < 0.15 + 0.6 * y]
    found = [c for rule in quick().fit(X, y).menu_.rules for c in checklists_in(rule.condition)]
    assert len(found) > 10
    assert {max(Counter(conditions.tests_in(c)).values()) for c in found} == {1}


@pytest.mark.parametrize("learner", [quick(), ScorecardClassifier()])
def test_a_column_of_two_values_is_always_tested_for_one_of_them(learner):
    rng = np.random.default_rng(0)
    y = rng.random(900) < 0.3
    flags = rng.random((900, 3)) < np.where(y, 0.7, 0.3)[:, None]
    X = pd.DataFrame(
        {
            "late": np.where(flags[:, 0], "Yes", "No"),
            "insured": np.where(flags[:, 1], 0, 1),
            "owner": np.where(rng.random(900) < 0.1, None, np.where(flags[:, 2], "no", "yes")),
        }
    )
    tests = {test for test in every_test(learner.fit(X, y)) if conditions.values_in(test)}
    assert {test.column for test in tests} == set(X)
    assert all(isinstance(t, Among) and not t.negated and len(t.values) == 1 for t in tests)


def test_a_monotone_column_of_two_values_keeps_its_threshold_for_the_values_to_come():
    X = {"arrears": [0, 0, 1, 1]}
    model = quick(monotone={"arrears": 1}).fit(X, [0, 1, 0, 1], counts=[900, 50, 50, 200])
    assert model.choose(cost_fn=1).flags({"arrears": [0, 1, 2]}).tolist() == [False, True, True]


def test_a_special_code_earns_its_range():
    months = np.random.default_rng(0).choice([-9, -8, -7, *range(40)], 1500)
    rule = quick().fit({"months": months}, (months == -8) | ((months >= 0) & (months < 12)))
    condition = rule.choose(cost_fn=1).condition
    assert isinstance(condition, AtLeast)
    assert [part.n_tests for part in map(Rule, condition.parts)] == [2, 2]
    assert str(Rule(condition)).startswith("IF -8 <= months < -7 OR ")


@pytest.mark.parametrize("teacher", ["auto", None])
def test_a_rising_risk_gives_no_equality_and_no_column_that_pulls_both_ways(teacher):
    odd = total = 0
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.integers(7, size=(900, 4)), columns=list("abcd"))
        y = X.sum(axis=1) + rng.normal(0, 4, 900) > 14
        for rule in quick(teacher=teacher).fit(X, y).rules_:
            tests = list(conditions.tests_in(rule.condition))
            odd += sum(not isinstance(t, Compare) or t.operator != ">=" for t in tests)
            total += len(tests)
    assert odd <= 0.02 * total


@given(
    st.lists(st.tuples(st.integers(0, 7), st.integers(-3, 6)), min_size=1, max_size=7),
    st.integers(-2, 14),
)
def test_the_plainest_checklist_decides_as_the_given_one(terms, k):
    tests = [Among(name, (True,)) for name in "abcd"]
    parts = [*tests, *map(conditions.negate, tests)]
    table = as_table(
        dict(zip("abcd", zip(*product([False, True], repeat=4), strict=True), strict=True))
    )
    rows, terms = Evaluator(table), [(parts[place], points) for place, points in terms]
    plainest = plainest_checklist(k, terms)
    assert (rows.holds(plainest) == (rows.total(terms) >= k)).all()
    assert max(Counter(conditions.tests_in(plainest)).values(), default=1) == 1


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("AT LEAST 3 OF (a > 1, a > 1, b > 1, c > 1, d > 1)", "AT LEAST 3 POINTS OF (a > 1: +2, b"),
        ("AT LEAST 4 POINTS OF (a > 1: 2, b > 1: 2, c > 1: 3)", "AT LEAST 2 OF (a > 1, b > 1, c"),
        ("AT LEAST 2 OF (a > 1, a > 1, b > 1, c > 1)", "a > 1 OR (b > 1 AND c > 1) THEN"),
        ("x < 9 AND x >= 2", "2 <= x < 9 THEN"),
        ("x >= 0 AND (x < 2 OR x >= 5) AND x < 7", "0 <= x < 2 OR 5 <= x < 7 THEN"),
        ("NOT (x < 2 OR x > 5)", "2 <= x <= 5 (or missing) THEN"),
        ("y > 1 AND x >= 2 (or missing) AND x < 9", "y > 1 AND 2 <= x < 9 THEN"),
    ],
)
def test_a_simplified_rule_prints_points_and_ranges(written, printed):
    rule = Rule.parse(written).simplify()
    assert str(rule).startswith(f"IF {printed}")
    assert Rule.parse(str(rule)) == rule


def test_a_range_must_start_from_its_low_end():
    with pytest.raises(EvohullError, match="from its low end"):
        Rule.parse("9 > x > 2")


@given(strategies.rules, st.randoms(use_true_random=False))
def test_the_order_of_parts_changes_no_row_and_does_not_depend_on_how_they_came(rule, random):
    def shuffled(condition):
        if isinstance(condition, AtLeast):
            parts = random.sample(condition.parts, len(condition.parts))
            return replace(condition, parts=tuple(map(shuffled, parts)))
        return condition

    rows = Evaluator(rule.inputs.read(ROWS))
    ordered = in_order(rule.condition, rows)
    assert (rows.holds(ordered) == rows.holds(rule.condition)).all()
    assert in_order(shuffled(rule.condition), rows) == ordered


def test_what_decides_most_rows_comes_first_with_its_columns_other_tests():
    rows = Evaluator(as_table(np.random.default_rng(0).random((2000, 3))))
    written = Rule.parse("x1 < 0.99 AND x0 >= 0.1 AND x2 >= 0.3 AND x1 >= 0.6").condition
    assert str(Rule(in_order(written, rows))).startswith("IF 0.6 <= x1 < 0.99 AND x2 >= 0.3 AND x0")


@given(strategies.rules)
def test_an_explanation_names_each_column_once(rule):
    for reasons in rule.explain(ROWS[:6]):
        columns = [Rule.parse(reason).columns for reason in reasons]
        assert len(set(columns)) == len(columns) == sum(map(len, columns))


def test_an_explanation_leads_with_the_column_of_most_points():
    rule = Rule.parse("AT LEAST 8 POINTS OF (b > 1: 3, a > 1: 2, a > 5: 2, a < 9: 1)")
    assert rule.explain({"a": [6], "b": [2]}) == [["5 < a < 9", "b > 1"]]


def test_a_number_means_one_rule_whatever_the_size_limit(fitted):
    menu = fitted[0].menu_
    small = menu.within(2)
    for row in small.summary()["rules"]:
        for limit in (None, 2):
            assert str(menu.select(Choice(rule=row["number"], max_tests=limit))) == row["rule"]
    assert [menu.numbers[rule.condition] for rule in menu.hull()] == list(
        range(1, len(menu.hull()) + 1)
    )
    large = next(rule for rule in menu.hull() if rule.n_tests > 2)
    with pytest.raises(EvohullError, match="not within max_tests"):
        menu.select(Choice(rule=menu.numbers[large.condition], max_tests=2))


def test_no_rule_on_the_menu_is_all_but_matched_by_a_smaller_one():
    rules = quick().fit(*bells(700)).menu_.proper_rules
    for rule, other in product(rules, repeat=2):
        if other.n_tests < rule.n_tests and 0.1 < rule.fpr < rule.tpr < 0.9:
            assert other.fpr > rule.fpr + 0.004 or other.tpr < rule.tpr - 0.004


def test_a_plain_concept_is_not_padded_whatever_the_seed():
    X, y = payments(1500)
    sizes = {HullClassifier(random_state=s).fit(X, y).choose(cost_fn=1).n_tests for s in range(3)}
    assert sizes in ({4}, {4, 5})
