"""The estimator to use: small, readable rules whose rates hold on new rows."""

import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import logit
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from evohull.arrays import TableLike
from evohull.errors import EvohullError, listing, option, reading_option
from evohull.estimators.base import JOBS, RUN_CONSTRAINTS
from evohull.estimators.rule_classifier import RuleClassifier
from evohull.fitting.estimates import estimated, shares_flagged, training_rates
from evohull.fitting.menu_fitter import MenuFitter, Plan
from evohull.fitting.shortlist import Shortlist, shortlist
from evohull.fitting.teacher.own_model import OwnTeacher
from evohull.fitting.training import Training
from evohull.fitting.tuning import MOST_ROWS
from evohull.labelled.copies import check_not_aggregated
from evohull.labelled.labels import Label
from evohull.labelled.sample import Sample
from evohull.limits import MAX_TESTS
from evohull.rules.conditions import Condition
from evohull.rules.menu import Menu
from evohull.rules.rule import Rule, flagging
from evohull.rules.score import Score
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.table.kinds import Kind

_SHARE = Interval(Real, 0, 1, closed="neither")


class HullClassifier(RuleClassifier):
    """The whole ROC convex hull as a menu of small rules, from one fit.

    Parameters
    ----------
    max_tests : int, default=16
        The most tests in any rule. A set of up to four values is one test.
    pos_label : label or None, default=None
        The class that rules flag. By default 1 or True, or else the rarer label.
    teacher : "auto", classifier or None, default="auto"
        "auto" learns from a built-in ensemble where cross-validation shows that it helps. None
        learns from the rows alone. A classifier of your own is turned into rules: as it is if
        fitted, and otherwise after fitting clones of it.
    focus_max_fpr : float or None, default=None
        Spend most of the search on false-positive rates up to this fraction.
    focus_min_recall : float or None, default=None
        Spend most of the search on recalls from this fraction up.
    monotone : dict of str to int, or None, default=None
        For a column, 1 if a higher value may only make a flag likelier, and -1 if only a lower.
    min_support : float, default=0
        Every rule flags, and every part of it decides, at least this many training rows, or this
        share of them if below 1. Weights play no part in it.
    start_from : str, Rule, a sequence of them, or None, default=None
        Your current rules. The search starts from them, and the menu always holds a rule that is
        at least as good on the training rows.
    max_evaluations : int, default=32_000
        The length of the main search. The other searches are in proportion.
    max_time : float or None, default=None
        Seconds after which to stop with the best found so far. Ctrl-C does the same.
    n_jobs : int or None, default=None
        Threads: one by default, or -1 for all cores. The model is the same for any number.
    verbose : bool, default=False
        Show a progress bar on standard error.
    random_state : int, RandomState or None, default=0
        One seed gives one model.

    Attributes
    ----------
    rules_ : list of Rule
        The hull, by rising false-positive rate. `menu_.rules` also has the other rules on offer.
    taught_ : bool
        Whether the rules came from a teacher.

    Examples
    --------
    >>> from evohull import HullClassifier
    >>> X = {"debt": [row % 10 for row in range(300)], "owner": ["yes", "no", "no"] * 100}
    >>> y = ["bad" if d >= 7 and o == "no" else "good" for d, o in zip(*X.values())]
    >>> rule = HullClassifier().fit(X, y).choose(max_fpr=0.05)
    >>> rule.n_tests, rule.predict({"debt": [8, 8], "owner": ["no", "yes"]}).tolist()
    (2, ['bad', 'good'])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "max_tests": [Interval(Integral, 1, MAX_TESTS, closed="both")],
        "teacher": [StrOptions({"auto"}), HasMethods("predict"), HasMethods("predict_proba"), None],
        "focus_max_fpr": [_SHARE, None],
        "focus_min_recall": [_SHARE, None],
        "monotone": [Mapping, None],
        "min_support": [Interval(Real, 0, None, closed="left")],
        "start_from": [str, Rule, Sequence, None],
        "max_evaluations": [Interval(Integral, 1, None, closed="left")],
        "n_jobs": JOBS,
        **RUN_CONSTRAINTS,
    }

    def __init__(
        self,
        max_tests: int = 16,
        *,
        pos_label: Label | None = None,
        teacher: Any = "auto",
        focus_max_fpr: float | None = None,
        focus_min_recall: float | None = None,
        monotone: Mapping[str, int] | None = None,
        min_support: float = 0,
        start_from: str | Rule | Sequence[str | Rule] | None = None,
        max_evaluations: int = 32_000,
        max_time: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.max_tests = max_tests
        self.pos_label = pos_label
        self.teacher = teacher
        self.focus_max_fpr = focus_max_fpr
        self.focus_min_recall = focus_min_recall
        self.monotone = monotone
        self.min_support = min_support
        self.start_from = start_from
        self.max_evaluations = max_evaluations
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(
        self,
        X: TableLike,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        *,
        counts: Any = None,
    ) -> Self:
        """Learn the menu, and estimate each rule's rates on new rows by cross-validation.

        Parameters
        ----------
        X : table or LabelledRows
            An array, a data frame, a dict of columns or a `Table`. Identifiers are left out.
        y : array-like or None, default=None
            The labels, of two classes, unless `X` brings them.
        sample_weight : array-like or None, default=None
            How much each row matters, in any unit. Rates become shares of weight. A weight never
            adds evidence.
        groups : array-like or None, default=None
            Which rows belong together, as one patient's do. Folds keep groups whole.
        times : array-like or None, default=None
            When each row came. Folds then validate only on later rows.
        counts : array-like of int or None, default=None
            How many observations each row stands for, as after GROUP BY. Folds divide them.

        Returns
        -------
        self
            Fitted.

        Examples
        --------
        >>> from evohull import HullClassifier
        >>> X, y = {"smoker": [False, False, True, True]}, [0, 1, 0, 1]
        >>> rule = HullClassifier().fit(X, y, counts=[900, 50, 100, 150]).choose(max_fpr=0.2)
        >>> print(rule, rule.rates.positives)
        IF smoker = TRUE THEN 1 ELSE 0 200.0
        """
        self._validate_params()
        with Deadline(self.max_time, self.verbose) as deadline, Workers(self.n_jobs) as workers:
            rows = self._labelled(
                X, y, sample_weight=sample_weight, counts=counts, groups=groups, times=times
            )
            named = [name for rule in self._given_rules for name in rule.columns]
            training = self._training(rows, [*named, *(self.monotone or ())])
            sample, seed = training.sample, self._seed()
            if sample.is_weighted and rows.counts is None and sample.counts.max() == 1:
                check_not_aggregated([c.cells for c in sample.table.columns()], sample.is_positive)
            searched = sample.observations(MOST_ROWS, np.random.default_rng(seed))
            plan = self._plan(X, training, searched, seed)
            fitter = MenuFitter(searched, plan, workers, deadline)
            found = Shortlist([], np.empty((0, 2)), Score(float(logit(sample.prevalence)), ()))
            self.taught_ = False
            if len(fitter.space.allowed_tests):
                run = fitter.best_run()
                stands_for = sample.class_counts / searched.class_counts
                found = shortlist(fitter, run, stands_for, self._least_share(sample))
                self.taught_ = run.is_taught
            self.menu_ = self._menu(training, fitter, found, plan.starts)
        return self

    @property
    def _given_rules(self) -> list[Rule]:
        given = [self.start_from] if isinstance(self.start_from, str | Rule) else self.start_from
        return [Rule.parse(rule) if isinstance(rule, str) else rule for rule in given or ()]

    def _plan(self, X: TableLike, training: Training, searched: Sample, seed: int) -> Plan:
        is_own = self.teacher is not None and not isinstance(self.teacher, str)
        return Plan(
            max_tests=int(self.max_tests),
            n_evaluations=int(self.max_evaluations),
            own_teacher=OwnTeacher(self.teacher, X, training, searched, seed) if is_own else None,
            may_teach=self.teacher is not None,
            focus=(self.focus_max_fpr, self.focus_min_recall),
            monotone=self._checked_monotone(searched),
            starts=tuple(self._start(rule, training) for rule in self._given_rules),
            seed=seed,
        )

    def _checked_monotone(self, sample: Sample) -> dict[str, int]:
        for name, direction in (self.monotone or {}).items():
            if direction not in (-1, 0, 1):
                raise EvohullError(f"monotone takes 1 or -1 for {name!r}, not {direction!r}.")
            if sample.table.column(name).kind in (Kind.TEXT, Kind.CODE):
                raise EvohullError(f"Column {name!r} has no order, so it cannot be monotone.")
        return {name: way for name, way in (self.monotone or {}).items() if way}

    def _start(self, given: Rule, training: Training) -> Condition:
        """The rule's condition. From here on its columns are read as the fit reads them."""
        rule = flagging(given, training.positive, training.negative).simplify()
        for name, field in rule.inputs.fields.items():
            fitted = training.sample.table.column(name)  # a misspelt name fails before any search
            if markers := [m for m in field.format.missing if m not in fitted.format.missing]:
                raise EvohullError(
                    f"A starting rule takes {listing(markers)} as missing, but the fit does not. "
                    f"Give {reading_option('missing', markers)}."
                )
        if not Rule(rule.condition, schema=training.schema).flags(training.rows.table).any():
            warnings.warn(f"This starting rule flags no training row: {rule}", stacklevel=4)
        if rule.n_tests > self.max_tests:
            raise EvohullError(
                f"A starting rule has {rule.n_tests} tests. Raise {option('max_tests')} to that."
            )
        return rule.condition

    def _least_share(self, sample: Sample) -> float:
        return self.min_support / (1 if self.min_support < 1 else float(sample.counts.sum()))

    def _menu(
        self,
        training: Training,
        fitter: MenuFitter,
        found: Shortlist,
        starts: tuple[Condition, ...],
    ) -> Menu:
        sample, given = training.sample, dict.fromkeys((False, True, *starts))
        estimates = dict(zip(found.conditions, found.estimates, strict=True))
        if self.min_support:
            flagged = dict(zip(estimates, shares_flagged(list(estimates), sample), strict=True))
            least = self._least_share(sample) * (1 - 1e-9)
            estimates = {rule: rates for rule, rates in estimates.items() if flagged[rule] >= least}
        conditions = list(given | estimates)
        searched = fitter.sample.class_counts / sample.class_counts
        evidence = {}
        for condition, seen in zip(conditions, training_rates(conditions, sample), strict=True):
            estimate = estimated(
                seen, None if condition in given else estimates[condition], searched
            )
            # With too few rows for any fold, nothing can be estimated.
            evidence[condition] = (seen, estimate) if fitter.folds else (seen,)
        return training.menu(evidence, found.score, starts)
