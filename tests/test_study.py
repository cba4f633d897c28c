import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from samples import bells, blobs
from sklearn.linear_model import LogisticRegression

from evohull import EvohullError
from evohull.study import Method, Study, read_study, run_study, runner, write_outputs
from evohull.study.plan import budget_of
from evohull.study.results import Run, StudyResults
from evohull.study.store import describe

SMALL = Study(
    datasets=["monks-1"],
    methods={"a": "ch-mogp", "b": "moead"},
    repeats=1,
    folds=3,
    evaluations=1500,
)

TOML = """
data = "data"
datasets = ["mine"]
repeats = 1
folds = 2
evaluations = 600
[methods.ch-mogp]
[methods."<b>_parts"]
name = "nsga-ii"
parameters = { indicator = "area" }
[methods.own]
selection = "own.py:fewest_errors"
[methods.linear]
estimator = "sklearn.linear_model:LogisticRegression"
[methods.hull]
parameters = { max_evaluations = 500, max_tests = 3 }
[methods."c4.5"]
"""


def figures(results):
    return [row for row in results.rows() if row["measure"] != "seconds"]


def n_stored(folder):
    if not (folder / "runs.sqlite").exists():
        return 0
    with closing(sqlite3.connect(folder / "runs.sqlite")) as db:
        try:
            return db.execute("SELECT count(*) FROM runs").fetchone()[0]
        except sqlite3.OperationalError:
            return 0


def test_a_study_file_gives_tidy_results_tables_plots_and_a_page(cli):
    X, y = bells(200)
    Path("data").mkdir()
    pd.DataFrame(X, columns=list("abcd")).assign(label=y).to_csv("data/mine.csv", index=False)
    Path("own.py").write_text(
        "def fewest_errors(errors, count, rng):\n    return errors.sum(1).argsort()[:count]\n"
    )
    Path("s.toml").write_text(TOML)
    assert "paper's measure" in cli("study", "s.toml", "--jobs", 1).out
    tidy = pd.read_csv("study/results.csv", dtype={"checkpoint": str})
    final = tidy[tidy.checkpoint == "1"].pivot(
        index=["method", "fold"], columns="measure", values="value"
    )
    assert len(final) == 12
    assert (final.paper_hull >= final.honest_area - 1e-9).all()
    assert final.honest_area["linear"].mean() > 0.75
    assert tidy[tidy.method == "own"].checkpoint.nunique() == 7
    assert r"\textless{}b\textgreater{}\_parts" in Path("study/tables/cost.tex").read_text()
    assert "<b>_parts" not in Path("study/index.html").read_text()
    assert Path("study/plots/distinct.svg").exists()


def test_only_runs_with_other_settings_are_run_again(tmp_path, monkeypatch):
    first, calls, run_trial = run_study(SMALL, tmp_path, n_jobs=1), [], runner.run_trial
    monkeypatch.setattr(runner, "run_trial", lambda trial: calls.append(trial) or run_trial(trial))
    changed = replace(SMALL, methods={"a": "ch-mogp", "b": Method("moead", {"max_tests": 2})})
    assert max(run_study(changed, tmp_path, n_jobs=1).values("size", "monks-1", "b")) <= 2
    assert figures(run_study(SMALL, tmp_path, n_jobs=1)) == figures(first)
    assert len(calls) == 3


def test_a_variable_that_a_selection_function_reads_is_one_of_its_settings():
    def keyed(weight):
        script = {"weight": weight}
        exec("def select(errors, count, rng): return [weight * e for e in errors]", script)
        return describe(script["select"])

    assert keyed(1) == keyed(1) != keyed(-1)


@pytest.mark.filterwarnings("ignore:3 runs failed")
def test_a_failing_run_is_recorded_and_stops_nothing(tmp_path):
    def broken(errors, count, rng):
        raise RuntimeError("no luck")

    results = run_study(
        replace(SMALL, methods={"broken": broken, "fine": "naive-bayes"}), tmp_path, n_jobs=1
    )
    assert len(results.failures) == len(results.values("cost", "monks-1", "fine")) == 3
    assert "no luck" in write_outputs(results, tmp_path).read_text()


def test_a_card_is_a_method(tmp_path):
    study = Study(datasets={"bells": bells(300)}, methods={"card": "scorecard"}, repeats=1, folds=2)
    results = run_study(study, tmp_path, n_jobs=1)
    assert min(results.values("honest_area", "bells", "card")) > 0.7
    assert 0 < max(results.values("size", "bells", "card")) <= 32


def test_ensembles_on_single_splits_of_many_classes(tmp_path):
    methods = {
        "mogaec": Method("mogaec", {"population_size": 10, "n_generations": 2}),
        "linear": LogisticRegression(),
    }
    study = Study(
        datasets={"blobs": blobs(150)}, splits={"blobs": ("blobs", 0.5)}, methods=methods, repeats=2
    )
    results = run_study(study, tmp_path, n_jobs=1)
    assert len(results.values("entropy", "blobs", "mogaec", "1/2")) == 2
    assert min(results.values("accuracy", "blobs", "linear")) > 0.8


def test_the_statistics_on_a_known_outcome():
    leads = {"wins": 1, "draws": 0, "also wins": 1}
    results = StudyResults(
        {
            Run(name, method, repeat, 0): {"1": {"cost": repeat / 20 + handicap * lead}}
            for name, lead in leads.items()
            for method, handicap in (("a", 0), ("b", 1), ("c", 2))
            for repeat in range(10)
        }
    )
    assert results.win_draw_loss("cost", "a", "b") == (2, 1, 0)
    assert results.win_draw_loss("cost", "c", "b") == (0, 1, 2)
    ranks, p_value = results.friedman("cost")
    assert (list(ranks.values()), p_value) == (
        pytest.approx([4 / 3, 2, 8 / 3]),
        pytest.approx(np.exp(-2)),
    )


def test_the_presets_hold_the_papers_protocols():
    study = read_study("ch-mogp")
    assert (len(study.datasets), study.repeats, study.folds, budget_of(study, "moead", "pima")) == (
        22,
        20,
        5,
        80_000,
    )
    assert sum(budget_of(study, "ch-mogp-100", name) for name in study.datasets) == 18_462_500
    assert len(read_study("mogaec").splits) == 6


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("repeat = 3", "unknown field `repeat`"),
        ("datasets = ['monks-1']\n[methods.nsga2]", "Did you mean 'nsga-ii'"),
    ],
)
def test_mistakes_in_a_study_file_are_named(text, complaint, tmp_path):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(EvohullError, match=complaint):
        run_study(read_study(tmp_path / "s.toml"), tmp_path)


def test_a_killed_study_resumes_to_the_same_results(tmp_path):
    (tmp_path / "s.toml").write_text(
        "datasets = ['monks-2']\nrepeats = 4\nevaluations = 40000\n[methods.ch-mogp]"
    )
    study, folder = read_study(tmp_path / "s.toml"), tmp_path / "killed"
    whole = run_study(study, tmp_path / "whole", n_jobs=1)
    command = [
        sys.executable,
        "-m",
        "evohull",
        "study",
        tmp_path / "s.toml",
        "-o",
        folder,
        "--jobs",
        "1",
    ]
    with subprocess.Popen(command) as process:
        while n_stored(folder) < 2 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert 2 <= n_stored(folder) < 20
    assert figures(run_study(study, folder, n_jobs=2)) == figures(whole)


def test_a_dask_cluster_gives_the_same_results_though_a_worker_is_killed(tmp_path, monkeypatch):
    study = replace(SMALL, repeats=4, evaluations=20_000)
    local, put = run_study(study, tmp_path / "local", n_jobs=1), runner.Store.put
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False):
        victims = [next(iter(cluster.workers.values())).process.process]

        def put_and_kill(*arguments):
            put(*arguments)
            if victims and n_stored(tmp_path / "dask") == 3:
                victims.pop()._process.kill()

        monkeypatch.setattr(runner.Store, "put", put_and_kill)
        remote = run_study(study, tmp_path / "dask", scheduler=cluster.scheduler_address)
    assert not victims
    assert figures(remote) == figures(local)


def test_runs_are_not_reused_after_a_change_to_the_packages_code(tmp_path, monkeypatch):
    (source := tmp_path / "search" / "variation.py").parent.mkdir()
    monkeypatch.setattr("evohull.study.store._PACKAGE", tmp_path)

    def keys(code):
        source.write_text(code)
        return {trial.key for _, trial in runner._plan(SMALL)}

    assert keys("rate = 0.1") == keys("rate = 0.1")
    assert keys("rate = 0.1").isdisjoint(keys("rate = 0.2"))
