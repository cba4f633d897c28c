"""A study's results, and the statistics that compare its methods."""

from collections import defaultdict
from collections.abc import Iterator
from math import isnan
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import friedmanchisquare, rankdata, ranksums

from evohull.errors import EvohullError
from evohull.study.trial import FINAL, Results

LOWER_IS_BETTER = ("cost", "size", "seconds")
_SIGNIFICANCE = 0.05


class Run(NamedTuple):
    dataset: str
    method: str
    repeat: int
    fold: int


class StudyResults:
    """The measures of a study's runs, as `run_study` returns them.

    Parameters
    ----------
    outcomes : dict
        By run: its measures at each checkpoint, or the traceback of its failure.

    Attributes
    ----------
    datasets, methods : list of str
        Their names, in the study's order.
    failures : dict
        The traceback of each run that failed.

    Examples
    --------
    >>> from evohull.study import Study, run_study
    >>> methods = {"tree": "c4.5", "bayes": "naive-bayes"}
    >>> study = Study(datasets=["monks-1"], methods=methods, repeats=1)
    >>> results = run_study(study, "out", n_jobs=1)
    >>> results.datasets
    ['monks-1']
    """

    def __init__(self, outcomes: dict[Run, Results | str]) -> None:
        self.failures = {run: why for run, why in outcomes.items() if isinstance(why, str)}
        self._results = {run: got for run, got in outcomes.items() if not isinstance(got, str)}
        self.datasets = list(dict.fromkeys(run.dataset for run in outcomes))
        self.methods = list(dict.fromkeys(run.method for run in outcomes))
        self._values: dict[tuple[str, str, str, str], list[float]] = defaultdict(list)
        for row in self.rows():
            cell = row["measure"], row["dataset"], row["method"], row["checkpoint"]
            self._values[cell].append(row["value"])

    def rows(self) -> Iterator[dict[str, Any]]:
        """Give the results in tidy form.

        Yields
        ------
        dict
            A row for each run, checkpoint and measure.

        Examples
        --------
        >>> from evohull.study import Study, run_study
        >>> methods = {"tree": "c4.5", "bayes": "naive-bayes"}
        >>> study = Study(datasets=["monks-1"], methods=methods, repeats=1)
        >>> results = run_study(study, "out", n_jobs=1)
        >>> list(next(results.rows()))
        ['dataset', 'method', 'repeat', 'fold', 'checkpoint', 'measure', 'value']
        """
        for run, checkpoints in self._results.items():
            for checkpoint, measures in checkpoints.items():
                for measure, value in measures.items():
                    if not isnan(value):
                        yield {
                            **run._asdict(),
                            "checkpoint": checkpoint,
                            "measure": measure,
                            "value": value,
                        }

    def values(
        self, measure: str, dataset: str, method: str, checkpoint: str = FINAL
    ) -> list[float]:
        """Give one measure of one method on one data set.

        Parameters
        ----------
        measure : str
            Such as "honest_area", "cost" or "accuracy".
        dataset, method : str
            Their names in the study.
        checkpoint : str, default="1"
            The share of the budget spent, such as "1/2".

        Returns
        -------
        list of float
            A value for each run that has one.

        Examples
        --------
        >>> from evohull.study import Study, run_study
        >>> methods = {"tree": "c4.5", "bayes": "naive-bayes"}
        >>> study = Study(datasets=["monks-1"], methods=methods, repeats=1)
        >>> results = run_study(study, "out", n_jobs=1)
        >>> len(results.values("cost", "monks-1", "tree"))
        5
        """
        return self._values.get((measure, dataset, method, checkpoint), [])

    def methods_with(self, measure: str, checkpoint: str = FINAL) -> list[str]:
        """List the methods that have a measure.

        Parameters
        ----------
        measure : str
            Such as "honest_area", "cost" or "accuracy".
        checkpoint : str, default="1"
            The share of the budget spent, such as "1/2".

        Returns
        -------
        list of str
            In the study's order.

        Examples
        --------
        >>> from evohull.study import Study, run_study
        >>> methods = {"tree": "c4.5", "bayes": "naive-bayes"}
        >>> study = Study(datasets=["monks-1"], methods=methods, repeats=1)
        >>> results = run_study(study, "out", n_jobs=1)
        >>> results.methods_with("cost")
        ['tree', 'bayes']
        """
        return [
            m
            for m in self.methods
            if any(self.values(measure, d, m, checkpoint) for d in self.datasets)
        ]

    def win_draw_loss(
        self,
        measure: str,
        method: str,
        rival: str,
        checkpoint: str = FINAL,
        datasets: list[str] | None = None,
    ) -> tuple[int, int, int]:
        """Compare two methods by Wilcoxon's rank-sum test at 5%, as in the CH-MOGP paper.

        Parameters
        ----------
        measure : str
            Such as "honest_area", "cost" or "accuracy".
        method, rival : str
            Their labels in the study.
        checkpoint : str, default="1"
            The share of the budget spent, such as "1/2".
        datasets : list of str or None, default=None
            None is all of them.

        Returns
        -------
        tuple of int
            On how many data sets `method` wins, draws and loses.

        Examples
        --------
        >>> from evohull.study import Study, run_study
        >>> methods = {"tree": "c4.5", "bayes": "naive-bayes"}
        >>> study = Study(datasets=["monks-1"], methods=methods, repeats=1)
        >>> results = run_study(study, "out", n_jobs=1)
        >>> results.win_draw_loss("cost", "tree", "tree")
        (0, 1, 0)
        """
        if absent := {method, rival} - set(self.methods_with(measure, checkpoint)):
            raise EvohullError(f"There are no results of {measure!r} for {min(absent)!r}.")
        record = [0, 0, 0]
        for dataset in datasets or self.datasets:
            ours, theirs = (self.values(measure, dataset, m, checkpoint) for m in (method, rival))
            if ours and theirs:
                statistic, p_value = ranksums(ours, theirs)
                is_better = (statistic < 0) == (measure in LOWER_IS_BETTER)
                record[1 if p_value >= _SIGNIFICANCE else 0 if is_better else 2] += 1
        return record[0], record[1], record[2]

    def friedman(self, measure: str) -> tuple[dict[str, float], float | None]:
        """Rank the methods over the data sets that all of them finished.

        Parameters
        ----------
        measure : str
            Such as "honest_area", "cost" or "accuracy".

        Returns
        -------
        ranks : dict of str to float
            Each method's mean rank. 1 is best.
        p_value : float or None
            Of Friedman's test, which needs three methods and two data sets.

        Examples
        --------
        >>> from evohull.study import Study, run_study
        >>> methods = {"tree": "c4.5", "bayes": "naive-bayes"}
        >>> study = Study(datasets=["monks-1"], methods=methods, repeats=1)
        >>> results = run_study(study, "out", n_jobs=1)
        >>> results.friedman("cost")
        ({'tree': 1.0, 'bayes': 2.0}, None)
        """
        methods = self.methods_with(measure)
        cells = ([self.values(measure, d, method) for method in methods] for d in self.datasets)
        means = np.array([[np.mean(values) for values in row] for row in cells if all(row)])
        if not means.size:
            return {}, None
        ranks = rankdata(means if measure in LOWER_IS_BETTER else -means, axis=1)
        is_testable = len(methods) > 2 and len(means) > 1 and np.ptp(ranks) > 0
        p_value = float(friedmanchisquare(*means.T).pvalue) if is_testable else None
        return dict(zip(methods, ranks.mean(axis=0).tolist(), strict=True)), p_value
