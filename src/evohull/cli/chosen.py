"""A saved model, and the part of it that the choosing options ask for."""

from dataclasses import asdict, replace
from pathlib import Path

from evohull.cli.options import Choosing, Reading
from evohull.cli.output import note
from evohull.models.file import SavedModel, open_model
from evohull.models.new_rows import read_for
from evohull.roc.choice import Choice
from evohull.table.files.options import ReadOptions


def open_chosen(
    path: Path, choosing: Choosing, reading: Reading, **roles: str | None
) -> tuple[SavedModel, Choice]:
    """The model, calibrated if that is asked for, and what to choose from it."""
    saved, asked = open_model(path), asdict(choosing)
    if calibration := asked.pop("calibrate"):
        model, options = saved.model, ReadOptions(**asdict(reading))
        rows = read_for(model, model.calibration_inputs, calibration, options, **roles)
        saved = replace(saved, model=model.calibrated(rows))
    choice = Choice(**asked)
    if choice.confidence:
        saved.model.select(choice)  # which refuses a guarantee that does not hold
        note(f"{choice.goal} is guaranteed with confidence {choice.confidence:g}.")
    return saved, choice
