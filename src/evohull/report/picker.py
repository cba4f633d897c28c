"""What the report's slider needs: the rule that `choose` gives at each stop, and its details."""

import warnings
from contextlib import suppress
from typing import Any

from evohull.cards.menu import CardMenu
from evohull.errors import EvohullError
from evohull.menus.menu import Menu
from evohull.roc.choice import Goal
from evohull.roc.rates import Rates

_BUDGETS = [0.001, 0.002, 0.003, 0.005, 0.0075, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1]
_BUDGETS += [0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5]
_FLOORS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.98, 0.99]
_COSTS = [0.1, 0.2, 0.5, 1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500]
# For each way of choosing: its title, its stops, and the stop to open on.
_MODES: dict[str, tuple[str, list[float], float]] = {
    "max_fpr": ("False-positive rate, at most", _BUDGETS, 0.05),
    "min_recall": ("Recall, at least", _FLOORS, 0.8),
    "min_precision": ("Precision, at least", _FLOORS, 0.7),
    "max_alert_rate": ("Share of rows flagged, at most", _BUDGETS, 0.1),
    "cost_fn": ("Cost of a miss, in false alarms", _COSTS, 1),
}
_SIZE_LIMITS = (8, 4, 2)


def sliders(menu: Menu) -> list[dict[str, Any]]:
    """Each stop lists, for each size limit, the place in the menu of the rule chosen, or None."""
    places = {id(rule): place for place, rule in enumerate(menu.rules)}

    def chosen(name: str, value: float, limit: int | None) -> int | None:
        with suppress(EvohullError), warnings.catch_warnings(action="ignore"):
            return places[id(menu.within(limit).choose(Goal(**{name: value})))]
        return None

    return [
        {
            "option": "--" + name.replace("_", "-"),
            "title": title,
            "start": stops.index(start),
            "stops": [
                {
                    "value": f"{value:g}",
                    "label": f"{value:g}×" if name == "cost_fn" else f"{100 * value:g}%",
                    "rules": [chosen(name, value, limit) for limit in size_limits(menu)],
                }
                for value in stops
            ],
        }
        for name, (title, stops, start) in _MODES.items()
    ]


def size_limits(menu: Menu) -> list[int | None]:
    if isinstance(menu, CardMenu):  # every cut-off has all of the card's tests
        return [None]
    return [None, *(limit for limit in _SIZE_LIMITS if limit < menu.rules[-1].n_tests)]


def confusion(rates: Rates) -> dict[str, tuple[float, tuple[float, float], float]]:
    """Each cell's share of its class, with a 95% interval, and its rows."""
    cells = {}
    for flagged, passed, share, (low, high), n in (
        ("caught", "missed", rates.tpr, rates.tpr_interval(), rates.positives),
        ("false_alarms", "cleared", rates.fpr, rates.fpr_interval(), rates.negatives),
    ):
        cells[flagged] = share, (low, high), share * n
        cells[passed] = 1 - share, (1 - high, 1 - low), (1 - share) * n
    return cells
