"""What ten times the rows, columns or categories cost, as a multiple of the time before."""

import warnings

import numpy as np
import pandas as pd

from benchmarks.common import header, rare_events, row, timed
from evohull import HullClassifier, MOGAECClassifier, ScorecardClassifier, evaluate, precompile

SHAPES = {
    "base": (10_000, 20, 100),
    "rows": (100_000, 20, 100),
    "columns": (10_000, 200, 100),
    "categories": (10_000, 20, 1000),
}
TIERS = {"block": {"max_fpr": 0.02}, "review": {"max_alert_rate": 0.2}}


def run(folders):
    warnings.simplefilter("ignore")
    precompile()
    base, *larger = (dict(features(*table(*shape))) for shape in SHAPES.values())
    header(
        "10,000 rows, 20 columns, 100 categories", "ms", *(f"{n} × 10" for n in list(SHAPES)[1:])
    )
    for feature, seconds in base.items():
        row(feature, 1000 * seconds, *(f"{each[feature] / seconds:.1f}" for each in larger))


def table(n_rows, n_columns, n_categories):
    X, y = rare_events(n_rows, n_columns, prevalence=0.1)
    shops = np.random.default_rng(1).integers(n_categories, size=n_rows)
    return pd.DataFrame(X).add_prefix("x").assign(shop=[f"shop {n}" for n in shops]), y


def features(X, y):
    seconds, card = timed(ScorecardClassifier().fit, X, y)
    yield "fit a card", seconds
    yield "its reasons", timed(card.card_.reasons, X, repeats=2)[0]
    seconds, rules = timed(HullClassifier(keep=["x0 > 2.5"], max_columns=5).fit, X, y)
    yield "fit rules with `keep` and `max_columns`", seconds
    seconds, policy = timed(rules.policy, TIERS, repeats=3)
    yield "choose a policy", seconds
    yield "its predict", timed(policy.predict, X, repeats=3)[0]
    options = {"by": "shop", "against": "x0 > 2.5", "max_fpr": 0.05}
    yield (
        "evaluate by category, against a rule",
        timed(lambda: str(evaluate(card, X, y, **options)))[0],
    )
    for member in ("auto", "tree"):
        seconds, ensemble = timed(MOGAECClassifier(member, n_generations=1).fit, X, y)
        yield f"fit an ensemble, `{member}`, one generation", seconds
        yield f"its predict, `{member}`", timed(ensemble.predict, X, repeats=2)[0]
