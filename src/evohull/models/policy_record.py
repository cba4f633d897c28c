"""A policy, to and from its place in the model file."""

from dataclasses import replace
from typing import Any

from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.labelled.origin import Origin
from evohull.models.menu_record import checksum, negative_of, rates_of, rates_record
from evohull.models.records import PolicyRecord
from evohull.policies.policy import Policy
from evohull.rules.rule import Rule
from evohull.table.schema import Schema


def policy_record(policy: Policy) -> PolicyRecord:
    return PolicyRecord(
        positive=policy.tiers[0][1].positive,
        text=str(policy),
        checksum=_checksum(str(policy), policy),
        rates=list(map(rates_record, policy.rates)),
        held_out=list(map(rates_record, policy.held_out)),
        budgets=list(map(dict, policy.budgets)),  # type: ignore[arg-type]
        note=policy.note,
    )


def stored_policy(
    record: PolicyRecord, classes: list[Label], schema: Schema, origin: Origin | None
) -> Policy:
    """A policy that was never fitted has no columns in the file, and its text says all."""
    written, negative = Policy.parse(record.text), negative_of(classes, record.positive)
    labels = {"positive": record.positive, "negative": negative, "has_labels": bool(schema)}
    known = written.schema.including(schema.values())
    tiers = [
        (action, replace(rule, **labels, schema=Schema(known.values(), schema.order)))  # type: ignore[arg-type]
        for action, rule in written.tiers
    ]
    rates, held_out = (tuple(map(rates_of, each)) for each in (record.rates, record.held_out))
    budgets: Any = tuple(record.budgets)
    policy = Policy(tiers, written.otherwise, rates, held_out, origin, budgets, record.note)
    if len(budgets) not in (0, len(tiers)):
        raise EvohullError("Its budgets are not those of its tiers.")
    for view in filter(None, (rates, held_out)):
        if len(view) != len(tiers) or len({tuple(each.labelled) for each in view}) > 1:
            raise EvohullError("Every tier must have rates from the same rows.")
    if record.checksum != _checksum(record.text, policy):
        raise EvohullError(
            "The policy was edited, so the rates stored with it are not its own. To change a "
            "policy, export it as text, and edit that."
        )
    return policy


def _checksum(text: str, policy: Policy) -> str:
    return checksum(
        text, Rule(policy.reaches[-1], policy.tiers[0][1].positive, schema=policy.schema)
    )
