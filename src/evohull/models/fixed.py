"""Rules or a policy in the place of a model. They are one decision, with nothing to choose."""

import re
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn, Self

from evohull.arrays import TableLike
from evohull.cards.card import Card
from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.labelled.origin import Origin
from evohull.labelled.rows import LabelledRows
from evohull.limits import MAX_RULE_DEPTH, MAX_TEXT_BYTES
from evohull.policies.policy import Policy
from evohull.roc.choice import Choice
from evohull.rules.inputs import Inputs
from evohull.rules.rule import Rule
from evohull.rules.rule_files import as_one_rule, bare_syntax, parse_rules, read_text
from evohull.table.schema import Schema

Written = list[Rule] | Policy | Card

_CARD = re.compile(r"^\s*(POINTS|SCORE) FOR |:\s*[-+][0-9.]+\s*(\||$)", re.I | re.M)


def parse_written(text: str) -> Written:
    """Rules, a policy or a card, whichever the text is."""
    syntax = bare_syntax(text)
    for _ in range(MAX_RULE_DEPTH):  # only what is outside all brackets tells
        syntax = re.sub(r"\([^()]*\)", " ? ", syntax)
    if re.search(r"\bELSE\s+IF\b", syntax, re.I):
        return Policy.parse(text)
    return Card.parse(text) if _CARD.search(syntax) else parse_rules(text)


def read_written(path: str | PathLike[str]) -> Written:
    try:
        if Path(path).stat().st_size > MAX_TEXT_BYTES:
            raise EvohullError(f"It is over the {MAX_TEXT_BYTES >> 20} MB limit for such text.")
        return parse_written(read_text(path))
    except EvohullError as error:
        raise EvohullError(
            f"{path} is not an evohull model, and cannot be read as rules. {error}"
        ) from None


@dataclass(frozen=True)
class FixedModel:
    fixed: Policy | Rule

    @classmethod
    def of(cls, written: Written) -> "FixedModel":
        """Several rules flag whatever any of them flags."""
        if isinstance(written, Card):
            raise EvohullError(
                "A written card has no risks or cut-offs yet. Measure it with fit --card first."
            )
        return cls(as_one_rule(written) if isinstance(written, list) else written)

    @property
    def classes(self) -> list[Label]:
        first = self.fixed.tiers[0][1] if isinstance(self.fixed, Policy) else self.fixed
        return sorted(first.classes)

    @property
    def schema(self) -> Schema:
        return self.fixed.schema

    @property
    def origin(self) -> Origin | None:
        return self.fixed.origin if isinstance(self.fixed, Policy) else None

    @property
    def inputs(self) -> Inputs:
        return self.fixed.inputs

    score_inputs = calibration_inputs = inputs

    def narrowed(self, choice: Choice) -> Self:
        choice.refuse(choice.asked, "rules that are chosen already")
        return self

    def select(self, choice: Choice) -> Policy | Rule:
        return self.narrowed(choice).fixed

    decision = exportable = select

    def tested_on(self, rows: LabelledRows) -> Self:
        return replace(self, fixed=self.fixed.tested_on(rows))

    def summary(self, held_out_first: bool = False) -> dict[str, Any]:
        return self.fixed.summary(held_out_first)

    def describe(self, in_full: bool = True) -> str:
        return self.fixed.describe(in_full)

    def scores(self, X: TableLike) -> NoReturn:
        raise EvohullError("Rules that are chosen already give no score. A fitted model does.")

    def calibrated(self, rows: LabelledRows) -> NoReturn:
        raise EvohullError("These rules are chosen already. Calibrate a fitted model.")
