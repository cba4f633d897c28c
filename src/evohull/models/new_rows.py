"""New labelled rows for a model, read as its training rows were."""

from dataclasses import replace
from typing import Any

from evohull.errors import EvohullError, option
from evohull.labelled.origin import Origin
from evohull.labelled.reading import read_like
from evohull.labelled.rows import LabelledRows
from evohull.models.protocol import Model
from evohull.rules.inputs import Inputs
from evohull.table.files.options import ReadOptions
from evohull.table.kinds import Kind
from evohull.table.schema import Field


def read_for(
    model: Model,
    inputs: Inputs,
    source: Any,
    options: ReadOptions,
    *,
    target: str | None = None,
    weight: str | None = None,
    count: str | None = None,
    group: str | None = None,
) -> LabelledRows:
    """Just the columns in `inputs`. A role that is not given keeps its column from the fit."""
    if not (target or model.origin):
        raise EvohullError(f"The model does not know the labels' column. Give {option('target')}.")
    origin = model.origin or Origin(target="")
    origin = replace(
        origin,
        target=target or origin.target,
        weight=Field(weight, Kind.NUMBER) if weight else origin.weight,
        count=Field(count, Kind.NUMBER) if count else origin.count,
        group=group or origin.group,
    )
    required = list(filter(None, (count, group)))
    return read_like(origin, model.classes, inputs.fields.values(), source, options, required)
