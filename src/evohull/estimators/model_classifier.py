"""What the estimators share whose fit can be measured on new rows and saved."""

import json
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.utils._param_validation import InvalidParameterError
from sklearn.utils.validation import check_is_fitted

from evohull.arrays import TableLike
from evohull.cards.card import Card
from evohull.errors import EvohullError
from evohull.estimators.base import TableClassifier
from evohull.labelled.rows import LabelledRows, labelled_rows
from evohull.models.file import SavedModel, write_model
from evohull.models.protocol import Model
from evohull.models.records import ModelRecord
from evohull.rules.rule import Rule, as_written


class ModelClassifier(TableClassifier):
    """An estimator whose fit leaves a `Model`, which can be measured and saved."""

    @property
    def model_(self) -> Model:
        """What the fit left: a menu of rules, or an ensemble."""
        raise NotImplementedError

    def record_held_out(
        self,
        X: TableLike,
        y: Any = None,
        sample_weight: Any = None,
        *,
        counts: Any = None,
        groups: Any = None,
    ) -> Self:
        """Measure the model on rows that it has not seen, to show and save beside its estimates.

        No choice ever goes by these results.

        Parameters
        ----------
        X : table or LabelledRows
            The held-out rows.
        y : array-like or None, default=None
            Their labels, unless `X` brings them.
        sample_weight : array-like or None, default=None
            How much each row matters.
        counts : array-like of int or None, default=None
            How many observations each row stands for.
        groups : array-like or None, default=None
            Which rows belong together. Intervals allow for that.

        Returns
        -------
        self
            Each of its rules now has `held_out` rates.

        Examples
        --------
        >>> from evohull import CHMOGPClassifier
        >>> model = CHMOGPClassifier(max_evaluations=500).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
        >>> print(model.record_held_out([[0], [3], [9]], [0, 1, 1]).rules_[0].held_out)
        FPR 0.00%, recall 50.00% (held-out rows)
        """
        self._adopt(self.model_.tested_on(self._new_rows(X, y, sample_weight, counts, groups)))
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model as JSON, for `evohull.load` and the command line.

        Parameters
        ----------
        path : path
            The file appears whole or not at all.

        Examples
        --------
        >>> from evohull import CHMOGPClassifier, load
        >>> model = CHMOGPClassifier(max_evaluations=500).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
        >>> model.save("model.json")
        >>> load("model.json").rules_ == model.rules_
        True
        """
        check_is_fitted(self)
        record = self._model_record()
        # A user's subclass is saved as the class of ours that it extends.
        ours = next(kind for kind in type(self).__mro__ if kind.__module__.startswith("evohull."))
        parameters = _plain_parameters(self.get_params(deep=False))
        saved = SavedModel(
            self.model_, ours.__name__, parameters, hasattr(self, "feature_names_in_")
        )
        write_model(saved, record, path)

    @classmethod
    def _restored(cls, saved: SavedModel) -> Self:
        try:
            estimator: Self = cls(**saved.parameters)
            estimator._validate_params()
        except (TypeError, InvalidParameterError) as error:
            raise EvohullError(str(error)) from None
        estimator.classes_, estimator._names = (
            np.array(saved.model.classes),
            saved.model.schema.order,
        )
        estimator.n_features_in_ = len(estimator._names)
        if saved.has_named_columns:
            estimator.feature_names_in_ = np.array(estimator._names, dtype=object)
        estimator._adopt(saved.model)
        return estimator

    def _new_rows(self, X: TableLike, y: Any, *columns: Any) -> LabelledRows:
        check_is_fitted(self)
        if isinstance(X, LabelledRows):
            return replace(labelled_rows(X, y, *columns), table=self._scoring_table(X.table))
        return labelled_rows(self._scoring_table(X), y, *columns)

    def _adopt(self, model: Model) -> None:
        """Become the estimator that fitted `model`, which must be of this estimator's kind."""
        raise NotImplementedError

    def _model_record(self) -> ModelRecord:
        raise NotImplementedError


def _plain_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    """Those that JSON can hold. A teacher, a function or a generator is left out."""
    kept = {}
    for name, value in parameters.items():
        with suppress(TypeError):
            kept[name] = json.loads(json.dumps(value, default=_scalar))
    return kept


def _scalar(value: object) -> object:
    if isinstance(value, Rule):
        return as_written(value)
    if isinstance(value, Card):
        return str(value)
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError
