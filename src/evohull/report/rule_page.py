"""The page for a menu of rules or a card: one file, which fetches nothing."""

import shlex
from dataclasses import fields, replace
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from evohull.arrays import Floats, TableLike
from evohull.cards.menu import CardMenu
from evohull.evaluation.evaluate import evaluate
from evohull.evaluation.measurement import CURRENT
from evohull.evaluation.result import Evaluation
from evohull.evaluation.subject import subject_of
from evohull.evaluation.text.cells import Section
from evohull.evaluation.text.drift import drift
from evohull.evaluation.text.score import score
from evohull.evaluation.text.sections import Sections
from evohull.labelled.rows import LabelledRows, labelled_rows
from evohull.menus.menu import Menu
from evohull.report.calibration_display import CalibrationDisplay
from evohull.report.display import legend_below
from evohull.report.picker import Picker
from evohull.report.provenance import Provenance
from evohull.report.rendering import INK, VIOLET, chart, render
from evohull.report.rule_displays import (
    ColumnUseDisplay,
    CostCurveDisplay,
    HullDisplay,
    NetBenefitDisplay,
    PrecisionRecallDisplay,
    weight_name,
    with_results,
)
from evohull.roc.choice import Choice
from evohull.roc.rates import Rates, Source, points_of
from evohull.roc.rates_text import added_cells, rates_cells
from evohull.rules.rule import Rule, as_written

_MOST_GROUP_LINES = 5000  # for all the rules together. Past that, only the opening rule has them
_LINE_INCHES = 0.16


def rule_report(
    model: Any,
    X: TableLike = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    training: tuple[TableLike, Any] | LabelledRows | None = None,
    current_rule: Any = None,
    dialect: str = "duckdb",
    title: str = "Rules",
    command: str | None = None,
    **options: Any,
) -> str:
    """Write the page for a fitted rule model: controls that pick a rule, its results, and charts.

    Parameters
    ----------
    model : estimator
        A fitted `HullClassifier`, `ScorecardClassifier`, `CHMOGPClassifier` or `ScoreHull`.
    X : table, LabelledRows, path or None, default=None
        Rows to show each rule's results on. They are called held-out if `training` is given.
    y : array-like, str or None, default=None
        Their labels, as for `evaluate`.
    sample_weight : array-like, str or None, default=None
        How much each of them matters.
    training : (X, y), LabelledRows or None, default=None
        The training rows. Boosted trees are then tuned on them, and the gap to those is shown.
    current_rule : Rule, str, a sequence of them, or None, default=None
        The rules in use, to show what each new one catches and loses.
    dialect : str, default="duckdb"
        Of the SQL that is shown.
    title : str, default="Rules"
        Of the page.
    command : str or None, default=None
        What repeats the work, for the page of provenance.
    **options
        Those of `choose`, for the rule to open on; and any other of `evaluate`, such as `by`.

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
    choice = Choice(**{f.name: options.pop(f.name) for f in fields(Choice) if f.name in options})
    picker, result, held_out = Picker.of(model.menu_, choice), None, None
    subject = replace(subject_of(model, choice), others=picker.rules)

    def rows_of(X: TableLike, y: Any, weights: Any = None) -> LabelledRows:
        features = subject.features(X) if subject.features else X
        return labelled_rows(features, y, weights, names=picker.menu.schema.order)

    if training is not None and not isinstance(training, LabelledRows):
        training = rows_of(*training)
    if X is not None:
        result = evaluate(subject, X, y, sample_weight, against=current_rule or None, **options)
        if training and not (result.file or isinstance(y, str)):
            held_out = rows_of(X, y, sample_weight)
    source = Source.HELD_OUT if training else Source.GIVEN
    page = RulePage(picker, result, source, Provenance.of(model, training, command))
    return page.render(title, dialect, held_out=held_out)


class RulePage(NamedTuple):
    picker: Picker
    result: Evaluation | None  # of the picker's rules, among others
    source: Source  # what to call its rows
    provenance: Provenance

    def render(
        self, title: str, dialect: str, options: str = "", held_out: LabelledRows | None = None
    ) -> str:
        """`options` belong in every command. `held_out` are the result's rows, for boosting."""
        picker, result, menu = self.picker, self.result, self.picker.menu
        if result:
            menu = with_results(menu, picker.rules, result, self.source)
        boosted = gap = None
        if held_out and self.provenance.training and menu.flag_all.held_out:
            from evohull.report.boosting_gap import against_boosting  # which loads the search

            boosted, gap = against_boosting(menu, self.provenance.training, held_out)
        file, weight = self.provenance.model_file, weight_name(menu)
        words = (
            shlex.quote(file.name) if file else "MODEL",
            options,
            f"--dialect {shlex.quote(dialect)}",
        )
        return render(
            "rules.html",
            title=title,
            picker=picker,
            card=menu.card if isinstance(menu, CardMenu) else None,
            weight=weight,
            stated={
                name: _stated(rule, bool(result), weight) for name, rule in picker.rules.items()
            },
            dialect=dialect,
            command=" ".join(filter(None, ("evohull export", *words))),
            gap=gap,
            hull=self._hull(menu, boosted),
            charts=self._charts(menu),
            provenance=list(self.provenance.entries(result, self.source)),
            **self._results(),
        )

    def _results(self) -> dict[str, Any]:
        if self.result is None:
            return {"source": None, "measured": None, "drift": None, "score": None}
        tables, picker = self.result.tables, self.picker
        sections, current = Sections(tables, self.source), tables.measured.current
        has_room = len(tables.groups) * len(picker.rules) <= _MOST_GROUP_LINES
        return {
            "source": self.source,
            "about_the_rows": sections.about_the_rows,
            "measured": {
                name: list(sections.of_rule(name, with_groups=has_room or name == picker.opening))
                for name in picker.rules
            },
            "current_rule": current and as_written(current),
            "score": list(score(tables, self.source)),
            "drift": list(drift(tables, self.source)),
        }

    def _hull(self, menu: Menu, boosted: Floats | None) -> str:
        def draw(ax: Axes) -> None:
            HullDisplay(menu).plot(ax)
            if boosted is not None:
                ax.plot(*boosted.T, "--", color=VIOLET, linewidth=1, label="Boosted trees")
            if current := self._rates_of(CURRENT):
                label = f"Current rule, {self.source}"
                ax.plot(current.fpr, current.tpr, "D", color=INK, label=label, gid="current")
            legend_below(ax)
            for name, rule in self.picker.rules.items():
                seen = self._rates_of(name) if self.result else rule.held_out
                style = {"markersize": 9, "fillstyle": "none", "clip_on": False, "in_layout": False}
                points = points_of([rule.rates, seen or rule.rates])
                ax.plot(*points.T, "o-", color=INK, gid=f"mark-{name}", **style)  # type: ignore[arg-type]

        svg = chart(draw, (5.0, 4.8)).replace('<g id="mark-', '<g style="display: none" id="mark-')
        return svg.replace(
            f'style="display: none" id="mark-{self.picker.opening}"',
            f'id="mark-{self.picker.opening}"',
        )

    def _rates_of(self, name: str) -> Rates | None:
        if self.result is None or (name == CURRENT and not self.result.tables.measured.current):
            return None
        return self.result.rates_of(name, self.source)

    def _charts(self, menu: Menu) -> dict[str, str]:
        charts = {}
        if self.result and (calibration := CalibrationDisplay(self.result, self.source)).bands:
            charts["Calibration"] = chart(calibration.plot)
        charts["Precision and recall"] = chart(PrecisionRecallDisplay(menu).plot)
        charts["Cost"] = chart(CostCurveDisplay(menu).plot)
        charts["Net benefit"] = chart(NetBenefitDisplay(menu).plot)
        if not menu.is_nested:
            display = ColumnUseDisplay(menu)
            height = 1.2 + _LINE_INCHES * max(display.bars[0].values(), default=0)
            charts["Columns that the rules use"] = chart(display.plot, (4.4, max(height, 3.6)))
        return charts


def _stated(rule: Rule, has_result: bool, weight: str) -> list[Section]:
    """What the model itself knows of the rule."""
    views = [rule.rates] if has_result else rule.views
    sections = [Section("What it was chosen by", rates_cells(views))]
    if rule.kept and rule.added.condition:
        sections.append(
            Section("Beyond the kept rules", added_cells(views, rule.kept.views[: len(views)]))
        )
    for row in (row for section in sections for row in section.rows):
        row[0] = row[0].replace("by weight", f"by {weight}")
    return sections
