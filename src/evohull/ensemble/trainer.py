"""A member from its genome."""

from functools import cached_property
from math import ceil, sqrt
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from evohull.arrays import Floats, Ints, Words
from evohull.ensemble import network
from evohull.ensemble.decision_tree import MAX_DEPTH, Ranges, Tests, answers_of, tree_of
from evohull.ensemble.genomes import KNN, MLP, TREE, Genome
from evohull.ensemble.members import (
    ForeignMember,
    Member,
    NeighboursMember,
    NetworkMember,
    TreeMember,
)
from evohull.ensemble.neighbours import Classes, Store
from evohull.ensemble.splits import Splits
from evohull.ensemble.training import Training
from evohull.ensemble.traits import growth_of, network_of
from evohull.ensemble.views import View, Viewed
from evohull.forests.forest import class_tree
from evohull.forests.grower import Growth, Nodes, Targets
from evohull.runtime.random import new_state
from evohull.runtime.seeding import seeded
from evohull.table.encoding import Encoder

_RELEVANCE_TREES, _RELEVANCE_ROWS = 20, 5000


class Trainer:
    """`foreign` is any classifier of the user's."""

    def __init__(self, training: Training, foreign: Any, weigh_columns: bool, seed: int) -> None:
        self.training, self._foreign = training, foreign
        self._weigh_columns, self._seed = weigh_columns, seed
        self._targets = Targets(
            training.weights, training.weights, training.classes.astype(np.uint8)
        )
        self._views: dict[View, Viewed] = {}

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.fit(self.training.table).weighted(self._factors)

    @cached_property
    def store(self) -> Store:
        return Store(self.encoder.encode(self.training.table), self.training.classes)

    def member(self, genome: Genome, rows: Ints) -> Member:
        if genome.kind == TREE:
            return TreeMember(tree_of(self._tree_nodes(genome, rows), self._splits.tests))
        return self._member_on_features(genome, rows)

    def answers(self, genome: Genome, rows: Ints, asked: Ints) -> Classes:
        """For the rows `asked`, by the member that learns from `rows`. With none, -1."""
        if not len(rows):
            return np.full(len(asked), -1, dtype=np.int16)
        if genome.kind == TREE:
            return answers_of(self._tree_nodes(genome, rows), self._ranges.of_rows(asked))
        return self._member_on_features(genome, rows).classify(self.store.features[asked])

    @cached_property
    def _splits(self) -> Splits:
        return Splits.of(self.training.table)

    @cached_property
    def _ranges(self) -> Ranges:
        return Tests(self._splits.tests).on(self.training.table)

    @cached_property
    def _factors(self) -> Floats:
        """For each column: the square root of its gain in a few random trees, up to 1."""
        if not self._weigh_columns:
            return np.ones(len(self.training.table.names))
        n_rows, n_features = len(self.training.classes), len(self._splits.codes)
        rows, random = np.arange(0, n_rows, 1 + n_rows // _RELEVANCE_ROWS), new_state(self._seed)
        growth = Growth(MAX_DEPTH, 3, ceil(min(0.3 * n_features, 2 * sqrt(n_features))), True, 1e-9)
        trees = (self._grown(rows, growth, random) for _ in range(_RELEVANCE_TREES))
        gains = np.bincount(self._splits.sources, np.sum([own for _, own in trees], axis=0))
        gains += 1e-4 * gains.sum() + 1e-30
        factors: Floats = np.sqrt(gains / gains.max())
        return factors

    def _viewed(self, view: View) -> Viewed:
        if view not in self._views:
            factors = self._factors[self.encoder.sources]
            self._views[view] = Viewed(view, self.store.features, factors)
        return self._views[view]

    def _grown(self, rows: Ints, growth: Growth, random: Words) -> tuple[Nodes, Floats]:
        by_class = rows[np.argsort(self.training.classes[rows], kind="stable")]  # which is quicker
        return class_tree(self._splits.codes, self._targets, by_class, growth, random)

    def _tree_nodes(self, genome: Genome, rows: Ints) -> Ints:
        growth = growth_of(genome.traits, len(self.training.classes), len(self._splits.codes))
        return self._splits.with_tests(self._grown(rows, growth, new_state(genome.seed))[0])

    def _member_on_features(
        self, genome: Genome, rows: Ints
    ) -> NeighboursMember | NetworkMember | ForeignMember:
        if genome.kind == KNN:
            subset = np.isin(np.arange(len(self.training.classes)), rows)
            return NeighboursMember(self.store, subset, genome.k)
        return self._network(genome, rows) if genome.kind == MLP else self._fitted(genome, rows)

    def _network(self, genome: Genome, rows: Ints) -> NetworkMember:
        n_features, n_classes = self.store.features.shape[1], self.training.n_classes
        n_hidden, schedule, view = network_of(genome.traits, len(rows), n_features)
        work, random = network.Work.sized(n_features, n_hidden, n_classes), new_state(genome.seed)
        viewed = self._viewed(view)
        store = self.store._replace(features=viewed.features)
        network.train(rows.copy(), self.training.weights, store, schedule, work, random)
        viewed.absorb(work.matrices[0, :n_features])
        return NetworkMember(work.matrices[0].copy(), n_classes)

    def _fitted(self, genome: Genome, rows: Ints) -> ForeignMember:
        estimator, (features, classes) = seeded(self._foreign, genome.seed), self.store
        is_weighted = np.ptp(self.training.weights) and has_fit_parameter(
            estimator, "sample_weight"
        )
        options = {"sample_weight": self.training.weights[rows]} if is_weighted else {}
        try:
            estimator.fit(features[rows], classes[rows], **options).predict(features[:1])
        except ValueError:
            # Evolution tries subsets too small for some classifiers. A large one is a real fault.
            if len(rows) > max(50, len(classes) // 3) and np.ptp(classes[rows]):
                raise
            estimator = DummyClassifier().fit(features[rows], classes[rows])
        return ForeignMember(estimator)
