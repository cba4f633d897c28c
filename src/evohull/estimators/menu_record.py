"""A menu of rules, to and from its place in the model file."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cache

from msgspec import structs

from evohull.errors import EvohullError
from evohull.estimators.schema import RatesRecord, RuleRecord, RulesRecord
from evohull.roc.rates import Rates
from evohull.rules.conditions import Among, Compare, Condition, tests_in
from evohull.rules.menu import Menu, Score
from evohull.rules.rule import Rule
from evohull.rules.text import one_line
from evohull.table.column import Kind, kind_of
from evohull.table.labels import Label


def record_of(menu: Menu) -> RulesRecord:
    rules = [
        RuleRecord(
            condition=one_line(rule.condition),
            evidence=[RatesRecord(**asdict(rates)) for rates in rule.evidence],
            held_out=RatesRecord(**asdict(rule.held_out)) if rule.held_out else None,
            baseline=rule.condition in menu.baselines,
        )
        for rule in menu.rules
    ]
    return RulesRecord(
        positive=menu.rules[0].positive,
        rules=rules,
        intercept=menu.score.intercept,
        points=[(one_line(condition), points) for condition, points in menu.score.points],
    )


def menu_of(record: RulesRecord, classes: list[Label], kinds: Mapping[str, Kind]) -> Menu:
    if len(classes) != 2 or record.positive not in classes:
        raise EvohullError("A rule model needs two classes, and one must be its positive label.")
    negative = classes[classes[0] == record.positive]

    @cache
    def parse(text: str) -> Condition:
        return _checked(Rule.parse(text).condition, kinds)

    rules = tuple(
        Rule(
            parse(rule.condition),
            record.positive,
            negative,
            tuple(map(_rates, rule.evidence)),
            kinds,
            _rates(rule.held_out) if rule.held_out else None,
        )
        for rule in record.rules
    )
    _check_order(rules)
    score = Score(record.intercept, tuple((parse(text), points) for text, points in record.points))
    return Menu(
        rules, score, tuple(parse(rule.condition) for rule in record.rules if rule.baseline)
    )


def _rates(record: RatesRecord) -> Rates:
    return Rates(**structs.asdict(record))


def _checked(condition: Condition, kinds: Mapping[str, Kind]) -> Condition:
    for test in tests_in(condition):
        if test.column not in kinds:
            raise EvohullError(f"A rule tests {test.column!r}, which is not one of the columns.")
        if isinstance(test, Compare | Among):
            value = test.threshold if isinstance(test, Compare) else test.values[0]
            if not kind_of(value).compares_with(kinds[test.column]):
                raise EvohullError(f"A rule compares column {test.column!r} with {value!r}.")
    return condition


def _check_order(rules: tuple[Rule, ...]) -> None:
    ends = [(rule.condition, {(r.fpr, r.tpr) for r in rule.evidence}) for rule in rules[:2]]
    if ends != [(False, {(0, 0)}), (True, {(1, 1)})]:
        raise EvohullError(
            "The rules must start with NEVER at rates of 0 and ALWAYS at rates of 1."
        )
    sources = {tuple(rates.source for rates in rule.evidence) for rule in rules}
    if len(sources) > 1 or next(iter(sources))[0] != "training rows":
        raise EvohullError("Every rule must have rates from the same rows, training rows first.")
