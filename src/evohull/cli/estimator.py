"""The estimator that `fit`'s options describe."""

import sys
from typing import Any

from evohull.cli.inputs import rule_text
from evohull.cli.options import Steering
from evohull.errors import EvohullError
from evohull.estimators.named import STRATEGIES, estimator_named
from evohull.table.files.header import match_name
from evohull.table.labels import Label

_FLAGS = {"n_generations": "generations", "pos_label": "positive", "monotone": "increasing"}


def estimator_for(
    steering: Steering, n_classes: int, positive: Label | None, names: list[str]
) -> Any:
    method = steering.method or ("mogaec" if n_classes > 2 else "hull")
    model = estimator_named(method)
    if n_classes > 2 and method not in STRATEGIES:
        raise EvohullError(
            f"The method {method} needs two classes, but there are {n_classes}. Set one against "
            "the rest with --positive, or use --method mogaec."
        )
    known_parameters = model.get_params()
    given = {k: v for k, v in _parameters(steering, names).items() if v is not None}
    if steering.teacher is not None:
        given["teacher"] = "auto" if steering.teacher else None
    if misplaced := sorted(given.keys() - known_parameters.keys()):
        flag = _FLAGS.get(misplaced[0], misplaced[0]).replace("_", "-")
        raise EvohullError(f"--{flag} does not apply to the method {method}.")
    usual = {"pos_label": positive, "n_jobs": steering.jobs or -1, "verbose": sys.stderr.isatty()}
    return model.set_params(**given, **{k: v for k, v in usual.items() if k in known_parameters})


def _parameters(steering: Steering, names: list[str]) -> dict[str, Any]:
    directions = ((1, steering.increasing), (-1, steering.decreasing))
    monotone = {match_name(name, names): way for way, listed in directions for name in listed or ()}
    same_name = (
        "max_tests focus_max_fpr focus_min_recall min_support member max_members population_size "
        "max_evaluations max_time"
    )
    return {name: getattr(steering, name) for name in same_name.split()} | {
        "monotone": monotone or None,
        "start_from": [rule_text(given, names) for given in steering.start_from or ()] or None,
        "n_generations": steering.generations,
        "random_state": steering.seed,
    }
