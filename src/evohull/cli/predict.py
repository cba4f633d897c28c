"""`evohull predict`. Rows stream through DuckDB, so a file may be larger than memory."""

import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from evohull.arrays import AnyArray
from evohull.cli.chosen import Chosen
from evohull.cli.inputs import kinds_read_by, open_file
from evohull.cli.options import Choosing, Reading
from evohull.cli.output import check_outputs
from evohull.cli.spellings import check_spellings
from evohull.errors import EvohullError
from evohull.rules.conditions import map_tests
from evohull.rules.rule import Rule
from evohull.saving import replacing
from evohull.spreadsheets import FORMULA, inert
from evohull.table.column import Kind
from evohull.table.files.casting import identifier, quoted
from evohull.table.files.data_file import DataFile, table_of
from evohull.table.labels import Label
from evohull.table.table import Table

_BATCH_CELLS = 2_000_000


class Extras(NamedTuple):
    id_column: str | None
    score: bool
    explain: bool


def run(
    model: Path,
    data: Path,
    choosing: Choosing,
    reading: Reading,
    extras: Extras,
    output: Path | None,
    as_json: bool,
) -> None:
    check_outputs([output], [model, data, choosing.calibrate])
    chosen = Chosen(model, choosing, reading)
    rule = chosen.rule if chosen.menu or extras.explain else None
    form = "json" if as_json else _form_of(output)
    with open_file(data, reading, chosen.record, keeps_empty_records=True) as file:
        file.limit_memory()
        id_name = extras.id_column and file.find(extras.id_column)
        carried = f"{file.cell(id_name) if id_name else 'NULL'} AS carried"
        check_spellings(file, chosen.record, [rule] if rule else None)
        if rule is not None and not (extras.score or extras.explain):
            query = _rule_query(file, rule, chosen.record.classes, carried)
        else:
            query = _in_batches(file, *_python_scorer(chosen, rule, extras), carried)
        shown = [f"{_cell('carried', form)} AS {identifier(id_name)}"] if id_name else []
        shown.append(f"{_label(chosen.record.classes, form)} AS prediction")
        shown += ["round(score, 6) AS score"] * extras.score
        shown += [f"{_cell('reasons', form)} AS reasons"] * extras.explain
        _write(file, f"SELECT {', '.join(shown)} FROM ({query})", form, output)


def _form_of(output: Path | None) -> str:
    suffix = output.suffix.lower() if output else ""
    if suffix in (".xlsx", ".xls", ".ods", ".tsv", ".arff"):
        raise EvohullError(f"Cannot write {suffix} files. Use .csv, .csv.gz, .parquet or .json.")
    return suffix[1:] if suffix in (".parquet", ".json") else "csv"


def _rule_query(file: DataFile, rule: Rule, classes: list[Label], carried: str) -> str:
    """The rule runs as its own exported SQL."""
    kinds = kinds_read_by([rule])
    aliases = {name: f"v{place}" for place, name in enumerate(kinds)}
    renamed = map_tests(rule.condition, lambda test: replace(test, column=aliases[test.column]))
    sql = Rule(renamed, kinds={aliases[name]: kind for name, kind in kinds.items()}).to_sql(
        "duckdb"
    )
    positive = classes.index(rule.positive)
    verdict = f"CASE WHEN {sql} THEN {positive} ELSE {1 - positive} END"
    return f"SELECT carried, {verdict} AS class FROM ({file.select(kinds, carried)})"


def _python_scorer(
    chosen: Chosen, rule: Rule | None, extras: Extras
) -> tuple[Mapping[str, Kind], Callable[[Table], dict[str, AnyArray]]]:
    """The columns needed, and a function from a batch of them to its output."""
    menu = chosen.menu

    def vote(table: Table) -> dict[str, AnyArray]:
        shares = chosen.estimator.predict_proba(table)
        return {"class": shares.argmax(axis=1), "score": shares.max(axis=1).round(3)}

    if menu is None or rule is None:
        return chosen.record.kinds, vote

    def decide(table: Table) -> dict[str, AnyArray]:
        found: dict[str, AnyArray] = {
            "class": np.searchsorted(chosen.record.classes, rule.predict(table))
        }
        if extras.score:
            found["score"] = menu.score.probability(table)
        if extras.explain:
            found["reasons"] = np.array(list(map("; ".join, rule.explain(table))), dtype=object)
        return found

    scoring = [
        replace(rule, condition=condition) for condition, _ in menu.score.points
    ] * extras.score
    return kinds_read_by([rule, *scoring]), decide


def _in_batches(
    file: DataFile,
    kinds: Mapping[str, Kind],
    score: Callable[[Table], dict[str, AnyArray]],
    carried: str,
) -> str:
    db, size = file.db, max(_BATCH_CELLS // (len(kinds) + 10), 1)
    db.execute(f"CREATE TEMP TABLE given AS {file.select(kinds, carried)}")
    db.execute("CREATE TEMP TABLE found (class INTEGER, score DOUBLE, reasons VARCHAR)")
    [(n_rows,)] = db.sql("SELECT count(*) FROM given").fetchall()
    for start in range(0, n_rows, size):
        batch = db.sql(f"FROM given WHERE rowid >= {start} AND rowid < {start + size}").fetchnumpy()
        db.register("batch", score(table_of(list(batch.values()), kinds)))
        db.execute("INSERT INTO found BY NAME FROM batch")
    return "SELECT carried, found.* FROM given POSITIONAL JOIN found"


def _label(classes: list[Label], form: str) -> str:
    shown = [inert(label) if form == "csv" else label for label in classes]
    literals = (quoted(label) if isinstance(label, str) else str(label) for label in shown)
    return f"CASE class {' '.join(f'WHEN {i} THEN {text}' for i, text in enumerate(literals))} END"


def _cell(name: str, form: str) -> str:
    if form != "csv":
        return name
    text = f"CAST({name} AS VARCHAR)"
    # Most cells start with a letter or a digit, which is quicker to see than the pattern.
    plain = f"{text} >= 'A' OR {text} BETWEEN '0' AND ':'"
    formula = f"regexp_matches({text}, {quoted(FORMULA)})"
    return f"CASE WHEN {plain} THEN {text} WHEN {formula} THEN '''' || {text} ELSE {text} END"


def _write(file: DataFile, query: str, form: str, output: Path | None) -> None:
    """Nothing is written unless every row could be read."""

    def copy_to(path: Path) -> None:
        file.db.execute(
            f"COPY ({query}) TO {quoted(str(path))} (FORMAT {form}, USE_TMP_FILE false)"
        )

    if output is not None:
        with replacing(output) as draft:
            copy_to(draft)
        return
    with TemporaryDirectory(prefix="evohull-") as folder:
        copy_to(spool := Path(folder) / "predictions")
        with spool.open("rb") as written:
            shutil.copyfileobj(written, sys.stdout.buffer)
