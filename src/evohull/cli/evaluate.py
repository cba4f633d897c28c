"""`evohull evaluate`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from evohull.cli.chosen import open_chosen
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import note, say, say_json
from evohull.cli.rule_arguments import rule_file, rules_in
from evohull.errors import EvohullError
from evohull.models.new_rows import read_for
from evohull.rules.rule_files import for_schema
from evohull.saving import check_outputs, write_text
from evohull.table.files.options import ReadOptions


class Request(NamedTuple):
    roles: dict[str, str | None]
    report: Path | None
    dialect: str
    current_rule: str | None
    as_json: bool


def run(path: Path, data: Path, choosing: Choosing, reading: Reading, request: Request) -> None:
    check_outputs(
        [request.report], [path, data, choosing.calibrate, rule_file(request.current_rule)]
    )
    if request.current_rule and not request.report:
        raise EvohullError("--current-rule is compared in the report, so it needs --report.")
    saved, choice = open_chosen(path, choosing, reading, **request.roles)
    model, selected = saved.model.narrowed(choice), saved.model.select(choice)
    given = rules_in(request.current_rule) if request.current_rule else []
    current = [for_schema(rule, model.schema) for rule in given]
    inputs = selected.inputs  # only the columns that are measured need be in the file
    for other in [model.inputs, *(rule.inputs for rule in current)] if request.report else ():
        inputs = other.joined(inputs)
    rows = read_for(model, inputs, data, ReadOptions(**asdict(reading)), **request.roles)
    tested = selected.tested_on(rows)
    note(f"The held-out rows are the {rows.n_observations:,} of {data}, taken to be new.")
    if request.report:
        from evohull.estimators.loading import estimator_of
        from evohull.report.page import report_of

        estimator = estimator_of(replace(saved, model=model))
        page = report_of(estimator, rows, data.name, current_rule=current, dialect=request.dialect)
        write_text(request.report, page)
        note(f"Wrote the report to {request.report}.")
    if request.as_json:
        say_json(tested.summary(held_out_first=True))
    else:
        say(tested.describe(in_full=False))
