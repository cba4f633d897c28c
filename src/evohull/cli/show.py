"""`evohull show`."""

from pathlib import Path

from evohull.cards.menu import CardMenu, CreditScale, as_card_menu
from evohull.cli.chosen import open_chosen
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import say, say_json
from evohull.policies.policy import Policy
from evohull.rules.rule import Rule


def run(
    path: Path, choosing: Choosing, reading: Reading, scale: CreditScale | None, as_json: bool
) -> None:
    saved, choice = open_chosen(path, choosing, reading)
    model = saved.model.narrowed(choice)
    model = as_card_menu(model, scale) if scale else model
    shown = model.select(choice)
    if as_json:
        say_json(shown.summary())
        return
    if isinstance(model, CardMenu) and isinstance(shown, Rule | Policy):
        say(f"{model.cut_offs_text(shown)} In full, and in the card's own points:\n")
    say(shown.describe())
