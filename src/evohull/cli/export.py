"""`evohull export`."""

import json
import sys
from pathlib import Path

from evohull.cli.chosen import Chosen
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import check_outputs, note
from evohull.saving import write_text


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
    rule = Chosen(model, choosing, reading).rule
    code = (
        rule.to_sql(dialect)
        if form == "sql"
        else rule.to_python()
        if form == "python"
        else str(rule)
    )
    text = (json.dumps({"code": code, **rule.summary()}, indent=2) if as_json else code).rstrip(
        "\n"
    ) + "\n"
    note(f"A rule of {rule.n_tests} tests that flags {rule.positive!r}: {rule.rates}.")
    if output is None:
        sys.stdout.write(text)
    else:
        write_text(output, text)
