"""Rules from a sample: a short search in each fold, then a long one on all the rows.

The folds show how much the search overfits, and their trees start the long search.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.fitting import tuning
from evohull.fitting.aims import plan_aims
from evohull.fitting.fitter import Fitter, RowSource, Setup
from evohull.fitting.validation import FoldResult, Searched, Validation
from evohull.rules.conditions import Condition
from evohull.search.core import trees
from evohull.search.core.encoding import encode
from evohull.search.core.packed_rows import N_WORKERS, PackedRows
from evohull.search.core.trees import Limits
from evohull.search.guided.island import Island, SearchSpace


class RuleSettings(NamedTuple):
    n_evaluations: int
    focus: tuple[float | None, float | None]  # the highest FPR and the lowest recall of interest
    starts: tuple[Condition, ...]


@dataclass
class SearchRun:
    source: RowSource
    fold_forests: list[Ints]
    validation: Validation


class MenuFitter(Fitter[SearchRun]):
    def __init__(self, setup: Setup, settings: RuleSettings) -> None:
        super().__init__(setup)
        sample, plan = self.sample, self.plan
        self._settings = settings
        self.space = SearchSpace(
            self.catalogue,
            self.allowed,
            Limits(plan.max_tests, tuning.MAX_DEPTH),
            *plan_aims(sample.prevalence, *settings.focus),
            branches=not plan.monotone.ways,
        )

    def search(self, run: SearchRun, rows: PackedRows) -> Ints:
        """The long search, on all the rows of the run's source. Returns the best trees."""
        length, starts = self._settings.n_evaluations, run.fold_forests
        if not run.source.is_taught:
            length *= tuning.DIRECT_LENGTH
            if run.validation.cost_ratio > tuning.OVERFITTED:
                length, starts = self._fold_length(run.source), []
        space = replace(self.space, allowed=self._allowed_at_last(run.source))
        islands = [Island(space, rows, worker, self.plan.seed) for worker in range(N_WORKERS)]
        archive = islands[0].archive
        for forest in (*self._starts(), *starts):
            archive.add(forest, rows.rates(forest))
        per_round, done = min(tuning.ROUND, -(-length // N_WORKERS)), 0

        def advance(target: int) -> int:
            nonlocal done
            while done < target:
                for island in islands[1:]:
                    island.archive.merge(archive)
                self._workers.map(lambda island: island.breed(per_round), islands)
                for island in islands[1:]:
                    archive.merge(island.archive)
                done += per_round * N_WORKERS
            return done

        self._deadline.run(run.source.title, advance, 0, length)
        return archive.forest()

    def searched(self, forest: Ints, rows: PackedRows) -> Searched:
        shares = trees.sizes(forest) / self.plan.max_tests
        return Searched(rows.rates(forest), shares, trees.length_of(forest[:, 0]))

    def _cross_validated(self, source: RowSource) -> SearchRun:
        space = replace(self.space, allowed=self._allowed_in_folds)
        is_late = partial(self._deadline.is_over, source.time_share)
        length = self._fold_length(source)

        def run(fold: int) -> tuple[Ints, FoldResult]:
            training, validation = source.of_fold(fold), self._validation_rows(fold)
            island = Island(space, training, 0, self.plan.seed, fold)
            for done in range(0, length, tuning.ROUND):
                island.breed(min(tuning.ROUND, length - done))
                if is_late():
                    break
            forest = island.archive.forest()
            searched = self.searched(forest, training)
            return forest, FoldResult(searched, validation.rates(forest), validation.class_weights)

        folds = self._workers.first_few(run, source.n_folds, is_late)
        results = [result for _, result in folds]
        validation = Validation(results, self.sample.effective_sizes, source.is_taught)
        return SearchRun(source, [forest for forest, _ in folds], validation)

    def _scores(self, run: SearchRun, fold: int, rows: PackedRows) -> Floats:
        """The flags of the fold's tree with the widest gap between its estimated rates."""
        estimates = run.validation.estimate(run.validation.results[fold].searched)
        return (
            rows.flags(run.fold_forests[fold][[np.diff(estimates).argmax()]]).ravel().astype(float)
        )

    def _fold_length(self, source: RowSource) -> int:
        is_small = self.sample.table.n_rows < tuning.SMALL_SAMPLE and not source.is_taught
        share = tuning.SMALL_FOLD_LENGTH if is_small else tuning.FOLD_LENGTH
        return int(self._settings.n_evaluations * share)

    def _starts(self) -> list[Ints]:
        """The user's rules as trees, but for those that use what this search may not."""
        starts = []
        for condition in self._settings.starts:
            tree = encode(condition, self.catalogue, self.sample.table, self._codes)
            ops = trees.op_of(tree)
            is_allowed = self.space.allowed[trees.argument_of(tree)[ops == trees.TEST]].all()
            if is_allowed and (self.space.branches or trees.IF not in ops):
                starts.append(tree[None])
        return starts
