"""A teacher labels synthetic rows with their chance of being positive.

Each fold has a teacher of its own, which labels rows made from that fold's training part. A rule
learnt from those can be tested on the rest, and all of them together make the final packed.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from evohull.arrays import AnyArray, Flags, Floats, Ints
from evohull.fitting.folds import Fold, thinned
from evohull.fitting.logistic import fit_blend
from evohull.fitting.teacher.ensemble import TeacherEnsemble
from evohull.fitting.teacher.synthetic import Synthetic, synthesise
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.table.encoding import Encoder
from evohull.table.sample import Sample

_MOST_TESTED = 4000
_PULL = 3.0
_SHRINKAGE = 0.05


class OwnModel(Protocol):
    """The user's model, as a teacher."""

    is_fitted: bool

    def scorer(self, rows: Ints, seed: int) -> Callable[[AnyArray], Floats]:
        """Fitted on `rows` unless it is already: a function from donors to log-odds."""


DirectRule = Callable[[int, AnyArray], Flags]  # from a fold's number and donors


class Taught(NamedTuple):
    rows: Synthetic
    chances: Floats


class _Trial(NamedTuple):
    rows: Synthetic
    scores: Floats
    tested: Ints
    tested_scores: Floats
    tested_weights: Floats


def teach(
    sample: Sample,
    folds: list[Fold],
    guide: OwnModel | DirectRule,
    n_rows: int,
    workers: Workers,
    deadline: Deadline,
    seed: int,
) -> list[Taught]:
    """Labelled synthetic rows for the first folds: all of them, unless time runs out.

    The teacher is the user's own model, or the built-in ensemble with a direct_rule as one more member.
    """
    encoder = Encoder.fit(sample.table)
    features, sources = encoder.encode(sample.table), encoder.sources

    def trial(number: int) -> _Trial:
        fold, rng = folds[number], np.random.default_rng([seed, number])
        ensemble = TeacherEnsemble(features, sample.is_positive, sample.weights, fold.train, rng)
        columns = sources[ensemble.used]
        relevance = np.bincount(columns, ensemble.relevance)[columns]
        places = features[np.ix_(fold.train, ensemble.used)] * np.sqrt(relevance, dtype=np.float32)
        rows = synthesise(sample, fold.train, places, n_rows // len(folds), rng)
        tested, factors = thinned(fold.test, sample.is_positive, _MOST_TESTED, rng)
        donors = np.c_[rows.donors, np.tile(tested, (len(rows.donors), 1))]
        if callable(guide):
            members = ensemble.scores(features[donors[columns].T, ensemble.used])
            scores = np.c_[members, guide(number, donors)]
        else:
            scores = guide.scorer(fold.train, seed)(donors)[:, None]
        made, real = np.split(scores, [len(rows.weights)])
        return _Trial(rows, made, tested, real, sample.weights[tested] * factors)

    trials = workers.first_few(trial, len(folds), lambda: deadline.is_over(0.55))
    is_trusted = not callable(guide) and guide.is_fitted
    link = np.ravel if is_trusted else _stack(trials, sample)
    return [Taught(t.rows, expit(link(t.scores)).clip(1e-9, 1 - 1e-9)) for t in trials]


def _stack(trials: list[_Trial], sample: Sample) -> Callable[[Floats], Floats]:
    """Weigh the members by how they did on rows that they had not seen."""
    scores = np.concatenate([trial.tested_scores for trial in trials])
    weights = np.concatenate([trial.tested_weights for trial in trials])
    truth = sample.is_positive[np.concatenate([trial.tested for trial in trials])]
    centre, spread = scores.mean(axis=0), scores.std(axis=0) + 1e-9
    # The ensemble's members are drawn toward equal weights. The direct_rule, last, must earn all of its own.
    n_members = scores.shape[1] - 1
    penalty = _PULL * np.eye(n_members + 1) if n_members else np.zeros((1, 1))
    penalty[:n_members, :n_members] -= _PULL / max(n_members, 1)
    penalty += _SHRINKAGE
    # Scaled so that a row of the rarer class counts once against the penalty.
    rare = truth if 2 * truth.sum() <= len(truth) else ~truth
    weights = weights / (weights[rare] if rare.any() else weights).mean()
    intercept, blend = fit_blend((scores - centre) / spread, truth.astype(float), weights, penalty)
    return lambda given: intercept + (given - centre) / spread @ blend
