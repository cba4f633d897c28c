"""Random rules over awkward columns, and rows at and beside their thresholds."""

import math
from datetime import date, datetime, time

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from evohull import Rule
from evohull.rules.conditions import (
    Among,
    Compare,
    Missing,
    at_least,
    if_else,
    negate,
    points_of_at_least,
)
from evohull.table.formats import Format
from evohull.table.kinds import Kind
from evohull.table.schema import Field, Schema

NUMBERS = [0.002, 0.0021, 1.9, 0.1 + 0.2, 3.0, -7.5, 16777217.0, 1e12, 1e-7, 1e22]
TEXTS = [
    "O'Neil",
    "o'neil",
    "O'Neil ",
    "<b>",
    "=1+1",
    "NA",
    "größe",
    "grösse",
    "a\\b",
    "x\ny",
    "%s",
    "",
]
PADDED = ["O'Neil ", "\to'neil\xa0", "e\u0301", "?", " ", "", "unseen"]
DAYS = [date(2024, 2, 29), date(2024, 3, 1), date(1969, 12, 31)]
_BESIDE = [math.nextafter(x, way) for x in NUMBERS for way in (-math.inf, math.inf)]

# Each column's kind, Arrow type, values in rules, and further values in rows.
COLUMNS = {
    "txn amount": (Kind.NUMBER, pa.float64(), NUMBERS, [*_BESIDE, math.nan]),
    "2nd": (Kind.NUMBER, pa.float32(), [1.9, 0.1, 3.0, float(np.float32(1.9))], [math.nan]),
    "order": (Kind.NUMBER, pa.int64(), [16777217.0, 16777216.5, 3.0], [16777216, 16777218]),
    "größe": (Kind.TEXT, pa.string(), TEXTS, ["unseen"]),
    'say "IF" `x`': (Kind.TEXT, pa.string(), ["O'Neil", "o'neil", "é", "NA"], PADDED),
    "time": (Kind.TIME, pa.time64("us"), [time(0), time(9, 5), time(18, 30, 15)], [time(9, 4, 59)]),
    "select": (Kind.BOOLEAN, pa.bool_(), [True, False], []),
    "date": (
        Kind.DATE,
        pa.timestamp("us"),
        DAYS,
        [datetime(2024, 2, 29, 0, 0, 1), datetime(2024, 2, 28, 23, 59)],
    ),
}
# Text is tried both ways: cleaned, and verbatim as in a model from format 1.
SCHEMA = Schema.in_order(
    Field(name, kind, Format(verbatim=name == "größe")) for name, (kind, *_) in COLUMNS.items()
)


def awkward_rows(n_rows=400):
    rng = np.random.default_rng(0)
    columns = {}
    for name, (kind, arrow_type, named, others) in COLUMNS.items():
        if kind is Kind.DATE:
            named = [datetime(day.year, day.month, day.day) for day in named]
        elif arrow_type == pa.int64():
            named = list(map(int, named))
        pool = [*named, *others, None]
        columns[name] = pa.array(
            [pool[i] for i in rng.integers(len(pool), size=n_rows)], arrow_type
        )
    return pa.table(columns)


@st.composite
def tests(draw, names=tuple(COLUMNS)):
    name = draw(st.sampled_from(names))
    kind, _, named, _ = COLUMNS[name]
    form = draw(st.sampled_from(["compare", "compare", "among", "among", "missing"]))
    if form == "missing":
        return Missing(name, draw(st.booleans()))
    if form == "compare" and kind.is_ordered:
        operator = draw(st.sampled_from(["<", "<=", ">", ">="]))
        return Compare(name, operator, draw(st.sampled_from(named)), draw(st.booleans()))
    values = tuple(sorted(draw(st.sets(st.sampled_from(named), min_size=1, max_size=5))))
    return Among(name, values, draw(st.booleans()), draw(st.booleans()))


POINTS = st.integers(-4, 9).filter(bool)


def _joined(parts):
    return st.one_of(
        st.builds(negate, parts),
        st.builds(
            points_of_at_least,
            st.integers(-2, 6),
            st.lists(st.tuples(parts, POINTS), min_size=2, max_size=4),
        ),
        st.builds(if_else, parts, parts, parts | st.booleans()),
        st.lists(parts, min_size=2, max_size=4).flatmap(
            lambda some: st.integers(1, len(some)).map(lambda k: at_least(k, some))
        ),
    )


def rules_over(names):
    conditions = st.recursive(tests(names), _joined, max_leaves=12)
    return st.builds(lambda condition: Rule(condition, "O'K", "<no>", schema=SCHEMA), conditions)


rules = rules_over(tuple(COLUMNS))
conditions = rules.map(lambda rule: rule.condition)
