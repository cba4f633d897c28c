"""ScorecardClassifier against a random forest, LightGBM and FasterRisk.

FasterRisk pins old libraries, so it runs in its own environment. Set FASTERRISK_PYTHON to that
environment's interpreter. It gets 19 quantiles of each number, and may use all of its defaults.
"""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.stats import gmean
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from benchmarks.common import encoder, header, rare_events, row, timed
from benchmarks.datasets import load
from benchmarks.peers import tuned_lightgbm
from evohull import ScorecardClassifier
from evohull.roc.cost import MISS_WEIGHTS
from evohull.study.known import KNOWN

REAL = [n for n, known in KNOWN.items() if known.table_3 and not n.startswith(("monks", "tic"))]
FASTERRISK_SECONDS = 40  # after which it is stopped, and this is taken as its time
FASTERRISK = """
import sys, time, numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer
rows = np.load(sys.argv[1])
start = time.perf_counter()
RiskScoreOptimizer(X=rows[:, 1:].astype(float), y=2.0 * rows[:, 0] - 1, k=16).optimize()
print(time.perf_counter() - start)
"""


def run(folders):
    ScorecardClassifier().fit(*load("pima", folders))
    header("data", "fit, s", "× forest", "log loss", "tuned LightGBM's", "overlap of two seeds")
    results = [compare(*load(name, folders)) for name in REAL]
    for name, figures in (*zip(REAL, results, strict=True), ("mean", np.mean(results, axis=0))):
        row(name, *map(float, figures))
    print()
    at_scale()
    if interpreter := os.environ.get("FASTERRISK_PYTHON"):
        print()
        against_fasterrisk(interpreter, folders)


def compare(X, y):
    X = X.set_axis([f"c{place}" for place in range(X.shape[1])], axis=1)  # as LightGBM needs
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.25, stratify=y, random_state=0)
    forest, _ = timed(make_pipeline(encoder(), RandomForestClassifier()).fit, X, y)
    seconds, model = timed(ScorecardClassifier().fit, X, y)
    chances = model.predict_proba(X_test), tuned_lightgbm(X, y).predict_proba(X_test)
    ours, others = (
        flags(m, X_test) for m in (model, ScorecardClassifier(random_state=1).fit(X, y))
    )
    overlap = (ours & others).sum() / (ours | others).sum()
    return seconds, seconds / forest, *(log_loss(y_test, each) for each in chances), overlap


def flags(model, X):
    """Of the rules for miss weights up to a half."""
    goals = ({"cost_fn": c, "cost_fp": 1 - c, "prevalence": 0.5} for c in MISS_WEIGHTS[:10])
    return np.array([model.choose(**goal).flags(X) for goal in goals])


def at_scale():
    (X, y), (X_new, _) = rare_events(10**6), rare_events(10**6, seed=1)
    their_fit, peer = timed(LGBMClassifier(n_jobs=1, verbose=-1).fit, X, y)
    fit, model = timed(ScorecardClassifier().fit, X, y)
    theirs, ours = (timed(each.predict_proba, X_new, repeats=2)[0] for each in (peer, model))
    header("1,000,000 × 50, 0.2% positives", "card, s", "LightGBM, s", "ratio")
    row("fit", fit, their_fit, fit / their_fit)
    row(f"predict_proba, {model.card_.n_tests} tests", ours, theirs, ours / theirs)


def against_fasterrisk(interpreter, folders):
    header("16 items", "card, s", "FasterRisk, s", "ratio")
    ratios = []
    for name in os.environ.get("FASTERRISK_SETS", " ".join(REAL)).split():
        X, y = load(name, folders)
        ours, _ = timed(ScorecardClassifier(16).fit, X, y)
        with TemporaryDirectory() as work:
            np.save(path := Path(work) / "rows.npy", np.c_[y == 1, binarised(X)])
            try:
                command = [interpreter, "-c", FASTERRISK, path]
                printed = subprocess.check_output(command, timeout=FASTERRISK_SECONDS)
                theirs = float(printed.split()[-1])
            except subprocess.TimeoutExpired:
                theirs = float(FASTERRISK_SECONDS)
        ratios.append(theirs / ours)
        row(name, ours, theirs, ratios[-1])
    row("geometric mean", "", "", float(gmean(ratios)))


def binarised(X):
    numbers = X.select_dtypes("number")
    cuts = {name: np.unique(numbers[name].quantile(np.arange(1, 20) / 20)) for name in numbers}
    columns = [numbers[name] <= cut for name in numbers for cut in cuts[name]]
    columns += [
        X[name] == value
        for name in X.columns.difference(numbers.columns)
        for value in X[name].dropna().unique()
    ]
    table = pd.concat(columns, axis=1).to_numpy()
    return table[:, table.any(axis=0) & ~table.all(axis=0)]
