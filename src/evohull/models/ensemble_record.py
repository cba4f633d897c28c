"""A fitted ensemble, to and from its place in the model file."""

import numpy as np

from evohull.ensemble import network
from evohull.ensemble.level_two import FrontPoint
from evohull.ensemble.members import Member, NeighboursMember, NetworkMember
from evohull.ensemble.neighbours import Features, Store
from evohull.ensemble.voting import Ensemble, HeldOut
from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.labelled.origin import Origin
from evohull.models.records import (
    EnsembleRecord,
    FeatureRecord,
    FrontRecord,
    NeighboursRecord,
    NetworkRecord,
)
from evohull.table.encoding import Encoder, Scaled
from evohull.table.schema import Schema

USE_SKOPS = (
    "A model file holds only evohull's own members, and never pickles. Save an ensemble of "
    "scikit-learn classifiers with skops: skops.io.dump(model, 'model.skops')."
)


def record_of(ensemble: Ensemble) -> EnsembleRecord:
    encoder, pool, front, held_out = (
        ensemble.encoder,
        ensemble.pool,
        ensemble.front,
        ensemble.held_out,
    )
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
                members=list(p.members),
                accuracy=p.accuracy,
                steady_accuracy=p.steady_accuracy,
                held_out_accuracy=held_out.accuracies[place] if held_out else None,
            )
            for place, p in enumerate(front)
        ],
        held_out_recalls=held_out.recalls if held_out else {},
    )


def _member_record(member: Member) -> NeighboursRecord | NetworkRecord:
    if isinstance(member, NeighboursMember):
        return NeighboursRecord(k=member.k, rows=np.flatnonzero(member.subset).tolist())
    if isinstance(member, NetworkMember):
        return NetworkRecord(weights=member.weights.tolist())
    raise EvohullError(USE_SKOPS)


def ensemble_of(
    record: EnsembleRecord, classes: list[Label], schema: Schema, origin: Origin | None
) -> Ensemble:
    """Kernels do not check their indices, so every size and place is checked here."""
    encoder = Encoder(tuple(p for f in record.encoding for p in (f.scaled, f.one_hot) if p))
    kinds, n_classes = {name: field.kind for name, field in schema.items()}, len(classes)
    _require(
        bool(encoder.parts) and all(kinds.get(p.name) is p.kind for p in encoder.parts), "encoding"
    )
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
    accuracies = [p.held_out_accuracy for p in record.front if p.held_out_accuracy is not None]
    held_out = (
        HeldOut(accuracies, record.held_out_recalls) if len(accuracies) == len(front) else None
    )
    return Ensemble(
        classes=classes,
        schema=schema,
        encoder=encoder,
        pool=pool,
        front=front,
        origin=origin,
        held_out=held_out,
    )


def _matrix(rows: list[list[float]], shape: tuple[int, int], name: str) -> Features:
    _require(len(rows) == shape[0] and all(len(row) == shape[1] for row in rows), name)
    matrix = np.array(rows).reshape(shape)
    _require(bool((np.abs(matrix) < 1e15).all()), name)
    return matrix.astype(np.float32)


def _require(holds: bool, name: str) -> None:
    if not holds:
        raise EvohullError(f"Its {name!r} does not fit the rest of the model.")
