"""The menu whose rules are the cut-offs of one card."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from evohull.arrays import Floats
from evohull.cards.card import Card
from evohull.cards.risks import Risks, risk_at
from evohull.cards.scale import OWN_POINTS, Scale
from evohull.errors import EvohullError, either, option
from evohull.rules import menu_text
from evohull.rules.conditions import Condition, If, Points, Term
from evohull.rules.evaluate import total_points
from evohull.rules.inputs import Inputs
from evohull.rules.menu import Menu, fitted_evidence
from evohull.rules.rule import Rule
from evohull.table.table import Table

CreditScale = tuple[float, float, float]  # the arguments of `Card.scaled`
# A short table has the cut-offs nearest to these.
_SHOWN_FPRS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)


@dataclass(frozen=True)
class CardScore:
    """The log-odds of a positive are `intercept`, plus `slope` for each point."""

    terms: tuple[Term, ...]
    intercept: float
    slope: float
    lowest: int  # of the training rows' totals. Its cut-off is ALWAYS

    @property
    def conditions(self) -> list[Condition]:
        return [part for part, _ in self.terms]

    def probability(self, table: Table) -> Floats:
        return risk_at(total_points(self.terms, table), self.intercept, self.slope)


@dataclass(frozen=True, eq=False, kw_only=True)
class CardMenu(Menu):
    """Its rules are NEVER, ALWAYS, and a cut-off at each other total that the fit saw."""

    score: CardScore
    scale: Scale = OWN_POINTS  # for showing it

    @cached_property
    def card(self) -> Card:
        rules = sorted((r for r in self.rules if r.condition is not False), key=self.cut_off)
        risks = Risks(
            self.score.intercept,
            self.score.slope,
            tuple(map(self.cut_off, rules)),
            tuple(rule.evidence[0] for rule in rules),
            fitted_evidence(rules[0])[-1],
            tuple(rule.held_out for rule in rules if rule.held_out),
        )
        return Card(self.score.terms, self.positive, self.negative, self.schema, risks, self.scale)

    def cut_off(self, rule: Rule) -> int:
        return rule.condition.k if isinstance(rule.condition, Points) else self.score.lowest

    @cached_property
    def inputs(self) -> Inputs:
        return self.card.inputs

    def within(self, max_tests: int | None) -> Self:
        if max_tests is not None and max_tests < self.card.n_tests:
            raise EvohullError(
                f"Every cut-off has the card's {self.card.n_tests} tests. For a smaller card, give "
                f"{option('max_tests')} to the fit."
            )
        return self

    def summary(self, held_out_first: bool = False) -> dict[str, Any]:
        """The card is given once, and each rule only by its cut-off."""
        whole = super().summary(held_out_first)
        for row, rule in zip(whole["rules"], self.hull(), strict=True):
            cut_off = None if rule.condition is False else self.scale.of_total(self.cut_off(rule))
            row |= {"rule": self.flagged(rule), "cut_off": cut_off}
        return {**whole, "card": str(self.card)}

    def describe(self, in_full: bool = True) -> str:
        """The card, then a table of its cut-offs on the hull, or of just a few."""
        if not self.score.terms:
            return f"{self.card}\n\nThe card is empty: every row has the same risk."
        rules = self.hull()
        shown = range(len(rules)) if in_full else menu_text.nearest_to(_SHOWN_FPRS, rules)
        rows = [(place + 1, self.flagged(rules[place]), rules[place]) for place in shown]
        table = menu_text.rates_table("flags", rows, self.flag_all)
        heading = menu_text.heading("Cut-offs", self.flag_all)
        return f"{self.card}\n\n{heading}\n\n{table}"

    def flagged(self, rule: Rule) -> str:
        """Which totals the rule flags."""
        if isinstance(mix := rule.condition, If):
            sides = (self.flagged(replace(rule, condition=side)) for side in mix.parts[1:])
            return " or, by id, ".join(sides)
        if not rule.n_tests:
            return "all" if rule.condition else "none"
        operator = ">=" if self.scale.unit > 0 else "<="
        return f"{operator} {self.scale.of_total(self.cut_off(rule)):.10g}"

    def _repr_html_(self) -> str:
        return self.card._repr_html_()


def as_card_menu(model: object, credit_scale: CreditScale | None = None) -> CardMenu:
    """The model, which must be a card's."""
    if not isinstance(model, CardMenu):
        wanted = either("a ScorecardClassifier", "--method scorecard")
        raise EvohullError(f"Points, risks by score and reasons need a card, from {wanted}.")
    return replace(model, scale=model.card.scaled(*credit_scale).scale) if credit_scale else model
