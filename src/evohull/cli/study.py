"""`evohull study`."""

import sys
from dataclasses import replace
from pathlib import Path

from evohull.cli.output import note, say
from evohull.errors import EvohullError
from evohull.plain_text import aligned
from evohull.study import read_study, run_study, write_outputs
from evohull.study.tables import tables


def run(
    source: str,
    output: Path,
    data: Path | None,
    quick: bool,
    repeats: int | None,
    jobs: int,
    scheduler: str | None,
) -> None:
    study = read_study(source, quick)
    study = replace(study, data=data or study.data, repeats=repeats or study.repeats)
    if study.data and Path(study.data).resolve() in (
        output.resolve(),
        (output / "tables").resolve(),
    ):
        raise EvohullError("The results could replace data files. Give them a folder of their own.")
    results = run_study(study, output, jobs, scheduler, verbose=sys.stderr.isatty())
    page = write_outputs(results, output)
    for grid in tables(results):
        if grid.name in ("paper_hull", "honest_area", "accuracy"):
            say(f"{grid.title}\n{aligned(grid.rows, n_left=1)}\n")
    note(f"All tables and plots are in {page}.")
    if results.failures:
        raise EvohullError(
            "Some runs failed. The page says why, and the next run tries them again."
        )
