"""Rules from a sample: a short search in each fold, then a long one on all the rows.

The folds show how much the search overfits, and their trees start the long search.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from evohull.arrays import Flags, Floats, Ints
from evohull.fitting import tuning
from evohull.fitting.aims import plan_aims
from evohull.fitting.fitter import Fitter, RowSource, Setup
from evohull.fitting.kept import Focus
from evohull.fitting.validation import FoldResult, Searched, Validation
from evohull.rules.conditions import Condition
from evohull.search.core import trees
from evohull.search.core.encoding import encode
from evohull.search.core.packed_rows import N_WORKERS, PackedRows
from evohull.search.core.trees import Limits
from evohull.search.guided.archive import Archive
from evohull.search.guided.consensus import common_tests, with_common_tests
from evohull.search.guided.island import Island, SearchSpace
from evohull.search.guided.prices import Prices


class RuleSettings(NamedTuple):
    n_evaluations: int
    focus: Focus
    starts: tuple[Condition, ...]


@dataclass
class SearchRun:
    source: RowSource
    fold_archives: list[Archive]
    fold_forests: list[Ints]
    validation: Validation


class Found(NamedTuple):
    forest: Ints  # the best tree of each size for each aim
    prices: Prices  # that they were judged at


class MenuFitter(Fitter[SearchRun]):
    def __init__(self, setup: Setup, settings: RuleSettings) -> None:
        super().__init__(setup)
        sample, plan = self.sample, self.plan
        self._settings = settings
        self._test_price = min(tuning.TEST_PRICE, tuning.TEST_EVIDENCE / np.sqrt(self.class_size))
        self.space = SearchSpace(
            self.catalogue,
            self._prices(self.allowed),
            Limits(plan.max_tests, tuning.MAX_DEPTH),
            *plan_aims(sample.prevalence, *settings.focus, self._test_price),
            branches=not plan.monotone.ways,
        )

    def search(self, run: SearchRun, rows: PackedRows) -> Found:
        """The long search, on all the rows of the run's source. Its end favours common tests."""
        share = tuning.TAUGHT_LENGTH if run.source.is_taught else tuning.DIRECT_LENGTH
        length, starts = int(share * self._settings.n_evaluations), run.fold_forests
        if not run.source.is_taught and run.validation.cost_ratio > tuning.OVERFITTED:
            length, starts = self._fold_length(run.source), []
        noise = 0 if run.source.is_taught else run.validation.cost
        prices = self._prices(self._allowed_at_last(run.source), noise)
        last_part = int(tuning.CONSENSUS_LENGTH * length)
        free = self._evolve(
            prices, rows, [*self._starts(), *starts], length - last_part, run.source.title
        )
        winners = np.concatenate([archive.winners() for archive in (free, *run.fold_archives)])
        stand_ins, forest = common_tests(winners, self.catalogue), free.forest()
        is_rare = stand_ins != np.arange(len(stand_ins))
        prices = prices._replace(
            by_test=prices.by_test + is_rare * tuning.RARE_TEST * self._test_price
        )
        starts = [forest, with_common_tests(forest, stand_ins)]
        return Found(
            self._evolve(prices, rows, starts, last_part, "Aligning the rules").forest(), prices
        )

    def search_within(self, cost: float, found: Found, rows: PackedRows) -> Found | None:
        """Carry a search on, for trees whose columns cost no more than this, if there are any."""
        budget = self.plan.budget.with_cost(cost)
        by_test = np.where(budget.affordable[self.catalogue.columns], found.prices.by_test, np.inf)
        prices = found.prices._replace(by_test=by_test, budget=budget)
        if not len(replace(self.space, prices=prices).allowed_tests):
            return None
        length, title = (
            int(tuning.CHEAPER_LENGTH * self._settings.n_evaluations),
            f"Within a cost of {cost:g}",
        )
        return Found(self._evolve(prices, rows, [found.forest], length, title).forest(), prices)

    def _evolve(
        self, prices: Prices, rows: PackedRows, starts: list[Ints], length: int, title: str
    ) -> Archive:
        space = replace(self.space, prices=prices)
        islands = [
            Island(space, rows, worker, self.plan.seed, length) for worker in range(N_WORKERS)
        ]
        archive = islands[0].archive
        for forest in starts:
            archive.add(forest, rows.rates(forest), prices.of(forest))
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

        self._deadline.run(title, advance, 0, length)
        return archive

    def searched(
        self, forest: Ints, rows: PackedRows, source: RowSource, fold: int | None = None
    ) -> Searched:
        """`rows` are the source's: those of one fold, or all of them."""
        rates, shares = rows.rates(forest), trees.sizes(forest) / self.plan.max_tests
        if source.real_say:
            real = self.real_rows if fold is None else self._packed(self.folds[fold].train)
            rates += source.real_say * (real.rates(forest) - rates)
        return Searched(rates, shares, trees.length_of(forest[:, 0]))

    def _cross_validated(self, source: RowSource) -> SearchRun:
        space = replace(self.space, prices=self._prices(self._allowed_in_folds))
        is_late = partial(self._deadline.is_over, source.time_share)
        length = self._fold_length(source)

        def run(fold: int) -> tuple[Archive, Ints, FoldResult]:
            training, validation = source.of_fold(fold), self._validation_rows(fold)
            island = Island(space, training, 0, self.plan.seed, fold)
            for done in range(0, length, tuning.ROUND):
                island.breed(min(tuning.ROUND, length - done))
                if is_late():
                    break
            forest = island.archive.forest()
            searched = self.searched(forest, training, source, fold)
            result = FoldResult(searched, validation.rates(forest), validation.class_weights)
            return island.archive, forest, result

        folds = self._workers.first_few(run, source.n_folds, is_late)
        results = [result for _, _, result in folds]
        validation = Validation(results, self.sample.effective_sizes, source.is_taught)
        return SearchRun(source, [f[0] for f in folds], [f[1] for f in folds], validation)

    def _scores(self, run: SearchRun, fold: int, rows: PackedRows) -> Floats:
        """The flags of the fold's tree with the widest gap between its estimated rates."""
        estimates = run.validation.estimate(run.validation.results[fold].searched)
        return (
            rows.flags(run.fold_forests[fold][[np.diff(estimates).argmax()]]).ravel().astype(float)
        )

    def _prices(self, allowed: Flags, noise: float = 0) -> Prices:
        size, catalogue, budget = self.class_size, self.catalogue, self.plan.budget
        evidence = max(tuning.CLEAR_ROWS / size, tuning.CLEAR_SHARE / np.sqrt(size))
        evidence *= 1 + tuning.NOISY_EVIDENCE * noise
        allowed = allowed & budget.affordable[catalogue.columns]
        by_test = np.where(allowed, evidence * catalogue.inner_values(), np.inf)
        return Prices(by_test, float(evidence), catalogue.columns, catalogue.slopes, budget)

    def _fold_length(self, source: RowSource) -> int:
        is_small = self.sample.table.n_rows < tuning.SMALL_SAMPLE and not source.is_taught
        share = tuning.SMALL_FOLD_LENGTH if is_small else tuning.FOLD_LENGTH
        return int(self._settings.n_evaluations * share)

    def _starts(self) -> list[Ints]:
        """The user's rules as trees, but for those with an IF that this search may not use."""
        starts = []
        for condition in self._settings.starts:
            tree = encode(condition, self.catalogue, self.sample.table, self._codes)
            if self.space.branches or trees.IF not in trees.op_of(tree):
                starts.append(tree[None])
        return starts
