"""MOGAEC, and the POPE-GP-based baseline that its paper compares it with."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from evohull.arrays import TableLike
from evohull.ensemble.genomes import FOREIGN, KNN, MLP, Genomes
from evohull.ensemble.level_one import LevelOne
from evohull.ensemble.member_scorer import MemberScorer
from evohull.ensemble.members import without_spare_rows
from evohull.ensemble.neighbours import Classes
from evohull.ensemble.relevance import weighed_by_relevance
from evohull.ensemble.voting import Ensemble, front_within
from evohull.errors import EvohullError
from evohull.estimators.base import JOBS
from evohull.estimators.model_classifier import ModelClassifier
from evohull.estimators.voting import VOTING_CONSTRAINTS, VotingClassifier
from evohull.labelled.labels import plain
from evohull.limits import MAX_CLASSES, MAX_ENSEMBLE_ROWS
from evohull.models.ensemble_record import record_of
from evohull.models.protocol import Model
from evohull.models.records import EnsembleRecord
from evohull.roc.choice import Choice
from evohull.rules.profiles import profiled
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.table.encoding import Encoder

_KINDS = {"knn": [KNN], "mlp": [MLP], "mixed": [KNN, MLP]}
_LEVEL_ONE_TIME = 0.9  # of `max_time`; level two only counts votes, so it needs little


class MOGAECClassifier(VotingClassifier, ModelClassifier):
    """A small voting ensemble for any number of classes, evolved in two levels.

    The defaults for the search are the paper's.

    Parameters
    ----------
    member : {"knn", "mlp", "mixed"} or classifier, default="knn"
        What the members are: either built-in kind, both, or any scikit-learn classifier.
    strategy : {"mogaec", "pope-gp"}, default="mogaec"
        "mogaec" breeds a copy of the population for each class. "pope-gp" breeds one, on total
        error and subset size.
    max_members : int, default=19
        The largest ensemble on the front.
    population_size : int, default=100
        The size of the population, at each level.
    n_generations : int, default=300
        The length of the search, at each level.
    crossover_rate : float, default=0.9
        The probability that a child mixes two parents.
    mutation_rate : float, default=0.1
        The probability that a child is mutated.
    validation_share : float, default=0.25
        Rows that level one is not scored on. They pick the generation whose members go to level
        two. With 0, it is the last.
    weigh_columns : bool, default=True
        Let columns that say more about the class count for more in distances.
    max_time : float or None, default=None
        Seconds after which to stop with the best found so far. Ctrl-C does the same.
    n_jobs : int or None, default=None
        Threads: one by default, or -1 for all cores. The model is the same for any number.
    verbose : bool, default=False
        Show a progress bar on standard error.
    random_state : int, RandomState or None, default=0
        One seed gives one model.

    Attributes
    ----------
    members_ : list
        The members that vote, best first.
    front_ : list of FrontPoint
        The best ensemble found of each size that is worth having.
    history_ : dict of ndarray
        By generation of level one, on its fitness rows: `class_accuracy`, `class_share`,
        `class_quota`, `accuracy` and `entropy`.
    n_evaluations_ : int
        The members scored.
    n_recalled_ : int
        How many of those repeated another, and were looked up.
    best_generation_ : int
        The generation that the ensemble's members come from.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from evohull import MOGAECClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> MOGAECClassifier(n_generations=2).fit(X, y).score(X, y) > 0.9
    True
    """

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

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Evolve members, and then ensembles of them.

        Parameters
        ----------
        X : table or LabelledRows
            An array, a data frame, a dict of columns or a `Table`. Identifiers are left out.
        y : array-like or None, default=None
            The labels, unless `X` brings them.

        Returns
        -------
        self
            Fitted.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from evohull import MOGAECClassifier
        >>> MOGAECClassifier(n_generations=2).fit(*load_iris(return_X_y=True)).classes_.tolist()
        [0, 1, 2]
        """
        self._validate_params()
        with Deadline(self.max_time, self.verbose) as deadline, Workers(self.n_jobs) as workers:
            rows = self._unweighted(X, y)
            labels = rows.labels
            _check_shape(rows.table.n_rows, len(labels.classes))
            table, schema = self._screened(rows)
            empty = [column.name for column in table.columns() if column.is_missing.all()]
            table = table.drop(*empty) if len(empty) < len(table.names) else table
            rng = np.random.default_rng(self._seed())
            encoder = Encoder.fit(table)
            if self.weigh_columns:
                encoder = weighed_by_relevance(encoder, table, labels.codes, rng)
            kinds = _KINDS[self.member] if isinstance(self.member, str) else [FOREIGN]
            features, classes = encoder.encode(table), labels.codes.astype(np.int16)
            scorer = MemberScorer(
                features, classes, kinds, self.member, self.validation_share, workers, rng
            )
            founders = Genomes.random(self.population_size, len(scorer.store.classes), kinds, rng)
            search = LevelOne(scorer, founders, self.strategy == "mogaec", self._rates, rng)
            deadline.run("Evolving members", search.advance, 0, self.n_generations, _LEVEL_ONE_TIME)
            search.validate()
            front = self._select(search.best.answers, scorer.truth, rng, deadline)
            used = {place for point in front for place in point.members}
            members = {place: scorer.member(search.best.genomes, place) for place in used}
        front, pool = front_within(front, members, self.max_members)
        self._adopt(
            Ensemble(
                classes=list(map(plain, labels.classes)),
                schema=profiled(schema, (), table, rows.present_counts, table.names),
                encoder=encoder,
                pool=without_spare_rows(pool),
                front=front,
                origin=rows.origin,
            )
        )
        self.n_evaluations_, self.best_generation_ = search.n_evaluations, search.best_generation
        self.n_recalled_ = search.n_recalled
        self.history_ = {
            name: np.array([moment[name] for moment in search.history])
            for name in search.history[0]
        }
        return self

    @property
    def model_(self) -> Ensemble:
        """What the fit left: the members, how they encode a row, and the front."""
        check_is_fitted(self)
        return self._ensemble

    def _adopt(self, model: Model) -> None:
        if not isinstance(model, Ensemble):
            raise EvohullError("A MOGAECClassifier cannot hold this kind of model.")
        self._ensemble = model
        self.encoder_, self.pool_, self.front_ = model.encoder, model.pool, model.front

    def _model_record(self) -> EnsembleRecord:
        return record_of(self._ensemble)

    def _narrow(self, max_members: int) -> None:
        self._adopt(self._ensemble.narrowed(Choice(max_members=max_members)))

    def _answers(self, X: TableLike) -> list[Classes]:
        return self._ensemble.answers(self._scoring_table(X), self.front_[-1].members, self.n_jobs)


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
