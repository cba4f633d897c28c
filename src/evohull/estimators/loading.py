"""A model file, as the estimator that wrote it."""

from os import PathLike
from typing import Any

from evohull.estimators.chmogp import CHMOGPClassifier
from evohull.estimators.hull import HullClassifier
from evohull.estimators.model_classifier import ModelClassifier
from evohull.estimators.mogaec import MOGAECClassifier
from evohull.estimators.scorecard import ScorecardClassifier
from evohull.models.file import SavedModel, blaming_the_file, open_model
from evohull.models.fixed import FixedModel

_ESTIMATORS: dict[str, type[ModelClassifier]] = {
    kind.__name__: kind
    for kind in (CHMOGPClassifier, HullClassifier, MOGAECClassifier, ScorecardClassifier)
}


def load(path: str | PathLike[str]) -> Any:
    """Open a model file. It is checked throughout, and runs no code.

    Parameters
    ----------
    path : path
        A file that `save` or `evohull fit` wrote, in any released format.

    Returns
    -------
    estimator or Policy
        Fitted, and of the class that was saved.

    Examples
    --------
    >>> from evohull import CHMOGPClassifier, load
    >>> CHMOGPClassifier(max_evaluations=500).fit([[1], [2], [8], [9]], [0, 0, 1, 1]).save("m.json")
    >>> load("m.json").predict([[0], [10]]).tolist()
    [0, 1]
    """
    saved = open_model(path)
    with blaming_the_file(path):
        return estimator_of(saved)


def estimator_of(saved: SavedModel) -> Any:
    if isinstance(saved.model, FixedModel):
        return saved.model.fixed
    return _ESTIMATORS[saved.estimator]._restored(saved)
