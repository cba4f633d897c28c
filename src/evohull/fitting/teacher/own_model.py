"""The user's own model as the teacher. It gets tables of the type that the user gave."""

from collections.abc import Callable
from typing import Any

import narwhals as nw
import numpy as np
from scipy.special import logit
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from evohull.arrays import AnyArray, Floats, Ints, TableLike
from evohull.errors import EvohullError
from evohull.roc.scores import chances_from
from evohull.runtime.seeding import seeded
from evohull.table.labels import Label
from evohull.table.sample import Sample


class OwnTeacher:
    def __init__(
        self, model: Any, X: TableLike, sample: Sample, labels: tuple[Label, Label]
    ) -> None:
        if isinstance(model, type):
            raise EvohullError(f"The teacher must be an instance: {model.__name__}().")
        self._model, self._sample, self._labels = model, sample, labels
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        self._data = frame if isinstance(frame, nw.DataFrame) else np.asarray(X)
        self.is_fitted = _is_fitted(model)

    def scorer(self, rows: Ints, seed: int) -> Callable[[AnyArray], Floats]:
        model = self._model if self.is_fitted else self._fit(rows, seed)
        return lambda donors: self._log_odds(model, self._gather(donors))

    def _fit(self, rows: Ints, seed: int) -> Any:
        model, sample = seeded(self._model, seed), self._sample
        X = self._gather(np.tile(rows, (len(sample.table.names), 1)))
        y, weights = (
            np.array(self._labels)[sample.is_positive[rows].view(np.uint8)],
            sample.weights[rows],
        )
        is_weighted = np.ptp(weights) > 0 and has_fit_parameter(model, "sample_weight")
        return model.fit(X, y, **({"sample_weight": weights} if is_weighted else {}))

    def _gather(self, donors: AnyArray) -> TableLike:
        rows, data = self._sample.origin[donors], self._data
        if not isinstance(data, nw.DataFrame):
            return np.take_along_axis(data, rows.T, axis=0)
        columns = [nw.maybe_reset_index(data[lent, [place]]) for place, lent in enumerate(rows)]
        return nw.concat(columns, how="horizontal").to_native()

    def _log_odds(self, model: Any, X: TableLike) -> Floats:
        log_odds: Floats = logit(chances_from(model, X, self._labels[1]).clip(1e-4, 1 - 1e-4))
        return log_odds


def _is_fitted(model: Any) -> bool:
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    except (
        AttributeError,
        TypeError,
    ):  # not a scikit-learn estimator, so it can only be used as is
        return True
    return True
