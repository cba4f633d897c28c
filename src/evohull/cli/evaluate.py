"""`evohull evaluate`."""

import shlex
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from typer import Exit

from evohull.cli.chosen import choice_of, open_chosen
from evohull.cli.options import Choosing, Evaluating, Reading
from evohull.cli.output import command_typed, note, say, say_json
from evohull.cli.rule_arguments import rule_file
from evohull.evaluation.checks import Check
from evohull.evaluation.evaluate import evaluate
from evohull.evaluation.result import Evaluation
from evohull.evaluation.subject import subject_of
from evohull.menus.menu import Menu
from evohull.models.file import SavedModel, is_model_file
from evohull.roc.choice import Choice
from evohull.roc.rates import Source
from evohull.saving import check_outputs, write_text

if TYPE_CHECKING:
    from evohull.report.picker import Picker

_CHECK_FAILED = 3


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
    against = rule_file(asked.against) or asked.against
    check_outputs(
        [outputs.report, asked.swaps], [path, data, choosing.calibrate, rule_file(asked.against)]
    )
    list(map(Check.parse, asked.fail_if or ()))  # a wrong one should fail before the rows are read
    saved, choice, picker = None, choice_of(choosing), None
    if is_model_file(path) or choosing.calibrate:
        roles = {name: getattr(asked, name) for name in ("target", "weight", "count", "group")}
        saved, choice = open_chosen(path, choosing, reading, **roles)
    subject = subject_of(saved.model if saved else path, choice)
    if outputs.report and saved and isinstance(saved.model, Menu) and not choice.tiers:
        from evohull.report.picker import Picker

        picker = Picker.of(saved.model, choice)
        subject = replace(subject, others=picker.rules)
    result = evaluate(
        subject,
        data,
        asked.target,
        asked.weight,
        counts=asked.count,
        groups=asked.group,
        by=asked.by,
        reference=asked.reference,
        against=against,
        positive=asked.positive,
        swaps=asked.swaps,
        ids=asked.ids or (),
        **asdict(reading),
    )
    measured, failures = result.tables.measured, result.failures(*asked.fail_if or ())
    caution = " If the fit saw them, they flatter it." * bool(subject.is_fitted and measured.truth)
    note(f"Read {measured.n_rows:,} rows from {data}.{caution}")
    for line in measured.notes:
        note(f"  {line}")
    if asked.swaps:
        note(f"Wrote the swap set to {asked.swaps}.")
    if outputs.report:
        calibration = f"--calibrate {shlex.quote(str(choosing.calibrate))}" * bool(
            choosing.calibrate
        )
        page = _page(result, path, saved, choice, picker, outputs.dialect, calibration)
        write_text(outputs.report, page)
        note(f"Wrote the report to {outputs.report}.")
    if outputs.as_json:
        say_json(result.summary() | ({"failures": failures} if asked.fail_if else {}))
    else:
        say(str(result))
    for failure in failures:
        note(f"failed: {failure}.")
    if failures:
        raise Exit(_CHECK_FAILED)


def _page(
    result: Evaluation,
    path: Path,
    saved: SavedModel | None,
    choice: Choice,
    picker: "Picker | None",
    dialect: str,
    options: str,
) -> str:
    from evohull.report.evaluation_page import evaluation_page
    from evohull.report.provenance import Provenance
    from evohull.report.rule_page import RulePage

    title = result.file.name if result.file else ""
    provenance = Provenance(model_file=path, command=command_typed())
    if saved and saved.parameters:
        provenance = provenance._replace(estimator=saved.estimator, parameters=saved.parameters)
    if picker:
        return RulePage(picker, result, Source.GIVEN, provenance).render(title, dialect, options)
    if saved and result.tables.subject.votes:
        from evohull.estimators.loading import estimator_of
        from evohull.report.ensemble_page import ensemble_page

        estimator = estimator_of(replace(saved, model=saved.model.narrowed(choice)))
        return ensemble_page(estimator, result, Source.GIVEN, provenance, title)
    return evaluation_page(result, provenance, title, dialect)
