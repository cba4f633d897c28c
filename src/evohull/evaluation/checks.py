"""Conditions such as `fpr>0.05` or `drift`, for a scheduler to act on."""

import re
import warnings
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from evohull.errors import DataWarning, EvohullError, either, listing, option, suggestion
from evohull.evaluation.confusion import RATES, RATIOS
from evohull.evaluation.tables import WHOLE, Group, Row, Tables
from evohull.rules.evaluate import COMPARISONS

_CONDITION = re.compile(
    r"\s*(?:(?P<rule>.+):)?\s*(?P<figure>[\w-]+)\s*"
    r"(?:(?P<operator>[<>]=?)\s*(?P<bound>[0-9]*\.?[0-9]+)\s*(?P<percent>%)?)?\s*"
)
_OF_DRIFT = {"psi": None, "score_psi": "score", "missing": "missing", "unseen": "unseen"}
_STEMS = [*RATES, *(f"{name}_ratio" for name in RATIOS), "accuracy", "auc"]
_SYNONYMS = {"sensitivity": "recall", "tpr": "recall", "ppv": "precision"}
_FIGURES = [*(stem + end for stem in _STEMS for end in ("", "_low", "_high")), *_OF_DRIFT]
_LEAST_SHARE = 0.02  # of the cases, for a group to set the standard, as in the four-fifths rule
_WORDS = ("budget", "drift")
# A budget is met on average, so it is broken only once the whole interval is beyond it.
_BROKEN = {
    "max_fpr": ("fpr_low", ">"),
    "min_recall": ("recall_high", "<"),
    "min_precision": ("precision_high", "<"),
    "max_alert_rate": ("alert_rate_low", ">"),
}


class Check(NamedTuple):
    figure: str
    operator: str = ">"
    bound: float = 0
    rule: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Check":
        found = _CONDITION.fullmatch(text)
        figure = found["figure"].lower().replace("-", "_") if found else ""
        stem = figure.partition("_")[0]
        figure = _SYNONYMS.get(stem, stem) + figure.removeprefix(stem)
        if found and figure not in (*_FIGURES, *_WORDS):
            raise EvohullError(
                f"There is no figure {figure!r}. {suggestion(figure, [*_FIGURES, *_WORDS])}"
            )
        if not found or bool(found["operator"]) == (figure in _WORDS):
            quotes = either("", " A shell needs the quotes.")
            raise EvohullError(
                f"Write a condition as 'fpr>0.05', budget or drift, not {text!r}.{quotes}"
            )
        bound = float(found["bound"] or 0) / (100 if found["percent"] else 1)
        if bound > 1 and not ("ratio" in figure or "psi" in figure):
            raise EvohullError(f"In {text!r}, the bound must be a fraction, or end in %.")
        return cls(figure, found["operator"] or ">", bound, found["rule"] and found["rule"].strip())

    def failures(self, tables: Tables) -> Iterator[str]:
        """It is an error if nothing could be checked."""
        # Groups other than periods may always have differed from the whole.
        in_time = [WHOLE, *(tables.groups if tables.is_by_period else ())]
        if self.figure in _WORDS and tables.groups and not tables.is_by_period:
            message = f"{self.figure} is checked on all the rows, as the groups are not periods."
            cure = f"For dates, give a period: {option('by', 'COLUMN:month')}."
            warnings.warn(f"{message} {cure}", DataWarning, stacklevel=4)
        if self.figure == "budget":
            yield from _broken_budgets(tables, in_time)
        elif self.figure == "drift":
            yield from _drifted(self._drift_rows(tables, in_time))
        elif "psi" in self.figure:
            rows = [row for row in self._drift_rows(tables, in_time) if row["beyond_chance"]]
            yield from self._beyond(rows, "psi")
        elif self.figure in _OF_DRIFT:
            yield from self._beyond(self._drift_rows(tables, [WHOLE, *tables.groups]), "share")
        elif "ratio" in self.figure:
            reference = self._reference(tables)
            failures = self.of_rates(tables, tables.groups, reference)
            yield from (f"{failure}, against {reference[0]}" for failure in failures)
        else:
            yield from self.of_rates(tables, [WHOLE, *tables.groups])

    def of_rates(
        self, tables: Tables, groups: list[Group], reference: Group | None = None
    ) -> Iterator[str]:
        rows = self._rate_rows(tables, groups, reference)
        unknown = [row.get("group") for row in rows if row[self.figure] is None]
        if len(unknown) == len(rows):
            needs = "rows that it can be a share of" if tables.measured.truth else "labelled rows"
            raise EvohullError(f"{self.figure} is not known for these rows. It needs {needs}.")
        if unknown:
            message = f"{self.figure} is not known in {listing(unknown)}, so it is unchecked there."
            warnings.warn(message, DataWarning, stacklevel=5)
        return self._beyond([row for row in rows if row[self.figure] is not None], self.figure)

    def _beyond(self, rows: list[Row], column: str) -> Iterator[str]:
        for row in rows:
            if COMPARISONS[self.operator](row[column], self.bound):
                name = drift_name(row) if "kind" in row else row.get("rule", "the ensemble")
                basis = " by weight" * (row["basis"] == "weight")
                yield (
                    f"{_place(row)}{name} has {self.figure} {row[column]:.4g}{basis}, which is "
                    f"{self.operator} {self.bound:g}"
                )

    def _reference(self, tables: Tables) -> Group:
        """If the largest group were the worst off, no ratio to it would show that."""
        if not tables.groups:
            raise EvohullError(f"{self.figure} needs groups, from {option('by')}.")
        if tables.has_named_reference or tables.is_by_period:
            return tables.reference
        rate, cases = self.figure.partition("_ratio")[0], tables.measured.n_cases
        groups = [group for group in tables.groups if cases(group[1]) >= _LEAST_SHARE * cases(0)]
        rows = self._rate_rows(tables, groups, None)
        rates = {
            group: row[rate]
            for group, row in zip(groups, rows, strict=True)
            if row[rate] is not None
        }
        furthest = max if self.operator.startswith("<") else min
        return furthest(rates, key=rates.__getitem__, default=tables.reference)

    def _rate_rows(self, tables: Tables, groups: list[Group], reference: Group | None) -> list[Row]:
        """By weight if there are weights, as budgets go; but alerts are always counted by case."""
        name = self.rule or tables.subject.whole
        by_case = self.figure.startswith(("alert_rate", "pass_rate"))
        if self.figure.startswith("accuracy"):
            rows = [r for r in tables.accuracy(groups) if r["members"] == tables.measured.sizes[-1]]
        elif self.figure.startswith("auc"):
            rows = [row | {"rule": "the score"} for row in tables.ranking(groups)]
        elif name and name == tables.subject.passing and self.figure.startswith("pass_rate"):
            raise EvohullError(f"{name!r} is what passes, so write {self.figure} with no action.")
        elif name is None:
            raise EvohullError(f"{self.figure} is of one rule. Choose one, by a budget or a cost.")
        elif name not in tables.names:
            raise EvohullError(f"No rule is called {name!r}. {suggestion(name, tables.names)}")
        else:
            rows = list(tables.rates(groups, [name], reference))
        return [row for row in rows if row["basis"] == tables.bases[0 if by_case else -1]]

    def _drift_rows(self, tables: Tables, groups: list[Group]) -> list[Row]:
        rows, kind = list(tables.drift(groups)), _OF_DRIFT.get(self.figure)
        if kind != "missing" and all(row["psi"] is None for row in rows):
            raise EvohullError(
                "Drift is judged against a fit's training rows, and this has no record of any. "
                "Fit the model again or, for written rules, fit with them kept."
            )
        if kind == "score" and rows[0]["kind"] != kind:
            raise EvohullError("score_psi needs a model, and all the columns that its score reads.")
        return [row for row in rows if kind in (None, row["kind"])]


def drift_name(row: Row) -> str:
    forms = {"score": "the score", "test": "{}", "missing": "{} missing", "unseen": "{} unseen"}
    return forms[row["kind"]].format(row["name"])


def _broken_budgets(tables: Tables, groups: list[Group]) -> Iterator[str]:
    if not tables.subject.budgets:
        raise EvohullError(
            f"There is no budget to break. Choose by one, such as {option('max_fpr')}."
        )
    checks, unknown = [], []
    for rule, budgets in tables.subject.budgets.items():
        for name, bound in budgets.items():
            if tables.measured.truth or name == "max_alert_rate":
                checks.append((option(name), Check(*_BROKEN[name], bound, rule)))
            else:
                unknown.append(option(name))
    if unknown:
        message = f"With no labels, {' and '.join(dict.fromkeys(unknown))} cannot be checked."
        if not checks:
            raise EvohullError(f"{message} A condition such as 'alert_rate>0.1' can.")
        warnings.warn(message, DataWarning, stacklevel=5)
    for budget, check in checks:
        yield from (f"{text}, so {budget} is broken" for text in check.of_rates(tables, groups))


def _drifted(rows: list[Row]) -> Iterator[str]:
    """Of each column in each group, just what moved most."""
    gravest: dict[tuple[str | None, str], Row] = {}
    for row in (row for row in rows if row["drifted"]):
        key = row.get("group"), row["column"]
        gravest[key] = max(gravest.get(key, row), row, key=itemgetter("psi"))
    for row in gravest.values():
        move = f" from {row['training_share']:.1%} to {row['share']:.1%}" if row["column"] else ""
        yield f"{_place(row)}{drift_name(row)} has drifted{move}: PSI {row['psi']:.2f}"


def _place(row: Row) -> str:
    return f"In {row['group']}, " if "group" in row else ""
