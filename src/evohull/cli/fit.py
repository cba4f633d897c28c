"""`evohull fit`."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from evohull.arrays import Ints
from evohull.cli import printing
from evohull.cli.estimator import estimator_for
from evohull.cli.holdout import set_aside
from evohull.cli.inputs import Labelled, rule_file
from evohull.cli.options import Reading, Roles, Steering
from evohull.cli.output import check_outputs, note, say, say_json
from evohull.cli.training_file import TrainingFile, read_training_file
from evohull.errors import EvohullError
from evohull.estimators.rule_classifier import RuleClassifier
from evohull.rules.rule import Rule
from evohull.saving import write_text
from evohull.table.copies import Copies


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
    check_outputs(
        [outputs.model, outputs.report], [data, *map(rule_file, steering.start_from or ())]
    )
    if outputs.report:
        Rule(True).to_sql(outputs.dialect)  # a wrong dialect should fail before the fit
    file = read_training_file(data, roles, reading)
    n_classes = len(np.unique(file.rows.labels))
    model = estimator_for(steering, n_classes, file.positive, list(file.rows.table.names))
    has_rules = isinstance(model, RuleClassifier)
    if not has_rules and (roles.weight or shares[1]):
        raise EvohullError("--weight and --calibration-share apply to rules, not to ensembles.")
    if (roles.group or roles.time) and not has_fit_parameter(model, "groups"):
        note("With this method, --group and --time only decide which rows are held out.")
    training, testing, calibrating = _split(file, shares, steering.seed, has_rules)
    _fit(model, file, training)
    held_out = file.rows.take(testing) if len(testing) else None
    if len(calibrating):
        model.calibrate(*file.rows.take(calibrating))
    if has_rules and held_out:
        model.menu_ = model.menu_.tested_on(*held_out)
    if outputs.model:
        model.save(outputs.model)
        note(f"Saved the model to {outputs.model}.")
    if outputs.report:
        write_text(
            outputs.report, _page(model, data.name, file.rows.take(training), held_out, outputs)
        )
        note(f"Wrote the report to {outputs.report}.")
    _print(model, file, held_out, outputs)


def _split(
    file: TrainingFile, shares: tuple[float, float], seed: int, has_rules: bool
) -> list[Ints]:
    if sum(shares) > 0.9:
        raise EvohullError("--test-share and --calibration-share leave too few rows to fit on.")
    labels = file.rows.labels
    cells, classes = (
        [c.cells for c in file.rows.table.columns()],
        np.unique(labels, return_inverse=True)[1],
    )
    order = classes, Copies.of(cells, classes).observations(), file.groups, file.times, seed
    rest, testing = set_aside(np.arange(len(labels)), shares[0], *order)
    training, calibrating = set_aside(rest, shares[1] / (1 - shares[0]), *order)
    n_classes = len(np.unique(labels))
    for part, share in ((training, 1), (testing, shares[0]), (calibrating, shares[1])):
        if share and len(np.unique(labels[part])) < (n_classes if has_rules else 1):
            raise EvohullError(
                "There are too few rows of some class to hold any out. Use --test-share 0."
            )
    parts = zip(
        (training, calibrating, testing), ("to fit on", "to calibrate on", "held out"), strict=True
    )
    note("Rows: " + ", ".join(f"{len(rows):,} {use}" for rows, use in parts if len(rows)) + ".")
    if n_unused := len(labels) - len(training) - len(testing) - len(calibrating):
        note(
            f"{n_unused:,} earlier rows are not used, as their groups are among the later ones. "
            "If the rule will run on these same groups, give --time without --group."
        )
    return [training, testing, calibrating]


def _fit(model: Any, file: TrainingFile, training: Ints) -> None:
    extras = {"sample_weight": file.rows.weights, "groups": file.groups, "times": file.times}
    taken = {
        k: v[training] for k, v in extras.items() if v is not None and has_fit_parameter(model, k)
    }
    model.fit(file.rows.table.take(training), file.rows.labels[training], **taken)
    model._origin = file.origin


def _page(
    model: Any, title: str, training: Labelled, held_out: Labelled | None, outputs: Outputs
) -> str:
    from evohull.report import ensemble_report, rule_report

    X, y, weights = held_out or (None, None, None)
    if not isinstance(model, RuleClassifier):
        return ensemble_report(model, X, y, title=title)
    [current, *_] = getattr(model, "start_from", None) or [None]
    options: dict[str, Any] = {"current_rule": current, "dialect": outputs.dialect, "title": title}
    return rule_report(model, X, y, weights, training=training[:2], **options)


def _print(model: Any, file: TrainingFile, held_out: Labelled | None, outputs: Outputs) -> None:
    if isinstance(model, RuleClassifier):
        summary, text = (
            printing.menu_summary(model.menu_),
            printing.menu_text(model.menu_, few=True),
        )
    else:
        summary = printing.ensemble_summary(model, held_out)
        text = printing.ensemble_text(summary)
    if outputs.as_json:
        kinds = {column.name: column.kind for column in file.rows.table.columns()}
        say_json({"columns": kinds, "identifiers": file.left_out, **summary})
    else:
        say(text)
