"""A study's files: tidy results, tables, plots and one page with them all."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from evohull.report.rendering import SERIES_COLOURS, as_svg, render, styled
from evohull.saving import write_text
from evohull.study.conclusion import conclusion
from evohull.study.results import Run, StudyResults
from evohull.study.tables import as_csv, tables
from evohull.study.trial import CHECKPOINTS

_PLOTS = {
    "training_area": "Convergence: area under the hull on the training rows",
    "paper_hull": "Convergence: the paper's measure, chosen on the test fold",
    "honest_area": "Convergence: area on the test fold, rules fixed on training data",
    "distinct": "Diversity: distinct training points in the population",
    "on_hull": "Diversity: distinct training points on the hull",
    "entropy": "Diversity: entropy of level one's members on its fitness rows",
}
_PLOTS_IN_A_ROW = 4


def write_outputs(results: StudyResults, folder: str | Path) -> Path:
    """Write a study's tidy results, tables and plots, and one page with them all.

    Parameters
    ----------
    results : StudyResults
        From `run_study`.
    folder : path
        Where to write.

    Returns
    -------
    Path
        Of the page.

    Examples
    --------
    >>> from evohull.study import Study, run_study, write_outputs
    >>> methods = {"tree": "c4.5", "bayes": "naive-bayes"}
    >>> study = Study(datasets=["monks-1"], methods=methods, repeats=1)
    >>> results = run_study(study, "out", n_jobs=1)
    >>> write_outputs(results, "out").name
    'index.html'
    """
    folder = Path(folder)
    for part in ("tables", "plots"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    header = [*Run._fields, "checkpoint", "measure", "value"]
    write_text(folder / "results.csv", as_csv([header, *([*r.values()] for r in results.rows())]))
    grids = list(tables(results))
    for grid in grids:
        for suffix, text in (("md", grid.markdown()), ("csv", grid.csv()), ("tex", grid.latex())):
            write_text(folder / "tables" / f"{grid.name}.{suffix}", text)
    plots = dict(_plots(results))
    for measure, svg in plots.items():
        write_text(folder / "plots" / f"{measure}.svg", svg)
    titled = {_PLOTS[measure]: svg for measure, svg in plots.items()}
    page = render(
        "study.html", results=results, conclusion=conclusion(results), grids=grids, plots=titled
    )
    write_text(folder / "index.html", page)
    return folder / "index.html"


def _plots(results: StudyResults) -> Iterator[tuple[str, str]]:
    for measure in _PLOTS:
        if methods := results.methods_with(measure, "1/2"):
            with styled():
                yield measure, as_svg(_plot(results, measure, methods))


def _plot(results: StudyResults, measure: str, methods: list[str]) -> Figure:
    n_columns = min(_PLOTS_IN_A_ROW, len(results.datasets))
    n_rows = -(-len(results.datasets) // n_columns)
    figure = Figure(figsize=(11, 2.2 * n_rows + 1), layout="constrained")
    for place, dataset in enumerate(results.datasets, 1):
        ax = figure.add_subplot(n_rows, n_columns, place, title=dataset)
        for number, method in enumerate(methods):
            means = [
                np.mean(results.values(measure, dataset, method, c) or np.nan) for c in CHECKPOINTS
            ]
            colour = SERIES_COLOURS[number % len(SERIES_COLOURS)]
            ax.plot(list(CHECKPOINTS.values()), means, color=colour, linewidth=1.2)
    figure.supxlabel("Share of the budget")
    figure.legend(ax.lines, methods, loc="outside upper center", ncols=5)
    return figure
