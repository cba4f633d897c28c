"""Plots of a menu of rules.

Rules are always picked by the model's own estimates. Held-out rows only show how the picks do.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from textwrap import fill
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evohull.arrays import Floats, TableLike
from evohull.errors import EvohullError
from evohull.evaluation.evaluate import evaluate_rules
from evohull.evaluation.result import Evaluation
from evohull.menus.menu import Menu
from evohull.report.display import Display, in_percent, legend_below
from evohull.report.rendering import FAINT, MUTED, ORANGE, TEAL
from evohull.roc.cost import TRIVIAL, chosen_rates, costs
from evohull.roc.hull import front
from evohull.roc.rates import Rates, Source, points_of
from evohull.rules.rule import Rule

_COLOURS = {
    Source.TRAINING: MUTED,
    Source.ESTIMATE: TEAL,
    Source.CALIBRATION: TEAL,
    Source.HELD_OUT: ORANGE,
    Source.GIVEN: ORANGE,
}
_MOST_COLUMNS = 12
_LABEL_WIDTH = 26
_RARE = 0.05  # of positives, below which the useful rules crowd the left edge


class MenuDisplay(Display):
    def __init__(self, menu: Menu) -> None:
        self.menu = menu

    @classmethod
    def from_estimator(
        cls, model: Any, X: TableLike = None, y: Any = None, *, ax: Axes | None = None
    ) -> Self:
        """Plot a fitted rule model and, given rows that it has not seen, how it does on them.

        Parameters
        ----------
        model : estimator
            A fitted `HullClassifier`, `ScorecardClassifier`, `CHMOGPClassifier` or `ScoreHull`.
        X : table, LabelledRows or None, default=None
            Held-out rows.
        y : array-like or None, default=None
            Their labels, unless `X` brings them.
        ax : Axes or None, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        Display
            Drawn, with its axes as `ax_` and its figure as `figure_`.

        Examples
        --------
        >>> from evohull import CHMOGPClassifier
        >>> from evohull.report import HullDisplay
        >>> model = CHMOGPClassifier(max_evaluations=200).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
        >>> HullDisplay.from_estimator(model, [[0], [9]], [0, 1]).ax_.lines[-1].get_label()
        'Held-out rows'
        """
        if not hasattr(model, "menu_"):
            raise EvohullError(f"This plot needs a fitted rule model, not {type(model).__name__}.")
        if X is None:
            return cls(model.menu_).plot(ax)
        rules = {str(place): rule for place, rule in enumerate(model.menu_.rules)}
        result = evaluate_rules(model, rules, X, y)
        return cls(with_results(model.menu_, rules, result, Source.HELD_OUT)).plot(ax)

    @property
    def _by_weight(self) -> str:
        return f", by {weight_name(self.menu)}" * self.menu.flag_all.rates.weighted


def weight_name(menu: Menu) -> str:
    return menu.origin.weight.name if menu.origin and menu.origin.weight else "weight"


def with_results(menu: Menu, rules: dict[str, Rule], result: Evaluation, source: Source) -> Menu:
    """Those of the menu's `rules` that were evaluated, with their rates there as held-out ones."""
    known = {rule.condition: result.rates_of(name, source) for name, rule in rules.items()}
    measured = (replace(r, held_out=known[r.condition]) for r in menu.rules if r.condition in known)
    return replace(menu, rules=tuple(measured))


def _series(
    rules: list[Rule], with_training: bool = False
) -> list[tuple[list[Rates], dict[str, Any]]]:
    """The rules' rates from each set of rows, with the style to draw them in."""
    by_source: dict[Source, list[Rates]] = defaultdict(list)
    for rule in rules:
        for rates in dict.fromkeys([rule.evidence[0]] * with_training + rule.views):
            by_source[rates.source].append(rates)
    return [
        (series, {"color": _COLOURS[source], "label": source.capitalize()})
        for source, series in by_source.items()
    ]


class HullDisplay(MenuDisplay):
    """The hull's rules in ROC space.

    Parameters
    ----------
    menu : Menu
        A fitted model's `menu_`.

    Examples
    --------
    >>> from evohull import CHMOGPClassifier
    >>> from evohull.report import HullDisplay
    >>> model = CHMOGPClassifier(max_evaluations=200).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> HullDisplay.from_estimator(model).ax_.get_ylabel()
    'Recall'
    """

    def _draw(self, ax: Axes) -> None:
        ax.plot(*[np.linspace(0, 1, 200) ** 3] * 2, color=FAINT, linestyle=":")
        for rates, style in _series(self.menu.hull(), with_training=True):
            path = np.insert(TRIVIAL, 1, points_of(rates), axis=0)
            width = 1 if rates[0].source is Source.TRAINING else 1.8
            ax.plot(*path.T, marker="o", markersize=2 * width, linewidth=width, **style)
        ax.set(xlabel=f"False-positive rate{self._by_weight}", ylabel=f"Recall{self._by_weight}")
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        legend_below(ax)
        in_percent(ax)
        if self.menu.flag_all.rates.prevalence < _RARE:
            ax.set_xscale("symlog", linthresh=0.001, linscale=0.5)
            ax.set(xlabel=f"{ax.get_xlabel()}, on a log scale", xlim=(-1e-4, 1.2))
            ax.set_xticks([0, 0.001, 0.01, 0.1, 1], ["0%", "0.1%", "1%", "10%", "100%"])


class PrecisionRecallDisplay(MenuDisplay):
    """Precision against recall, of the rules that no other beats on both rates.

    Parameters
    ----------
    menu : Menu
        A fitted model's `menu_`.

    Examples
    --------
    >>> from evohull import CHMOGPClassifier
    >>> from evohull.report import PrecisionRecallDisplay
    >>> model = CHMOGPClassifier(max_evaluations=200).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> PrecisionRecallDisplay.from_estimator(model).ax_.get_ylabel()
    'Precision'
    """

    def _draw(self, ax: Axes) -> None:
        rules = self.menu.rules
        best = [rules[place] for place in front(*points_of([rule.rates for rule in rules]).T)]
        for rates, style in _series(best):
            points = [(point.tpr, point.precision) for point in rates if point.alert_rate]
            ax.plot(*np.reshape(points, (-1, 2)).T, marker="o", markersize=2.5, **style)
        ax.set(xlabel=f"Recall{self._by_weight}", ylabel=f"Precision{self._by_weight}")
        ax.set(xlim=(-0.02, 1.02), ylim=(0, 1.03))
        legend_below(ax)
        in_percent(ax)


class CostCurveDisplay(MenuDisplay):
    """The cost c·FNR + (1 - c)·FPR of the rule chosen for each c.

    Parameters
    ----------
    menu : Menu
        A fitted model's `menu_`.

    Examples
    --------
    >>> from evohull import CHMOGPClassifier
    >>> from evohull.report import CostCurveDisplay
    >>> model = CHMOGPClassifier(max_evaluations=200).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> CostCurveDisplay.from_estimator(model).ax_.get_ylabel()
    'Expected cost'
    """

    def _draw(self, ax: Axes) -> None:
        weights = np.linspace(0, 1, 101)
        ax.plot(weights, np.minimum(weights, 1 - weights), ":", color=MUTED, label="No rule")
        for rates, style in _series(list(self.menu.rules)):
            ax.plot(weights, costs(_picked(self.menu, rates, weights), weights).diagonal(), **style)
        ax.set(
            xlabel="Weight of the miss rate",
            ylabel=f"Expected cost{self._by_weight}",
            ylim=(0, 0.65),
        )
        legend_below(ax)
        in_percent(ax)


class NetBenefitDisplay(MenuDisplay):
    """Decision curves: true positives per row, less false ones at the odds of each threshold.

    Parameters
    ----------
    menu : Menu
        A fitted model's `menu_`.

    Examples
    --------
    >>> from evohull import CHMOGPClassifier
    >>> from evohull.report import NetBenefitDisplay
    >>> model = CHMOGPClassifier(max_evaluations=200).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> NetBenefitDisplay.from_estimator(model).ax_.get_ylabel()
    'Net benefit per row'
    """

    def _draw(self, ax: Axes) -> None:
        thresholds = np.linspace(0.005, 0.95, 120)
        odds, prevalence = thresholds / (1 - thresholds), self.menu.flag_all.rates.prevalence
        weights = prevalence / (prevalence + odds * (1 - prevalence))
        ax.plot(
            thresholds, prevalence - odds * (1 - prevalence), ":", color=MUTED, label="Flag all"
        )
        for rates, style in _series(list(self.menu.rules)):
            fpr, tpr = _picked(self.menu, rates, weights).T
            ax.plot(thresholds, prevalence * tpr - odds * (1 - prevalence) * fpr, **style)
        unit = f"unit of {weight_name(self.menu)}" if self._by_weight else "row"
        ax.set(xlabel="Risk at which acting pays", ylabel=f"Net benefit per {unit}")
        ax.set_ylim(-0.1 * prevalence, 1.3 * prevalence)
        legend_below(ax)
        in_percent(ax)


class ColumnUseDisplay(MenuDisplay):
    """How many of the hull's rules read each column.

    Parameters
    ----------
    menu : Menu
        A fitted model's `menu_`.

    Examples
    --------
    >>> from evohull import CHMOGPClassifier
    >>> from evohull.report import ColumnUseDisplay
    >>> model = CHMOGPClassifier(max_evaluations=200).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> ColumnUseDisplay.from_estimator(model).ax_.get_xlabel()
    'Rules that use it, of 1'
    """

    @property
    def bars(self) -> tuple[dict[str, float], list[int]]:
        """Each column's label with its place, in lines of text; and its count. No name is cut."""
        names = (name for rule in self.menu.hull() for name in rule.columns)
        uses, places, top = Counter(names).most_common(_MOST_COLUMNS), {}, 0.0
        for name, _ in uses:
            label = fill(name, _LABEL_WIDTH, drop_whitespace=False)
            height = label.count("\n") + 1.4
            places[label], top = top + height / 2, top + height
        return places, [count for _, count in uses]

    def _draw(self, ax: Axes) -> None:
        rules = self.menu.hull()
        places, counts = self.bars
        ax.barh(list(places.values()), counts, color=TEAL, height=0.8)
        ax.set_yticks(list(places.values()), list(places), parse_math=False)
        ax.set(xlabel=f"Rules that use it, of {len(rules)}")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.invert_yaxis()


def _picked(menu: Menu, rates: list[Rates], weights: Floats) -> Floats:
    return chosen_rates(points_of([rule.rates for rule in menu.rules]), points_of(rates), weights)
