"""`evohull evaluate`."""

from pathlib import Path
from typing import NamedTuple

from evohull.cli.chosen import Chosen
from evohull.cli.inputs import Labelled, read_labelled, rule_file, rule_text
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import check_outputs, note
from evohull.cli.show import print_chosen
from evohull.errors import EvohullError
from evohull.saving import write_text


class Request(NamedTuple):
    target: str | None
    weight: str | None
    report: Path | None
    dialect: str
    current_rule: str | None
    as_json: bool


def run(model: Path, data: Path, choosing: Choosing, reading: Reading, request: Request) -> None:
    check_outputs(
        [request.report], [model, data, choosing.calibrate, rule_file(request.current_rule)]
    )
    chosen = Chosen(model, choosing, reading, request.target)
    if chosen.menu is None and (request.weight or request.current_rule):
        raise EvohullError("--weight and --current-rule apply to rules, not to ensembles.")
    if request.current_rule and not request.report:
        raise EvohullError("--current-rule is compared in the report, so it needs --report.")
    origin, rules = chosen.record.origin, chosen.menu.rules if chosen.menu else None
    weight = request.weight or (origin.weight if origin else None)
    rows = read_labelled(
        data, reading, chosen.record, rules, request.target, weight, choosing.mix_on
    )
    note(
        f"The held-out rows are the {rows.table.n_rows:,} of {data}, taken to be new to the model."
    )
    if request.report:
        write_text(request.report, _page(chosen, rows, data.name, request))
        note(f"Wrote the report to {request.report}.")
    print_chosen(chosen, choosing.max_tests, request.as_json, rows)


def _page(chosen: Chosen, rows: Labelled, title: str, request: Request) -> str:
    from evohull.report import ensemble_report, rule_report

    if chosen.menu is None:
        return ensemble_report(chosen.estimator, rows.table, rows.labels, title=title)
    current = request.current_rule and rule_text(request.current_rule, list(rows.table.names))
    return rule_report(
        chosen.estimator, *rows, current_rule=current, dialect=request.dialect, title=title
    )
