"""From terms and points to a card's conditions, where each column's best band has no points."""

from dataclasses import replace

import numpy as np

from evohull.arrays import Floats, Ints, totals
from evohull.rules.conditions import Among, Compare, Condition, Term, all_of
from evohull.search.cards.space import CardSpace
from evohull.search.core.binning import MISSING_BIN, Bins, Codes
from evohull.search.core.catalogue import ALWAYS, Catalogue


class BinPoints:
    """Which of a card's lone tests hold in each bin of their columns."""

    def __init__(self, terms: Ints, space: CardSpace) -> None:
        self._terms, self._space, catalogue = terms, space, space.catalogue
        is_lone = (terms != ALWAYS).sum(axis=1) == 1
        self._holding = {}  # by column, then by bin that training saw, then by term
        for column in sorted(space.columns_of(terms[is_lone])):
            places = np.flatnonzero(is_lone & (space.columns[terms[:, 0]] == column))
            holding = np.zeros((catalogue.bins[column].count + 1, len(terms)), dtype=np.int64)
            own = terms[places, 0] - 2 * catalogue.tests.starts[column]
            holding[:, places] = catalogue.bins_passing(column)[own].T
            has_missing = catalogue.bins[column].has_missing
            self._holding[column] = np.r_[holding[MISSING_BIN + 1 :], holding[: int(has_missing)]]

    def largest(self, points: Ints) -> int:
        """The most points that the printed card would show anywhere."""
        ranges = (np.ptp(holding @ points) for holding in self._holding.values())
        return int(max([np.abs(points).max(), *ranges]))

    def from_best(self, points: Ints) -> tuple[Ints, Ints]:
        """Shift each column's lowest band to 0, drop terms with no points, and sort for printing.

        A test that holds in its column's best band gives way to its opposite, with the other sign.
        """
        terms, points = self._terms.copy(), points.copy()
        ranks = np.c_[np.ones(len(terms)), -np.abs(points), np.arange(len(terms))]
        for column, holding in self._holding.items():
            by_bin = holding @ points
            flipped = holding[by_bin.argmin()] == 1
            ranks[holding.any(axis=0)] = 0, -np.ptp(by_bin), column
            terms[flipped, 0] ^= 1
            points[flipped] *= -1
        order = np.lexsort((terms[:, 0] >> 1, *ranks.T[::-1]))
        order = np.r_[0, order[points[order] != 0]]
        return terms[order], points[order]


def decoded(
    terms: Ints, points: Ints, catalogue: Catalogue, codes: Codes, cases: Floats
) -> tuple[Term, ...]:
    """Without the intercept. `codes` are the bins of the rows, and `cases` how many each is."""

    def condition(test: int) -> Condition:
        worded, column = catalogue.condition(test), catalogue.columns[test]
        if not isinstance(worded, Compare | Among) or catalogue.bins[column].has_missing:
            return worded
        # If a gap failed every test, a blank would earn the best band, and escape a pair's credit.
        typical = _typical_bin(catalogue.bins[column], totals(codes[column], cases))
        holds = catalogue.bins_passing(column)[test - 2 * catalogue.tests.starts[column], typical]
        return replace(worded, or_missing=bool(holds))

    parts = (all_of(*map(condition, term)) for term in terms[1:].tolist())
    return tuple(zip(parts, points[1:].tolist(), strict=True))


def _typical_bin(bins: Bins, cases_by_bin: Floats) -> int:
    """That of the median, or of the commonest category."""
    if bins.order or bins.column.kind.is_ordered:
        return int(np.searchsorted(cases_by_bin.cumsum(), cases_by_bin.sum() / 2))
    return int(cases_by_bin.argmax())
