"""Saving and loading models: checked JSON, which runs no code."""

from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

import evohull
from evohull.errors import EvohullError
from evohull.estimators.menu_record import menu_of
from evohull.estimators.schema import VERSION, Envelope, ModelFile, RulesRecord
from evohull.limits import MAX_MODEL_BYTES
from evohull.rules.menu import Menu
from evohull.saving import write_text


class SavedModel:
    """An opened model file. Its rules are ready without scikit-learn or Numba being loaded."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self._path = path
        with Path(path).open("rb") as file:
            content = file.read(MAX_MODEL_BYTES + 1)
        if len(content) > MAX_MODEL_BYTES:
            raise EvohullError(f"{path} is over the {MAX_MODEL_BYTES >> 20} MB limit for a model.")
        if (version := self._decode(content, Envelope).version) != VERSION:
            raise EvohullError(
                f"{path} is in model format {version}, and this evohull reads format {VERSION}. "
                "Upgrade evohull to open it."
            )
        self.record: ModelFile = self._decode(content, ModelFile)
        self.menu: Menu | None = None
        try:
            _check(self.record)
            if isinstance(self.record.model, RulesRecord):
                self.menu = menu_of(self.record.model, self.record.classes, self.record.kinds)
        except EvohullError as error:
            raise self._damaged(error) from None

    def estimator(self) -> Any:
        try:
            return getattr(evohull, self.record.estimator)._restored(self.record, self.menu)
        except EvohullError as error:
            raise self._damaged(error) from None

    def _decode(self, content: bytes, layout: Any) -> Any:
        try:
            return msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=layout)
        except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
            raise self._damaged(error) from None

    def _damaged(self, error: Exception) -> EvohullError:
        return EvohullError(f"{self._path} is not an evohull model, or is damaged. {error}")


def load(path: str | PathLike[str]) -> Any:
    """The fitted estimator that `save` wrote."""
    return SavedModel(path).estimator()


def write(record: ModelFile, path: str | PathLike[str]) -> None:
    content = msgspec.json.encode(record)
    if len(content) > MAX_MODEL_BYTES:
        raise EvohullError(f"The model is over the {MAX_MODEL_BYTES >> 20} MB limit for a file.")
    # Rules are worth reading and comparing in the file. An ensemble's numbers are not.
    is_readable = isinstance(record.model, RulesRecord)
    write_text(path, msgspec.json.format(content, indent=int(is_readable)).decode() + "\n")


def _check(record: ModelFile) -> None:
    classes = record.classes
    if len({type(label) for label in classes}) > 1 or classes != sorted(set(classes)):
        raise EvohullError("Its classes must be different, of one type and in order.")
    if len(record.kinds) < len(record.columns):
        raise EvohullError("Two of its columns have the same name.")
    if isinstance(record.model, RulesRecord) == (record.estimator == "MOGAECClassifier"):
        raise EvohullError(f"A {record.estimator} cannot hold this kind of model.")
