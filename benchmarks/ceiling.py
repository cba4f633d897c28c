"""The fastest that any engine could count 16 tests: read each bit row once, and do nothing else."""

import numba
import numpy as np

from benchmarks.common import header, row, timed
from benchmarks.datasets import load
from benchmarks.engine import SETS
from evohull import CHMOGPClassifier
from evohull.labelled.rows import labelled_rows
from evohull.labelled.sample import Sample
from evohull.search.core.layout import Layout
from evohull.search.core.vectors import count_ones
from evohull.table.table import as_table

TESTS_IN_PLAY = 100  # about as many as a population holds
REPEATS = 50_000


@numba.njit
def read_and_count(bits, picks):
    total = np.uint64(0)
    for chosen in picks:
        for word in range(bits.shape[1]):
            combined = np.uint64(0)
            for test in range(16):
                combined ^= bits[chosen[test], word]
            total += count_ones(combined)
    return total


def run(folders):
    header(
        "data", "KB a bit row", "ceiling, trees a second", "GB/s", "evohull, not looked up", "share"
    )
    rng = np.random.default_rng(0)
    for name in SETS:
        X, y = load(name, folders)
        sample = Sample.of(labelled_rows(X, y), as_table(X), y == 1)
        n_words = len(Layout.of_labels(sample.is_positive, sample.weights).rows) // 64
        bits = rng.integers(2**63, size=(TESTS_IN_PLAY, n_words), dtype=np.uint64)
        picks = rng.integers(TESTS_IN_PLAY, size=(REPEATS, 16), dtype=np.uint64)
        ceiling = REPEATS / timed(read_and_count, bits, picks, repeats=3)[0]
        seconds, model = timed(
            CHMOGPClassifier(max_tests=16, max_evaluations=200_000).fit, X, y, repeats=3
        )
        ours = (model.n_evaluations_ - model.n_recalled_) / seconds
        row(
            name,
            n_words / 128,
            ceiling,
            ceiling * 128 * n_words / 1e9,
            ours,
            f"{ours / ceiling:.0%}",
        )
