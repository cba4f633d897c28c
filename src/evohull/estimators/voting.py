"""What the two ensemble estimators share: a front of ensembles, and a vote."""

from copy import copy
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from evohull.arrays import AnyArray, Floats, TableLike
from evohull.ensemble.level_two import MAX_MEMBERS, FrontPoint, LevelTwo, vote
from evohull.ensemble.neighbours import Classes
from evohull.errors import EvohullError
from evohull.estimators.base import RATE, RUN_CONSTRAINTS, TableClassifier
from evohull.runtime.deadline import Deadline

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
    population_size: int
    n_generations: int
    crossover_rate: float
    mutation_rate: float
    front_: list[FrontPoint]
    pool_: list[Any]  # the members of any ensemble on the front

    @property
    def members_(self) -> list[Any]:
        """The members that vote, best first: those of the last ensemble on the front."""
        check_is_fitted(self)
        return [self.pool_[place] for place in self.front_[-1].members]

    def choose(self, *, max_members: int) -> Self:
        """A copy that votes with the best ensemble of at most `max_members`, with no refit."""
        check_is_fitted(self)
        if max_members < 1:
            raise EvohullError(f"max_members must be 1 or more, not {max_members}.")
        chosen = copy(self)
        chosen._keep([point for point in self.front_ if point.size <= max_members], self.pool_)
        return chosen

    def predict_proba(self, X: TableLike) -> Floats:
        """Each class's share of the votes."""
        check_is_fitted(self)
        return vote(self._answers(X), len(self.classes_))

    def predict(self, X: TableLike) -> AnyArray:
        """The majority's label. A tie goes to the side with the most accurate member."""
        winners = self.predict_proba(X).argmax(axis=1)
        labels: AnyArray = self.classes_[winners]
        return labels

    def _answers(self, X: TableLike) -> list[Classes]:
        raise NotImplementedError

    @property
    def _rates(self) -> tuple[float, float]:
        return self.crossover_rate, self.mutation_rate

    def _select(
        self, answers: Classes, truth: Classes, rng: np.random.Generator, deadline: Deadline
    ) -> list[FrontPoint]:
        search = LevelTwo(answers, truth, self.population_size, self.max_members, self._rates, rng)
        deadline.run("Selecting members", search.advance, 0, self.n_generations)
        return search.front()

    def _keep(self, front: list[FrontPoint], members: Any) -> None:
        """Store `front`, and of `members` only those that it uses."""
        used = sorted({place for point in front for place in point.members})
        self.pool_ = [members[place] for place in used]
        self.front_ = [p._replace(members=tuple(map(used.index, p.members))) for p in front]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "front_")
