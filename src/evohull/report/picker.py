"""What the page's controls need: the rules on offer, in the order that `choose` prefers them."""

import warnings
from contextlib import suppress
from typing import Any, NamedTuple

from evohull.errors import EvohullError, naming_command_line_options, option
from evohull.menus.menu import Menu
from evohull.roc.choice import Choice, Goal
from evohull.roc.hull import front
from evohull.roc.rates import points_of
from evohull.rules.rule import Rule

_BUDGETS = [0.001, 0.002, 0.003, 0.005, 0.0075, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1]
_BUDGETS += [0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9]
_FLOORS = [
    0.01,
    0.02,
    0.05,
    0.1,
    0.2,
    0.3,
    0.4,
    0.5,
    0.6,
    0.7,
    0.75,
    0.8,
    0.85,
    0.9,
    0.95,
    0.98,
    0.99,
]
_COSTS = [0.01, 0.05, 0.1, 0.2, 0.5, 1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 2000]
# For each way of choosing: its title, the slider's stops, and the value to open on.
_MODES: dict[str, tuple[str, list[float], float]] = {
    "max_fpr": ("False-positive rate, at most", _BUDGETS, 0.05),
    "min_recall": ("Recall, at least", _FLOORS, 0.8),
    "min_precision": ("Precision, at least", _FLOORS, 0.7),
    "max_alert_rate": ("Share of cases flagged, at most", _BUDGETS, 0.1),
    "cost_fn": ("Cost of a miss, in false alarms", _COSTS, 1),
}
_SIZE_LIMITS = (8, 4, 2)
_MOST_OFFERED = 300
_SET_BY_CONTROLS = {"prevalence", "max_tests", "max_cost"}


class Picker(NamedTuple):
    menu: Menu
    rules: dict[str, Rule]  # by their names on the page
    size_limits: list[int]
    choice: Choice  # that the page opens on
    opening: str  # the name of its rule
    is_thinned: bool  # so that a budget may give another rule here than `choose` does

    @classmethod
    def of(cls, menu: Menu, asked: Choice) -> "Picker":
        asked.refuse({"tiers"}, "this page. Give a policy's evaluation to evaluation_report")
        menu = menu.within(max_cost=asked.max_cost)
        largest = 0 if menu.is_nested else max(rule.added.n_tests for rule in menu.rules)
        limits = {*_SIZE_LIMITS, asked.max_tests or largest}
        size_limits = sorted((limit for limit in limits if limit < largest), reverse=True)
        choice = asked if asked.asked - {"max_tests", "max_cost"} else _reachable(menu, asked)
        with warnings.catch_warnings(action="ignore"):
            opening = menu.chosen(choice)
        useful = _useful(menu, size_limits)
        offered = {*useful[:: 1 + len(useful) // _MOST_OFFERED], opening.condition}
        offered |= {rule.condition for rule in (*menu.hull(), menu.floor, menu.flag_all)}
        rules = {
            f"rule-{menu.numbers[r.condition]}": r for r in menu.rules if r.condition in offered
        }
        name = f"rule-{menu.numbers.get(opening.condition, 'mix')}"
        return cls(
            menu, rules | {name: opening}, size_limits, choice, name, len(useful) >= _MOST_OFFERED
        )

    @property
    def modes(self) -> dict[str, str]:
        """Their titles. A choice that the controls cannot show is one more."""
        rates = self.menu.flag_all.rates
        titles = {name: title for name, (title, _, _) in _MODES.items()}
        if rates.weighted and not rates.by_case:
            del titles["max_alert_rate"]
        return titles | ({"given": "As it was asked for"} if self.mode == "given" else {})

    @property
    def mode(self) -> str:
        name, *others = self.choice.asked - _SET_BY_CONTROLS
        return name if name in _MODES and not others else "given"

    @property
    def options(self) -> str:
        """Of the opening choice, for the command line."""
        return options_of(self.choice, self.choice.asked)

    def data(self, command: str, weight: str) -> dict[str, Any]:
        """For the script. `command` is what comes before the choosing options."""
        choice, rates = self.choice, self.menu.flag_all.rates
        names = [name for name in self.rules if name != "rule-mix"]

        def in_order(mode: str) -> list[str]:
            goal = Goal(**{mode: 1})
            useful = [name for name in names if self.rules[name].tpr > 0]
            by_loss = sorted(useful, key=lambda name: goal.loss(self.rules[name].rates))
            return names if goal.has_costs else by_loss

        return {
            "modes": {
                name: {"stops": stops, "start": start, "rules": in_order(name)}
                for name, (_, stops, start) in _MODES.items()
                if name in self.modes
            },
            "rules": {
                name: {
                    "tests": rule.added.n_tests,
                    "trivial": not rule.n_tests,
                    "shares": rule.rates.shares.tolist(),
                }
                for name, rule in self.rules.items()
            },
            "prevalences": [rates.prevalence, (rates.by_case or rates).prevalence],
            "opening": {
                "by": self.mode,
                "value": getattr(choice, self.mode, None),
                "prevalence": choice.prevalence,
                "tests": choice.max_tests if choice.max_tests in self.size_limits else None,
            },
            "given": {"rule": self.opening, "options": self.options},
            "command": command,
            "byWeight": f" by {weight}" if rates.weighted else "",
            "always": options_of(choice, choice.asked & {"max_cost"}),
            "byNumber": self.is_thinned,
        }


def options_of(choice: Choice, names: set[str]) -> str:
    with naming_command_line_options():
        return " ".join(option(name, getattr(choice, name)) for name in sorted(names))


def _useful(menu: Menu, size_limits: list[int]) -> list[Any]:
    """The conditions that some budget picks. With weights, an alert budget may pick any."""
    if menu.flag_all.rates.weighted:
        return [rule.condition for rule in menu.rules]
    menus = [menu, *map(menu.within, size_limits)]
    fronts = (
        own.rules[i] for own in menus for i in front(*points_of(r.rates for r in own.rules).T)
    )
    return list(dict.fromkeys(rule.condition for rule in fronts))


def _reachable(menu: Menu, limits: Choice) -> Choice:
    """The budget nearest to the usual one that gives a rule with tests, if there is such a rule."""
    _, stops, start = _MODES["max_fpr"]
    shared = {name: getattr(limits, name) for name in limits.asked}
    for budget in sorted(stops, key=lambda stop: (stop < start, abs(stop - start))):
        with suppress(EvohullError), warnings.catch_warnings(action="ignore"):
            if menu.chosen(choice := Choice(max_fpr=budget, **shared)).n_tests:
                return choice
    return Choice(cost_fn=1, **shared)
