"""A points card: terms with whole points, and the risk of each total."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, e
from typing import Any

from evohull.arrays import AnyArray, Floats, TableLike
from evohull.cards import text
from evohull.cards.bands import Layout, layout_of
from evohull.cards.reasons import Cause, causes_of, top_reasons
from evohull.cards.risks import Risks
from evohull.cards.scale import OWN_POINTS, Scale
from evohull.cards.wording import Wording
from evohull.errors import EvohullError
from evohull.frames import frame_of
from evohull.labelled.labels import Label
from evohull.limits import MAX_TESTS
from evohull.rules.clauses import clause_lines
from evohull.rules.conditions import Term, count_tests, points_of_at_least
from evohull.rules.evaluate import total_points
from evohull.rules.export.row_function import NAME, Row, RowFunction
from evohull.rules.inputs import Inputs
from evohull.rules.rule import Rule, label_text
from evohull.rules.text import one_line
from evohull.table.schema import Schema


@dataclass(frozen=True, eq=False)
class Card:
    """Points for each column's bands, and for a few combinations. More points are riskier.

    Cards come from `ScorecardClassifier.card_`, or from `Card.parse`. The printed card is the whole
    model, and cards with the same printed points are equal.

    Parameters
    ----------
    terms : tuple of (condition, int)
        A row gets the points of each condition that holds.
    positive : label, default=1
        The class that points are evidence of.
    negative : label, default=0
        The other class.
    schema : Schema, default=Schema()
        How the columns are read.
    risks : Risks or None, default=None
        The risk of each total, which only a fitted card knows.
    scale : Scale, default=Scale()
        As `scaled` sets it.
    has_labels : bool, default=True
        False if it was written with no heading, and so is for any positive class.

    Examples
    --------
    >>> from evohull import Card
    >>> card = Card.parse("age < 30: +2 | >= 30: 0 \\n debt >= 5 AND owner = 'no': +3")
    >>> print(card)
    POINTS FOR 1 AGAINST 0
    age  < 30: +2 | >= 30: 0 | missing: 0
    debt >= 5 AND owner = 'no': +3
    """

    terms: tuple[Term, ...]
    positive: Label = 1
    negative: Label = 0
    schema: Schema = field(default_factory=Schema)
    risks: Risks | None = None
    scale: Scale = OWN_POINTS
    has_labels: bool = True

    @classmethod
    def parse(cls, text: str) -> "Card":
        """Read a printed card, which may have been edited.

        Its risk table is not read, as it may no longer be true. `ScorecardClassifier(card=...)`
        measures the card anew.

        Parameters
        ----------
        text : str
            A line for each column's bands, or for a condition with its points.

        Returns
        -------
        Card
            With no risks.

        Examples
        --------
        >>> from evohull import Card
        >>> card = Card.parse("age < 30: +2 | >= 30: 0 \\n debt >= 5 AND owner = 'no': +3")
        >>> Card.parse(str(card)) == card
        True
        """
        from evohull.cards.parse import parse_card  # the parser takes a while to load

        terms, labels, schema = parse_card(text)
        if any(isinstance(part, bool) for part, _ in terms):
            raise EvohullError("A line of the card holds for every row or for none. Leave it out.")
        card = cls(terms, *labels or (1, 0), schema=schema, has_labels=labels is not None)
        card.inputs  # noqa: B018  # which refuses a column that is compared with two kinds
        return card

    def points(self, X: TableLike) -> AnyArray:
        """Add up each row's points.

        Parameters
        ----------
        X : table
            With at least the card's columns, in any order.

        Returns
        -------
        ndarray
            Whole numbers, unless the card was scaled.

        Examples
        --------
        >>> from evohull import Card
        >>> card = Card.parse("age < 30: +2 | >= 30: 0 \\n debt >= 5 AND owner = 'no': +3")
        >>> X = {"age": [25, 40], "debt": [9, 9], "owner": ["no", "yes"]}
        >>> card.points(X).tolist()
        [5, 0]
        """
        totals, (base, unit) = total_points(self.terms, self.inputs.read(X)), self.scale
        return totals if self.scale == OWN_POINTS else (base + unit * totals).round(6)

    def risk(self, X: TableLike) -> Floats:
        """Give each row's probability of being positive, which goes by its points alone.

        Parameters
        ----------
        X : table
            With at least the card's columns, in any order.

        Returns
        -------
        ndarray of float
            As in `risk_frame`.

        Examples
        --------
        >>> from evohull import ScorecardClassifier
        >>> X, y = {"smoker": [False, False, True, True]}, [0, 1, 0, 1]
        >>> card = ScorecardClassifier().fit(X, y, counts=[900, 100, 500, 500]).card_
        >>> card.risk({"smoker": [False, True]}).round(1).tolist()
        [0.1, 0.5]
        """
        return self._known_risks.at(total_points(self.terms, self.inputs.read(X)))

    def points_one(self, row: Row) -> float:
        """Score one row in a few microseconds, as inside a request.

        Parameters
        ----------
        row : mapping
            From each column's name to its value, or to its text.

        Returns
        -------
        int or float
            What `points` gives for it.

        Examples
        --------
        >>> from evohull import Card
        >>> Card.parse("age < 30: +2 | >= 30: 0").points_one({"age": 25})
        2
        """
        return self.scale.of_total(self._of_row(row))

    def risk_one(self, row: Row) -> float:
        """Give one row's risk in a few microseconds, as inside a request.

        Parameters
        ----------
        row : mapping
            From each column's name to its value, or to its text.

        Returns
        -------
        float
            What `risk` gives for it.

        Examples
        --------
        >>> from evohull import ScorecardClassifier
        >>> X, y = {"smoker": [False, False, True, True]}, [0, 1, 0, 1]
        >>> card = ScorecardClassifier().fit(X, y, counts=[900, 100, 500, 500]).card_
        >>> round(card.risk_one({"smoker": True}), 1)
        0.5
        """
        return self._known_risks.of_total(self._of_row(row))

    def reasons(self, X: TableLike, n: int = 4, wording: Wording = None) -> list[list[str]]:
        """Name the columns that gave each row the most points above their best band.

        That is what the total would fall by at the column's best value, combinations included.

        Parameters
        ----------
        X : table
            With at least the card's columns, in any order.
        n : int, default=4
            The most reasons for a row. Each is about another column.
        wording : dict, path or None, default=None
            Your own words for a column's reasons, or for one reason, by its usual text. A file has
            those two columns.

        Returns
        -------
        list of list of str
            For each row, from the weightiest. A row with the fewest points has none.

        Examples
        --------
        >>> from evohull import Card
        >>> card = Card.parse("age < 30: +2 | >= 30: 0 \\n debt >= 5 AND owner = 'no': +3")
        >>> X = {"age": [25, 40], "debt": [9, 9], "owner": ["no", "yes"]}
        >>> card.reasons(X, 2, {"debt": "High debt"})
        [['High debt', "owner = 'no', given debt"], []]
        """
        return top_reasons(self._causes(n, wording), self.inputs.read(X), n)

    def rule(self, cut_off: float) -> Rule:
        """Make the rule that flags from some total up. `choose` gives it with its rates.

        Parameters
        ----------
        cut_off : float
            The fewest points to flag; or on a scaled card, the highest score.

        Returns
        -------
        Rule
            A checklist with points.

        Examples
        --------
        >>> from evohull import Card
        >>> card = Card.parse("age < 30: +2 | >= 30: 0 \\n debt >= 5 AND owner = 'no': +3")
        >>> X = {"age": [25, 40], "debt": [9, 9], "owner": ["no", "yes"]}
        >>> card.rule(3).predict(X).tolist()
        [1, 0]
        """
        base, unit = self.scale
        condition = points_of_at_least(ceil(round((cut_off - base) / unit, 6)), self.terms)
        return Rule(condition, self.positive, self.negative, schema=self.schema)

    def scaled(
        self, base_score: float = 600, base_odds: float = 50, points_to_double: float = 20
    ) -> "Card":
        """Restate the card in the credit convention, where a higher score is safer.

        Every band is multiplied by one number, and keeps its decimals. Rounding each to a whole
        number would reorder some rows, and the score would then disagree with the chosen rule.

        Parameters
        ----------
        base_score : float, default=600
            The score that has the base odds.
        base_odds : float, default=50
            Of negatives to positives, such as 50 good loans to 1 bad.
        points_to_double : float, default=20
            The rise in score that doubles those odds.

        Returns
        -------
        Card
            Its text, `points` and exports are on that scale.

        Examples
        --------
        >>> from evohull import ScorecardClassifier
        >>> X, y = {"smoker": [False, False, True, True]}, [0, 1, 0, 1]
        >>> card = ScorecardClassifier().fit(X, y, counts=[900, 100, 500, 500]).card_
        >>> card.scaled(600, 1, 20).points({"smoker": [False, True]}).round(-1).tolist()
        [660.0, 600.0]
        """
        scale = Scale.of_credit(self._known_risks, base_score, base_odds, points_to_double)
        return replace(self, scale=scale)

    def to_sql(self, dialect: str = "duckdb", value: str = "points", **options: Any) -> str:
        """Write the points or the risk as an expression that is never NULL, or as a query.

        Parameters
        ----------
        dialect : str, default="duckdb"
            As for `Rule.to_sql`.
        value : {"points", "risk"}, default="points"
            What to work out.
        **options
            `table`, `ids`, `plain` and `quote`, as for `Rule.to_sql`.

        Returns
        -------
        str
            It cleans each column as `points` does.

        Examples
        --------
        >>> from evohull import Card
        >>> card = Card.parse("age < 30: +2 | >= 30: 0 \\n debt >= 5 AND owner = 'no': +3")
        >>> card.to_sql("postgres").count("CASE WHEN") >= 2
        True
        """
        from evohull.rules.export.query import SqlExport  # SQLGlot is slow to load

        export = SqlExport(self.inputs, dialect, **options)
        formula = self._formula(value, "EXP({})").format(points=export.writer.sum(self.terms))
        return export.finished(formula, value, f"is from the card of {self._heading}")

    def reasons_to_sql(
        self,
        table: str,
        ids: Sequence[str] = (),
        n: int = 4,
        wording: Wording = None,
        dialect: str = "duckdb",
        **options: Any,
    ) -> str:
        """Write a query that gives what `reasons` does.

        Parameters
        ----------
        table : str
            The table to read, perhaps as schema.table.
        ids : sequence of str, default=()
            Columns to carry through.
        n : int, default=4
            The number of reason columns.
        wording : dict, path or None, default=None
            Your own words for a column's reasons, or for one reason, by its usual text. A file has
            those two columns.
        dialect : str, default="duckdb"
            As for `Rule.to_sql`.
        **options
            `plain` and `quote`, as for `Rule.to_sql`.

        Returns
        -------
        str
            It gives the ids, then reason_1, reason_2, ..., which are NULL where there is none.

        Examples
        --------
        >>> from evohull import Card
        >>> card = Card.parse("age < 30: +2 | >= 30: 0 \\n debt >= 5 AND owner = 'no': +3")
        >>> "AS reason_2" in card.reasons_to_sql("loans", ["id"], 2)
        True
        """
        from evohull.cards.sql import reasons_sql
        from evohull.rules.export.query import SqlExport

        export = SqlExport(self.inputs, dialect, table, ids, **options)
        return reasons_sql(self._causes(n, wording), n, export)

    def to_python(self, name: str = "score", value: str = "points") -> str:
        """Write the points or the risk as a Python module that needs only the standard library.

        Parameters
        ----------
        name : str, default="score"
            Of its function, which takes a mapping of one row's values.
        value : {"points", "risk"}, default="points"
            What to work out.

        Returns
        -------
        str
            The module's source.

        Examples
        --------
        >>> from evohull import Card
        >>> card = Card.parse("age < 30: +2 | >= 30: 0 \\n debt >= 5 AND owner = 'no': +3")
        >>> exec(card.to_python())
        >>> score({"age": "25", "debt": None, "owner": "no"})
        2
        """
        from evohull.rules.export.python import points_to_python

        formula = self._formula(value, f"{e} ** ({{}})").format(points="points")
        return points_to_python(self.terms, self.inputs, name, formula)

    def to_frame(self, backend: str = "pandas") -> Any:
        """List the bands and the combinations, with their points.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default="pandas"
            The library whose table to make.

        Returns
        -------
        DataFrame
            Its columns are `column`, which is missing for a combination, `band` and `points`.

        Examples
        --------
        >>> from evohull import Card
        >>> card = Card.parse("age < 30: +2 | >= 30: 0 \\n debt >= 5 AND owner = 'no': +3")
        >>> card.to_frame().points.tolist()
        [2, 0, 0, 3]
        """
        bands, others = self.layout
        rows: list[tuple[Any, ...]] = [
            (name, band.label, band.points) for name, own in bands.items() for band in own
        ]
        rows += [(None, one_line(part), points) for part, points in others]
        rows = [(*row[:2], self.scale.of_part(row[2])) for row in rows]
        return _frame(("column", "band", "points"), rows, backend)

    def risk_frame(self, backend: str = "pandas") -> Any:
        """List each total that the fit saw, with its risk.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default="pandas"
            The library whose table to make.

        Returns
        -------
        DataFrame
            `points`, the `share` of training rows, the `risk`, the `low` and `high` ends of its 95%
            interval, the `held_out_risk` if that is known, and the `source` of the risk.

        Examples
        --------
        >>> from evohull import ScorecardClassifier
        >>> X, y = {"smoker": [False, False, True, True]}, [0, 1, 0, 1]
        >>> card = ScorecardClassifier().fit(X, y, counts=[900, 100, 500, 500]).card_
        >>> card.risk_frame()[["points", "share", "risk"]].round(1).values.tolist()
        [[0.0, 0.5, 0.1], [1.0, 0.5, 0.5]]
        """
        risks = self._known_risks
        rows = [(self.scale.of_total(r.first), *r[2:], risks.basis.basis) for r in risks.rows()]
        names = "points", "share", "risk", "low", "high", "held_out_risk", "source"
        return _frame(names, rows, backend)

    @cached_property
    def n_tests(self) -> int:
        """The tests in its terms. A fitted card has one for each boundary between bands."""
        return sum(count_tests(part) for part, _ in self.terms)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the card reads."""
        return tuple(self.inputs.fields)

    @cached_property
    def inputs(self) -> Inputs:
        """Those columns, with how each is read."""
        return Inputs.of((part for part, _ in self.terms), self.schema)

    @cached_property
    def layout(self) -> Layout:
        """The terms as bands by column, and the others."""
        return layout_of(self.terms)

    @property
    def _known_risks(self) -> Risks:
        if self.risks is None:
            raise EvohullError(
                "This card was not fitted, so its risks are unknown. "
                "ScorecardClassifier(card=...).fit(X, y) measures them."
            )
        return self.risks

    def _causes(self, n: int, wording: Wording) -> list[Cause]:
        if not 1 <= n <= MAX_TESTS:
            raise EvohullError(f"The number of reasons must be from 1 to {MAX_TESTS}, not {n}.")
        return causes_of(self.terms, self.layout, self.inputs, wording)

    def _formula(self, value: str, exponential: str) -> str:
        """In terms of {points}. Both languages read 1.5e+00 as a float64."""
        if value == "risk":
            risks = self._known_risks
            log_odds = f"{-risks.intercept:.16e} - {risks.slope:.16e} * {{points}}"
            return f"(1 / (1 + {exponential.format(log_odds)}))"
        if value != "points":
            raise EvohullError(f"A card gives 'points' or 'risk', not {value!r}.")
        base, unit = self.scale
        return "{points}" if self.scale == OWN_POINTS else f"({base} - {-unit!r} * {{points}})"

    @property
    def _heading(self) -> str:
        positive, negative = map(label_text, (self.positive, self.negative))
        if self.scale == OWN_POINTS:
            return f"POINTS FOR {positive} AGAINST {negative}"
        return f"SCORE FOR {negative} AGAINST {positive}, STARTING FROM {self.scale.base}"

    @cached_property
    def _points_text(self) -> str:
        lines = text.points_lines(self.layout, self.scale)
        return "\n".join([self._heading, *lines, *clause_lines(self.inputs)])

    @cached_property
    def _of_row(self) -> RowFunction:
        """It gives the card's own points, on no other scale."""
        return RowFunction(replace(self, scale=OWN_POINTS).to_python(NAME), self.inputs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Card) and self._points_text == other._points_text

    def __hash__(self) -> int:
        return hash(self._points_text)

    def __str__(self) -> str:
        risks = f"\n\n{text.risk_text(self.risks, self.scale)}" if self.risks else ""
        return self._points_text + risks

    def _repr_html_(self) -> str:
        clauses = clause_lines(self.inputs)
        return text.as_html(self._heading, self.layout, clauses, self.risks, self.scale)

    def __repr__(self) -> str:
        return f"<Card of {self.n_tests} tests on {len(self.columns)} columns -> {self.positive!r}>"


def _frame(names: Sequence[str], rows: Sequence[Sequence[Any]], backend: str) -> Any:
    return frame_of([dict(zip(names, row, strict=True)) for row in rows], backend, names)
