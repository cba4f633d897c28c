"""`evohull fit`."""

import warnings
from collections import defaultdict
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from evohull.cards.card import Card
from evohull.cli.estimator import directions_in, estimator_for
from evohull.cli.options import Reading, Roles, Steering
from evohull.cli.output import command_typed, note, say, say_json
from evohull.cli.rule_arguments import rule_file, rules_in
from evohull.errors import EvohullError
from evohull.labelled.reading import read_labelled
from evohull.labelled.rows import LabelledRows
from evohull.rules.export.dialects import dialect_named
from evohull.rules.rule_files import read_text
from evohull.saving import check_outputs, write_text
from evohull.table.column import Column
from evohull.table.kinds import Kind
from evohull.table.spelling import name_key

_KIND_NAMES = {
    Kind.NUMBER: "numbers",
    Kind.CODE: "numeric categories",
    Kind.TEXT: "categories",
    Kind.BOOLEAN: "true or false",
    Kind.DATE: "dates",
    Kind.TIME: "times of day",
}
_MOST_HELD_OUT = 0.9


class Outputs(NamedTuple):
    model: Path | None = None
    report: Path | None = None
    dialect: str = "duckdb"
    as_json: bool = False


def run(
    data: Path,
    roles: Roles,
    steering: Steering,
    reading: Reading,
    shares: tuple[float, float],
    outputs: Outputs,
) -> None:
    """`shares` are of the rows to test on, and to calibrate on."""
    given = {"keep": steering.keep or [], "start_from": steering.start_from or []}
    check_outputs(
        [outputs.model, outputs.report],
        [data, steering.card, *map(rule_file, chain(*given.values()))],
    )
    dialect_named(outputs.dialect)  # a wrong one should fail before the fit
    own = {role: list(chain(*map(rules_in, texts))) for role, texts in given.items()}
    card = Card.parse(read_text(steering.card)) if steering.card else None
    steered = [*directions_in(steering), *(card.columns if card else ())]
    steered += [name for rule in chain(*own.values()) for name in rule.columns]
    with warnings.catch_warnings(record=True) as caught:  # so that they follow the list of columns
        rows = read_labelled(
            data,
            **asdict(roles),
            use=steered,
            only=card.columns if card else None,
            **asdict(reading),
        )
    _describe(data, rows, roles)
    for warning in caught:
        note(f"note: {warning.message}")
    estimator = estimator_for(steering, own, card, rows)
    if shares[1] and not hasattr(estimator, "calibrate"):
        raise EvohullError("--calibration-share applies to rules, not to ensembles.")
    if (roles.group or roles.time) and not has_fit_parameter(estimator, "groups"):
        note("With this method, --group and --time only decide which rows are held out.")
    training, testing, calibrating = _split(rows, shares, steering.seed)
    estimator.fit(training)
    if calibrating:
        estimator.calibrate(calibrating)
        if roles.group:
            note("note: Rows in groups give no guarantee. For one, use --calibrate with a file.")
    if testing:
        estimator.record_held_out(testing)
    if outputs.model:
        estimator.save(outputs.model)
        note(f"Saved the model to {outputs.model}.")
    if outputs.report:
        write_text(outputs.report, _page(estimator, training, testing, data.name, outputs.dialect))
        note(f"Wrote the report to {outputs.report}.")
    if outputs.as_json:
        kinds = {column.name: column.kind for column in rows.table.columns()}
        say_json({"columns": kinds, "identifiers": rows.left_out, **estimator.model_.summary()})
    else:
        say(estimator.model_.describe(in_full=False))


def _page(
    estimator: Any, training: LabelledRows, testing: LabelledRows | None, title: str, dialect: str
) -> str:
    from evohull.report import ensemble_report, rule_report

    shared: dict[str, Any] = {"training": training, "title": title, "command": command_typed()}
    if not hasattr(estimator, "menu_"):
        return ensemble_report(estimator, testing, **shared)
    current = getattr(estimator, "start_from", None) or getattr(estimator, "keep", None)
    return rule_report(estimator, testing, current_rule=current, dialect=dialect, **shared)


def _split(
    rows: LabelledRows, shares: tuple[float, float], seed: int
) -> tuple[LabelledRows, LabelledRows | None, LabelledRows | None]:
    if sum(shares) > _MOST_HELD_OUT:
        raise EvohullError("--test-share and --calibration-share leave too few rows to fit on.")
    rest, testing = rows.hold_out(shares[0], seed) if shares[0] else (rows, None)
    training, calibrating = (
        rest.hold_out(shares[1] / (1 - shares[0]), seed) if shares[1] else (rest, None)
    )
    uses = {"to fit on": training, "to calibrate on": calibrating, "held out": testing}
    sizes = {use: part.n_observations for use, part in uses.items() if part}
    noun = "Rows" if rows.counts is None else "Observations"
    note(f"{noun}: " + ", ".join(f"{size:,} {use}" for use, size in sizes.items()) + ".")
    if n_unused := rows.n_observations - sum(sizes.values()):
        note(
            f"{n_unused:,} earlier rows are not used, as their groups are among the later ones. "
            "If the rule will run on these same groups, give --time without --group."
        )
    return training, testing, calibrating


def _describe(path: Path, rows: LabelledRows, roles: Roles) -> None:
    note(f"Read {rows.table.n_rows:,} rows from {path}.")
    for line in rows.table.notes:
        note(f"  {line}")
    by_kind = defaultdict(list)
    for column in rows.table.columns():
        by_kind[column.kind].append(_column_text(column))
    for kind, names in by_kind.items():
        note(f"  {_KIND_NAMES[kind]}: {', '.join(names)}")
    if rows.weights is not None and (n_weightless := np.count_nonzero(rows.weights == 0)):
        note(
            f"  {n_weightless:,} rows of weight 0 are left out, even from alert budgets. "
            "To count them, give them a small weight."
        )
    keys = set(map(name_key, rows.table.names))
    apart = filter(None, (roles.weight, roles.count, roles.group, roles.time))
    if unused := [name for name in apart if name_key(name) not in keys]:
        note(f"  not learnt from: {', '.join(unused)} (--number or --category uses one)")


def _column_text(column: Column) -> str:
    n_missing, form = np.count_nonzero(column.is_missing), column.format
    details = [f"in {form.unit}"] * bool(form.unit) + [f"as {form.pattern}"] * bool(form.pattern)
    details += [f"{n_missing:,} missing"] * bool(n_missing)
    return column.name + f" ({', '.join(details)})" * bool(details)
