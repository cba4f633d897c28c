"""Where a page's figures came from, so that someone else can make them again."""

import hashlib
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from evohull.evaluation.result import Evaluation
from evohull.labelled.origin import Origin
from evohull.labelled.rows import LabelledRows
from evohull.table.identifiers import identifiers


class Provenance(NamedTuple):
    estimator: str = ""  # the name of its class
    parameters: Mapping[str, Any] = {}
    training: LabelledRows | None = None
    model_file: Path | None = None
    command: str | None = None
    origin: Origin | None = None

    @classmethod
    def of(cls, model: Any, training: LabelledRows | None, command: str | None) -> "Provenance":
        origin = getattr(getattr(model, "model_", None), "origin", None)
        return cls(type(model).__name__, model.get_params(False), training, None, command, origin)

    def entries(self, result: Evaluation | None, source: str) -> Iterator[tuple[str, str]]:
        """`source` names the rows of the `result`."""
        if self.model_file:
            yield from _file("Model", self.model_file)
        if self.training:
            yield from _training(self.training)
        if self.origin or self.training:
            left_out = self.origin.left_out if self.origin else identifiers(self.training.table)  # type: ignore[union-attr]
            yield "Columns left out of the fit", ", ".join(left_out) or "none"
        if result:
            measured = result.tables.measured
            yield from _file("Data", result.file) if result.file else ()
            yield source.capitalize(), f"{measured.n_rows:,}"
            if roles := [f"{_ROLES[role]}: {name}" for role, name in measured.names.items()]:
                yield "Their columns", "; ".join(roles)
            yield from (("Passed over", note) for note in measured.notes)
        if self.estimator:
            settings = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
            yield "Settings", f"{self.estimator}({settings})"
        yield "Version", f"evohull {version('evohull')}"
        if self.command:
            yield "To repeat it", self.command


_ROLES = {
    "y": "labels",
    "sample_weight": "weights",
    "counts": "counts",
    "groups": "groups",
    "by": "broken down by",
}


def _training(rows: LabelledRows) -> Iterator[tuple[str, str]]:
    if rows.file:
        yield from _file("Data", rows.file)
    if rows.whole:
        yield "Rows read", f"{rows.whole.table.n_rows:,}"
    yield "Training rows", f"{rows.n_observations:,}"


def _file(noun: str, path: Path) -> Iterator[tuple[str, str]]:
    """Only its name, as the folders around it are the user's own affair."""
    if not path.is_file():
        yield f"{noun} file", "a stream, which has no digest"
        return
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    yield f"{noun} file", f"{path.name}, with SHA-256 {digest}"
