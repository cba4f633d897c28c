"""The HTML reports: one file each, which fetches nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix

from evohull.arrays import Floats, TableLike
from evohull.baselines.libraries import fit_boosting
from evohull.report import picker
from evohull.report.ensemble_displays import EnsembleHistoryDisplay, FrontDisplay
from evohull.report.rendering import INK, VIOLET, as_svg, render, styled
from evohull.report.rule_displays import (
    ColumnUseDisplay,
    CostCurveDisplay,
    HullDisplay,
    NetBenefitDisplay,
    PrecisionRecallDisplay,
)
from evohull.roc.hull import curve_area
from evohull.roc.rates import points_of, wilson_interval
from evohull.roc.scores import curve
from evohull.rules.menu import Menu
from evohull.rules.rule import Rule, flagging

_CHARTS = {
    "Precision and recall": PrecisionRecallDisplay,
    "Cost": CostCurveDisplay,
    "Net benefit": NetBenefitDisplay,
    "Columns that the rules use": ColumnUseDisplay,
}
_SMALL, _LARGE = (4.4, 3.2), (5.0, 4.6)


def rule_report(
    model: Any,
    X: TableLike = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    training: tuple[TableLike, Any] | None = None,
    current_rule: Rule | str | None = None,
    dialect: str = "duckdb",
    title: str = "Rules",
) -> str:
    """The page for a fitted rule model, with how it does on the held-out rows `X` and `y`.

    Given the `training` rows, it also fits boosted trees and shows the gap to them.
    """
    menu: Menu = model.menu_ if X is None else model.menu_.tested_on(X, y, sample_weight)
    sliders = picker.sliders(menu)
    offered = {place for s in sliders for stop in s["stops"] for place in stop["rules"]}
    rules = {place: menu.rules[place] for place in sorted(offered - {None})}
    changes, boosted, gap = {}, None, None
    if X is not None:
        table, is_positive = menu.labelled(X, y)
        if current_rule is not None:
            before = flagging(current_rule, menu.rules[0].positive, menu.rules[0].negative).flags(
                table
            )
            changes = {
                p: picker.changes(r.flags(table), before, is_positive) for p, r in rules.items()
            }
        if training is not None:
            weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
            scores = fit_boosting(*menu.labelled(*training), seed=0).score(table)
            boosted = curve(scores, is_positive, weights)[1]
            gap = _gap(menu, curve(menu.score.probability(table), is_positive, weights)[1], boosted)
    return render(
        "rules.html",
        title=title,
        menu=menu,
        rules=rules,
        sliders=sliders,
        size_limits=picker.size_limits(menu),
        confusion=picker.confusion,
        changes=changes,
        current_rule=current_rule,
        dialect=dialect,
        gap=gap,
        hull=_chart(lambda ax: _draw_hull(ax, menu, rules, boosted), _LARGE),
        charts={name: _chart(display(menu).plot) for name, display in _CHARTS.items()},
    )


def ensemble_report(
    model: Any, X: TableLike = None, y: Any = None, *, title: str = "Ensemble"
) -> str:
    """The page for a fitted ensemble, with how it does on the held-out rows `X` and `y`."""
    charts = {
        "Size and accuracy": _chart(lambda ax: FrontDisplay.from_estimator(model, X, y, ax=ax))
    }
    if hasattr(model, "history_"):
        for name, what in (("Accuracy by class", "class_accuracy"), ("Diversity", "entropy")):
            charts[f"{name}, while evolving"] = _chart(
                lambda ax, what=what: EnsembleHistoryDisplay.from_estimator(model, what, ax=ax)  # type: ignore[misc]
            )
    counts = None if X is None else confusion_matrix(y, model.predict(X), labels=model.classes_)
    return render(
        "ensemble.html",
        title=title,
        model=model,
        charts=charts,
        counts=counts,
        interval=wilson_interval,
    )


def _gap(menu: Menu, scored: Floats, boosted: Floats) -> dict[str, float]:
    """Areas under the ROC curve, on the held-out rows."""
    rules = points_of([rule.held_out for rule in menu.hull() if rule.held_out])
    return {
        name: curve_area(*c.T)
        for name, c in (("rules", rules), ("score", scored), ("boosted", boosted))
    }


def _draw_hull(ax: Axes, menu: Menu, rules: dict[int, Rule], boosted: Floats | None) -> None:
    if boosted is not None:
        ax.plot(
            *boosted.T,
            color=VIOLET,
            linewidth=1,
            linestyle="--",
            label="Boosted trees, held-out rows",
        )
    HullDisplay(menu).plot(ax)
    for place, rule in rules.items():
        points = points_of([rule.rates, rule.held_out or rule.rates])
        ax.plot(
            *points.T,
            "o-",
            color=INK,
            markersize=9,
            fillstyle="none",
            gid=f"mark-{place}",
            clip_on=False,
        )


def _chart(draw: Callable[[Axes], object], size: tuple[float, float] = _SMALL) -> str:
    with styled():
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.add_subplot())
        return as_svg(figure)
