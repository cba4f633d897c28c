"""A fitted ensemble, to and from its place in the model file."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, cast

import numpy as np

from evohull.ensemble import network
from evohull.ensemble.calibration import Calibration
from evohull.ensemble.decision_tree import MAX_DEPTH, Split, Tree, is_usable
from evohull.ensemble.level_two import FrontPoint
from evohull.ensemble.members import Member, NeighboursMember, NetworkMember, TreeMember
from evohull.ensemble.neighbours import Store
from evohull.ensemble.pool import Pool
from evohull.ensemble.voting import Ensemble, HeldOut
from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.labelled.origin import Origin
from evohull.models.menu_record import parsed
from evohull.models.records import (
    EnsembleRecord,
    FeatureRecord,
    FrontRecord,
    MemberRecord,
    NeighboursRecord,
    NetworkRecord,
    TreeRecord,
)
from evohull.rules.conditions import Test
from evohull.rules.inputs import Inputs
from evohull.rules.text import one_line
from evohull.table.encoding import Encoder, Features, Scaled
from evohull.table.schema import Schema

_MOST_SHARING = 2000  # members beside stored rows, as each may hold a flag for every row
USE_SKOPS = (
    "A model file holds only evohull's own members, and never pickles. Save an ensemble of "
    "scikit-learn classifiers with skops: skops.io.dump(model, 'model.skops')."
)


def record_of(ensemble: Ensemble) -> EnsembleRecord:
    pool, front, held_out = ensemble.pool, ensemble.front, ensemble.held_out
    numbers: dict[Test, int] = {}
    members = [_member_record(member, numbers) for member in pool.members]
    return EnsembleRecord(
        encoding=[
            FeatureRecord(scaled=part) if isinstance(part, Scaled) else FeatureRecord(one_hot=part)
            for part in pool.encoder.parts
        ],
        stored_rows=pool.store.features.tolist() if pool.store else [],
        stored_classes=pool.store.classes.tolist() if pool.store else [],
        members=members,
        front=[
            FrontRecord(
                members=list(p.members),
                accuracy=p.accuracy,
                steady_accuracy=p.steady_accuracy,
                held_out_accuracy=held_out.accuracies[place] if held_out else None,
                calibration=p.calibration,
            )
            for place, p in enumerate(front)
        ],
        held_out_recalls=held_out.recalls if held_out else {},
        tests=list(map(one_line, numbers)),
        generation=ensemble.generation,
        weighted=ensemble.is_weighted,
        held_out_weighted=bool(held_out and held_out.is_weighted),
    )


def _member_record(member: Member, numbers: dict[Test, int]) -> MemberRecord:
    if isinstance(member, TreeMember):
        return TreeRecord(nodes=list(_listed(member.tree, numbers)))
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
    _require(all(kinds.get(part.name) is part.kind for part in encoder.parts), "encoding")
    _require(all(part.is_sound for part in encoder.parts), "encoding")
    n_rows, n_features = len(record.stored_classes), len(encoder.sources)
    _require(max(record.stored_classes, default=0) < n_classes, "stored_classes")
    features = _matrix(record.stored_rows, (n_rows, n_features), "stored_rows")
    store = Store(features, np.array(record.stored_classes, dtype=np.int16))
    _require(not n_rows or len(record.members) <= _MOST_SHARING, "members")
    tests = [_test(text, schema) for text in record.tests]
    pool: list[Member] = []
    for member in record.members:
        _require(isinstance(member, TreeRecord) or n_features > 0, "encoding")
        if isinstance(member, TreeRecord):
            nodes = iter(member.nodes)
            pool.append(TreeMember(_tree(nodes, tests, n_classes)))
            _require(next(nodes, None) is None, "members")
        elif isinstance(member, NeighboursRecord):
            _require(max(member.rows) < n_rows, "members")
            pool.append(NeighboursMember(store, np.isin(np.arange(n_rows), member.rows), member.k))
        else:
            n_hidden = len(member.weights[0]) if member.weights else 0
            _require(n_hidden > 0, "members")
            shape = network.weights_shape(n_features, n_hidden, n_classes)
            pool.append(NetworkMember(_matrix(member.weights, shape, "members"), n_classes))
    front = [
        FrontPoint(
            len(p.members),
            p.accuracy,
            p.steady_accuracy,
            (*p.members,),
            p.calibration and Calibration(*p.calibration),
        )
        for p in record.front
    ]
    _require(all(max(point.members) < len(pool) for point in front), "front")
    _require(all(len(p.calibration.biases) == n_classes for p in front if p.calibration), "front")
    _require(front[0].size == 1 and all(a.size < b.size for a, b in pairwise(front)), "front")
    accuracies = [p.held_out_accuracy for p in record.front if p.held_out_accuracy is not None]
    held_out = (
        HeldOut(accuracies, record.held_out_recalls, record.held_out_weighted)
        if len(accuracies) == len(front)
        else None
    )
    return Ensemble(
        classes=classes,
        schema=schema,
        pool=Pool(pool, encoder),
        front=front,
        origin=origin,
        held_out=held_out,
        generation=record.generation,
        is_weighted=record.weighted,
    )


def _listed(tree: Tree, numbers: dict[Test, int]) -> Iterator[int]:
    if isinstance(tree, Split):
        yield numbers.setdefault(tree.test, len(numbers))
        yield from _listed(tree.then, numbers)
        yield from _listed(tree.otherwise, numbers)
    else:
        yield -1 - tree


def _tree(nodes: Iterator[int], tests: list[Test], n_classes: int, depth: int = 0) -> Tree:
    node = next(nodes, len(tests))
    _require(-n_classes <= node < len(tests) and depth <= MAX_DEPTH, "members")
    if node < 0:
        return -1 - node
    return Split(tests[node], *(_tree(nodes, tests, n_classes, depth + 1) for _ in range(2)))


def _test(text: str, schema: Schema) -> Test:
    test: Any = parsed(text)
    _require(is_usable(test) and test.column in schema, "tests")
    Inputs.of([test], schema)  # which refuses a value of another kind than its column's
    return cast(Test, test)


def _matrix(rows: list[list[float]], shape: tuple[int, int], name: str) -> Features:
    _require(len(rows) == shape[0] and all(len(row) == shape[1] for row in rows), name)
    matrix = np.array(rows).reshape(shape)
    _require(bool((np.abs(matrix) < 1e15).all()), name)
    return matrix.astype(np.float32)


def _require(holds: bool, name: str) -> None:
    if not holds:
        raise EvohullError(f"Its {name!r} does not fit the rest of the model.")
