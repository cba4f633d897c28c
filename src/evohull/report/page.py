"""The HTML reports: one file each, which fetches nothing."""

from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix

from evohull.arrays import Floats, TableLike
from evohull.cards.menu import CardMenu
from evohull.errors import EvohullError
from evohull.estimators.voting import VotingClassifier
from evohull.labelled.rows import LabelledRows
from evohull.menus.menu import Menu
from evohull.report import picker
from evohull.report.comparisons import against_boosting, against_rule
from evohull.report.ensemble_displays import EnsembleHistoryDisplay, FrontDisplay
from evohull.report.rendering import INK, VIOLET, as_svg, render, styled
from evohull.report.rule_displays import (
    ColumnUseDisplay,
    CostCurveDisplay,
    HullDisplay,
    MenuDisplay,
    NetBenefitDisplay,
    PrecisionRecallDisplay,
    rows_for,
)
from evohull.roc.rates import points_of, wilson_interval
from evohull.rules.rule import Rule
from evohull.rules.rule_files import any_of_rules, for_schema

_CHARTS: dict[str, type[MenuDisplay]] = {
    "Precision and recall": PrecisionRecallDisplay,
    "Cost": CostCurveDisplay,
    "Net benefit": NetBenefitDisplay,
}
_RULE_CHARTS = {"Columns that the rules use": ColumnUseDisplay}
_SMALL, _LARGE = (4.4, 3.2), (5.0, 4.6)


def rule_report(
    model: Any,
    X: TableLike = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    training: tuple[TableLike, Any] | LabelledRows | None = None,
    current_rule: Rule | str | Sequence[Rule | str] | None = None,
    dialect: str = "duckdb",
    title: str = "Rules",
) -> str:
    """Write the page for a fitted rule model: a slider that picks a rule, and charts.

    Parameters
    ----------
    model : estimator
        A fitted `HullClassifier`, `ScorecardClassifier`, `CHMOGPClassifier` or `ScoreHull`.
    X : table, LabelledRows or None, default=None
        Held-out rows, to show how each rule does on them.
    y : array-like or None, default=None
        Their labels, unless `X` brings them.
    sample_weight : array-like or None, default=None
        How much each of them matters.
    training : (X, y), LabelledRows or None, default=None
        The training rows. Boosted trees are then tuned on them, and the gap to those is shown.
    current_rule : Rule, str, a sequence of them, or None, default=None
        The rules in use, to show what each new one catches and loses.
    dialect : str, default="duckdb"
        Of the SQL that is shown.
    title : str, default="Rules"
        Of the page.

    Returns
    -------
    str
        One HTML file, which fetches nothing.

    Examples
    --------
    >>> from evohull import CHMOGPClassifier
    >>> from evohull.report import rule_report
    >>> model = CHMOGPClassifier(max_evaluations=500).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
    >>> "The hull" in rule_report(model, [[0], [3], [9]], [0, 1, 1])
    True
    """
    rows = None if X is None else rows_for(model, X, y, sample_weight)
    menu: Menu = model.menu_ if rows is None else model.menu_.tested_on(rows)
    sliders = picker.sliders(menu)
    offered = {place for s in sliders for stop in s["stops"] for place in stop["rules"]}
    rules = {place: menu.rules[place] for place in sorted(offered - {None})}
    given = [current_rule] if isinstance(current_rule, Rule | str) else current_rule
    current = any_of_rules(given, menu.positive, menu.negative) if given else None
    changes, boosted, gap = {}, None, None
    if rows is not None and current is not None:
        changes = against_rule(for_schema(current, menu.schema), rules, rows)
    if rows is not None and training is not None:
        X, y = (training, None) if isinstance(training, LabelledRows) else training
        boosted, gap = against_boosting(menu, rows_for(model, X, y), rows)
    charts = _CHARTS if isinstance(menu, CardMenu) else _CHARTS | _RULE_CHARTS
    return render(
        "rules.html",
        title=title,
        menu=menu,
        card=menu.card if isinstance(menu, CardMenu) else None,
        rules=rules,
        sliders=sliders,
        size_limits=picker.size_limits(menu),
        confusion=picker.confusion,
        changes=changes,
        current_rule=current,
        dialect=dialect,
        gap=gap,
        hull=_chart(lambda ax: _draw_hull(ax, menu, rules, boosted), _LARGE),
        charts={name: _chart(display(menu).plot) for name, display in charts.items()},
    )


def ensemble_report(
    model: Any, X: TableLike = None, y: Any = None, *, title: str = "Ensemble"
) -> str:
    """Write the page for a fitted ensemble: its sizes, its members, and results by class.

    Parameters
    ----------
    model : estimator
        A fitted `MOGAECClassifier` or `EnsembleSelector`.
    X : table, LabelledRows or None, default=None
        Held-out rows, to show how it does on them.
    y : array-like or None, default=None
        Their labels, unless `X` brings them.
    title : str, default="Ensemble"
        Of the page.

    Returns
    -------
    str
        One HTML file, which fetches nothing.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from evohull import MOGAECClassifier
    >>> from evohull.report import ensemble_report
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MOGAECClassifier(n_generations=2).fit(X[::2], y[::2])
    >>> "75 held-out rows" in ensemble_report(model, X[1::2], y[1::2])
    True
    """
    if isinstance(X, LabelledRows):
        X, y = X.table, X.y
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


@singledispatch
def report_of(model: Any, held_out: LabelledRows | None, title: str, **for_rules: Any) -> str:
    """The page that suits the estimator."""
    return rule_report(model, held_out, title=title, **for_rules)


@report_of.register
def _(model: VotingClassifier, held_out: LabelledRows | None, title: str, **for_rules: Any) -> str:
    if for_rules.get("current_rule"):
        raise EvohullError("A current rule is compared with rules, not with an ensemble.")
    return ensemble_report(model, held_out, title=title)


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
