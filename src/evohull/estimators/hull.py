"""The estimator to use: small, readable rules whose rates hold on new rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from evohull.estimators.given_rules import kept_rule, starting_condition
from evohull.estimators.search_classifier import SEARCH_CONSTRAINTS, SearchClassifier
from evohull.fitting.fitter import Setup
from evohull.fitting.kept import Kept
from evohull.fitting.menu_fitter import MenuFitter, RuleSettings
from evohull.fitting.monotone import Monotone
from evohull.fitting.rule_menu import rule_menu
from evohull.fitting.shortlist import shortlist
from evohull.fitting.training import Training
from evohull.labelled.labels import Label
from evohull.labelled.sample import Sample
from evohull.menus.menu import Menu
from evohull.rules.rule import Rule
from evohull.rules.rule_files import Rules, listed_rules

_SHARE = Interval(Real, 0, 1, closed="neither")


class HullClassifier(SearchClassifier):
    """The whole ROC convex hull as a menu of small rules, from one fit.

    Parameters
    ----------
    max_tests : int, default=16
        The most tests in any rule. A set of up to four values is one test.
    keep : str, Rule, a sequence of them, or None, default=None
        Your rules in production. Every rule on the menu flags all that they flag, and `max_tests`
        limits only what is added to them. Rates, budgets and limits on columns are of the whole.
    max_columns : int or None, default=None
        The most columns that any rule may read.
    column_costs : dict or None, default=None
        What each column costs to obtain. One that is not listed is free, and one that is tested
        twice is paid for once. The menu then has good rules for `choose(max_cost=...)`.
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
        Sets the length of every search. The final one takes up to three times this.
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
        "keep": [str, Rule, Sequence, None],
        "start_from": [str, Rule, Sequence, None],
        "max_evaluations": [Interval(Integral, 1, None, closed="left")],
        **SEARCH_CONSTRAINTS,
    }

    def __init__(
        self,
        max_tests: int = 16,
        *,
        keep: Rules | None = None,
        max_columns: int | None = None,
        column_costs: Mapping[str, float] | None = None,
        pos_label: Label | None = None,
        teacher: Any = "auto",
        focus_max_fpr: float | None = None,
        focus_min_recall: float | None = None,
        monotone: Monotone | None = None,
        min_support: float = 0,
        start_from: Rules | None = None,
        max_evaluations: int = 32_000,
        max_time: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.max_tests = max_tests
        self.keep = keep
        self.max_columns = max_columns
        self.column_costs = column_costs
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
        given = [*listed_rules(self.keep), *listed_rules(self.start_from)]
        return [name for rule in given for name in rule.columns]

    def _learn(self, training: Training, setup_for: Callable[[Sample], Setup]) -> Menu:
        kept = Kept([kept_rule(rule, training) for rule in listed_rules(self.keep)], training)
        given = listed_rules(self.start_from)
        starts = tuple(starting_condition(rule, training, self.max_tests) for rule in given)
        for start in (False, *starts):
            kept.check_columns(start, self.max_columns)
        if kept.rest is None:
            return rule_menu(training, kept, starts, None, None)
        setup = setup_for(kept.rest)
        plan = replace(setup.plan, budget=setup.plan.budget.after(kept.column_numbers))
        focus = kept.focus(self.focus_max_fpr, self.focus_min_recall)
        settings = RuleSettings(int(self.max_evaluations), focus, starts)
        fitter, found = MenuFitter(setup._replace(plan=plan), settings), None
        if len(fitter.space.allowed_tests):
            run = fitter.best_run()
            found, self.taught_ = shortlist(fitter, run), run.source.is_taught
        return rule_menu(training, kept, starts, fitter, found)
