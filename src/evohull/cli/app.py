"""The commands and their own options."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from evohull.cli.options import (
    Choosing,
    Dialect,
    Evaluating,
    Ids,
    Reading,
    Reasons,
    Roles,
    Scale,
    Sql,
    Steering,
    Wording,
    with_groups,
)

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Data = Annotated[
    Path, Argument(metavar="DATA", help="CSV, TSV, Parquet, Excel or ARFF; - for standard input.")
]
Model = Annotated[
    Path,
    Argument(metavar="MODEL", help="A file from `fit -o`, or a text file of rules or a policy."),
]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Write here, not to standard output.")
]
Report = Annotated[Path | None, Option(help="Write an HTML report here.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]


class Format(StrEnum):
    SQL = "sql"
    PYTHON = "python"
    TEXT = "text"
    MODEL = "model"


class Value(StrEnum):
    FLAG = "flag"
    POINTS = "points"
    RISK = "risk"
    REASONS = "reasons"


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(f"evohull {version('evohull')}")
        raise Exit


@app.callback()
def _main(
    version: Annotated[bool, Option("--version", callback=_print_version, is_eager=True)] = False,
) -> None:
    """Fit once, and pick a small rule, or a card's cut-off, for any budget or cost."""


@app.command()
def demo(
    report: Report = None,
    save_data: Annotated[Path | None, Option(help="Only write the data here, as CSV.")] = None,
) -> None:
    """Fit rules to the breast cancer data that scikit-learn ships."""
    from evohull.cli.demo import run

    run(report, save_data)


@app.command()
@with_groups
def fit(
    data: Data,
    roles: Roles,
    steering: Steering,
    reading: Reading,
    output: Annotated[Path | None, Option("--output", "-o", help="Save the model here.")] = None,
    report: Report = None,
    dialect: Dialect = "duckdb",
    test_share: Annotated[
        float, Option(help="The share of rows held out, to report on.", min=0, max=0.9)
    ] = 0.25,
    calibration_share: Annotated[
        float,
        Option(
            help="The share of rows held out to choose by, as --confidence needs.", min=0, max=0.9
        ),
    ] = 0,
    as_json: Json = False,
) -> None:
    """Learn a menu of rules or a points card; or an ensemble, for more than two classes."""
    from evohull.cli.fit import Outputs, run

    outputs = Outputs(output, report, dialect, as_json)
    run(data, roles, steering, reading, (test_share, calibration_share), outputs)


@app.command()
@with_groups
def show(
    model: Model, choosing: Choosing, reading: Reading, scale: Scale = None, as_json: Json = False
) -> None:
    """Print a model's menu or card, or the rule for a budget or cost."""
    from evohull.cli.show import run

    run(model, choosing, reading, scale, as_json)


@app.command()
@with_groups
def predict(
    model: Model,
    data: Data,
    choosing: Choosing,
    reading: Reading,
    output: Output = None,
    ids: Ids = None,
    score: Annotated[
        bool, Option("--score", help="Add the probability of the class, and a card's points.")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Add the tests that decided each row.")
    ] = False,
    reasons: Reasons = 0,
    wording: Wording = None,
    scale: Scale = None,
    as_json: Annotated[bool, Option("--json", help="Write a JSON object on each line.")] = False,
) -> None:
    """Label each row, in order, as CSV; or as Parquet to a .parquet file."""
    from evohull.cli.predict import Extras, run

    extras = Extras(ids or [], score, explain, reasons, wording, scale)
    run(model, data, choosing, reading, extras, output, as_json)


@app.command()
@with_groups
def evaluate(
    model: Model,
    data: Data,
    choosing: Choosing,
    evaluating: Evaluating,
    reading: Reading,
    report: Report = None,
    dialect: Dialect = "duckdb",
    as_json: Json = False,
) -> None:
    """Measure a model or written rules on some rows, with or without labels, and look for drift."""
    from evohull.cli.evaluate import Outputs, run

    run(model, data, choosing, evaluating, reading, Outputs(report, dialect, as_json))


@app.command()
@with_groups
def export(
    model: Model,
    choosing: Choosing,
    reading: Reading,
    sql: Sql,
    form: Annotated[Format, Option("--format", help="model saves a policy's file.")] = Format.SQL,
    value: Annotated[
        Value | None,
        Option(help="What a card gives: its points, or with a budget or cost, the flag."),
    ] = None,
    reasons: Reasons = 4,
    wording: Wording = None,
    scale: Scale = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Write the chosen rule, a policy or a card as SQL, a Python function or text."""
    from evohull.cli.export import Request, run

    request = Request(form, value, sql, reasons, wording, scale)
    run(model, choosing, reading, request, output, as_json)


@app.command()
def study(
    source: Annotated[str, Argument(metavar="STUDY", help="A TOML file, ch-mogp or mogaec.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder; it resumes.")] = Path("study"),
    data: Annotated[
        Path | None, Option(help="A folder of data sets, not to download them.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="A few minutes' worth.")] = False,
    repeats: Annotated[int | None, Option(help="In place of the study's.", min=1)] = None,
    jobs: Annotated[int, Option(help="Local processes; -1 for all cores.")] = -1,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
) -> None:
    """Compare methods on data sets, under the papers' protocol or your own."""
    from evohull.cli.study import run

    run(source, output, data, quick, repeats, jobs, scheduler)


@app.command()
def precompile(
    methods: Annotated[
        list[str] | None, Argument(help="hull, scorecard, ch-mogp or mogaec; all by default.")
    ] = None,
) -> None:
    """Compile now what the first fit would, as when a container image is built."""
    from evohull.cli.output import note
    from evohull.estimators.precompiling import METHODS, precompile

    note(f"The compiled code is in {precompile(methods or METHODS)}.")
