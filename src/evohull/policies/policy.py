"""A policy: rules in order, each with an action, and an action for all other rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from os import PathLike
from typing import Any

import numpy as np

from evohull.arrays import AnyArray, Ints, TableLike
from evohull.errors import EvohullError
from evohull.frames import frame_of
from evohull.labelled.labels import Label, plain
from evohull.labelled.origin import Origin
from evohull.labelled.rows import LabelledRows
from evohull.limits import MAX_TIERS
from evohull.policies import text
from evohull.policies.shares import tier_rows
from evohull.roc.rates import Rates, Source
from evohull.rules.conditions import Condition, any_of
from evohull.rules.evaluate import Evaluator, measure, outcomes_of
from evohull.rules.explanations import explanations
from evohull.rules.export.row_function import NAME, Row, RowFunction
from evohull.rules.inputs import Inputs
from evohull.rules.rule import Rule
from evohull.rules.rule_files import joint_schema
from evohull.table.schema import Schema
from evohull.table.table import Table

Tiers = Mapping[Label, Rule | str] | Iterable[tuple[Label, Rule | str]]


@dataclass(frozen=True, eq=False, init=False)
class Policy:
    """Tiers such as block and review. A row gets the action of the first whose rule flags it.

    Policies come from an estimator's `policy`, from `Policy.parse`, or from rules of your own. The
    printed policy is the whole model, and policies that print alike are equal.

    Parameters
    ----------
    tiers : dict, or pairs, of an action and a Rule or its text
        From the first tier down.
    otherwise : label, default="pass"
        The action for a row that no tier flags.
    rates : tuple of Rates, default=()
        For each tier, of all that it and those above it flag, as its budget was judged.
    held_out : tuple of Rates, default=()
        The same, on held-out rows.
    origin : Origin or None, default=None
        The columns that held the fit's labels and weights.
    budgets : tuple of dict, default=()
        For each tier, those that it was chosen by, such as `{"max_fpr": 0.01}`.
    note : str, default=""
        What must be known to read `rates`.

    Examples
    --------
    >>> from evohull import Policy
    >>> print(Policy({"block": "amount >= 900", "review": "amount >= 500 AND age < 30"}))
    IF amount >= 900 THEN 'block'
    ELSE IF amount >= 500 AND age < 30 THEN 'review'
    ELSE 'pass'
    """

    tiers: tuple[tuple[Label, Rule], ...]
    otherwise: Label
    rates: tuple[Rates, ...]
    held_out: tuple[Rates, ...]
    origin: Origin | None
    budgets: tuple[Mapping[str, float], ...]
    note: str

    def __init__(
        self,
        tiers: Tiers,
        otherwise: Label = "pass",
        rates: tuple[Rates, ...] = (),
        held_out: tuple[Rates, ...] = (),
        origin: Origin | None = None,
        budgets: tuple[Mapping[str, float], ...] = (),
        note: str = "",
    ) -> None:
        pairs: Any = tiers.items() if isinstance(tiers, Mapping) else tiers
        given = tuple((plain(a), Rule.parse(r) if isinstance(r, str) else r) for a, r in pairs)
        vars(self).update(tiers=given, otherwise=plain(otherwise), rates=rates, held_out=held_out)
        vars(self).update(origin=origin, budgets=budgets, note=note)
        if not 1 <= len(given) <= MAX_TIERS:
            raise EvohullError(f"A policy has from 1 to {MAX_TIERS} tiers, not {len(given)}.")
        kinds = set(map(type, self.actions))
        if len(kinds) > 1 or not kinds <= {str, bool, int, float}:
            raise EvohullError(f"The actions must be all text or all numbers, not {self.actions}.")
        self.inputs  # noqa: B018  # which refuses a column that is read in two ways

    @classmethod
    def parse(cls, text: str) -> "Policy":
        """Read a printed policy, which may have been edited.

        Parameters
        ----------
        text : str
            `IF ... THEN action`, any number of `ELSE IF ... THEN action`, and `ELSE action`.

        Returns
        -------
        Policy
            With no rates, as it was not fitted.

        Examples
        --------
        >>> from evohull import Policy
        >>> Policy.parse("IF x > 9 THEN 'stop' ELSE IF x > 5 THEN 'check' ELSE 'go'").actions
        ['stop', 'check', 'go']
        """
        from evohull.policies.parse import parse_policy  # the parser is slow to load

        return cls(*parse_policy(text))

    def predict(self, X: TableLike) -> AnyArray:
        """Give each row's action.

        Parameters
        ----------
        X : table
            An array, a data frame, a dict of columns or a `Table`. Columns are found by name.

        Returns
        -------
        ndarray
            One of `actions` for each row.

        Examples
        --------
        >>> from evohull import Policy
        >>> policy = Policy({"block": "amount >= 900", "review": "amount >= 500"})
        >>> policy.predict({"amount": [950, 600, 20]}).tolist()
        ['block', 'review', 'pass']
        """
        return np.array(self.actions).take(self._places(self.inputs.read(X)))

    def predict_one(self, row: Row) -> Label:
        """Give one row's action in a few microseconds, as inside a request.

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
        >>> from evohull import Policy
        >>> Policy({"block": "x >= 9", "review": "x >= 5"}).predict_one({"x": 6})
        'review'
        """
        action: Label = self._of_row(row)
        return action

    def explain(self, X: TableLike) -> list[list[str]]:
        """Give what put each row in its tier or, for a row in none, what kept it out of them all.

        Parameters
        ----------
        X : table
            An array, a data frame, a dict of columns or a `Table`. Columns are found by name.

        Returns
        -------
        list of list of str
            As `Rule.explain` words them.

        Examples
        --------
        >>> from evohull import Policy
        >>> policy = Policy({"block": "amount >= 900", "review": "amount >= 500"})
        >>> policy.explain({"amount": [950, 20]})
        [['amount >= 900'], ['amount < 500']]
        """
        table = self.inputs.read(X)
        places = self._places(table)
        reasons: dict[int, list[str]] = {}
        for place, condition in enumerate([*self.conditions, self.reaches[-1]]):
            rows = np.flatnonzero(places == place)
            reasons |= dict(zip(rows, explanations(condition, table.take(rows)), strict=True))
        return [reasons[row] for row in range(table.n_rows)]

    def to_sql(self, dialect: str = "duckdb", **options: Any) -> str:
        """Write the policy as one CASE expression, never NULL, or as a query that gives `action`.

        Parameters
        ----------
        dialect : str, default="duckdb"
            As for `Rule.to_sql`.
        **options
            `table`, `ids`, `plain` and `quote`, as for `Rule.to_sql`.

        Returns
        -------
        str
            It cleans each column as `predict` does.

        Examples
        --------
        >>> from evohull import Policy
        >>> print(Policy({"block": "x >= 9", "review": "x >= 5"}).to_sql(plain=True, quote=False))
        CASE
          WHEN x >= 9 THEN 'block'
          WHEN x >= 5 THEN 'review'
          ELSE 'pass'
        END
        """
        from evohull.policies.sql import policy_sql  # SQLGlot is slow to load
        from evohull.rules.export.query import SqlExport

        export = SqlExport(self.inputs, dialect, **options)
        return policy_sql(self.conditions, self.actions, export)

    def to_python(self, name: str = "predict") -> str:
        """Write the policy as a Python module that needs only the standard library.

        Parameters
        ----------
        name : str, default="predict"
            Of its function, which takes a mapping of one row's values and returns the action.

        Returns
        -------
        str
            The source.

        Examples
        --------
        >>> from evohull import Policy
        >>> module = {}
        >>> exec(Policy({"block": "x >= 9", "review": "x >= 5"}).to_python(), module)
        >>> module["predict"]({"x": "7"})
        'review'
        """
        from evohull.rules.export.python import tiers_to_python

        return tiers_to_python(self.conditions, self.actions, self.inputs, name)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the policy and its rates as JSON, for `evohull.load` and the command line.

        Parameters
        ----------
        path : path
            The file appears whole or not at all.

        Examples
        --------
        >>> from evohull import Policy, load
        >>> policy = Policy({"block": "amount >= 900", "review": "amount >= 500"})
        >>> policy.save("policy.json")
        >>> load("policy.json") == policy
        True
        """
        from evohull.models.file import write_policy

        write_policy(self, path)

    def tested_on(self, rows: LabelledRows) -> "Policy":
        """Measure the policy on labelled rows.

        Parameters
        ----------
        rows : LabelledRows
            From `read_labelled`.

        Returns
        -------
        Policy
            The same policy, with the result as its `held_out` rates.

        Examples
        --------
        >>> from evohull import Policy, read_labelled
        >>> rows = read_labelled({"x": [9, 6, 6, 1], "bad": [1, 1, 0, 0]}, "bad")
        >>> policy = Policy({"block": "x >= 9", "review": "x >= 5"}).tested_on(rows)
        >>> [rates.tpr for rates in policy.held_out]
        [0.5, 1.0]
        """
        first = self.tiers[0][1]
        classes = first.classes
        if not first.has_labels and len(rows.labels.classes) == 2:
            classes = list(rows.labels.two_classes(rows.positive, rows.present_counts))
        outcomes = outcomes_of(rows, classes[0], classes[1], Source.HELD_OUT)
        measured = measure(self.reaches, self.inputs.read(rows.table), outcomes)
        return replace(self, held_out=tuple(measured))

    def to_frame(self, backend: str = "pandas") -> Any:
        """List each action's rates.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default="pandas"
            The library whose table to make.

        Returns
        -------
        DataFrame
            A row for each `source` of rates and each `action`. `alert_rate`, `precision`, `recall`
            and `fpr` are of the action's own rows. With `total_`, they count the tiers above too.

        Examples
        --------
        >>> from evohull import Policy, read_labelled
        >>> rows = read_labelled({"x": [9, 6, 6, 1], "bad": [1, 1, 0, 0]}, "bad")
        >>> policy = Policy({"block": "x >= 9", "review": "x >= 5"}).tested_on(rows)
        >>> policy.to_frame().precision.tolist()
        [1.0, 0.5, 0.0]
        """
        if not (rows := self.summary()["tiers"]):
            raise EvohullError("This policy was not fitted or tested, so its rates are unknown.")
        return frame_of(rows, backend)

    def summary(self, held_out_first: bool = False) -> dict[str, Any]:
        """Give the policy and its rates as plain values.

        Parameters
        ----------
        held_out_first : bool, default=False
            Whether the held-out rates come before those that it was chosen by.

        Returns
        -------
        dict
            What `--json` prints: the `policy`, its `note`, and the rows of `to_frame` as `tiers`.

        Examples
        --------
        >>> from evohull import Policy
        >>> Policy({"block": "x >= 9"}).summary()["tiers"]
        []
        """
        views = self._views[:: -1 if held_out_first else 1]
        return {
            "policy": str(self),
            "note": self.note,
            "tiers": [r for v in views for r in tier_rows(self.actions, v)],
        }

    def describe(self, in_full: bool = True) -> str:
        """Give the policy with a table of each tier's rates, as `evohull show` prints it.

        Parameters
        ----------
        in_full : bool, default=True
            Whether to give rates by case beside any by weight.

        Returns
        -------
        str
            Plain text.

        Examples
        --------
        >>> from evohull import Policy
        >>> print(Policy({"block": "x >= 9"}).describe())
        IF x >= 9 THEN 'block'
        ELSE 'pass'
        """
        tables = text.tables(self.summary()["tiers"], in_full)
        return "\n\n".join(filter(None, [str(self), *tables, self.note]))

    @property
    def actions(self) -> list[Label]:
        """Each tier's action, and then `otherwise`."""
        return [*(action for action, _ in self.tiers), self.otherwise]

    @property
    def classes(self) -> list[Label]:
        """The different actions."""
        return list(dict.fromkeys(self.actions))

    @property
    def conditions(self) -> list[Condition]:
        """Each tier's condition."""
        return [rule.condition for _, rule in self.tiers]

    @property
    def reaches(self) -> list[Condition]:
        """For each tier, the condition that it or one above it flags a row."""
        return [any_of(*self.conditions[: place + 1]) for place in range(len(self.tiers))]

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the policy reads."""
        return tuple(self.inputs.fields)

    @cached_property
    def schema(self) -> Schema:
        """What is known of the columns, and how they are written."""
        return joint_schema([rule for _, rule in self.tiers])

    @cached_property
    def inputs(self) -> Inputs:
        """The columns that it reads, with how each is cleaned."""
        return Inputs.of(self.conditions, self.schema)

    @property
    def _views(self) -> list[tuple[Rates, ...]]:
        return list(filter(None, (self.rates, self.held_out)))

    def _places(self, table: Table) -> Ints:
        evaluator = Evaluator(table)
        places: Ints = np.argmax(list(map(evaluator.holds, [*self.conditions, True])), axis=0)
        return places

    @cached_property
    def _of_row(self) -> RowFunction:
        return RowFunction(self.to_python(NAME), self.inputs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return text.policy_text(self.conditions, self.actions, self.inputs)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.describe())}</pre>"

    def __repr__(self) -> str:
        return f"<Policy {' > '.join(map(repr, self.actions))}>"
