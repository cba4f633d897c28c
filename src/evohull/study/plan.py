"""What a study compares, and on what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sklearn.base import clone

from evohull.baselines.boosting import fit_boosting
from evohull.baselines.c45 import fit_c45
from evohull.baselines.libraries import fit_cart, fit_figs
from evohull.baselines.naive_bayes import fit_naive_bayes
from evohull.baselines.prie import fit_prie
from evohull.errors import EvohullError
from evohull.estimators.chmogp import CHMOGPClassifier
from evohull.estimators.named import estimator_named
from evohull.study.known import KNOWN

BASELINES = {
    "c4.5": fit_c45,
    "naive-bayes": fit_naive_bayes,
    "prie": fit_prie,
    "cart": fit_cart,
    "boosting": fit_boosting,
    "figs": fit_figs,
}

# A count for all data sets, a count for each, or the name of one of the paper's tables.
Budget = int | Mapping[str, int] | str


@dataclass(frozen=True)
class Method:
    """A learner with its settings, for a `Study`.

    Parameters
    ----------
    learner : str, classifier or callable
        A built-in name, a scikit-learn classifier, or a selection function.
    parameters : dict, default={}
        Set on the estimator.
    evaluations : int, dict, str or None, default=None
        Its own budget, in place of the study's.

    Examples
    --------
    >>> from evohull.study import Method
    >>> Method("nsga-ii", {"population_size": 50}).parameters
    {'population_size': 50}
    """

    learner: Any
    parameters: Mapping[str, Any] = field(default_factory=dict)
    evaluations: Budget | None = None

    def build(self) -> Any:
        """Make the learner, with its parameters set and checked.

        Returns
        -------
        estimator or str
            Unfitted; or the name of a baseline.

        Examples
        --------
        >>> from evohull.study import Method
        >>> Method("nsga-ii", {"population_size": 50}).build().population_size
        50
        """
        learner = self.learner
        if hasattr(learner, "fit"):
            estimator = clone(learner)
        elif callable(learner):
            estimator = CHMOGPClassifier(learner)
        elif learner not in BASELINES:
            estimator = estimator_named(str(learner), tuple(BASELINES))
        elif self.parameters:
            raise EvohullError(f"The baseline {learner} takes no parameters.")
        else:
            return learner
        estimator.set_params(**self.parameters)
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
        return estimator


@dataclass(frozen=True, kw_only=True)
class Study:
    """Data sets × methods × repeated stratified folds, with the same folds and budgets for all.

    Parameters
    ----------
    datasets : sequence of str, or dict of str to (X, y)
        Names, or the data itself by name.
    methods : dict
        By label: a `Method`, or just its learner.
    data : path or None, default=None
        The folder of the named data sets. Without it, they are downloaded.
    repeats : int, default=20
        Of the cross-validation.
    folds : int, default=5
        In each repeat.
    evaluations : int, dict of str to int, "table-3" or "table-13", default=100_000
        The budget of evolved trees: for all data sets, for each, or as in the CH-MOGP paper.
    seed : int, default=0
        For the folds and the fits.
    splits : dict of str to (str, float), default={}
        Single splits in place of folds: by label, a data set and the share of it to train on.
    complete_rows : bool, default=False
        Leave out the rows that have a missing value.

    Examples
    --------
    >>> from evohull.study import Study
    >>> Study(datasets=["monks-1"], methods={"tree": "c4.5"}).folds
    5
    """

    datasets: Sequence[str] | Mapping[str, Any]
    methods: Mapping[str, Any]
    data: str | Path | None = None
    repeats: int = 20
    folds: int = 5
    evaluations: Budget = 100_000
    seed: int = 0
    splits: Mapping[str, tuple[str, float]] = field(default_factory=dict)
    complete_rows: bool = False

    def __post_init__(self) -> None:
        if not (self.methods and (self.datasets or self.splits)):
            raise EvohullError("A study needs at least one data set and one method.")
        if self.repeats < 1 or self.folds < 2 or self.seed < 0:
            raise EvohullError("A study needs repeats of 1 or more, folds of 2, and a seed of 0.")
        if not all(0 < share < 1 for _, share in self.splits.values()):
            raise EvohullError("A split's training share must be between 0 and 1.")


def method_of(study: Study, label: str) -> Method:
    given = study.methods[label]
    return given if isinstance(given, Method) else Method(given)


def budget_of(study: Study, label: str, dataset: str) -> int:
    given = method_of(study, label).evaluations or study.evaluations
    if given in ("table-3", "table-13") and dataset in KNOWN:
        given = KNOWN[dataset].table_3 if given == "table-3" else KNOWN[dataset].table_13
    budget = given.get(dataset) if isinstance(given, Mapping) else given
    if not isinstance(budget, int) or budget < 1:
        raise EvohullError(f"evaluations = {given!r} gives no budget for {dataset}.")
    return budget
