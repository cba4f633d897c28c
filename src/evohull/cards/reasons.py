"""Why a row scored as it did: the columns that gave it the most points above their best."""

from collections import defaultdict
from collections.abc import Mapping
from os import PathLike
from typing import NamedTuple

import numpy as np

from evohull.cards.bands import MISSING, Layout
from evohull.errors import EvohullError, suggestion
from evohull.rules.conditions import AtLeast, Condition, Term, all_of, negate, tests_in
from evohull.rules.evaluate import Evaluator
from evohull.rules.text import one_line
from evohull.table.reading import read_table
from evohull.table.spelling import name_key
from evohull.table.table import Table

Wording = Mapping[str, str] | str | PathLike[str] | None


class Cause(NamedTuple):
    """Where `condition` holds, a column costs the row `points` that its best value would not."""

    condition: Condition
    points: int
    text: str


def causes_of(layout: Layout) -> dict[str, list[Cause]]:
    """By column. The first of a column's causes that holds gives the reason its words."""
    causes = defaultdict(list)
    for name, bands in layout.bands.items():
        fewest = min(band.points for band in bands if band.label != MISSING)
        for band in bands:
            if band.points > fewest:
                causes[name].append(
                    Cause(band.condition, band.points - fewest, one_line(band.condition))
                )
    for part, points in sorted(layout.others, key=lambda term: -abs(term[1])):
        pieces = part.parts if isinstance(part, AtLeast) and part.is_and else (part,)
        for piece in pieces:
            # A row misses a reward through this piece only if it meets all the others.
            rest = (other for other in pieces if other is not piece)
            condition = part if points > 0 else all_of(negate(piece), *rest)
            for name in dict.fromkeys(test.column for test in tests_in(piece)):
                causes[name].append(Cause(condition, abs(points), _leading(piece, pieces, points)))
    return dict(causes)


def _leading(piece: Condition, pieces: tuple[Condition, ...], points: int) -> str:
    """The column's own test, and then what it was combined with."""
    own = one_line(piece if points > 0 else negate(piece))
    rest = [one_line(other) for other in pieces if other is not piece]
    return f"{own}, with {' AND '.join(rest)}" if rest else own


def reworded(
    causes: dict[str, list[Cause]], wording: Wording, columns: tuple[str, ...]
) -> dict[str, list[Cause]]:
    """`wording` is by column, or by a reason's own text. It may name any of `columns`."""
    given = _read_wording(wording) if isinstance(wording, str | PathLike) else dict(wording or {})
    texts = {cause.text for own in causes.values() for cause in own}
    by_key = {name_key(key): text for key, text in given.items() if key not in texts}
    known = set(map(name_key, (*columns, *causes)))
    for key in given.keys() - texts:
        if name_key(key) not in known:
            hint = suggestion(key, [*causes, *sorted(texts)])
            raise EvohullError(f"The wording is for {key!r}, which is no column or reason. {hint}")
    return {
        name: [c._replace(text=given.get(c.text, by_key.get(name_key(name), c.text))) for c in own]
        for name, own in causes.items()
    }


def as_terms(causes: list[Cause]) -> list[Term]:
    return [(cause.condition, cause.points) for cause in causes]


def top_reasons(causes: dict[str, list[Cause]], table: Table, count: int) -> list[list[str]]:
    """For each cleaned row. Of columns with equal points, the one higher on the card goes first."""
    texts = np.array([cause.text for own in causes.values() for cause in own], dtype=object)
    reasons: list[list[str]] = []
    for _, block in table.blocks():
        evaluator, first = Evaluator(block), 0
        points = np.zeros((block.n_rows, len(causes)), dtype=np.int64)
        places = np.zeros_like(points)
        for column, own in enumerate(causes.values()):
            points[:, column] = evaluator.total(as_terms(own))
            places[:, column] = first + np.argmax(
                [evaluator.holds(c.condition) for c in own], axis=0
            )
            first += len(own)
        order = np.argsort(-points, axis=1, kind="stable")[:, :count]
        ranked = texts[np.take_along_axis(places, order, axis=1)].tolist()
        lengths = np.count_nonzero(points, axis=1).tolist()
        reasons += [row[:length] for row, length in zip(ranked, lengths, strict=True)]
    return reasons


def _read_wording(path: str | PathLike[str]) -> dict[str, str]:
    table = read_table(path, header=True, category=["1", "2"])
    keys, texts = (table[name].tolist() for name in table.names[:2])
    return {str(key): str(text) for key, text in zip(keys, texts, strict=True) if key and text}
