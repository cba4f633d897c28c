"""A saved model, and the part of it that the choosing options ask for."""

from dataclasses import asdict, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from evohull.cli.inputs import read_labelled
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import note
from evohull.errors import EvohullError
from evohull.estimators.model_file import SavedModel
from evohull.roc.choice import Goal, best_point
from evohull.rules.rule import Rule


class Chosen:
    def __init__(
        self, path: Path, choosing: Choosing, reading: Reading, target: str | None = None
    ) -> None:
        self._saved, self._choosing = SavedModel(path), choosing
        self.record, self.menu = self._saved.record, self._saved.menu
        given = {name for name, value in asdict(choosing).items() if value is not None}
        if misplaced := given & {"max_members"} if self.menu else given - {"max_members"}:
            kind = "rules" if self.menu else "an ensemble"
            raise EvohullError(
                f"--{min(misplaced).replace('_', '-')} does not apply: {path} holds {kind}."
            )
        self._goal = {f.name: getattr(choosing, f.name) for f in fields(Goal) if f.name in given}
        self.names_a_rule = bool(given - {"max_tests", "calibrate", "max_members"})
        if self.menu and choosing.calibrate:
            rows = read_labelled(choosing.calibrate, reading, self.record, self.menu.rules, target)
            self.menu = self.menu.calibrate(*rows)

    @cached_property
    def estimator(self) -> Any:
        model, most = self._saved.estimator(), self._choosing.max_members
        if self.menu:
            model.menu_ = self.menu
        return model if most is None else model.choose(max_members=most)

    @cached_property
    def rule(self) -> Rule:
        choosing, menu = self._choosing, self.menu
        if menu is None:
            raise EvohullError("This model is an ensemble, which has no rule. Use `predict`.")
        if choosing.rule is None and self.names_a_rule:
            rule = menu.choose(
                Goal(**self._goal), choosing.max_tests, choosing.confidence, choosing.mix_on
            )
            if choosing.confidence:
                note(f"{Goal(**self._goal)} is guaranteed with confidence {choosing.confidence:g}.")
            return rule
        rules = menu.hull(choosing.max_tests)
        if choosing.rule is None:
            place = best_point([rule.rates for rule in rules], Goal(cost_fp=1, cost_fn=1))
            note(f"No budget or cost was given, so this is rule {place + 1}, which errs least.")
            return rules[place]
        if self._goal or choosing.confidence or choosing.mix_on or choosing.rule > len(rules):
            raise EvohullError(
                f"--rule takes a number from 1 to {len(rules)}, and no budget or cost."
            )
        return rules[choosing.rule - 1]
