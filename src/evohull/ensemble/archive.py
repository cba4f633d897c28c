"""Our level one. It breeds for what the vote lacks, keeps every generation, and ends by itself."""

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.ensemble import tuning
from evohull.ensemble.ballots import Ballots, vote
from evohull.ensemble.genomes import Genomes
from evohull.ensemble.level_one import LevelOne, Members
from evohull.ensemble.neighbours import Classes

_VALIDATED_VOTERS = 15


class ArchivingLevelOne(LevelOne):
    _archive: Members
    _best_error, _best_generation = np.inf, 0

    @property
    def candidates(self) -> Members:
        return self._archive

    @property
    def is_done(self) -> bool:
        return len(self.history) - 1 - self._best_generation >= tuning.PATIENCE

    def _second_objective(self, members: Members) -> Floats:
        """Each one's error on the rows where the population's vote could go either way."""
        return 1 - self._borderline.accuracy(members.answers[:, : len(self._truth.classes)])

    def _broods(self, quotas: list[int]) -> tuple[list[int], list[Ints]]:
        """A class has a child for each of its places, and any child may take any place."""
        return quotas, [np.arange(2 * sum(quotas))] * len(quotas)

    def _score(self, genomes: Genomes) -> Members:
        new = super()._score(genomes)
        self._archive = self._archive.followed_by(new) if self.history else new
        return new

    def _end_generation(self) -> None:
        super()._end_generation()
        weights = self._truth.weights * (
            np.exp(-0.5 * (self._leads() / tuning.BORDERLINE) ** 2) + 1e-3
        )
        self._borderline = self._truth._replace(weights=weights)
        fitness_answers = self._archive.answers[:, : len(weights)]
        is_voter = Ballots.of(fitness_answers, self._truth).greedy(_VALIDATED_VOTERS)[-1]
        self._validate(self._archive.answers[is_voter])
        room = max(tuning.ARCHIVE, 2 * len(self.members.errors))
        if len(is_voter) > room:
            self._archive = self._archive.take(np.lexsort([self._archive.errors, ~is_voter])[:room])

    def _leads(self) -> Floats:
        """On each fitness row, the true class's share of the votes, less its strongest rival's."""
        classes, rows = self._truth.classes, np.arange(len(self._truth.classes))
        shares = vote(list(self.members.answers), self._truth.n_classes)[rows]
        right = shares[rows, classes]
        shares[rows, classes] = 0
        leads: Floats = right - shares.max(axis=1)
        return leads

    def _validate(self, answers: Classes) -> None:
        rows, generation = slice(self._scorer.n_fitness_rows, None), len(self.history) - 1
        truth = self._scorer.truth.take(rows)
        if not len(truth.classes):  # then nothing can end the search
            self._best_generation = generation
            return
        [error] = Ballots.of(answers[:, rows], truth).errors(np.ones((1, len(answers)), dtype=bool))
        if error < self._best_error - tuning.LEAST_GAIN:
            self._best_error, self._best_generation = error, generation
