"""A rule or a policy in the place of a model. It is one decision, so there is nothing to choose."""

from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self

from evohull.arrays import TableLike
from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.labelled.origin import Origin
from evohull.labelled.rows import LabelledRows
from evohull.policies.policy import Policy
from evohull.roc.choice import Choice
from evohull.rules.inputs import Inputs
from evohull.table.schema import Schema


@dataclass(frozen=True)
class FixedModel:
    fixed: Policy

    @property
    def classes(self) -> list[Label]:
        return sorted(self.fixed.tiers[0][1].classes)

    @property
    def schema(self) -> Schema:
        return self.fixed.schema

    @property
    def origin(self) -> Origin | None:
        return self.fixed.origin

    @property
    def inputs(self) -> Inputs:
        return self.fixed.inputs

    score_inputs = calibration_inputs = inputs

    def narrowed(self, choice: Choice) -> Self:
        choice.refuse(choice.asked, "a policy, whose rules are chosen already")
        return self

    def select(self, choice: Choice) -> Policy:
        return self.narrowed(choice).fixed

    decision = exportable = select

    def tested_on(self, rows: LabelledRows) -> Self:
        return replace(self, fixed=self.fixed.tested_on(rows))

    def summary(self, held_out_first: bool = False) -> dict[str, Any]:
        return self.fixed.summary(held_out_first)

    def describe(self, in_full: bool = True) -> str:
        return self.fixed.describe(in_full)

    def scores(self, X: TableLike) -> NoReturn:
        raise EvohullError("A policy gives no score. The model that it came from does.")

    def calibrated(self, rows: LabelledRows) -> NoReturn:
        raise EvohullError("A policy's rules are chosen already. Calibrate the model it came from.")
