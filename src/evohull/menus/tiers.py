"""A policy from a menu. Each tier's budget counts what the tiers above it flag."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from evohull.arrays import Floats
from evohull.errors import EvohullError, option, suggestion
from evohull.labelled.labels import Label
from evohull.policies.policy import Policy
from evohull.roc.choice import Choice, Goal
from evohull.roc.rates import Rates, beyond
from evohull.rules.rule import Rule

if TYPE_CHECKING:
    from evohull.menus.menu import Menu

TIER_SETTINGS = (*(field.name for field in fields(Goal)), "max_tests", "max_cost", "confidence")


def tier_choice(action: Label, settings: Any) -> Choice:
    """`settings` are as the user gave them."""
    if isinstance(settings, Choice):
        return settings
    if not isinstance(settings, Mapping):
        raise EvohullError(f"Give tier {action!r} its budgets, as in {{'max_alert_rate': 0.1}}.")
    if unknown := settings.keys() - {*TIER_SETTINGS, "rule"}:
        name = min(unknown, key=str)
        hint = suggestion(str(name), TIER_SETTINGS)
        raise EvohullError(f"Tier {action!r} cannot be chosen by {name!r}. {hint}")
    return Choice(**settings)


def policy_of(menu: "Menu", choice: Choice) -> Policy:
    """What `choice` asks besides its tiers, such as a prevalence, holds for each of them."""
    shared = {name: getattr(choice, name) for name in choice.asked - {"tiers", "otherwise"}}
    if not choice.tiers:
        raise EvohullError(f"A policy needs at least one tier, from {option('tiers')}.")
    if misplaced := shared.keys() - {"prevalence", "confidence", "max_tests", "max_cost"}:
        raise EvohullError(f"With tiers, {option(min(misplaced))} belongs in a tier.")
    if menu.is_nested:  # every tier must be a cut-off of the one card
        menu = menu.within(max_cost=shared.pop("max_cost", None))
        if any(own.max_cost is not None for own in choice.tiers.values()):
            raise EvohullError(f"Tiers share one card, so give {option('max_cost')} for them all.")
    rules: list[Rule] = []
    reach: list[Rates] = []
    for action, own in choice.tiers.items():
        asked = replace(own, **{k: v for k, v in shared.items() if k not in own.asked})
        try:
            rule, rates = _next_tier(menu, asked, rules, reach[-1] if reach else None)
        except EvohullError as error:
            counted = ", which takes in the kept rules" * bool(menu.kept)
            counted = ", counting those above it" if rules else counted
            raise EvohullError(f"In tier {action!r}{counted}: {error}") from None
        _warn_if_idle(action, beyond(rates, reach[-1]) if reach else rates)
        rules.append(rule)
        reach.append(rates)
    budgets = tuple(own.goal.budgets if own.has_budget else {} for own in choice.tiers.values())
    notes = []
    if choice.prevalence is not None:
        reach = list(map(Goal(cost_fn=1, prevalence=choice.prevalence).in_use, reach))
        notes.append(f"Shares and precision are for a prevalence of {100 * choice.prevalence:g}%.")
    if len(rules) > 2 and not menu.is_nested:
        notes.append(
            "From the third tier on, these are cautious bounds. To measure them, evaluate."
        )
    # The first tier takes all that the kept rules flag, so the others need not repeat them.
    written = [rules[0], *(rule.added for rule in rules[1:])]
    return Policy(
        zip(choice.tiers, written, strict=True),
        "pass" if choice.otherwise is None else choice.otherwise,
        tuple(reach),
        _held_out(menu, rules),
        menu.origin,
        budgets,
        " ".join(notes),
    )


def _warn_if_idle(action: Label, own: Rates) -> None:
    by_case = own.by_case or own
    if own.shares.max() < 1e-11:
        warnings.warn(f"Tier {action!r} gets no rows. Loosen its budget.", stacklevel=5)
    elif by_case.tpr < by_case.fpr:
        message = f"The cases of tier {action!r} are less often positive than cases in general."
        warnings.warn(message, stacklevel=5)


def _next_tier(
    menu: "Menu", choice: Choice, above: Sequence[Rule], reach: Rates | None
) -> tuple[Rule, Rates]:
    """The tier's rule, and the rates of all that it and those `above` flag."""
    if reach is None:
        rule = menu.chosen(choice)
        return rule, rule.rates
    if choice.confidence and not menu.is_nested:
        raise EvohullError(
            "Separate rules carry a guarantee only in the first tier. A card's cut-offs do in all."
        )

    def joined(rule: Rule) -> Rates:
        return _joined(menu, rule, above, reach, choice.max_alert_rate is not None)

    if choice.rule is not None:
        rule = menu.chosen(choice)
        return rule, joined(rule)
    within = menu.narrowed(choice)
    offers = [replace(r, evidence=(*r.evidence[:-1], joined(r))) for r in within.rules]
    best = replace(within, rules=tuple(offers)).choose(choice.goal, choice.confidence)
    return within.rules[offers.index(best)], best.rates


def _joined(
    menu: "Menu", rule: Rule, above: Sequence[Rule], reach: Rates, limits_alerts: bool
) -> Rates:
    """Overlaps of pairs settle the rates of two tiers. Of more, they give the safer bound."""
    if menu.is_nested:
        return rule.rates.at(*np.maximum(rule.rates.shares, reach.shares).tolist())
    own, others = rule.rates.shares, np.array([other.rates.shares for other in above])
    common: Floats = np.minimum(own, others) * [menu.overlap(rule, other) for other in above]
    outside = others - common
    most = np.minimum(own + outside.sum(axis=0), reach.shares + own - common.max(axis=0))
    least = np.maximum(own + outside.max(axis=0), reach.shares + own - common.sum(axis=0))
    is_recall = np.arange(len(own)) % 2 == 1
    shares = np.where(is_recall & (not limits_alerts), least, most)
    return rule.rates.at(*np.maximum(shares, reach.shares).round(12).tolist())


def _held_out(menu: "Menu", rules: Sequence[Rule]) -> tuple[Rates, ...]:
    """Known where each tier takes in those above it, or there is only one."""
    held_out = [rule.held_out for rule in rules if rule.held_out]
    if len(rules) > 1 and not menu.is_nested:
        return ()
    return tuple(
        max(held_out[: n + 1], key=lambda rates: rates.alert_rate) for n in range(len(held_out))
    )
