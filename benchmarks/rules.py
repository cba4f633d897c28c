from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

from benchmarks.common import encoder, header, row, timed
from benchmarks.datasets import load
from evohull import HullClassifier
from evohull.study.known import KNOWN


def run(folders):
    HullClassifier().fit(*load("pima", folders))
    header("data", "rows", "forest, s", "evohull, s", "ratio", "speed-up on 2 threads")
    for name in (name for name, known in KNOWN.items() if known.table_3):
        X, y = load(name, folders)
        forest, _ = timed(make_pipeline(encoder(), RandomForestClassifier()).fit, X, y)
        (one, first), (two, second) = (timed(HullClassifier(n_jobs=n).fit, X, y) for n in (1, 2))
        assert first.menu_.rules == second.menu_.rules
        row(name, len(y), forest, one, one / forest, one / two)
