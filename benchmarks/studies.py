from dataclasses import replace
from tempfile import TemporaryDirectory

from benchmarks.common import header, row, timed
from benchmarks.datasets import load
from evohull.search.paper.algorithms import ALGORITHMS
from evohull.study import Study, run_study


def run(folders):
    names = ["australian", "german", "pima", "sonar"]
    study = Study(
        datasets={name: load(name, folders) for name in names},
        methods={a: a for a in ALGORITHMS},
        repeats=1,
        evaluations="table-3",
    )
    header("160 runs", "seconds", "of which fits", "added by the runner", "speed-up")
    alone = None
    for n_jobs in (1, 2):
        with TemporaryDirectory() as warm, TemporaryDirectory() as work:
            run_study(replace(study, datasets=["monks-1"], evaluations=100), warm, n_jobs)
            seconds, results = timed(run_study, study, work, n_jobs)
        fits = sum(r["value"] for r in results.rows() if r["measure"] == "seconds") / n_jobs
        alone = alone or seconds
        row(f"{n_jobs} worker(s)", seconds, fits, f"{seconds / fits - 1:.0%}", alone / seconds)
