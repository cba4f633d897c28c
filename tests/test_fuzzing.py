"""Damaged text or files are read, and then work in every form, or give our own error."""

import json
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import payments

from evohull import Card, EvohullError, Policy, evaluate, load, read_rules

X, Y = payments(40)
CARD = """POINTS FOR 'fraud' AGAINST 'ok'
amount   < 100: 0 | 100 to < 900.5: +2 | >= 900.5: +7 | missing: +1
country  'NA': +3 | 'DE', 'NO': +1 | other: 0
opened   < DATE '2024-01-01': 0 | >= DATE '2024-01-01': +1
is_new = TRUE AND age < 30: -2
WITH '-999' AS MISSING
"""
POLICY = """IF AT LEAST 3 POINTS OF (amount > 9: +2, is_new = TRUE: +1, age < 30 (or missing): +1)
THEN 'block'
ELSE IF AT LEAST 2 POINTS THEN 'review'
ELSE IF country IN ('NA', 'DE') AND NOT 20 <= age < 40 THEN 'watch'
ELSE 'pass'
"""
RULES = """# in production
large: amount >= 900 AND country = 'NA'
young: IF AT LEAST 2 OF (is_new = TRUE, age < 30, age IS MISSING) THEN 'fraud' ELSE 'ok'
opened >= DATE '2024-06-01'  # recent
"""
JUNK = [
    "",
    "\n",
    "\x00",
    "(",
    ")",
    "'",
    '"',
    "|",
    ":",
    "-",
    "1e999",
    "9" * 30,
    "0",
    "1.5",
    "nan",
    "é",
]
pytestmark = pytest.mark.filterwarnings("ignore")


@st.composite
def damaged(draw, text):
    """With a few words replaced by junk, or by words from any of the three texts."""
    words = re.findall(r"\w+|\s+|.", text)
    others = st.sampled_from(JUNK) | st.sampled_from(re.findall(r"\w+|\S+", CARD + POLICY + RULES))
    for place in draw(st.lists(st.integers(0, len(words) - 1), min_size=1, max_size=3)):
        words[place] = draw(others)
    return "".join(words)


def exports_work(decision):
    decision.to_sql("postgres", table="t")
    exec(decision.to_python(), {})


def test_the_undamaged_texts_are_read(tmp_path):
    (tmp_path / "rules.txt").write_text(RULES)
    assert len(read_rules(tmp_path / "rules.txt")) == len(Policy.parse(POLICY).tiers) == 3
    assert Card.parse(CARD).points(X).max() > 7


@settings(max_examples=400)
@given(damaged(CARD))
def test_a_damaged_card(text):
    try:
        card = Card.parse(text)
    except EvohullError:
        return
    again = Card.parse(str(card))
    with suppress(EvohullError):
        exports_work(card)
        assert len(card.reasons(X)) == len(X)
        assert (again.points(X) == card.points(X)).all()


@settings(max_examples=400)
@given(damaged(POLICY))
def test_a_damaged_policy(text):
    try:
        policy = Policy.parse(text)
    except EvohullError:
        return
    assert Policy.parse(str(policy)) == policy
    with suppress(EvohullError):
        exports_work(policy)
        assert set(policy.predict(X)) <= set(policy.actions)


@settings(max_examples=300)
@given(damaged(RULES))
def test_a_damaged_file_of_rules(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "rules.txt").write_text(text, encoding="utf-8")
    with suppress(EvohullError):
        assert str(evaluate(read_rules(path), X, Y))


@settings(max_examples=200)
@given(st.randoms(use_true_random=False), st.sampled_from([*JUNK, None, -1, 2, 1e308, [], {}, [0]]))
def test_a_damaged_policy_file(tmp_path_factory, random, junk):
    holder = document = json.loads((Path(__file__).parent / "stored/policy-2.json").read_text())
    key = "model" if random.random() < 0.7 else random.choice(list(holder))
    while isinstance(holder[key], dict | list) and holder[key]:
        holder = holder[key]
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[key] = junk
    (path := tmp_path_factory.getbasetemp() / "policy.json").write_text(json.dumps(document))
    with suppress(EvohullError):
        policy = load(path)
        exports_work(policy)
        assert policy.describe()
        assert str(evaluate(policy, X, Y))
