"""Whatever can be evaluated, in one form: named rules, or an ensemble's votes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.cards.card import Card
from evohull.cards.menu import CardMenu
from evohull.cards.risks import class_shares
from evohull.errors import EvohullError, either
from evohull.labelled.labels import Label
from evohull.labelled.origin import Origin
from evohull.menus.menu import Menu
from evohull.menus.score import ScoreBands
from evohull.models.file import is_model_file, open_model
from evohull.models.fixed import FixedModel, parse_written, read_written
from evohull.policies.policy import Policy
from evohull.roc.choice import Choice
from evohull.rules.conditions import all_of, any_of, negate, points_of_at_least
from evohull.rules.inputs import Inputs
from evohull.rules.rule import Rule, as_written
from evohull.rules.rule_files import as_one_rule, flagging, joint_schema, listed_rules
from evohull.table.table import Table

ANY_RULE = "any rule"
_MOST_CUT_OFFS = 200  # of a written card, which has no hull to pick them by


class Scorer(NamedTuple):
    inputs: Inputs
    probability: Callable[[Table], Floats]
    bands: ScoreBands | None  # None for a model that was saved without them
    is_card: bool = False


class Votes(NamedTuple):
    inputs: Inputs
    by_size: Callable[[Table], dict[int, Ints]]  # class numbers. The last ensemble is the one used


@dataclass(frozen=True, kw_only=True)
class Subject:
    kind: Literal["rule", "rules", "policy", "menu", "card", "ensemble"]
    text: str
    classes: Sequence[Label]  # of rules: the negative label, then the positive one
    is_fitted: bool = True  # if not, the data may have other labels
    rules: Mapping[str, Rule] = field(default_factory=dict)
    whole: str | None = None  # the one among `rules` that flags all that the subject does
    scorer: Scorer | None = None
    votes: Votes | None = None
    origin: Origin | None = None
    budgets: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by rule
    actions: Sequence[str] = ()  # those of `rules` that are a policy's own
    current_actions: Mapping[str, Rule] = field(default_factory=dict)  # of a policy to compare with
    card: Card | None = None
    decision: Rule | Policy | None = None
    others: Mapping[str, Rule] = field(default_factory=dict)  # measured for a report, not listed
    features: Callable[[Any], Any] | None = None  # for a model of other models: what it reads

    @property
    def measured(self) -> dict[str, Rule]:
        return {**self.rules, **self.others}

    @property
    def passing(self) -> str | None:
        """The action of a policy that flags nothing."""
        return str(self.decision.otherwise) if isinstance(self.decision, Policy) else None

    @cached_property
    def inputs(self) -> Inputs:
        if self.votes:
            return self.votes.inputs
        rules = list(self.measured.values())
        return Inputs.of((rule.condition for rule in rules), joint_schema(rules))


def subject_of(given: Any, choice: Choice) -> Subject:
    """`choice` picks from a model."""
    if hasattr(given, "_as_subject"):
        return cast(Subject, given._as_subject(choice))
    given = _opened(given)
    if isinstance(given, Menu):
        return _of_model(given, choice)
    if hasattr(given, "votes_by_size"):
        ensemble = given.narrowed(choice)
        votes, text = Votes(ensemble.inputs, ensemble.votes_by_size), ensemble.heading
        return Subject(
            kind="ensemble", text=text, classes=given.classes, votes=votes, origin=given.origin
        )
    if isinstance(given, Card):
        choice.refuse(choice.asked, f"a card alone. Make a model of it with {how_to_fit_a_card()}")
    choice.refuse(choice.asked, "rules that are chosen already")
    match given:
        case Subject():
            return given
        case Rule():
            return _of_rule(given, given.name or "rule")
        case Policy():
            return _of_policy(given)
        case Card():
            return _of_card(given)
        case list() | tuple() if given and all(isinstance(r, Rule | str) for r in given):
            rules = listed_rules(given)
            return _of_list(rules) if len(rules) > 1 else subject_of(rules[0], choice)
    raise EvohullError(
        f"Cannot evaluate {given!r:.60}. Give a fitted model, a rule, a list of rules, a card, a "
        "policy, or the path of a file that holds one."
    )


def current_of(given: Any, choice: Choice) -> Subject:
    """What a subject is compared with. From a model, the subject's budgets and costs pick."""
    given = given if hasattr(given, "_as_subject") else _opened(given)
    whole = subject_of(given, Choice())
    return subject_of(given, choice) if whole.kind == "menu" and choice.rule is None else whole


def how_to_fit_a_card() -> str:
    return either("ScorecardClassifier(card=...)", "fit --card")


def _of_menu(menu: Menu, rules: Mapping[str, Rule]) -> Subject:
    card = menu.card if isinstance(menu, CardMenu) else None
    scorer = (
        _card_scorer(card)
        if card
        else Scorer(menu.score_inputs, menu.score.probability, menu.bands)
    )
    return Subject(
        kind="menu",
        text=str(card or f"The rules that flag {menu.positive!r}, from the strictest."),
        classes=(menu.negative, menu.positive),
        rules=rules,
        scorer=scorer,
        origin=menu.origin,
        card=card,
    )


def _opened(given: Any) -> Any:
    is_path = isinstance(given, str) and (isfile(given) or given.endswith((".json", ".txt")))  # noqa: PTH113
    if is_path or isinstance(given, PathLike):
        given = open_model(given).model if is_model_file(Path(given)) else read_written(given)
    elif isinstance(given, str):
        return parse_written(given)
    elif hasattr(type(given), "model_"):
        return given.model_
    return given.fixed if isinstance(given, FixedModel) else given


def _of_model(menu: Menu, choice: Choice) -> Subject:
    selected, menu = menu.select(choice), menu.narrowed(choice)
    names = {
        rule.condition: f"rule {menu.numbers[rule.condition]}"
        + (f": {menu.flagged(rule)}" if isinstance(menu, CardMenu) else "")
        for rule in menu.rules
    }
    whole = _of_menu(menu, {names[rule.condition]: rule for rule in menu.hull()})
    if isinstance(selected, Menu):
        return whole
    if isinstance(selected, Rule):
        budgets = {"rule": choice.goal.budgets} if choice.has_budget else {}
        subject = replace(_of_rule(selected, "rule"), budgets=budgets)
    else:
        subject = _of_policy(selected)
    return replace(subject, scorer=whole.scorer, origin=menu.origin)


def _of_rule(rule: Rule, name: str) -> Subject:
    return Subject(
        kind="rule",
        text=as_written(rule),
        classes=rule.classes,
        is_fitted=bool(rule.evidence),
        rules={name: rule},
        whole=name,
        decision=rule,
    )


def _of_list(rules: list[Rule]) -> Subject:
    whole, named = as_one_rule(rules), dict[str, Rule]()
    for number, rule in enumerate(rules, 1):
        is_taken = not rule.name or rule.name in (*named, ANY_RULE)
        name = f"{rule.name or 'rule'} {number}" if is_taken else rule.name
        named[name] = replace(flagging(rule, whole.positive, whole.negative), has_labels=False)
    return replace(
        _of_rule(whole, ANY_RULE),
        kind="rules",
        text="\n".join(f"{name}: {as_written(replace(r, name=''))}" for name, r in named.items()),
        is_fitted=any(rule.evidence for rule in rules),
        rules={**named, ANY_RULE: whole},
    )


def _of_policy(policy: Policy) -> Subject:
    """Each action's own rows; and each tier's with those above it, as its budget counts them."""
    blank = replace(policy.tiers[0][1], schema=policy.schema, evidence=(), kept=None)
    rules: dict[str, Rule] = {}
    for action, condition, above in zip(
        policy.actions, [*policy.conditions, True], [False, *policy.reaches], strict=True
    ):
        earlier = rules[str(action)].condition if str(action) in rules else False
        rules[str(action)] = replace(
            blank, condition=any_of(earlier, all_of(condition, negate(above)))
        )
    actions, budgets = list(rules), {}
    for place, reach in enumerate(policy.reaches):
        name = " + ".join(map(str, policy.actions[: place + 1]))
        if name in rules and rules[name].condition != reach:  # the action comes again further down
            name += ", first tier"
        rules[name] = replace(blank, condition=reach, evidence=policy.rates[place : place + 1])
        if policy.budgets and policy.budgets[place]:
            budgets[name] = policy.budgets[place]
    if policy.otherwise in policy.actions[:-1]:  # a tier lets rows through, and so flags none
        name, passed = f"not {policy.otherwise}", rules[str(policy.otherwise)]
        rules[name] = replace(blank, condition=negate(passed.condition))
    return Subject(
        kind="policy",
        text=str(policy),
        classes=blank.classes,
        is_fitted=bool(policy.rates),
        rules=rules,
        whole=name,
        actions=actions,
        budgets=budgets,
        origin=policy.origin,
        decision=policy,
    )


def _of_card(card: Card) -> Subject:
    totals = card.risks.scores if card.risks else _possible_totals(card)
    sign = ">=" if card.scale.unit > 0 else "<="
    rules = {
        f"{sign} {card.scale.of_total(total):.10g}": Rule(
            points_of_at_least(total, card.terms), card.positive, card.negative, schema=card.schema
        )
        for total in reversed(totals[:: 1 + len(totals) // _MOST_CUT_OFFS])
    }
    return Subject(
        kind="card",
        text=str(card),
        classes=(card.negative, card.positive),
        is_fitted=card.risks is not None,
        rules=rules,
        scorer=_card_scorer(card),
        card=card,
    )


def _possible_totals(card: Card) -> list[int]:
    bands, others = card.layout
    choices = [{band.points for band in own} for own in bands.values()]
    totals = {0}
    for points in (*choices, *({0, each} for _, each in others)):
        totals = set(map(sum, product(totals, points)))
        totals = set(sorted(totals)[:: 1 + len(totals) // (100 * _MOST_CUT_OFFS)])
    return sorted(totals)


def _card_scorer(card: Card) -> Scorer | None:
    if (risks := card.risks) is None:
        return None
    by_case = [rates.by_case or rates for rates in risks.training]
    cases = class_shares(by_case).sum(axis=1) * (by_case[0].negatives + by_case[0].positives)
    bands = ScoreBands.of(risks.at(np.array(risks.scores)), cases)
    return Scorer(card.inputs, card.risk, bands, is_card=True)
