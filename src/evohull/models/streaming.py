"""Labelling a file's rows. They stream through DuckDB, so the file may be larger than memory."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from evohull.arrays import AnyArray
from evohull.cards.card import Card
from evohull.cards.scale import OWN_POINTS
from evohull.cards.wording import Wording
from evohull.errors import EvohullError, option
from evohull.labelled.labels import Label
from evohull.labelled.origin import FileLayout
from evohull.models.file_values import FileValues
from evohull.models.protocol import Decision, Model
from evohull.policies.policy import Policy
from evohull.rules.export.dialects import DUCKDB
from evohull.rules.export.sql import SqlWriter
from evohull.rules.rule import Rule
from evohull.saving import check_outputs, replacing
from evohull.spreadsheets import FORMULA, inert
from evohull.table.files.data_file import DataFile, duckdb_message, open_data, quoted
from evohull.table.files.options import ReadOptions
from evohull.table.reading import listed
from evohull.table.spelling import match_name
from evohull.table.table import Table

_BATCH_CELLS = 2_000_000
MEMORY_LIMIT = "512MB"  # of DuckDB's, beyond which it spills to disk
_FORMS = ("csv", "parquet", "json")


def predict_file(
    rule: Any,
    data: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    ids: Sequence[str] = (),
    score: Any = None,
    explain: bool = False,
    card: Card | None = None,
    reasons: int = 0,
    wording: Wording = None,
    form: str | None = None,
    **reading: Any,
) -> None:
    """Label each row of a file, in order, as `evohull predict` does.

    The file may be larger than memory. Nothing is written unless every row could be read.

    Parameters
    ----------
    rule : Rule, Policy or MOGAECClassifier
        What decides: a rule, such as `choose` returns, a policy, or a fitted ensemble.
    data : path
        As for `read_table`. Columns are found by name, whatever their case and punctuation.
    output : path or None, default=None
        Where to write. None is standard output.
    ids : sequence of str, default=()
        Columns to carry through, before the `prediction` column.
    score : fitted estimator or None, default=None
        Adds a `score` column with its probability of the positive or the predicted class.
    explain : bool, default=False
        Adds a `reasons` column with the tests that decided each row.
    card : Card or None, default=None
        Adds a `points` column.
    reasons : int, default=0
        Adds this many columns of the card's reasons: `reason_1`, `reason_2`, ...
    wording : dict, path or None, default=None
        As for `Card.reasons`.
    form : {"csv", "parquet", "json"} or None, default=None
        By default it follows the suffix of `output`. JSON has an object on each line.
    **reading
        The arguments of `read_table` that say how the file is written.

    Examples
    --------
    >>> from pathlib import Path
    >>> from evohull import Rule, predict_file
    >>> _ = Path("new.csv").write_text("id,amount\\n7,950\\n8,20\\n")
    >>> predict_file(Rule.parse("amount >= 900"), "new.csv", "flags.csv", ids=["id"])
    >>> Path("flags.csv").read_text().split()
    ['id,prediction', '7,1', '8,0']
    """
    decision, scorer = (getattr(given, "model_", given) for given in (rule, score))
    if not hasattr(decision, "predict"):
        raise EvohullError("Give the rule to label by, as in model.choose(max_fpr=0.05).")
    path = None if output is None else Path(output)
    check_outputs(
        [path], [Path(data), Path(wording) if isinstance(wording, str | PathLike) else None]
    )
    request = Request(
        decision, scorer, listed(ids), explain, form or form_of(path), card, reasons, wording
    )
    origin = getattr(scorer or decision, "origin", None)
    write_predictions(request, Path(data), path, ReadOptions(**reading), origin and origin.layout)


@dataclass(frozen=True)
class Request:
    decision: Decision
    scorer: Model | None
    ids: list[str]
    explain: bool
    form: str
    card: Card | None = None
    n_reasons: int = 0
    wording: Wording = None
    heading: str = "prediction"
    omitted: Label | None = None  # rows with this label are not written

    @property
    def added_columns(self) -> dict[str, str]:
        """Those after the prediction, with their types in SQL."""
        added = {"score": "DOUBLE"} if self.scorer else {}
        if self.card:
            added["points"] = "BIGINT" if self.card.scale == OWN_POINTS else "DOUBLE"
        added |= {f"reason_{number + 1}": "VARCHAR" for number in range(self.n_reasons)}
        return added | ({"reasons": "VARCHAR"} if self.explain else {})

    def __post_init__(self) -> None:
        if (self.n_reasons and not self.card) or (self.wording and not self.n_reasons):
            raise EvohullError(
                f"{option('wording')} needs {option('reasons')}, and those need a card."
            )
        if self.form not in _FORMS:
            raise EvohullError(f"{option('form')} must be csv, parquet or json, not {self.form!r}.")


def form_of(output: Path | None) -> str:
    suffix = output.suffix.lower() if output else ""
    if suffix in (".xlsx", ".xls", ".ods", ".tsv", ".arff"):
        raise EvohullError(f"Cannot write {suffix} files. Use .csv, .csv.gz, .parquet or .json.")
    return suffix[1:] if suffix[1:] in _FORMS else "csv"


def write_predictions(
    request: Request,
    data: Path,
    output: Path | None,
    options: ReadOptions,
    layout: FileLayout | None,
) -> None:
    """`layout` is that of the training file."""
    inputs = request.decision.inputs
    if request.scorer:
        inputs = inputs.joined(request.scorer.score_inputs)
    if request.card:
        inputs = inputs.joined(request.card.inputs)

    def write(options: ReadOptions) -> None:
        with open_data(data, replace(options, keep_empty_rows=True), inputs.fields) as file:
            file.db.execute(f"SET memory_limit = '{MEMORY_LIMIT}'")
            write_rows(request, file, FileValues(file, inputs), output)

    (layout or FileLayout()).try_reading(data, options, write)


def write_rows(request: Request, file: DataFile, values: FileValues, output: Path | None) -> None:
    ids = list(dict.fromkeys(match_name(name, file.names) for name in request.ids))
    with _draft_of(output, file.folder) as draft:
        _write(request, file, values, ids, draft)


def _write(
    request: Request, file: DataFile, values: FileValues, ids: list[str], draft: Path
) -> None:
    decision, form = request.decision, request.form
    carried = [f"{file.cell(name)} AS id{place}" for place, name in enumerate(ids)]
    shown = [f"{_cell(f'id{i}', form)} AS {DUCKDB.identifier(name)}" for i, name in enumerate(ids)]

    def copy(source: str) -> str:
        columns = [*shown, f"{_label(decision.classes, form)} AS {request.heading}"]
        for name, sql_type in request.added_columns.items():
            value = (
                _cell(name if name == "reasons" else f"nullif({name}, '')", form)
                if sql_type == "VARCHAR"
                else f"round({name}, 6)"
            )
            columns.append(f"{value} AS {name}")
        query = f"SELECT {', '.join(columns)} FROM {source}"
        if request.omitted is not None:
            query += f" WHERE class <> {decision.classes.index(request.omitted)}"
        return f"COPY ({query}) TO {quoted(str(draft))} (FORMAT {form}, USE_TMP_FILE false)"

    if isinstance(decision, Rule | Policy) and not request.added_columns:
        flags = f"SELECT *, {_class_sql(decision, values)} AS class"
        values.execute(lambda query: copy(f"({flags} FROM ({query}))"), carried, is_raw=False)
        return
    values.execute(lambda query: f"CREATE TEMP TABLE given AS {query}", carried, is_raw=True)
    _fill_found(file, values, request)
    file.db.execute(copy("given POSITIONAL JOIN found"))


def _class_sql(decision: Rule | Policy, values: FileValues) -> str:
    """Each row's place in the decision's classes."""
    writer = SqlWriter(decision.inputs, DUCKDB, values.aliases)
    if isinstance(decision, Rule):
        return f"CAST({writer.flag(decision.condition)} AS TINYINT)"
    *places, otherwise = map(decision.classes.index, decision.actions)
    tiers = zip(decision.conditions, places, strict=True)
    whens = " ".join(f"WHEN {writer.write(when, '')} THEN {place}" for when, place in tiers)
    return f"CASE {whens} ELSE {otherwise} END"


def _fill_found(file: DataFile, values: FileValues, request: Request) -> None:
    """Work through the table `given` in batches, and put the results in the table `found`."""
    db, size = file.db, max(_BATCH_CELLS // (len(values.aliases) + 10), 1)
    added = "".join(f", {name} {sql_type}" for name, sql_type in request.added_columns.items())
    db.execute(f"CREATE TEMP TABLE found (class INTEGER{added})")
    for table in values.batches("given", size):
        db.register("batch", _results(request, table))
        db.execute("INSERT INTO found BY NAME FROM batch")


def _results(request: Request, table: Table) -> dict[str, AnyArray]:
    decision = request.decision
    order = np.argsort(decision.classes)
    found: dict[str, AnyArray] = {
        "class": order[np.searchsorted(decision.classes, decision.predict(table), sorter=order)]
    }
    if request.scorer:
        found["score"] = request.scorer.scores(table)
    if request.card:
        found["points"] = request.card.points(table)
    if request.card and request.n_reasons:
        reasons = request.card.reasons(table, request.n_reasons, request.wording)
        for place in range(request.n_reasons):
            texts = [row[place] if place < len(row) else "" for row in reasons]
            found[f"reason_{place + 1}"] = np.array(texts, dtype=object)
    if request.explain:
        found["reasons"] = np.array(list(map("; ".join, decision.explain(table))), dtype=object)
    return found


def _label(classes: Sequence[Label], form: str) -> str:
    shown = [inert(label) if form == "csv" else label for label in classes]
    literals = (quoted(label) if isinstance(label, str) else str(label) for label in shown)
    cases = " ".join(f"WHEN {number} THEN {text}" for number, text in enumerate(literals))
    return f"CASE class {cases} END"


def _cell(name: str, form: str) -> str:
    if form != "csv":
        return name
    text = f"CAST({name} AS VARCHAR)"
    # Most cells start with a letter or a digit, which is quicker to see than the pattern.
    plain = f"{text} >= 'A' OR {text} BETWEEN '0' AND ':'"
    formula = f"regexp_matches({text}, {quoted(FORMULA)})"
    return f"CASE WHEN {plain} THEN {text} WHEN {formula} THEN '''' || {text} ELSE {text} END"


@contextmanager
def _draft_of(output: Path | None, folder: Path) -> Iterator[Path]:
    """A file to write to, perhaps more than once, which reaches `output` only if all goes well."""
    try:
        if output is not None and (output.is_file() or not output.exists()):
            with replacing(output) as draft:
                yield draft
            return
        yield (spool := folder / "predictions")
    except (duckdb.IOException, duckdb.TransactionException) as error:
        raise EvohullError(
            f"Cannot write {output or 'the output'}: {duckdb_message(error)}"
        ) from None
    with (
        spool.open("rb") as written,
        output.open("wb") if output else nullcontext(sys.stdout.buffer) as stream,
    ):
        shutil.copyfileobj(written, stream)
