"""The tests that a tree member may ask, and the training rows' codes for them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evohull.arrays import AnyArray, Floats, Ints, totals
from evohull.forests.grower import CHILD, COLUMN, OUTPUT, THRESHOLD, Nodes
from evohull.rules.conditions import Among, Compare, Missing, Test
from evohull.search.core.binning import Codes, bin_ordered
from evohull.table.column import Column
from evohull.table.kinds import FEW_VALUES
from evohull.table.table import Table

_BINS = 128
_MOST_CATEGORIES = 48
_LEAST_ROWS = 5  # of one among many categories, before a tree may name it


class Splits(NamedTuple):
    """A feature's tests get ever stricter, and a row's code is how many of them it passes."""

    codes: Codes  # by feature, then row
    sources: Ints  # by feature: the place of its column
    tests: list[Test]
    firsts: Ints  # by feature: the place of its first test

    @classmethod
    def of(cls, table: Table) -> "Splits":
        features = [
            (place, *feature)
            for place, column in enumerate(table.columns())
            for feature in (_thresholds if column.kind.is_ordered else _categories)(column)
        ]
        sources, codes, tests = zip(*features, strict=True)
        firsts = np.cumsum([0, *map(len, tests[:-1])])
        listed = [test for own in tests for test in own]
        return cls(np.array(codes, dtype=np.uint8), np.array(sources), listed, firsts)

    def with_tests(self, grown: Nodes) -> Ints:
        """A grown tree's nodes as `decision_tree` lays them out."""
        children = grown[:, CHILD].astype(np.int64)
        tests = self.firsts[grown[:, COLUMN]] + grown[:, THRESHOLD] - 1
        tests[children == np.arange(len(grown))] = -1
        return np.column_stack([tests, children, grown[:, OUTPUT]])


def _thresholds(column: Column) -> Iterator[tuple[AnyArray, list[Test]]]:
    """A gap fails every test. Where there are gaps, a second feature lets them go the other way."""
    values, places = np.unique(column.cells, return_inverse=True)
    shares: Floats = np.bincount(places) / len(places)
    bins, value_codes = bin_ordered(column, values, shares, shares, _BINS)
    codes = np.where(column.is_missing, 0, value_codes[places])
    cuts = list(map(column.value_of, bins.cuts.tolist()))
    present = Missing(column.name, negated=True)
    yield codes, [present, *(Compare(column.name, ">=", cut) for cut in cuts)]  # type: ignore[arg-type]
    if bins.has_missing and cuts:
        mirrored = np.where(codes > 0, len(cuts) + 2 - codes, 0)
        yield mirrored, [present, *(Compare(column.name, "<", cut) for cut in cuts[::-1])]  # type: ignore[arg-type]


def _categories(column: Column) -> Iterator[tuple[AnyArray, list[Test]]]:
    codes, values = column.coded()
    counts = totals(codes + 1, np.ones(len(codes)), len(values) + 1)[1:]
    n_seen, has_gaps = np.count_nonzero(counts), column.is_missing.any()
    n_named = 1 if n_seen == 2 and not has_gaps else _MOST_CATEGORIES
    commonest = np.argsort(-counts, kind="stable")[:n_named]
    named = commonest[counts[commonest] >= (1 if n_seen <= FEW_VALUES else _LEAST_ROWS)]
    for code in named.tolist():
        yield codes == code, [Among(column.name, (values[code],))]
    if has_gaps or not len(named):
        yield codes >= 0, [Missing(column.name, negated=True)]
