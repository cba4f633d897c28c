import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import python

import evohull
from evohull.saving import write_text

PACKAGE = Path(evohull.__file__).parent
RANK = "from evohull.search.selection import rank; print(rank([[0, 4], [1, 1], [4, 0]])[2][1])"
FITS = """
from evohull import *; from samples import *
print(texts(CHMOGPClassifier(max_evaluations=9000).fit(*payments(20_000))))
print(texts(HullClassifier(max_evaluations=4000).fit(*payments(500))))
for member in ("knn", "tree"):
    print(MOGAECClassifier(member, population_size=20).fit(*blobs(200)).members_)
assert MOGAECClassifier().fit(*blobs(200)).score(*blobs(200, 1)) > 0.8
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX limits and signals")


@pytest.fixture
def copied(tmp_path):
    """The environment in which a copy of the package runs, with an empty cache."""
    shutil.copytree(PACKAGE, tmp_path / "evohull")
    return {**os.environ, "PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}


def test_two_first_runs_share_a_cache_that_a_helpers_change_invalidates(copied, tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen([sys.executable, "-c", RANK], env=copied, **pipes) for _ in range(2)]
    outputs, notes = zip(*(racer.communicate() for racer in racers), strict=True)
    assert outputs == ("4.0\n", "4.0\n")
    assert "compiling" in "".join(notes)
    cached = python("-c", RANK, env=copied)
    assert (cached.stdout, cached.stderr) == ("4.0\n", "")
    helper = tmp_path / "evohull/search/indicators.py"
    helper.write_text(helper.read_text().replace("right)) / 2", "right)) / 4"))
    assert python("-c", RANK, env=copied).stdout == "2.0\n"


def test_a_change_to_any_kernel_file_moves_the_cache(copied, tmp_path, monkeypatch):
    from evohull.runtime import cache

    monkeypatch.setattr(cache, "_PACKAGE", tmp_path / "evohull")
    folder_of = cache._cache_folder.__wrapped__
    files = [
        f
        for f in (tmp_path / "evohull").rglob("*.py")
        if "runtime.compiling import" in f.read_text()
    ]
    assert len(files) > 15
    for file in files:
        callers = {file.relative_to(tmp_path / "evohull").parts[0], "ensemble"}
        before = set(map(folder_of, callers))
        file.write_text(file.read_text() + "\n")
        assert not before & set(map(folder_of, callers))


@pytest.mark.parametrize("size", [0, 40])
def test_a_damaged_cache_is_compiled_again(copied, tmp_path, size):
    python("-c", RANK, env=copied)
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:size])
    assert python("-c", RANK, env=copied).stdout == "4.0\n"
    assert python("-c", RANK, env=copied).stderr == ""


def test_it_runs_where_no_cache_can_be_written(copied):
    assert (
        python("-c", RANK, env={**copied, "NUMBA_CACHE_DIR": f"{os.devnull}/cache"}).stdout
        == "4.0\n"
    )


@pytest.mark.slow
def test_kernels_stay_in_bounds_and_a_generic_processor_gives_the_same_results():
    careful = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic"}
    tests = Path(__file__).parent
    files = [
        tests / f"test_{name}.py"
        for name in ("kernels", "card_kernels", "ensemble_kernels", "selection")
    ]
    kernels = python("-m", "pytest", "-q", *files, env=careful)
    assert kernels.returncode == 0, kernels.stdout
    generic, native = (python("-c", FITS, cwd=tests, env=env) for env in (careful, os.environ))
    assert generic.returncode == 0, generic.stderr
    assert generic.stdout == native.stdout


@posix_only
@pytest.mark.parametrize("command", ["export m.json", "predict m.json x.csv"])
def test_a_full_disk_leaves_the_old_file(command, tmp_path, fitted):
    fitted[0].save(tmp_path / "m.json")
    fitted[1].to_parquet(tmp_path / "x.csv")
    (tmp_path / "out").write_text("old")
    script = "from resource import *; setrlimit(RLIMIT_FSIZE, (40, 40)); import evohull.__main__"
    result = python("-B", "-c", script, *command.split(), "-o", "out", cwd=tmp_path)
    assert (result.returncode, "Traceback" in result.stderr, "too large" in result.stderr) == (
        1,
        False,
        True,
    )
    assert "{" not in result.stderr
    assert (tmp_path / "out").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 3


@posix_only
def test_a_kill_during_a_save_leaves_the_old_file(tmp_path):
    write_text(tmp_path / "m.json", "old")
    script = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9); "
    script += "from evohull.saving import *; write_text('m.json', 'new')"
    assert python("-c", script, cwd=tmp_path).returncode == -9
    assert (tmp_path / "m.json").read_text() == "old"


@posix_only
def test_input_past_each_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2**33)
    script = """
import resource
import numpy as np, evohull
from evohull.table.column import Column
from evohull.table.kinds import Kind
from evohull.table.table import as_table, table_of_columns
hull, ensemble = evohull.HullClassifier(), evohull.MOGAECClassifier()
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
levels = table_of_columns([Column("c", Kind.TEXT, np.arange(2.0), ("a",) * 5_000_001)], 2)
for attempt in (
    lambda: hull.fit(np.broadcast_to(0.0, (10**9, 50)), np.broadcast_to(0, 10**9)),
    lambda: hull.fit(np.broadcast_to(0.0, (1000, 10**6)), np.arange(1000) % 2),
    lambda: hull.fit(levels, [0, 1]),
    lambda: ensemble.fit(np.zeros((500, 1)), np.arange(500)),
    lambda: ensemble.fit(np.zeros((2 * 10**6, 1)), np.arange(2 * 10**6) % 2),
    lambda: evohull.Rule.parse("(" * 10**5),
    lambda: evohull.load("huge.json"),
):
    try:
        attempt()
    except evohull.EvohullError as error:
        print(error)
"""
    result = python("-c", script, cwd=tmp_path, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
    limits = ["50,000,000", "20,000", "5,000,000", "100", "1,000,000", "50 levels", "256 MB"]
    assert np.all(
        [limit in line for limit, line in zip(limits, result.stdout.splitlines(), strict=True)]
    )


def test_a_spare_core_compiles_the_teacher_for_this_process(tmp_path, monkeypatch):
    from evohull.fitting.teacher.ensemble import compile_members
    from evohull.runtime.workers import Workers

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    script = (
        "from evohull.runtime.cache import has_kernels_of as has\n"
        "from evohull.fitting.teacher.ensemble import compile_members\n"
        "print(has('forests'), has('search')); compile_members()"
    )
    for n_jobs in (1, 2):
        assert not list(tmp_path.iterdir())
        with Workers(n_jobs) as workers:
            workers.meanwhile(compile_members)()
    later = python("-c", script, env=os.environ)
    assert (later.stdout, later.stderr) == ("True False\n", "")
