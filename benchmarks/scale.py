import numpy as np
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.common import header, in_process, rare_events, row, timed
from evohull import HullClassifier

FIT = """
from benchmarks.common import *
from evohull import HullClassifier
HullClassifier(max_evaluations=10).fit(*rare_events(300, prevalence=0.3))
X, y = rare_events({})
print(timed(HullClassifier().fit, X, y)[0], X.nbytes / 1e9)
"""


def run(folders):
    HullClassifier().fit(*rare_events(300, prevalence=0.3))
    (X, y), (X_new, y_new) = rare_events(10**6), rare_events(10**6, seed=1)
    their_fit, peer = timed(LGBMClassifier(n_jobs=1, verbose=-1).fit, X, y)
    their_predict, their_scores = timed(peer.predict_proba, X_new)
    fit, model = timed(HullClassifier().fit, X, y)
    weighted, _ = timed(HullClassifier().fit, X, y, np.random.default_rng(0).lognormal(size=len(y)))
    largest = max(model.rules_, key=lambda rule: len(rule.columns))
    predict, _ = timed(largest.predict, X_new, repeats=2)
    proba, scores = timed(model.predict_proba, X_new, repeats=2)
    header("1,000,000 × 50, 0.2% positives", "evohull, s", "LightGBM, s", "ratio")
    row("fit", fit, their_fit, fit / their_fit)
    row("fit with weights", weighted, "", f"{weighted / fit:.2f} of unweighted")
    row("the widest rule's predict", predict, their_predict, predict / their_predict)
    row("predict_proba", proba, their_predict, proba / their_predict)
    row(
        "AUC on new rows",
        *(f"{roc_auc_score(y_new, s[:, 1]):.3f}" for s in (scores, their_scores)),
        "",
    )
    del X, X_new
    print()
    header("rows", "fit, s", "data, GB", "peak with the data, GB")
    for n_rows in (10**6, 10**7):
        _, peak, output = in_process("-c", FIT.format(n_rows))
        row(f"{n_rows:,}", *map(float, output.split()), peak)
