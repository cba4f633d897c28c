"""Fit once, and get the whole ROC convex hull as a menu of small, readable rules."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evohull.errors import EvohullError as EvohullError
    from evohull.estimators.chmogp import CHMOGPClassifier as CHMOGPClassifier
    from evohull.estimators.hull import HullClassifier as HullClassifier
    from evohull.estimators.model_file import load as load
    from evohull.estimators.mogaec import MOGAECClassifier as MOGAECClassifier
    from evohull.estimators.score_hull import ScoreHull as ScoreHull
    from evohull.estimators.selector import EnsembleSelector as EnsembleSelector
    from evohull.rules.rule import Rule as Rule

# Names load on first use, so that the command line starts without Numba or scikit-learn.
_HOMES = {
    "CHMOGPClassifier": "estimators.chmogp",
    "EvohullError": "errors",
    "EnsembleSelector": "estimators.selector",
    "HullClassifier": "estimators.hull",
    "MOGAECClassifier": "estimators.mogaec",
    "load": "estimators.model_file",
    "ScoreHull": "estimators.score_hull",
    "Rule": "rules.rule",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'evohull' has no attribute {name!r}")
    return getattr(import_module(f"evohull.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
