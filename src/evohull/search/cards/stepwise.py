"""Stepwise selection: add a term or swap one for another, while the penalised loss falls."""

from collections.abc import Sequence
from itertools import takewhile
from random import Random

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.search.cards import tuning
from evohull.search.cards.proposals import proposals
from evohull.search.cards.regression import Additions, Regression
from evohull.search.cards.space import CardSpace, Penalties, TestNumbers, as_rows, as_terms
from evohull.search.core.catalogue import ALWAYS

_NO_TERM = 0  # the intercept's place, which stands for dropping nothing
_NO_ROOM = 1e100  # the loss of making room where no column can go


class Stepwise:
    """`fit` is the best card so far. `by_size` has the terms and coefficients of each size seen."""

    def __init__(
        self,
        start: Regression,
        space: CardSpace,
        penalties: Penalties,
        max_tests: int,
        random: Random,
        suggested: Sequence[TestNumbers] = (),
    ) -> None:
        self._space, self._penalties, self._max_tests = space, penalties, max_tests
        self._random, self._suggested = random, list(suggested)
        self._carried: list[TestNumbers] = []
        self.by_size: dict[int, tuple[Ints, Floats]] = {}
        self._accept(self._within_limits(start))

    def step(self) -> None:
        """Try the most promising change. `n_failures` counts the steps since one helped."""
        self.n_failures += 1
        if not (candidates := self._candidates()):
            return
        rows = as_rows(candidates)
        additions = self.fit.additions(rows)
        net_gains = self._net_gains(rows, additions)
        best_gains = net_gains.max(axis=1)
        order = np.argsort(-best_gains, kind="stable")
        self._carried = [candidates[place] for place in order[: tuning.CARRIED_OVER].tolist()]
        for place in order[best_gains[order] > 0].tolist():
            self._tried.add(candidates[place])
            if ways := self._ways_in(rows[place], int(net_gains[place].argmax())):
                for dropped in ways:
                    start = self.fit.start_for(additions, place, dropped)
                    if self._try(rows[place], start, dropped):
                        break
                return

    def _ways_in(self, term: Ints, cheapest: int) -> list[int]:
        """The terms that it may replace, in the order to try."""
        # Where the classes nearly separate, a strong term looks cheap to drop but is not.
        has_room = self._space.sizes(self.fit.terms).sum() < self._max_tests
        ways = (cheapest, _NO_TERM) if cheapest and has_room else (cheapest,)
        return list(
            takewhile(lambda way: self._space.is_supported(term, self._terms_but(way)), ways)
        )

    def _terms_but(self, dropped: int) -> Ints:
        return self.fit.terms if dropped == _NO_TERM else np.delete(self.fit.terms, dropped, 0)

    def _try(self, term: Ints, start: Floats, dropped: int) -> bool:
        terms = np.r_[self._terms_but(dropped), [term]]
        trial = self._within_limits(Regression(self.fit.objective, terms, start))
        if is_better := self._penalised(trial) < self._least - 1e-6:
            self._accept(trial)
        return is_better

    def _accept(self, fit: Regression) -> None:
        self.fit, self._least, self.n_failures = fit, self._penalised(fit), 0
        self._terms = as_terms(fit.terms[1:])
        self._tried = set(self._terms)
        self.by_size[int(self._space.sizes(fit.terms).sum())] = fit.terms, fit.coefficients

    def _penalised(self, fit: Regression) -> float:
        return fit.loss + self._space.penalty(fit.terms, fit.coefficients, self._penalties)

    def _candidates(self) -> list[TestNumbers]:
        found = proposals(self.fit, self._terms, self._space, self._random)
        count = min(tuning.CARRIED_OVER, len(self._suggested))
        found += self._carried + self._random.sample(self._suggested, count)
        return [term for term in dict.fromkeys(found) if term not in self._tried]

    def _net_gains(self, rows: Ints, additions: Additions) -> Floats:
        """By candidate, and by the term that it would replace: the gain, less the tests' price."""
        space, fit = self._space, self.fit
        gains = additions.gains - self._entry_penalties(rows, additions.own)
        sizes, present_sizes = space.sizes(rows), space.sizes(fit.terms)
        gains[~space.allows(rows, additions.own) | (sizes > self._max_tests)] = -np.inf
        room = self._max_tests - present_sizes.sum()
        price = tuning.TEST_PRICE * (gains / sizes).max()
        drop_losses = additions.drop_losses - self._refunds(fit, rows)
        drop_losses[:, _NO_TERM] = 0
        growth = sizes[:, None] - present_sizes
        # Tests past the limit must be paid for by dropping the least useful others.
        cheapest = (
            (fit.drop_losses[1:] / present_sizes[1:]).min(initial=np.inf) if self._terms else 0
        )
        excess = np.maximum(growth - room, 0)
        price = max(price if room else min(price, cheapest), self._penalties.test)
        net: Floats = gains[:, None] - drop_losses - price * (growth - excess) - cheapest * excess
        return net

    def _entry_penalties(self, rows: Ints, coefficients: Floats) -> Floats:
        """For being a pair, and for the columns that each candidate would bring in or turn."""
        space, fit = self._space, self.fit
        n_columns = len(space.catalogue.bins)
        is_new = np.ones(n_columns + 1, dtype=bool)
        is_new[space.columns[fit.terms]] = False
        has_slope = np.zeros(2 * n_columns + 1, dtype=bool)
        has_slope[space.slopes(fit.terms, fit.coefficients)] = True
        slopes = space.slopes(rows, coefficients)
        columns, is_new[-1] = space.columns[rows], False
        n_new = is_new[columns].sum(axis=1)
        n_reversed = (has_slope[-slopes] & ~has_slope[slopes]).sum(axis=1)
        penalties: Floats = self._penalties.column * n_new + self._penalties.reversal * n_reversed
        penalties += self._penalties.pair * (rows[:, 1] != ALWAYS)
        new_usage = (space.budget.usage[columns] * is_new[columns][:, :, None]).sum(axis=1)
        overruns = np.maximum(new_usage - space.budget.left(space.columns_of(fit.terms)), 0)
        for limit in np.flatnonzero(overruns.any(axis=0)).tolist():
            penalties += overruns[:, limit] * _weakest_column(fit, space, limit)[0]
        return penalties

    def _refunds(self, fit: Regression, rows: Ints) -> Floats:
        """By candidate, and by the term that it would replace: the penalties that would end."""
        columns = self._space.columns[fit.terms]
        is_sole = (columns >= 0) & (np.bincount(columns.ravel() + 1)[columns + 1] == 1)
        is_kept = (columns[:, :, None] == self._space.columns[rows][:, None, None, :]).any(axis=-1)
        refunds: Floats = float(self._penalties.column) * (is_sole & ~is_kept).sum(axis=-1)
        refunds += self._penalties.pair * (fit.terms[:, 1] != ALWAYS)
        return refunds

    def _within_limits(self, fit: Regression) -> Regression:
        """Drop terms that point the wrong way, do not pay for themselves, or pass a limit."""
        space = self._space
        while len(fit.terms) > 1:
            sizes = space.sizes(fit.terms)[1:]
            losses_per_test = (fit.drop_losses - self._refunds(fit, as_rows([()]))[0])[1:] / sizes
            losses_per_test[~space.allows(fit.terms, fit.coefficients)[1:]] = -1
            if (left := space.budget.left(space.columns_of(fit.terms))).min() < 0:
                fit = fit.without(_weakest_column(fit, space, int(left.argmin()))[1])
            elif losses_per_test.min() < self._penalties.test / 2 or sizes.sum() > self._max_tests:
                fit = fit.without(np.array([1 + losses_per_test.argmin()]))
            else:
                break
        return fit


def _weakest_column(fit: Regression, space: CardSpace, limit: int) -> tuple[float, Ints]:
    """The column whose going loses least for each unit of a limit: that loss, and its terms."""
    losses = []
    for column in sorted(space.columns_of(fit.terms)):
        places = np.flatnonzero((space.columns[fit.terms] == column).any(axis=1))
        own, covariance = fit.coefficients[places], fit.covariance[np.ix_(places, places)]
        if usage := space.budget.usage[column, limit]:
            losses.append((float(own @ np.linalg.solve(covariance, own) / 2 / usage), places))
    return min(losses, key=lambda pair: pair[0], default=(_NO_ROOM, np.zeros(0, dtype=np.int64)))
