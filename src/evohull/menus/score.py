"""A probability made of the verdicts of some conditions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from evohull.arrays import Floats
from evohull.roc.hull import hull
from evohull.roc.rates import points_of
from evohull.roc.scores import logistic
from evohull.rules.conditions import Condition
from evohull.rules.evaluate import Evaluator
from evohull.rules.rule import Rule
from evohull.table.table import Table

# Added to each stretch of the hull, as a share of each class. A count would depend on the weights.
_SMOOTHING = 0.005


class Scoring(Protocol):
    @property
    def conditions(self) -> Iterable[Condition]: ...

    def probability(self, table: Table) -> Floats:
        """That each cleaned row is positive."""


@dataclass(frozen=True)
class Score:
    """The log-odds of a positive: `intercept`, plus the points of each condition that holds."""

    intercept: float
    points: tuple[tuple[Condition, float], ...]

    @classmethod
    def of_hull(cls, rules: Sequence[Rule]) -> "Score":
        """Give each stretch of the hull its own smoothed odds, as if the rules were nested."""
        corners = [rules[place] for place in hull(*points_of([rule.rates for rule in rules]).T)]
        prevalence = rules[0].rates.prevalence
        run, rise = np.diff([(0, 0), *((rule.fpr, rule.tpr) for rule in corners), (1, 1)], axis=0).T
        log_odds = np.log((rise + _SMOOTHING) / (run + _SMOOTHING) * prevalence / (1 - prevalence))
        steps = zip(corners, (-np.diff(log_odds)).tolist(), strict=True)
        return cls(float(log_odds[-1]), tuple((rule.condition, step) for rule, step in steps))

    @property
    def conditions(self) -> list[Condition]:
        return [condition for condition, _ in self.points]

    def probability(self, table: Table) -> Floats:
        return logistic(self.log_odds(table))

    def log_odds(self, table: Table) -> Floats:
        log_odds = np.full(table.n_rows, self.intercept)
        for rows, block in table.blocks():
            evaluator = Evaluator(block)
            for condition, points in self.points:
                log_odds[rows] += points * evaluator.holds(condition)
        return log_odds
