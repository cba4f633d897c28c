"""A study's tables, and their Markdown, CSV and LaTeX forms."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats
from evohull.spreadsheets import inert
from evohull.study.results import LOWER_IS_BETTER, StudyResults
from evohull.study.trial import CHECKPOINTS

# Each measure's title, and the factor that it is shown multiplied by.
MEASURES = {
    "cost": ("Held-out cost, ×100", 100),
    "accuracy": ("Accuracy on the test rows, %", 100),
    "honest_area": ("Area on the test fold with the rules fixed on training data, ×100", 100),
    "paper_hull": ("The paper's measure: area of the hull chosen on the test fold, ×100", 100),
    "training_accuracy": ("Accuracy of the ensemble on the rows that selected it, %", 100),
    "member_accuracy": ("Mean accuracy of level one's members on its fitness rows, %", 100),
    "size": ("Size, in tests or in members", 1),
    "seconds": ("Seconds of one core to fit", 1),
}
_COMPARED = ("paper_hull", "honest_area", "cost", "accuracy")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    **{mark: "\\" + mark for mark in "&%$#_{}"},
}


class Grid(NamedTuple):
    name: str
    title: str
    rows: list[list[str]]  # the header first
    best: Collection[tuple[int, int]] = ()  # cells, by row and column

    def markdown(self) -> str:
        lines = [
            " | ".join(re.sub(r"[|<>*_`\[\]\\]", r"\\\g<0>", c) for c in row) for row in self.rows
        ]
        lines.insert(1, " | ".join(["---", *["---:"] * (len(self.rows[0]) - 1)]))
        return f"{self.title}\n\n" + "".join(f"| {line} |\n" for line in lines)

    def csv(self) -> str:
        return as_csv(self.rows)

    def latex(self) -> str:
        escapes = str.maketrans(_LATEX)
        header, *body = (
            " & ".join(c.translate(escapes) for c in row) + r" \\" for row in self.rows
        )
        columns = "l" + "r" * (len(self.rows[0]) - 1)
        lines = [
            r"\begin{table}",
            rf"\caption{{{self.title.translate(escapes)}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            header + r" \hline",
            *body,
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def tables(results: StudyResults) -> Iterator[Grid]:
    for measure in MEASURES:
        methods = results.methods_with(measure)
        if methods:
            yield _means(results, measure, methods)
        if measure in _COMPARED and len(methods) > 1:
            yield _duels(results, measure, methods)
            if len(staged := results.methods_with(measure, "1/2")) > 1:
                yield _duels_in_time(results, measure, staged)


def _means(results: StudyResults, measure: str, methods: list[str]) -> Grid:
    title, factor = MEASURES[measure]
    rows, best = [["data set", *methods]], set()
    for dataset in results.datasets:
        cells = [factor * np.array(results.values(measure, dataset, method)) for method in methods]
        means = {column: round(c.mean(), 2) for column, c in enumerate(cells, 1) if len(c)}
        top = (min if measure in LOWER_IS_BETTER else max)(means.values(), default=None)
        best |= {(len(rows), column) for column in means if means[column] == top and len(means) > 1}
        rows.append([dataset, *map(_mean_and_deviation, cells)])
    ranks, p_value = results.friedman(measure)
    if ranks:
        label = "mean rank" if p_value is None else f"mean rank (Friedman p = {p_value:.2g})"
        rows.append([label, *(f"{rank:.2f}" for rank in ranks.values())])
    return Grid(measure, f"{title}: mean ± sample standard deviation over runs", rows, best)


def _mean_and_deviation(values: Floats) -> str:
    deviation = f" ± {values.std(ddof=1):.2f}" if len(values) > 1 else ""
    return f"{values.mean():.2f}{deviation}" if len(values) else ""


def _duels(results: StudyResults, measure: str, methods: list[str]) -> Grid:
    rows = [
        [ours, *(_record(results, measure, ours, rival) * (ours != rival) for rival in methods)]
        for ours in methods
    ]
    title = f"{MEASURES[measure][0]}: wins-draws-losses of each row against each column"
    return Grid(f"{measure}_wilcoxon", title, [["method", *methods], *rows])


def _duels_in_time(results: StudyResults, measure: str, methods: list[str]) -> Grid:
    ours, *rivals = methods
    rows = [[r, *(_record(results, measure, ours, r, c) for c in CHECKPOINTS)] for r in rivals]
    title = f"{MEASURES[measure][0]}: wins-draws-losses of {ours}, by share of the budget"
    return Grid(f"{measure}_wilcoxon_by_budget", title, [["against", *CHECKPOINTS], *rows])


def _record(results: StudyResults, *duel: str) -> str:
    return "{}-{}-{}".format(*results.win_draw_loss(*duel))  # type: ignore[arg-type]
