"""`evohull show`."""

from pathlib import Path

from evohull.cli.chosen import open_chosen
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import say, say_json


def run(model: Path, choosing: Choosing, reading: Reading, as_json: bool) -> None:
    saved, choice = open_chosen(model, choosing, reading)
    shown = saved.model.select(choice)
    if as_json:
        say_json(shown.summary())
    else:
        say(shown.describe())
