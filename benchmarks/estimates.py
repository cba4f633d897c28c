"""The tests' simulation, with default settings and more trials."""

from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import numpy as np

from benchmarks.common import header, row
from evohull import HullClassifier, ScorecardClassifier

# By its path, as some peers install a package called `tests`.
simulation = SimpleNamespace(**run_path(Path(__file__).parent.parent / "tests/simulation.py"))
N_TRIALS = 5  # for each of the two kinds of column


def run(folders):
    titles = ["true", "recall stated", "true", "covered"]
    header("%", "rules: FPR stated", *titles, "card: FPR stated", *titles)
    for design in simulation.DESIGNS:
        row(design, *figures(design, HullClassifier()), *figures(design, ScorecardClassifier()))


def figures(design, model):
    trials = [simulation.trials(design, columns, N_TRIALS, model) for columns in simulation.COLUMNS]
    stated, true, is_covered = 100 * np.concatenate(trials, axis=1)
    rates = [stated[:, 0, 0], true[:, 0, 0], stated[:, 0, 1], true[:, 0, 1], is_covered]
    return [f"{values.mean():.1f}" for values in rates]
