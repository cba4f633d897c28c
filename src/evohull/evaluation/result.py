"""What `evaluate` returns."""

from html import escape
from math import inf, nan
from pathlib import Path
from typing import Any

import numpy as np

from evohull.arrays import Ints
from evohull.errors import EvohullError, suggestion
from evohull.evaluation.checks import Check
from evohull.evaluation.measurement import CURRENT
from evohull.evaluation.tables import WHOLE, Row, Tables
from evohull.evaluation.text.sections import Sections
from evohull.frames import frame_of
from evohull.roc.rates import Rates, Source
from evohull.rules.conditions import Points
from evohull.rules.rule import as_written

_NEEDS = {
    "swaps": "a current rule to be `against`",
    "moves": "one policy `against` another",
    "redundancy": "a list of rules",
    "overlaps": "a list of rules, of which two flag the same row",
    "drift": "a rule that reads some column",
    "calibration": "labels, and a model or a fitted card",
    "ranking": "both labels, and a model or a fitted card",
    "accuracy": "labels, and an ensemble",
}


class Evaluation:
    """Figures on the rows given, as `evaluate` returns them. It prints as the command does.

    Parameters
    ----------
    tables : Tables
        What was measured. Use `evaluate`, which supplies it.
    file : Path or None, default=None
        That the rows came from.

    Examples
    --------
    >>> from evohull import evaluate
    >>> evaluate("age < 30", {"age": [25, 40, 28, 50]}, [1, 0, 0, 0]).summary()["precision"]
    0.5
    """

    def __init__(self, tables: Tables, file: Path | None = None) -> None:
        self.tables, self.file = tables, file

    def to_frame(self, backend: str = "pandas", *, table: str = "rates") -> Any:
        """Give one of the tidy tables. With `by`, its rows are those of each `group`.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default="pandas"
            The library whose table to make.
        table : str, default="rates"
            "rates" has a row for each `rule` and `basis`, which is case or weight: its counts,
            `fpr`, `recall`, `precision`, `specificity`, `npv` and `alert_rate`, each with `_low`
            and `_high`; and with `by`, ratios such as `fpr_ratio`. "overall" is that without `by`.
            The others are "swaps", "moves", "redundancy", "overlaps", "drift", "calibration",
            "ranking" and "accuracy".

        Returns
        -------
        DataFrame
            What cannot be known from these rows is NaN.

        Examples
        --------
        >>> from evohull import evaluate
        >>> X = {"age": [25, 40, 28, 29], "region": ["N", "N", "S", "S"]}
        >>> frame = evaluate("age < 30", X, by="region").to_frame()
        >>> frame[["group", "alert_rate", "alert_rate_ratio"]].values.tolist()
        [['N', 0.5, 1.0], ['S', 1.0, 2.0]]
        """
        makers = self.tables.by_name() | {"overall": lambda _: self.tables.rates([WHOLE])}
        if table not in makers:
            raise EvohullError(f"There is no table {table!r}. {suggestion(table, makers)}")
        rows = list(makers[table](self.tables.groups or [WHOLE]))
        if not rows:
            raise EvohullError(f"The table {table!r} needs {_NEEDS[table]}.")
        filled = [{name: nan if v is None else v for name, v in row.items()} for row in rows]
        return frame_of(filled, backend)

    def summary(self) -> dict[str, Any]:
        """Give all of it as plain values.

        Returns
        -------
        dict
            What `--json` prints. A single decision's figures come first: by weight if there are
            weights, and then by case as `case_fpr` and so on. `expected_fpr` and `expected_recall`
            are the fit's. Each table follows under its name, and the groups' under `by`.

        Examples
        --------
        >>> from evohull import evaluate
        >>> summary = evaluate("age < 30", {"age": [25, 40, 28, 50]}).summary()
        >>> summary["alert_rate"], summary["recall"], summary["source"]
        (0.5, None, 'rows given')
        """
        tables, subject, measured = self.tables, self.tables.subject, self.tables.measured
        summary: Row = {"source": str(Source.GIVEN), "weighted": measured.is_weighted}
        summary |= {"cases": measured.n_cases(0)}
        summary |= (
            {"positive": measured.truth.classes[1]} if measured.truth and subject.rules else {}
        )
        if subject.whole:
            summary |= self._flat(subject.whole) | {"rule": subject.text}
        if subject.kind != "rule":
            summary["rules"] = [{"name": name, **self._flat(name)} for name in tables.names]
        if measured.current:
            summary["current"] = self._flat(CURRENT)
        makers = tables.by_name()
        summary |= {name: rows for name in _NEEDS if (rows := list(makers[name]([WHOLE])))}
        if unseen := measured.drift.unseen_values():
            summary["unseen"] = unseen
        if tables.groups:
            names = "rates", "swaps", "drift", "ranking", "accuracy"
            by = {name: rows for name in names if (rows := list(makers[name](tables.groups)))}
            summary["by"] = {"reference": tables.reference[0], **by}
        return dict(_without_infinities(summary))

    def failures(self, *conditions: str) -> list[str]:
        """Check conditions that should not hold, on all the rows and in each group.

        Parameters
        ----------
        *conditions : str
            Such as "fpr>0.05", "pass_rate_ratio<0.8", "block:precision<0.7" or "psi>0.25". "drift"
            holds if anything has drifted, and "budget" if a whole interval is beyond its budget.

        Returns
        -------
        list of str
            A sentence for each place where one holds. One that cannot be checked is an error.

        Examples
        --------
        >>> from evohull import evaluate
        >>> evaluate("age < 30", {"age": [25, 40, 28, 50]}).failures("alert_rate>10%")
        ['rule has alert_rate 0.5, which is > 0.1']
        """
        return [text for each in conditions for text in Check.parse(each).failures(self.tables)]

    def rates_of(self, name: str | None = None, source: Source = Source.GIVEN) -> Rates | None:
        """Give one rule's two rates, as a fitted rule's own are given.

        Parameters
        ----------
        name : str or None, default=None
            As in the `rule` column of `to_frame`. None is the whole decision.
        source : Source, default="rows given"
            What to call the rows.

        Returns
        -------
        Rates or None
            None unless the rows have both classes.

        Examples
        --------
        >>> from evohull import evaluate
        >>> print(evaluate("age < 30", {"age": [25, 40, 28, 50]}, [1, 0, 0, 0]).rates_of())
        FPR 33.33%, recall 100.00% (rows given)
        """
        measured, name = self.tables.measured, name or self.tables.subject.whole
        key = CURRENT if name == CURRENT else ("rule", name)
        if key not in measured.tally:
            raise EvohullError(
                f"Name one of the rules. {suggestion(name or '', self.tables.names)}"
            )
        rates = measured.confusion(key).as_rates(source, None)
        return (
            measured.confusion(key, 0, True).as_rates(source, rates)
            if measured.is_weighted
            else rates
        )

    @property
    def swapped(self) -> dict[str, Ints]:
        """The positions of the rows that are `added` to the current rule's flags, and `dropped`."""
        swaps = self.tables.measured.swaps
        if not swaps.get("added"):
            raise EvohullError(
                "This needs one rule `against` another, on a table. For a file, use `swaps`."
            )
        return {change: np.concatenate(rows) for change, rows in swaps.items()}

    def _flat(self, name: str) -> Row:
        measured = self.tables.measured
        key, rule = ("rule", name), self.tables.subject.rules.get(name)
        if name == CURRENT:
            key, rule = CURRENT, measured.current  # type: ignore[assignment]
        row: Row = dict(measured.confusion(key, 0, measured.is_weighted).figures())
        if measured.is_weighted:
            row |= {f"case_{n}": value for n, value in measured.confusion(key).figures().items()}
        if rule and rule.evidence:
            row |= {"expected_fpr": rule.fpr, "expected_recall": rule.tpr}
        card = self.tables.subject.card
        if card and rule and isinstance(rule.condition, Points):
            row["cut_off"] = card.scale.of_total(rule.condition.k)
        if rule and self.tables.subject.kind != "policy" and not card:
            row |= {"tests": rule.n_tests, "rule": as_written(rule)}
        return row

    def __str__(self) -> str:
        sections = Sections(self.tables, Source.GIVEN)
        blocks = self.tables.subject.text, sections.about_the_rows, *sections.all()
        return "\n\n".join(map(str, blocks))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def _without_infinities(value: Any) -> Any:
    """JSON has none. A ratio to a share of 0 keeps the lower end of its interval."""
    if isinstance(value, dict):
        return {name: _without_infinities(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_infinities, value))
    return None if value == inf else value
