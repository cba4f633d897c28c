"""One run: a method fitted on one training part, and measured on the rest."""

import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from evohull.arrays import Flags, Floats, Ints
from evohull.baselines.libraries import fit_encoded
from evohull.baselines.scorer import Scorer
from evohull.errors import EvohullError
from evohull.estimators.chmogp import CHMOGPClassifier
from evohull.estimators.mogaec import MOGAECClassifier
from evohull.estimators.named import estimator_named
from evohull.estimators.precompiling import METHODS, exercise
from evohull.estimators.search_classifier import SearchClassifier
from evohull.evaluation.evaluate import evaluate_rules
from evohull.roc.cost import chosen_rates, mean_cost
from evohull.roc.hull import curve_area, hull, hull_area
from evohull.roc.rates import points_of
from evohull.roc.scores import curve, hull_thresholds, rates_at
from evohull.runtime.deadline import InterruptedWarning
from evohull.runtime.seeding import seeded
from evohull.runtime.workers import Workers
from evohull.study.datasets import Dataset
from evohull.study.plan import BASELINES
from evohull.table.encoding import Encoder
from evohull.table.table import Table

CHECKPOINTS = {
    "1/15": 1 / 15,
    "1/10": 0.1,
    "1/4": 0.25,
    "1/3": 1 / 3,
    "1/2": 0.5,
    "2/3": 2 / 3,
    "1": 1,
}
FINAL = "1"

Measures: TypeAlias = dict[str, float]
Results: TypeAlias = dict[str, Measures]  # by checkpoint


@dataclass(frozen=True)
class Trial:
    key: str
    estimator: Any  # unfitted, or the name of a baseline
    dataset: Dataset
    is_test: Flags
    seed: int


def run_trial(trial: Trial) -> tuple[str, Results | str]:
    """The trial's key, with its results or the reason that it failed."""
    given, seed = trial.estimator, trial.seed
    try:
        with Workers(1), warnings.catch_warnings(action="error", category=InterruptedWarning):
            train, test = trial.dataset.take(~trial.is_test), trial.dataset.take(trial.is_test)
            estimator = given if isinstance(given, str) else seeded(given, seed)
            return trial.key, _measure(estimator, train, test, seed)
    except InterruptedWarning:  # a fit cut short is no result
        raise KeyboardInterrupt from None
    except Exception:
        return trial.key, traceback.format_exc()


def _measure(estimator: Any, train: Dataset, test: Dataset, seed: int) -> Results:
    for method in METHODS:
        if isinstance(estimator, type(estimator_named(method))):
            _warm_up(method)
    if isinstance(estimator, CHMOGPClassifier):
        return _evolved(estimator, train, test)
    if isinstance(estimator, MOGAECClassifier):
        return _ensemble(estimator, train, test)
    if isinstance(estimator, SearchClassifier):
        return {FINAL: _menu(estimator, train, test)}
    if train.classes.max() > 1:
        return {FINAL: _many_classes(estimator, train, test)}
    if isinstance(estimator, str):
        fit = BASELINES[estimator]
        return {FINAL: _scored(partial(fit, seed=seed), train, test, estimator == "boosting")}
    return {FINAL: _scored(lambda *data: fit_encoded(clone(estimator), *data), train, test, True)}


@cache
def _warm_up(method: str) -> None:
    """Compile, or load from the cache, before any clock starts."""
    exercise(method)


def _timed(fit: Callable[..., Any], *data: Any) -> tuple[Any, float]:
    """In processor time, which other work on the machine does not change."""
    start = time.thread_time()
    return fit(*data), time.thread_time() - start


def _of_points(believed: Floats, actual: Floats, prevalence: float) -> Measures:
    """Of classifiers whose rates are believed from the training part and found on the test part."""
    fewest_errors = chosen_rates(believed, actual, np.array([prevalence]))[0]
    return {
        "paper_hull": hull_area(*actual.T),
        "honest_area": curve_area(*actual[hull(*believed.T)].T),
        "cost": mean_cost(chosen_rates(believed, actual)),
        "accuracy": float(
            prevalence * fewest_errors[1] + (1 - prevalence) * (1 - fewest_errors[0])
        ),
        "training_area": hull_area(*believed.T),
    }


def _evolved(model: CHMOGPClassifier, train: Dataset, test: Dataset) -> Results:
    stops = {name: max(round(model.max_evaluations * s), 1) for name, s in CHECKPOINTS.items()}
    model.set_params(checkpoints=list(stops.values()))
    _, seconds = _timed(model.fit, train.table, train.classes)
    stages, results = model.staged_rates(test.table, test.classes), {}
    for name, stop in stops.items():
        training, testing, sizes = stages[stop]
        results[name] = _of_points(training, testing, float(train.classes.mean())) | {
            "size": float(sizes.mean()),
            "distinct": len(set(map(tuple, training.tolist()))),
            "on_hull": len(hull(*training.T)),
        }
    results[FINAL]["seconds"] = seconds
    return results


def _menu(model: SearchClassifier, train: Dataset, test: Dataset) -> Measures:
    _, seconds = _timed(model.fit, train.table, train.classes)
    rules = {str(place): rule for place, rule in enumerate(model.menu_.rules)}
    result = evaluate_rules(model, rules, test.table, test.classes)
    believed = points_of(rule.rates for rule in rules.values())
    actual = points_of(filter(None, map(result.rates_of, rules)))
    size = float(np.mean([rule.n_tests for rule in model.rules_]))
    return _of_points(believed, actual, float(train.classes.mean())) | {
        "size": size,
        "seconds": seconds,
    }


def _scored(
    fit: Callable[[Table, Flags], Scorer], train: Dataset, test: Dataset, memorises: bool
) -> Measures:
    """A model that may memorise its rows has its thresholds set by cross-validation."""
    start, is_positive = time.thread_time(), train.classes == 1
    scorer = fit(train.table, is_positive)
    scores = _out_of_fold(fit, train) if memorises else scorer.score(train.table)
    thresholds, believed = hull_thresholds(scores, is_positive)
    seconds, scores = time.thread_time() - start, scorer.score(test.table)
    actual, whole = (
        rates_at(thresholds, scores, test.classes == 1),
        curve(scores, test.classes == 1)[1],
    )
    # The score's order is fixed on the training part, so its whole curve is an honest area.
    areas = {"paper_hull": hull_area(*whole.T), "honest_area": curve_area(*whole.T)}
    measures = _of_points(believed, actual, float(is_positive.mean()))
    return measures | areas | {"size": scorer.size, "seconds": seconds}


def _out_of_fold(fit: Callable[[Table, Flags], Scorer], data: Dataset) -> Floats:
    scores = np.empty(len(data.classes))
    for seen, unseen in StratifiedKFold(3, shuffle=True, random_state=0).split(
        scores, data.classes
    ):
        scorer = fit(data.take(seen).table, data.classes[seen] == 1)
        scores[unseen] = scorer.score(data.take(unseen).table)
    return scores


def _ensemble(model: MOGAECClassifier, train: Dataset, test: Dataset) -> Results:
    _, seconds = _timed(model.fit, train.table, train.classes)
    history, results = model.history_, {}
    for name, share in {"0": 0, **CHECKPOINTS}.items():
        generation = round(share * (len(history["entropy"]) - 1))
        results[name] = {
            "entropy": float(history["entropy"][generation]),
            "member_accuracy": float(history["accuracy"][generation]),
        }
    results[FINAL] |= {
        "accuracy": _accuracy(model.predict(test.table), test.classes),
        "training_accuracy": model.front_[-1].accuracy,
        "size": len(model.members_),
        "seconds": seconds,
    }
    if train.classes.max() == 1:
        results[FINAL] |= _vote_shares(model, train, test)
    return results


def _vote_shares(model: MOGAECClassifier, train: Dataset, test: Dataset) -> Measures:
    scorer = Scorer(lambda table: model.predict_proba(table)[:, 1])
    measures = _scored(lambda *_: scorer, train, test, memorises=False)
    return {name: measures[name] for name in ("paper_hull", "honest_area", "cost")}


def _many_classes(estimator: Any, train: Dataset, test: Dataset) -> Measures:
    if isinstance(estimator, str):
        raise EvohullError(f"The baseline {estimator} is for two classes.")
    encoder = Encoder.fit(train.table)
    _, seconds = _timed(estimator.fit, encoder.encode(train.table), train.classes)
    predicted = estimator.predict(encoder.encode(test.table))
    return {"accuracy": _accuracy(predicted, test.classes), "seconds": seconds}


def _accuracy(predicted: Ints, classes: Ints) -> float:
    return float(np.mean(predicted == classes))
