"""The hull, with `choose`, over classifiers or scores that already exist."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from evohull.arrays import TableLike
from evohull.errors import EvohullError
from evohull.estimators.base import clone_keeping
from evohull.estimators.rule_classifier import RuleClassifier
from evohull.evaluation.subject import Subject, subject_of
from evohull.labelled.labels import Label
from evohull.labelled.sample import Sample
from evohull.roc.choice import Choice
from evohull.roc.hull import front, hull
from evohull.roc.rates import Source
from evohull.roc.scores import chances_from, curve
from evohull.rules.conditions import Compare, Condition
from evohull.rules.evaluate import measure
from evohull.search.core.thresholds import roundest
from evohull.table.column import Column
from evohull.table.kinds import Kind
from evohull.table.table import Table, as_table, table_of_columns

_POINTS_UNDER_THE_HULL = 200  # for each score, so that a budget can be nearly spent


class ScoreHull(RuleClassifier):
    """The best threshold on the best score, for any budget. Fit it on rows new to the models.

    Its rules are of the form `name >= threshold`, and apply to `scores(X)`.

    Parameters
    ----------
    classifiers : dict of str to classifier, or None, default=None
        Fitted classifiers by name. Without them, the columns of X are the scores, and higher
        means likelier to be positive.
    pos_label : label or None, default=None
        The class that rules flag. By default 1 or True, or else the rarer label.

    Attributes
    ----------
    rules_ : list of Rule
        The hull, by rising false-positive rate.

    Examples
    --------
    >>> from evohull import ScoreHull
    >>> scores = {"old": [0.4, 0.6, 0.3, 0.7], "new": [0.1, 0.2, 0.8, 0.9]}
    >>> print(ScoreHull().fit(scores, [0, 0, 1, 1]).choose(cost_fn=1))
    IF new >= 0.5 THEN 1 ELSE 0
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {"classifiers": [Mapping, None]}

    def __init__(
        self, classifiers: Mapping[str, Any] | None = None, *, pos_label: Label | None = None
    ) -> None:
        self.classifiers = classifiers
        self.pos_label = pos_label

    def fit(
        self, X: TableLike, y: Any = None, sample_weight: Any = None, *, counts: Any = None
    ) -> Self:
        """Find each score's useful thresholds.

        Parameters
        ----------
        X : table
            Rows that the classifiers have not seen, or else a column for each score.
        y : array-like or None, default=None
            The labels, of two classes, unless `X` brings them.
        sample_weight : array-like or None, default=None
            How much each row matters, in any unit. Rates become shares of weight.
        counts : array-like of int or None, default=None
            How many observations each row stands for.

        Returns
        -------
        self
            Fitted.

        Examples
        --------
        >>> from evohull import ScoreHull
        >>> len(ScoreHull().fit([[0.1], [0.4], [0.3], [0.9]], [0, 0, 1, 1]).rules_)
        2
        """
        self._validate_params()
        rows = self._labelled(X, y, sample_weight=sample_weight, counts=counts)
        _, self._positive = rows.labels.two_classes(self.pos_label, rows.present_counts)
        if self.classifiers is not None:
            rows = replace(rows, table=self.scores(X))
        training = self._training(replace(rows, left_out=()))  # a rank is a score, not an id
        sample, outcomes = training.sample, training.sample.outcomes(Source.TRAINING)
        points: dict[Condition, list[float]] = {False: [0, 0], True: [1, 1]}
        for name in sample.table.names:
            points |= _thresholds(sample.table.column(name, Kind.NUMBER), sample)
        rates = [outcomes.rates(*point) for point in points.values()]
        if sample.is_weighted:  # the curves lack the rates by case
            rates = measure(list(points), sample.table, outcomes)
        self.menu_ = training.menu({c: [seen] for c, seen in zip(points, rates, strict=True)})
        return self

    def scores(self, X: TableLike) -> TableLike:
        """Give the table that the rules read.

        Parameters
        ----------
        X : table
            Rows in the form that the classifiers take.

        Returns
        -------
        table
            A column of scores for each classifier, or `X` itself if there are none.

        Examples
        --------
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> from evohull import ScoreHull
        >>> tree = DecisionTreeClassifier().fit([[1], [9]], [0, 1])
        >>> ScoreHull({"tree": tree}).fit([[2], [8]], [0, 1]).scores([[0], [7]])["tree"].tolist()
        [0, 1]
        """
        if self.classifiers is None:
            return X
        columns = [
            Column(name, Kind.NUMBER, chances_from(model, X, self._positive))
            for name, model in self.classifiers.items()
        ]
        return table_of_columns(columns, as_table(X).n_rows)

    def _scoring_table(self, X: TableLike) -> Table:
        table = super()._scoring_table(X)
        return table if self.classifiers is None else as_table(self.scores(X))

    def _as_subject(self, choice: Choice) -> Subject:
        features = None if self.classifiers is None else self.scores
        return replace(subject_of(self.model_, choice), features=features)

    def _model_record(self) -> NoReturn:
        raise EvohullError("A ScoreHull has no model file. Keep a chosen rule as text or SQL.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # it is only as good as the scores it is given
        return tags

    def __sklearn_clone__(self) -> Self:
        return clone_keeping(self, "classifiers")


def _thresholds(scores: Column, sample: Sample) -> dict[Condition, list[float]]:
    values, rates = curve(scores.cells, sample.is_positive, sample.weights)
    useful = front(*rates.T)
    kept = np.union1d(hull(*rates.T), useful[:: 1 + len(useful) // _POINTS_UNDER_THE_HULL])
    cuts = np.append(roundest(values[1:], values[:-1]), values[-1:])
    return {Compare(scores.name, ">=", float(cuts[i])): rates[i].tolist() for i in kept}
