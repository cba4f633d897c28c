"""A titled table, and how its figures are written."""

from collections.abc import Sequence
from typing import NamedTuple

from evohull.evaluation.tables import Row, Tables
from evohull.plain_text import aligned

TITLES = {
    "alert_rate": "share flagged",
    "fpr": "FPR",
    "recall": "recall",
    "precision": "precision",
    "specificity": "specificity",
    "npv": "NPV",
    "pass_rate": "share passed",
    "accuracy": "accuracy",
}
IN_A_LINE = ("alert_rate", "fpr", "recall", "precision")


class Section(NamedTuple):
    title: str
    rows: list[list[str]]  # the header first
    note: str = ""

    def __str__(self) -> str:
        table = [aligned(self.rows, n_left=1)] if self.rows else []
        return "\n".join([self.title, *table, *[self.note] * bool(self.note)])


def known(tables: Tables, names: Sequence[str]) -> list[str]:
    """Those of the figures that need no labels, unless there are labels."""
    has_labels = tables.measured.truth is not None
    return [n for n in names if has_labels or n in ("flagged", "alert_rate", "pass_rate")]


def by(tables: Tables, basis: str) -> str:
    """For a title. Weights go by their column's name."""
    name = tables.measured.weight_name
    return f", by {name if basis == 'weight' else basis}" if name else ""


def amount(value: float | None) -> str:
    """Weights in small units keep three digits."""
    if value is None:
        return ""
    return f"{value + 0:,.0f}" if abs(value) >= 100 or not value % 1 else f"{value:.3g}"


def signed(value: float) -> str:
    return "+" * (value > 0) + amount(value)


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.{_decimals(share)}%}"


def _decimals(share: float) -> int:
    return 1 + (0 < min(share, 1 - share) < 0.01) + (0 < min(share, 1 - share) < 0.001)


def share(row: Row, name: str) -> str:
    if row[name] is None:
        return "unknown"
    low, high = (f"{100 * row[name + end]:.{_decimals(row[name])}f}" for end in ("_low", "_high"))
    return f"{percent(row[name])} ({low}-{high})"


def ratio(row: Row, name: str) -> str:
    ends = (row[name + end] for end in ("", "_low", "_high"))
    return "unknown" if row[name] is None else "{:.2f} ({:.2f}-{:.2f})".format(*ends)
