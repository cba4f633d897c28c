"""Level one: a population of members, bred class by class in proportion to each class's error."""

from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.ensemble import nsga
from evohull.ensemble.genomes import Genomes
from evohull.ensemble.member_scorer import MemberScorer
from evohull.ensemble.neighbours import Classes
from evohull.runtime.compiling import kernel

# Error on one class alone is zero for a member that stores one row of it, so the total counts too.
_TOTAL_ERROR_WEIGHT = 2


class Members(NamedTuple):
    genomes: Genomes
    answers: Classes
    class_errors: Floats
    errors: Floats
    births: Ints  # the generation of each

    def take(self, places: Ints) -> "Members":
        return Members._make([self.genomes.take(places), *(part[places] for part in self[1:])])

    def followed_by(self, others: "Members") -> "Members":
        rest = (np.r_[pair] for pair in zip(self[1:], others[1:], strict=True))
        return Members._make([self.genomes.followed_by(others.genomes), *rest])

    def errors_for(self, favoured: int | None) -> Floats:
        """For the copy that favours a class, or for POPE-GP's single population."""
        if favoured is None:
            return self.errors
        return self.class_errors[:, favoured] + _TOTAL_ERROR_WEIGHT * self.errors

    def tie_breaks(self) -> list[Floats]:
        """Total error, then how unevenly it falls on the classes (Eq. 5)."""
        deviations = self.class_errors - self.class_errors.mean(axis=1, keepdims=True)
        return [self.errors, np.abs(deviations).sum(axis=1)]


class LevelOne:
    """As the paper has it."""

    def __init__(
        self,
        scorer: MemberScorer,
        founders: Genomes,
        by_class: bool,
        rates: tuple[float, float],
        rng: np.random.Generator,
    ) -> None:
        self._scorer, self._rates, self._rng = scorer, rates, rng
        self._truth = truth = scorer.truth.take(slice(scorer.n_fitness_rows))
        self._copies = list(range(truth.n_classes)) if by_class else [None]
        self._class_weights = np.bincount(truth.classes, truth.weights, truth.n_classes)
        self.n_evaluations, self.n_recalled = len(founders.ks), 0
        self.history: list[dict[str, Floats | float]] = []
        self.members = self._score(founders)
        self._end_generation()

    @property
    def candidates(self) -> Members:
        """For level two."""
        return self.members

    @property
    def is_done(self) -> bool:
        return False

    def advance(self, generation: int) -> int:
        while len(self.history) <= generation and not self.is_done:
            self.members = self._next_generation()
            self._end_generation()
        return generation

    def _second_objective(self, members: Members) -> Floats:
        """The size of each one's subset."""
        bits = np.bitwise_count(np.packbits(members.genomes.subsets, axis=1))
        sizes: Floats = bits.sum(axis=1, dtype=float)
        return sizes

    def _broods(self, quotas: list[int]) -> tuple[list[int], list[Ints]]:
        """For each copy, the number of its children, and all those that compete for its places."""
        size = sum(quotas)
        own = (np.r_[:size, (copy + 1) * size : (copy + 2) * size] for copy in range(len(quotas)))
        return [size] * len(quotas), list(own)

    def _next_generation(self) -> Members:
        members, size = self.members, len(self.members.errors)
        class_quotas = quotas(members.class_errors.sum(axis=0), size).tolist()
        shares = class_quotas if len(self._copies) > 1 else [size]
        (counts, competing), second = self._broods(shares), self._second_objective(members)
        parents = [
            nsga.parents(np.c_[members.errors_for(favoured), second], count, self._rng)
            for favoured, count in zip(self._copies, counts, strict=True)
        ]
        children = members.genomes.offspring(np.hstack(parents), self._rates, self._rng)
        everyone = self._with_children(children)
        second, tie_breaks = self._second_objective(everyone), everyone.tie_breaks()
        is_chosen = np.zeros(len(everyone.errors), dtype=bool)
        for favoured, quota, rivals in zip(self._copies, shares, competing, strict=True):
            left = rivals[~is_chosen[rivals]]
            objectives = np.c_[everyone.errors_for(favoured), second][left]
            best = nsga.survivors(objectives, quota, [key[left] for key in tie_breaks])
            is_chosen[left[best]] = True
        return everyone.take(np.flatnonzero(is_chosen))

    def _with_children(self, children: Genomes) -> Members:
        """The members, then the children. One that repeats a member or a sibling is looked up."""
        size = len(self.members.errors)
        firsts: dict[bytes, int] = {}
        keys = self.members.genomes.keys() + children.keys()
        originals = np.array([firsts.setdefault(key, place) for place, key in enumerate(keys)])
        known = np.union1d(np.arange(size), originals)
        self.n_evaluations += len(children.ks)
        self.n_recalled += len(keys) - len(known)
        new = self._score(children.take(known[size:] - size))
        return self.members.followed_by(new).take(np.searchsorted(known, originals))

    def _score(self, genomes: Genomes) -> Members:
        answers, truth = self._scorer.answers(genomes), self._truth
        mistakes = np.zeros((len(answers), truth.n_classes))
        _weigh_mistakes(mistakes, answers, truth.classes, truth.weights)
        class_errors = mistakes / np.where(self._class_weights, self._class_weights, 1)
        errors, births = mistakes.sum(axis=1) / truth.weights.sum(), len(self.history)
        return Members(genomes, answers, class_errors, errors, np.full(len(answers), births))

    def _end_generation(self) -> None:
        members, truth = self.members, self._truth.classes
        n_members, n_classes = members.class_errors.shape
        # A member is sensitive to the class on which it is furthest ahead of the population.
        leads = (members.class_errors - members.class_errors.mean(axis=0)).argmin(axis=1)
        n_right = (members.answers[:, : len(truth)] == truth).sum(axis=0, dtype=np.int32)
        self.history.append(
            {
                "class_accuracy": 1 - members.class_errors.mean(axis=0),
                "class_share": np.bincount(leads, minlength=n_classes) / n_members,
                "class_quota": quotas(members.class_errors.sum(axis=0), n_members) / n_members,
                "accuracy": 1 - float(members.errors.mean()),
                "entropy": entropy(n_right, n_members),
            }
        )


def quotas(class_errors: Floats, size: int) -> Ints:
    """Places in the next generation, in proportion to each class's error (Eq. 4).

    >>> quotas(np.array([0.1, 0.1, 0.4]), 10).tolist(), quotas(np.zeros(2), 10).tolist()
    ([2, 2, 6], [5, 5])
    """
    weights = class_errors if class_errors.any() else np.ones(len(class_errors))
    exact = weights / weights.sum() * size
    places: Ints = np.floor(exact).astype(np.int64)
    places[np.argsort((places - exact).round(9), kind="stable")[: size - places.sum()]] += 1
    return places


def entropy(n_right: Ints, n_members: int) -> float:
    """Eq. 3: 0 if the members are right and wrong together, and 1 if they split on every row.

    >>> entropy(np.array([0, 4, 2, 1]), 4)
    0.375
    """
    return float(np.minimum(n_right, n_members - n_right).mean() / max(n_members // 2, 1))


@kernel
def _weigh_mistakes(out: Floats, answers: Classes, truth: Classes, weights: Floats) -> None:
    """Over the first answers, whose `truth` is sorted by class."""
    start = 0
    for stop in range(1, len(truth) + 1):
        if stop == len(truth) or truth[stop] != truth[start]:
            for member in range(len(answers)):
                given, own, mistakes = answers[member, start:stop], weights[start:stop], 0.0
                for place in range(len(given)):
                    mistakes += own[place] * (given[place] != truth[start])
                out[member, truth[start]] = mistakes
            start = stop
