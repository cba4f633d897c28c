"""What the rule learners share: a fitted menu, and the ways to use it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from evohull.arrays import AnyArray, Floats, TableLike
from evohull.errors import EvohullError
from evohull.estimators.model_classifier import ModelClassifier
from evohull.fitting.training import Training
from evohull.frames import frame_of
from evohull.labelled.labels import Label
from evohull.labelled.rows import LabelledRows
from evohull.labelled.sample import Sample
from evohull.menus.menu import Menu
from evohull.menus.tiers import policy_of, tier_choice
from evohull.models.menu_record import record_of
from evohull.models.protocol import Model
from evohull.models.records import ModelRecord
from evohull.policies.policy import Policy
from evohull.roc.choice import Goal
from evohull.rules.rule import Rule


class RuleClassifier(ModelClassifier):
    pos_label: Label | None
    menu_: Menu
    _menu_type: ClassVar[type[Menu]] = Menu

    @property
    def model_(self) -> Menu:
        """What the fit left, which is `menu_`."""
        check_is_fitted(self)
        return self.menu_

    @property
    def rules_(self) -> list[Rule]:
        """The rules on the ROC convex hull, by rising false-positive rate."""
        return self.model_.hull()

    def choose(
        self,
        *,
        max_fpr: float | None = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        max_alert_rate: float | None = None,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        prevalence: float | None = None,
        max_tests: int | None = None,
        max_cost: float | None = None,
        confidence: float | None = None,
        mix_on: str | None = None,
    ) -> Rule:
        """Pick the best rule for some budgets, which must all hold, or for a pair of costs.

        Parameters
        ----------
        max_fpr : float or None, default=None
            The highest share of negatives to flag.
        min_recall : float or None, default=None
            The lowest share of positives to catch.
        min_precision : float or None, default=None
            The lowest share of flagged rows that must be positive.
        max_alert_rate : float or None, default=None
            The highest share of all cases to flag, whatever they weigh.
        cost_fp : float or None, default=None
            What a false alarm costs. It is 1 if only `cost_fn` is given.
        cost_fn : float or None, default=None
            What a miss costs. It is 1 if only `cost_fp` is given.
        prevalence : float or None, default=None
            The share of cases that are positive where the rule will run, if not as in the data.
        max_tests : int or None, default=None
            Choose among rules with at most this many tests, besides any that were kept.
        max_cost : float or None, default=None
            After a fit with `column_costs`: the most that the rule's columns may cost.
        confidence : float or None, default=None
            After `calibrate`: the probability with which the budgets must hold on new rows.
        mix_on : str or None, default=None
            An id column. Rows are shared by id between two neighbouring rules, to spend one
            budget exactly.

        Returns
        -------
        Rule
            With its rates.

        Examples
        --------
        >>> from evohull import HullClassifier
        >>> debts = [[debt % 10] for debt in range(200)]
        >>> model = HullClassifier(teacher=None).fit(debts, [debt >= 7 for [debt] in debts])
        >>> print(model.choose(max_fpr=0.05))
        IF x0 >= 7 THEN TRUE ELSE FALSE
        """
        goal = Goal(
            max_fpr=max_fpr,
            min_recall=min_recall,
            min_precision=min_precision,
            max_alert_rate=max_alert_rate,
            cost_fp=cost_fp,
            cost_fn=cost_fn,
            prevalence=prevalence,
        )
        return self.model_.within(max_tests, max_cost).choose(goal, confidence, mix_on)

    def policy(
        self, tiers: Mapping[Label, Mapping[str, Any]], otherwise: Label = "pass", **shared: Any
    ) -> Policy:
        """Pick a rule for each of several actions. A tier's budget counts the tiers above it.

        Parameters
        ----------
        tiers : dict
            From the first tier down: each action, and the arguments of `choose` for it.
        otherwise : label, default="pass"
            The action for all other rows.
        **shared
            `prevalence`, `max_tests`, `max_cost` or `confidence`, for every tier.

        Returns
        -------
        Policy
            With each tier's rates.

        Examples
        --------
        >>> from evohull import ScorecardClassifier
        >>> X, y = {"debt": [0, 0, 5, 5, 9, 9]}, [0, 1] * 3
        >>> model = ScorecardClassifier().fit(X, y, counts=[8000, 80, 700, 300, 20, 180])
        >>> policy = model.policy({"block": {"min_precision": 0.8}, "review": {"max_fpr": 0.1}})
        >>> policy.predict({"debt": [9, 5, 0]}).tolist()
        ['block', 'review', 'pass']
        """
        chosen = {action: tier_choice(action, settings) for action, settings in tiers.items()}
        choice = replace(tier_choice("any", shared), tiers=chosen, otherwise=otherwise)
        return policy_of(self.model_, choice)

    def calibrate(
        self,
        X: TableLike,
        y: Any = None,
        sample_weight: Any = None,
        *,
        counts: Any = None,
        groups: Any = None,
    ) -> Self:
        """Measure every rule on rows that the fit never saw, and choose by those rates from now.

        It replaces any earlier calibration, and leaves `predict_proba` as it is. The training rows
        are refused.

        Parameters
        ----------
        X : table or LabelledRows
            The calibration rows.
        y : array-like or None, default=None
            Their labels, unless `X` brings them.
        sample_weight : array-like or None, default=None
            How much each row matters. Rates by weight carry no guarantee.
        counts : array-like of int or None, default=None
            How many observations each row stands for.
        groups : array-like or None, default=None
            Which rows belong together. A guarantee needs each row in a group of its own.

        Returns
        -------
        self
            Its rules' `rates` now come from these rows.

        Examples
        --------
        >>> from evohull import CHMOGPClassifier
        >>> model = CHMOGPClassifier(max_evaluations=500).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
        >>> print(model.calibrate([[0], [3], [9]], [0, 1, 1]).rules_[0].rates)
        FPR 0.00%, recall 50.00% (calibration rows)
        """
        self.menu_ = self.model_.calibrated(self._new_rows(X, y, sample_weight, counts, groups))
        return self

    def predict_proba(self, X: TableLike) -> Floats:
        """Estimate each class's probability, from the rules' verdicts or the card's points.

        Parameters
        ----------
        X : table
            With the fitted columns, in the fitted order.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            A column for each of `classes_`.

        Examples
        --------
        >>> from evohull import CHMOGPClassifier
        >>> model = CHMOGPClassifier(max_evaluations=500).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
        >>> model.predict_proba([[0], [10]]).round(1).tolist()
        [[1.0, 0.0], [0.0, 1.0]]
        """
        chance = self.model_.scores(self._scoring_table(X))
        return np.where(self.classes_ == self.menu_.positive, chance[:, None], 1 - chance[:, None])

    def predict(self, X: TableLike) -> AnyArray:
        """Give the likelier label. To work to a budget, use `choose(...).predict`.

        Parameters
        ----------
        X : table
            With the fitted columns, in the fitted order.

        Returns
        -------
        ndarray
            One of `classes_` for each row.

        Examples
        --------
        >>> from evohull import CHMOGPClassifier
        >>> model = CHMOGPClassifier(max_evaluations=500).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
        >>> model.predict([[0], [10]]).tolist()
        [0, 1]
        """
        likelier = self.predict_proba(X).argmax(axis=1)
        labels: AnyArray = self.classes_[likelier]
        return labels

    def menu_frame(self, backend: str = "pandas") -> Any:
        """List every rule on offer with its rates, by rising false-positive rate.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default="pandas"
            The library whose table to make.

        Returns
        -------
        DataFrame
            A row for each rule.

        Examples
        --------
        >>> from evohull import CHMOGPClassifier
        >>> model = CHMOGPClassifier(max_evaluations=500).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
        >>> model.menu_frame()[["on_hull", "fpr", "recall"]].values.tolist()
        [[True, 0.0, 1.0]]
        """
        corners, rules = self.rules_, self.menu_.proper_rules or self.menu_.rules
        rows = [{"on_hull": rule in corners, **self.menu_.row(rule)} for rule in rules]
        rows.sort(key=lambda row: (row["fpr"], row["recall"]))
        return frame_of(rows, backend)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if self.__sklearn_is_fitted__():
            bundle["text/html"] = self.menu_._repr_html_()
        return bundle

    def _training(self, rows: LabelledRows, kept: Sequence[str] = ()) -> Training:
        table, schema = self._screened(rows, kept)
        named = rows.positive if self.pos_label is None else self.pos_label
        negative, positive = rows.labels.two_classes(named, rows.present_counts)
        sample = Sample.of(rows, table, rows.labels.positives(negative, positive))
        return Training(rows, sample, schema, negative, positive)

    def _adopt(self, model: Model) -> None:
        if not isinstance(model, Menu) or type(model) is not self._menu_type:
            raise EvohullError(f"A {type(self).__name__} cannot hold this kind of model.")
        self.menu_ = model

    def _model_record(self) -> ModelRecord:
        return record_of(self.menu_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "menu_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
