"""Populations whose true rates are known from a large sample, for checking the stated rates."""

import numpy as np

N_POSITIVES, N_NEGATIVES, GROUP_SIZE = 100, 1000, 4


def normal_columns(y, rng):
    return rng.normal(size=(len(y), 4)) + 0.9 * y[:, None]


def flag_columns(y, rng):
    return (rng.random((len(y), 8)) < np.where(y, 0.55, 0.25)[:, None]).astype(int)


def _plain(columns, y, rng):
    return columns(y, rng), y, {}


def _weighted(draw):
    return lambda columns, y, rng: (columns(y, rng), y, {"sample_weight": draw(y, rng)})


def _counted(columns, y, rng):
    """Coarse rows, grouped as by GROUP BY."""
    rows, counts = np.unique(np.c_[columns(y, rng).round(), y], axis=0, return_counts=True)
    return rows[:, :-1], rows[:, -1].astype(int), {"counts": counts}


def _grouped(columns, y, rng):
    """A patient's rows share the label, and most of their values."""
    groups = np.repeat(np.arange(len(y)), GROUP_SIZE)
    usual, changed = columns(y, rng)[groups], columns(y[groups], rng)
    return np.where(rng.random(usual.shape) < 0.15, changed, usual), y[groups], {"groups": groups}


COLUMNS = {"normal": normal_columns, "flags": flag_columns}
DESIGNS = {
    "no weights": _plain,
    "fractional": _weighted(lambda y, rng: rng.uniform(0.05, 2, len(y))),
    "heavy-tailed": _weighted(lambda y, rng: rng.lognormal(4, 1.2, len(y)).round(2)),
    "small whole": _weighted(lambda y, rng: rng.integers(1, 11, len(y))),
    "class weights": _weighted(lambda y, rng: np.where(y, 10, 1)),
    "counts": _counted,
    "groups": _grouped,
}
BUDGETS = [{"max_fpr": 0.05}, {"max_fpr": 0.2}, {"min_recall": 0.8}]


def trials(design, columns, n_trials, estimator):
    """Stated rates, true rates and whether they are covered, by trial, budget and class."""
    draw, results = DESIGNS[design], []
    labels = np.repeat([0, 1], 10_000)
    X_new, y_new, new = draw(COLUMNS[columns], labels, np.random.default_rng(10**6))
    # Weights are drawn apart from the columns, so a true rate by weight is the one by case.
    counts = new.get("counts", np.ones(len(y_new)))
    for trial in range(n_trials):
        labels = np.repeat([0, 1], [N_NEGATIVES, N_POSITIVES])
        X, y, extras = draw(COLUMNS[columns], labels, np.random.default_rng(trial))
        model = estimator.fit(X, y, **extras)
        if not model.menu_.proper_rules:  # an empty card states no rates
            continue
        for rule in (model.choose(**budget) for budget in BUDGETS):
            flags, intervals = (
                rule.flags(X_new),
                (rule.rates.fpr_interval(), rule.rates.tpr_interval()),
            )
            for label, stated, (low, high) in zip(
                (0, 1), (rule.fpr, rule.tpr), intervals, strict=True
            ):
                true = np.average(flags, weights=counts * (y_new == label))
                results.append((stated, true, low <= true <= high))
    return np.reshape(results, (-1, len(BUDGETS), 2, 3)).transpose(3, 0, 1, 2)
