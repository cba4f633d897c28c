"""The rows of one fit of a rule learner, and the menu that is made from what it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evohull.fitting.tuning import OVERLAP_ROWS
from evohull.labelled.digest import digest_of
from evohull.labelled.labels import Label
from evohull.labelled.rows import LabelledRows
from evohull.labelled.sample import Sample
from evohull.menus.menu import Menu
from evohull.menus.overlaps import Overlaps
from evohull.menus.score import Score, ScoreBands, Scoring
from evohull.roc.rates import Rates, Source
from evohull.rules.conditions import Condition
from evohull.rules.profiles import profiled
from evohull.rules.rule import Rule
from evohull.table.schema import Schema


@dataclass(frozen=True)
class Training:
    rows: LabelledRows
    sample: Sample
    schema: Schema
    negative: Label
    positive: Label

    column_costs: Mapping[str, float] = field(default_factory=dict)

    def menu(
        self,
        evidence: Mapping[Condition, Sequence[Rates]],
        score: Scoring | None = None,
        baselines: tuple[Condition, ...] = (),
        kind: type[Menu] = Menu,
        kept: tuple[Rule, ...] = (),
    ) -> Menu:
        """Without a `score`, each stretch of the hull gets its own odds."""
        sample = self.sample.in_given_order
        schema = profiled(self.schema, evidence, sample.table, sample.cases)
        rules = [
            Rule(condition, self.positive, self.negative, tuple(rates), schema)
            for condition, rates in evidence.items()
        ]
        rules.sort(key=lambda rule: rule.n_tests)
        score, overlaps, bands = score or Score.of_hull(rules), None, None
        if not kind.is_nested:  # a card's cut-offs say both of these themselves
            conditions = [rule.condition for rule in rules]
            prior_rows = OVERLAP_ROWS * (rules[0].rates.source is Source.ESTIMATE)
            outcomes = sample.outcomes(Source.TRAINING)
            overlaps = Overlaps.of(conditions, sample.table, outcomes, prior_rows)
            bands = ScoreBands.of(score.probability(sample.table), sample.cases)
        return kind(
            kept=kept,
            column_costs=self.column_costs,
            overlaps=overlaps,
            negative=self.negative,
            positive=self.positive,
            schema=schema,
            rules=tuple(rules),
            score=score,
            bands=bands,
            baselines=baselines,
            origin=self.rows.origin,
            digest=digest_of(self.rows, self.sample.table.names, self.negative, self.positive),
        )
