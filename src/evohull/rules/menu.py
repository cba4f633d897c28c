"""What a fit leaves behind: rules to choose from, and a score made of them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np

from evohull.arrays import Flags, Floats, TableLike
from evohull.errors import EvohullError
from evohull.roc.choice import Goal, best_mix, best_point, mixed
from evohull.roc.hull import front, hull
from evohull.roc.rates import Outcomes, Rates, Source, points_of
from evohull.roc.scores import logistic
from evohull.rules.conditions import Condition, Lottery, if_else
from evohull.rules.evaluate import Evaluator, measure
from evohull.rules.rule import Rule
from evohull.table.column import Kind
from evohull.table.labels import Labels, are_uneven, row_weights
from evohull.table.sample import Sample
from evohull.table.table import Table


@dataclass(frozen=True)
class Score:
    """The log-odds of a positive: `intercept`, plus the points of each condition that holds."""

    intercept: float
    points: tuple[tuple[Condition, float], ...]

    @classmethod
    def of_hull(cls, rules: Sequence[Rule]) -> "Score":
        """Give each stretch of the hull its own smoothed odds, as if the rules were nested."""
        corners = [rules[place] for place in hull(*points_of([rule.rates for rule in rules]).T)]
        known = rules[0].rates
        run, rise = np.diff([(0, 0), *((rule.fpr, rule.tpr) for rule in corners), (1, 1)], axis=0).T
        # Smoothing by a share of the rows, not a count, keeps weights and copies equivalent.
        log_odds = np.log(
            (rise + 0.005) / (run + 0.005) * known.prevalence / (1 - known.prevalence)
        )
        steps = zip(corners, (-np.diff(log_odds)).tolist(), strict=True)
        return cls(float(log_odds[-1]), tuple((rule.condition, step) for rule, step in steps))

    def probability(self, table: Table) -> Floats:
        log_odds = np.full(table.n_rows, self.intercept)
        for rows, block in table.blocks():
            evaluator = Evaluator(block)
            for condition, points in self.points:
                log_odds[rows] += points * evaluator.holds(condition)
        return logistic(log_odds)


@dataclass(frozen=True)
class Menu:
    """Every rule worth keeping: the hull, good points under it, and good smaller rules."""

    rules: tuple[Rule, ...]  # fewest tests first, starting with NEVER and ALWAYS
    score: Score
    baselines: tuple[Condition, ...] = ()  # the user's own rules, which are among `rules`

    @property
    def kinds(self) -> Mapping[str, Kind]:
        """Of all the fitted columns, in order."""
        return self.rules[0].kinds

    def hull(self, max_tests: int | None = None) -> list[Rule]:
        """The corners of the hull by rising FPR, and any baseline that none of them matches."""
        rules = self._within(max_tests)
        corners = [rules[place] for place in hull(*points_of([rule.rates for rule in rules]).T)]
        corners += [
            rule
            for rule in rules
            if rule.condition in self.baselines
            and not any(_matches_in_training(corner, rule) for corner in corners)
        ]
        return sorted(corners or rules[:2], key=lambda rule: (rule.fpr, rule.tpr))

    def choose(
        self,
        goal: Goal,
        max_tests: int | None = None,
        confidence: float | None = None,
        mix_on: str | None = None,
    ) -> Rule:
        rules = self._within(max_tests)
        if confidence is not None:
            if mix_on is not None:
                raise EvohullError("A mix spends its whole budget, so it carries no guarantee.")
            return _guaranteed(rules, goal, confidence)
        if goal.budgets and rules[0].rates.source is Source.TRAINING:
            warnings.warn(
                f"{goal} is judged on the training rows, and new rows will do worse. "
                "Calibrate on rows that the fit never saw, or use HullClassifier.",
                stacklevel=3,
            )
        if mix_on is not None:
            return _mix(rules, goal, mix_on)
        return rules[best_point([rule.rates for rule in rules], goal)]

    def labelled(self, X: TableLike, y: Any) -> tuple[Table, Flags]:
        """New rows, and which of them are positive."""
        table, rule = Table.of(X, list(self.kinds)), self.rules[0]
        return table, Labels.of(y, table.n_rows).positives(rule.negative, rule.positive)

    def measure(
        self,
        rules: Sequence[Rule],
        X: TableLike,
        y: Any,
        sample_weight: Any = None,
        source: Source = Source.HELD_OUT,
    ) -> list[Rates]:
        """How each of `rules` does on labelled rows."""
        table, is_positive = self.labelled(X, y)
        weights = row_weights(sample_weight, table.n_rows)
        outcomes = Outcomes(is_positive, weights, source, are_uneven(weights))
        return measure([rule.condition for rule in rules], table, outcomes)

    def calibrate(self, X: TableLike, y: Any, sample_weight: Any = None) -> "Menu":
        """The same rules, judged from now on by rows that the fit never saw."""
        measured = self.measure(self.rules, X, y, sample_weight, Source.CALIBRATION)
        rules = (
            replace(rule, evidence=(*_fitted_evidence(rule), rates))
            for rule, rates in zip(self.rules, measured, strict=True)
        )
        return replace(self, rules=tuple(rules))

    def tested(
        self, rules: Sequence[Rule], X: TableLike, y: Any, sample_weight: Any = None
    ) -> list[Rule]:
        """`rules`, each with its rates on these rows as `held_out`."""
        measured = zip(rules, self.measure(rules, X, y, sample_weight), strict=True)
        return [replace(rule, held_out=rates) for rule, rates in measured]

    def tested_on(self, X: TableLike, y: Any, sample_weight: Any = None) -> "Menu":
        """The same rules and the same choices, with rates on held-out rows to show beside them."""
        return replace(self, rules=tuple(self.tested(self.rules, X, y, sample_weight)))

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{rule.fpr:.1%}</td><td>{rule.tpr:.1%}</td><td>{rule.n_tests}</td>"
            f"<td><pre style='text-align:left'>{escape(str(rule))}</pre></td></tr>"
            for rule in self.hull()
        )
        return (
            f"<table><caption>The hull; rates: {self.rules[0].rates.basis}</caption>"
            f"<tr><th>FPR</th><th>Recall</th><th>Tests</th><th>Rule</th></tr>{rows}</table>"
        )

    def _within(self, max_tests: int | None) -> list[Rule]:
        if max_tests is not None and max_tests < 1:
            raise EvohullError(f"max_tests must be 1 or more, not {max_tests}.")
        return [rule for rule in self.rules if max_tests is None or rule.n_tests <= max_tests]


def outcomes_of(sample: Sample, source: Source) -> Outcomes:
    return Outcomes(sample.is_positive, sample.weights, source, sample.is_weighted, sample.evidence)


def _fitted_evidence(rule: Rule) -> list[Rates]:
    return [rates for rates in rule.evidence if rates.source is not Source.CALIBRATION]


def _matches_in_training(rule: Rule, other: Rule) -> bool:
    ours, theirs = rule.evidence[0], other.evidence[0]
    return ours.fpr <= theirs.fpr and ours.tpr >= theirs.tpr


def _guaranteed(rules: list[Rule], goal: Goal, confidence: float) -> Rule:
    from evohull.roc.guarantee import guaranteed_point  # SciPy takes a while to load

    # Fewer candidates make tighter bounds. The shortlist must not look at the calibration rows.
    places = front(*points_of([_fitted_evidence(rule)[-1] for rule in rules]).T)
    shortlist = [rules[place] for place in sorted({1, *places.tolist()})]
    return shortlist[guaranteed_point([rule.rates for rule in shortlist], goal, confidence)]


def _mix(rules: list[Rule], goal: Goal, id_column: str) -> Rule:
    inside, outside, share = best_mix([rule.rates for rule in rules], goal)
    first, second = rules[inside], rules[outside]
    if share == 0:
        return first
    pairs = zip(first.evidence, second.evidence, strict=True)
    return replace(
        first,
        condition=if_else(Lottery(id_column, share), second.condition, first.condition),
        evidence=tuple(mixed(ours, theirs, share) for ours, theirs in pairs),
        held_out=first.held_out
        and second.held_out
        and mixed(first.held_out, second.held_out, share),
    )
