"""A fitted ensemble, to and from its place in the model file."""

from collections.abc import Mapping

import numpy as np

from evohull.ensemble import network
from evohull.ensemble.level_two import FrontPoint
from evohull.ensemble.members import Member, NeighboursMember, NetworkMember
from evohull.ensemble.neighbours import Features, Store
from evohull.errors import EvohullError
from evohull.estimators.schema import (
    EnsembleRecord,
    FeatureRecord,
    FrontRecord,
    NeighboursRecord,
    NetworkRecord,
)
from evohull.table.column import Kind
from evohull.table.encoding import Encoder, Scaled

USE_SKOPS = (
    "A model file holds only evohull's own members, and never pickles. Save an ensemble of "
    "scikit-learn classifiers with skops: skops.io.dump(model, 'model.skops')."
)


def record_of(encoder: Encoder, pool: list[Member], front: list[FrontPoint]) -> EnsembleRecord:
    stores = [member.store for member in pool if isinstance(member, NeighboursMember)]
    return EnsembleRecord(
        encoding=[
            FeatureRecord(scaled=part) if isinstance(part, Scaled) else FeatureRecord(one_hot=part)
            for part in encoder.parts
        ],
        stored_rows=stores[0].features.tolist() if stores else [],
        stored_classes=stores[0].classes.tolist() if stores else [],
        members=list(map(_member_record, pool)),
        front=[
            FrontRecord(
                members=list(p.members), accuracy=p.accuracy, steady_accuracy=p.steady_accuracy
            )
            for p in front
        ],
    )


def _member_record(member: Member) -> NeighboursRecord | NetworkRecord:
    if isinstance(member, NeighboursMember):
        return NeighboursRecord(k=member.k, rows=np.flatnonzero(member.subset).tolist())
    if isinstance(member, NetworkMember):
        return NetworkRecord(weights=member.weights.tolist())
    raise EvohullError(USE_SKOPS)


def ensemble_of(
    record: EnsembleRecord, n_classes: int, kinds: Mapping[str, Kind]
) -> tuple[Encoder, list[Member], list[FrontPoint]]:
    """Kernels do not check their indices, so every size and place is checked here."""
    encoder = Encoder(tuple(p for f in record.encoding for p in (f.scaled, f.one_hot) if p))
    _require([(p.name, p.kind) for p in encoder.parts] == list(kinds.items()), "encoding")
    _require(all(part.is_sound for part in encoder.parts), "encoding")
    n_rows, n_features = len(record.stored_classes), len(encoder.sources)
    _require(max(record.stored_classes, default=0) < n_classes, "stored_classes")
    features = _matrix(record.stored_rows, (n_rows, n_features), "stored_rows")
    store = Store(features, np.array(record.stored_classes, dtype=np.int16))
    pool: list[Member] = []
    for member in record.members:
        if isinstance(member, NeighboursRecord):
            _require(max(member.rows) < n_rows, "members")
            pool.append(NeighboursMember(store, np.isin(np.arange(n_rows), member.rows), member.k))
        else:
            shape = network.weights_shape(n_features, n_classes)
            pool.append(NetworkMember(_matrix(member.weights, shape, "members"), n_classes))
    front = [
        FrontPoint(len(point.members), point.accuracy, point.steady_accuracy, tuple(point.members))
        for point in record.front
    ]
    _require(all(max(point.members) < len(pool) for point in front), "front")
    return encoder, pool, front


def _matrix(rows: list[list[float]], shape: tuple[int, int], name: str) -> Features:
    _require(len(rows) == shape[0] and all(len(row) == shape[1] for row in rows), name)
    matrix = np.array(rows).reshape(shape)
    _require(bool((np.abs(matrix) < 1e15).all()), name)
    return matrix.astype(np.float32)


def _require(holds: bool, name: str) -> None:
    if not holds:
        raise EvohullError(f"Its {name!r} does not fit the rest of the model.")
