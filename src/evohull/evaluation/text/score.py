"""How a model's score ranks the rows, and whether its risks came true."""

from collections.abc import Iterator

from evohull.evaluation.tables import WHOLE, Row, Tables
from evohull.evaluation.text.cells import Section, amount, by, percent, share


def score(tables: Tables, source: str) -> Iterator[Section]:
    basis = by(tables, tables.bases[-1])
    if rows := list(tables.ranking([WHOLE, *tables.groups])):
        header = ["", "AUC", "Gini", "KS", "mean risk given", "share positive"]
        yield Section(f"The model's score, {source}{basis}", [header, *map(_ranking_cells, rows)])
    scorer = tables.measured.scorer
    if scorer and scorer.is_card and (bands := list(tables.calibration([WHOLE]))):
        cells = [[percent(b["predicted"]), amount(b["cases"]), share(b, "observed")] for b in bands]
        header = ["risk given", "cases", "share positive"]
        yield Section(f"Each band of the score, {source}{basis}", [header, *cells])


def _ranking_cells(row: Row) -> list[str]:
    return [
        str(row.get("group", "all")),
        "{auc:.3f} ({auc_low:.3f}-{auc_high:.3f})".format(**row),
        *(f"{row[name]:.3f}" for name in ("gini", "ks")),
        *(percent(row[name]) for name in ("predicted", "observed")),
    ]
