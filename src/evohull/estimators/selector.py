"""MOGAEC's second level alone, over classifiers that are already fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from evohull.arrays import AnyArray, Ints, TableLike
from evohull.ensemble.ballots import Truth
from evohull.ensemble.level_two import LevelTwo
from evohull.ensemble.neighbours import Classes
from evohull.ensemble.voting import front_within, heading_of, votes_by_size
from evohull.errors import EvohullError, listing
from evohull.estimators.base import clone_keeping
from evohull.estimators.voting import VOTING_CONSTRAINTS, VotingClassifier
from evohull.evaluation.subject import Subject, Votes
from evohull.models.ensemble_record import USE_SKOPS
from evohull.roc.choice import Choice
from evohull.rules.inputs import Inputs
from evohull.runtime.deadline import Deadline
from evohull.table.kinds import Kind
from evohull.table.schema import Field, Schema

_FORESTS = (BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier)


@dataclass(frozen=True, eq=False)
class ForestMember:
    """A forest's trees see plain arrays and answer with class numbers. This hides both."""

    estimator: Any
    classes_: AnyArray
    columns: AnyArray | slice

    def predict(self, X: TableLike) -> AnyArray:
        numbers = self.estimator.predict(np.asarray(X)[:, self.columns])
        labels: AnyArray = self.classes_[numbers.astype(np.int64)]
        return labels


class EnsembleSelector(VotingClassifier):
    """Picks a few of many fitted classifiers to vote. Fit it on rows that they have not seen.

    Parameters
    ----------
    classifiers : sequence of classifiers, or a forest
        Fitted classifiers, or one fitted random forest, extra-trees or bagging classifier. Any may
        be wrapped in a `FrozenEstimator`.
    max_members : int, default=15
        The largest ensemble on the front.
    population_size : int, default=100
        The number of ensembles that survive each generation.
    n_generations : int, default=300
        The length of the search.
    crossover_rate : float, default=0.9
        The probability that a child mixes two parents.
    mutation_rate : float, default=0.1
        The probability that a child is mutated.
    max_time : float or None, default=None
        Seconds after which to stop with the best found so far. Ctrl-C does the same.
    verbose : bool, default=False
        Show a progress bar on standard error.
    random_state : int, RandomState or None, default=0
        One seed gives one model.

    Attributes
    ----------
    members_ : list
        The classifiers that vote, best first.
    front_ : list of FrontPoint
        The best ensemble found of each size that is worth having.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> from evohull import EnsembleSelector
    >>> X, y = load_iris(return_X_y=True)
    >>> forest = RandomForestClassifier(30, random_state=0).fit(X[::2], y[::2])
    >>> len(EnsembleSelector(forest, 5, n_generations=10).fit(X[1::2], y[1::2]).members_) <= 5
    True
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "classifiers": [Sequence, np.ndarray, FrozenEstimator, *_FORESTS],
        **VOTING_CONSTRAINTS,
    }

    def __init__(
        self,
        classifiers: Any,
        max_members: int = 15,
        *,
        population_size: int = 100,
        n_generations: int = 300,
        crossover_rate: float = 0.9,
        mutation_rate: float = 0.1,
        max_time: float | None = None,
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.classifiers = classifiers
        self.max_members = max_members
        self.population_size = population_size
        self.n_generations = n_generations
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.max_time = max_time
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: TableLike, y: Any, sample_weight: Any = None) -> Self:
        """Evolve subsets of the classifiers, on the vote's accuracy and its size.

        Parameters
        ----------
        X : table
            Rows that the classifiers have not seen, in the form that they take.
        y : array-like
            The labels.
        sample_weight : array-like or None, default=None
            How much each row matters.

        Returns
        -------
        self
            Fitted.

        Examples
        --------
        >>> from sklearn.dummy import DummyClassifier
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> from evohull import EnsembleSelector
        >>> X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
        >>> candidates = [DummyClassifier().fit(X, y), DecisionTreeClassifier().fit(X, y)]
        >>> EnsembleSelector(candidates, n_generations=5).fit([[-1], [4]], [0, 1]).members_
        [DecisionTreeClassifier()]
        """
        self._validate_params()
        with Deadline(self.max_time, self.verbose) as deadline:
            rows = self._labelled(X, y, sample_weight=sample_weight)
            labels, self._is_weighted = rows.labels, rows.is_weighted
            labels.check_spelling()
            members = self._candidates(labels.classes)
            known = (getattr(member, "classes_", labels.classes) for member in members)
            self.classes_ = np.unique(np.concatenate([labels.classes, *known]))
            classes = self._numbered(labels.classes)[labels.codes]
            truth = Truth(classes, rows.total_weights, len(self.classes_))
            answers = np.array([self._numbered(member.predict(X)) for member in members])
            rng = np.random.default_rng(self._seed())
            sizes = self.population_size, self.max_members
            search = LevelTwo(answers, truth, *sizes, self._rates, rng)
            deadline.run("Selecting members", search.advance, 0, self.n_generations)
        self.front_, self.pool_ = front_within(search.front(), members, self.max_members)
        return self

    def save(self, path: str | PathLike[str]) -> NoReturn:
        """Refuse, naming the tool to use, as a model file never holds pickles.

        Parameters
        ----------
        path : path
            Nothing is written to it.

        Examples
        --------
        >>> from evohull import EnsembleSelector, EvohullError
        >>> try:
        ...     EnsembleSelector([]).save("model.json")
        ... except EvohullError as error:
        ...     print("skops" in str(error))
        True
        """
        raise EvohullError(USE_SKOPS)

    def _narrow(self, max_members: int) -> None:
        """A chosen copy holds only the members on its own front, so it is the one to pickle."""
        super()._narrow(max_members)
        self.classifiers = self.pool_

    def _candidates(self, labels: AnyArray) -> list[Any]:
        given = self.classifiers
        if isinstance(given, FrozenEstimator):
            given = given.estimator if isinstance(given.estimator, _FORESTS) else [given]
        if isinstance(given, _FORESTS):
            check_is_fitted(given)
            ours = list(getattr(self, "feature_names_in_", ()))
            if ours and ours != list(getattr(given, "feature_names_in_", ours)):
                raise EvohullError("The columns must be the forest's own, in the same order.")
            columns = getattr(given, "estimators_features_", [slice(None)] * len(given))
            members = [
                ForestMember(tree, given.classes_, seen)
                for tree, seen in zip(given.estimators_, columns, strict=True)
            ]
        else:
            members = [_unnumbered(member, labels) for member in given]
        if not members:
            raise EvohullError("There are no classifiers to select from.")
        for member in members:
            known = np.asarray(getattr(member, "classes_", labels)).tolist()
            if not set(known) & set(labels.tolist()):
                raise EvohullError(
                    f"A classifier answers with {listing(known)}, "
                    f"but the labels are {listing(labels.tolist())}."
                )
        return members

    def _numbered(self, labels: AnyArray) -> Classes:
        return np.searchsorted(self.classes_, labels).astype(np.int16)

    def _answers(self, X: TableLike) -> list[Classes]:
        self._scoring_table(X)
        return [self._numbered(member.predict(X)) for member in self.members_]

    def _as_subject(self, choice: Choice) -> Subject:
        """Its features are what each size of ensemble answers."""
        choice.refuse(choice.asked - {"max_members"}, "an ensemble")
        chosen = self.choose(max_members=choice.max_members or self.max_members)
        names = {point.size: f"vote of {point.size}" for point in chosen.front_}

        def features(X: TableLike) -> dict[str, Ints]:
            answers = [self._numbered(member.predict(X)) for member in chosen.pool_]
            votes = votes_by_size(chosen.front_, answers, len(self.classes_))
            return {names[size]: own for size, own in votes.items()}

        schema = Schema(Field(name, Kind.NUMBER) for name in names.values())
        inputs = Inputs.of_columns(schema, schema)
        return Subject(
            kind="ensemble",
            text=heading_of(len(chosen.members_), len(self.classes_)),
            classes=self.classes_.tolist(),
            votes=Votes(inputs, lambda table: {size: table[name] for size, name in names.items()}),
            features=features,
        )

    def __sklearn_clone__(self) -> Self:
        return clone_keeping(self, "classifiers")


def _unnumbered(member: Any, labels: AnyArray) -> Any:
    """A tree taken from `forest.estimators_` knows the classes as 0.0, 1.0, ..."""
    known = getattr(member, "classes_", labels)
    is_numbered = hasattr(member, "tree_") and known.dtype.kind == "f"
    if is_numbered and np.array_equal(known, np.arange(len(labels))):
        return ForestMember(member, labels, slice(None))
    return member
