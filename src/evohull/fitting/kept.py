"""Rules in production. A search then sees only the rows that they miss, and adds to them."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from evohull.arrays import Floats, totals
from evohull.errors import EvohullError, option
from evohull.fitting.training import Training
from evohull.menus.score import Score
from evohull.rules.conditions import Condition, added_to, tests_in
from evohull.rules.evaluate import Evaluator
from evohull.rules.rule import Rule

Focus = tuple[float | None, float | None]  # the highest FPR and the lowest recall of interest
_LEAST_FOCUS = 1e-4


class Kept:
    """`rest` has the rows that the rules miss, or is None if those lack a class."""

    def __init__(self, rules: Sequence[Rule], training: Training) -> None:
        self.rules, self._sample = tuple(rules), training.sample
        sample, self.condition = training.sample, self.joined(False)
        if self.condition is True:
            raise EvohullError("A kept rule flags every row, so there is nothing to add.")
        self._flags = Evaluator(sample.table).holds(self.condition)
        self._rates = totals(sample.is_positive, sample.class_shares * self._flags, 2)
        rest = sample.take(np.flatnonzero(~self._flags)) if rules else sample
        self.rest = rest if rest.class_counts.all() else None
        if self.rest is None:
            kind = "positive" if rest.class_counts[0] else "negative"
            message = f"The kept rules flag every {kind} training row, so nothing is added to them."
            warnings.warn(message, stacklevel=4)

    def joined(self, added: Condition) -> Condition:
        return added_to([rule.condition for rule in self.rules], added)

    @property
    def column_numbers(self) -> set[int]:
        return {self._sample.table.names.index(test.column) for test in tests_in(self.condition)}

    def check_columns(self, added: Condition, max_columns: int | None) -> None:
        count = len({test.column for test in tests_in(self.joined(added))})
        if max_columns and count > max_columns:
            raise EvohullError(
                f"Your own rules read {count} columns. Raise {option('max_columns')} to that."
            )

    def whole_rates(self, on_the_rest: Floats) -> Floats:
        return self._rates + (1 - self._rates) * on_the_rest

    def focus(self, max_fpr: float | None, min_recall: float | None) -> Focus:
        """As rates on the rest."""
        fpr, recall = (
            None if whole is None else max(float((whole - own) / (1 - own)), _LEAST_FOCUS)
            for whole, own in zip((max_fpr, min_recall), self._rates, strict=True)
        )
        return fpr, recall

    def score(self, of_the_rest: Score) -> Score:
        """With points for the kept rules, which give their rows the risk seen among them."""
        if not self._flags.any():
            return of_the_rest
        own = self._sample.take(np.flatnonzero(self._flags))
        n_rows, log_odds = own.counts.sum(), of_the_rest.log_odds(own.table)
        risk = (own.prevalence * n_rows + 0.5) / (n_rows + 1)

        def excess(points: float) -> float:
            return float(np.average(expit(log_odds + points), weights=own.weights) - risk)

        reach = np.abs(log_odds).max() + 50
        kept = self.condition, float(brentq(excess, -reach, reach))
        return Score(of_the_rest.intercept, (kept, *of_the_rest.points))
