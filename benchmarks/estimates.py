"""The tests' simulation, with default settings and more trials."""

from benchmarks.common import header, row
from tests import simulation

N_TRIALS = 20


def run(folder):
    header("%", "FPR stated", "true", "recall stated", "true", "95% intervals that cover")
    for columns in simulation.COLUMNS:
        for design in simulation.DESIGNS:
            stated, true, is_covered = 100 * simulation.trials(design, columns, N_TRIALS)
            rates = [stated[:, 0, 0], true[:, 0, 0], stated[:, 0, 1], true[:, 0, 1], is_covered]
            row(f"{columns}, {design}", *(f"{values.mean():.1f}" for values in rates))
