"""What a rule learner's fit leaves behind: rules to choose from, and a score made of them."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import fsum
from typing import Any, ClassVar, Self

import numpy as np

from evohull.arrays import Floats, TableLike
from evohull.errors import EvohullError, either, option
from evohull.labelled.digest import RowDigest
from evohull.labelled.labels import Label
from evohull.labelled.origin import Origin
from evohull.labelled.rows import LabelledRows
from evohull.labelled.sample import Sample
from evohull.menus import text as menu_text
from evohull.menus.overlaps import Overlaps
from evohull.menus.score import ScoreBands, Scoring
from evohull.menus.tiers import policy_of
from evohull.policies.policy import Policy
from evohull.roc.choice import Choice, Goal, best_mix, best_point, mixed, no_rule_meets
from evohull.roc.hull import front, hull
from evohull.roc.rates import Rates, Source, points_of
from evohull.rules.conditions import Condition, Lottery, added_to, if_else
from evohull.rules.evaluate import measure, outcomes_of
from evohull.rules.inputs import Inputs
from evohull.rules.rule import Rule, as_written
from evohull.table.schema import Schema

ROUNDED_UP = 1 + 1e-12  # so that costs of 0.1 and 0.2 are within 0.3
_LIMITS = {"max_tests", "max_cost"}
_FEWEST_ERRORS = Goal(cost_fp=1, cost_fn=1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Menu:
    """Every rule worth keeping: the hull, good points under it, and good smaller rules."""

    negative: Label
    positive: Label
    schema: Schema
    rules: tuple[Rule, ...]  # fewest tests first. `floor` and ALWAYS are always among them
    score: Scoring
    baselines: tuple[Condition, ...] = ()  # the user's own rules, which are among `rules`
    origin: Origin | None = None
    digest: RowDigest | None = None
    kept: tuple[Rule, ...] = ()  # the user's rules in production, which all `rules` take in
    column_costs: Mapping[str, float] = field(default_factory=dict)
    overlaps: Overlaps | None = None
    bands: ScoreBands | None = None
    whole: "Menu | None" = None  # that this was narrowed from
    is_nested: ClassVar[bool] = False  # whether a looser rule flags all that a stricter one does

    def __post_init__(self) -> None:
        if self.kept:  # each rule can then say what it adds
            floor = replace(self.floor, kept=None)
            object.__setattr__(self, "rules", tuple(replace(r, kept=floor) for r in self.rules))

    @property
    def floor(self) -> Rule:
        """The rule that flags least: the kept rules as one, or else NEVER."""
        condition = added_to([rule.condition for rule in self.kept], False)
        return next(rule for rule in self.rules if rule.condition == condition)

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
        rules, floor = self.rules, self.floor
        fpr, tpr = points_of([rule.rates for rule in rules]).T
        places = hull(fpr, tpr, (floor.fpr, floor.tpr))
        corners = [floor] * bool(self.kept) + [rules[place] for place in places]
        corners += [
            rule
            for rule in rules
            if rule.condition in self.baselines
            and not any(_matches_in_training(corner, rule) for corner in corners)
        ]
        return _by_rates(corners or [rule for rule in rules if not rule.n_tests])

    @cached_property
    def numbers(self) -> dict[Condition, int]:
        """From 1: the hull, and then the other rules. A limit on their size changes no number."""
        if self.whole:
            return self.whole.numbers
        in_order = dict.fromkeys(rule.condition for rule in (*self.hull(), *_by_rates(self.rules)))
        return {condition: number for number, condition in enumerate(in_order, 1)}

    def cost_of(self, rule: Rule) -> float:
        """Of the columns that it reads, each paid for once."""
        return fsum(self.column_costs.get(name, 0) for name in rule.columns)

    def overlap(self, first: Rule, second: Rule) -> Floats:
        """For each of `Rates.shares`, the part of the smaller rule's that the other flags too."""
        if self.is_nested:
            return np.ones_like(first.rates.shares)
        if self.overlaps is None:
            raise EvohullError(
                "This model does not record how its rules overlap. Calibrate it on new rows, or "
                "fit it again."
            )
        return self.overlaps.of_pair(first.condition, second.condition)

    def narrowed(self, choice: Choice) -> Self:
        choice.refuse({"max_members"}, "rules")
        return self.within(choice.max_tests, choice.max_cost)

    def select(self, choice: Choice) -> "Menu | Rule | Policy":
        """What `choice` asks for or, if it only limits the rules, the menu within those limits."""
        if choice.asked & {"tiers", "otherwise"}:
            return policy_of(self, choice)
        return self.chosen(choice) if choice.asked - _LIMITS else self.narrowed(choice)

    def chosen(self, choice: Choice) -> Rule:
        """The rule for the choice's budgets, costs or number."""
        menu = self.narrowed(choice)
        if choice.rule is None:
            return menu.choose(choice.goal, choice.confidence, choice.mix_on)
        if choice.asked - {*_LIMITS, "rule"} or choice.rule not in menu.numbers.values():
            most = len(menu.numbers)
            raise EvohullError(
                f"{option('rule')} takes a number from 1 to {most}, and no budget or cost."
            )
        for rule in menu.rules:
            if menu.numbers[rule.condition] == choice.rule:
                return rule
        limits = " and ".join(option(name) for name in sorted(choice.asked & _LIMITS))
        raise EvohullError(f"Rule {choice.rule} is not within {limits}.")

    def decision(self, choice: Choice) -> Rule | Policy:
        """What `choice` asks for, or else the rule on the hull that errs least."""
        selected = self.select(choice)
        if not isinstance(selected, Menu):
            return selected
        rules = selected.hull()
        rule = rules[best_point([rule.rates for rule in rules], _FEWEST_ERRORS)]
        number = selected.numbers[rule.condition]
        warnings.warn(
            f"No budget or cost was given, so this is rule {number}, which errs least.",
            stacklevel=2,
        )
        return rule

    exportable = decision

    def within(self, max_tests: int | None = None, max_cost: float | None = None) -> Self:
        """With kept rules, `max_tests` limits the added part, and `max_cost` the whole."""
        if max_tests is None and max_cost is None:
            return self
        if max_tests is not None and max_tests < 1:
            raise EvohullError(f"{option('max_tests')} must be 1 or more, not {max_tests}.")
        rules = [r for r in self.rules if max_tests is None or r.added.n_tests <= max_tests]
        if max_cost is not None:
            self._check_cost(max_cost)
            rules = [rule for rule in rules if self.cost_of(rule) <= max_cost * ROUNDED_UP]
        return replace(self, rules=tuple(rules), whole=self.whole or self)

    def _check_cost(self, max_cost: float) -> None:
        if not self.column_costs:
            raise EvohullError(f"{option('max_cost')} needs a fit with {option('column_costs')}.")
        if not max_cost * ROUNDED_UP >= (least := self.cost_of(self.floor)):
            reason = ", which the kept rules' columns cost" * bool(least)
            raise EvohullError(f"{option('max_cost')} must be at least {least:g}{reason}.")

    def choose(
        self, goal: Goal, confidence: float | None = None, mix_on: str | None = None
    ) -> Rule:
        if confidence is not None:
            if mix_on is not None:
                raise EvohullError("A mix spends its whole budget, so it carries no guarantee.")
            return self._noted(self._guaranteed(goal, confidence), goal)
        if goal.budgets and self.flag_all.rates.source is Source.TRAINING:
            warnings.warn(
                f"{goal} is judged on the training rows, and new rows will do worse. Calibrate on "
                f"rows that the fit never saw, or use {either('HullClassifier', '--method hull')}.",
                stacklevel=4,
            )
        if self.kept and replace(goal, min_recall=0, min_precision=0).shortfall(self.floor.rates):
            message = no_rule_meets(goal, self.floor.rates)
            raise EvohullError(f"The kept rules count too, and are over the budget. {message}")
        if mix_on is not None:
            return _mix(self.rules, goal, mix_on)
        return self._noted(self.rules[best_point([rule.rates for rule in self.rules], goal)], goal)

    def _noted(self, chosen: Rule, goal: Goal) -> Rule:
        if chosen.condition is True and goal.min_recall and self.proper_rules:
            most = max(rule.tpr for rule in self.proper_rules)
            message = f"For {goal}, the choice flags every row. Other rules reach a recall of "
            warnings.warn(f"{message}{most:.1%} at most.", stacklevel=5)
        return chosen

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
        outcomes = sample.outcomes(Source.CALIBRATION)
        measured = measure(conditions, sample.table, outcomes)
        if fitted.grouped and rows.groups is None:  # they may well come in groups too
            measured = [replace(rates, grouped=True) for rates in measured]
        rules = (
            replace(rule, evidence=(*fitted_evidence(rule), rates))
            for rule, rates in zip(self.rules, measured, strict=True)
        )
        overlaps = None if self.is_nested else Overlaps.of(conditions, sample.table, outcomes)
        return replace(self, rules=tuple(rules), overlaps=overlaps)

    def tested_on(self, rows: LabelledRows) -> Self:
        """The same rules and the same choices, with rates on held-out rows to show beside them."""
        outcomes = outcomes_of(rows, self.negative, self.positive, Source.HELD_OUT)
        conditions = [rule.condition for rule in self.rules]
        measured = zip(
            self.rules, measure(conditions, self.inputs.read(rows.table), outcomes), strict=True
        )
        return replace(self, rules=tuple(replace(rule, held_out=rates) for rule, rates in measured))

    def summary(self, held_out_first: bool = False) -> dict[str, Any]:
        rules = [self.row(rule, held_out_first) for rule in self.hull()]
        kept = {"kept": list(map(as_written, self.kept))} if self.kept else {}
        return {"positive": self.positive, "negative": self.negative, **kept, "rules": rules}

    def row(self, rule: Rule, held_out_first: bool = False) -> dict[str, Any]:
        """The rule's summary, with what only the menu knows of it."""
        cost = {"column_cost": self.cost_of(rule)} if self.column_costs else {}
        return {"number": self.numbers[rule.condition], **cost, **rule.summary(held_out_first)}

    def describe(self, in_full: bool = True) -> str:
        """A table of the hull, then all of its rules, or just a few."""
        return menu_text.as_text(self, in_full)

    def _repr_html_(self) -> str:
        return menu_text.as_html(self)

    def _guaranteed(self, goal: Goal, confidence: float) -> Rule:
        from evohull.roc.guarantee import guaranteed_point  # SciPy takes a while to load

        # Fewer candidates make tighter bounds. The shortlist must not look at the calibration rows.
        best = front(*points_of([fitted_evidence(rule)[-1] for rule in self.rules]).T).tolist()
        shortlist = [r for i, r in enumerate(self.rules) if i in best or r.condition is True]
        return shortlist[guaranteed_point([rule.rates for rule in shortlist], goal, confidence)]


def fitted_evidence(rule: Rule) -> list[Rates]:
    return [rates for rates in rule.evidence if rates.source is not Source.CALIBRATION]


def _by_rates(rules: Iterable[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: (rule.fpr, rule.tpr))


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
