"""A card from a sample: the folds choose its size, and their terms start the final search."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from random import Random
from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.fitting import tuning
from evohull.fitting.fitter import Fitter, RowSource, Setup
from evohull.fitting.thinning import thinned
from evohull.fitting.validation import FoldResult, Searched, Validation
from evohull.rules.conditions import Term
from evohull.search.cards.decoding import BinPoints, decoded
from evohull.search.cards.regression import Loss, Regression
from evohull.search.cards.rounding import rounded_coefficients
from evohull.search.cards.space import CardSpace, Penalties, as_rows, as_terms
from evohull.search.cards.stepwise import Stepwise
from evohull.search.core.packed_rows import PackedRows

Linear = tuple[Ints, Floats]  # terms and their coefficients


class FoundCard(NamedTuple):
    terms: tuple[Term, ...]
    totals: Ints  # of the rows searched
    rates: Floats  # on new rows, of flagging from each total up
    cost: float  # of its columns

    def estimate(self, cut_offs: Ints) -> Floats:
        return self.rates.take(np.searchsorted(self.totals, cut_offs), axis=0, mode="clip")


class _Path(NamedTuple):
    """One fold's cards, from the empty one up."""

    cards: list[Linear]  # for each number of tests, the best card within it
    training: Loss
    validation: Loss


@dataclass
class CardRun:
    source: RowSource
    n_tests: int
    fold_cards: list[Linear]
    validation: Validation


class CardFitter(Fitter[CardRun]):
    def __init__(self, setup: Setup, has_pairs: bool = True) -> None:
        super().__init__(setup)
        sample, plan = self.sample, self.plan
        n_rows = sample.table.n_rows
        least_rows = np.clip(n_rows // 4, 1, tuning.LEAST_TERM_ROWS)
        self.space = CardSpace(
            self.catalogue,
            self.allowed & ~self.catalogue.inner_values(),  # a card has bands, not single values
            plan.budget,
            self.counted_rows,
            max(plan.least_share, (least_rows - 0.5) / (plan.stands_for @ sample.class_counts)),
            has_pairs,
        )

    def cards(self, run: CardRun, max_points: int | None) -> list[FoundCard]:
        """The best card, and then ever cheaper ones, down to one that costs nothing."""
        found = [(run, self._card(run, max_points))]
        budget = self.plan.budget
        for level in budget.levels_below(found[0][1].cost, tuning.MOST_COST_LEVELS):
            if level < found[-1][1].cost * (1 - 1e-9):
                self.space = replace(self.space, budget=budget.with_cost(level))
                cheaper = self._cross_validated(run.source)
                # A dearer card goes if the folds cannot tell it from this one.
                least = cheaper.validation.cost * (1 - tuning.SAME_COST)
                found = [
                    pair for pair in found if not self.folds or pair[0].validation.cost < least
                ]
                found.append((cheaper, self._card(cheaper, max_points)))
        return [card for _, card in found]

    def _card(self, run: CardRun, max_points: int | None) -> FoundCard:
        """The final search, on all the rows of the run's source, and then whole points."""
        penalties = self._penalties(run.source)
        if not run.source.is_taught:
            penalties = penalties._replace(column=tuning.FINAL_COLUMN_PENALTY)
        objective = Loss(run.source.of_all(), self.class_size, penalties.ridge)
        starts = [Regression(objective, *card) for card in run.fold_cards or [_empty()]]
        fit = self._search(run, min(starts, key=lambda start: start.loss), penalties, run.n_tests)
        found = self._found(run, fit, max_points, is_fine=False)
        (fpr, tpr), is_taught = found.rates[-1], run.source.is_taught
        if found.terms and fpr > 2 * tuning.TIGHT_BUDGET and (is_taught or tpr - fpr > 0.5):
            # Too many rows share the highest total. Weaker terms and finer points may part them.
            free = penalties._replace(test=0, pair=0, column=0)
            fit = (
                self._search(run, fit, free, self.plan.max_tests)
                if is_taught
                else self._search(run, fit, self._penalties(run.source), run.n_tests)
            )
            finer = self._found(run, fit, max_points, is_fine=True)
            return finer if finer.rates[-1, 0] < found.rates[-1, 0] else found
        return found

    def _search(
        self, run: CardRun, start: Regression, penalties: Penalties, n_tests: int
    ) -> Regression:
        space = replace(self.space, allowed=self.space.allowed & self._allowed_at_last(run.source))
        suggested = [term for terms, _ in run.fold_cards for term in as_terms(terms[1:])]
        search = Stepwise(start, space, penalties, n_tests, Random(self.plan.seed), suggested)
        length, done = tuning.CARD_STEPS * bool(n_tests), 0

        def advance(target: int) -> int:
            nonlocal done
            while done < target:
                search.step()
                done = length if search.n_failures >= tuning.CARD_PATIENCE else done + 1
            return done

        self._deadline.run(run.source.title, advance, 0, length)
        return search.fit

    def _found(
        self, run: CardRun, fit: Regression, max_points: int | None, is_fine: bool
    ) -> FoundCard:
        terms, points = self._rounded(fit, max_points, is_fine)
        totals, searched = _searched(fit.objective, terms, points)
        # A looser cut-off flags all that a stricter one does, so its rates cannot be lower.
        rates = np.minimum.accumulate(run.validation.estimate(searched))
        cost = self.space.budget.cost_of(self.space.columns_of(terms))
        written = decoded(terms, points, self.catalogue, self._codes, self._cases)
        return FoundCard(written, totals, rates, cost)

    def _rounded(self, fit: Regression, max_points: int | None, is_fine: bool) -> tuple[Ints, Ints]:
        bands = BinPoints(fit.terms, self.space)

        def is_allowed(points: Ints) -> bool:
            return max_points is None or bands.largest(np.r_[0, points]) <= max_points

        return bands.from_best(rounded_coefficients(fit, is_allowed, is_fine))

    def _may_teach(self, direct: CardRun) -> bool:
        """Not where one test parts the classes, as a teacher would blur it into a ramp."""
        is_exact = direct.n_tests == 1 and _separate(direct.validation.results)
        return super()._may_teach(direct) and not is_exact

    def _real(self) -> RowSource:
        """With many rows, a fold or two show all that five would."""
        source = super()._real()
        needed = len(self.folds) * tuning.VALIDATED_ROWS / self.sample.effective_sizes.min()
        return source._replace(of_fold=self._fold_rows, n_folds=min(source.n_folds, ceil(needed)))

    def _fold_rows(self, fold: int) -> PackedRows:
        """Beside a rare class, a part of the common one shows the best size as well as all."""
        rows, is_positive = self.folds[fold].train, self.sample.is_positive
        n_rare = np.bincount(is_positive[rows], minlength=2).min()
        most = int(max(tuning.CARD_FOLD_ROWS, tuning.CARD_FOLD_ROWS_PER_RARE * n_rare))
        rng = np.random.default_rng([self.plan.seed, fold])
        return self._packed(thinned(rows, is_positive, most, rng)[0])

    def _cross_validated(self, source: RowSource) -> CardRun:
        is_late = partial(self._deadline.is_over, source.time_share)
        paths = self._workers.first_few(
            partial(self._path, source, is_late), source.n_folds, is_late
        )
        n_tests = self._best_size(paths, source) if paths else self.plan.max_tests
        results = [_fold_result(path, n_tests) for path in paths]
        validation = Validation(results, self.sample.effective_sizes, source.is_taught)
        return CardRun(source, n_tests, [path.cards[n_tests] for path in paths], validation)

    def _path(self, source: RowSource, is_late: Callable[[], bool], fold: int) -> _Path:
        penalties, max_tests = self._penalties(source), self.plan.max_tests
        share = len(self.folds[fold].train) / self.sample.table.n_rows
        training = Loss(source.of_fold(fold), share * self.class_size, penalties.ridge)
        space = replace(self.space, allowed=self.space.allowed & self._allowed_in_folds)
        random = Random(f"{self.plan.seed} {fold}")
        search = Stepwise(Regression(training, *_empty()), space, penalties, max_tests, random)
        for _ in range(max_tests + tuning.CARD_FOLD_SWAPS):
            search.step()
            if search.n_failures >= tuning.CARD_FOLD_PATIENCE or is_late():
                break
        cards = [
            search.by_size[max(n for n in search.by_size if n <= most)]
            for most in range(max_tests + 1)
        ]
        validation = self._validation_rows(fold)
        size = self.class_size * len(self.folds[fold].test) / self.sample.table.n_rows
        return _Path(cards, training, Loss(validation, size))

    def _best_size(self, paths: list[_Path], source: RowSource) -> int:
        """The size with the least validation loss, scaled up for all the rows, and capped."""
        if _separate([_fold_result(path, 1) for path in paths]):
            return 1
        losses = np.sum(list(map(_validation_losses, paths)), axis=0).min(axis=1)
        # A small gain may be chance, and a card may not be much larger than its gain can justify.
        gain = losses[0] - losses.min() - min(tuning.CHANCE_GAIN, losses[0] / 4)
        if gain <= 0:
            return 0
        if source.is_taught:
            size = tuning.TAUGHT_GROWTH * losses.argmin()
        else:
            size = np.flatnonzero(losses <= losses.min() + tuning.SAME_LOSS)[0]
            largest = np.mean([self.space.sizes(path.cards[-1][0]).sum() for path in paths])
            share = len(self.folds[0].train) / self.sample.table.n_rows
            if size >= share * largest:  # the loss was still falling
                size /= share
        size = ceil(min(size, tuning.TESTS_PER_GAIN * gain))
        # A card of very few totals has no cut-off for a tight budget.
        for enough in range(size, min(size + tuning.TESTS_FOR_TIGHT_BUDGETS, self.plan.max_tests)):
            if np.mean([_strictest_fpr(path, enough) for path in paths]) <= tuning.TIGHT_BUDGET:
                return enough
        return min(size + tuning.TESTS_FOR_TIGHT_BUDGETS, self.plan.max_tests)

    def _penalties(self, source: RowSource) -> Penalties:
        if not source.is_taught:
            return Penalties(*tuning.DIRECT_PENALTIES)
        least, price = Penalties(*tuning.TAUGHT_PENALTIES), tuning.TERM_PRICE * self.class_size
        return least._replace(test=max(least.test, price), pair=max(least.pair, 2 * price))

    def _scores(self, run: CardRun, fold: int, rows: PackedRows) -> Floats:
        return Loss(rows, 1).scores(*run.fold_cards[fold])[rows.bit_of_row]


def _searched(rows: Loss, terms: Ints, points: Ints) -> tuple[Ints, Searched]:
    """Each total, and the rates of flagging from there up."""
    totals, shares = rows.class_shares(terms, points)
    rates = _rates_from(totals, totals, shares)
    return totals, Searched(rates, np.ones(len(totals)), np.ones_like(totals))


def _rates_from(cut_offs: Ints, totals: Ints, shares: Floats) -> Floats:
    from_each_up = np.r_[shares[::-1].cumsum(axis=0)[::-1].clip(0, 1), [[0, 0]]]
    rates: Floats = from_each_up[np.searchsorted(totals, cut_offs)]
    return rates


def _validation_losses(path: _Path) -> Floats:
    """By size, and by each scale of the log-odds."""
    losses = []
    for terms, coefficients in path.cards:
        patterns = path.validation.patterns(terms)
        losses.append(
            [path.validation.at(patterns, s * coefficients)[0] for s in tuning.VALIDATED_SCALES]
        )
    return np.array(losses)


def _separate(results: list[FoldResult]) -> bool:
    """Whether each fold's card parts the classes of its training rows, and nearly of the others."""
    return all(
        np.allclose(searched.rates[-1], [0, 1]) and np.diff(validation[-1]) > 0.8
        for searched, validation, _ in results
    )


def _strictest_fpr(path: _Path, n_tests: int) -> float:
    """On the fold's validation rows."""
    return float(_fold_result(path, n_tests).validation[-1, 0])


def _fold_result(path: _Path, n_tests: int) -> FoldResult:
    terms, coefficients = path.cards[n_tests]
    # Twenty levels stand in for the rounding, which would take longer than it is worth here.
    points = np.round(20 * coefficients / np.abs(coefficients[1:]).max(initial=1)).astype(np.int64)
    totals, searched = _searched(path.training, terms, points)
    rates = _rates_from(totals, *path.validation.class_shares(terms, points))
    return FoldResult(searched, rates, path.validation.packed.class_weights)


def _empty() -> Linear:
    return as_rows([()]), np.zeros(1)
