import numpy as np
from pyoperon.sklearn import SymbolicRegressor
from scipy.stats import gmean

from benchmarks.common import header, row, timed
from benchmarks.datasets import load
from evohull import CHMOGPClassifier
from evohull.rules.evaluate import Evaluator
from evohull.search.paper.algorithms import ALGORITHMS
from evohull.study.known import KNOWN
from evohull.table.table import as_table

SETS = ["pima", "kr-vs-kp", "magic04", "adult", "skin"]


def run(folders):
    CHMOGPClassifier(max_evaluations=100).fit(*load("pima", folders))
    against_operon(folders)
    eight_algorithms(folders)
    table_13(folders)


def against_operon(folders):
    header(
        "data",
        "evohull",
        "looked up",
        "Operon",
        "ratio",
        "without those looked up",
        "NumPy",
        "ratio",
    )
    ratios = []
    for name in SETS:
        X, y = load(name, folders)
        model = CHMOGPClassifier(max_tests=16, max_evaluations=200_000)
        ours = model.max_evaluations / timed(model.fit, X, y, repeats=3)[0]
        operon, numpy = operon_rate(X, y), numpy_rate(model, X, y)
        recalled = model.n_recalled_ / model.n_evaluations_
        ratios.append((ours / operon, ours * (1 - recalled) / operon, ours / numpy))
        row(name, ours, f"{recalled:.0%}", operon, *ratios[-1][:2], numpy, ratios[-1][2])
    row("geometric mean", "", "", "", *gmean(ratios)[:2], "", gmean(ratios)[2])


def operon_rate(X, y):
    matrix = np.asfortranarray(np.nan_to_num(X.to_numpy(dtype=float)))
    options = {"population_size": 200, "max_evaluations": 8000, "optimizer_iterations": 0}
    model = SymbolicRegressor(**options, n_threads=1, random_state=0)
    seconds, _ = timed(model.fit, matrix, y.astype(float), repeats=3 if len(y) < 5000 else 1)
    return model.stats_["evaluation_count"] / seconds


def numpy_rate(model, X, y):
    """The final trees on Boolean arrays, with their tests already computed. Nothing is bred."""
    evaluator, rules, is_positive = Evaluator(as_table(X)), model.population_, y == 1

    def count():
        flags = (evaluator.holds(rule.condition) for rule in rules)
        return [(np.count_nonzero(f), np.count_nonzero(f & is_positive)) for f in flags]

    seconds, counts = timed(count, repeats=5)
    assert np.allclose([tp / is_positive.sum() for _, tp in counts], [rule.tpr for rule in rules])
    return len(rules) / seconds


def eight_algorithms(folders):
    """Microseconds for each evaluation with the paper's settings, and with 16 tests at most."""
    print()
    header("µs an evaluation, pima", *ALGORITHMS)
    data = load("pima", folders)
    for options in ({}, {"max_tests": 16}, {"population_size": 100}):
        models = [CHMOGPClassifier(name, **options) for name in ALGORITHMS]
        row(
            options or "defaults",
            *(timed(m.fit, *data)[0] / m.max_evaluations * 1e6 for m in models),
        )


def table_13(folders):
    budgets = {name: known.table_13 for name, known in KNOWN.items() if known.table_13}
    seconds = sum(
        timed(
            CHMOGPClassifier(population_size=100, max_evaluations=budget).fit, *load(name, folders)
        )[0]
        for name, budget in budgets.items()
    )
    print(f"\nTable 13's {sum(budgets.values()):,} evaluations at population 100: {seconds:.0f} s")
