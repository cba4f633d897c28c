"""`evohull export`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from evohull.cards.card import Card
from evohull.cards.menu import CardMenu, CreditScale, as_card_menu
from evohull.cli.chosen import open_chosen
from evohull.cli.options import Choosing, Reading, Sql
from evohull.cli.output import note
from evohull.errors import EvohullError
from evohull.models.protocol import Exportable
from evohull.policies.policy import Policy
from evohull.rules.rule import Rule
from evohull.saving import check_outputs, write_text


class Request(NamedTuple):
    form: str
    value: str | None
    sql: Sql
    n_reasons: int
    wording: Path | None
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
    is_whole_card = isinstance(saved.model, CardMenu) and choice.asked <= {"max_cost"}
    value = str(request.value or ("points" if is_whole_card else "flag"))
    for name, given, needs in (
        ("scale", request.scale, "points"),
        ("wording", request.wording, "reasons"),
    ):
        if given and value != needs:
            raise EvohullError(f"--{name} changes only the {needs}, not the {value}.")
    if request.form != "sql" and request.sql != Sql(request.sql.dialect):
        raise EvohullError("--table, --id, --plain and --no-quote are for --format sql.")
    if value == "flag":
        decision = saved.model.exportable(choice)
        note(_about(decision, request))
        if request.form == "model" and isinstance(decision, Policy) and output:
            decision.save(output)
            return
        code, summary = _decision_code(decision, request), decision.summary()
    elif not choice.asked <= {"max_cost"}:
        raise EvohullError(f"A budget or cost picks a flag, and does not change the {value}.")
    else:
        card = as_card_menu(saved.model.narrowed(choice), request.scale).card
        code, summary = _card_code(card, value, request), {"card": str(card)}
        note(f"The {value} from a card of {card.n_tests} tests. For a flag, give a budget or cost.")
    text = json.dumps({"code": code, **summary}, indent=2) if as_json else code.rstrip("\n")
    if output is None:
        sys.stdout.write(text + "\n")
    else:
        write_text(output, text + "\n")


def _about(decision: Exportable, request: Request) -> str:
    if isinstance(decision, Policy):
        return decision.describe().removeprefix(str(decision)).strip()
    if not isinstance(decision, Rule):
        needs_table = request.form == "sql" and not request.sql.table
        return (
            "An ensemble of trees." + " Its query reads the table data; see --table." * needs_table
        )
    rates = f": {decision.rates}" if decision.evidence else ""
    return f"A rule of {decision.n_tests} tests that flags {decision.positive!r}{rates}."


def _decision_code(decision: Exportable, request: Request) -> str:
    if request.form == "sql":
        return decision.to_sql(**_sql_options(request))
    return decision.to_python() if request.form == "python" else _text(decision, request)


def _card_code(card: Card, value: str, request: Request) -> str:
    if value == "reasons":
        if request.form != "sql":
            raise EvohullError("Reasons are exported as SQL. For a file, use predict --reasons.")
        options = _sql_options(request) | {"table": request.sql.table or "data"}
        return card.reasons_to_sql(n=request.n_reasons, wording=request.wording, **options)
    if request.form == "sql":
        return card.to_sql(value=value, **_sql_options(request))
    return card.to_python(value=value) if request.form == "python" else _text(card, request)


def _text(exported: object, request: Request) -> str:
    if request.form == "model":
        raise EvohullError("--format model saves a policy, so it needs --tier and --output.")
    return str(exported)


def _sql_options(request: Request) -> dict[str, Any]:
    return asdict(request.sql) | {"ids": request.sql.ids or ()}
