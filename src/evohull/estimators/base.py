"""What every evohull estimator does with the tables and labels that it is given."""

import json
from contextlib import suppress
from numbers import Integral, Real
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from evohull.arrays import TableLike
from evohull.errors import EvohullError
from evohull.estimators.model_file import write
from evohull.estimators.schema import (
    VERSION,
    ColumnRecord,
    EnsembleRecord,
    ModelFile,
    Origin,
    RulesRecord,
)
from evohull.rules.menu import Menu
from evohull.rules.rule import Rule
from evohull.table.labels import Labels, plain
from evohull.table.sample import check_size
from evohull.table.table import Table

_FEW_VALUES = 20
RATE = [Interval(Real, 0, 1, closed="both")]
JOBS = [
    Interval(Integral, None, -1, closed="right"),
    Interval(Integral, 1, 1024, closed="both"),
    None,
]
RUN_CONSTRAINTS = {
    "max_time": [Interval(Real, 0, None, closed="neither"), None],
    "verbose": ["verbose"],
    "random_state": ["random_state"],
}


class TableClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of raw tables: numbers, Booleans, text, categories, dates and gaps."""

    random_state: int | np.random.RandomState | None
    _saved_as: ClassVar[Any]
    _origin: Origin | None = None

    def _training_data(self, X: TableLike, y: Any) -> tuple[Table, Labels]:
        table = Table.of(X)
        check_size(table)
        if y is None:
            raise EvohullError("Fitting requires y to be passed, but the target y is None.")
        labels = Labels.of(column_or_1d(np.asarray(y), warn=True), table.n_rows)
        if labels.classes.dtype.kind == "f" and type_of_target(labels.classes) == "continuous":
            raise EvohullError("The labels are continuous numbers, but classes are needed.")
        if isinstance(X, Table):
            self.n_features_in_ = len(table.names)
            self.feature_names_in_ = np.array(table.names, dtype=object)
        else:
            validate_data(self, X, skip_check_array=True)
        self.classes_ = labels.classes
        self._kinds = {column.name: column.kind for column in table.columns()}
        self._values = {
            c.name: list(c.levels) for c in table.columns() if len(c.levels) <= _FEW_VALUES
        }
        return table, labels

    def _scoring_table(self, X: TableLike) -> Table:
        """Like any scikit-learn estimator, this wants the fitted columns in the fitted order."""
        check_is_fitted(self)
        if isinstance(X, Table):
            return X
        table = Table.of(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        return table.renamed(list(self._kinds))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model as JSON, for `evohull.load` and the command line."""
        check_is_fitted(self)
        record = ModelFile(
            format="evohull",
            version=VERSION,
            model=self._model_record(),
            estimator=self._saved_as,
            parameters=_plain_parameters(self.get_params(deep=False)),
            classes=[plain(label) for label in self.classes_],
            columns=[
                ColumnRecord(name=name, kind=kind, values=self._values.get(name, []))
                for name, kind in self._kinds.items()
            ],
            named_columns=hasattr(self, "feature_names_in_"),
            origin=self._origin,
        )
        write(record, path)

    def _model_record(self) -> RulesRecord | EnsembleRecord:
        raise NotImplementedError

    @classmethod
    def _restored(cls, record: ModelFile, menu: Menu | None) -> Self:
        try:
            model: Self = cls(**record.parameters)
            model._validate_params()
        except (TypeError, ValueError) as error:
            raise EvohullError(str(error)) from None
        model.classes_, model._origin = np.array(record.classes), record.origin
        model._kinds, model.n_features_in_ = record.kinds, len(record.columns)
        model._values = {column.name: column.values for column in record.columns}
        if record.named_columns:
            model.feature_names_in_ = np.array(list(record.kinds), dtype=object)
        return model

    def _seed(self) -> int:
        """Without a `random_state` it comes from the system, so NumPy's global state is left be."""
        if self.random_state is None:
            return int(np.random.default_rng().integers(2**31))
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags


def _plain_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    """Those that JSON can hold. A teacher, a function or a generator is left out."""
    kept = {}
    for name, value in parameters.items():
        with suppress(TypeError):
            kept[name] = json.loads(json.dumps(value, default=_scalar))
    return kept


def _scalar(value: object) -> object:
    if isinstance(value, np.generic | Rule):
        return str(value) if isinstance(value, Rule) else value.item()
    raise TypeError
