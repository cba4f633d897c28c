"""A probability made of the verdicts of some conditions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from evohull.arrays import AnyArray, Floats, totals
from evohull.roc.hull import hull
from evohull.roc.rates import points_of
from evohull.roc.scores import logistic
from evohull.rules.conditions import Condition
from evohull.rules.evaluate import Evaluator
from evohull.rules.rule import Rule
from evohull.table.table import Table

# Added to each stretch of the hull, as a share of each class. A count would depend on the weights.
_SMOOTHING = 0.005
# Bands of scores start at these shares of the cases: deciles, and finer ones at the risky end.
_BAND_STARTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)


class ScoreBands(NamedTuple):
    """How the training cases fell among bands of the score."""

    edges: tuple[float, ...]  # between the bands, rising
    shares: tuple[float, ...]
    n_cases: float

    @classmethod
    def of(cls, scores: Floats, cases: AnyArray) -> "ScoreBands":
        values, places = np.unique(scores.round(9), return_inverse=True)
        shares = totals(places, cases) / cases.sum()
        starts = np.searchsorted(shares.cumsum() - shares / 2, _BAND_STARTS)
        starts = np.unique(starts[(starts > 0) & (starts < len(values))])
        edges = (values[starts - 1] + values[starts]) / 2
        in_bands = np.add.reduceat(shares, np.r_[0, starts]).round(6)
        return cls(tuple(edges.tolist()), tuple(in_bands.tolist()), float(cases.sum()))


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
