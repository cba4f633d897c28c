"""ScorecardClassifier's speed against LightGBM and, if FASTERRISK_PYTHON is set, FasterRisk."""

import os
from subprocess import TimeoutExpired

from lightgbm import LGBMClassifier
from scipy.stats import gmean

from benchmarks.common import header, rare_events, row, timed
from benchmarks.datasets import load
from benchmarks.peers import binariser, run_fasterrisk
from evohull import ScorecardClassifier, precompile

SETS = ["bcw", "pima", "house-votes", "crx", "german", "arrests"]
FASTERRISK_SECONDS = 40  # after which it is stopped, and this is taken as its time


def run(folders):
    precompile(["scorecard"])
    at_scale()
    if "FASTERRISK_PYTHON" in os.environ:
        print()
        against_fasterrisk(folders)


def at_scale():
    (X, y), (X_new, _) = rare_events(10**6), rare_events(10**6, seed=1)
    their_fit, peer = timed(LGBMClassifier(n_jobs=1, verbose=-1).fit, X, y)
    fit, model = timed(ScorecardClassifier().fit, X, y)
    theirs, ours = (timed(each.predict_proba, X_new, repeats=2)[0] for each in (peer, model))
    header("1,000,000 × 50, 0.2% positives", "card, s", "LightGBM, s", "ratio")
    row("fit", fit, their_fit, fit / their_fit)
    row(f"predict_proba, {model.card_.n_tests} tests", ours, theirs, ours / theirs)


def against_fasterrisk(folders):
    header("16 items", "card, s", "FasterRisk, s", "ratio")
    ratios = []
    for name in SETS:
        X, y = load(name, folders)
        ours, _ = timed(ScorecardClassifier(16).fit, X, y)
        try:
            *_, theirs = run_fasterrisk(binariser(X)(X), y, 16, FASTERRISK_SECONDS)
        except TimeoutExpired:
            theirs = float(FASTERRISK_SECONDS)
        ratios.append(theirs / ours)
        row(name, ours, theirs, ratios[-1])
    row("geometric mean", "", "", float(gmean(ratios)))
