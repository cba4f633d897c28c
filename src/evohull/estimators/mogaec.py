"""MOGAEC, and the POPE-GP-based baseline that its paper compares it with."""

import warnings
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from evohull.arrays import TableLike
from evohull.ensemble.fitter import KINDS, EnsembleFitter, Settings
from evohull.ensemble.neighbours import Classes
from evohull.ensemble.training import Training
from evohull.ensemble.voting import Ensemble
from evohull.errors import DataWarning, EvohullError
from evohull.estimators.base import JOBS
from evohull.estimators.model_classifier import ModelClassifier
from evohull.estimators.voting import VOTING_CONSTRAINTS, VotingClassifier
from evohull.labelled.labels import plain
from evohull.labelled.rows import LabelledRows
from evohull.limits import MAX_CLASSES, MAX_ENSEMBLE_ROWS
from evohull.models.ensemble_record import record_of
from evohull.models.protocol import Model
from evohull.models.records import EnsembleRecord
from evohull.roc.choice import Choice
from evohull.rules.profiles import profiled
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers


class MOGAECClassifier(VotingClassifier, ModelClassifier):
    """A small voting ensemble for any number of classes, evolved in two levels.

    Parameters
    ----------
    member : {"auto", "tree", "mlp", "knn", "mixed"} or classifier, default="auto"
        What the members are. "auto" breeds trees and MLPs, and keeps those that vote best. Only an
        ensemble of trees exports. "knn" stores training rows in the model, as does "mixed", which
        is kNN and MLPs. Any scikit-learn classifier will also do.
    strategy : {"mogaec", "pope-gp"}, default="mogaec"
        "mogaec" breeds a copy of the population for each class. "pope-gp" breeds one, on total
        error.
    as_published : bool, default=False
        Run the paper's search, with none of our additions. "auto" members are then kNN.
    max_members : int, default=19
        The largest ensemble on the front.
    population_size : int or None, default=None
        At each level. By default 24; or the paper's 100, as published or with kNN members.
    n_generations : int or None, default=None
        The most, at level one: by default 6. As published, 300 at each level.
    crossover_rate : float, default=0.9
        The probability that a child mixes two parents.
    mutation_rate : float, default=0.1
        The probability that a child is mutated.
    validation_share : float, default=0.25
        Rows that level one is not scored on. It ends when the vote stops improving on them.
        With 0, it runs all its generations.
    weigh_columns : bool, default=True
        Let columns that say more about the class count for more in kNN members and MLPs.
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
        The generation of the youngest member of the fit's largest ensemble.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from evohull import MOGAECClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> MOGAECClassifier(n_generations=2).fit(X, y).score(X, y) > 0.9
    True
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "member": [StrOptions(set(KINDS)), HasMethods(["fit", "predict"])],
        "strategy": [StrOptions({"mogaec", "pope-gp"})],
        "validation_share": [Interval(Real, 0, 1, closed="left")],
        "weigh_columns": ["boolean"],
        "n_jobs": JOBS,
        "as_published": ["boolean"],
        **VOTING_CONSTRAINTS,
        **{
            name: [*VOTING_CONSTRAINTS[name], None] for name in ("population_size", "n_generations")
        },
    }

    def __init__(
        self,
        member: Any = "auto",
        *,
        strategy: str = "mogaec",
        as_published: bool = False,
        max_members: int = 19,
        population_size: int | None = None,
        n_generations: int | None = None,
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
        self.as_published = as_published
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

    def fit(
        self,
        X: TableLike,
        y: Any = None,
        sample_weight: Any = None,
        *,
        counts: Any = None,
        groups: Any = None,
    ) -> Self:
        """Evolve members, and then ensembles of them.

        Parameters
        ----------
        X : table or LabelledRows
            An array, a data frame, a dict of columns or a `Table`. Identifiers are left out.
        y : array-like or None, default=None
            The labels, unless `X` brings them.
        sample_weight : array-like or None, default=None
            How much each row matters, in training the members and in choosing them.
        counts : array-like of int or None, default=None
            How many observations each row stands for.
        groups : array-like or None, default=None
            Which rows belong together. No member is scored on a group that it learnt from.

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
            rows = self._labelled(X, y, sample_weight=sample_weight, counts=counts, groups=groups)
            rows.labels.check_spelling()
            _check_shape(rows)
            table, schema = self._screened(rows)
            rng = np.random.default_rng(self._seed())
            training = Training.of(rows, table, rng)
            settings = Settings._make(getattr(self, name) for name in Settings._fields)
            fitted = EnsembleFitter(settings, deadline, workers, rng).fit(training)
        self._adopt(
            Ensemble(
                classes=list(map(plain, rows.labels.classes)),
                schema=profiled(schema, (), table, rows.present_counts, training.table.names),
                pool=fitted.pool,
                front=fitted.front,
                origin=rows.origin,
                generation=fitted.generation,
                is_weighted=rows.is_weighted,
            )
        )
        search = fitted.level_one
        self.n_evaluations_, self.n_recalled_ = search.n_evaluations, search.n_recalled
        self.history_ = {
            name: np.array([moment[name] for moment in search.history])
            for name in search.history[0]
        }
        return self

    def to_sql(self, dialect: str = "duckdb", **options: Any) -> str:
        """Write an ensemble of trees as a query that gives each row's `prediction`.

        Parameters
        ----------
        dialect : str, default="duckdb"
            As for `Rule.to_sql`.
        **options
            `table`, `ids`, `plain` and `quote`, as for `Rule.to_sql`. The usual table is `data`.

        Returns
        -------
        str
            It cleans each column as `predict` does.

        Examples
        --------
        >>> from evohull import MOGAECClassifier
        >>> X, y = {"size": range(30)}, ["small"] * 10 + ["medium"] * 10 + ["large"] * 10
        >>> model = MOGAECClassifier("tree", max_members=1).fit(X, y)
        >>> "AS prediction" in model.to_sql(table="parcels")
        True
        """
        return self.model_.exportable(Choice()).to_sql(dialect, **options)

    def to_python(self, name: str = "predict") -> str:
        """Write an ensemble of trees as a Python module that needs only the standard library.

        Parameters
        ----------
        name : str, default="predict"
            Of its function, which takes a mapping of one row's values and returns the label.

        Returns
        -------
        str
            The source.

        Examples
        --------
        >>> from evohull import MOGAECClassifier
        >>> X, y = {"size": range(30)}, ["small"] * 10 + ["medium"] * 10 + ["large"] * 10
        >>> model = MOGAECClassifier("tree", max_members=1).fit(X, y)
        >>> module = {}
        >>> exec(model.to_python(), module)
        >>> module["predict"]({"size": 15})
        'medium'
        """
        return self.model_.exportable(Choice()).to_python(name)

    def to_text(self) -> str:
        """Write each tree of an ensemble of trees as a policy.

        Returns
        -------
        str
            For one tree of up to 101 leaves, `Policy.parse` reads it back.

        Examples
        --------
        >>> from evohull import MOGAECClassifier
        >>> X, y = {"size": range(30)}, ["small"] * 10 + ["medium"] * 10 + ["large"] * 10
        >>> model = MOGAECClassifier("tree", max_members=1).fit(X, y)
        >>> from evohull import Policy
        >>> Policy.parse(model.to_text()).predict({"size": [2, 28]}).tolist()
        ['small', 'large']
        """
        return str(self.model_.exportable(Choice()))

    @property
    def model_(self) -> Ensemble:
        """What the fit left: the members, how they encode a row, and the front."""
        check_is_fitted(self)
        return self._ensemble

    def _adopt(self, model: Model) -> None:
        if not isinstance(model, Ensemble):
            raise EvohullError("A MOGAECClassifier cannot hold this kind of model.")
        self._ensemble = model
        self.encoder_, self.pool_, self.front_ = model.pool.encoder, model.pool.members, model.front
        self.best_generation_, self._is_weighted = model.generation, model.is_weighted

    def _model_record(self) -> EnsembleRecord:
        if store := self._ensemble.pool.store:
            message = (
                f"The file holds {len(store.classes):,} training rows with their labels, which its "
                "kNN members need, and anyone who has it can read them back. Guard it as you do "
                "the data. Trees and MLPs store no rows."
            )
            warnings.warn(message, DataWarning, stacklevel=3)
        return record_of(self._ensemble)

    def _narrow(self, max_members: int) -> None:
        self._adopt(self._ensemble.narrowed(Choice(max_members=max_members)))

    def _answers(self, X: TableLike) -> list[Classes]:
        return self._ensemble.answers(self._scoring_table(X), self.front_[-1].members, self.n_jobs)


def _check_shape(rows: LabelledRows) -> None:
    n_rows, n_classes = rows.table.n_rows, len(rows.labels.classes)
    if len(np.unique(rows.labels.codes[rows.present_counts > 0])) == 1:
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
