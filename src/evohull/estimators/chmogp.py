"""CH-MOGP and its seven rivals, as published."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from evohull.arrays import Floats, TableLike
from evohull.errors import EvohullError
from evohull.estimators.base import RATE, RUN_CONSTRAINTS
from evohull.estimators.rule_classifier import RuleClassifier
from evohull.fitting.training import Training
from evohull.labelled.labels import Label, Labels
from evohull.labelled.sample import Sample
from evohull.menus.menu import Menu
from evohull.roc.hull import front
from evohull.roc.rates import Rates, Source
from evohull.rules.conditions import Condition
from evohull.rules.evaluate import measure
from evohull.rules.rule import Rule
from evohull.rules.simplify import simplify
from evohull.runtime.deadline import Deadline
from evohull.search.core.decoding import decode
from evohull.search.core.layout import are_counted_exactly
from evohull.search.core.trees import MAX_DEPTH, MAX_NODES, Limits
from evohull.search.indicators import INDICATORS
from evohull.search.paper.algorithms import ALGORITHMS, SCHEMES, Parts, SelectionFunction
from evohull.search.paper.evolution import Evolution, Settings, Stage
from evohull.search.selection import SORTS


class CHMOGPClassifier(RuleClassifier):
    """Convex hull-based multi-objective genetic programming, with the paper's settings.

    Its rules are large and fit the training rows closely, and the rates that they carry are
    training rates until `calibrate` is called. For rules to deploy, use `HullClassifier`.

    Parameters
    ----------
    algorithm : str or callable, default="ch-mogp"
        A name from the paper's Table 1: ch-mogp, rchh-emoa, ch-emoa, chcrowding, chh-mogp,
        nsga-ii, sms-emoa or moead. Or a function `(errors, n_survivors, generator)` that gets
        rows of (FPR, FNR) and returns the survivors' row numbers, best first.
    sort : {"hull-no-redundancy", "hull", "pareto-no-redundancy", "pareto"} or None, default=None
        How the population is split into levels, in place of the algorithm's own way.
    indicator : {"area", "hypervolume", "crowding"} or None, default=None
        What ranks the members of a level, in place of the algorithm's own.
    scheme : {"mu+mu", "mu+1", "decomposition"} or None, default=None
        How children replace parents, in place of the algorithm's own way.
    population_size : int, default=20
        The number of trees that survive each generation.
    max_evaluations : int, default=100_000
        Trees to evaluate in all, rounded up to whole generations.
    max_tests : int or None, default=None
        The most tests in a rule. The paper limits only depth.
    crossover_rate : float, default=0.9
        The probability that a child takes a subtree from a second parent.
    mutation_rate : float, default=0.1
        The probability that one of a child's subtrees is grown anew.
    shifting_rate : float, default=0.1
        The probability that one of a child's thresholds is moved.
    splitting_rate : float, default=0.1
        The probability that one of a child's leaves is split by a new test.
    tournament_size : int, default=4
        The number of members that compete to be each parent.
    initial_depth : int, default=3
        The greatest depth of the first trees, and of a subtree grown by mutation.
    max_depth : int, default=17
        The greatest depth of any tree.
    pos_label : label or None, default=None
        The class that rules flag. By default 1 or True, or else the rarer label.
    checkpoints : sequence of int, default=()
        Evaluation counts at which to keep the population, for `staged_rates`.
    max_time : float or None, default=None
        Seconds after which to stop with the best found so far. Ctrl-C does the same.
    warm_start : bool, default=False
        Carry on from the last fit, on the same rows, up to a raised `max_evaluations`.
    verbose : bool, default=False
        Show a progress bar on standard error.
    random_state : int, RandomState or None, default=0
        One seed gives one model.

    Attributes
    ----------
    rules_ : list of Rule
        The hull, by rising false-positive rate.
    population_ : list of Rule
        The whole final population.
    history_ : dict of ndarray
        By `evaluations`: the training `area`, and the points that are `distinct` and `on_hull`.
    n_evaluations_ : int
        The trees evaluated.
    n_recalled_ : int
        How many of those repeated a recent tree, and were looked up.

    Examples
    --------
    >>> from evohull import CHMOGPClassifier
    >>> model = CHMOGPClassifier(max_evaluations=500).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
    >>> print(model.rules_[0].rates)
    FPR 0.00%, recall 100.00% (training rows)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "algorithm": [StrOptions(set(ALGORITHMS)), callable],
        "sort": [StrOptions(set(SORTS)), None],
        "indicator": [StrOptions(set(INDICATORS)), None],
        "scheme": [StrOptions(set(SCHEMES)), None],
        "population_size": [Interval(Integral, 2, 10_000, closed="both")],
        "max_evaluations": [Interval(Integral, 1, None, closed="left")],
        "max_tests": [Interval(Integral, 1, None, closed="left"), None],
        "crossover_rate": RATE,
        "mutation_rate": RATE,
        "shifting_rate": RATE,
        "splitting_rate": RATE,
        "tournament_size": [Interval(Integral, 1, 10_000, closed="both")],
        "initial_depth": [Interval(Integral, 1, 8, closed="both")],
        "max_depth": [Interval(Integral, 1, MAX_DEPTH, closed="both")],
        "checkpoints": ["array-like"],
        "warm_start": ["boolean"],
        **RUN_CONSTRAINTS,
    }

    def __init__(
        self,
        algorithm: str | SelectionFunction = "ch-mogp",
        *,
        sort: str | None = None,
        indicator: str | None = None,
        scheme: str | None = None,
        population_size: int = 20,
        max_evaluations: int = 100_000,
        max_tests: int | None = None,
        crossover_rate: float = 0.9,
        mutation_rate: float = 0.1,
        shifting_rate: float = 0.1,
        splitting_rate: float = 0.1,
        tournament_size: int = 4,
        initial_depth: int = 3,
        max_depth: int = 17,
        pos_label: Label | None = None,
        checkpoints: Sequence[int] = (),
        max_time: float | None = None,
        warm_start: bool = False,
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.algorithm = algorithm
        self.sort = sort
        self.indicator = indicator
        self.scheme = scheme
        self.population_size = population_size
        self.max_evaluations = max_evaluations
        self.max_tests = max_tests
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.shifting_rate = shifting_rate
        self.splitting_rate = splitting_rate
        self.tournament_size = tournament_size
        self.initial_depth = initial_depth
        self.max_depth = max_depth
        self.pos_label = pos_label
        self.checkpoints = checkpoints
        self.max_time = max_time
        self.warm_start = warm_start
        self.verbose = verbose
        self.random_state = random_state

    def fit(
        self, X: TableLike, y: Any = None, sample_weight: Any = None, *, counts: Any = None
    ) -> Self:
        """Evolve the population.

        Parameters
        ----------
        X : table or LabelledRows
            An array, a data frame, a dict of columns or a `Table`. Identifiers are left out.
        y : array-like or None, default=None
            The labels, of two classes, unless `X` brings them.
        sample_weight : array-like or None, default=None
            How much each row matters, in any unit. Rates become shares of weight.
        counts : array-like of int or None, default=None
            How many observations each row stands for.

        Returns
        -------
        self
            Fitted.

        Examples
        --------
        >>> from evohull import CHMOGPClassifier
        >>> model = CHMOGPClassifier(max_evaluations=500)
        >>> model.fit([[0], [0], [1], [1]], [0, 1, 0, 1], counts=[90, 5, 10, 15]).rules_[0].tpr
        0.75
        """
        self._validate_params()
        with Deadline(self.max_time, self.verbose) as deadline:
            training = self._training(
                self._labelled(X, y, sample_weight=sample_weight, counts=counts)
            )
            evolution = self._evolution_for(training.sample)
            budget = int(self.max_evaluations)
            stops = sorted({budget, *(min(int(stop), budget) for stop in self.checkpoints)})
            evolution.run(training.sample, stops, deadline)
        self._evolution = evolution
        self.n_evaluations_ = evolution.n_evaluations
        self.n_recalled_ = evolution.n_recalled
        self.menu_ = self._menu(training)
        return self

    @property
    def population_(self) -> list[Rule]:
        """The whole final population, with the rates that the search counted."""
        evolution, model = self._finished, self.menu_.flag_all
        conditions = (simplify(decode(tree, evolution.catalogue)) for tree in evolution.members())
        return [
            replace(
                model, condition=condition, evidence=(model.evidence[0].at(*point),), held_out=None
            )
            for condition, point in zip(conditions, evolution.rates().tolist(), strict=True)
        ]

    @property
    def history_(self) -> dict[str, Floats]:
        """The population's progress, at growing intervals."""
        return self._finished.history()

    def staged_rates(self, X: TableLike, y: Any) -> dict[int, Stage]:
        """Measure the population as it was at each checkpoint, and at the end.

        Parameters
        ----------
        X : table
            New rows, with the fitted columns in the fitted order.
        y : array-like
            Their labels.

        Returns
        -------
        dict of int to Stage
            By evaluation count: each member's (FPR, TPR) in `training` and in `testing`, and its
            `n_tests`.

        Examples
        --------
        >>> from evohull import CHMOGPClassifier
        >>> X, y = [[1], [2], [8], [9]], [0, 0, 1, 1]
        >>> model = CHMOGPClassifier(max_evaluations=500, checkpoints=[100]).fit(X, y)
        >>> {stop: stage.testing.shape for stop, stage in model.staged_rates(X, y).items()}
        {100: (20, 2), 500: (20, 2)}
        """
        evolution, menu = self._finished, self.menu_
        searched = (menu.schema[bins.column.name] for bins in evolution.catalogue.bins)
        table = self._scoring_table(X).read_as(searched)
        is_positive = Labels.of(y, table.n_rows).positives(menu.negative, menu.positive)
        return evolution.staged_rates(table, is_positive)

    @property
    def _finished(self) -> Evolution:
        check_is_fitted(self)
        if not hasattr(self, "_evolution"):
            raise AttributeError("A model file holds the rules, but not the population or history.")
        return self._evolution

    def _evolution_for(self, sample: Sample) -> Evolution:
        preset = ALGORITHMS[self.algorithm if isinstance(self.algorithm, str) else "ch-mogp"]
        rates = self.crossover_rate, self.mutation_rate, self.shifting_rate, self.splitting_rate
        settings = Settings(
            Parts(self.sort or preset[0], self.indicator or preset[1], self.scheme or preset[2]),
            None if isinstance(self.algorithm, str) else self.algorithm,
            int(self.population_size),
            int(self.tournament_size),
            (float(rates[0]), float(rates[1]), float(rates[2]), float(rates[3])),
            int(self.initial_depth),
            Limits(int(min(self.max_tests or MAX_NODES, MAX_NODES)), int(self.max_depth)),
        )
        earlier: Evolution | None = getattr(self, "_evolution", None)
        if not self.warm_start or earlier is None:
            return Evolution(settings, sample.fingerprint, self._seed())
        if (earlier.settings, earlier.fingerprint) != (settings, sample.fingerprint):
            raise EvohullError(
                "A warm start needs the same rows and settings as the last fit, but for its budget."
            )
        return earlier

    def _menu(self, training: Training) -> Menu:
        sample, members, rates = training.sample, self._evolution.members(), self._evolution.rates()
        outcomes = sample.outcomes(Source.TRAINING)
        found: dict[Condition, Rates] = {False: outcomes.rates(0, 0), True: outcomes.rates(1, 1)}
        for place in front(*rates.T):
            condition = simplify(decode(members[place], self._evolution.catalogue))
            found.setdefault(condition, outcomes.rates(*rates[place].tolist()))
        if outcomes.is_grouped or sample.is_weighted or not are_counted_exactly(sample.weights):
            found = dict(zip(found, measure(list(found), sample.table, outcomes), strict=True))
        return training.menu({condition: [seen] for condition, seen in found.items()})
