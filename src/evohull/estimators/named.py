"""Estimators by the names that the command line and studies use."""

from typing import Any

import evohull
from evohull.errors import EvohullError, suggestion
from evohull.search.paper.algorithms import ALGORITHMS

STRATEGIES = ("mogaec", "pope-gp")
NAMES = ("hull", *ALGORITHMS, *STRATEGIES)


def estimator_named(name: str, other_names: tuple[str, ...] = ()) -> Any:
    if name not in NAMES:
        raise EvohullError(f"Unknown method {name!r}. {suggestion(name, NAMES + other_names)}")
    if name in STRATEGIES:
        return evohull.MOGAECClassifier(strategy=name)
    return evohull.HullClassifier() if name == "hull" else evohull.CHMOGPClassifier(name)
