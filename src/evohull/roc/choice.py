"""The operating point that best serves a budget or a pair of costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from evohull.errors import EvohullError, option
from evohull.roc.hull import hull
from evohull.roc.rates import Rates

# Each budget, and the attribute of `Rates` that it bounds.
BUDGETS = {
    "max_fpr": "fpr",
    "min_recall": "tpr",
    "min_precision": "precision",
    "max_alert_rate": "case_alert_rate",
}


@dataclass(frozen=True, kw_only=True)
class Goal:
    """Budgets that must hold, and costs to minimise. At least one of them is needed."""

    max_fpr: float | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    max_alert_rate: float | None = None
    cost_fp: float | None = None
    cost_fn: float | None = None
    prevalence: float | None = None  # of positive cases in use; by default, as in the rates' rows

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            highest = inf if name.startswith("cost") else 1
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= highest):
                kind = "a number, 0 or more" if highest > 1 else "a fraction from 0 to 1"
                raise EvohullError(f"{option(name)} must be {kind}, not {value!r}.")
        if not (self.budgets or self.has_costs):
            raise EvohullError(f"Choose by {_costs()}, or by {_budgets()}.")
        if self.cost_fp == self.cost_fn == 0 or inf in (self.cost_fp, self.cost_fn):
            raise EvohullError(f"{_costs()} must be finite, and not both 0.")

    @property
    def budgets(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in BUDGETS if getattr(self, name) is not None}

    @property
    def has_costs(self) -> bool:
        return self.cost_fp is not None or self.cost_fn is not None

    def in_use(self, rates: Rates) -> Rates:
        if self.prevalence is None:
            return rates
        if rates.by_case is None:
            return replace(rates, prevalence=self.prevalence)
        # It is of cases. Each class keeps its mean weight, which gives its share of the weight.
        weight, cases = rates.prevalence, rates.by_case.prevalence
        positive = self.prevalence * weight / cases
        negative = (1 - self.prevalence) * (1 - weight) / (1 - cases)
        by_case = replace(rates.by_case, prevalence=self.prevalence)
        return replace(rates, prevalence=positive / (positive + negative), by_case=by_case)

    def shortfall(self, rates: Rates) -> float:
        """By how much `rates` misses the budget that it misses most; 0 if it meets them all."""
        rates = self.in_use(rates)
        misses = (
            (getattr(rates, BUDGETS[name]) - bound) * (1 if name.startswith("max") else -1)
            for name, bound in self.budgets.items()
        )
        return max((miss for miss in misses if miss > 1e-12), default=0.0)

    def loss(self, rates: Rates) -> tuple[float, ...]:
        """What to minimise among the points that meet the budgets."""
        if self.has_costs:
            share = self.in_use(rates).prevalence
            per_alarm, per_miss = (1 if c is None else c for c in (self.cost_fp, self.cost_fn))
            cost = per_alarm * (1 - share) * rates.fpr + per_miss * share * (1 - rates.tpr)
            return (cost / (per_alarm + per_miss),)
        if set(self.budgets) == {"min_recall"}:
            return rates.fpr, -rates.tpr
        return -rates.tpr, rates.fpr

    def __str__(self) -> str:
        return " and ".join(option(name, float(bound)) for name, bound in self.budgets.items())


@dataclass(frozen=True, kw_only=True)
class Choice:
    """All that can be asked of a model in picking one decision from it. None is not asked."""

    max_fpr: float | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    max_alert_rate: float | None = None
    cost_fp: float | None = None
    cost_fn: float | None = None
    prevalence: float | None = None
    max_tests: int | None = None
    max_cost: float | None = None  # of the columns read
    rule: int | None = None  # by its number in the menu, from 1
    confidence: float | None = None
    mix_on: str | None = None
    max_members: int | None = None
    tiers: "Mapping[Any, Choice] | None" = None  # by action, from the first tier down
    otherwise: Any = None  # the action where no tier holds

    @property
    def asked(self) -> set[str]:
        return {name for name, value in vars(self).items() if value is not None}

    @property
    def has_budget(self) -> bool:
        return not self.asked.isdisjoint(BUDGETS)

    @property
    def goal(self) -> Goal:
        return Goal(**{field.name: getattr(self, field.name) for field in fields(Goal)})

    def refuse(self, names: set[str], holder: str) -> None:
        if misplaced := self.asked & names:
            raise EvohullError(f"{option(min(misplaced))} does not apply to {holder}.")


def best_point(points: Sequence[Rates], goal: Goal) -> int:
    """The place of the point that serves `goal` best; of equals, the first.

    Flagging nothing meets any false-alarm budget, but is never given as the answer to one.
    """
    useful = [i for i, rates in enumerate(points) if rates.tpr > 0 or not goal.budgets]
    if within := [i for i in useful if not goal.shortfall(points[i])]:
        return min(within, key=lambda i: np.round(goal.loss(points[i]), 12).tolist())
    raise EvohullError(no_rule_meets(goal, min((points[i] for i in useful), key=goal.shortfall)))


def no_rule_meets(goal: Goal, nearest: Rates) -> str:
    nearest = goal.in_use(nearest)
    reachable = " and ".join(
        option(name, _rounded_outward(getattr(nearest, BUDGETS[name]), name))
        for name in goal.budgets
    )
    return f"No rule meets {goal}. The nearest that can be met is {reachable} ({nearest.source})."


def best_mix(points: Sequence[Rates], goal: Goal) -> tuple[int, int, float]:
    """Two neighbours on the hull, and the share of rows that goes to the second.

    Deciding each row by one of two classifiers reaches every point on the line between them, so
    the mix spends the budget exactly. `points` must include (1, 1), and the hull's other end.
    """
    if len(goal.budgets) != 1 or goal.has_costs:
        raise EvohullError(f"Mixing needs exactly one of {_budgets()}, and no costs.")
    xy = [(rates.fpr, rates.tpr) for rates in points]
    fpr, tpr = np.transpose(xy)
    path = [xy.index(min(xy)), *hull(fpr, tpr, min(xy)).tolist(), xy.index((1, 1))]
    corners = [points[i] for i in path]
    is_below_first = not goal.shortfall(corners[0]) and goal.shortfall(corners[1])
    inside = path[0 if is_below_first else best_point(corners, goal)]
    step = -1 if goal.min_recall is not None else 1
    place = path.index(inside) + step
    outside = path[place] if 0 <= place < len(path) else inside
    low, high = 0.0, 1.0
    for _ in range(20):
        middle = (low + high) / 2
        meets = not goal.shortfall(mixed(points[inside], points[outside], middle))
        low, high = (middle, high) if meets else (low, middle)
    return inside, outside, int(low * 10**4) / 10**4


def mixed(first: Rates, second: Rates, share: float) -> Rates:
    return first.at(*(first.shares + share * (second.shares - first.shares)).tolist())


def _costs() -> str:
    return f"{option('cost_fp')} and {option('cost_fn')}"


def _budgets() -> str:
    return ", ".join(map(option, BUDGETS))


def _rounded_outward(value: float, budget: str) -> float:
    """Four decimals, rounded so that asking for this figure succeeds."""
    return float((np.ceil if budget.startswith("max") else np.floor)(value * 10**4) / 10**4)
