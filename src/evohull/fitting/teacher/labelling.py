"""A teacher labels synthetic rows with their probability of being positive.

Each fold has a teacher of its own, which labels rows made from that fold's training part. A rule
learnt from those can be validated on the rest, and the final search uses the rows of every fold.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from evohull.arrays import AnyArray, Floats, Ints
from evohull.fitting.logistic import fit_non_negative
from evohull.fitting.teacher.ensemble import TeacherEnsemble
from evohull.fitting.teacher.synthetic import Synthetic, synthesise
from evohull.fitting.thinning import thinned
from evohull.fitting.tuning import TIME_FOR_TEACHER
from evohull.labelled.sample import Sample
from evohull.labelled.splitting import Fold
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.table.encoding import Encoder

_MOST_VALIDATED = 4000  # rows of a fold; enough to weigh eight members

_PULL_TO_EQUAL = 3.0  # on the members' weights, as a few hundred rows cannot rank them reliably
_SHRINKAGE = 0.05  # on the weights' sum, which keeps it finite where the classes separate


class FoldRows(NamedTuple):
    """What a teacher is asked to score in one fold."""

    number: int
    train: Ints
    donors: AnyArray  # of the synthetic rows, and then of the validation rows
    member_scores: Callable[[], Floats]  # the built-in ensemble's, for those rows


class Teacher(Protocol):
    @property
    def is_fitted(self) -> bool:
        """If so its scores are log-odds as they stand. Otherwise validation rows calibrate them."""

    def scores(self, fold: FoldRows) -> Floats:
        """A column for each of its members."""


@dataclass(frozen=True)
class BuiltInTeacher:
    """The ensemble, with the fold's own rule or card, learnt from the rows, as a last member.

    The ensemble's smooth scores would blur a concept that is exactly a rule.
    """

    direct_model: Callable[[int, AnyArray], Floats]  # from a fold's number and donors
    is_fitted = False

    def scores(self, fold: FoldRows) -> Floats:
        return np.column_stack([fold.member_scores(), self.direct_model(fold.number, fold.donors)])


class Taught(NamedTuple):
    rows: Synthetic
    chances: Floats
    direct_share: float  # of the built-in teacher's blend. It is high if the concept is a rule


class _Scored(NamedTuple):
    rows: Synthetic
    scores: Floats
    validation_rows: Ints
    validation_scores: Floats
    validation_factors: Floats  # how many rows each stands for


def teach(
    sample: Sample,
    folds: list[Fold],
    teacher: Teacher,
    n_rows: int,
    workers: Workers,
    deadline: Deadline,
    seed: int,
) -> list[Taught]:
    """Labelled synthetic rows for the first folds: all of them, unless time runs out."""
    encoder = Encoder.fit(sample.table)
    features, sources = encoder.encode(sample.table), encoder.sources

    def score_fold(number: int) -> _Scored:
        fold, rng = folds[number], np.random.default_rng([seed, number])
        ensemble = TeacherEnsemble(features, sample.is_positive, sample.weights, fold.train, rng)
        columns = sources[ensemble.used]
        relevance = np.bincount(columns, ensemble.relevance)[columns]
        positions = features[np.ix_(fold.train, ensemble.used)] * np.sqrt(relevance, dtype="f4")
        rows = synthesise(sample, fold.train, positions, n_rows // len(folds), rng)
        validation, factors = thinned(fold.test, sample.is_positive, _MOST_VALIDATED, rng)
        donors = np.c_[rows.donors, np.tile(validation, (len(rows.donors), 1))]

        def member_scores() -> Floats:
            return ensemble.scores(donors[columns])

        scores = teacher.scores(FoldRows(number, fold.train, donors, member_scores))
        synthetic, real = np.split(scores, [len(rows.weights)])
        return _Scored(rows, synthetic, validation, real, factors)

    scored = workers.first_few(score_fold, len(folds), lambda: deadline.is_over(TIME_FOR_TEACHER))
    log_odds, share = (np.ravel, 0.0) if teacher.is_fitted else _stacked(scored, sample)
    return [Taught(s.rows, expit(log_odds(s.scores)).clip(1e-9, 1 - 1e-9), share) for s in scored]


def _stacked(scored: list[_Scored], sample: Sample) -> tuple[Callable[[Floats], Floats], float]:
    """Stacking: weigh the members by how they did on rows that they had not seen."""
    scores = np.concatenate([fold.validation_scores for fold in scored])
    rows = np.concatenate([fold.validation_rows for fold in scored])
    weights = sample.weights[rows] * np.concatenate([fold.validation_factors for fold in scored])
    truth = sample.is_positive[rows]
    centre, spread = scores.mean(axis=0), scores.std(axis=0) + 1e-9
    # The ensemble's members are drawn toward equal weights, and the direct model, last, toward 0.
    n_members = scores.shape[1] - 1
    penalty = _PULL_TO_EQUAL * np.eye(n_members + 1) if n_members else np.zeros((1, 1))
    penalty[:n_members, :n_members] -= _PULL_TO_EQUAL / max(n_members, 1)
    penalty += _SHRINKAGE
    # Scaled so that the rarer class counts against the penalty as its effective number of rows.
    rare = weights[truth if 2 * truth.sum() <= len(truth) else ~truth]
    rare = rare if len(rare) else weights
    weights = weights * rare.sum() / (rare @ rare)
    intercept, blend = fit_non_negative((scores - centre) / spread, truth * 1.0, weights, penalty)
    direct_share = float(blend[-1] / (blend.sum() + 1e-9)) if n_members else 0.0
    return lambda given: intercept + (given - centre) / spread @ blend, direct_share
