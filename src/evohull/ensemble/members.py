"""Trained members. A tree reads a table's cells, and the others classify encoded rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from evohull.arrays import Flags
from evohull.ensemble import neighbours, network
from evohull.ensemble.decision_tree import Split, Tree, tests_of
from evohull.ensemble.neighbours import Classes, Queries, Store
from evohull.rules.text import one_line
from evohull.table.encoding import Features

_NO_LISTS = np.empty((0, 0), dtype=np.uint32)


@dataclass(frozen=True, eq=False)
class NeighboursMember:
    store: Store  # shared by an ensemble's members
    subset: Flags
    k: int

    def classify(self, features: Features) -> Classes:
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

    def classify(self, features: Features) -> Classes:
        return network.classify(self.weights, features, self.n_classes)

    @property
    def in_words(self) -> str:
        return f"A neural network with one layer of {self.weights.shape[1]} hidden units."

    def __repr__(self) -> str:
        return f"<perceptron with {self.weights.shape[1]} hidden units>"


@dataclass(frozen=True, eq=False)
class ForeignMember:
    """A scikit-learn classifier, fitted on class numbers."""

    estimator: Any

    def classify(self, features: Features) -> Classes:
        return np.asarray(self.estimator.predict(features), dtype=np.int16)

    @property
    def in_words(self) -> str:
        return repr(self.estimator)


@dataclass(frozen=True, eq=False)
class TreeMember:
    tree: Tree

    @cached_property
    def n_leaves(self) -> int:
        return 1 + sum(1 for _ in tests_of(self.tree))

    @property
    def in_words(self) -> str:
        if not isinstance(self.tree, Split):
            return "A tree that always gives the same class."
        first = one_line(self.tree.test)
        return f"A decision tree with {self.n_leaves:,} leaves, whose first test is {first}."

    def __repr__(self) -> str:
        return f"<tree with {self.n_leaves} leaves>"


Member: TypeAlias = TreeMember | NeighboursMember | NetworkMember | ForeignMember
