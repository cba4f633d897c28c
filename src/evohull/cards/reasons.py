"""Why a row scored as it did: the columns whose best value would take the most points off it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, nextafter
from typing import Any, NamedTuple

import numpy as np

from evohull.cards.bands import MISSING, Layout, holds_at
from evohull.cards.wording import Wording, Words
from evohull.garbage import collection_paused
from evohull.rules.conditions import (
    Among,
    AtLeast,
    Compare,
    Condition,
    Lottery,
    Missing,
    Term,
    Test,
    all_of,
    map_tests,
    negate,
    tests_in,
)
from evohull.rules.evaluate import Evaluator
from evohull.rules.inputs import Inputs
from evohull.rules.text import column_name, one_line
from evohull.table.kinds import Kind
from evohull.table.table import Table


class Cause(NamedTuple):
    """One column. A row's reason weighs its `terms`, less the lowest of the `alternatives`."""

    terms: list[Term]  # those that read the column
    alternatives: list[list[Term]]  # what they become at each value that may be a row's best
    texts: list[tuple[Condition, str]]  # the first that holds words the reason


def causes_of(
    terms: Sequence[Term], layout: Layout, inputs: Inputs, wording: Wording
) -> list[Cause]:
    texts = _texts(layout, inputs)
    known = [text for own in texts.values() for _, text in own]
    words = Words(wording, dict.fromkeys((*inputs.fields, *inputs.order)), known)
    causes = []
    for name in inputs.fields:
        own = [term for term in terms if any(test.column == name for test in tests_in(term[0]))]
        worded = [(when, words.of(name, text)) for when, text in (*texts[name], (True, name))]
        causes.append(Cause(own, _alternatives(name, own, inputs), worded))
    return causes


@collection_paused()
def top_reasons(causes: list[Cause], table: Table, count: int) -> list[list[str]]:
    """For each cleaned row. Of columns with equal points, the one higher on the card goes first."""
    texts = np.array([text for cause in causes for _, text in cause.texts], dtype=object)
    reasons: list[list[str]] = []
    for _, block in table.blocks():
        evaluator, first = Evaluator(block), 0
        points = np.zeros((block.n_rows, len(causes)), dtype=np.int64)
        places = np.zeros_like(points)
        for column, (terms, alternatives, worded) in enumerate(causes):
            best = np.min(list(map(evaluator.total, alternatives)), axis=0)
            points[:, column] = evaluator.total(terms) - best
            places[:, column] = first + np.argmax([evaluator.holds(w) for w, _ in worded], axis=0)
            first += len(worded)
        order = np.argsort(-points, axis=1, kind="stable")[:, :count]
        ranked = texts[np.take_along_axis(places, order, axis=1)]
        lengths = (points > 0).sum(axis=1).tolist()
        reasons += (row[:length].tolist() for row, length in zip(ranked, lengths, strict=True))
    return reasons


def _alternatives(name: str, terms: list[Term], inputs: Inputs) -> list[list[Term]]:
    """The terms with the column set to each of its values, but for values that are never best."""
    kept: list[Counter[Condition]] = []
    for value in _values(name, inputs):

        def decided(test: Test, value: Any = value) -> Condition:
            is_own = test.column == name and not isinstance(test, Lottery)
            return holds_at(test, value) if is_own else test  # type: ignore[arg-type]

        left: Counter[Condition] = Counter()
        for part, points in terms:
            left[map_tests(part, decided)] += points
        del left[False]
        if not any(other <= left for other in kept):
            kept = [*(other for other in kept if not left <= other), left]
    return [list(left.items()) for left in kept]


def _values(name: str, inputs: Inputs) -> list[Any]:
    """One for each way in which a present value can meet the column's tests."""
    field, named = inputs.fields[name], sorted(inputs.named[name], key=str)
    if field.kind is Kind.BOOLEAN:
        return [False, True]
    if field.values and set(field.values) <= set(named):
        return named
    is_number = field.kind is Kind.NUMBER
    return [None, *named, *(nextafter(v, inf) for v in named if is_number and isinstance(v, float))]


def _texts(layout: Layout, inputs: Inputs) -> dict[str, list[tuple[Condition, str]]]:
    """By column: what can be said against a row. Its band comes first, then the weightiest pair."""
    texts: dict[str, list[tuple[Condition, str]]] = defaultdict(list)
    for name, bands in layout.bands.items():
        fewest = min(band.points for band in bands if band.label != MISSING)
        for band in (band for band in bands if band.points > fewest):
            texts[name] += ((way, one_line(way)) for way in _ways(band.condition, inputs))
    for part, points in sorted(layout.others, key=lambda term: -abs(term[1])):
        pieces = part.parts if isinstance(part, AtLeast) and part.is_and else (part,)
        for piece in pieces:
            names = _columns(piece)
            others = " and ".join(column_name(n) for n in _columns(part) if n not in names)
            given = f", given {others}" * bool(others)
            for way in _ways(piece if points > 0 else negate(piece), inputs):
                when = all_of(way, *(p for p in pieces if p is not piece and points > 0))
                for name in names:
                    texts[name].append((when, one_line(way) + given))
    return texts


def _columns(condition: Condition) -> list[str]:
    return list(dict.fromkeys(test.column for test in tests_in(condition)))


def _ways(condition: Condition, inputs: Inputs) -> Iterator[Condition]:
    """In which it can hold. A reason says what a row has, and not what it lacks or might have."""
    if not isinstance(condition, Compare | Among):
        yield condition
        return
    name = condition.column
    if isinstance(condition, Among) and condition.negated:
        others = (value for value in inputs.fields[name].values if value not in condition.values)
        yield from (Among(name, (value,)) for value in others)
    yield replace(condition, or_missing=False)
    if condition.or_missing:
        yield Missing(name)
