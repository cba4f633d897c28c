"""What every evohull estimator does with the tables and labels that it is given."""

from collections.abc import Collection
from copy import copy
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from evohull.arrays import TableLike
from evohull.errors import EvohullError, listing
from evohull.labelled.copies import warn_of_unlikely_counts
from evohull.labelled.rows import LabelledRows, labelled_rows
from evohull.limits import MAX_CATEGORIES, MAX_COLUMNS, MAX_ROWS
from evohull.table.containers import has_names
from evohull.table.identifiers import identifiers, warn_of_columns
from evohull.table.schema import Field, Schema
from evohull.table.table import Table, as_table

Estimator = TypeVar("Estimator", bound=BaseEstimator)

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
    """A classifier of raw tables: numbers, Booleans, text, categories, dates, times and gaps."""

    random_state: int | np.random.RandomState | None

    def _labelled(self, X: TableLike, y: Any, **columns: Any) -> LabelledRows:
        """The arguments of `fit`, checked. It sets the attributes that scikit-learn expects."""
        table = X.table if isinstance(X, LabelledRows) else as_table(X)
        _check_size(table)
        if not isinstance(X, LabelledRows):
            y = None if y is None else column_or_1d(np.asarray(y), warn=True)
        rows = labelled_rows(X if isinstance(X, LabelledRows) else table, y, **columns)
        classes = rows.labels.classes
        if classes.dtype.kind == "f" and type_of_target(classes) == "continuous":
            raise EvohullError("The labels are continuous numbers, but classes are needed.")
        if _has_own_names(X):
            self.n_features_in_ = len(table.names)
            self.feature_names_in_ = np.array(table.names, dtype=object)
        else:
            validate_data(self, X, skip_check_array=True)
        self.classes_, self._names = classes, table.names
        return rows

    def _screened(self, rows: LabelledRows, kept: Collection[str] = ()) -> tuple[Table, Schema]:
        """The columns to learn from, and the schema of all. Identifiers stay if they are `kept`."""
        table, left_out = rows.table, []
        for column in table.columns():
            if len(column.levels) > MAX_CATEGORIES:
                raise EvohullError(
                    f"Column {column.name!r} has {len(column.levels):,} different values; the "
                    f"limit is {MAX_CATEGORIES:,}. If it is an id, leave it out."
                )
        if rows.left_out is None:
            left_out = identifiers(table, kept)
            warn_of_columns(table, left_out)
        if len(left_out) == len(table.names):
            raise EvohullError(
                f"There is nothing to learn from but identifiers: {listing(left_out)}."
            )
        if rows.counts is not None:
            cells = [column.cells for column in table.drop(*left_out).columns()]
            warn_of_unlikely_counts(cells, rows.labels.codes, rows.present_counts)
        return table.drop(*left_out), Schema.in_order(map(Field.of, table.columns()))

    def _scoring_table(self, X: TableLike) -> Table:
        """Like any scikit-learn estimator, this wants the fitted columns in the fitted order."""
        check_is_fitted(self)
        if isinstance(X, Table):
            return X
        table = as_table(X)
        if not (_has_own_names(X) and hasattr(self, "feature_names_in_")):
            validate_data(self, _without_mixed_names(X, table), skip_check_array=True, reset=False)
        elif table.names != self._names:
            raise EvohullError(
                f"The columns must be those of the fit, in order: {listing(self._names)}. "
                f"They are {listing(table.names)}."
            )
        if table.names == self._names:
            return table
        return table.renamed(dict(zip(self._names, table.names, strict=True)))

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


def clone_keeping(estimator: Estimator, name: str) -> Estimator:
    """scikit-learn's clone, but for one parameter of fitted models, which it would unfit."""
    without = copy(estimator)
    setattr(without, name, None)
    cloned: Estimator = BaseEstimator.__sklearn_clone__(without)
    setattr(cloned, name, getattr(estimator, name))
    return cloned


def _check_size(table: Table) -> None:
    if not table.n_rows:
        raise EvohullError("The data has no rows.")
    if not table.names:
        raise EvohullError(
            f"The data has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
        )
    for size, limit, what in zip(
        table.shape, (MAX_ROWS, MAX_COLUMNS), ("rows", "columns"), strict=True
    ):
        if size > limit:
            raise EvohullError(f"The data has {size:,} {what}; evohull fits on up to {limit:,}.")


def _has_own_names(X: TableLike) -> bool:
    """Whether the columns have names that scikit-learn would not see, or would refuse."""
    if isinstance(X, Table | LabelledRows | dict):
        return True
    keys = list(getattr(X, "columns", ())) if hasattr(X, "iloc") else []
    return has_names(keys) and not all(isinstance(key, str) for key in keys)


def _without_mixed_names(X: TableLike, table: Table) -> TableLike:
    return np.empty((1, len(table.names))) if _has_own_names(X) else X
