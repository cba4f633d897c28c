"""What `HullClassifier` and `ScorecardClassifier` share: one fit, and the ways to steer it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from math import inf
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from evohull.arrays import TableLike
from evohull.errors import EvohullError, listing, option, reading_option
from evohull.estimators.base import JOBS, RUN_CONSTRAINTS
from evohull.estimators.rule_classifier import RuleClassifier
from evohull.fitting.fitter import Plan, Setup
from evohull.fitting.monotone import Directions, Monotone, directions_of
from evohull.fitting.teacher.own_model import OwnTeacher
from evohull.fitting.training import Training
from evohull.fitting.tuning import MOST_ROWS
from evohull.labelled.copies import check_not_aggregated
from evohull.labelled.sample import Sample
from evohull.limits import MAX_TESTS
from evohull.menus.menu import Menu
from evohull.rules.inputs import Inputs
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.search.core.column_budget import ColumnBudget

_ROUNDING = 1e-9  # so that exactly `min_support` rows are enough
SEARCH_CONSTRAINTS = {
    "max_tests": [Interval(Integral, 1, MAX_TESTS, closed="both")],
    "teacher": [StrOptions({"auto"}), HasMethods("predict"), HasMethods("predict_proba"), None],
    "max_columns": [Interval(Integral, 1, None, closed="left"), None],
    "column_costs": [Mapping, None],
    "monotone": [Mapping, None],
    "min_support": [Interval(Real, 0, None, closed="left")],
    "n_jobs": JOBS,
    **RUN_CONSTRAINTS,
}


class SearchClassifier(RuleClassifier):
    max_tests: int
    max_columns: int | None
    column_costs: Mapping[str, float] | None
    teacher: Any
    monotone: Monotone | None
    min_support: float
    max_time: float | None
    n_jobs: int | None
    verbose: bool

    def fit(
        self,
        X: TableLike,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        *,
        counts: Any = None,
    ) -> Self:
        """Learn the rules or the card, and estimate rates on new rows by cross-validation.

        Parameters
        ----------
        X : table or LabelledRows
            An array, a data frame, a dict of columns or a `Table`. Identifiers are left out.
        y : array-like or None, default=None
            The labels, of two classes, unless `X` brings them.
        sample_weight : array-like or None, default=None
            How much each row matters, in any unit. Rates become shares of weight. A weight never
            adds evidence.
        groups : array-like or None, default=None
            Which rows belong together, as one patient's do. Folds keep groups whole.
        times : array-like or None, default=None
            When each row came. Folds then validate only on later rows.
        counts : array-like of int or None, default=None
            How many observations each row stands for, as after GROUP BY. Folds divide them.

        Returns
        -------
        self
            Fitted.

        Examples
        --------
        >>> from evohull import HullClassifier
        >>> X, y = {"smoker": [False, False, True, True]}, [0, 1, 0, 1]
        >>> rule = HullClassifier().fit(X, y, counts=[900, 50, 100, 150]).choose(max_fpr=0.2)
        >>> print(rule, rule.rates.positives)
        IF smoker = TRUE THEN 1 ELSE 0 200.0
        """
        self._validate_params()
        with Deadline(self.max_time, self.verbose) as deadline, Workers(self.n_jobs) as workers:
            rows = self._labelled(
                X, y, sample_weight=sample_weight, counts=counts, groups=groups, times=times
            )
            training = self._training(rows, [*self._needed_columns, *(self.monotone or ())])
            training = replace(training, column_costs=self._checked_costs(training))
            whole, seed = training.sample, self._seed()
            if whole.is_weighted and rows.counts is None and whole.counts.max() == 1:
                check_not_aggregated([c.cells for c in whole.table.columns()], whole.is_positive)
            directions = directions_of(self.monotone or {}, whole.table, X)

            def setup_for(sample: Sample) -> Setup:
                searched = sample.observations(MOST_ROWS, np.random.default_rng(seed))
                plan = self._plan(X, training, sample, searched, directions, seed)
                return Setup(searched, plan, workers, deadline)

            self.taught_ = False
            self.menu_ = self._learn(training, setup_for)
        return self

    @property
    def _needed_columns(self) -> list[str]:
        """Those that the user's own rules or card name, which are kept whatever they look like."""
        raise NotImplementedError

    def _learn(self, training: Training, setup_for: Callable[[Sample], Setup]) -> Menu:
        """`setup_for` prepares a search of the training rows, or of some of them."""
        raise NotImplementedError

    def _checked_costs(self, training: Training) -> dict[str, float]:
        costs: dict[str, float] = {}
        for name, cost in (self.column_costs or {}).items():
            if not (isinstance(cost, Real) and 0 <= float(cost) < inf):
                raise EvohullError(
                    f"{option('column_costs')} takes a number from 0 up for {name!r}, not {cost!r}."
                )
            costs[training.rows.table.column(name).name] = float(cost)
        return costs

    def _plan(
        self,
        X: TableLike,
        training: Training,
        sample: Sample,
        searched: Sample,
        directions: Directions,
        seed: int,
    ) -> Plan:
        is_own = self.teacher is not None and not isinstance(self.teacher, str)
        least_rows = self.min_support * (
            training.sample.counts.sum() if self.min_support < 1 else 1
        )
        costs = np.array([training.column_costs.get(name, 0.0) for name in sample.table.names])
        return Plan(
            max_tests=int(self.max_tests),
            own_teacher=OwnTeacher(self.teacher, X, training, searched, seed) if is_own else None,
            may_teach=self.teacher is not None,
            monotone=directions,
            least_share=(1 - _ROUNDING) * float(least_rows / sample.counts.sum()),
            stands_for=sample.class_counts / searched.class_counts,
            budget=ColumnBudget.of(costs, self.max_columns),
            seed=seed,
        )


def check_markers(inputs: Inputs, training: Training, subject: str) -> None:
    """The user's own rule or card will have its columns read as the fit reads them."""
    for name, field in inputs.fields.items():
        fitted = training.sample.table.column(name)  # a misspelt name fails before any search
        if markers := [m for m in field.format.missing if m not in fitted.format.missing]:
            raise EvohullError(
                f"{subject} takes {listing(markers)} as missing, but the fit does not. "
                f"Give {reading_option('missing', [f'{name}={m}' for m in markers])}."
            )
