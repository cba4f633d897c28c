"""Each tier's own rates, from those of the tiers together."""

from collections.abc import Sequence
from typing import Any

from evohull.labelled.labels import Label
from evohull.roc.rates import Rates, beyond

FIGURES = {"alert_rate": "alert_rate", "precision": "precision", "recall": "tpr", "fpr": "fpr"}


def tier_rows(actions: Sequence[Label], reaches: Sequence[Rates]) -> list[dict[str, Any]]:
    """`reaches` are of each tier with those above it. The last action takes all other rows."""
    first = reaches[0]
    nothing, everything = (first.at(*[share] * len(first.shares)) for share in (0.0, 1.0))
    totals = [*reaches, everything]
    owns = list(map(beyond, totals, [nothing, *reaches]))
    return [
        {
            "source": source,
            "action": action,
            **{name: getattr(own.labelled[source], of) for name, of in FIGURES.items()},
            **{f"total_{n}": getattr(total.labelled[source], of) for n, of in FIGURES.items()},
        }
        for source in first.labelled
        for action, own, total in zip(actions, owns, totals, strict=True)
    ]
