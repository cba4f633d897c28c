"""MOGAEC, and the POPE-GP-based baseline that its paper compares it with."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from evohull.arrays import TableLike
from evohull.ensemble.genomes import FOREIGN, KNN, MLP, Genomes
from evohull.ensemble.level_one import LevelOne
from evohull.ensemble.level_two import FrontPoint
from evohull.ensemble.member_scorer import MemberScorer
from evohull.ensemble.members import without_spare_rows
from evohull.ensemble.neighbours import Classes
from evohull.ensemble.relevance import weighed_by_relevance
from evohull.errors import EvohullError
from evohull.estimators.base import JOBS
from evohull.estimators.ensemble_record import ensemble_of, record_of
from evohull.estimators.schema import EnsembleRecord, ModelFile
from evohull.estimators.voting import VOTING_CONSTRAINTS, VotingClassifier
from evohull.limits import MAX_CLASSES, MAX_ENSEMBLE_ROWS
from evohull.rules.menu import Menu
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.table.encoding import Encoder

_KINDS = {"knn": [KNN], "mlp": [MLP], "mixed": [KNN, MLP]}
_LEVEL_ONE_TIME = 0.9


class MOGAECClassifier(VotingClassifier):
    """A small voting ensemble for any number of classes, evolved in two levels.

    Parameters
    ----------
    member
        "knn", "mlp", "mixed" for both, or any scikit-learn classifier.
    strategy
        "mogaec" breeds a copy of the population for each class. "pope-gp" breeds one, on total
        error and subset size.
    max_members
        The largest ensemble on the front.
    population_size, n_generations, crossover_rate, mutation_rate
        For both levels. The defaults are the paper's.
    validation_share
        Rows that level one is not scored on. They pick the generation whose members go to level
        two. With 0, it is the last.
    weigh_columns
        Let columns that say more about the class count for more in distances.
    max_time
        Seconds after which to stop with the best found so far. Ctrl-C does the same.

    Attributes
    ----------
    members_, front_
        The members that vote, and the best ensemble found of each size worth having.
    history_
        By generation of level one, on its fitness rows: `class_accuracy`, `class_share`,
        `class_quota`, `accuracy` and `entropy`.
    n_evaluations_, n_recalled_
        Members scored, and how many of those repeated another and were looked up.
    best_generation_
        The generation that the ensemble's members come from.
    """

    _saved_as = "MOGAECClassifier"
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "member": [StrOptions(set(_KINDS)), HasMethods(["fit", "predict"])],
        "strategy": [StrOptions({"mogaec", "pope-gp"})],
        "validation_share": [Interval(Real, 0, 1, closed="left")],
        "weigh_columns": ["boolean"],
        "n_jobs": JOBS,
        **VOTING_CONSTRAINTS,
    }

    def __init__(
        self,
        member: Any = "knn",
        *,
        strategy: str = "mogaec",
        max_members: int = 19,
        population_size: int = 100,
        n_generations: int = 300,
        crossover_rate: float = 0.9,
        mutation_rate: float = 0.1,
        validation_share: float = 0.25,
        weigh_columns: bool = True,
        max_time: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.member = member
        self.strategy = strategy
        self.max_members = max_members
        self.population_size = population_size
        self.n_generations = n_generations
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.validation_share = validation_share
        self.weigh_columns = weigh_columns
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: TableLike, y: Any) -> Self:
        self._validate_params()
        with Deadline(self.max_time, self.verbose) as deadline, Workers(self.n_jobs) as workers:
            table, labels = self._training_data(X, y)
            _check_shape(table.n_rows, len(labels.classes))
            rng = np.random.default_rng(self._seed())
            self.encoder_ = Encoder.fit(table)
            if self.weigh_columns:
                self.encoder_ = weighed_by_relevance(self.encoder_, table, labels.codes, rng)
            kinds = _KINDS[self.member] if isinstance(self.member, str) else [FOREIGN]
            features, classes = self.encoder_.encode(table), labels.codes.astype(np.int16)
            scorer = MemberScorer(
                features, classes, kinds, self.member, self.validation_share, workers, rng
            )
            founders = Genomes.random(self.population_size, len(scorer.store.classes), kinds, rng)
            search = LevelOne(scorer, founders, self.strategy == "mogaec", self._rates, rng)
            deadline.run("Evolving members", search.advance, 0, self.n_generations, _LEVEL_ONE_TIME)
            search.validate()
            front = self._select(search.best.answers, scorer.truth, rng, deadline)
            used = {place for point in front for place in point.members}
            self._keep(front, {i: scorer.member(search.best.genomes, i) for i in used})
        self.n_evaluations_, self.best_generation_ = search.n_evaluations, search.best_generation
        self.n_recalled_ = search.n_recalled
        self.history_ = {
            name: np.array([moment[name] for moment in search.history])
            for name in search.history[0]
        }
        return self

    def _model_record(self) -> EnsembleRecord:
        return record_of(self.encoder_, self.pool_, self.front_)

    @classmethod
    def _restored(cls, record: ModelFile, menu: Menu | None) -> Self:
        model = super()._restored(record, menu)
        assert isinstance(record.model, EnsembleRecord)
        model.encoder_, model.pool_, model.front_ = ensemble_of(
            record.model, len(record.classes), record.kinds
        )
        return model

    def _keep(self, front: list[FrontPoint], members: Any) -> None:
        super()._keep(front, members)
        self.pool_ = without_spare_rows(self.pool_)

    def _answers(self, X: TableLike) -> list[Classes]:
        features = self.encoder_.encode(self._scoring_table(X))
        with Workers(self.n_jobs) as workers:
            return workers.map(lambda member: member.predict(features), self.members_)


def _check_shape(n_rows: int, n_classes: int) -> None:
    if n_classes < 2:
        raise EvohullError("All rows are of one class. An ensemble needs examples of two or more.")
    if n_classes > MAX_CLASSES:
        raise EvohullError(
            f"There are {n_classes:,} classes, and the limit is {MAX_CLASSES}. "
            "If the target is a quantity, group it into classes first."
        )
    if n_rows > MAX_ENSEMBLE_ROWS:
        raise EvohullError(
            f"The data has {n_rows:,} rows; an ensemble fits on up to {MAX_ENSEMBLE_ROWS:,}."
        )
