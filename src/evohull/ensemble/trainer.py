"""A member from its genome."""

from math import ceil, sqrt
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from evohull.arrays import Floats, Ints, Words
from evohull.ensemble import network, tuning
from evohull.ensemble.decision_tree import MAX_DEPTH, tree_of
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
from evohull.ensemble.views import View, whitening
from evohull.forests.forest import class_tree, outputs_of
from evohull.forests.grower import Growth, Nodes, Targets
from evohull.runtime.random import new_state
from evohull.runtime.seeding import seeded
from evohull.table.encoding import Encoder, Features


class Trainer:
    """`foreign` is any classifier of the user's. With only trees, `encoder` is empty."""

    def __init__(
        self, training: Training, encoder: Encoder, kinds: list[int], foreign: Any, weighs: bool
    ) -> None:
        self.training, self._foreign, self._weighs = training, foreign, weighs
        classes, weights = training.classes, training.weights
        self._targets = Targets(weights, weights, classes.astype(np.uint8))
        if TREE in kinds or weighs:
            self._splits = Splits.of(training.table)
        factors = np.ones(len(encoder.parts))
        if KNN in kinds:  # whose members share one store, and so one weighing
            factors = self._relevance(np.arange(len(classes)), 0, tuning.SHARED_RELEVANCE_TREES)
        self.encoder, self._sources = encoder.weighted(factors), encoder.sources
        self.store = Store(self.encoder.encode(training.table), classes)
        self._evening = (1 / factors[self._sources]).astype(np.float32)  # undoes that weighing
        self._whitening = None
        if MLP in kinds and len(self._sources) <= tuning.MOST_WHITENED:
            self._whitening = whitening(self.store.features, self._evening)
            self._whitened = Store(self.store.features @ self._whitening, classes)

    def member(self, genome: Genome, rows: Ints) -> Member:
        if genome.kind == TREE:
            nodes = self._splits.with_tests(self._tree(genome, rows))
            return TreeMember(tree_of(nodes, self._splits.tests))
        if genome.kind == KNN:
            subset = np.isin(np.arange(len(self.training.classes)), rows)
            return NeighboursMember(self.store, subset, genome.k)
        return self._network(genome, rows) if genome.kind == MLP else self._fitted(genome, rows)

    def answers(self, genome: Genome, rows: Ints, asked: Ints) -> Classes:
        """For the rows `asked`, from the labels of `rows` alone. With no rows, -1."""
        if not len(rows):
            return np.full(len(asked), -1, dtype=np.int16)
        if genome.kind == TREE:
            return outputs_of(self._tree(genome, rows), self._splits.codes, asked).astype(np.int16)
        features, classes = self.store
        if genome.kind == KNN:
            scales = self._weighing(rows, genome.seed)
            store = Store(features[rows] * scales, classes[rows])
            member = NeighboursMember(store, np.ones(len(rows), dtype=bool), genome.k)
            return member.classify(features[asked] * scales)
        train = self._network if genome.kind == MLP else self._fitted
        return train(genome, rows).classify(features[asked])

    def _weighing(self, rows: Ints, seed: int) -> Features:
        """For each feature of the store, the scale that these rows alone would give it."""
        factors = self._relevance(rows, seed, tuning.RELEVANCE_TREES)[self._sources]
        return self._evening * factors.astype(np.float32)

    def _relevance(self, rows: Ints, seed: int, n_trees: int) -> Floats:
        """For each column: the square root of its gain in a few random trees, up to 1."""
        if not self._weighs:
            return np.ones(len(self.training.table.names))
        n_features, random = len(self._splits.codes), new_state(seed)
        rows = rows[: tuning.RELEVANCE_ROWS]
        growth = Growth(MAX_DEPTH, 3, ceil(min(0.3 * n_features, 2 * sqrt(n_features))), True, 1e-9)
        gains = np.bincount(self._splits.sources, self._grown(rows, growth, random, n_trees)[1])
        gains += 1e-3 * gains.max() + 1e-30
        factors: Floats = np.sqrt(gains / gains.max())
        return factors

    def _grown(
        self, rows: Ints, growth: Growth, random: Words, n_trees: int
    ) -> tuple[Nodes, Floats]:
        by_class = rows[np.argsort(self.training.classes[rows], kind="stable")]  # which is quicker
        return class_tree(self._splits.codes, self._targets, by_class, growth, random, n_trees)

    def _tree(self, genome: Genome, rows: Ints) -> Nodes:
        growth = growth_of(genome.traits, len(self.training.classes), len(self._splits.codes))
        return self._grown(rows, growth, new_state(genome.seed), 1)[0]

    def _network(self, genome: Genome, rows: Ints) -> NetworkMember:
        n_features, n_classes = len(self._sources), self.training.n_classes
        schedule, view = network_of(genome.traits, len(rows), n_features)
        work, random = network.Work.sized(n_features, n_classes), new_state(genome.seed)
        matrix = self._whitening if view is View.WHITENED else None
        if matrix is None:
            work.scales[:] = (
                self._weighing(rows, genome.seed) if view is View.WEIGHED else self._evening
            )
        store = self.store if matrix is None else self._whitened
        network.train(rows.copy(), self.training.weights, store, schedule, work, random)
        weights = work.matrices[0].copy()
        first = weights[:n_features]
        first[:] = first * work.scales[:, None] if matrix is None else matrix @ first
        return NetworkMember(weights, n_classes)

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
