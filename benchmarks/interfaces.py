"""Milliseconds for each feature, on made-up tables of four shapes."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.common import header, in_process, rare_events, row, timed
from evohull import (
    CHMOGPClassifier,
    HullClassifier,
    ScorecardClassifier,
    load,
    precompile,
)
from evohull.report import rule_report

SHAPES = {
    "500 × 12": (500, 12, 0),
    "100,000 × 20": (100_000, 20, 0),
    "3,000 × 1,000": (3000, 1000, 0),
    "200,000 × 10, a 50,000-level category": (200_000, 10, 50_000),
}
COLD = {
    "CHMOGPClassifier": "max_evaluations=40",
    "HullClassifier": "max_evaluations=40",
    "ScorecardClassifier": "",
    "MOGAECClassifier": "n_generations=1",
}


def run(folders):
    precompile()
    with TemporaryDirectory() as name:
        results = [dict(features(shape, Path(name))) for shape in SHAPES.values()]
        header("ms", *SHAPES)
        for feature in results[0]:
            row(
                feature,
                *(1000 * result[feature] if feature in result else "" for result in results),
            )
        print()
        header("a new process's first fit, s", "compiling", "from the cache")
        for estimator, options in COLD.items():
            rows = "[[i] for i in range(40)], [0, 1] * 20"
            script = f"import evohull; evohull.{estimator}({options}).fit({rows})"
            env = {"NUMBA_CACHE_DIR": f"{name}/{estimator}"}
            row(estimator, *(in_process("-c", script, env=env)[0] for _ in range(2)))


def table(n_rows, n_columns, n_levels, seed=0):
    X, y = rare_events(n_rows, n_columns, prevalence=0.1, seed=seed)
    frame = pd.DataFrame(X.round(4)).add_prefix("x")
    if n_levels:
        frame["shop"] = np.random.default_rng(0).permutation(np.arange(n_rows) % n_levels)
        frame["shop"] = "shop " + frame["shop"].astype(str)
    return frame, y


def features(shape, work):
    frame, y = table(*shape)
    forms = {"NumPy": frame.to_numpy(), "Polars": pl.from_pandas(frame), "pandas": frame}
    for form, X in forms.items():
        seconds, model = timed(HullClassifier().fit, X, y)
        rule = model.choose(max_fpr=0.05)
        yield f"fit, {form}", seconds
        yield f"a rule's predict, all rows, {form}", timed(rule.predict, X, repeats=3)[0]
        yield f"a rule's predict, one row, {form}", timed(rule.predict, X[:1], repeats=9)[0]
        yield f"predict_proba, all rows, {form}", timed(model.predict_proba, X, repeats=2)[0]
        yield f"predict_proba, one row, {form}", timed(model.predict_proba, X[:1], repeats=5)[0]
    one, card = frame.iloc[0].to_dict(), ScorecardClassifier().fit(frame, y).card_
    for name, function in {
        "a rule's predict_one": rule.predict_one,
        "a card's risk_one": card.risk_one,
    }.items():
        yield name, timed(lambda f=function: [f(one) for _ in range(1000)], repeats=3)[0] / 1000
    weights = np.random.default_rng(0).lognormal(size=len(y))
    yield "fit with weights", timed(HullClassifier().fit, frame, y, weights)[0]
    yield (
        "CHMOGPClassifier, 10,000 evaluations",
        timed(CHMOGPClassifier(max_evaluations=10_000).fit, frame, y)[0],
    )
    yield "choose", timed(model.choose, max_fpr=0.05, repeats=3)[0]
    yield "calibrate", timed(model.calibrate, *table(*shape, seed=1))[0]
    yield "choose with confidence", timed(model.choose, max_fpr=0.05, confidence=0.95, repeats=2)[0]
    yield "save", timed(model.save, work / "m.json")[0]
    yield "load", timed(load, work / "m.json", repeats=2)[0]
    yield "to_sql", timed(rule.to_sql, repeats=2)[0]
    yield "report", timed(rule_report, model, frame, y)[0]
    pl.from_pandas(frame.assign(y=y)).write_csv(work / "x.csv")
    for command in (
        "fit x.csv --target y -o m.json",
        "show m.json",
        "export m.json",
        "predict m.json x.csv",
        "evaluate m.json x.csv",
    ):
        yield (
            f"`evohull {command.split()[0]}`",
            in_process("-m", "evohull", *command.split(), cwd=work)[0],
        )
