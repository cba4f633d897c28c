"""A rule: a condition, the two labels it chooses between, and what is known of its rates."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np

from evohull.arrays import AnyArray, Flags, TableLike
from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.labelled.rows import LabelledRows
from evohull.roc.rates import Rates, Source
from evohull.roc.rates_text import added_table, rates_table
from evohull.rules import text
from evohull.rules.clauses import clause_lines
from evohull.rules.conditions import Condition, added_part, count_tests
from evohull.rules.evaluate import Evaluator, measure, outcomes_of
from evohull.rules.explanations import explanations
from evohull.rules.export.row_function import NAME, Row, RowFunction
from evohull.rules.inputs import Inputs
from evohull.rules.simplify import simplify
from evohull.table.schema import Schema

_ONE_LINE = 50  # characters of a condition, up to which THEN and ELSE share its line


@dataclass(frozen=True, eq=False)
class Rule:
    """A yes-or-no decision over a table's columns. The printed rule is the whole model.

    Rules come from an estimator's `choose`, or from `Rule.parse`. Equal rules print alike.

    Parameters
    ----------
    condition : Condition
        When the rule gives `positive`.
    positive : label, default=1
        The label of a flagged row.
    negative : label, default=0
        The label of any other row.
    evidence : tuple of Rates, default=()
        Its rates, from least to most trustworthy: training rows, an estimate, calibration rows.
    schema : Schema, default=Schema()
        What is known of the columns, and how they are written.
    held_out : Rates or None, default=None
        Rates that are shown beside the evidence, and never used to choose.
    has_labels : bool, default=True
        False for a bare condition, which flags whatever a model's positive label is.
    name : str, default=""
        As a file of rules gave it.
    kept : Rule or None, default=None
        The rules in production, as one, if this rule was fitted to add to them.

    Examples
    --------
    >>> from evohull import Rule
    >>> rule = Rule.parse("IF x0 > 5 THEN 'fraud' ELSE 'ok'")
    >>> rule.predict([[7.0], [4.0], [float("nan")]]).tolist()
    ['fraud', 'ok', 'ok']
    """

    condition: Condition
    positive: Label = 1
    negative: Label = 0
    evidence: tuple[Rates, ...] = ()
    schema: Schema = field(default_factory=Schema)
    held_out: Rates | None = None
    has_labels: bool = True
    name: str = ""
    kept: "Rule | None" = None

    @classmethod
    def parse(cls, text: str) -> "Rule":
        """Read a printed rule, or a bare condition, which gets the labels 1 and 0.

        Parameters
        ----------
        text : str
            In the rule language. It may start with a name and a colon.

        Returns
        -------
        Rule
            With no rates, as it was not fitted.

        Examples
        --------
        >>> from evohull import Rule
        >>> print(Rule.parse("score between 300 and 520 with '-999' as missing"))
        IF 300 <= score <= 520 THEN 1 ELSE 0
        WITH '-999' AS MISSING
        """
        from evohull.rules.parse import parse_rule, split_name  # the parser is slow to load

        name, text = split_name(text)
        condition, labels, schema = parse_rule(text)
        rule = cls(condition, *labels or (1, 0), schema=schema, has_labels=bool(labels), name=name)
        rule.inputs  # noqa: B018  # which refuses a column that is compared with two kinds
        return rule

    def flags(self, X: TableLike) -> Flags:
        """Say which rows the rule calls positive.

        Parameters
        ----------
        X : table
            An array, a data frame, a dict of columns or a `Table`. Columns are found by name.

        Returns
        -------
        ndarray of bool
            True for each flagged row.

        Examples
        --------
        >>> from evohull import Rule
        >>> Rule.parse("age < 30").flags({"age": [25, 40, None]}).tolist()
        [True, False, False]
        """
        return Evaluator(self.inputs.read(X)).holds(self.condition)

    def predict(self, X: TableLike) -> AnyArray:
        """Label each row.

        Parameters
        ----------
        X : table
            An array, a data frame, a dict of columns or a `Table`. Columns are found by name.

        Returns
        -------
        ndarray
            `positive` or `negative` for each row.

        Examples
        --------
        >>> from evohull import Rule
        >>> rule = Rule.parse("IF smoker = 'yes' THEN 'refer' ELSE 'pass'")
        >>> rule.predict({"smoker": ["yes ", "no"]}).tolist()
        ['refer', 'pass']
        """
        return np.array([self.negative, self.positive]).take(self.flags(X).view(np.uint8))

    def predict_one(self, row: Row) -> Label:
        """Label one row in a few microseconds, as inside a request.

        Parameters
        ----------
        row : mapping
            From each column's name to its value, or to its text.

        Returns
        -------
        label
            What `predict` gives for it.

        Examples
        --------
        >>> from evohull import Rule
        >>> Rule.parse("IF amount >= 900 THEN 'review' ELSE 'pass'").predict_one({"amount": 950})
        'review'
        """
        label: Label = self._of_row(row)
        return label

    def explain(self, X: TableLike) -> list[list[str]]:
        """Give the tests that decided each row, worded so that they are true of it.

        Parameters
        ----------
        X : table
            An array, a data frame, a dict of columns or a `Table`. Columns are found by name.

        Returns
        -------
        list of list of str
            For each row, what settles its label: a phrase for each column, the weightiest first.

        Examples
        --------
        >>> from evohull import Rule
        >>> Rule.parse("age < 30 AND debt > 5").explain({"age": [25, 40], "debt": [9, 9]})
        [['age < 30', 'debt > 5'], ['age >= 30']]
        """
        return explanations(self.condition, self.inputs.read(X))

    def simplify(self) -> "Rule":
        """Remove what makes no difference to any row, missing values included.

        Returns
        -------
        Rule
            With no more tests, and the same decisions.

        Examples
        --------
        >>> from evohull import Rule
        >>> print(Rule.parse("x > 3 AND x > 5").simplify())
        IF x > 5 THEN 1 ELSE 0
        """
        schema = self.schema.including(f for f in self.inputs.fields.values() if f.kind)
        return replace(self, condition=simplify(self.condition), schema=schema, kept=None)

    def to_sql(
        self,
        dialect: str = "duckdb",
        *,
        table: str | None = None,
        ids: Sequence[str] = (),
        plain: bool = False,
        quote: bool = True,
    ) -> str:
        """Write the rule as an expression, never NULL, that is true for a flagged row.

        It cleans each column as `predict` does. On a value that it cannot read, the query fails.

        Parameters
        ----------
        dialect : str, default="duckdb"
            One of duckdb, sqlite, postgres, mysql, bigquery, snowflake, spark, databricks,
            redshift, trino, clickhouse and sqlserver. For the last, the expression is 1 or 0.
        table : str or None, default=None
            Write a whole query of this table, which adds the column `flagged`. It may be
            schema.table, or dbt's `{{ ref('name') }}`.
        ids : sequence of str, default=()
            The table's columns for the query to give. By default it gives them all.
        plain : bool, default=False
            Leave out the cleaning, for columns that have their proper types and no NaN or padding.
        quote : bool, default=True
            False leaves names bare, so that the database finds them in its usual letter case.

        Returns
        -------
        str
            To put after WHERE or SELECT; or with `table`, to run.

        Examples
        --------
        >>> from evohull import Rule
        >>> print(Rule.parse("amount >= 900").to_sql("spark"))
        COALESCE(
          NANVL(CAST(`amount` AS DOUBLE), NULL) >= 900,
          FALSE
        )
        """
        from evohull.rules.export.query import SqlExport  # SQLGlot is slow to load

        export = SqlExport(self.inputs, dialect, table, ids, plain, quote)
        about = f"says whether the rule gives {label_text(self.positive)}"
        about += f".\n{self.rates}" if self.evidence else ""
        return export.finished(export.writer.flag(self.condition), "flagged", about)

    def to_python(self, name: str = "predict") -> str:
        """Write the rule as a Python module that needs only the standard library.

        Parameters
        ----------
        name : str, default="predict"
            Of its function, which takes a mapping of one row's values and returns the label.

        Returns
        -------
        str
            The source.

        Examples
        --------
        >>> from evohull import Rule
        >>> module = {}
        >>> exec(Rule.parse("amount >= 900").to_python(), module)
        >>> module["predict"]({"amount": "950.5"})
        1
        """
        from evohull.rules.export.python import to_python

        return to_python(self.condition, self.inputs, self.positive, self.negative, name)

    def rates_from(self, source: Source | str) -> Rates | None:
        """Give the rule's rates on one set of rows.

        Parameters
        ----------
        source : str
            "training rows", "estimate for new rows", "calibration rows" or "held-out rows".

        Returns
        -------
        Rates or None
            None if the rule has not been measured there.

        Examples
        --------
        >>> from evohull import Rule
        >>> print(Rule.parse("age < 30").rates_from("training rows"))
        None
        """
        known = filter(None, (*self.evidence, self.held_out))
        return next((rates for rates in known if rates.source == source), None)

    def tested_on(self, rows: LabelledRows) -> "Rule":
        """Measure the rule on labelled rows, which changes no choice.

        Parameters
        ----------
        rows : LabelledRows
            From `read_labelled`.

        Returns
        -------
        Rule
            The same rule, with the result as its `held_out` rates.

        Examples
        --------
        >>> from evohull import Rule, read_labelled
        >>> rows = read_labelled({"age": [25, 40, 28, 50], "bad": [1, 0, 0, 0]}, "bad")
        >>> print(Rule.parse("age < 30").tested_on(rows).held_out)
        FPR 33.33%, recall 100.00% (held-out rows)
        """
        outcomes = outcomes_of(rows, self.negative, self.positive, Source.HELD_OUT)
        [rates] = measure([self.condition], self.inputs.read(rows.table), outcomes)
        return replace(self, held_out=rates, kept=self.kept and self.kept.tested_on(rows))

    def summary(self, held_out_first: bool = False) -> dict[str, Any]:
        """Give the rule and its rates as one row of plain values.

        Parameters
        ----------
        held_out_first : bool, default=False
            Whether `fpr`, `recall`, `precision` and the like are the held-out rates, rather than
            those that the rule was chosen by. `source` says which they are.

        Returns
        -------
        dict
            What `--json` prints.

        Examples
        --------
        >>> from evohull import Rule, read_labelled
        >>> rows = read_labelled({"age": [25, 40, 28, 50], "bad": [1, 0, 0, 0]}, "bad")
        >>> summary = Rule.parse("age < 30").tested_on(rows).summary(held_out_first=True)
        >>> summary["recall"], summary["source"]
        (1.0, 'held-out rows')
        """
        if not (self.evidence or self.held_out):
            return {"tests": self.n_tests, "rule": str(self)}
        leading = self.held_out if held_out_first and self.held_out else self.rates
        row: dict[str, Any] = {"tests": self.n_tests, **leading.summary()}
        others = {"training": self.rates_from(Source.TRAINING), "held_out": self.held_out}
        if held_out_first and self.evidence:
            others["expected"] = self.rates
        for prefix, rates in others.items():
            if rates is not None:
                row |= {f"{prefix}_fpr": rates.fpr, f"{prefix}_recall": rates.tpr}
        if self.kept:
            floor = self.kept.summary(held_out_first)
            row |= {f"added_{name}": row[name] - floor[name] for name in ("fpr", "recall")}
            row |= {"added_tests": self.added.n_tests, "added": str(self.added)}
        return {**row, "rule": str(self)}

    def describe(self, in_full: bool = True) -> str:
        """Give the rule with a table of its rates, as `evohull show` prints it.

        Parameters
        ----------
        in_full : bool, default=True
            Whether to give its rates on the training rows too.

        Returns
        -------
        str
            Plain text.

        Examples
        --------
        >>> from evohull import Rule, read_labelled
        >>> rows = read_labelled({"age": [25, 40, 28, 50], "bad": [1, 0, 0, 0]}, "bad")
        >>> print(Rule.parse("age < 30").tested_on(rows).describe())
        IF age < 30 THEN 1 ELSE 0
        <BLANKLINE>
                          FPR (95% interval)     recall (95% interval)  precision  flagged
        held-out rows  33.3% (6.1% to 79.2%)  100.0% (20.7% to 100.0%)      50.0%    50.0%
        """
        shown = self._shown(in_full)
        blocks = [str(self), *[rates_table(shown)] * bool(shown)]
        if self.kept and self.added.condition:
            added = added_table(shown, self.kept._shown(in_full))
            blocks += "The part that is added to the kept rules:", str(self.added), added
        return "\n\n".join(blocks)

    def _shown(self, in_full: bool) -> list[Rates]:
        return list(filter(None, (*self.evidence[0 if in_full else -1 :], self.held_out)))

    @cached_property
    def n_tests(self) -> int:
        """Comparisons of one column, as printed. A set counts once for every four values."""
        return count_tests(self.condition)

    @cached_property
    def added(self) -> "Rule":
        """The part that was added to the kept rules. With none kept, it is the whole rule."""
        if self.kept is None:
            return self
        condition = added_part(self.condition, self.kept.condition)
        return Rule(condition, self.positive, self.negative, schema=self.schema)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the rule reads."""
        return tuple(self.inputs.fields)

    @cached_property
    def inputs(self) -> Inputs:
        """Those columns, with how each is cleaned."""
        return Inputs.of([self.condition], self.schema)

    @property
    def classes(self) -> list[Label]:
        """The negative label, then the positive one."""
        return [self.negative, self.positive]

    @property
    def rates(self) -> Rates:
        """The best knowledge of how the rule does. Its `source` says which rows that is from."""
        if not self.evidence:
            raise EvohullError("This rule was not fitted, so its rates are unknown.")
        return self.evidence[-1]

    @property
    def views(self) -> list[Rates]:
        """The rates that it is chosen by, then those on held-out rows if there are any."""
        return [self.rates] if self.held_out is None else [self.rates, self.held_out]

    @property
    def fpr(self) -> float:
        """The false-positive rate in `rates`."""
        return self.rates.fpr

    @property
    def tpr(self) -> float:
        """The true-positive rate, or recall, in `rates`."""
        return self.rates.tpr

    @cached_property
    def _key(self) -> tuple[object, ...]:
        return self.condition, self.positive, self.negative, clause_lines(self.inputs)

    @cached_property
    def _of_row(self) -> RowFunction:
        return RowFunction(self.to_python(NAME), self.inputs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __str__(self) -> str:
        decision = if_then(text.lines(self.condition, "   "), self.positive)
        lines = [f"{decision} ELSE {label_text(self.negative)}", *clause_lines(self.inputs)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        caption = f"<small>{self.rates}</small>" if self.evidence else ""
        return f"<pre>{escape(str(self))}</pre>{caption}"

    def __repr__(self) -> str:
        rates = f", {self.rates}" if self.evidence else ""
        return f"<Rule {text.one_line(self.condition)} -> {self.positive!r}{rates}>"


def as_written(rule: Rule) -> str:
    """Text that parses back to the rule, with any name, and no labels if it was given none."""
    name = f"{text.column_name(rule.name)}: " if rule.name else ""
    if rule.has_labels:
        return f"{name}{rule}"
    return name + " ".join([text.one_line(rule.condition), *clause_lines(rule.inputs)])


def if_then(condition: str, label: Label) -> str:
    gap = " " if len(condition) < _ONE_LINE else "\n"
    return f"IF {condition}{gap}THEN {label_text(label)}"


def label_text(label: Label) -> str:
    # A float keeps its point, so that it reads back as a float.
    return repr(label) if isinstance(label, float) else text.literal(label)
