"""Estimators by the names that the command line and studies use."""

from typing import Any

from evohull.errors import EvohullError, suggestion
from evohull.estimators.chmogp import CHMOGPClassifier
from evohull.estimators.hull import HullClassifier
from evohull.estimators.mogaec import MOGAECClassifier
from evohull.estimators.scorecard import ScorecardClassifier
from evohull.search.paper.algorithms import ALGORITHMS

STRATEGIES = ("mogaec", "pope-gp")
_OUR_OWN = {"hull": HullClassifier, "scorecard": ScorecardClassifier}
NAMES = (*_OUR_OWN, *ALGORITHMS, *STRATEGIES)


def estimator_named(name: str, other_names: tuple[str, ...] = ()) -> Any:
    if name not in NAMES:
        raise EvohullError(f"Unknown method {name!r}. {suggestion(name, NAMES + other_names)}")
    if name in STRATEGIES:
        return MOGAECClassifier(strategy=name)
    return _OUR_OWN[name]() if name in _OUR_OWN else CHMOGPClassifier(name)
