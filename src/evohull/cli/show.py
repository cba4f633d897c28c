"""`evohull show`."""

from pathlib import Path

from evohull.cli import printing
from evohull.cli.chosen import Chosen
from evohull.cli.inputs import Labelled
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import say, say_json


def run(model: Path, choosing: Choosing, reading: Reading, as_json: bool) -> None:
    print_chosen(Chosen(model, choosing, reading), choosing.max_tests, as_json)


def print_chosen(
    chosen: Chosen, max_tests: int | None, as_json: bool, held_out: Labelled | None = None
) -> None:
    if chosen.menu is None:
        summary = printing.ensemble_summary(chosen.estimator, held_out)
        text = printing.ensemble_text(summary)
    elif chosen.names_a_rule:
        rule = chosen.rule
        if held_out:
            [rule] = chosen.menu.tested([rule], *held_out)
        summary, text = rule.summary(), printing.rule_text(rule)
    else:
        menu = chosen.menu.tested_on(*held_out) if held_out else chosen.menu
        summary = printing.menu_summary(menu, max_tests)
        text = printing.menu_text(menu, max_tests, few=bool(held_out))
    if as_json:
        say_json(summary)
    else:
        say(text)
