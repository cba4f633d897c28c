"""Both levels in turn, and then the members that were picked, trained on their whole subsets."""

from typing import Any, NamedTuple

import numpy as np

from evohull.ensemble import tuning
from evohull.ensemble.archive import ArchivingLevelOne
from evohull.ensemble.ballots import Truth
from evohull.ensemble.calibration import Calibration
from evohull.ensemble.genomes import FOREIGN, KNN, MLP, TREE, Genomes
from evohull.ensemble.level_one import LevelOne
from evohull.ensemble.level_two import FrontPoint, LevelTwo
from evohull.ensemble.member_scorer import MemberScorer
from evohull.ensemble.neighbours import Classes
from evohull.ensemble.pool import NO_ENCODER, Pool
from evohull.ensemble.trainer import Trainer
from evohull.ensemble.training import Training
from evohull.ensemble.voting import front_within
from evohull.errors import EvohullError, option
from evohull.limits import MAX_ENCODED_CELLS
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.table.encoding import Encoder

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
    generation: int  # of the youngest member of the largest ensemble
    level_one: LevelOne


class EnsembleFitter:
    def __init__(
        self, settings: Settings, deadline: Deadline, workers: Workers, rng: np.random.Generator
    ) -> None:
        self._settings, self._deadline, self._workers, self._rng = settings, deadline, workers, rng
        self._is_ours = not settings.as_published
        self._rates = settings.crossover_rate, settings.mutation_rate
        self._member = (
            "knn" if settings.as_published and settings.member == "auto" else settings.member
        )
        is_papers = settings.as_published or self._member == "knn"
        self._size = settings.population_size or (
            _PAPER_POPULATION if is_papers else tuning.POPULATION
        )
        usual = tuning.MOST_GENERATIONS if self._is_ours else _PAPER_GENERATIONS
        self._length = usual if settings.n_generations is None else settings.n_generations

    def fit(self, training: Training) -> Fitted:
        settings, (kinds, encoder) = self._settings, self._kinds_and_encoder(training)
        weighs = settings.weigh_columns and self._is_ours
        trainer = Trainer(training, encoder, kinds, settings.member, weighs)
        share = settings.validation_share * self._is_ours
        scorer = MemberScorer(trainer, share, self._workers, self._rng)
        level_one = self._level_one(scorer, kinds, len(training.classes))
        genomes, answers, *_, births = level_one.candidates
        front, used = front_within(
            self._level_two(answers, scorer.truth), range(len(answers)), settings.max_members
        )
        genomes, answers, truth = genomes.take(np.array(used)), answers[used], scorer.truth
        if self._is_ours and not self._deadline.is_over():
            # The answers that a member was picked for flatter it, so it is scored afresh.
            scorer = MemberScorer(trainer, 0, self._workers, self._rng)
            answers, truth = scorer.answers(genomes, int(self._rng.integers(2**31))), scorer.truth
        if self._is_ours:
            front = [
                point._replace(calibration=Calibration.fit(answers[[*point.members]], truth))
                for point in front
            ]
        members = self._workers.map(
            lambda place: trainer.member(genomes.at(place), np.flatnonzero(genomes.subsets[place])),
            range(len(used)),
        )
        generation = int(births[used][[*front[-1].members]].max())
        return Fitted(front, Pool.of(members, trainer.encoder), generation, level_one)

    def _kinds_and_encoder(self, training: Training) -> tuple[list[int], Encoder]:
        """Where the encoded rows would be too many for networks, the default has only trees."""
        if self._member == "tree":
            return [TREE], NO_ENCODER
        encoder = Encoder.fit(training.table).for_saving(training.table)
        if (n_cells := len(training.classes) * len(encoder.sources)) <= MAX_ENCODED_CELLS:
            return KINDS[self._member] if isinstance(self._member, str) else [FOREIGN], encoder
        if self._member == "auto":
            return [TREE], NO_ENCODER
        raise EvohullError(
            f"With a column for each category, the data has {n_cells:,} cells. The limit is "
            f"{MAX_ENCODED_CELLS:,}, unless {option('member')} is tree."
        )

    def _level_two(self, answers: Classes, truth: Truth) -> list[FrontPoint]:
        sizes = self._size, self._settings.max_members
        search = LevelTwo(answers, truth, *sizes, self._rates, self._rng, not self._is_ours)
        length = tuning.LEVEL_TWO_GENERATIONS if self._is_ours else self._length
        self._deadline.run("Selecting members", search.advance, 0, length)
        return search.front()

    def _level_one(self, scorer: MemberScorer, kinds: list[int], n_rows: int) -> LevelOne:
        founders = Genomes.random(self._size, n_rows, kinds, self._rng)
        kind = ArchivingLevelOne if self._is_ours else LevelOne
        founders = founders.with_traits(self._rng) if self._is_ours else founders
        search = kind(scorer, founders, self._settings.strategy == "mogaec", self._rates, self._rng)
        length = 0 if self._deadline.is_over(_LEVEL_ONE_TIME) else self._length
        self._deadline.run("Evolving members", search.advance, 0, length, _LEVEL_ONE_TIME)
        return search
