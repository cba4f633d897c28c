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
from evohull.fitting.validation import FoldResult, Searched, Validation
from evohull.rules.conditions import Term
from evohull.search.cards.decoding import Bands, decoded
from evohull.search.cards.regression import Loss, Regression
from evohull.search.cards.rounding import whole_points
from evohull.search.cards.space import CardSpace, Penalties, as_rows, as_terms
from evohull.search.cards.stepwise import Stepwise
from evohull.search.core.packed_rows import PackedRows

Linear = tuple[Ints, Floats]  # terms and their coefficients


class FoundCard(NamedTuple):
    terms: tuple[Term, ...]
    estimate: Callable[[Ints], Floats]  # from cut-offs to their rates on new rows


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
    def __init__(self, setup: Setup, max_columns: int | None) -> None:
        super().__init__(setup)
        sample, plan = self.sample, self.plan
        n_rows = sample.table.n_rows
        least_rows = np.clip(n_rows // 20, 1, tuning.LEAST_TERM_ROWS)
        self.space = CardSpace(
            self.catalogue,
            self.allowed & ~self.catalogue.inner_values(),  # a card has bands, not single values
            max_columns or len(self.catalogue.bins),
            self.counted_rows,
            max(plan.least_share, least_rows / (plan.stands_for @ sample.class_counts)),
        )
        # With the classes weighing alike, the rows tell as much as this many of each would.
        self._class_size = float(2 / (1 / sample.effective_sizes).sum())

    def card(self, run: CardRun, max_points: int | None) -> FoundCard:
        """The final search, and then whole points."""
        fit = self._search(run)
        terms, points = self._rounded(fit, max_points)
        scores, searched = cut_offs(fit.objective, terms, points)
        # A looser cut-off flags all that a stricter one does, so its rates cannot be lower.
        rates = np.minimum.accumulate(run.validation.estimate(searched))

        def estimate(totals: Ints) -> Floats:
            return rates.take(np.searchsorted(scores, totals), axis=0, mode="clip")

        return FoundCard(decoded(terms, points, self.space), estimate)

    def _search(self, run: CardRun) -> Regression:
        """The final search, on all the rows of the run's source."""
        penalties = _penalties(run.source)
        objective = Loss(run.source.of_all(), self._class_size, penalties.ridge)
        starts = [Regression(objective, *card) for card in run.fold_cards or [_empty()]]
        search = Stepwise(
            min(starts, key=lambda start: start.loss),
            self.space,
            penalties,
            run.n_tests,
            Random(self.plan.seed),
            [term for terms, _ in run.fold_cards for term in as_terms(terms[1:])],
        )
        length, done = tuning.CARD_STEPS * bool(run.n_tests), 0

        def advance(target: int) -> int:
            nonlocal done
            while done < target:
                search.step()
                done = length if search.n_failures >= tuning.CARD_PATIENCE else done + 1
            return done

        self._deadline.run(run.source.title, advance, 0, length)
        return search.fit

    def _rounded(self, fit: Regression, max_points: int | None) -> tuple[Ints, Ints]:
        bands = Bands(fit.terms, self.space)

        def is_allowed(points: Ints) -> bool:
            return max_points is None or bands.largest(np.r_[0, points]) <= max_points

        return bands.from_best(whole_points(fit, is_allowed))

    def _real(self) -> RowSource:
        """With many rows, a fold or two show all that five would."""
        source = super()._real()
        needed = len(self.folds) * tuning.VALIDATED_ROWS / self.sample.effective_sizes.min()
        return source._replace(n_folds=min(source.n_folds, ceil(needed)))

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
        penalties, max_tests = _penalties(source), self.plan.max_tests
        share = len(self.folds[fold].train) / self.sample.table.n_rows
        training = Loss(source.of_fold(fold), share * self._class_size, penalties.ridge)
        space = replace(
            self.space, allowed=self.space.allowed & ~self.catalogue.ordered_by_labels()
        )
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
        size = self._class_size * len(self.folds[fold].test) / self.sample.table.n_rows
        return _Path(cards, training, Loss(validation, size))

    def _best_size(self, paths: list[_Path], source: RowSource) -> int:
        """The number of tests with the least validation loss."""
        by_scale = np.zeros((self.plan.max_tests + 1, len(tuning.VALIDATED_SCALES)))
        for cards, _, validation in paths:
            for losses, (terms, coefficients) in zip(by_scale, cards, strict=True):
                patterns = validation.patterns(terms)
                losses += [
                    validation.at(patterns, s * coefficients)[0] for s in tuning.VALIDATED_SCALES
                ]
        losses = by_scale.min(axis=1)
        # A small gain may be chance, and a card may not be much larger than its gain can justify.
        gain = losses[0] - losses.min() - min(tuning.CHANCE_GAIN, losses[0] / 4)
        share = len(self.folds[0].train) / self.sample.table.n_rows
        growth = tuning.TAUGHT_GROWTH if source.is_taught else 1 / share
        size = min(growth * losses.argmin(), tuning.TESTS_PER_GAIN * gain, self.plan.max_tests)
        return max(ceil(size), 0)

    def _scores(self, run: CardRun, fold: int, rows: PackedRows) -> Floats:
        return Loss(rows, 1).scores(*run.fold_cards[fold])[rows.bit_of_row]


def cut_offs(objective: Loss, terms: Ints, points: Ints) -> tuple[Ints, Searched]:
    """Each score but the lowest, and the rates of flagging the rows with that score or more."""
    scores, shares = objective.class_shares(terms, points)
    rates = shares[::-1].cumsum(axis=0)[::-1].clip(0, 1)
    ones = np.ones(len(scores), dtype=np.int64)
    return scores, Searched(rates, ones.astype(float), ones)


def _fold_result(path: _Path, n_tests: int) -> FoldResult:
    terms, coefficients = path.cards[n_tests]
    # Twenty levels stand in for the rounding, which would take longer than it is worth here.
    points = np.round(20 * coefficients / np.abs(coefficients[1:]).max(initial=1)).astype(np.int64)
    scores, searched = cut_offs(path.training, terms, points)
    seen, validation = cut_offs(path.validation, terms, points)
    rates = np.r_[validation.rates, [[0, 0]]][np.searchsorted(seen, scores)]
    return FoldResult(searched, rates, path.validation.packed.class_weights)


def _penalties(source: RowSource) -> Penalties:
    return Penalties(*(tuning.TAUGHT_PENALTIES if source.is_taught else tuning.DIRECT_PENALTIES))


def _empty() -> Linear:
    return as_rows([()]), np.zeros(1)
