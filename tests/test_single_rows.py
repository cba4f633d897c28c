"""One row from a mapping gives what a table of it would."""

import pickle

import pytest
from hypothesis import given
from samples import payments
from strategies import awkward_rows, rules

from evohull import EvohullError, Policy, Rule, ScorecardClassifier

ROWS = awkward_rows(100)


@given(rules)
def test_a_rule_and_a_policy_agree_with_predict(rule):
    for decision in (rule, Policy({"stop": rule})):
        assert list(map(decision.predict_one, ROWS.to_pylist())) == decision.predict(ROWS).tolist()


def test_a_card_agrees_on_any_scale_and_still_pickles():
    X, y = payments(600)
    card, rows = ScorecardClassifier(teacher=None).fit(X, y).card_, X.to_dict("records")
    for own in (card, card.scaled()):
        assert list(map(own.points_one, rows)) == own.points(X).tolist()
        assert list(map(own.risk_one, rows)) == pytest.approx(own.risk(X))
        assert pickle.loads(pickle.dumps(own)).points_one(rows[0]) == own.points_one(rows[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"amount": "lots"}, "Column 'amount' holds 'lots', which is not a number"),
        ({"amount": [950]}, "Column 'amount' has type"),
        ({"country": "na"}, "has 'na' where the model has 'NA'"),
        ({"country": 7}, "Column 'country' should hold text"),
    ],
)
def test_a_bad_value_is_refused_as_in_a_table(fitted, change, message):
    model, X, _ = fitted
    rule = Rule(Rule.parse("amount >= 900 AND country = 'NA'").condition, schema=model.menu_.schema)
    for _ in range(2):
        with pytest.raises(EvohullError, match=message):
            rule.predict_one(X.iloc[0].to_dict() | change)


def test_a_missing_key_is_named():
    with pytest.raises(EvohullError, match=r"no column 'amount'.*amuont"):
        Rule.parse("amount >= 900").predict_one({"amuont": 5})
