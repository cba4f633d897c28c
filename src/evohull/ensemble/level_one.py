"""Level one: a population of members, bred class by class in proportion to each class's error."""

from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.ensemble import nsga
from evohull.ensemble.genomes import Genomes
from evohull.ensemble.level_two import steady_accuracy
from evohull.ensemble.member_scorer import MemberScorer
from evohull.ensemble.neighbours import Classes
from evohull.runtime.compiling import kernel

# Error on one class alone is zero for a member that stores one row of it, so the total counts too.
_TOTAL_ERROR_WEIGHT = 2
_VALIDATED_VOTERS = 25


class Members(NamedTuple):
    genomes: Genomes
    answers: Classes
    class_errors: Floats
    errors: Floats
    sizes: Floats

    def take(self, places: Ints) -> "Members":
        return Members._make([self.genomes.take(places), *(part[places] for part in self[1:])])

    def followed_by(self, others: "Members") -> "Members":
        return Members(
            self.genomes.followed_by(others.genomes),
            np.concatenate([self.answers, others.answers]),
            np.concatenate([self.class_errors, others.class_errors]),
            np.concatenate([self.errors, others.errors]),
            np.concatenate([self.sizes, others.sizes]),
        )

    def objectives(self, favoured: int | None) -> Floats:
        """For the copy that favours a class, or for POPE-GP's single population."""
        if favoured is None:
            return np.stack([self.errors, self.sizes], axis=1)
        error = self.class_errors[:, favoured] + _TOTAL_ERROR_WEIGHT * self.errors
        return np.stack([error, self.sizes], axis=1)

    def tie_breaks(self) -> list[Floats]:
        """Total error, then how unevenly it falls on the classes (Eq. 5)."""
        deviations = self.class_errors - self.class_errors.mean(axis=1, keepdims=True)
        return [self.errors, np.abs(deviations).sum(axis=1)]


class LevelOne:
    def __init__(
        self,
        scorer: MemberScorer,
        founders: Genomes,
        by_class: bool,
        rates: tuple[float, float],
        rng: np.random.Generator,
    ) -> None:
        self._scorer, self._rates, self._rng = scorer, rates, rng
        self._copies = list(range(scorer.n_classes)) if by_class else [None]
        self._class_sizes = np.bincount(scorer.fitness_truth, minlength=scorer.n_classes)
        self.n_evaluations, self.n_recalled = len(founders.ks), 0
        self.members = self._score(founders)
        self.history: list[dict[str, Floats | float]] = []
        self._record()
        self.best, self.best_generation, self._best_accuracy = self.members, 0, -np.inf
        self.validate()

    def validate(self) -> None:
        """Keep this generation if its fittest members vote best so far on the validation rows.

        A long search fits the fitness rows ever more closely, and often does worse on others.
        """
        start = len(self._scorer.fitness_truth)
        voters = np.argsort(self.members.errors, kind="stable")[:_VALIDATED_VOTERS]
        answers, truth = self.members.answers[voters, start:], self._scorer.truth[start:]
        accuracy = steady_accuracy(answers, truth) if len(truth) else len(self.history)
        if accuracy > self._best_accuracy:
            self.best, self._best_accuracy = self.members, accuracy
            self.best_generation = len(self.history) - 1

    def advance(self, generation: int) -> int:
        while len(self.history) <= generation:
            self.members = self._next_generation()
            self._record()
            if (len(self.history) - 1).bit_count() == 1:  # seldom, as each look is a chance of luck
                self.validate()
        return generation

    def _next_generation(self) -> Members:
        members, size = self.members, len(self.members.errors)
        parents = [nsga.parents(members.objectives(c), size, self._rng) for c in self._copies]
        children = members.genomes.offspring(np.hstack(parents), self._rates, self._rng)
        everyone = self._with_children(children)
        shares = quotas(members.class_errors.sum(axis=0), size) if len(parents) > 1 else [size]
        tie_breaks = everyone.tie_breaks()
        is_chosen = np.zeros(len(everyone.errors), dtype=bool)
        for copy, (favoured, quota) in enumerate(zip(self._copies, shares, strict=True)):
            rivals = np.r_[:size, (copy + 1) * size : (copy + 2) * size]
            rivals = rivals[~is_chosen[rivals]]
            objectives = everyone.objectives(favoured)[rivals]
            best = nsga.survivors(objectives, int(quota), [key[rivals] for key in tie_breaks])
            is_chosen[rivals[best]] = True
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
        answers, truth = self._scorer.answers(genomes), self._scorer.fitness_truth
        mistakes = np.zeros((len(answers), len(self._class_sizes)))
        _count_mistakes(mistakes, answers, truth)
        class_errors = mistakes / np.maximum(self._class_sizes, 1)
        sizes = np.bitwise_count(np.packbits(genomes.subsets, axis=1)).sum(axis=1, dtype=float)
        return Members(genomes, answers, class_errors, mistakes.sum(axis=1) / len(truth), sizes)

    def _record(self) -> None:
        members = self.members
        n_classes, n_members = len(self._class_sizes), len(members.errors)
        # A member is sensitive to the class on which it is furthest ahead of the population.
        leads = (members.class_errors - members.class_errors.mean(axis=0)).argmin(axis=1)
        truth = self._scorer.fitness_truth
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
def _count_mistakes(out: Floats, answers: Classes, truth: Classes) -> None:
    """Over the first answers, whose `truth` is sorted by class."""
    start = 0
    for stop in range(1, len(truth) + 1):
        if stop == len(truth) or truth[stop] != truth[start]:
            for member in range(len(answers)):
                given, mistakes = answers[member, start:stop], 0
                for place in range(len(given)):
                    mistakes += given[place] != truth[start]
                out[member, truth[start]] = mistakes
            start = stop
