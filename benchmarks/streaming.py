"""Both sides use all cores, read the same CSV file, and write the same bytes.

DuckDB gets the bare comparisons, with none of the trimming and checks that `predict` does.
"""

import filecmp
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.common import header, in_process, row
from evohull import load

ROWS = """
COPY (
    SELECT *, CASE WHEN random() < 0.02 + 0.5 * (amount > 900 AND country = 'NA')::INT
        + 0.4 * (is_new AND age < 30)::INT + 0.2 * (opened > '2024-09-01')::INT
        THEN 'fraud' ELSE 'ok' END AS verdict
    FROM (
        SELECT 'T' || i AS id, round(exp(4 + 4 * random()), 2) AS amount,
            ['NO', 'NA', 'DE', 'FR'][1 + i % 4] AS country, random() < 0.5 AS is_new,
            CASE WHEN random() < 0.95 THEN 18 + floor(60 * random())::INT END AS age,
            DATE '2023-01-01' + floor(700 * random())::INT AS opened,
            round(random(), 4) AS a, round(random(), 4) AS b, floor(1000 * random())::INT AS c
        FROM range({}) AS t(i)
    )
) TO '{}'
"""
ALONE = """
import duckdb, sys
query = f"SELECT id, if({sys.argv[1]}, 'fraud', 'ok') AS prediction FROM 'large.csv'"
duckdb.sql(f"COPY ({query}) TO 'b.csv'")
"""


def run(folders):
    with TemporaryDirectory() as name:
        work = Path(name)
        for n_rows, file in ((20_000, "small.csv"), (10**7, "large.csv")):
            duckdb.sql("SELECT setseed(0)")
            duckdb.sql(ROWS.format(n_rows, work / file))
        in_process(
            "-m", "evohull", "fit", "small.csv", "--target", "verdict", "-o", "m.json", cwd=work
        )
        rule = load(work / "m.json").choose(max_fpr=0.2)
        command = "-m evohull predict m.json large.csv --max-fpr 0.2 --id id -o a.csv"
        ours = min(in_process(*command.split(), cwd=work) for _ in range(2))
        bare = rule.to_sql(plain=True)
        theirs = min(in_process("-c", ALONE, bare, cwd=work) for _ in range(2))
        assert filecmp.cmp(work / "a.csv", work / "b.csv", shallow=False)
        header(
            f"10 million rows, {rule.n_tests} tests of {len(rule.columns)} columns",
            "seconds",
            "peak, GB",
            "× predict",
        )
        row("`evohull predict`", *ours[:2], 1)
        row("DuckDB alone", *theirs[:2], theirs[0] / ours[0])
        for options in ("", "--weight amount --by opened:month --against age<30"):
            command = f"-m evohull evaluate m.json large.csv --max-fpr 0.2 {options}"
            seconds, peak, _ = min(in_process(*command.split(), cwd=work) for _ in range(2))
            row(
                f"`evohull evaluate {options}`".replace(" `", "`"), seconds, peak, seconds / ours[0]
            )
