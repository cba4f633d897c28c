"""The estimator to use: small, readable rules whose rates hold on new rows."""

import warnings
from collections.abc import Sequence
from itertools import compress
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy.special import logit
from sklearn.utils._param_validation import Interval

from evohull.errors import EvohullError, option
from evohull.estimators.search_classifier import SEARCH_CONSTRAINTS, SearchClassifier, check_markers
from evohull.fitting.estimates import evidence_of, shares_flagged
from evohull.fitting.fitter import Setup
from evohull.fitting.menu_fitter import MenuFitter, RuleSettings
from evohull.fitting.monotone import Monotone
from evohull.fitting.shortlist import Shortlist, shortlist
from evohull.fitting.training import Training
from evohull.labelled.labels import Label
from evohull.rules.conditions import Condition, count_tests
from evohull.rules.menu import Menu
from evohull.rules.rule import Rule, flagging
from evohull.rules.score import Score

_SHARE = Interval(Real, 0, 1, closed="neither")


class HullClassifier(SearchClassifier):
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
    monotone : dict or None, default=None
        For a column, 1 if a higher value may only make a flag likelier, and -1 if only a lower.
        Yes is above no, and an ordered categorical keeps its order. For other categories, give a
        list of them from the safest.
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
        "focus_max_fpr": [_SHARE, None],
        "focus_min_recall": [_SHARE, None],
        "start_from": [str, Rule, Sequence, None],
        "max_evaluations": [Interval(Integral, 1, None, closed="left")],
        **SEARCH_CONSTRAINTS,
    }

    def __init__(
        self,
        max_tests: int = 16,
        *,
        pos_label: Label | None = None,
        teacher: Any = "auto",
        focus_max_fpr: float | None = None,
        focus_min_recall: float | None = None,
        monotone: Monotone | None = None,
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

    @property
    def _needed_columns(self) -> list[str]:
        return [name for rule in self._given_rules for name in rule.columns]

    def _learn(self, training: Training, setup: Setup) -> Menu:
        starts = tuple(self._start(rule, training) for rule in self._given_rules)
        focus = self.focus_max_fpr, self.focus_min_recall
        fitter = MenuFitter(setup, RuleSettings(int(self.max_evaluations), focus, starts))
        found = Shortlist([], np.empty((0, 2)), Score(float(logit(training.sample.prevalence)), ()))
        if len(fitter.space.allowed_tests):
            run = fitter.best_run()
            found, self.taught_ = shortlist(fitter, run), run.source.is_taught
        # A long run of ranked categories counts as several tests, which the search cannot know.
        pairs = zip(found.conditions, found.estimates, strict=True)
        estimates = {rule: rates for rule, rates in pairs if count_tests(rule) <= self.max_tests}
        if self.min_support:
            shares = shares_flagged(list(estimates), training.sample)
            least = setup.plan.least_share
            estimates = dict(compress(estimates.items(), (share >= least for share in shares)))
        given = dict.fromkeys((False, True, *starts))
        evidence = evidence_of(
            {**given, **estimates, **given}, training.sample, setup.sample, bool(fitter.folds)
        )
        return training.menu(evidence, found.score, starts)

    @property
    def _given_rules(self) -> list[Rule]:
        given = [self.start_from] if isinstance(self.start_from, str | Rule) else self.start_from
        return [Rule.parse(rule) if isinstance(rule, str) else rule for rule in given or ()]

    def _start(self, given: Rule, training: Training) -> Condition:
        """The rule's condition. From here on its columns are read as the fit reads them."""
        rule = flagging(given, training.positive, training.negative).simplify()
        check_markers(rule.inputs, training, "A starting rule")
        if not Rule(rule.condition, schema=training.schema).flags(training.rows.table).any():
            warnings.warn(f"This starting rule flags no training row: {rule}", stacklevel=4)
        if rule.n_tests > self.max_tests:
            raise EvohullError(
                f"A starting rule has {rule.n_tests} tests. Raise {option('max_tests')} to that."
            )
        return rule.condition
