"""CH-MOGP and its seven rivals, as published."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from evohull.arrays import Floats, TableLike
from evohull.errors import EvohullError
from evohull.estimators.base import RATE, RUN_CONSTRAINTS
from evohull.estimators.rule_classifier import RuleClassifier
from evohull.roc.hull import front
from evohull.roc.rates import Rates, Source
from evohull.rules.conditions import Condition
from evohull.rules.evaluate import measure
from evohull.rules.menu import Menu, Score, outcomes_of
from evohull.rules.rule import Rule
from evohull.rules.simplify import simplify
from evohull.runtime.deadline import Deadline
from evohull.search.core.decoding import decode
from evohull.search.core.trees import MAX_DEPTH, MAX_NODES, Limits
from evohull.search.indicators import INDICATORS
from evohull.search.paper.algorithms import ALGORITHMS, SCHEMES, Parts, SelectionFunction
from evohull.search.paper.evolution import Evolution, Settings, Stage
from evohull.search.selection import SORTS
from evohull.table.labels import Label, Labels
from evohull.table.sample import Sample


class CHMOGPClassifier(RuleClassifier):
    """Convex hull-based multi-objective genetic programming, with the paper's settings.

    Its rules are large and fit the training rows closely, and the rates that they carry are
    training rates until `calibrate` is called. For rules to deploy, use `HullClassifier`.

    Parameters
    ----------
    algorithm
        A name from the paper's Table 1: ch-mogp, rchh-emoa, ch-emoa, chcrowding, chh-mogp,
        nsga-ii, sms-emoa or moead. Or a function `(errors, n_survivors, generator)` that gets
        rows of (FPR, FNR) and returns the survivors' row numbers, best first.
    sort, indicator, scheme
        Replace one part of the named algorithm. Sorts: hull-no-redundancy, hull,
        pareto-no-redundancy, pareto. Indicators: area, hypervolume, crowding. Schemes: mu+mu,
        mu+1, decomposition.
    max_evaluations
        Trees to evaluate in all, rounded up to whole generations.
    max_tests
        The most tests in a rule. The paper limits only depth.
    checkpoints
        Evaluation counts at which to keep the population, for `staged_rates`.
    max_time
        Seconds after which to stop with the best found so far. Ctrl-C does the same.
    warm_start
        Carry on from the last fit, on the same rows, up to a raised `max_evaluations`.

    Attributes
    ----------
    rules_, population_
        The hull, and the whole final population.
    history_
        By `evaluations`: the training `area`, and the points that are `distinct` and `on_hull`.
    """

    _saved_as = "CHMOGPClassifier"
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

    def fit(self, X: TableLike, y: Any, sample_weight: Any = None) -> Self:
        self._validate_params()
        with Deadline(self.max_time, self.verbose) as deadline:
            sample = self._training_sample(X, y, sample_weight)
            evolution = self._evolution_for(sample)
            budget = int(self.max_evaluations)
            stops = sorted({budget, *(min(int(stop), budget) for stop in self.checkpoints)})
            evolution.run(sample, stops, deadline)
        self._evolution = evolution
        self.n_evaluations_ = evolution.n_evaluations
        self.n_recalled_ = evolution.n_recalled
        self.menu_ = self._menu(sample)
        return self

    @property
    def population_(self) -> list[Rule]:
        evolution, origin = self._finished, self.menu_.rules[0].evidence[0]
        return [
            self._rule(simplify(decode(tree, evolution.catalogue)), [origin.at(*point)])
            for tree, point in zip(evolution.members(), evolution.rates().tolist(), strict=True)
        ]

    @property
    def history_(self) -> dict[str, Floats]:
        return self._finished.history()

    def staged_rates(self, X: TableLike, y: Any) -> dict[int, Stage]:
        """At each checkpoint and at the end, every member's rates in training and on these rows."""
        table = self._scoring_table(X)
        is_positive = Labels.of(y, table.n_rows).positives(*self._labels)
        return self._finished.staged_rates(table, is_positive)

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

    def _menu(self, sample: Sample) -> Menu:
        members, rates = self._evolution.members(), self._evolution.rates()
        outcomes = outcomes_of(sample, Source.TRAINING)
        found: dict[Condition, Rates] = {False: outcomes.rates(0, 0), True: outcomes.rates(1, 1)}
        for place in front(*rates.T):
            condition = simplify(decode(members[place], self._evolution.catalogue))
            found.setdefault(condition, outcomes.rates(*rates[place].tolist()))
        if (sample.weights % 1).any():  # the engine rounded them
            found = dict(zip(found, measure(list(found), sample.table, outcomes), strict=True))
        rules = [self._rule(condition, [seen]) for condition, seen in found.items()]
        rules.sort(key=lambda rule: rule.n_tests)
        return Menu(tuple(rules), Score.of_hull(rules))
