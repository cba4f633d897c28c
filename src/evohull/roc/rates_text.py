"""One classifier's rates as a table, with a line for each set of rows."""

from collections.abc import Sequence

from evohull.plain_text import aligned
from evohull.roc.rates import Rates, beyond


def rates_table(views: Sequence[Rates]) -> str:
    return aligned(rates_cells(views), n_left=1)


def added_table(wholes: Sequence[Rates], floors: Sequence[Rates]) -> str:
    return aligned(added_cells(wholes, floors), n_left=1)


def rates_cells(views: Sequence[Rates]) -> list[list[str]]:
    rows = [["", "FPR (95% interval)", "recall (95% interval)", "precision", "flagged"]]
    for label, rates in (pair for view in views for pair in view.labelled.items()):
        fpr = "{:.1%} ({:.1%} to {:.1%})".format(rates.fpr, *rates.fpr_interval())
        recall = "{:.1%} ({:.1%} to {:.1%})".format(rates.tpr, *rates.tpr_interval())
        rows.append([label, fpr, recall, f"{rates.precision:.1%}", f"{rates.alert_rate:.1%}"])
    return rows


def added_cells(wholes: Sequence[Rates], floors: Sequence[Rates]) -> list[list[str]]:
    """What a classifier flags beyond another, whose flags it has too."""
    rows = [["it adds", "FPR", "recall", "flagged", "their precision"]]
    for whole, floor in zip(wholes, floors, strict=True):
        for label, added in beyond(whole, floor).labelled.items():
            shares = (f"{share:+.1%}" for share in (added.fpr, added.tpr, added.alert_rate))
            rows.append([label, *shares, f"{added.precision:.1%}"])
    return rows
