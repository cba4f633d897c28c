"""The estimator that `fit`'s options describe."""

import re
import sys
from typing import Any

from sklearn.utils._param_validation import InvalidParameterError

from evohull.cards.card import Card
from evohull.cli.options import Steering
from evohull.errors import EvohullError, option
from evohull.estimators.named import estimator_named
from evohull.labelled.rows import LabelledRows
from evohull.rules.rule import Rule, as_written
from evohull.rules.rule_files import with_names
from evohull.table.spelling import match_name

OwnRules = dict[str, list[Rule]]  # by the estimator's parameter
_SAME_NAME = (
    "max_tests focus_max_fpr focus_min_recall min_support member max_members population_size "
    "as_published max_columns max_points pairs max_evaluations max_time"
)


def estimator_for(steering: Steering, own: OwnRules, card: Card | None, rows: LabelledRows) -> Any:
    usual_method = "scorecard" if card else "mogaec" if len(rows.labels.classes) > 2 else "hull"
    method = steering.method or usual_method
    model = estimator_named(method)
    known = model.get_params()
    given = {k: v for k, v in _parameters(steering, own, rows.table.names).items() if v is not None}
    if card:
        given["card"] = card
    if steering.teacher is not None:
        given["teacher"] = "auto" if steering.teacher else None
    if misplaced := sorted(given.keys() - known.keys()):
        raise EvohullError(f"{option(misplaced[0])} does not apply to the method {method}.")
    usual = {
        "pos_label": rows.positive,
        "n_jobs": steering.jobs or -1,
        "verbose": sys.stderr.isatty(),
    }
    model.set_params(**given, **{name: value for name, value in usual.items() if name in known})
    try:
        model._validate_params()
    except InvalidParameterError as error:
        message = re.sub(
            r"The '(\w+)' parameter of \w+", lambda found: option(found[1]), str(error)
        )
        raise EvohullError(message) from None
    return model


def directions_in(steering: Steering) -> dict[str, int | list[str]]:
    """By column as it was typed. `grade=A,B,C` lists categories from the lowest."""
    directions: dict[str, int | list[str]] = {}
    for way, given in ((1, steering.increasing), (-1, steering.decreasing)):
        for text in given or ():
            name, _, order = text.partition("=")
            directions |= {name: order.split(",")[::way]} if "," in order else {text: way}
    return directions


def _column_cost(text: str, names: tuple[str, ...]) -> tuple[str, float]:
    name, _, cost = text.rpartition("=")
    if not (name and re.fullmatch(r"\s*[0-9]*\.?[0-9]+\s*", cost)):
        raise EvohullError(f"Write a cost as in --column-cost mri=20, not as {text!r}.")
    return match_name(name, names), float(cost)


def _parameters(steering: Steering, own: OwnRules, names: tuple[str, ...]) -> dict[str, Any]:
    monotone = {match_name(name, names): way for name, way in directions_in(steering).items()}
    return {name: getattr(steering, name) for name in _SAME_NAME.split()} | {
        "monotone": monotone or None,
        **{
            role: [as_written(with_names(rule, names)) for rule in rules] or None
            for role, rules in own.items()
        },
        "column_costs": dict(_column_cost(text, names) for text in steering.column_cost or ())
        or None,
        "n_generations": steering.generations,
        "random_state": steering.seed,
    }
