"""What the command line, the model file and streaming prediction need of any model.

A `Menu` and an `Ensemble` are models. A `Rule`, a `Policy` and an `Ensemble` are decisions.
"""

from collections.abc import Sequence
from typing import Any, Protocol, Self

from evohull.arrays import AnyArray, Floats, TableLike
from evohull.labelled.labels import Label
from evohull.labelled.origin import Origin
from evohull.labelled.rows import LabelledRows
from evohull.roc.choice import Choice
from evohull.rules.inputs import Inputs
from evohull.table.schema import Schema


class Measurable(Protocol):
    """A model, or a part of one, that can be measured on labelled rows and shown."""

    @property
    def inputs(self) -> Inputs:
        """The columns that it reads."""

    @property
    def classes(self) -> Sequence[Label]: ...

    def tested_on(self, rows: LabelledRows) -> Self:
        """A copy that also holds its results on these rows."""

    def summary(self, held_out_first: bool = False) -> dict[str, Any]:
        """As plain values."""

    def describe(self, in_full: bool = True) -> str:
        """As text."""


class Decision(Measurable, Protocol):
    """One way of labelling rows. What it cannot do, it refuses with an `EvohullError`."""

    def predict(self, X: TableLike) -> AnyArray: ...

    def explain(self, X: TableLike) -> list[list[str]]: ...


class Exportable(Protocol):
    """A decision in the rule language: a rule, a policy, or the vote of some trees."""

    def to_sql(self, dialect: str = ...) -> str: ...

    def to_python(self, name: str = ...) -> str: ...

    def summary(self) -> dict[str, Any]: ...


class Model(Measurable, Protocol):
    """All the decisions that one fit offers. What it cannot do, it refuses likewise."""

    @property
    def schema(self) -> Schema: ...

    @property
    def origin(self) -> Origin | None: ...

    @property
    def score_inputs(self) -> Inputs: ...

    @property
    def calibration_inputs(self) -> Inputs: ...

    def scores(self, X: TableLike) -> Floats:
        """Each row's probability of the positive class, or of the predicted one."""

    def narrowed(self, choice: Choice) -> Self:
        """The model without what is too large for `choice`."""

    def select(self, choice: Choice) -> Measurable:
        """The part of the model that `choice` asks for, which may be all of it."""

    def decision(self, choice: Choice) -> Decision:
        """Like `select`, but where that leaves several decisions, the one that errs least."""

    def exportable(self, choice: Choice) -> Exportable:
        """That decision in the rule language, to print or export."""

    def calibrated(self, rows: LabelledRows) -> Self:
        """A copy that chooses by its results on these rows."""
