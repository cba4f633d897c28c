"""A saved model, and the part of it that the choosing options ask for."""

from dataclasses import asdict, replace
from pathlib import Path

from evohull.cli.options import Choosing, Reading
from evohull.cli.output import note
from evohull.errors import EvohullError
from evohull.menus.tiers import tier_choice
from evohull.models.file import SavedModel, open_any
from evohull.models.new_rows import read_for
from evohull.roc.choice import Choice
from evohull.table.files.options import ReadOptions


def open_chosen(
    path: Path, choosing: Choosing, reading: Reading, **roles: str | None
) -> tuple[SavedModel, Choice]:
    """The model, calibrated if that is asked for, and what to choose from it."""
    saved, choice = open_any(path), choice_of(choosing)
    if choosing.calibrate:
        model, options = saved.model, ReadOptions(**asdict(reading))
        rows = read_for(model, model.calibration_inputs, choosing.calibrate, options, **roles)
        if (
            choice.confidence
            and (drawn := rows.one_of_each_group()).n_observations < rows.n_observations
        ):
            rows = drawn
            note(f"The guarantee is from one random row of each of {rows.n_observations:,} groups.")
        saved = replace(saved, model=model.calibrated(rows))
    if choice.confidence:
        saved.model.select(choice)  # which refuses a guarantee that does not hold
        subject = "Each tier's budget" if choice.tiers else choice.goal
        note(f"{subject} is guaranteed with confidence {choice.confidence:g}.")
    return saved, choice


def choice_of(choosing: Choosing) -> Choice:
    asked = {
        name: value for name, value in vars(choosing).items() if name not in ("calibrate", "tier")
    }
    return Choice(**asked, tiers=_tiers(choosing.tier) if choosing.tier else None)


def _tiers(texts: list[str]) -> dict[str, Choice]:
    """From text such as block:min-precision=0.8,max-tests=4."""
    tiers = {}
    for text in texts:
        action, _, listed = text.rpartition(":")
        pairs = [setting.partition("=") for setting in listed.split(",")]
        try:
            values = {
                name.strip(" -").replace("-", "_"): _number(value) for name, _, value in pairs
            }
        except ValueError:
            action = ""
        if not action or action in tiers:
            raise EvohullError(
                f"Write each tier once, as in --tier block:min-precision=0.8, not as {text!r}."
            )
        tiers[action] = tier_choice(action, values)
    return tiers


def _number(text: str) -> float:
    return int(text) if text.isdigit() else float(text)
