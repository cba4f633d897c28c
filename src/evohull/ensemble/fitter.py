"""Both levels in turn, and then the members that were picked, trained on their whole subsets."""

from typing import Any, NamedTuple

import numpy as np

from evohull.ensemble import tuning
from evohull.ensemble.archive import ArchivingLevelOne
from evohull.ensemble.calibration import Calibration
from evohull.ensemble.genomes import FOREIGN, KNN, MLP, TREE, Genomes
from evohull.ensemble.level_one import LevelOne
from evohull.ensemble.level_two import FrontPoint, LevelTwo
from evohull.ensemble.member_scorer import MemberScorer
from evohull.ensemble.pool import NO_ENCODER, Pool
from evohull.ensemble.trainer import Trainer
from evohull.ensemble.training import Training
from evohull.ensemble.voting import front_within
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers

KINDS = {"auto": [TREE, MLP], "tree": [TREE], "mlp": [MLP], "knn": [KNN], "mixed": [KNN, MLP]}
_PAPER_POPULATION, _PAPER_GENERATIONS = 100, 300
_LEVEL_ONE_TIME = 0.8  # of `max_time`


class Settings(NamedTuple):
    """The parameters of `MOGAECClassifier` that steer the search."""

    member: Any
    strategy: str
    as_published: bool
    max_members: int
    population_size: int | None
    n_generations: int | None
    crossover_rate: float
    mutation_rate: float
    validation_share: float
    weigh_columns: bool


class Fitted(NamedTuple):
    front: list[FrontPoint]
    pool: Pool
    generation: int  # of the youngest member that votes
    level_one: LevelOne


class EnsembleFitter:
    def __init__(
        self, settings: Settings, deadline: Deadline, workers: Workers, rng: np.random.Generator
    ) -> None:
        self._settings, self._deadline, self._workers, self._rng = settings, deadline, workers, rng
        self._is_ours = not settings.as_published
        self._kinds = KINDS[settings.member] if isinstance(settings.member, str) else [FOREIGN]
        self._rates = settings.crossover_rate, settings.mutation_rate
        is_cheap = self._kinds == [KNN] or not self._is_ours
        self._size = settings.population_size or (
            _PAPER_POPULATION if is_cheap else tuning.POPULATION
        )
        usual = tuning.MOST_GENERATIONS if self._is_ours else _PAPER_GENERATIONS
        self._length = usual if settings.n_generations is None else settings.n_generations

    def fit(self, training: Training) -> Fitted:
        settings, seed = self._settings, int(self._rng.integers(2**31))
        trainer = Trainer(training, settings.member, settings.weigh_columns and self._is_ours, seed)
        scorer = MemberScorer(trainer, settings.validation_share * self._is_ours, self._workers)
        level_one = self._level_one(scorer, len(training.classes))
        genomes, answers, *_, births = level_one.candidates
        length = min(self._length, tuning.LEVEL_TWO_GENERATIONS) if self._is_ours else self._length
        sizes = self._size, settings.max_members
        search = LevelTwo(answers, scorer.truth, *sizes, self._rates, self._rng, not self._is_ours)
        self._deadline.run("Selecting members", search.advance, 0, length)
        front, used = front_within(search.front(), range(len(answers)), settings.max_members)
        if self._is_ours:
            # The answers that a member was picked for flatter it, so it is scored afresh.
            is_late = self._deadline.is_over()
            answers = (
                answers[used] if is_late else scorer.answers(genomes.take(np.array(used)), seed)
            )
            front = [
                point._replace(calibration=Calibration.fit(answers[[*point.members]], scorer.truth))
                for point in front
            ]
        members = self._workers.map(
            lambda n: trainer.member(genomes.at(n), np.flatnonzero(genomes.subsets[n])), used
        )
        encoder = NO_ENCODER if self._kinds == [TREE] else trainer.encoder
        generation = int(births[used][[*front[-1].members]].max())
        return Fitted(front, Pool.of(members, encoder), generation, level_one)

    def _level_one(self, scorer: MemberScorer, n_rows: int) -> LevelOne:
        founders = Genomes.random(self._size, n_rows, self._kinds, self._rng)
        kind = ArchivingLevelOne if self._is_ours else LevelOne
        founders = founders.with_traits(self._rng) if self._is_ours else founders
        search = kind(scorer, founders, self._settings.strategy == "mogaec", self._rates, self._rng)
        self._deadline.run("Evolving members", search.advance, 0, self._length, _LEVEL_ONE_TIME)
        return search
