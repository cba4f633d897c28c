"""A card and its cut-offs, to and from their place in the model file."""

from dataclasses import asdict

from evohull.cards.menu import CardMenu, CardScore
from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.labelled.origin import Origin
from evohull.models.menu_record import (
    check_columns,
    check_evidence,
    checksum,
    digest_of,
    negative_of,
    parsed,
    rates_of,
    rates_record,
)
from evohull.models.records import CardRecord, CutOffRecord, DigestRecord
from evohull.rules.conditions import Points, Term, points_of_at_least
from evohull.rules.rule import Rule
from evohull.rules.text import one_line
from evohull.table.schema import Schema


def card_record(menu: CardMenu) -> CardRecord:
    cut_offs = [
        CutOffRecord(
            points=None if rule.condition is False else menu.cut_off(rule),
            evidence=list(map(rates_record, rule.evidence)),
            held_out=rates_record(rule.held_out) if rule.held_out else None,
        )
        for rule in menu.rules
    ]
    return CardRecord(
        positive=menu.positive,
        terms=[(one_line(part), points) for part, points in menu.score.terms],
        checksum=_checksum(menu.score.terms, cut_offs, menu.positive, menu.schema),
        intercept=menu.score.intercept,
        slope=menu.score.slope,
        cut_offs=cut_offs,
        digest=DigestRecord(**asdict(menu.digest)) if menu.digest else None,
        column_costs=dict(menu.column_costs),
        cheaper=list(map(card_record, menu.cheaper)),
    )


def card_menu_of(
    record: CardRecord, classes: list[Label], schema: Schema, origin: Origin | None
) -> CardMenu:
    negative = negative_of(classes, record.positive)
    terms = tuple((parsed(text), points) for text, points in record.terms)
    for part, _ in terms:
        check_columns(part, schema)
    if record.checksum != _checksum(terms, record.cut_offs, record.positive, schema):
        raise EvohullError(
            "The card, or how its columns are read, was edited, so the rates stored with it are "
            "not its own. To change a card, export it as text, edit that, and fit with it."
        )
    lowest = min((c.points for c in record.cut_offs if c.points is not None), default=0)
    rules = tuple(
        Rule(
            c.points is not None and (c.points == lowest or points_of_at_least(c.points, terms)),
            record.positive,
            negative,
            tuple(map(rates_of, c.evidence)),
            schema,
            rates_of(c.held_out) if c.held_out else None,
        )
        for c in record.cut_offs
    )
    check_evidence(rules)
    return CardMenu(
        negative=negative,
        positive=record.positive,
        schema=schema,
        rules=rules,
        score=CardScore(terms, record.intercept, record.slope, lowest),
        origin=origin,
        digest=digest_of(record.digest, schema),
        column_costs=record.column_costs,
        cheaper=tuple(card_menu_of(each, classes, schema, origin) for each in record.cheaper),
    )


def _checksum(
    terms: tuple[Term, ...], cut_offs: list[CutOffRecord], positive: Label, schema: Schema
) -> str:
    whole = Points(0, tuple(part for part, _ in terms), tuple(points for _, points in terms))
    text = f"{one_line(whole)} {[cut_off.points for cut_off in cut_offs]}"
    return checksum(text, Rule(whole, positive, schema=schema))
