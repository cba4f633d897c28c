"""Five stratified folds with seed 0. Accuracies are in percent, on the test folds."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

from benchmarks.common import encoder, header, row, timed
from benchmarks.datasets import FOR_ENSEMBLES, load
from benchmarks.peers import tuned_lightgbm
from evohull import MOGAECClassifier


def forest(n_trees):
    return make_pipeline(encoder(), RandomForestClassifier(n_trees, random_state=0))


NEVER_TUNED_ON = [
    "australian",
    "german",
    "wdbc",
    "spect",
    "kr-vs-kp",
    "attrition",
    "email",
    "nwtco",
]
MODELS = {
    "MOGAEC": MOGAECClassifier,
    "POPE-GP": partial(MOGAECClassifier, strategy="pope-gp"),
    "generation 0": partial(MOGAECClassifier, n_generations=0),
    "trees only": partial(MOGAECClassifier, "tree"),
    "19-tree forest": partial(forest, 19),
    "forest": partial(forest, 100),
}


def run(folders):
    by_set = Parallel(2)(delayed(compare)(*load(name, folders)) for name in FOR_ENSEMBLES)
    table = pd.DataFrame(by_set, FOR_ENSEMBLES)
    table.loc["mean"] = table.mean()
    header("data", *table)
    for name, figures in table.iterrows():
        row(name, *(f"{figure:.{2 if name == 'mean' else 1}f}" for figure in figures))
    print()
    header("data", "MOGAEC", "100-tree forest", "fit, in forests")
    by_set = Parallel(2)(delayed(against_forest)(*load(name, folders)) for name in NEVER_TUNED_ON)
    for name, figures in zip(
        [*NEVER_TUNED_ON, "mean"], [*by_set, np.mean(by_set, axis=0)], strict=True
    ):
        row(name, *(f"{figure:.1f}" for figure in figures))
    print()
    at_scale()


def against_forest(X, y):
    results = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        times, models = zip(
            *(timed(MODELS[name]().fit, X.iloc[train], y[train]) for name in ("MOGAEC", "forest")),
            strict=True,
        )
        results.append([*(100 * m.score(X.iloc[test], y[test]) for m in models), np.divide(*times)])
    return np.mean(results, axis=0)


def compare(X, y):
    warnings.simplefilter("ignore")
    X, results = X.set_axis([f"c{place}" for place in range(X.shape[1])], axis=1), []
    MOGAECClassifier(n_generations=0).fit(X, y)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        fits = {name: timed(make().fit, X.iloc[train], y[train]) for name, make in MODELS.items()}
        fits["tuned LightGBM"] = timed(tuned_lightgbm, X.iloc[train], y[train])
        (our_fit, ours), (their_fit, theirs), new = fits["MOGAEC"], fits["forest"], X.iloc[test]
        times = [timed(model.predict, new, repeats=3)[0] for model in (theirs, ours)]
        results.append(
            {name: 100 * model.score(new, y[test]) for name, (_, model) in fits.items()}
            | {"fit, in forests": our_fit / their_fit, "predicts faster by": np.divide(*times)}
        )
    return pd.DataFrame(results).mean()


def at_scale():
    X, y = make_classification(250_000, n_informative=8, n_classes=4, random_state=0)
    X, new = pd.DataFrame(X).add_prefix("x"), slice(50_000, None)
    header("50,000 rows to fit, 200,000 new", "accuracy", "fit, s", "predict, s")
    for name in ("MOGAEC", "trees only", "forest"):
        seconds, model = timed(MODELS[name]().fit, X[:50_000], y[:50_000])
        predicting, answers = timed(model.predict, X[new])
        row(name, f"{100 * np.mean(answers == y[new]):.1f}", seconds, predicting)
