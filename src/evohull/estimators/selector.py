"""MOGAEC's second level alone, over classifiers that are already fitted."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.utils.validation import check_is_fitted

from evohull.arrays import AnyArray, TableLike
from evohull.ensemble.neighbours import Classes
from evohull.errors import EvohullError, listing
from evohull.estimators.ensemble_record import USE_SKOPS
from evohull.estimators.voting import VOTING_CONSTRAINTS, VotingClassifier
from evohull.runtime.deadline import Deadline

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
    classifiers
        Fitted classifiers, or one fitted random forest, extra-trees or bagging classifier.
    max_members
        The largest ensemble on the front.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "classifiers": [Sequence, np.ndarray, *_FORESTS],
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

    def fit(self, X: TableLike, y: Any) -> Self:
        self._validate_params()
        with Deadline(self.max_time, self.verbose) as deadline:
            _, labels = self._training_data(X, y)
            members = self._candidates(labels.classes)
            known = (getattr(member, "classes_", labels.classes) for member in members)
            self.classes_ = np.unique(np.concatenate([labels.classes, *known]))
            truth = self._numbered(labels.classes)[labels.codes]
            answers = np.array([self._numbered(member.predict(X)) for member in members])
            rng = np.random.default_rng(self._seed())
            self._keep(self._select(answers, truth, rng, deadline), members)
        return self

    def choose(self, *, max_members: int) -> Self:
        """The copy holds only the members on its own front, so it is also the one to pickle."""
        chosen = super().choose(max_members=max_members)
        chosen.classifiers = chosen.pool_
        return chosen

    def _candidates(self, labels: AnyArray) -> list[Any]:
        given = self.classifiers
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

    def _model_record(self) -> NoReturn:
        raise EvohullError(USE_SKOPS)

    def _numbered(self, labels: AnyArray) -> Classes:
        return np.searchsorted(self.classes_, labels).astype(np.int16)

    def _answers(self, X: TableLike) -> list[Classes]:
        self._scoring_table(X)
        return [self._numbered(member.predict(X)) for member in self.members_]

    def __sklearn_clone__(self) -> Self:
        """A plain clone would unfit the classifiers."""
        return type(self)(**{name: copy(value) for name, value in self.get_params(False).items()})


def _unnumbered(member: Any, labels: AnyArray) -> Any:
    """A tree taken from `forest.estimators_` knows the classes as 0.0, 1.0, ..."""
    known = getattr(member, "classes_", labels)
    is_numbered = hasattr(member, "tree_") and known.dtype.kind == "f"
    if is_numbered and np.array_equal(known, np.arange(len(labels))):
        return ForestMember(member, labels, slice(None))
    return member
