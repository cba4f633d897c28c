"""What a rule learner's fit leaves behind: rules to choose from, and a score made of them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from evohull.arrays import Floats, TableLike
from evohull.errors import EvohullError, either, option
from evohull.labelled.digest import RowDigest
from evohull.labelled.labels import Label
from evohull.labelled.origin import Origin
from evohull.labelled.rows import LabelledRows
from evohull.labelled.sample import Sample
from evohull.roc.choice import Choice, Goal, best_mix, best_point, mixed
from evohull.roc.hull import front, hull
from evohull.roc.rates import Rates, Source, points_of
from evohull.rules import menu_text
from evohull.rules.conditions import Condition, Lottery, if_else
from evohull.rules.evaluate import measure, outcomes_of
from evohull.rules.inputs import Inputs
from evohull.rules.rule import Rule
from evohull.rules.score import Scoring
from evohull.table.schema import Schema

_FEWEST_ERRORS = Goal(cost_fp=1, cost_fn=1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Menu:
    """Every rule worth keeping: the hull, good points under it, and good smaller rules."""

    negative: Label
    positive: Label
    schema: Schema
    rules: tuple[Rule, ...]  # fewest tests first. NEVER and ALWAYS are always among them
    score: Scoring
    baselines: tuple[Condition, ...] = ()  # the user's own rules, which are among `rules`
    origin: Origin | None = None
    digest: RowDigest | None = None

    @property
    def classes(self) -> list[Label]:
        return sorted([self.negative, self.positive])

    @property
    def flag_all(self) -> Rule:
        """ALWAYS. Its rates say which rows all the rates are from, and their prevalence."""
        return next(rule for rule in self.rules if rule.condition is True)

    @property
    def proper_rules(self) -> list[Rule]:
        """Those that test something."""
        return [rule for rule in self.rules if rule.n_tests]

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs.of((rule.condition for rule in self.rules), self.schema)

    @cached_property
    def score_inputs(self) -> Inputs:
        return Inputs.of(self.score.conditions, self.schema)

    @property
    def calibration_inputs(self) -> Inputs:
        """The rules' columns, and those that show whether the rows are new."""
        digested = Inputs.of_columns(self.digest.columns if self.digest else (), self.schema)
        return digested.joined(self.inputs)

    def scores(self, X: TableLike) -> Floats:
        """Each row's probability of being positive."""
        return self.score.probability(self.score_inputs.read(X))

    def hull(self) -> list[Rule]:
        """The corners of the hull by rising FPR, and any baseline that none of them matches."""
        rules = self.rules
        corners = [rules[place] for place in hull(*points_of([rule.rates for rule in rules]).T)]
        corners += [
            rule
            for rule in rules
            if rule.condition in self.baselines
            and not any(_matches_in_training(corner, rule) for corner in corners)
        ]
        trivial = [rule for rule in rules if not rule.n_tests]
        return sorted(corners or trivial, key=lambda rule: (rule.fpr, rule.tpr))

    def narrowed(self, choice: Choice) -> Self:
        choice.refuse({"max_members"}, "rules")
        return self.within(choice.max_tests)

    def select(self, choice: Choice) -> "Menu | Rule":
        """The rule that `choice` asks for or, if it only limits the size, the menu within that."""
        menu = self.narrowed(choice)
        if not choice.asked - {"max_tests"}:
            return menu
        if choice.rule is None:
            return menu.choose(choice.goal, choice.confidence, choice.mix_on)
        rules = menu.hull()
        if choice.asked - {"max_tests", "rule"} or not 0 < choice.rule <= len(rules):
            raise EvohullError(
                f"{option('rule')} takes a number from 1 to {len(rules)}, and no budget or cost."
            )
        return rules[choice.rule - 1]

    def decision(self, choice: Choice) -> Rule:
        """The rule that `choice` asks for, or else the one on the hull that errs least."""
        selected = self.select(choice)
        if isinstance(selected, Rule):
            return selected
        rules = selected.hull()
        place = best_point([rule.rates for rule in rules], _FEWEST_ERRORS)
        warnings.warn(
            f"No budget or cost was given, so this is rule {place + 1}, which errs least.",
            stacklevel=2,
        )
        return rules[place]

    rule = decision

    def within(self, max_tests: int | None) -> Self:
        if max_tests is None:
            return self
        if max_tests < 1:
            raise EvohullError(f"{option('max_tests')} must be 1 or more, not {max_tests}.")
        return replace(self, rules=tuple(rule for rule in self.rules if rule.n_tests <= max_tests))

    def choose(
        self, goal: Goal, confidence: float | None = None, mix_on: str | None = None
    ) -> Rule:
        if confidence is not None:
            if mix_on is not None:
                raise EvohullError("A mix spends its whole budget, so it carries no guarantee.")
            return self._guaranteed(goal, confidence)
        if goal.budgets and self.flag_all.rates.source is Source.TRAINING:
            warnings.warn(
                f"{goal} is judged on the training rows, and new rows will do worse. Calibrate on "
                f"rows that the fit never saw, or use {either('HullClassifier', '--method hull')}.",
                stacklevel=4,
            )
        if mix_on is not None:
            return _mix(self.rules, goal, mix_on)
        return self.rules[best_point([rule.rates for rule in self.rules], goal)]

    def calibrated(self, rows: LabelledRows) -> Self:
        """The same rules, judged from now on by rows that the fit never saw."""
        table = self.calibration_inputs.read(rows.table)
        is_positive = rows.labels.positives(self.negative, self.positive)
        if self.digest:
            digested = table.renamed({name: name for name in self.digest.columns})
            if self.digest.overlaps(digested, is_positive, rows.present_counts):
                raise EvohullError(
                    "These are the training rows, or include many of them, so their rates would be "
                    "too optimistic. Calibrate on rows that the fit never saw."
                )
        fitted = self.flag_all.evidence[0]
        if fitted.weighted and rows.weights is None:
            warnings.warn(
                "The fit was weighted and these rows are not, so budgets will now count rows.",
                stacklevel=3,
            )
        sample = Sample.of(rows, table, is_positive)
        conditions = [rule.condition for rule in self.rules]
        measured = measure(conditions, sample.table, sample.outcomes(Source.CALIBRATION))
        if fitted.grouped and rows.groups is None:  # they may well come in groups too
            measured = [replace(rates, grouped=True) for rates in measured]
        rules = (
            replace(rule, evidence=(*fitted_evidence(rule), rates))
            for rule, rates in zip(self.rules, measured, strict=True)
        )
        return replace(self, rules=tuple(rules))

    def tested_on(self, rows: LabelledRows) -> Self:
        """The same rules and the same choices, with rates on held-out rows to show beside them."""
        outcomes = outcomes_of(rows, self.negative, self.positive, Source.HELD_OUT)
        conditions = [rule.condition for rule in self.rules]
        measured = zip(
            self.rules, measure(conditions, self.inputs.read(rows.table), outcomes), strict=True
        )
        return replace(self, rules=tuple(replace(rule, held_out=rates) for rule, rates in measured))

    def summary(self, held_out_first: bool = False) -> dict[str, Any]:
        numbered = [
            {"number": number, **rule.summary(held_out_first)}
            for number, rule in enumerate(self.hull(), 1)
        ]
        return {"positive": self.positive, "negative": self.negative, "rules": numbered}

    def describe(self, in_full: bool = True) -> str:
        """A table of the hull, then all of its rules, or just a few."""
        return menu_text.as_text(self.hull(), self.flag_all, in_full)

    def _repr_html_(self) -> str:
        return menu_text.as_html(self.hull(), self.flag_all)

    def _guaranteed(self, goal: Goal, confidence: float) -> Rule:
        from evohull.roc.guarantee import guaranteed_point  # SciPy takes a while to load

        # Fewer candidates make tighter bounds. The shortlist must not look at the calibration rows.
        best = front(*points_of([fitted_evidence(rule)[-1] for rule in self.rules]).T).tolist()
        shortlist = [r for i, r in enumerate(self.rules) if i in best or r.condition is True]
        return shortlist[guaranteed_point([rule.rates for rule in shortlist], goal, confidence)]


def fitted_evidence(rule: Rule) -> list[Rates]:
    return [rates for rates in rule.evidence if rates.source is not Source.CALIBRATION]


def _matches_in_training(rule: Rule, other: Rule) -> bool:
    ours, theirs = rule.evidence[0], other.evidence[0]
    return ours.fpr <= theirs.fpr and ours.tpr >= theirs.tpr


def _mix(rules: Sequence[Rule], goal: Goal, id_column: str) -> Rule:
    inside, outside, share = best_mix([rule.rates for rule in rules], goal)
    first, second = rules[inside], rules[outside]
    if share == 0:
        return first
    pairs = zip(first.evidence, second.evidence, strict=True)
    held_out = first.held_out and second.held_out and mixed(first.held_out, second.held_out, share)
    return replace(
        first,
        condition=if_else(Lottery(id_column, share), second.condition, first.condition),
        evidence=tuple(mixed(ours, theirs, share) for ours, theirs in pairs),
        held_out=held_out,
    )
