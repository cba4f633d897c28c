"""Groups of options that several commands share. Each group reaches its command as one value."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, CallbackParam, Option

from evohull.errors import EvohullError

_reading = partial(Option, rich_help_panel="Reading the data", show_default=False)
_choosing = partial(Option, rich_help_panel="Choosing from the model", show_default=False)
_roles = partial(Option, rich_help_panel="Columns", metavar="COLUMN", show_default=False)
_comparing = partial(Option, rich_help_panel="Comparing and monitoring", show_default=False)
_card = partial(Option, rich_help_panel="For a card", show_default=False)
_sql = partial(Option, rich_help_panel="For SQL", show_default=False)
_steering = partial(Option, rich_help_panel="Steering the search", show_default=False)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter of `command` as that class's fields."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        p.name: p.annotation for p in parameters if is_dataclass(p.annotation)
    }

    @wraps(command)
    def expanded(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    flat = [
        part.replace(kind=part.KEYWORD_ONLY)
        for p in parameters
        for part in (
            inspect.signature(p.annotation).parameters.values() if p.name in groups else [p]
        )
    ]
    expanded.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    expanded.__annotations__ = {part.name: part.annotation for part in flat}
    return expanded


def _readable(parameter: CallbackParam, value: Any) -> Any:
    from evohull.table.files.options import ReadOptions

    try:
        ReadOptions(**{str(parameter.name): value})
    except EvohullError as error:
        raise BadParameter(str(error)) from None
    return value


_checked = partial(_reading, callback=_readable)


@dataclass(frozen=True)
class Reading:
    encoding: Annotated[str, _checked(help="Of a text file, if not UTF-8: cp1252, utf-16, ...")] = (
        "utf-8"
    )
    separator: Annotated[
        str | None, _checked(help="Between fields: a character, tab or space.")
    ] = None
    decimal: Annotated[str | None, _checked(help="The decimal mark, . or ,")] = None
    date_format: Annotated[str | None, _reading(help="Such as '%d/%m/%Y'.")] = None
    last_year: Annotated[
        int | None, _checked(help="The latest year that a two-digit year can mean.")
    ] = None
    missing: Annotated[
        list[str] | None, _reading(help="A value that means missing, or COLUMN=VALUE. Repeatable.")
    ] = None
    skip_rows: Annotated[int | None, _reading(help="Rows above the header.", min=0)] = None
    skip_footer: Annotated[int | None, _reading(help="Rows under the data.", min=0)] = None
    header: Annotated[
        bool | None, _reading("--header/--no-header", help="Whether the columns are named.")
    ] = None
    sheet: Annotated[str | None, _reading(help="Of a workbook with several.")] = None


@dataclass(frozen=True)
class Choosing:
    max_fpr: Annotated[
        float | None, _choosing(help="Flag at most this share of the negatives: 0.01 is 1%.")
    ] = None
    min_recall: Annotated[
        float | None, _choosing(help="Catch at least this share of the positives.")
    ] = None
    min_precision: Annotated[
        float | None, _choosing(help="At least this share of the flagged rows must be positive.")
    ] = None
    max_alert_rate: Annotated[
        float | None, _choosing(help="Flag at most this share of all cases, whatever they weigh.")
    ] = None
    cost_fp: Annotated[float | None, _choosing(help="What a false alarm costs.")] = None
    cost_fn: Annotated[float | None, _choosing(help="What a miss costs.")] = None
    prevalence: Annotated[
        float | None,
        _choosing(help="The share of cases that are positive where the rule will run."),
    ] = None
    max_tests: Annotated[
        int | None, _choosing(help="Consider only rules of up to this many tests.", min=1)
    ] = None
    max_cost: Annotated[
        float | None, _choosing(help="The most that a rule's columns may cost, by --column-cost.")
    ] = None
    rule: Annotated[int | None, _choosing(help="A rule by its number in `show`.", min=1)] = None
    calibrate: Annotated[
        Path | None, _choosing(help="Choose by the rates on this labelled file of new rows.")
    ] = None
    confidence: Annotated[
        float | None,
        _choosing(help="Guarantee the budget with this probability. Needs calibration rows."),
    ] = None
    mix_on: Annotated[
        str | None,
        _choosing(help="Share rows between two rules by this id column, to spend the budget."),
    ] = None
    max_members: Annotated[
        int | None, _choosing(help="Consider only ensembles of up to this many members.", min=1)
    ] = None
    tier: Annotated[
        list[str] | None,
        _choosing(
            help="An action and its budgets, which count the tiers before it. Repeatable.",
            metavar="block:min-precision=0.8",
        ),
    ] = None
    otherwise: Annotated[
        str | None, _choosing(help="The action where no tier holds; pass by default.")
    ] = None


def _credit_scale(given: str) -> tuple[float, float, float]:
    try:
        score, odds, doubling = map(float, given.split(":"))
    except ValueError:
        raise BadParameter("Give three numbers, as in 600:50:20.") from None
    return score, odds, doubling


Scale = Annotated[
    Any,
    _card(
        "--scale",
        help="Show a credit score: the base score, its odds, and the points that double them.",
        metavar="600:50:20",
        parser=_credit_scale,
    ),
]
Reasons = Annotated[int, _card(help="Give up to this many reasons for each row.", min=0, max=60)]
Wording = Annotated[
    Path | None, _card(help="A table of two columns: a column or a reason, and your words for it.")
]
Dialect = Annotated[
    str,
    _sql(
        help="duckdb (by default), sqlite, postgres, mysql, bigquery, snowflake, spark, "
        "databricks, redshift, trino, clickhouse or sqlserver."
    ),
]
Ids = Annotated[list[str] | None, Option("--id", help="A column to carry through. Repeatable.")]


@dataclass(frozen=True)
class Sql:
    dialect: Dialect = "duckdb"
    table: Annotated[
        str | None, _sql(help="Write a whole query of this table, or of a dbt {{ ref('name') }}.")
    ] = None
    ids: Ids = None
    plain: Annotated[
        bool, _sql("--plain", help="Leave out the cleaning, for a table with proper types.")
    ] = False
    quote: Annotated[
        bool, _sql("--quote/--no-quote", help="Names in quotes, or bare as Snowflake wants them.")
    ] = True


@dataclass(frozen=True)
class Roles:
    target: Annotated[str, _roles(help="The labels: a name, or a position from 1.")]
    positive: Annotated[
        str | None, _roles(help="The label to flag, against all others.", metavar="LABEL")
    ] = None
    ignore: Annotated[list[str] | None, _roles(help="Leave it out. Repeatable.")] = None
    category: Annotated[list[str] | None, _roles(help="Read it as categories. Repeatable.")] = None
    number: Annotated[list[str] | None, _roles(help="Read it as numbers. Repeatable.")] = None
    weight: Annotated[
        str | None, _roles(help="How much each row matters, such as money at stake.")
    ] = None
    count: Annotated[str | None, _roles(help="How many observations each row stands for.")] = None
    group: Annotated[
        str | None,
        _roles(help="Rows that share a value, such as a patient's, stay together in splits."),
    ] = None
    time: Annotated[
        str | None, _roles(help="When each row came. Splits then test on later rows.")
    ] = None


@dataclass(frozen=True)
class Evaluating:
    target: Annotated[str | None, _roles(help="The labels, if not named as in training.")] = None
    positive: Annotated[
        str | None, _roles(help="The label that written rules flag.", metavar="LABEL")
    ] = None
    weight: Annotated[str | None, _roles(help="The rows' weights, if not as in training.")] = None
    count: Annotated[str | None, _roles(help="The rows' counts, if not as in training.")] = None
    group: Annotated[
        str | None, _roles(help="Rows that belong together, if not as in training.")
    ] = None
    by: Annotated[
        list[str] | None,  # so that a second one is refused, and does not replace the first
        _comparing(
            help="Break the figures down. A date takes day, week, month, quarter or year.",
            metavar="COLUMN[:month]",
        ),
    ] = None
    reference: Annotated[
        str | None,
        _comparing(help="The group that ratios are to; by default the largest or first."),
    ] = None
    against: Annotated[
        str | None,
        _comparing("--against", "--current-rule", help="Your current rule, or @FILE of them."),
    ] = None
    swaps: Annotated[
        Path | None, _comparing(help="Write the rows that only one of the two flags here.")
    ] = None
    ids: Annotated[
        list[str] | None,
        _comparing("--id", help="A column for --swaps; all by default. Repeatable."),
    ] = None
    fail_if: Annotated[
        list[str] | None,
        _comparing(help="Exit with 3 if this holds: budget, drift, 'fpr>0.05', ... Repeatable."),
    ] = None


@dataclass(frozen=True)
class Steering:
    method: Annotated[
        str | None,
        _steering(
            help="hull or scorecard; mogaec for more than two classes; pope-gp, ch-mogp and rivals."
        ),
    ] = None
    max_tests: Annotated[
        int | None, _steering(help="The most tests: by default 16 in a rule, and 32 on a card.")
    ] = None
    max_columns: Annotated[int | None, _steering(help="The most columns in a rule or a card.")] = (
        None
    )
    column_cost: Annotated[
        list[str] | None,
        _steering(help="What a column costs to obtain. Repeatable.", metavar="COLUMN=COST"),
    ] = None
    keep: Annotated[
        list[str] | None,
        _steering(help="A rule in production, or @FILE of them, to add to. Repeatable."),
    ] = None
    max_points: Annotated[int | None, _steering(help="The most points for one band of a card.")] = (
        None
    )
    pairs: Annotated[
        bool | None,
        _steering("--pairs/--no-pairs", help="Whether a card may give points to a pair of tests."),
    ] = None
    card: Annotated[
        Path | None, _steering(help="A text file with a card of your own, to measure as it is.")
    ] = None
    teacher: Annotated[
        bool | None,
        _steering(
            "--teacher/--no-teacher",
            help="Learn from a stronger model where that helps, as by default.",
        ),
    ] = None
    focus_max_fpr: Annotated[float | None, _steering(help="Search mostly up to this FPR.")] = None
    focus_min_recall: Annotated[float | None, _steering(help="Search mostly from this recall.")] = (
        None
    )
    increasing: Annotated[
        list[str] | None,
        _steering(
            help="A column whose higher values may only make a flag likelier. For categories, "
            "list them from the lowest: grade=A,B,C. Repeatable."
        ),
    ] = None
    decreasing: Annotated[
        list[str] | None,
        _steering(help="A column whose lower values may only make a flag likelier. Repeatable."),
    ] = None
    min_support: Annotated[
        float | None, _steering(help="Rows, or a share, that each part of a rule must decide.")
    ] = None
    start_from: Annotated[
        list[str] | None,
        _steering(help="Your current rule, or @FILE with a rule on each line. Repeatable."),
    ] = None
    member: Annotated[
        str | None, _steering(help="Of an ensemble: auto, tree (which exports), mlp, knn or mixed.")
    ] = None
    as_published: Annotated[
        bool | None,
        _steering("--as-published", help="Run MOGAEC with none of our additions."),
    ] = None
    max_members: Annotated[int | None, _steering(help="The largest ensemble; 19 by default.")] = (
        None
    )
    population_size: Annotated[
        int | None, _steering(help="The size of the population, for the papers' methods.")
    ] = None
    generations: Annotated[int | None, _steering(help="The length of an ensemble's search.")] = None
    max_evaluations: Annotated[int | None, _steering(help="The length of a rule search.")] = None
    max_time: Annotated[float | None, _steering(help="Stop after this many seconds.")] = None
    jobs: Annotated[int | None, _steering(help="Threads; all cores by default.")] = None
    seed: Annotated[int, _steering(help="One seed gives one model.", min=0, max=2**32 - 1)] = 0
