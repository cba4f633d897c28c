"""`evohull export`."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

from evohull.cards.card import Card
from evohull.cards.menu import CardMenu, CreditScale, as_card_menu
from evohull.cli.chosen import open_chosen
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import note
from evohull.errors import EvohullError
from evohull.rules.rule import Rule
from evohull.saving import check_outputs, write_text


class Request(NamedTuple):
    form: str
    value: str | None
    dialect: str
    n_reasons: int
    wording: Path | None
    table: str
    ids: list[str]
    scale: CreditScale | None


def run(
    path: Path,
    choosing: Choosing,
    reading: Reading,
    request: Request,
    output: Path | None,
    as_json: bool,
) -> None:
    check_outputs([output], [path, choosing.calibrate, request.wording])
    saved, choice = open_chosen(path, choosing, reading)
    is_whole_card = isinstance(saved.model, CardMenu) and not choice.asked
    value = str(request.value or ("points" if is_whole_card else "flag"))
    for name, given, needs in (
        ("scale", request.scale, "points"),
        ("wording", request.wording, "reasons"),
    ):
        if given and value != needs:
            raise EvohullError(f"--{name} changes only the {needs}, not the {value}.")
    if value == "flag":
        rule = saved.model.rule(choice)
        code, summary = _rule_code(rule, request), rule.summary()
        note(f"A rule of {rule.n_tests} tests that flags {rule.positive!r}: {rule.rates}.")
    elif choice.asked:
        raise EvohullError(f"A budget or cost picks a flag, and does not change the {value}.")
    else:
        card = as_card_menu(saved.model, request.scale).card
        code, summary = _card_code(card, value, request), {"card": str(card)}
        note(f"The {value} from a card of {card.n_tests} tests. For a flag, give a budget or cost.")
    text = json.dumps({"code": code, **summary}, indent=2) if as_json else code.rstrip("\n")
    if output is None:
        sys.stdout.write(text + "\n")
    else:
        write_text(output, text + "\n")


def _rule_code(rule: Rule, request: Request) -> str:
    if request.form == "sql":
        return rule.to_sql(request.dialect)
    return rule.to_python() if request.form == "python" else str(rule)


def _card_code(card: Card, value: str, request: Request) -> str:
    if value == "reasons":
        if request.form != "sql":
            raise EvohullError("Reasons are exported as SQL. For a file, use predict --reasons.")
        options = request.ids, request.n_reasons, request.wording, request.dialect
        return card.reasons_to_sql(request.table, *options)
    if request.form == "sql":
        return card.to_sql(request.dialect, value)
    return card.to_python(value=value) if request.form == "python" else str(card)
