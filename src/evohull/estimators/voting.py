"""What the two ensemble estimators share: a front of ensembles, and a vote."""

from copy import copy
from numbers import Integral
from typing import Any, Self

from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from evohull.arrays import AnyArray, Floats, TableLike
from evohull.ensemble.ballots import MAX_MEMBERS, vote
from evohull.ensemble.level_two import FrontPoint
from evohull.ensemble.neighbours import Classes
from evohull.ensemble.voting import front_within
from evohull.estimators.base import RATE, RUN_CONSTRAINTS, TableClassifier

VOTING_CONSTRAINTS: dict[str, Any] = {
    "max_members": [Interval(Integral, 1, MAX_MEMBERS, closed="both")],
    "population_size": [Interval(Integral, 2, 10_000, closed="both")],
    "n_generations": [Interval(Integral, 0, None, closed="left")],
    "crossover_rate": RATE,
    "mutation_rate": RATE,
    **RUN_CONSTRAINTS,
}


class VotingClassifier(TableClassifier):
    max_members: int
    crossover_rate: float
    mutation_rate: float
    front_: list[FrontPoint]
    _is_weighted: bool
    pool_: list[Any]  # the members of any ensemble on the front

    @property
    def members_(self) -> list[Any]:
        """The members that vote, best first: those of the last ensemble on the front."""
        check_is_fitted(self)
        return [self.pool_[place] for place in self.front_[-1].members]

    def choose(self, *, max_members: int) -> Self:
        """Pick the best ensemble up to a size, with no refit.

        Parameters
        ----------
        max_members : int
            The most members that may vote.

        Returns
        -------
        estimator
            A fitted copy, which holds only the members that it needs.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from evohull import MOGAECClassifier
        >>> model = MOGAECClassifier(n_generations=2).fit(*load_iris(return_X_y=True))
        >>> len(model.choose(max_members=1).members_)
        1
        """
        check_is_fitted(self)
        chosen = copy(self)
        chosen._narrow(max_members)
        return chosen

    def predict_proba(self, X: TableLike) -> Floats:
        """Give each class's probability, from its share of the votes.

        `MOGAECClassifier` calibrates the shares on its cross-validated answers, unless it runs
        `as_published`. `EnsembleSelector` gives them as they are.

        Parameters
        ----------
        X : table
            With the fitted columns, in the fitted order.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            A column for each of `classes_`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from evohull import MOGAECClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> MOGAECClassifier(n_generations=2).fit(X, y).predict_proba(X[:1]).round().tolist()
        [[1.0, 0.0, 0.0]]
        """
        shares = self._shares(X)
        return self.front_[-1].probabilities(shares)

    def predict(self, X: TableLike) -> AnyArray:
        """Give the majority's label. A tie goes to the side with the most accurate member.

        Parameters
        ----------
        X : table
            With the fitted columns, in the fitted order.

        Returns
        -------
        ndarray
            One of `classes_` for each row.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from evohull import MOGAECClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> MOGAECClassifier(n_generations=2).fit(X, y).predict(X[[0, 100]]).tolist()
        [0, 2]
        """
        winners = self._shares(X).argmax(axis=1)
        labels: AnyArray = self.classes_[winners]
        return labels

    def _shares(self, X: TableLike) -> Floats:
        check_is_fitted(self)
        return vote(self._answers(X), len(self.classes_))

    def _answers(self, X: TableLike) -> list[Classes]:
        raise NotImplementedError

    @property
    def _rates(self) -> tuple[float, float]:
        return self.crossover_rate, self.mutation_rate

    def _narrow(self, max_members: int) -> None:
        self.front_, self.pool_ = front_within(self.front_, self.pool_, max_members)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "front_")
