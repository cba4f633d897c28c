"""The model file's layout. docs/model-file.md describes it for people.

A rule is stored as text, so the rule language can grow without a new layout, and `model` is a
union that is tagged by `kind`, so another kind of model is one more member of it.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from evohull.labelled.digest import N_BUCKETS
from evohull.labelled.origin import FileLayout
from evohull.limits import MAX_CLASSES, MAX_COLUMNS, MAX_POINTS
from evohull.roc.rates import Source
from evohull.table.encoding import OneHot, Scaled
from evohull.table.kinds import Kind

VERSION = 2

Label = str | bool | int | float
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[float, Meta(gt=0, le=1e18)]
LogOdds = Annotated[float, Meta(ge=-1e6, le=1e6)]
Cost = Annotated[float, Meta(ge=0, le=1e300)]
Floor = Annotated[float, Meta(ge=0.001, le=3)]
Power = Annotated[float, Meta(gt=0, le=16)]
Bias = Annotated[float, Meta(ge=-20, le=20)]
Budget = Literal["max_fpr", "min_recall", "min_precision", "max_alert_rate"]
Place = Annotated[int, Meta(ge=0, le=2**31)]


class Envelope(Struct):
    """What every version has, so that a newer file is told apart from a damaged one."""

    format: Literal["evohull"]
    version: int


class Record(Struct, forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    pass


class FormatRecord(Record):
    missing: tuple[str, ...] = ()
    unit: str = ""
    decimal: Literal[".", ","] = "."
    whole: bool = False
    pattern: str = ""
    last_year: Annotated[int, Meta(ge=1000, le=9999)] | None = None
    verbatim: bool = False
    missing_seen: tuple[str, ...] = ()
    marks_seen: str = ""


class ProfileRecord(Record):
    n_cases: Count
    missing: Share
    passing: dict[str, Share] = {}
    common: tuple[Place, ...] | None = None
    uncommon: Share = 0


class ColumnRecord(Record):
    name: str
    kind: Kind
    format: FormatRecord | None = None
    missing_share: Share | None = None
    values: tuple[str, ...] = ()
    has_twins: bool = False
    profile: ProfileRecord | None = None


class OriginRecord(Record):
    target: str
    rest: str | None = None
    weight: ColumnRecord | None = None
    count: ColumnRecord | None = None
    group: str | None = None
    left_out: tuple[str, ...] = ()
    layout: FileLayout = field(default_factory=FileLayout)


class DigestRecord(Record):
    columns: tuple[str, ...]
    checksums: tuple[int, ...]
    signs: Annotated[bytes, Meta(min_length=N_BUCKETS // 8, max_length=N_BUCKETS // 8)]
    chance_agreement: Share


class RatesRecord(Record):
    source: Source
    fpr: Share
    tpr: Share
    prevalence: Share
    negatives: Count
    positives: Count
    weighted: bool
    grouped: bool = False
    by_case: "RatesRecord | None" = None


class RuleRecord(Record):
    condition: str
    evidence: Annotated[list[RatesRecord], Meta(min_length=1, max_length=3)]
    held_out: RatesRecord | None
    baseline: bool
    checksum: str = ""  # of the rule that the rates were measured for


class BandsRecord(Record):
    edges: Annotated[tuple[Share, ...], Meta(max_length=100)]
    shares: tuple[Share, ...]
    n_cases: Count


class RulesRecord(Record, tag="rules", tag_field="kind"):
    positive: Label
    rules: Annotated[list[RuleRecord], Meta(min_length=2, max_length=20_000)]
    intercept: LogOdds
    points: list[tuple[str, LogOdds]]
    digest: DigestRecord | None = None
    kept: list[str] = []  # then each rule's condition is the part that it adds to these
    column_costs: dict[str, Cost] = {}
    overlaps: bytes = b""
    bands: BandsRecord | None = None


class CutOffRecord(Record):
    points: int | None  # None flags nothing, and the lowest flags all
    evidence: Annotated[list[RatesRecord], Meta(min_length=1, max_length=3)]
    held_out: RatesRecord | None = None


class CardRecord(Record, tag="card", tag_field="kind"):
    positive: Label
    terms: list[tuple[str, Annotated[int, Meta(ge=-MAX_POINTS, le=MAX_POINTS)]]]
    checksum: str  # of the terms that the rates were measured for
    intercept: LogOdds
    slope: Annotated[float, Meta(ge=0, le=1e6)]
    cut_offs: Annotated[list[CutOffRecord], Meta(min_length=2, max_length=20_000)]
    digest: DigestRecord | None = None
    column_costs: dict[str, Cost] = {}
    cheaper: "list[CardRecord]" = []


class PolicyRecord(Record, tag="policy", tag_field="kind"):
    positive: Label
    text: str
    checksum: str  # of the text that the rates were measured for
    rates: list[RatesRecord] = []
    held_out: list[RatesRecord] = []
    budgets: list[dict[Budget, Share]] = []
    note: str = ""


class NeighboursRecord(Record, tag="knn", tag_field="kind"):
    k: Annotated[int, Meta(ge=1, le=15)]
    rows: Annotated[list[Place], Meta(min_length=1)]


class NetworkRecord(Record, tag="mlp", tag_field="kind"):
    weights: list[list[float]]


class TreeRecord(Record, tag="tree", tag_field="kind"):
    # A split is its test's place, then the side that passes, then the other. A leaf is -1 - class.
    nodes: Annotated[list[int], Meta(min_length=1)]


class FrontRecord(Record):
    members: Annotated[list[Place], Meta(min_length=1, max_length=255)]
    accuracy: Share
    steady_accuracy: Share
    held_out_accuracy: Share | None = None
    calibration: tuple[Floor, Power, tuple[Bias, ...]] | None = None


MemberRecord = NeighboursRecord | NetworkRecord | TreeRecord


class FeatureRecord(Record):
    scaled: Scaled | None = None
    one_hot: OneHot | None = None


class EnsembleRecord(Record, tag="ensemble", tag_field="kind"):
    encoding: list[FeatureRecord]
    stored_rows: list[list[float]]
    stored_classes: list[Place]
    members: list[MemberRecord]
    front: Annotated[list[FrontRecord], Meta(min_length=1)]
    held_out_recalls: dict[str, Share] = {}
    tests: list[str] = []
    generation: Place | None = None
    weighted: bool = False
    held_out_weighted: bool = False


ModelRecord = RulesRecord | CardRecord | PolicyRecord | EnsembleRecord


class ModelFile(Record):
    format: Literal["evohull"]
    version: int
    estimator: Literal[
        "HullClassifier", "ScorecardClassifier", "CHMOGPClassifier", "MOGAECClassifier", "Policy"
    ]
    parameters: dict[str, Any]
    classes: Annotated[list[Label], Meta(min_length=2, max_length=MAX_CLASSES)]
    columns: Annotated[list[ColumnRecord], Meta(max_length=MAX_COLUMNS)]
    named_columns: bool
    origin: OriginRecord | None
    model: ModelRecord
