"""The estimator to use: small, readable rules whose rates hold on new rows."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import logit
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from evohull.arrays import TableLike
from evohull.errors import EvohullError
from evohull.estimators.base import JOBS, RUN_CONSTRAINTS
from evohull.estimators.rule_classifier import RuleClassifier
from evohull.fitting.folds import Fold, ranks_of, split
from evohull.fitting.menu_fitter import MenuFitter, Plan, studied_part
from evohull.fitting.shortlist import Shortlist, shortlist
from evohull.fitting.teacher.own_model import OwnTeacher
from evohull.limits import MAX_TESTS
from evohull.roc.rates import Source
from evohull.rules.conditions import Condition
from evohull.rules.evaluate import measure
from evohull.rules.menu import Menu, Score, outcomes_of
from evohull.rules.rule import Rule, flagging
from evohull.runtime.deadline import Deadline
from evohull.runtime.workers import Workers
from evohull.table.column import Kind
from evohull.table.labels import Label
from evohull.table.sample import Sample

_SHARE = Interval(Real, 0, 1, closed="neither")


class HullClassifier(RuleClassifier):
    """The whole ROC convex hull as a menu of small rules, from one fit.

    Parameters
    ----------
    max_tests
        The most tests in any rule. A set of up to four values is one test.
    pos_label
        The class that rules flag. By default 1 or True, or else the rarer label.
    teacher
        "auto" learns from a built-in blend of models where cross-validation shows that it helps.
        None learns from the rows alone. A classifier of your own is turned into rules: as it is if
        fitted, and otherwise after fitting clones of it.
    focus_max_fpr, focus_min_recall
        Spend most of the search on false-positive rates up to, or recalls from, this fraction.
    monotone
        For a column, 1 if a higher value may only make a flag likelier, and -1 if only a lower.
    min_support
        Every rule flags, and every part of it decides, at least this many training rows, or this
        share of them if below 1.
    start_from
        Your current rules, as text. The search starts from them, and the menu always holds a rule
        that is at least as good on the training rows.
    max_evaluations
        The length of the main search. The other searches are in proportion.
    max_time
        Seconds after which to stop with the best found so far. Ctrl-C does the same.
    n_jobs
        Threads. The model is the same for any number.

    Attributes
    ----------
    rules_
        The hull, by rising false-positive rate. `menu_.rules` also has the other rules on offer.
    taught_
        Whether the rules came from a teacher.
    """

    _saved_as = "HullClassifier"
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
        self, X: TableLike, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        """Learn the menu.

        Give `groups` where rows belong together, as one patient's do, and `times` where they come
        in order. The internal splits then keep groups whole, or test only on later rows.
        """
        self._validate_params()
        with Deadline(self.max_time, self.verbose) as deadline, Workers(self.n_jobs) as workers:
            sample = self._training_sample(X, y, sample_weight, merge_all=False)
            plan = self._plan(X, sample)
            studied = studied_part(sample, plan.seed)
            folds = _folds(studied, len(np.asarray(y)), groups, times, plan.seed)
            fitter = MenuFitter(studied, folds, plan, workers, deadline)
            found = Shortlist([], np.empty((0, 2)), Score(float(logit(sample.prevalence)), ()))
            self.taught_ = False
            if fitter.space.allowed[2:].any():
                run = fitter.best_run()
                found = shortlist(fitter, run, self._least_share(sample))
                self.taught_ = run.is_taught
            self.menu_ = self._menu(sample, found, plan.starts, studied if folds else None)
        return self

    def _plan(self, X: TableLike, sample: Sample) -> Plan:
        is_own = self.teacher is not None and not isinstance(self.teacher, str)
        given = [self.start_from] if isinstance(self.start_from, str | Rule) else self.start_from
        return Plan(
            int(self.max_tests),
            int(self.max_evaluations),
            OwnTeacher(self.teacher, X, sample, self._labels) if is_own else bool(self.teacher),
            (self.focus_max_fpr, self.focus_min_recall),
            self._checked_monotone(sample),
            tuple(self._start(rule, sample) for rule in given or ()),
            self._seed(),
        )

    def _checked_monotone(self, sample: Sample) -> dict[str, int]:
        for name, direction in (self.monotone or {}).items():
            if direction not in (-1, 0, 1):
                raise EvohullError(f"monotone takes 1 or -1 for {name!r}, not {direction!r}.")
            if sample.table.column(name).kind in (Kind.TEXT, Kind.CODE):
                raise EvohullError(f"Column {name!r} has no order, so it cannot be monotone.")
        return {name: way for name, way in (self.monotone or {}).items() if way}

    def _start(self, given: str | Rule, sample: Sample) -> Condition:
        rule = flagging(given, self._labels[1], self._labels[0]).simplify()
        if not rule.flags(sample.table).any():  # a misspelt column fails here, before any search
            warnings.warn(f"This starting rule flags no training row: {rule}", stacklevel=4)
        if rule.n_tests > self.max_tests:
            raise EvohullError(
                f"A rule in start_from has {rule.n_tests} tests. Raise max_tests to at least that."
            )
        return rule.condition

    def _least_share(self, sample: Sample) -> float:
        return self.min_support / (1 if self.min_support < 1 else float(sample.weights.sum()))

    def _menu(
        self,
        sample: Sample,
        found: Shortlist,
        starts: tuple[Condition, ...],
        studied: Sample | None,
    ) -> Menu:
        """With too few rows for any fold, no `studied` part is given, and nothing estimated."""
        given = dict.fromkeys((False, True, *starts))
        estimates = dict(zip(found.conditions, found.estimates, strict=True))
        conditions = list(given | estimates)
        in_order = sample.take(np.argsort(sample.origin))  # which reads memory in order
        training = measure(conditions, in_order.table, outcomes_of(in_order, Source.TRAINING))
        least_share = self._least_share(sample) * (1 - 1e-9)
        searched = (studied or sample).class_evidence / sample.class_evidence
        rules = []
        for condition, seen in zip(conditions, training, strict=True):
            expected = replace(seen, source=Source.ESTIMATE)
            if condition not in given:
                # Rows that the search never saw speak for themselves.
                blend = searched * estimates[condition] + (1 - searched) * [seen.fpr, seen.tpr]
                expected = expected.at(*blend.tolist())
            if condition in given or seen.alert_rate >= least_share:
                rules.append(self._rule(condition, (seen, expected) if studied else (seen,)))
        return Menu(tuple(sorted(rules, key=lambda rule: rule.n_tests)), found.score, starts)


def _folds(sample: Sample, n_rows: int, groups: Any, times: Any, seed: int) -> list[Fold]:
    units, order = (
        None if values is None else ranks_of(values, n_rows, name)[sample.origin]
        for name, values in (("groups", groups), ("times", times))
    )
    return split(sample.is_positive, units, order, np.random.default_rng(seed))
