"""`evohull evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evohull.cli.chosen import Chosen
from evohull.cli.inputs import Labelled, read_labelled, rule_file, rule_text
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import check_outputs, note
from evohull.cli.show import print_chosen
from evohull.errors import EvohullError
from evohull.rules.rule import Rule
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
    origin = chosen.record.origin
    weight = request.weight or (origin.weight if origin else None)
    rules = _measured_rules(chosen, request)
    rows = read_labelled(data, reading, chosen.record, rules, request.target, weight)
    note(
        f"The held-out rows are the {rows.table.n_rows:,} of {data}, taken to be new to the model."
    )
    if request.report:
        write_text(request.report, _page(chosen, rows, data.name, request))
        note(f"Wrote the report to {request.report}.")
    print_chosen(chosen, choosing.max_tests, request.as_json, rows)


def _measured_rules(chosen: Chosen, request: Request) -> list[Rule] | None:
    """Only their columns need be in the file."""
    if chosen.menu is None:
        return None
    rules = [chosen.rule] if chosen.names_a_rule else []
    if request.report or not rules:
        rules += chosen.menu.rules
    if request.current_rule:
        current = Rule.parse(rule_text(request.current_rule, list(chosen.record.kinds)))
        rules.append(replace(current, kinds=chosen.record.kinds))
    return rules


def _page(chosen: Chosen, rows: Labelled, title: str, request: Request) -> str:
    from evohull.report import ensemble_report, rule_report

    if chosen.menu is None:
        return ensemble_report(chosen.estimator, rows.table, rows.labels, title=title)
    current = request.current_rule and rule_text(request.current_rule, list(rows.table.names))
    return rule_report(
        chosen.estimator, *rows, current_rule=current, dialect=request.dialect, title=title
    )
