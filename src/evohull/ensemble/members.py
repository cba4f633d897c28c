"""Trained members. Each turns encoded rows into class numbers."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from evohull.arrays import Flags
from evohull.ensemble import neighbours, network
from evohull.ensemble.neighbours import Classes, Features, Queries, Store

_NO_LISTS = np.empty((0, 0), dtype=np.uint32)


@dataclass(frozen=True, eq=False)
class NeighboursMember:
    store: Store  # shared by an ensemble's members
    subset: Flags
    k: int

    def predict(self, features: Features) -> Classes:
        answers = np.empty((1, len(features)), dtype=np.int16)
        work = neighbours.Work.sized(len(self.subset), int(self.store.classes.max()) + 1)
        queries, ks = Queries.of(features), np.array([self.k])
        neighbours.classify(answers, self.subset[None], ks, queries, self.store, _NO_LISTS, work)
        return answers.ravel()

    @property
    def in_words(self) -> str:
        return f"The vote of the {self.k} nearest among {self.subset.sum():,} stored training rows."

    def __repr__(self) -> str:
        return f"<{self.k}-nearest neighbours among {self.subset.sum()} rows>"


@dataclass(frozen=True, eq=False)
class NetworkMember:
    weights: Features
    n_classes: int

    def predict(self, features: Features) -> Classes:
        answers = np.empty(len(features), dtype=np.int16)
        work = network.Work.sized(0, features.shape[1], self.n_classes)
        work.matrices[0] = self.weights
        network.classify(answers, features, work)
        return answers

    @property
    def in_words(self) -> str:
        return f"A neural network with one layer of {network.HIDDEN} hidden units."

    def __repr__(self) -> str:
        return f"<perceptron with {network.HIDDEN} hidden units>"


@dataclass(frozen=True, eq=False)
class ForeignMember:
    """A scikit-learn classifier, fitted on class numbers."""

    estimator: Any

    def predict(self, features: Features) -> Classes:
        return np.asarray(self.estimator.predict(features), dtype=np.int16)


Member: TypeAlias = NeighboursMember | NetworkMember | ForeignMember


def without_spare_rows(members: list[Member]) -> list[Member]:
    """The same members, sharing a store of just the rows that some member uses."""
    sharing = [member for member in members if isinstance(member, NeighboursMember)]
    if not sharing:
        return members
    used = np.logical_or.reduce([member.subset for member in sharing])
    store = Store(sharing[0].store.features[used], sharing[0].store.classes[used])
    return [
        NeighboursMember(store, member.subset[used], member.k)
        if isinstance(member, NeighboursMember)
        else member
        for member in members
    ]
