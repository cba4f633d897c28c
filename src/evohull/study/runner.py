"""Runs a study's missing trials, on local cores or a Dask cluster."""

import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed, parallel_config
from rich.console import Console
from rich.progress import track
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

from evohull.arrays import Flags
from evohull.errors import EvohullError
from evohull.estimators.chmogp import CHMOGPClassifier
from evohull.study.datasets import Dataset, load_dataset
from evohull.study.plan import Study, budget_of, method_of
from evohull.study.results import Run, StudyResults
from evohull.study.store import Store, describe, package_digest
from evohull.study.trial import Trial, run_trial


def run_study(
    study: Study,
    folder: str | Path,
    n_jobs: int = -1,
    scheduler: str | None = None,
    verbose: bool = False,
) -> StudyResults:
    """Run whatever `folder` does not hold yet, and return all of this study's results.

    Parameters
    ----------
    study : Study
        What to run.
    folder : path
        Each run is stored there as it ends.
    n_jobs : int, default=-1
        The number of processes. -1 is one for each core.
    scheduler : str or None, default=None
        The address of a Dask scheduler whose workers have evohull installed.
    verbose : bool, default=False
        Show progress on standard error.

    Returns
    -------
    StudyResults
        With the runs that failed in its `failures`.

    Examples
    --------
    >>> from evohull.study import Study, run_study
    >>> methods = {"tree": "c4.5", "bayes": "naive-bayes"}
    >>> study = Study(datasets=["monks-1"], methods=methods, repeats=1)
    >>> results = run_study(study, "out", n_jobs=1)
    >>> results.methods, results.failures
    (['tree', 'bayes'], {})
    """
    planned = dict(_plan(study))
    run_of = {trial.key: run for run, trial in planned.items()}
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(Path(folder))))
        done = {key for key, outcome in store.outcomes().items() if not isinstance(outcome, str)}
        pending = [planned[run] for key, run in run_of.items() if key not in done]
        if scheduler is not None:
            stack.enter_context(_dask_client(scheduler))
            stack.enter_context(parallel_config(backend="dask", wait_for_workers_timeout=60))
        parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        finished = parallel(map(delayed(run_trial), pending))
        console = Console(stderr=True)
        for key, outcome in track(
            finished, "Running", len(pending), console=console, disable=not verbose
        ):
            store.put(key, run_of[key]._asdict(), outcome)
        outcomes = store.outcomes()
    results = StudyResults({run: outcomes[trial.key] for run, trial in planned.items()})
    if results.failures:
        run, why = next(iter(results.failures.items()))
        first = f"{run.method} on {run.dataset}: {why.strip().splitlines()[-1]}"
        warnings.warn(f"{len(results.failures)} runs failed. The first was {first}", stacklevel=2)
    return results


def _plan(study: Study) -> Iterator[tuple[Run, Trial]]:
    """Repeat by repeat, so that a study cut short has whole repeats."""
    data, code = _datasets(study), package_digest()
    estimators = {
        (name, label): _estimator(study, label, study.splits.get(name, (name,))[0])
        for name in data
        for label in study.methods
    }
    described = {
        pair: json.dumps(describe(built), sort_keys=True) for pair, built in estimators.items()
    }
    for repeat in range(study.repeats):
        for name, dataset in data.items():
            for fold, is_test in enumerate(_test_parts(study, name, dataset, repeat)):
                seed = int(np.random.SeedSequence([study.seed, repeat, fold]).generate_state(1)[0])
                setting = f"{code} {dataset.fingerprint} {seed} {_digest(is_test.tobytes())}"
                for label in study.methods:
                    key = _digest(f"{setting} {described[name, label]}".encode())
                    trial = Trial(key, estimators[name, label], dataset, is_test, seed)
                    yield Run(name, label, repeat, fold), trial


def _datasets(study: Study) -> dict[str, Dataset]:
    given: Any = study.datasets
    data = {
        name: Dataset.of(*given[name]) if hasattr(given, "keys") else load_dataset(name, study.data)
        for name in given
    }
    for label, (name, _) in study.splits.items():
        data[label] = data.get(name) or load_dataset(name, study.data)
    return {name: d.complete_rows() if study.complete_rows else d for name, d in data.items()}


def _estimator(study: Study, label: str, dataset: str) -> Any:
    estimator = method_of(study, label).build()
    if not isinstance(estimator, CHMOGPClassifier):
        return estimator
    return clone(estimator).set_params(max_evaluations=budget_of(study, label, dataset))


def _test_parts(study: Study, name: str, dataset: Dataset, repeat: int) -> Iterator[Flags]:
    seed = int(np.random.SeedSequence([study.seed, repeat]).generate_state(1)[0])
    classes = dataset.classes
    if name in study.splits:
        n_train = round(study.splits[name][1] * len(classes))
        splitter = StratifiedShuffleSplit(1, train_size=n_train, random_state=seed)
    else:
        splitter = StratifiedKFold(study.folds, shuffle=True, random_state=seed)
    for _, test in splitter.split(classes, classes):
        yield np.bincount(test, minlength=len(classes)) > 0


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise EvohullError("A cluster needs the dask extra: pip install '.[dask]'") from None
    return Client(address, timeout=15)  # type: ignore[no-untyped-call]
