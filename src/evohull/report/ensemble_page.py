"""The page for an ensemble."""

from functools import partial
from typing import Any

from evohull.arrays import TableLike
from evohull.ensemble.voting import BY_WEIGHT, SELECTING, heading_of, suggested_size, suggestion_for
from evohull.evaluation.evaluate import evaluate
from evohull.evaluation.result import Evaluation
from evohull.evaluation.tables import WHOLE
from evohull.evaluation.text.cells import Section, by, share
from evohull.evaluation.text.sections import Sections
from evohull.labelled.rows import LabelledRows
from evohull.report.ensemble_displays import EnsembleHistoryDisplay, FrontDisplay
from evohull.report.provenance import Provenance
from evohull.report.rendering import chart, render
from evohull.roc.rates import Source

_HISTORIES = {"Accuracy by class": "class_accuracy", "Diversity": "entropy"}


def ensemble_report(
    model: Any,
    X: TableLike = None,
    y: Any = None,
    *,
    training: LabelledRows | None = None,
    title: str = "Ensemble",
    command: str | None = None,
    **options: Any,
) -> str:
    """Write the page for a fitted ensemble: its sizes, its members, and results by class.

    Parameters
    ----------
    model : estimator
        A fitted `MOGAECClassifier` or `EnsembleSelector`.
    X : table, LabelledRows, path or None, default=None
        Rows to show its results on. They are called held-out if `training` is given.
    y : array-like, str or None, default=None
        Their labels, as for `evaluate`.
    training : LabelledRows or None, default=None
        The training rows, for the page of provenance.
    title : str, default="Ensemble"
        Of the page.
    command : str or None, default=None
        What repeats the work.
    **options
        Any other of `evaluate`, such as `by`.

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
    >>> "Rows given: 75 cases" in ensemble_report(model, X[1::2], y[1::2])
    True
    """
    result = None if X is None else evaluate(model, X, y, **options)
    provenance = Provenance.of(model, training, command)
    return ensemble_page(
        model, result, Source.HELD_OUT if training else Source.GIVEN, provenance, title
    )


def ensemble_page(
    model: Any, result: Evaluation | None, source: Source, provenance: Provenance, title: str
) -> str:
    front, sizes = model.front_, [point.size for point in model.front_]
    rows = list(result.tables.accuracy([WHOLE])) if result else []
    seen = [row for row in rows if row["basis"] == rows[-1]["basis"]]
    measured = f"{source}{by(result.tables, seen[0]['basis'])}" if result and seen else source
    cells = [["members", f"accuracy, {SELECTING}{BY_WEIGHT * model._is_weighted}"]]
    cells += [[str(point.size), f"{point.accuracy:.1%}"] for point in front]
    for row, cell in zip(
        cells, [f"accuracy, {measured}", *(share(row, "accuracy") for row in seen)], strict=False
    ):
        row += [cell] * bool(seen)
    suggested = suggested_size(front)
    lead = [heading_of(sizes[-1], len(model.classes_))]
    lead += [f"It is right on {row['accuracy']:.1%} of the {measured}." for row in seen[-1:]]
    display = FrontDisplay(
        sizes, [p.accuracy for p in front], [r["accuracy"] for r in seen], source
    )
    charts = {"Size and accuracy": chart(display.plot)}
    for name, what in _HISTORIES.items() if hasattr(model, "history_") else ():
        draw = partial(EnsembleHistoryDisplay.from_estimator, model, what)
        charts[f"{name}, while evolving"] = chart(lambda ax, draw=draw: draw(ax=ax))  # type: ignore[misc]
    sections = Sections(result.tables, source) if result else None
    return render(
        "ensemble.html",
        title=title,
        lead=" ".join([*lead, *_generation(model)]),
        sizes=cells,
        suggested_cells={(1 + sizes.index(suggested), column) for column in range(3)},
        suggestion=suggestion_for(front),
        source=source,
        about_the_rows=sections and sections.about_the_rows,
        sections=[*_confusion(result), *sections.of_classes()] if result and sections else [],
        charts=charts,
        members=[getattr(member, "in_words", member) for member in model.members_],
        provenance=list(provenance.entries(result, source)),
    )


def _generation(model: Any) -> list[str]:
    generation = getattr(model, "best_generation_", None)
    return [] if generation is None else [f"Its members were bred by generation {generation}."]


def _confusion(result: Evaluation) -> list[Section]:
    measured, labels = result.tables.measured, result.tables.names
    if measured.truth is None:
        return []
    counts = measured.tally.of("pairs").tolist()
    rows = [[label, *(f"{n:,.0f}" for n in own)] for label, own in zip(labels, counts, strict=True)]
    return [Section("Cases", [["truth", *(f"called {label}" for label in labels)], *rows])]
