"""Saving and opening models: checked JSON, which runs no code."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from evohull.errors import EvohullError
from evohull.limits import MAX_MODEL_BYTES
from evohull.models.card_record import card_menu_of
from evohull.models.column_record import column_record, field_of, origin_of, origin_record
from evohull.models.fixed import FixedModel, read_written
from evohull.models.format_1 import ModelFile1, migrated
from evohull.models.menu_record import menu_of
from evohull.models.policy_record import policy_record, stored_policy
from evohull.models.protocol import Model
from evohull.models.records import (
    VERSION,
    CardRecord,
    EnsembleRecord,
    Envelope,
    ModelFile,
    ModelRecord,
    PolicyRecord,
    RulesRecord,
)
from evohull.policies.policy import Policy
from evohull.saving import write_text
from evohull.table.schema import Schema


@dataclass(frozen=True)
class SavedModel:
    """An opened model file. Rules are ready to use without scikit-learn or Numba being loaded."""

    model: Model
    estimator: str  # the name of the class that fitted it
    parameters: dict[str, Any]
    has_named_columns: bool


def write_model(saved: SavedModel, record: ModelRecord, path: str | PathLike[str]) -> None:
    """`record` holds what is particular to the kind of model."""
    model = saved.model
    whole = ModelFile(
        format="evohull",
        version=VERSION,
        estimator=saved.estimator,  # type: ignore[arg-type]
        parameters=saved.parameters,
        classes=list(model.classes),
        columns=[column_record(model.schema[name]) for name in model.schema.order],
        named_columns=saved.has_named_columns,
        origin=origin_record(model.origin) if model.origin else None,
        model=record,
    )
    content = msgspec.json.encode(whole)
    if len(content) > MAX_MODEL_BYTES:
        raise EvohullError(f"The model is over the {MAX_MODEL_BYTES >> 20} MB limit for a file.")
    # Rules are worth reading and comparing in the file. An ensemble's numbers are not.
    indent = int(not isinstance(record, EnsembleRecord))
    write_text(path, msgspec.json.format(content, indent=indent).decode() + "\n")


def write_policy(policy: Policy, path: str | PathLike[str]) -> None:
    write_model(SavedModel(FixedModel(policy), "Policy", {}, True), policy_record(policy), path)


def is_model_file(path: str | PathLike[str]) -> bool:
    """Rather than written rules. A pipe cannot be read twice, so it is taken for a model."""
    if not Path(path).is_file() or Path(path).suffix.lower() == ".json":
        return True
    with Path(path).open("rb") as file:
        return file.read(100).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{")


def open_any(path: str | PathLike[str]) -> SavedModel:
    """A model file, or a text file of rules or a policy."""
    if is_model_file(path):
        return open_model(path)
    return SavedModel(FixedModel.of(read_written(path)), "", {}, True)


def open_model(path: str | PathLike[str]) -> SavedModel:
    with Path(path).open("rb") as file:
        content = file.read(MAX_MODEL_BYTES + 1).removeprefix(b"\xef\xbb\xbf")
    if len(content) > MAX_MODEL_BYTES:
        raise EvohullError(f"{path} is over the {MAX_MODEL_BYTES >> 20} MB limit for a model.")
    with blaming_the_file(path):
        version = msgspec.json.decode(content, type=Envelope).version
    if version not in (1, VERSION):
        raise EvohullError(
            f"{path} is in model format {version}, and this evohull reads formats 1 to {VERSION}. "
            "Upgrade evohull to open it."
        )
    with blaming_the_file(path):
        if version == 1:
            record = migrated(msgspec.json.decode(content, type=ModelFile1))
        else:
            record = msgspec.json.decode(content, type=ModelFile)
        return SavedModel(
            _model_of(record), record.estimator, record.parameters, record.named_columns
        )


@contextmanager
def blaming_the_file(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (EvohullError, msgspec.MsgspecError, RecursionError, UnicodeError) as error:
        raise EvohullError(f"{path} is not an evohull model, or is damaged. {error}") from None


def _model_of(record: ModelFile) -> Model:
    classes, schema = record.classes, Schema.in_order(map(field_of, record.columns))
    if len({type(label) for label in classes}) > 1 or classes != sorted(set(classes)):
        raise EvohullError("Its classes must be different, of one type and in order.")
    if len(schema) < len(record.columns):
        raise EvohullError("Two of its columns have the same name.")
    origin = origin_of(record.origin) if record.origin else None
    if (record.estimator == "Policy") != isinstance(record.model, PolicyRecord):
        raise EvohullError(f"A {record.estimator} cannot hold this kind of model.")
    if isinstance(record.model, PolicyRecord):
        return FixedModel(stored_policy(record.model, classes, schema, origin))
    if not schema:
        raise EvohullError("It has no columns.")
    if isinstance(record.model, RulesRecord):
        return menu_of(record.model, classes, schema, origin)
    if isinstance(record.model, CardRecord):
        return card_menu_of(record.model, classes, schema, origin)
    from evohull.models.ensemble_record import ensemble_of  # which loads Numba

    return ensemble_of(record.model, classes, schema, origin)
