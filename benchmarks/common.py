import os
import subprocess
import sys
import time

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def encoder():
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    others = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    selector = make_column_selector(dtype_include="number")
    return make_column_transformer((numbers, selector), remainder=others)


def rare_events(n_rows, n_columns=50, prevalence=0.002, seed=0):
    """Normal columns. The positives come from three clusters, each shifted in three columns."""
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((n_rows, n_columns)), rng.random(n_rows) < prevalence
    for cluster, rows in enumerate(np.array_split(rng.permutation(np.flatnonzero(y)), 3)):
        X[rows, 3 * cluster : 3 * cluster + 3] += [2.0, -1.5, 1.5]
    return X, y.astype(int)


def timed(function, *arguments, repeats=1, **options):
    """The shortest time in seconds, and the last result."""
    best = np.inf
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments, **options)
        best = min(best, time.perf_counter() - start)
    return best, result


def in_process(*arguments, env=None, cwd=None):
    """Seconds, peak gigabytes and output of another Python process, on Linux."""
    start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env={**os.environ, **(env or {})}, cwd=cwd, **quiet) as process:
        output, peak = [], 0
        os.set_blocking(process.stdout.fileno(), False)
        while process.poll() is None:
            peak = max(peak, peak_gigabytes(process.pid))
            output.append(process.stdout.buffer.read() or b"")
            time.sleep(0.005)
        output.append(process.stdout.buffer.read() or b"")
    assert process.returncode == 0, command
    return time.perf_counter() - start, peak, b"".join(output).decode()


def peak_gigabytes(pid="self"):
    with open(f"/proc/{pid}/status") as status:  # noqa: PTH123
        return next((int(line.split()[1]) / 1e6 for line in status if "VmHWM" in line), 0)


def header(*titles):
    row(*titles)
    row("---", *["---:"] * (len(titles) - 1))


def row(*cells):
    def shown(cell):
        if not isinstance(cell, float):
            return str(cell)
        return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"

    print(f"| {' | '.join(map(shown, cells))} |", flush=True)
