"""A menu of rules, to and from its place in the model file."""

import hashlib
import json
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import compress

from msgspec import structs

from evohull.errors import EvohullError
from evohull.labelled.digest import RowDigest
from evohull.labelled.labels import Label
from evohull.labelled.origin import Origin
from evohull.menus.menu import Menu
from evohull.menus.overlaps import Overlaps
from evohull.menus.score import Score, ScoreBands
from evohull.models.records import BandsRecord, DigestRecord, RatesRecord, RuleRecord, RulesRecord
from evohull.roc.rates import Rates, Source
from evohull.rules.conditions import Condition, added_to, tests_in
from evohull.rules.inputs import Inputs
from evohull.rules.rule import Rule, as_written
from evohull.rules.text import one_line
from evohull.table.schema import Schema


def record_of(menu: Menu) -> RulesRecord:
    assert isinstance(menu.score, Score)
    kept = list(map(as_written, menu.kept))
    return RulesRecord(
        positive=menu.positive,
        rules=[_rule_record(rule, kept, rule.condition in menu.baselines) for rule in menu.rules],
        intercept=menu.score.intercept,
        points=[(one_line(condition), points) for condition, points in menu.score.points],
        digest=DigestRecord(**asdict(menu.digest)) if menu.digest else None,
        kept=kept,
        column_costs=dict(menu.column_costs),
        overlaps=menu.overlaps.to_bytes() if menu.overlaps else b"",
        bands=BandsRecord(**menu.bands._asdict()) if menu.bands else None,
    )


def menu_of(
    record: RulesRecord, classes: list[Label], schema: Schema, origin: Origin | None
) -> Menu:
    negative = negative_of(classes, record.positive)
    kept = tuple(
        Rule(
            rule.condition,
            record.positive,
            negative,
            schema=schema,
            has_labels=False,
            name=rule.name,
        )
        for rule in map(Rule.parse, record.kept)
    )

    def rule_of(stored: RuleRecord) -> Rule:
        evidence = tuple(map(rates_of, stored.evidence))
        held_out = rates_of(stored.held_out) if stored.held_out else None
        condition = added_to([rule.condition for rule in kept], parsed(stored.condition))
        rule = Rule(condition, record.positive, negative, evidence, schema, held_out)
        check_columns(rule.condition, schema)
        if stored.checksum != checksum("\n".join([*record.kept, stored.condition]), rule):
            raise EvohullError(
                f"The rule {stored.condition[:60]!r}, or how its columns are read, was edited, so "
                "the rates stored with it are not its own. To measure a rule of your own, fit "
                "with it as a starting rule."
            )
        return rule

    rules = tuple(map(rule_of, record.rules))
    check_evidence(rules, added_to([rule.condition for rule in kept], False))
    conditions = [rule.condition for rule in rules]
    score = Score(record.intercept, tuple((parsed(text), points) for text, points in record.points))
    for condition, _ in score.points:
        check_columns(condition, schema)
    return Menu(
        negative=negative,
        positive=record.positive,
        schema=schema,
        rules=rules,
        score=score,
        baselines=tuple(compress(conditions, (rule.baseline for rule in record.rules))),
        origin=origin,
        digest=digest_of(record.digest, schema),
        kept=kept,
        column_costs=record.column_costs,
        overlaps=Overlaps.from_bytes(record.overlaps, conditions, len(rules[0].rates.shares)),
        bands=_bands_of(record.bands) if record.bands else None,
    )


def _bands_of(record: BandsRecord) -> ScoreBands:
    if len(record.shares) != len(record.edges) + 1 or list(record.edges) != sorted(record.edges):
        raise EvohullError("Its score's bands must rise, and each have a share.")
    return ScoreBands(**structs.asdict(record))


def negative_of(classes: list[Label], positive: Label) -> Label:
    if len(classes) != 2 or positive not in classes:
        raise EvohullError("A rule model needs two classes, and one must be its positive label.")
    [negative] = set(classes) - {positive}
    return negative


def digest_of(record: DigestRecord | None, schema: Schema) -> RowDigest | None:
    if record and not set(record.columns) <= set(schema):
        raise EvohullError("Its digest is of columns that it does not have.")
    return RowDigest(**structs.asdict(record)) if record else None


def checksum(text: str, rule: Rule) -> str:
    """Of all that decides which rows the rule flags. It shows an edit, and is no signature."""
    formats = [
        (form.missing, form.unit, form.decimal, form.pattern, form.last_year, form.verbatim)
        for form in (field.format for field in rule.inputs.fields.values())
    ]
    content = json.dumps([text, str(rule.positive).removesuffix(".0"), formats])
    return hashlib.sha256(content.encode()).hexdigest()[:12]


@lru_cache(maxsize=1024)  # the score repeats many of the rules
def parsed(text: str) -> Condition:
    return Rule.parse(text).condition


def _rule_record(rule: Rule, kept: list[str], is_baseline: bool) -> RuleRecord:
    text = one_line(rule.added.condition)
    return RuleRecord(
        condition=text,
        evidence=list(map(rates_record, rule.evidence)),
        held_out=rates_record(rule.held_out) if rule.held_out else None,
        baseline=is_baseline,
        checksum=checksum("\n".join([*kept, text]), rule),
    )


def rates_record(rates: Rates) -> RatesRecord:
    by_case = rates_record(rates.by_case) if rates.by_case else None
    return structs.replace(RatesRecord(**vars(rates)), by_case=by_case)


def rates_of(record: RatesRecord) -> Rates:
    by_case = rates_of(structs.replace(record.by_case, by_case=None)) if record.by_case else None
    return replace(Rates(**structs.asdict(record)), by_case=by_case)


def check_columns(condition: Condition, schema: Schema) -> None:
    for test in tests_in(condition):
        if test.column not in schema:
            raise EvohullError(f"A rule tests {test.column!r}, which is not one of the columns.")
    Inputs.of([condition], schema)  # which refuses a value of the wrong kind


def check_evidence(rules: tuple[Rule, ...], floor: Condition = False) -> None:
    """`floor` is the condition that flags least."""
    known = {rule.condition: {(e.fpr, e.tpr) for e in rule.evidence} for rule in rules}
    if floor not in known or known.get(True) != {(1, 1)} or known.get(False, {(0, 0)}) != {(0, 0)}:
        raise EvohullError("The rules must include NEVER at rates of 0 and ALWAYS at rates of 1.")
    sources = {
        tuple(
            label for rates in (*rule.evidence, rule.held_out) if rates for label in rates.labelled
        )
        for rule in rules
    }
    if len(sources) > 1 or rules[0].evidence[0].source is not Source.TRAINING:
        raise EvohullError("Every rule must have rates from the same rows, training rows first.")
