"""What every evohull estimator does with the tables and labels that it is given."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from evohull.arrays import TableLike
from evohull.errors import EvohullError
from evohull.table.labels import Labels
from evohull.table.sample import check_size
from evohull.table.table import Table


class TableClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of raw tables: numbers, Booleans, text, categories, dates and gaps."""

    random_state: int | np.random.RandomState | None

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
        self._names = table.names
        return table, labels

    def _scoring_table(self, X: TableLike) -> Table:
        """Like any scikit-learn estimator, this wants the fitted columns in the fitted order."""
        check_is_fitted(self)
        if isinstance(X, Table):
            return X
        table = Table.of(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        return table.renamed(self._names)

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
