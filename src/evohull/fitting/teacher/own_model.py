"""The user's own model as the teacher. It gets tables of the type that the user gave."""

from typing import Any

import narwhals as nw
import numpy as np
from scipy.special import logit
from sklearn import get_config
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from evohull.arrays import AnyArray, Floats, Ints, TableLike
from evohull.errors import EvohullError
from evohull.fitting.teacher.labelling import FoldRows
from evohull.fitting.training import Training
from evohull.labelled.rows import LabelledRows
from evohull.labelled.sample import Sample
from evohull.roc.scores import chances_from
from evohull.runtime.seeding import seeded
from evohull.table.table import Table

_SUREST = 1e-4  # a probability of 0 or 1 has no log-odds


class OwnTeacher:
    """`sample` holds the observations that are searched, and `X` the table as the user gave it."""

    def __init__(
        self, model: Any, X: TableLike, training: Training, sample: Sample, seed: int
    ) -> None:
        if isinstance(model, type):
            raise EvohullError(f"The teacher must be an instance: {model.__name__}().")
        self._model, self._sample, self._seed = model, sample, seed
        self._labels = training.negative, training.positive
        given = training.rows.table.to_frame() if isinstance(X, Table | LabelledRows | dict) else X
        frame = nw.from_native(given, eager_only=True, pass_through=True)
        self._data = frame if isinstance(frame, nw.DataFrame) else np.asarray(X)
        # A column that the rules leave out has no donors of its own, and follows the first.
        places = {name: place for place, name in enumerate(sample.table.names)}
        self._donor_places = [places.get(name, 0) for name in training.rows.table.names]
        self.is_fitted = _is_fitted(model)
        self._weight_argument = None if self.is_fitted else _weight_argument(model)
        if sample.is_weighted and not (self.is_fitted or self._weight_argument):
            raise EvohullError(
                f"The teacher, a {type(model).__name__}, takes no sample_weight, so it would "
                "ignore the weights. Use one that does, or fit it yourself first."
            )

    def scores(self, fold: FoldRows) -> Floats:
        model = self._model if self.is_fitted else self._fit(fold.train)
        chances = chances_from(model, self._gather(fold.donors), self._labels[1])
        log_odds: Floats = logit(chances.clip(_SUREST, 1 - _SUREST))[:, None]
        return log_odds

    def _fit(self, rows: Ints) -> Any:
        sample, options = self._sample, {}
        X = self._gather(np.tile(rows, (len(sample.table.names), 1)))
        y, weights = np.array(self._labels).take(sample.is_positive[rows]), sample.weights[rows]
        if self._weight_argument and np.ptp(weights):
            options[self._weight_argument] = weights / weights.mean()
        return seeded(self._model, self._seed).fit(X, y, **options)

    def _gather(self, donors: AnyArray) -> TableLike:
        rows, data = self._sample.origin[donors[self._donor_places]], self._data
        if not isinstance(data, nw.DataFrame):
            return np.take_along_axis(data, rows.T, axis=0)
        columns = [nw.maybe_reset_index(data[lent, [place]]) for place, lent in enumerate(rows)]
        return nw.concat(columns, how="horizontal").to_native()


def _weight_argument(model: Any) -> str | None:
    """The argument of `fit` that gets weights to the classifier, through any wrappers."""
    if has_fit_parameter(model, "sample_weight"):
        return "sample_weight"
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        inner = _weight_argument(last)
        return inner if get_config()["enable_metadata_routing"] else inner and f"{name}__{inner}"
    is_search = hasattr(model, "refit") and hasattr(model, "estimator")
    return _weight_argument(model.estimator) if is_search else None


def _is_fitted(model: Any) -> bool:
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    except (AttributeError, TypeError):  # not scikit-learn's, so it can only be used as it is
        pass
    return True
