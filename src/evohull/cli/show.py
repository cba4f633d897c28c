"""`evohull show`."""

from pathlib import Path

from evohull.cards.menu import CreditScale, as_card_menu
from evohull.cli.chosen import open_chosen
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import note, say, say_json
from evohull.rules.rule import Rule


def run(
    model: Path, choosing: Choosing, reading: Reading, scale: CreditScale | None, as_json: bool
) -> None:
    saved, choice = open_chosen(model, choosing, reading)
    shown = (as_card_menu(saved.model, scale) if scale else saved.model).select(choice)
    if scale and isinstance(shown, Rule):
        menu = as_card_menu(saved.model, scale)
        note(f"The rule is in the card's own points. On this scale it flags {menu.flagged(shown)}.")
    if as_json:
        say_json(shown.summary())
    else:
        say(shown.describe())
