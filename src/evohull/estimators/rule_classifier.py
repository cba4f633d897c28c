"""What the two rule learners share: a fitted menu, and the ways to use it."""

from collections.abc import Iterable
from typing import Any, Self

import narwhals as nw
import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from evohull.arrays import AnyArray, Floats, TableLike
from evohull.estimators.base import TableClassifier
from evohull.estimators.menu_record import record_of
from evohull.estimators.schema import ModelFile, RulesRecord
from evohull.roc.choice import Goal
from evohull.roc.rates import Rates
from evohull.rules.conditions import Condition
from evohull.rules.menu import Menu
from evohull.rules.rule import Rule
from evohull.table.labels import Label, row_weights
from evohull.table.sample import Sample


class RuleClassifier(TableClassifier):
    pos_label: Label | None
    menu_: Menu

    @property
    def rules_(self) -> list[Rule]:
        """The rules on the ROC convex hull, by rising false-positive rate."""
        check_is_fitted(self)
        return self.menu_.hull()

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
        confidence: float | None = None,
        mix_on: str | None = None,
    ) -> Rule:
        """The best rule for a budget, or for a pair of costs.

        Parameters
        ----------
        max_fpr, min_recall, min_precision, max_alert_rate
            Budgets, as fractions. All that are given must hold.
        cost_fp, cost_fn
            What a false alarm and a miss cost. One left out is 1.
        prevalence
            The share of positives where the rule will run, if not as in the data.
        max_tests
            Choose among rules with at most this many tests.
        confidence
            After `calibrate`: the probability with which the budgets must hold on new rows.
        mix_on
            An id column. Rows are shared by id between two neighbouring rules, to spend one
            budget exactly.
        """
        check_is_fitted(self)
        goal = Goal(
            max_fpr=max_fpr,
            min_recall=min_recall,
            min_precision=min_precision,
            max_alert_rate=max_alert_rate,
            cost_fp=cost_fp,
            cost_fn=cost_fn,
            prevalence=prevalence,
        )
        return self.menu_.choose(goal, max_tests, confidence, mix_on)

    def calibrate(self, X: TableLike, y: Any, sample_weight: Any = None) -> Self:
        """Measure every rule on rows that the fit never saw, and choose by those rates from now."""
        self.menu_ = self.menu_.calibrate(self._scoring_table(X), y, sample_weight)
        return self

    def predict_proba(self, X: TableLike) -> Floats:
        """A score made of the rules' verdicts, with a column for each of `classes_`."""
        table = self._scoring_table(X)
        chance = self.menu_.score.probability(table)
        is_positive = self.classes_ == self.menu_.rules[0].positive
        return np.where(is_positive, chance[:, None], 1 - chance[:, None])

    def predict(self, X: TableLike) -> AnyArray:
        """The likelier label. To work to a budget, use `choose(...).predict`."""
        likelier = self.predict_proba(X).argmax(axis=1)
        labels: AnyArray = self.classes_[likelier]
        return labels

    def menu_frame(self, backend: str = "pandas") -> Any:
        """Every rule on offer with its rates, as a pandas, Polars or PyArrow table."""
        check_is_fitted(self)
        corners, rules = self.rules_, self.menu_.rules[2:] or self.menu_.rules
        rows = [{"on_hull": rule in corners, **rule.summary()} for rule in rules]
        rows.sort(key=lambda row: (row["fpr"], row["recall"]))
        return nw.from_dicts(rows, backend=backend).to_native()  # type: ignore[arg-type]

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if self.__sklearn_is_fitted__():
            bundle["text/html"] = self.menu_._repr_html_()
        return bundle

    def _model_record(self) -> RulesRecord:
        return record_of(self.menu_)

    @classmethod
    def _restored(cls, record: ModelFile, menu: Menu | None) -> Self:
        model = super()._restored(record, menu)
        assert menu is not None
        model.menu_ = menu
        return model

    def _training_sample(
        self, X: TableLike, y: Any, sample_weight: Any, merge_all: bool = True
    ) -> Sample:
        table, labels = self._training_data(X, y)
        weights = row_weights(sample_weight, table.n_rows)
        self._labels = labels.two_classes(self.pos_label, weights)
        return Sample.of(table, labels.positives(*self._labels), weights, merge_all)

    def _rule(self, condition: Condition, evidence: Iterable[Rates]) -> Rule:
        negative, positive = self._labels
        return Rule(condition, positive, negative, tuple(evidence), self._kinds)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "menu_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
