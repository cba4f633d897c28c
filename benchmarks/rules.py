import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

from benchmarks.common import encoder, header, row, timed
from benchmarks.datasets import REAL, load
from evohull import HullClassifier, ScorecardClassifier, precompile

SIZES = {
    "under 2,000": (0, 2000),
    "2,000 to 10,000": (2000, 10_000),
    "over 10,000": (10_000, np.inf),
}


def run(folders):
    precompile(["hull", "scorecard"])
    sizes, times = zip(*(compare(*load(name, folders)) for name in REAL), strict=True)
    header("rows", "sets", "rules, s", "× forest", "on 2 threads, s", "card, s", "× forest")
    for title, (least, most) in SIZES.items():
        forest, rules, threaded, card = np.array(times)[[least <= n < most for n in sizes]].T
        figures = rules, rules / forest, threaded, card, card / forest
        row(
            title,
            len(forest),
            *(f"{np.median(x):.1f} ({x.min():.1f} to {x.max():.1f})" for x in figures),
        )


def compare(X, y):
    forest = make_pipeline(encoder(), RandomForestClassifier())
    models = forest, HullClassifier(), HullClassifier(n_jobs=2), ScorecardClassifier()
    times = [timed(model.fit, X, y)[0] for model in models]
    assert models[1].menu_.rules == models[2].menu_.rules
    return len(y), times
