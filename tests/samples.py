"""Made-up data with known structure."""

import subprocess
import sys

import numpy as np
import pandas as pd

PLANTED = "(amount >= 900 AND country = 'NA') OR (is_new = TRUE AND age < 30)"


def payments(n_rows, seed=0, noise=0.02):
    """Mixed columns with gaps. Fraud follows PLANTED, but for a share of flipped labels."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "amount": rng.lognormal(6.2, 1.1, n_rows).round(2),
            "country": rng.choice(["NO", "NA", "DE", "Côte d'Ivoire"], n_rows),
            "is_new": rng.random(n_rows) < 0.5,
            "age": np.where(rng.random(n_rows) < 0.05, np.nan, rng.integers(18, 70, n_rows)),
            "postcode": rng.choice(["01234", "90210", "10001"], n_rows),
            "opened": pd.Timestamp("2023-01-01")
            + pd.to_timedelta(rng.integers(700, size=n_rows), "D"),
        }
    )
    truth = ((X.amount >= 900) & (X.country == "NA")) | (X.is_new & (X.age < 30))
    return X, np.where(truth ^ (rng.random(n_rows) < noise), "fraud", "ok")


def bells(n_rows, seed=0, n_columns=4, prevalence=0.3):
    """Two overlapping normal classes."""
    rng = np.random.default_rng(seed)
    y = (rng.random(n_rows) < prevalence).astype(int)
    return rng.normal(size=(n_rows, n_columns)) + 0.7 * y[:, None], y


def blobs(n_rows, seed=0):
    """Three classes, told by two numbers and a category."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)
    X = pd.DataFrame(rng.normal(size=(n_rows, 2)) + 3 * np.c_[y == 1, y == 2], columns=["a", "b"])
    X["shade"] = np.where(rng.random(n_rows) < 0.6, y, rng.integers(3, size=n_rows))
    X["shade"] = X.shade.map({0: "red", 1: "green", 2: None})
    return X, np.array(["ant", "bee", "cat"])[y]


def rates(rule, X, y, weights=None):
    flagged, is_positive = rule.predict(X) == rule.positive, np.asarray(y) == rule.positive
    weights = np.ones(len(flagged)) if weights is None else weights
    return tuple(
        np.average(flagged[side], weights=weights[side]) for side in (~is_positive, is_positive)
    )


def texts(model):
    return [str(rule) for rule in model.menu_.rules]


def python(*arguments, **options):
    """Runs Python in another process."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)
