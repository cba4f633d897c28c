"""The model file's layout. docs/model-file.md describes it for people."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from evohull.limits import MAX_CLASSES, MAX_COLUMNS
from evohull.roc.rates import Source
from evohull.table.column import Kind
from evohull.table.encoding import OneHot, Scaled

VERSION = 1

Label = str | bool | int | float
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[float, Meta(gt=0, le=1e18)]
Points = Annotated[float, Meta(ge=-1e6, le=1e6)]
Place = Annotated[int, Meta(ge=0, le=2**31)]


class Envelope(Struct):
    """What every version has, so that a newer file is told apart from a damaged one."""

    format: Literal["evohull"]
    version: int


class Record(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class ColumnRecord(Record):
    name: str
    kind: Kind
    values: list[str] = []  # of a text column that has only a few


class Origin(Record):
    """How the command line read the training file, so that it reads later files alike."""

    target: str
    weight: str | None = None
    missing: tuple[str, ...] = ()
    rest: str | None = None  # the label that all but the positive one were merged into


class RatesRecord(Record):
    source: Source
    fpr: Share
    tpr: Share
    prevalence: Share
    negatives: Count
    positives: Count
    weighted: bool


class RuleRecord(Record):
    condition: str
    evidence: Annotated[list[RatesRecord], Meta(min_length=1, max_length=3)]
    held_out: RatesRecord | None
    baseline: bool


class RulesRecord(Record, tag="rules", tag_field="kind"):
    positive: Label
    rules: Annotated[list[RuleRecord], Meta(min_length=2, max_length=20_000)]
    intercept: Points
    points: list[tuple[str, Points]]


class NeighboursRecord(Record, tag="knn", tag_field="kind"):
    k: Annotated[int, Meta(ge=1, le=15)]
    rows: Annotated[list[Place], Meta(min_length=1)]


class NetworkRecord(Record, tag="mlp", tag_field="kind"):
    weights: list[list[float]]


class FrontRecord(Record):
    members: Annotated[list[Place], Meta(min_length=1, max_length=255)]
    accuracy: Share
    steady_accuracy: Share


class FeatureRecord(Record, omit_defaults=True):
    scaled: Scaled | None = None
    one_hot: OneHot | None = None


class EnsembleRecord(Record, tag="ensemble", tag_field="kind"):
    encoding: list[FeatureRecord]
    stored_rows: list[list[float]]
    stored_classes: list[Place]
    members: list[NeighboursRecord | NetworkRecord]
    front: Annotated[list[FrontRecord], Meta(min_length=1)]


class ModelFile(Record):
    format: Literal["evohull"]
    version: int
    estimator: Literal["HullClassifier", "CHMOGPClassifier", "MOGAECClassifier"]
    parameters: dict[str, Any]
    classes: Annotated[list[Label], Meta(min_length=2, max_length=MAX_CLASSES)]
    columns: Annotated[list[ColumnRecord], Meta(min_length=1, max_length=MAX_COLUMNS)]
    named_columns: bool
    origin: Origin | None
    model: RulesRecord | EnsembleRecord

    @property
    def kinds(self) -> dict[str, Kind]:
        return {column.name: column.kind for column in self.columns}
