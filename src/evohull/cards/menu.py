"""The menu whose rules are the cut-offs of one card."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, ClassVar, Self, cast

from evohull.arrays import Floats
from evohull.cards.card import Card
from evohull.cards.risks import Risks, risk_at
from evohull.cards.scale import OWN_POINTS, Scale
from evohull.errors import EvohullError, either, option
from evohull.labelled.rows import LabelledRows
from evohull.menus import text as menu_text
from evohull.menus.menu import ROUNDED_UP, Menu, fitted_evidence
from evohull.policies.policy import Policy
from evohull.rules.conditions import Condition, If, Points, Term
from evohull.rules.evaluate import total_points
from evohull.rules.inputs import Inputs
from evohull.rules.rule import Rule
from evohull.table.table import Table

CreditScale = tuple[float, float, float]  # the arguments of `Card.scaled`
# A short table has the cut-offs nearest to these.
_SHOWN_FPRS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)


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
    cheaper: tuple["CardMenu", ...] = ()  # cards that read cheaper columns, from the dearest down
    is_nested: ClassVar[bool] = True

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
        return reduce(Inputs.joined, (menu.inputs for menu in self.cheaper), self.card.inputs)

    @property
    def cost(self) -> float:
        """Of the card's columns."""
        return max(map(self.cost_of, self.rules))

    def within(self, max_tests: int | None = None, max_cost: float | None = None) -> Self:
        """The best card that `max_cost` pays for."""
        menu = self
        if max_cost is not None:
            self._check_cost(max_cost)
            while menu.cheaper and menu.cost > max_cost * ROUNDED_UP:
                cheaper, *rest = menu.cheaper
                menu = cast(Self, replace(cheaper, cheaper=tuple(rest), digest=self.digest))
        if max_tests is not None and max_tests < menu.card.n_tests:
            raise EvohullError(
                f"Every cut-off has the card's {menu.card.n_tests} tests. For a smaller card, give "
                f"{option('max_tests')} to the fit."
            )
        return menu

    def calibrated(self, rows: LabelledRows) -> Self:
        calibrated = super().calibrated(rows)
        return replace(calibrated, cheaper=tuple(menu.calibrated(rows) for menu in self.cheaper))

    def tested_on(self, rows: LabelledRows) -> Self:
        tested = super().tested_on(rows)
        return replace(tested, cheaper=tuple(menu.tested_on(rows) for menu in self.cheaper))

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
        rules = self.hull() if in_full else menu_text.nearest_to(_SHOWN_FPRS, self.hull())
        table = menu_text.rates_table(self, rules, {"flags": list(map(self.flagged, rules))})
        blocks = [str(self.card), menu_text.heading("Cut-offs", self), table]
        if n_more := len(self.hull()) - len(rules):
            blocks.append(f"The hull has {n_more} more, which {either('rules_', 'show')} lists.")
        if self.column_costs:
            costs = ", ".join(f"{menu.cost:g}" for menu in self.cheaper)
            others = f" With {option('max_cost')}, there are cards for {costs}." * bool(costs)
            blocks.append(f"The card's columns cost {self.cost:g}.{others}")
        return "\n\n".join(blocks)

    def cut_offs_text(self, decision: Rule | Policy) -> str:
        """The card on its scale, and the totals that the decision acts on."""
        if isinstance(decision, Rule):
            return f"{self.card}\n\nThe cut-off flags {self.flagged(decision)}."
        tiers = ", then ".join(f"{action} at {self.flagged(r)}" for action, r in decision.tiers)
        return f"{self.card}\n\nThe cut-offs are {tiers}."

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
