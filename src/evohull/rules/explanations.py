"""Which tests decide a row, in words that are true of it: one phrase for each column."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import assert_never

import numpy as np

from evohull.arrays import Flags
from evohull.rules.conditions import (
    Among,
    AtLeast,
    Compare,
    Condition,
    If,
    Lottery,
    Missing,
    Points,
    Test,
    all_of,
    opposite,
)
from evohull.rules.evaluate import Evaluator
from evohull.rules.simplify import simplify
from evohull.rules.text import one_line
from evohull.table.table import Table


def explanations(condition: Condition, table: Table) -> list[list[str]]:
    """For each cleaned row, what settles its outcome, from the weightiest column down."""
    found = _Reasons(Evaluator(table))
    found.add(condition, np.ones(table.n_rows, dtype=bool), 1)
    if not found.rows:
        return [[] for _ in range(table.n_rows)]
    reasons, applies = list(found.rows), np.array(list(found.rows.values()))
    patterns = np.ascontiguousarray(np.packbits(applies, axis=0).T)
    keys = patterns.view(f"V{patterns.shape[1]}").ravel()
    _, examples, places = np.unique(keys, return_index=True, return_inverse=True)
    phrase = cache(lambda tests: one_line(simplify(all_of(*tests))))
    worded = [
        list(map(phrase, _by_column([reasons[i] for i in np.flatnonzero(applies[:, row])])))
        for row in examples.tolist()
    ]
    return [worded[place].copy() for place in places.tolist()]


def _by_column(reasons: list[tuple[Test, float]]) -> list[tuple[Test, ...]]:
    tests: dict[str, list[Test]] = defaultdict(list)
    shares: dict[str, float] = defaultdict(float)
    for test, share in reasons:
        tests[test.column].append(test)
        shares[test.column] += share
    return [tuple(tests[name]) for name in sorted(tests, key=lambda name: -round(shares[name], 9))]


class _Reasons:
    """`rows` says where each test, with its share of the decision, is among the reasons."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._holds = evaluator.holds
        self.rows: dict[tuple[Test, float], Flags] = {}

    def add(self, condition: Condition, rows: Flags, share: float) -> None:
        match condition:
            case bool():
                pass
            case AtLeast(k, parts):
                self._add_deciding_parts(Points(k, parts, (1,) * len(parts)), rows, share)
            case Points():
                self._add_deciding_parts(condition.without_negatives(), rows, share)
            case If(question, then, otherwise):
                asked = self._holds(question)
                self.add(question, rows, share / 2)
                self.add(then, rows & asked, share / 2)
                self.add(otherwise, rows & ~asked, share / 2)
            case Compare() | Among() | Missing() | Lottery():
                outcome, is_missing = map(self._holds, (condition, Missing(condition.column)))
                for test, passing in (
                    (Missing(condition.column), is_missing),
                    (_if_present(condition), outcome & ~is_missing),
                    (_if_present(opposite(condition)), ~outcome & ~is_missing),
                ):
                    self.rows[test, share] = self.rows.get((test, share), False) | rows & passing
            case _:
                assert_never(condition)

    def _add_deciding_parts(self, checklist: Points, rows: Flags, share: float) -> None:
        """Those that agree with the outcome, from the most points down, until they settle it."""
        outcome = self._holds(checklist)
        needed = np.where(outcome, checklist.k, sum(checklist.points) - checklist.k + 1)
        terms = zip(checklist.parts, checklist.points, strict=True)
        for part, points in sorted(terms, key=lambda term: -term[1]):
            decisive = rows & (needed > 0) & (self._holds(part) == outcome)
            needed -= points * decisive
            self.add(part, decisive, share * points / checklist.k)


def _if_present(test: Test) -> Test:
    return replace(test, or_missing=False) if isinstance(test, Compare | Among) else test
