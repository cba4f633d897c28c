"""A policy read from text."""

from functools import cache
from typing import Any

from lark import Lark, v_args

from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.rules.clauses import Clause
from evohull.rules.conditions import Condition, Points
from evohull.rules.parse import GRAMMAR, Builder, parse_with, schema_for
from evohull.rules.rule import Rule

_POLICY = r"""
policy: tier ("ELSE"i tier)* "ELSE"i label clause*
tier: "IF"i either "THEN"i label
    | "IF"i "AT"i "LEAST"i NUMBER _POINTS_THEN label -> cut_off
_POINTS_THEN.1: /points?\s+then\b/i
"""


def parse_policy(text: str) -> tuple[list[tuple[Label, Rule]], Label]:
    """Its tiers, and the action for all other rows."""
    tiers, otherwise, clauses = parse_with(_parser(), text, "policy")
    schema = schema_for([condition for _, condition in tiers], clauses)
    return [(action, Rule(c, schema=schema, has_labels=False)) for action, c in tiers], otherwise


@cache
def _parser() -> Lark:
    return Lark(
        GRAMMAR + _POLICY, start="policy", parser="lalr", lexer="basic", transformer=_Tiers()
    )


@v_args(inline=True)
class _Tiers(Builder):
    def policy(self, *parts: Any) -> tuple[object, ...]:
        clauses = [part for part in parts if isinstance(part, Clause)]
        *written, otherwise = parts[: len(parts) - len(clauses)]
        tiers: list[tuple[Label, Condition]] = []
        for action, given in written:
            above = tiers[-1][1] if tiers else None
            tiers.append(
                (action, self._with_terms(given, above) if isinstance(given, str) else given)
            )
        return tiers, otherwise, clauses

    def tier(self, condition: Condition, action: Label) -> tuple[Label, Condition]:
        return action, condition

    def cut_off(self, k: str, action: Label) -> tuple[Label, str]:
        return action, k

    def _with_terms(self, k: str, above: Condition | None) -> Condition:
        if not isinstance(above, Points):
            raise EvohullError(f"AT LEAST {k} POINTS needs a tier above it that lists the points.")
        return self.points_checklist(k, *zip(above.parts, above.points, strict=True))
