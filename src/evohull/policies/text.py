"""A policy as text, which `parse` reads back, and its rates as tables."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from evohull.labelled.labels import Label
from evohull.plain_text import aligned
from evohull.policies.shares import FIGURES
from evohull.rules.clauses import clause_lines
from evohull.rules.conditions import Condition, Points, same_terms
from evohull.rules.inputs import Inputs
from evohull.rules.rule import if_then, label_text
from evohull.rules.text import lines


def policy_text(conditions: Sequence[Condition], actions: Sequence[Label], inputs: Inputs) -> str:
    """A card's terms are printed once, and the tiers after that give only their cut-offs."""
    tiers = []
    for above, own, action in zip([False, *conditions], conditions, actions, strict=False):
        is_repeat = isinstance(own, Points) and same_terms(above, own)
        written = f"AT LEAST {own.k} POINTS" if is_repeat else lines(own, "   ")  # type: ignore[union-attr]
        tiers.append(if_then(written, action))
    decision = "\nELSE ".join([*tiers, label_text(actions[-1])])
    return "\n".join([decision, *clause_lines(inputs)])


def tables(rows: Sequence[dict[str, Any]], with_cases: bool) -> Iterator[str]:
    """One for each source in the rows that `tier_rows` gives."""
    titles = "share", "precision", "recall", "FPR"
    for source, own in groupby(rows, key=lambda row: row["source"]):
        cells = [["", *titles, "| with those above:", *titles]]
        for row in own:
            alone = (f"{row[name]:.1%}" for name in FIGURES)
            together = (f"{row[f'total_{name}']:.1%}" for name in FIGURES)
            cells.append([str(row["action"]), *alone, "|".ljust(len(cells[0][5])), *together])
        if with_cases or not source.endswith("by case"):
            yield f"{source.capitalize()}:\n{aligned(cells, n_left=1)}"
