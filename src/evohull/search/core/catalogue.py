"""Every test that the search may use, by number.

Tests come in pairs: number 2i is true on a run of one column's bins, perhaps with its missing
values, and 2i + 1 is its opposite. The first pair is NEVER and ALWAYS.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date, time
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evohull.arrays import AnyArray, Flags, Ints
from evohull.errors import EvohullError
from evohull.rules.conditions import Among, Compare, Condition, Missing, Test, count_tests, opposite
from evohull.runtime.compiling import inline
from evohull.search.core.binning import MISSING_BIN, Bins
from evohull.search.core.trees import MAX_ARGUMENT

NEVER, ALWAYS = 0, 1
# What is known of a pair. Its bins are LOW to HIGH - 1. Pairs FIRST to LAST differ from it only
# in where their run lies, so shifting moves among them.
COLUMN, LOW, HIGH, WITH_MISSING, FIRST, LAST, IS_THRESHOLD = range(7)
_FEW_LEVELS = 12


class Tests(NamedTuple):
    pairs: Ints  # a row for each pair
    starts: Ints  # the pairs of column c are starts[c] to starts[c + 1] - 1
    columns: Ints  # those that have any test


class Catalogue:
    def __init__(self, bins: list[Bins], max_set_size: int = 1) -> None:
        self.bins, self.most_bins = bins, max(column.count for column in bins)
        blocks, starts = [np.zeros((1, 7), dtype=np.int64)], [1]
        for column, column_bins in enumerate(bins):
            first = starts[-1]
            for low, high, with_missing, is_threshold in _families(column_bins, max_set_size):
                block = np.empty((len(low), 7), dtype=np.int64)
                block[:] = column, 0, 0, with_missing, first, first + len(low) - 1, is_threshold
                block[:, LOW], block[:, HIGH] = low, high
                blocks.append(block)
                first += len(low)
            starts.append(first)
        if 2 * starts[-1] > MAX_ARGUMENT:
            raise EvohullError(
                f"These columns and their categories make over {MAX_ARGUMENT:,} different tests, "
                "which is the limit. Leave some columns out."
            )
        self.tests = Tests(
            np.concatenate(blocks), np.array(starts), np.flatnonzero(np.diff(starts))
        )
        self._conditions: dict[int, Condition] = {NEVER: False, ALWAYS: True}

    def __len__(self) -> int:
        return 2 * len(self.tests.pairs)

    @cached_property
    def sizes(self) -> Ints:
        """By test, how many it counts as. Only a long run of ranked categories is more than 1."""
        sizes = np.ones(len(self), dtype=np.int64)
        sizes[[NEVER, ALWAYS]] = 0
        for column in np.flatnonzero([bool(bins.order) for bins in self.bins]).tolist():
            for test in range(*(2 * self.tests.starts[column : column + 2])):
                sizes[test] = count_tests(self.condition(test))
        return sizes

    @cached_property
    def columns(self) -> Ints:
        """By test. NEVER and ALWAYS have -1."""
        return np.repeat(np.r_[-1, self.tests.pairs[1:, COLUMN]], 2)

    @cached_property
    def directions(self) -> Ints:
        """By test: 1 if high values pass, -1 if low ones do, and 0 if it is no threshold."""
        return np.outer(self.tests.pairs[:, IS_THRESHOLD], [1, -1]).ravel()

    @cached_property
    def slopes(self) -> Ints:
        """Like `directions`, where a column's riskier categories count as its high values."""
        pairs = self.tests.pairs
        ends = np.array([len(bins.values) + 2 for bins in self.bins])[pairs[:, COLUMN]]
        sides = np.sign(pairs[:, LOW] + pairs[:, HIGH] - ends) * (pairs[:, LOW] < pairs[:, HIGH])
        is_set = (self.directions == 0) & ~self.inner_values()
        return np.where(is_set, np.outer(sides, [1, -1]).ravel(), self.directions)

    def condition(self, number: int) -> Condition:
        """Test `number`. On a column that had no missing values, a missing value fails it."""
        if number not in self._conditions:
            pair = self.tests.pairs[number >> 1].tolist()
            bins = self.bins[pair[COLUMN]]
            test = _test_of(bins, pair)
            self._conditions[number] = _worded(opposite(test) if number & 1 else test, bins)
        return self._conditions[number]

    def pointing(self, directions: Mapping[str, int]) -> Flags:
        """Which tests are allowed, if a column with a direction has only thresholds that way."""
        pairs = self.tests.pairs
        direction = np.array([directions.get(bins.column.name, 0) for bins in self.bins])
        direction = direction[pairs[:, COLUMN]]
        is_free = (direction == 0) | (pairs[:, LOW] == pairs[:, HIGH])
        is_threshold = pairs[:, IS_THRESHOLD] == 1
        return np.stack([is_free | is_threshold & (direction == way) for way in (1, -1)], 1).ravel()

    def test_of_presence(self, column: int) -> int:
        """IS NOT MISSING, which is the last of a column's tests; or ALWAYS, if it has no gaps."""
        return (
            2 * int(self.tests.starts[column + 1]) - 1 if self.bins[column].has_missing else ALWAYS
        )

    def inner_values(self) -> Flags:
        """Tests that a number equals, or differs from, one value between its ends."""
        pairs = self.tests.pairs
        is_ordered = np.array([bins.column.kind.is_ordered for bins in self.bins])
        is_one_value = (pairs[:, IS_THRESHOLD] == 0) & (pairs[:, LOW] < pairs[:, HIGH])
        return np.repeat(is_ordered[pairs[:, COLUMN]] & is_one_value, 2)

    def ordered_by_labels(self, most_levels: float = 0) -> Flags:
        """Sets from columns of many levels, and more than `most_levels`.

        Levels are sorted by their risk on all the rows, so such a set leaks those rows' labels.
        """
        pairs, most = self.tests.pairs, max(most_levels, _FEW_LEVELS)
        is_many = np.array([len(bins.values) > most and not bins.order for bins in self.bins])
        return np.repeat(is_many[pairs[:, COLUMN]] & (pairs[:, HIGH] - pairs[:, LOW] > 1), 2)

    def bins_passing(self, column: int) -> Flags:
        """For each of the column's tests, which of its bins pass."""
        pairs = self.tests.pairs[self.tests.starts[column] : self.tests.starts[column + 1]]
        codes = np.arange(self.bins[column].count + 1)
        passing = (pairs[:, [LOW]] <= codes) & (codes < pairs[:, [HIGH]])
        passing[:, MISSING_BIN] = pairs[:, WITH_MISSING]
        return np.stack([passing, ~passing], axis=1).reshape(-1, len(codes))


@inline
def sum_passing(up_to: AnyArray, tests: Tests, pair: int) -> Any:
    """A histogram's sum over the bins that pass the pair's first test, from its running sums."""
    row = tests.pairs[np.uint64(pair)]
    low, high = np.uint64(row[LOW] - 1), np.uint64(row[HIGH] - 1)
    return up_to[high] - up_to[low] + up_to[MISSING_BIN] * row[WITH_MISSING]


def _families(bins: Bins, max_set_size: int) -> Iterator[tuple[Ints, Ints | int, bool, bool]]:
    for with_missing in (False, True)[: 1 + bins.has_missing]:
        if len(bins.cuts) or bins.order:
            yield np.arange(2, bins.count + 1), bins.count + 1, with_missing, True
        if bins.order:
            continue
        if bins.column.kind.is_ordered:
            inner = np.arange(2, len(bins.values))  # the two ends are thresholds already
            yield inner, inner + 1, with_missing, False
            continue
        for size in range(1, min(max_set_size, bins.count // 2) + 1):
            low = np.arange(1, len(bins.values) - size + 2)
            if 2 * size == bins.count == len(bins.values):
                low = low[1:]  # the first half is the opposite of the second
            yield low, low + size, with_missing, False
    if bins.has_missing and bins.count:
        yield np.ones(1, dtype=np.int64), 1, True, False


def _test_of(bins: Bins, pair: list[int]) -> Test:
    column, low, high, with_missing = bins.column, pair[LOW], pair[HIGH], bool(pair[WITH_MISSING])
    if low == high:
        return Missing(column.name)
    if bins.order:  # with the levels that training lacked, each on its proper side
        place = bins.order.index(column.value_of(bins.values[low - 1]))
        is_lower = place < len(bins.order) - place
        named = bins.order[:place] if is_lower else bins.order[place:]
        return Among(column.name, tuple(sorted(named)), is_lower, with_missing)
    if pair[IS_THRESHOLD]:
        threshold = column.value_of(bins.cuts[low - 2])
        assert isinstance(threshold, float | date | time)
        return Compare(column.name, ">=", threshold, with_missing)
    values = map(column.value_of, np.sort(bins.values[low - 1 : high - 1]))
    return Among(column.name, tuple(values), or_missing=with_missing)


def _worded(test: Test, bins: Bins) -> Test:
    """The plainest test that treats the training rows as `test` does."""
    if isinstance(test, Compare | Among) and not bins.has_missing:
        test = replace(test, or_missing=False)
    values = list(map(bins.column.value_of, np.sort(bins.values)))
    if bins.order or len(values) < bins.count:
        return test
    if isinstance(test, Compare) and len(values) == 2:
        named = values[test.operator == ">="]
        return Among(test.column, (named,), or_missing=test.or_missing)
    if isinstance(test, Among) and test.negated and 2 * len(test.values) == len(values):
        others = tuple(value for value in values if value not in test.values)
        return replace(test, values=others, negated=False)
    return test
