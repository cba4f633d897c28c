"""Each member's answers for rows that it has not learnt from."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from evohull.arrays import Flags, Floats, Ints
from evohull.ensemble import neighbours, tuning
from evohull.ensemble.ballots import Truth
from evohull.ensemble.genomes import KNN, Genome, Genomes
from evohull.ensemble.neighbours import Classes, Queries
from evohull.ensemble.trainer import Trainer
from evohull.ensemble.training import Training
from evohull.labelled.splitting import stratified_places
from evohull.runtime.workers import Workers


class MemberScorer:
    """A member is cross-validated, on folds that its seed draws. kNN just passes over each row.

    The scored rows begin with those for fitness, by class, and end with those for validation.
    """

    def __init__(
        self,
        trainer: Trainer,
        validation_share: float,
        workers: Workers,
        rng: np.random.Generator,
    ) -> None:
        self._trainer, self._workers, training = trainer, workers, trainer.training
        rows, weights = _drawn(training, rng)
        is_fitness = _firsts(training.classes[rows], 1 - validation_share)
        order = np.lexsort((training.classes[rows], ~is_fitness))
        self.rows, self.n_fitness_rows = rows[order], int(is_fitness.sum())
        self.truth = Truth(training.classes[self.rows], weights[order], training.n_classes)
        is_grouped = training.groups is not None
        self._units = (
            training.groups if training.groups is not None else np.arange(len(training.classes))
        )
        # Where little of the weight is scored, fewer folds leave as much to learn from.
        share = np.average(np.isin(self._units, self._units[rows]), weights=training.weights)
        self._n_folds, self._can_skip = ceil(tuning.FOLDS * round(share, 9)), not is_grouped
        self._neighbours: tuple[Queries, NDArray[np.uint32]] | None = None

    def answers(self, genomes: Genomes, seed: int | None = None) -> Classes:
        """A row for each member. -1 means that it has no prediction.

        With a `seed`, all share its folds, as the members of an ensemble share their rows. On few
        rows kNN takes them too, as a row that it passes over still has a say in the columns' scale.
        """
        answers = np.empty((len(genomes.ks), len(self.rows)), dtype=np.int16)
        is_few = len(self.rows) == len(self._units)
        can_skip = (genomes.kinds == KNN) & self._can_skip & (seed is None or not is_few)
        skipping, others = np.flatnonzero(can_skip), np.flatnonzero(~can_skip).tolist()
        parts = [skipping[part] for part in self._workers.slices(len(skipping))]
        if parts:
            self._neighbours = self._neighbours or self._listed_neighbours()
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
        assert self._neighbours
        store, (queries, lists) = self._trainer.store, self._neighbours
        answers = np.empty((len(genomes.ks), len(self.rows)), dtype=np.int16)
        work = neighbours.Work.sized(len(store.classes), self.truth.n_classes)
        neighbours.classify(answers, genomes.subsets, genomes.ks, queries, store, lists, work)
        return answers

    def _listed_neighbours(self) -> tuple[Queries, NDArray[np.uint32]]:
        store = self._trainer.store
        queries = Queries.of(store.features[self.rows], self.rows)
        return queries, neighbours.neighbour_lists(queries, store)


def _drawn(training: Training, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows to score, and their weights, by priority sampling: no heavy row is missed, nor class."""
    weights, classes = training.weights, training.classes
    if len(weights) <= tuning.SCORED_ROWS:
        return np.arange(len(weights)), weights
    priorities = weights / (1 - rng.random(len(weights)))
    order = np.argsort(-priorities)
    rows = np.union1d(
        order[: tuning.SCORED_ROWS], order[np.unique(classes[order], return_index=True)[1]]
    )
    return rows, weights[rows].clip(priorities[order[tuning.SCORED_ROWS]])


def _firsts(classes: Classes, share: float) -> Flags:
    """The first rows of each class: `share` of it, rounded up."""
    counts, order = np.bincount(classes), np.argsort(classes, kind="stable")
    places: Ints = np.empty(len(classes), dtype=np.int64)
    places[order] = np.arange(len(classes)) - np.repeat(np.cumsum(counts) - counts, counts)
    return places < share * counts[classes]
