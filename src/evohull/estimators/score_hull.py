"""The hull, with `choose`, over classifiers or scores that already exist."""

from collections.abc import Mapping
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from evohull.arrays import TableLike
from evohull.errors import EvohullError
from evohull.estimators.rule_classifier import RuleClassifier
from evohull.roc.hull import front, hull
from evohull.roc.rates import Source
from evohull.roc.scores import chances_from, curve
from evohull.rules.conditions import Compare, Condition
from evohull.rules.menu import Menu, Score, outcomes_of
from evohull.search.core.thresholds import roundest
from evohull.table.column import Column, Kind
from evohull.table.labels import Label, Labels, row_weights
from evohull.table.sample import Sample
from evohull.table.table import Table

_POINTS_UNDER_THE_HULL = 200


class ScoreHull(RuleClassifier):
    """The best threshold on the best score, for any budget. Fit it on rows new to the models.

    Its rules are of the form `name >= threshold`, and apply to `scores(X)`.

    Parameters
    ----------
    classifiers
        Fitted classifiers by name. Without them, the columns of X are the scores, and higher
        means likelier to be positive.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {"classifiers": [Mapping, None]}

    def __init__(
        self, classifiers: Mapping[str, Any] | None = None, *, pos_label: Label | None = None
    ) -> None:
        self.classifiers = classifiers
        self.pos_label = pos_label

    def fit(self, X: TableLike, y: Any, sample_weight: Any = None) -> Self:
        self._validate_params()
        n_rows = Table.of(X).n_rows
        weights = row_weights(sample_weight, n_rows)
        self._labels = Labels.of(y, n_rows).two_classes(self.pos_label, weights)
        sample = self._training_sample(self.scores(X), y, weights)
        points: dict[Condition, list[float]] = {False: [0, 0], True: [1, 1]}
        for name in sample.table.names:
            points |= _thresholds(sample.table.column(name, Kind.NUMBER), sample)
        outcomes = outcomes_of(sample, Source.TRAINING)
        rules = [
            self._rule(condition, [outcomes.rates(*point)]) for condition, point in points.items()
        ]
        self.menu_ = Menu(tuple(rules), Score.of_hull(rules))
        return self

    def scores(self, X: TableLike) -> TableLike:
        """The table that the rules read: a column of scores for each classifier."""
        if self.classifiers is None:
            return X
        columns = [
            Column(name, Kind.NUMBER, chances_from(model, X, self._labels[1]))
            for name, model in self.classifiers.items()
        ]
        return Table.from_columns(columns, Table.of(X).n_rows)

    def _scoring_table(self, X: TableLike) -> Table:
        return super()._scoring_table(self.scores(X))

    def _model_record(self) -> NoReturn:
        raise EvohullError("A ScoreHull has no model file. Keep a chosen rule as text or SQL.")

    def __sklearn_clone__(self) -> Self:
        """A plain clone would unfit the classifiers."""
        return type(self)(self.classifiers, pos_label=self.pos_label)


def _thresholds(scores: Column, sample: Sample) -> dict[Condition, list[float]]:
    values, rates = curve(scores.cells, sample.is_positive, sample.weights)
    useful = front(*rates.T)
    kept = np.union1d(hull(*rates.T), useful[:: 1 + len(useful) // _POINTS_UNDER_THE_HULL])
    cuts = np.append(roundest(values[1:], values[:-1]), values[-1:])
    return {Compare(scores.name, ">=", float(cuts[i])): rates[i].tolist() for i in kept}
