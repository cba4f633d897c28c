"""Conditions such as `fpr>0.05` or `drift`, for a scheduler to act on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evohull.errors import EvohullError, either, option, suggestion
from evohull.evaluation.confusion import RATES, RATIOS
from evohull.evaluation.tables import WHOLE, Row, Tables
from evohull.roc.choice import Goal
from evohull.rules.evaluate import COMPARISONS

_CONDITION = re.compile(
    r"\s*(?:(?P<rule>.+):)?\s*(?P<figure>[\w-]+)\s*"
    r"(?:(?P<operator>[<>]=?)\s*(?P<bound>[0-9]*\.?[0-9]+)\s*(?P<percent>%)?)?\s*"
)
_OF_DRIFT = {"psi": None, "score_psi": "score", "missing": "missing", "unseen": "unseen"}
_STEMS = [*RATES, *(f"{name}_ratio" for name in RATIOS), "accuracy"]
_FIGURES = [*(stem + end for stem in _STEMS for end in ("", "_low", "_high")), *_OF_DRIFT]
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
        """On all the rows, and in each group. It is an error if nothing could be checked."""
        if self.figure == "budget":
            yield from _broken_budgets(tables)
        elif self.figure == "drift":
            moved = (row for row in self._drift_rows(tables, None) if row["drifted"])
            yield from (
                f"{_place(row)}{drift_name(row)} has drifted: PSI {row['psi']:.2f}" for row in moved
            )
        elif self.figure in _OF_DRIFT:
            rows = self._drift_rows(tables, _OF_DRIFT[self.figure])
            yield from self._beyond(rows, "psi" if "psi" in self.figure else "share")
        else:
            yield from self._beyond(self._rate_rows(tables), self.figure)

    def _beyond(self, rows: list[Row], column: str) -> Iterator[str]:
        known = [row for row in rows if row.get(column) is not None]
        if not known:
            needs = f"groups, from {option('by')}" if "ratio" in column else "labelled rows"
            raise EvohullError(f"{self.figure} is not known for these rows. It needs {needs}.")
        for row in known:
            if COMPARISONS[self.operator](row[column], self.bound):
                name = drift_name(row) if "kind" in row else row.get("rule", "the ensemble")
                basis = " by weight" * (row["basis"] == "weight")
                yield (
                    f"{_place(row)}{name} has {self.figure} {row[column]:.4g}{basis}, which is "
                    f"{self.operator} {self.bound:g}"
                )

    def _rate_rows(self, tables: Tables) -> list[Row]:
        """By weight if there are weights, as budgets go; but alerts are always counted by case."""
        groups, name = [WHOLE, *tables.groups], self.rule or tables.subject.whole
        by_case = self.figure.startswith(("alert_rate", "pass_rate"))
        if self.figure.startswith("accuracy"):
            rows = [r for r in tables.accuracy(groups) if r["members"] == tables.measured.sizes[-1]]
        elif name is None:
            raise EvohullError(f"{self.figure} is of one rule. Choose one, by a budget or a cost.")
        elif name not in tables.names:
            raise EvohullError(f"No rule is called {name!r}. {suggestion(name, tables.names)}")
        else:
            rows = list(tables.rates(groups, [name]))
        return [row for row in rows if row["basis"] == tables.bases[0 if by_case else -1]]

    def _drift_rows(self, tables: Tables, kind: str | None) -> list[Row]:
        rows = list(tables.drift([WHOLE, *tables.groups]))
        if not rows:
            raise EvohullError(
                "Drift is judged against a fit's training rows, and this has no record of any. "
                "Fit the model again or, for written rules, fit with them kept."
            )
        if kind == "score" and rows[0]["kind"] != kind:
            raise EvohullError("score_psi needs a model, and all the columns that its score reads.")
        return [row for row in rows if kind in (None, row["kind"])] or [{**rows[0], "share": 0}]


def drift_name(row: Row) -> str:
    forms = {"score": "the score", "test": "{}", "missing": "{} missing", "unseen": "{} unseen"}
    return forms[row["kind"]].format(row["name"])


def _broken_budgets(tables: Tables) -> Iterator[str]:
    budgets: dict[str, Goal] = dict(tables.subject.budgets)
    if not budgets:
        raise EvohullError(
            f"There is no budget to break. Choose by one, such as {option('max_fpr')}."
        )
    for rule, goal in budgets.items():
        for name, bound in goal.budgets.items():
            failures = Check(*_BROKEN[name], bound, rule).failures(tables)
            yield from (f"{failure}, so {option(name)} is broken" for failure in failures)


def _place(row: Row) -> str:
    return f"In {row['group']}, " if "group" in row else ""
