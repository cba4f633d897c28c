"""Half the rows grow a forest of 300 trees, a quarter select from it, and a quarter test."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from benchmarks.common import encoder, header, row, timed
from benchmarks.datasets import load
from evohull import EnsembleSelector

MOST = 30


def run(folders):
    header("test accuracy, %", "300 trees", "selected", "trees", "seconds", "greedy", "first 30")
    results = []
    for name in ("kr-vs-kp", "magic04", "adult", "skin"):
        X, y = load(name, folders)
        X, X_rest, y, y_rest = train_test_split(
            encoder().fit_transform(X), y, train_size=0.5, random_state=0
        )
        X_valid, X_test, y_valid, y_test = train_test_split(
            X_rest, y_rest, train_size=0.5, random_state=0
        )
        forest = RandomForestClassifier(300, random_state=0).fit(X, y)
        seconds, chosen = timed(EnsembleSelector(forest, MOST).fit, X_valid, y_valid)
        valid, test = (
            np.array([tree.predict(rows) for tree in forest], dtype=np.int16)
            for rows in (X_valid, X_test)
        )
        scores = [model.score(X_test, y_test) for model in (forest, chosen)]
        scores += [
            accuracy(test[trees].sum(axis=0), len(trees), y_test)
            for trees in (greedy(valid, y_valid), range(MOST))
        ]
        results.append(100 * np.array(scores))
        shown = [f"{score:.2f}" for score in results[-1]]
        row(name, *shown[:2], len(chosen.members_), seconds, *shown[2:])
    means = [f"{score:.2f}" for score in np.mean(results, axis=0)]
    row("mean", *means[:2], "", "", *means[2:])


def accuracy(votes, size, y):
    """A tie counts as half right."""
    return np.mean((1 + np.sign((2 * votes - size) * (2 * y - 1))) / 2, axis=-1)


def greedy(answers, y):
    """Add the tree that helps most, then keep the best stage."""
    chosen, scores = [], []
    for size in range(1, MOST + 1):
        gains = accuracy(
            answers + answers[chosen].sum(axis=0, dtype=np.int16), size, y.astype(np.int16)
        )
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        scores.append(gains.max())
    return chosen[: int(np.argmax(scores)) + 1]
