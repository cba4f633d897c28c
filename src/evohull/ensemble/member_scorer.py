"""Trains members from genomes, and predicts rows that they have not learnt from."""

from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from evohull.arrays import Flags, Ints
from evohull.ensemble import neighbours, network
from evohull.ensemble.genomes import KNN, MLP, Genomes
from evohull.ensemble.members import ForeignMember, Member, NeighboursMember, NetworkMember
from evohull.ensemble.neighbours import ALL_TWINS, NONE, Classes, Features, Queries, Store
from evohull.errors import EvohullError
from evohull.labelled.copies import Copies
from evohull.runtime.seeding import seeded
from evohull.runtime.workers import Workers

_MOST_SCORED_ROWS = 4096
_HELD_BACK = 0.35


class MemberScorer:
    """A kNN member may store any row, as it can skip the copies of the row that it predicts.

    Other members cannot, so they are scored on rows that no member may learn from.
    """

    def __init__(
        self,
        features: Features,
        classes: Classes,
        kinds: list[int],
        foreign: Any,
        validation_share: float,
        workers: Workers,
        rng: np.random.Generator,
    ) -> None:
        order = rng.permutation(len(classes))
        features, classes = features[order], classes[order]
        self.n_classes = int(classes.max()) + 1
        observations = Copies.of(list(features.T), classes).observations()
        if kinds == [KNN]:
            is_scored = _stratified(classes, _MOST_SCORED_ROWS / len(classes))
            learnable = np.ones(len(classes), dtype=bool)
        else:
            is_scored = _held_back(observations, classes)
            learnable = ~is_scored
        self.store = Store(features[learnable], classes[learnable])
        if not is_scored.any():
            raise EvohullError("There are too few distinct rows to hold any back for scoring.")
        # The fitness rows come first, by class, and then those kept for validation.
        rows = np.flatnonzero(is_scored)
        is_fitness = _stratified(classes[rows], 1 - validation_share)
        rows = rows[np.lexsort((classes[rows], ~is_fitness))]
        self.truth, self.scored_rows = classes[rows], features[rows]
        self.fitness_truth = self.truth[: is_fitness.sum()]
        self._foreign, self._workers = foreign, workers
        if KNN in kinds:
            has_copies = np.bincount(observations)[observations[rows]] > 1
            skipped = np.where(has_copies, ALL_TWINS, rows) if kinds == [KNN] else NONE
            self._queries = Queries.of(self.scored_rows, skipped)
            self._lists = neighbours.neighbour_lists(self._queries, self.store)

    def answers(self, genomes: Genomes) -> Classes:
        """A row for each member. -1 means that it has no prediction."""
        parts = self._workers.slices(len(genomes.ks)) or [slice(0)]
        return np.concatenate(self._workers.map(self._answers, map(genomes.take, parts)))

    def member(self, genomes: Genomes, place: int) -> Member:
        subset, kind, k, seed = (part[place] for part in genomes)
        features, classes = self.store
        if kind == KNN:
            return NeighboursMember(self.store, subset, int(k))
        if kind == MLP:
            work = network.Work.sized(len(features), features.shape[1], self.n_classes)
            network.train(subset, self.store, work, np.array([seed], dtype=np.uint64))
            return NetworkMember(work.matrices[0].copy(), self.n_classes)
        return ForeignMember(self._fit_foreign(features[subset], classes[subset], int(seed)))

    def _answers(self, genomes: Genomes) -> Classes:
        answers = np.empty((len(genomes.ks), len(self.truth)), dtype=np.int16)
        is_knn = genomes.kinds == KNN
        if is_knn.any():
            found = answers if is_knn.all() else answers[is_knn]
            work = neighbours.Work.sized(len(self.store.classes), self.n_classes)
            subsets, ks = genomes.subsets[is_knn], genomes.ks[is_knn]
            neighbours.classify(found, subsets, ks, self._queries, self.store, self._lists, work)
            answers[is_knn] = found
        for place in np.flatnonzero(~is_knn).tolist():
            answers[place] = self.member(genomes, place).predict(self.scored_rows)
        return answers

    def _fit_foreign(self, features: Features, classes: Classes, seed: int) -> Any:
        estimator = seeded(self._foreign, seed)
        try:
            estimator.fit(features, classes).predict(features[:1])
        except ValueError:
            # Evolution tries subsets too small for some classifiers. A large one is a real fault.
            if len(classes) > max(50, len(self.store.classes) // 2) and np.ptp(classes):
                raise
            return DummyClassifier().fit(features, classes)
        return estimator


def _stratified(classes: Classes, share: float) -> Flags:
    """The first rows of each class, at least one, up to `share` of it."""
    counts = np.bincount(classes)
    order = np.argsort(classes, kind="stable")
    places: Ints = np.empty(len(classes), dtype=np.int64)
    places[order] = np.arange(len(classes)) - np.repeat(np.cumsum(counts) - counts, counts)
    return places < share * counts[classes]


def _held_back(observations: Ints, classes: Classes) -> Flags:
    """Copies of a row fall on the same side, and every class keeps a row to learn from."""
    originals = np.unique(observations)
    is_held = np.zeros(len(classes), dtype=bool)
    held_share = min(_HELD_BACK, _MOST_SCORED_ROWS / len(originals))
    is_held[originals] = ~_stratified(classes[originals], 1 - held_share)
    return is_held[observations]
