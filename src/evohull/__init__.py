"""Fit once, and get the whole ROC convex hull as small, readable rules or one points card."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evohull.cards.card import Card as Card
    from evohull.errors import DataWarning as DataWarning
    from evohull.errors import EvohullError as EvohullError
    from evohull.estimators.chmogp import CHMOGPClassifier as CHMOGPClassifier
    from evohull.estimators.hull import HullClassifier as HullClassifier
    from evohull.estimators.loading import load as load
    from evohull.estimators.mogaec import MOGAECClassifier as MOGAECClassifier
    from evohull.estimators.precompiling import precompile as precompile
    from evohull.estimators.score_hull import ScoreHull as ScoreHull
    from evohull.estimators.scorecard import ScorecardClassifier as ScorecardClassifier
    from evohull.estimators.selector import EnsembleSelector as EnsembleSelector
    from evohull.evaluation.evaluate import evaluate as evaluate
    from evohull.labelled.reading import read_labelled as read_labelled
    from evohull.models.streaming import predict_file as predict_file
    from evohull.policies.policy import Policy as Policy
    from evohull.rules.rule import Rule as Rule
    from evohull.rules.rule_files import read_rules as read_rules
    from evohull.table.reading import read_table as read_table

# Names load on first use, so that the command line starts without Numba or scikit-learn.
_HOMES = {
    "CHMOGPClassifier": "estimators.chmogp",
    "Card": "cards.card",
    "DataWarning": "errors",
    "EnsembleSelector": "estimators.selector",
    "EvohullError": "errors",
    "HullClassifier": "estimators.hull",
    "MOGAECClassifier": "estimators.mogaec",
    "Policy": "policies.policy",
    "Rule": "rules.rule",
    "ScoreHull": "estimators.score_hull",
    "ScorecardClassifier": "estimators.scorecard",
    "evaluate": "evaluation.evaluate",
    "load": "estimators.loading",
    "precompile": "estimators.precompiling",
    "predict_file": "models.streaming",
    "read_labelled": "labelled.reading",
    "read_rules": "rules.rule_files",
    "read_table": "table.reading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'evohull' has no attribute {name!r}")
    return getattr(import_module(f"evohull.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
