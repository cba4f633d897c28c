"""`evohull evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from typer import Exit

from evohull.cli.chosen import choice_of, open_chosen
from evohull.cli.options import Choosing, Evaluating, Reading
from evohull.cli.output import command_typed, note, say, say_json
from evohull.cli.rule_arguments import rule_file
from evohull.errors import EvohullError, option
from evohull.evaluation.checks import Check
from evohull.evaluation.evaluate import evaluate
from evohull.evaluation.subject import subject_of
from evohull.models.file import is_model_file
from evohull.saving import check_outputs, write_text

_CHECK_FAILED = 3
_ARGUMENTS = {"target": "y", "weight": "sample_weight", "count": "counts", "group": "groups"}


class Outputs(NamedTuple):
    report: Path | None
    dialect: str
    as_json: bool


def run(
    path: Path,
    data: Path,
    choosing: Choosing,
    asked: Evaluating,
    reading: Reading,
    outputs: Outputs,
) -> None:
    current = rule_file(asked.against)
    check_outputs([outputs.report, asked.swaps], [path, data, choosing.calibrate, current])
    for condition in asked.fail_if or ():
        Check.parse(condition)  # a wrong one should fail before the rows are read
    if len(asked.by or ()) > 1:
        raise EvohullError("--by takes one column. Run the command once for each.")
    saved, choice = None, choice_of(choosing)
    if is_model_file(path) or choosing.calibrate:
        roles = {name: getattr(asked, name) for name in ("target", "weight", "count", "group")}
        saved, choice = open_chosen(path, choosing, reading, **roles)
    arguments = {
        "X": data,
        **{argument: getattr(asked, name) for name, argument in _ARGUMENTS.items()},
        **{name: getattr(asked, name) for name in ("reference", "positive", "swaps", "ids")},
        "by": asked.by[0] if asked.by else None,
        "against": current or asked.against,
        **asdict(reading),
    }
    if outputs.report:
        from evohull.report.saved_model import evaluated_with_page

        options = option("calibrate", choosing.calibrate) if choosing.calibrate else ""
        result, page = evaluated_with_page(
            path, saved, choice, arguments, outputs.dialect, command_typed(), options
        )
        write_text(outputs.report, page)
    else:
        result = evaluate(subject_of(saved.model if saved else path, choice), **arguments)
    measured, failures = result.tables.measured, result.failures(*asked.fail_if or ())
    caution = " If the fit saw them, they flatter it." if saved and measured.truth else ""
    if choosing.calibrate and choosing.calibrate.resolve() == data.resolve():
        caution = " They also chose the rule, so they flatter it."
    note(f"Read {measured.n_rows:,} rows from {data}.{caution}")
    for line in measured.notes:
        note(f"  {line}")
    for noun, written in (("swap set", asked.swaps), ("report", outputs.report)):
        if written:
            note(f"Wrote the {noun} to {written}.")
    if outputs.as_json:
        say_json(result.summary() | ({"failures": failures} if asked.fail_if else {}))
    else:
        say(str(result))
    for failure in failures:
        note(f"failed: {failure}.")
    if failures:
        raise Exit(_CHECK_FAILED)
