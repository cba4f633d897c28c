"""Each member's answers for rows that it has not learnt from."""

from functools import cached_property
from math import ceil

import numpy as np
from numpy.typing import NDArray

from evohull.arrays import Flags, Ints
from evohull.ensemble import neighbours, tuning
from evohull.ensemble.ballots import Truth
from evohull.ensemble.genomes import KNN, Genome, Genomes
from evohull.ensemble.neighbours import Classes, Queries
from evohull.ensemble.trainer import Trainer
from evohull.labelled.splitting import stratified_places
from evohull.runtime.workers import Workers


class MemberScorer:
    """A member is cross-validated, on folds that its seed draws. kNN just passes over each row.

    The scored rows begin with those for fitness, by class, and end with those for validation.
    """

    def __init__(self, trainer: Trainer, validation_share: float, workers: Workers) -> None:
        self._trainer, self._workers, training = trainer, workers, trainer.training
        classes = training.classes
        rows = np.flatnonzero(_firsts(classes, tuning.SCORED_ROWS / len(classes)))
        is_fitness = _firsts(classes[rows], 1 - validation_share)
        self.rows = rows = rows[np.lexsort((classes[rows], ~is_fitness))]
        self.truth = Truth(classes[rows], training.weights[rows], training.n_classes)
        self.n_fitness_rows = int(is_fitness.sum())
        self._units = np.arange(len(classes)) if training.groups is None else training.groups
        # Where few of the rows are scored, fewer folds leave as many to learn from.
        self._n_folds = ceil(tuning.FOLDS * np.isin(self._units, self._units[rows]).mean())

    def answers(self, genomes: Genomes, seed: int | None = None) -> Classes:
        """A row for each member. -1 means that it has no prediction.

        With a `seed`, all share its folds, as the members of an ensemble share their rows.
        """
        answers = np.empty((len(genomes.ks), len(self.rows)), dtype=np.int16)
        can_skip = (genomes.kinds == KNN) & (self._trainer.training.groups is None)
        skipping, others = np.flatnonzero(can_skip), np.flatnonzero(~can_skip).tolist()
        parts = [skipping[part] for part in self._workers.slices(len(skipping))]
        if parts:
            answers[skipping] = np.vstack(
                self._workers.map(self._left_out, map(genomes.take, parts))
            )
        if others:
            answers[others] = self._workers.map(
                lambda place: self._folded(genomes.at(place), genomes.subsets[place], seed), others
            )
        return answers

    def _folded(self, genome: Genome, subset: Flags, seed: int | None) -> Classes:
        units, rng = (
            self._units[self.rows],
            np.random.default_rng(genome.seed if seed is None else seed),
        )
        folds = stratified_places(units, self.truth.classes, rng) % self._n_folds
        unit_folds = np.full(self._units.max() + 1, -1, dtype=np.int8)
        unit_folds[units] = folds
        answers, row_folds = np.empty(len(units), dtype=np.int16), unit_folds[self._units]
        for fold in range(folds.max() + 1):
            rows, asked = np.flatnonzero(subset & (row_folds != fold)), folds == fold
            answers[asked] = self._trainer.answers(genome, rows, self.rows[asked])
        return answers

    def _left_out(self, genomes: Genomes) -> Classes:
        store, (queries, lists) = self._trainer.store, self._neighbours
        answers = np.empty((len(genomes.ks), len(self.rows)), dtype=np.int16)
        work = neighbours.Work.sized(len(store.classes), self.truth.n_classes)
        neighbours.classify(answers, genomes.subsets, genomes.ks, queries, store, lists, work)
        return answers

    @cached_property
    def _neighbours(self) -> tuple[Queries, NDArray[np.uint32]]:
        store = self._trainer.store
        queries = Queries.of(store.features[self.rows], self.rows)
        return queries, neighbours.neighbour_lists(queries, store)


def _firsts(classes: Classes, share: float) -> Flags:
    """The first rows of each class: at least one, and up to `share` of it."""
    counts, order = np.bincount(classes), np.argsort(classes, kind="stable")
    places: Ints = np.empty(len(classes), dtype=np.int64)
    places[order] = np.arange(len(classes)) - np.repeat(np.cumsum(counts) - counts, counts)
    return places < share * counts[classes]
