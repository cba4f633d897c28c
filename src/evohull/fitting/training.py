"""The rows of one fit of a rule learner, and the menu that is made from what it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evohull.labelled.digest import digest_of
from evohull.labelled.labels import Label
from evohull.labelled.rows import LabelledRows
from evohull.labelled.sample import Sample
from evohull.roc.rates import Rates
from evohull.rules.conditions import Condition
from evohull.rules.menu import Menu
from evohull.rules.rule import Rule
from evohull.rules.score import Score, Scoring
from evohull.table.schema import Schema


@dataclass(frozen=True)
class Training:
    rows: LabelledRows
    sample: Sample
    schema: Schema
    negative: Label
    positive: Label

    def menu(
        self,
        evidence: Mapping[Condition, Sequence[Rates]],
        score: Scoring | None = None,
        baselines: tuple[Condition, ...] = (),
        kind: type[Menu] = Menu,
    ) -> Menu:
        """Without a `score`, each stretch of the hull gets its own odds."""
        rules = [
            Rule(condition, self.positive, self.negative, tuple(rates), self.schema)
            for condition, rates in evidence.items()
        ]
        rules.sort(key=lambda rule: rule.n_tests)
        return kind(
            negative=self.negative,
            positive=self.positive,
            schema=self.schema,
            rules=tuple(rules),
            score=score or Score.of_hull(rules),
            baselines=baselines,
            origin=self.rows.origin,
            digest=digest_of(self.rows, self.sample.table.names, self.negative, self.positive),
        )
