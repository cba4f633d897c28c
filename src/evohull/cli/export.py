"""`evohull export`."""

import json
import sys
from pathlib import Path

from evohull.cli.chosen import open_chosen
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import note
from evohull.rules.rule import Rule
from evohull.saving import check_outputs, write_text


def run(
    model: Path,
    choosing: Choosing,
    reading: Reading,
    form: str,
    dialect: str,
    output: Path | None,
    as_json: bool,
) -> None:
    check_outputs([output], [model, choosing.calibrate])
    saved, choice = open_chosen(model, choosing, reading)
    rule = saved.model.rule(choice)
    code = _code(rule, form, dialect)
    text = json.dumps({"code": code, **rule.summary()}, indent=2) if as_json else code.rstrip("\n")
    note(f"A rule of {rule.n_tests} tests that flags {rule.positive!r}: {rule.rates}.")
    if output is None:
        sys.stdout.write(text + "\n")
    else:
        write_text(output, text + "\n")


def _code(rule: Rule, form: str, dialect: str) -> str:
    if form == "sql":
        return rule.to_sql(dialect)
    return rule.to_python() if form == "python" else str(rule)
