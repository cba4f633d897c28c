"""A rule: a condition, the two labels it chooses between, and what is known of its rates."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np

from evohull.arrays import AnyArray, Flags, TableLike
from evohull.errors import EvohullError
from evohull.roc.rates import Rates, Source
from evohull.rules import text
from evohull.rules.conditions import Condition, count_tests, negate, tests_in
from evohull.rules.evaluate import Evaluator
from evohull.rules.python import to_python
from evohull.rules.simplify import simplify
from evohull.table.column import Kind
from evohull.table.labels import Label
from evohull.table.table import Table


@dataclass(frozen=True)
class Rule:
    """A yes-or-no decision over a table's columns. The printed rule is the whole model.

    >>> rule = Rule.parse("IF x0 > 3 AND x0 > 5 THEN 'fraud' ELSE 'ok'").simplify()
    >>> print(rule)
    IF x0 > 5 THEN 'fraud' ELSE 'ok'
    >>> rule.predict([[7.0], [4.0], [float("nan")]]).tolist()
    ['fraud', 'ok', 'ok']
    """

    condition: Condition
    positive: Label = 1
    negative: Label = 0
    # From least to most trustworthy: training rows, an estimate, calibration rows.
    evidence: tuple[Rates, ...] = field(default=(), compare=False)
    # The fitted table's columns, in the order that data without column names must follow.
    kinds: Mapping[str, Kind] = field(default_factory=dict, compare=False)
    # Shown beside the evidence, and never used to choose.
    held_out: Rates | None = field(default=None, compare=False)

    @classmethod
    def parse(cls, text: str) -> "Rule":
        """Read a printed rule, or a bare condition, which gets the labels 1 and 0."""
        from evohull.rules.parse import parse_rule

        return cls(*parse_rule(text))

    def flags(self, X: TableLike) -> Flags:
        """True for each row that the rule calls positive."""
        return Evaluator(Table.of(X, list(self.kinds))).holds(self.condition)

    def predict(self, X: TableLike) -> AnyArray:
        """The label of each row. Columns are found by name."""
        return np.array([self.negative, self.positive]).take(self.flags(X).view(np.uint8))

    def explain(self, X: TableLike) -> list[list[str]]:
        """For each row, the tests that decided it, worded so that they are true of the row."""
        reasons = Evaluator(Table.of(X, list(self.kinds))).reasons(self.condition)
        wording = {test: text.one_line(test) for test in set().union(*reasons)}
        return [[wording[test] for test in tests] for tests in reasons]

    def simplify(self) -> "Rule":
        """A rule with no more tests that decides every possible row the same way."""
        return replace(self, condition=simplify(self.condition))

    def to_sql(self, dialect: str = "duckdb") -> str:
        """A Boolean expression, never NULL, that is true for a positive row."""
        from evohull.rules.sql import to_sql

        return to_sql(self.condition, self.kinds, dialect)

    def to_python(self, name: str = "predict") -> str:
        """The source of a function from a mapping of one row's values to its label."""
        return to_python(self.condition, self.positive, self.negative, name)

    @cached_property
    def n_tests(self) -> int:
        """Comparisons of one column, as printed. A set counts once for every four values."""
        return count_tests(self.condition)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the rule reads."""
        return tuple(dict.fromkeys(test.column for test in tests_in(self.condition)))

    @property
    def rates(self) -> Rates:
        """The best knowledge of how the rule does. Its `source` says which rows that is from."""
        if not self.evidence:
            raise EvohullError("This rule was not fitted, so its rates are unknown.")
        return self.evidence[-1]

    @property
    def views(self) -> list[Rates]:
        """The rates that it is chosen by, then those on held-out rows if there are any."""
        return [self.rates] if self.held_out is None else [self.rates, self.held_out]

    def rates_from(self, source: Source | str) -> Rates | None:
        return next((rates for rates in self.evidence if rates.source == source), None)

    @property
    def fpr(self) -> float:
        return self.rates.fpr

    @property
    def tpr(self) -> float:
        return self.rates.tpr

    def summary(self) -> dict[str, Any]:
        """The rule and its rates as one row of plain values."""
        row = {"tests": self.n_tests, **self.rates.summary()}
        for prefix, rates in (("training", self.evidence[0]), ("held_out", self.held_out)):
            if rates is not None:
                row |= {f"{prefix}_fpr": rates.fpr, f"{prefix}_recall": rates.tpr}
        return {**row, "rule": str(self)}

    def __str__(self) -> str:
        condition = text.lines(self.condition, "   ")
        outcome = f"THEN {_label(self.positive)} ELSE {_label(self.negative)}"
        gap = " " if len(condition) < 50 else "\n"
        return f"IF {condition}{gap}{outcome}"

    def _repr_html_(self) -> str:
        caption = f"<small>{self.rates}</small>" if self.evidence else ""
        return f"<pre>{escape(str(self))}</pre>{caption}"

    def __repr__(self) -> str:
        rates = f", {self.rates}" if self.evidence else ""
        return f"<Rule {text.one_line(self.condition)} -> {self.positive!r}{rates}>"


def flagging(given: Rule | str, positive: Label, negative: Label) -> Rule:
    """A user's rule, worded with a model's labels. One that names them the other way is negated."""
    rule = Rule.parse(given) if isinstance(given, str) else given
    # The labels 1 and 0 are what a bare condition gets, so they may just mean yes and no.
    is_bare = (rule.positive, rule.negative) == (1, 0) and not re.match(r"(?i)\s*if\b", str(given))
    is_reversed = not is_bare and (rule.positive, rule.negative) == (negative, positive)
    return Rule(negate(rule.condition) if is_reversed else rule.condition, positive, negative)


def _label(label: Label) -> str:
    # A float keeps its point, so that it reads back as a float.
    return repr(label) if isinstance(label, float) else text.literal(label)
