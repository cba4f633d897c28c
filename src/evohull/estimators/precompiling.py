"""Filling the cache of compiled code ahead of the first fit."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from evohull.estimators.mogaec import MOGAECClassifier
from evohull.estimators.named import estimator_named
from evohull.runtime.cache import cache_home
from evohull.table.reading import listed

METHODS = ("hull", "scorecard", "ch-mogp", "mogaec")


def precompile(methods: Iterable[str] = METHODS) -> Path:
    """Compile now what the first fit would, as when a container image is built.

    The code suits one kind of processor. For several, see "In a service" in docs/deploying.md.

    Parameters
    ----------
    methods : iterable of str, default=("hull", "scorecard", "ch-mogp", "mogaec")
        As the command line names them.

    Returns
    -------
    Path
        The folder that holds the cache. `NUMBA_CACHE_DIR` sets it.

    Examples
    --------
    >>> from evohull import precompile
    >>> precompile(["hull"]).is_dir()
    True
    """
    cache_home().mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=cache_home()).close()  # a fit would go on without a cache, but this must fail
    for method in listed(methods):
        exercise(method)
    return cache_home()


def exercise(method: str) -> None:
    """Run each kernel that the method has, which compiles it or loads it from the cache."""
    rng, model = np.random.default_rng(0), estimator_named(method)
    X = rng.normal(size=(200, 3))
    y = X.sum(axis=1) + rng.normal(size=len(X)) > 0
    model.fit(X, y).predict(X)
    if isinstance(model, MOGAECClassifier):
        for member in ("tree", "knn"):
            model.set_params(member=member).fit(X, y).predict(X)
    if hasattr(model, "staged_rates"):
        model.staged_rates(X, y)
