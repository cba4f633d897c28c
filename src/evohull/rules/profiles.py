"""What a model remembers of its training rows, to see drift by. It is shares, and never a row."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from zlib import crc32

import numpy as np

from evohull.arrays import Floats, Ints, totals
from evohull.rules.conditions import Condition, Lottery, Test, tests_in
from evohull.rules.evaluate import Evaluator
from evohull.rules.text import one_line
from evohull.table.column import Column
from evohull.table.kinds import FEW_VALUES, Kind
from evohull.table.schema import Profile, Schema
from evohull.table.table import Table

_LEAST_CASES = 5  # of one among many categories, which is otherwise too rare to expect again
_MOST_CATEGORIES = 1000


def profiled(
    schema: Schema,
    conditions: Iterable[Condition],
    table: Table,
    cases: Ints,
    columns: Iterable[str] = (),
) -> Schema:
    """With a profile of each column that `conditions` test, and of any other `columns`."""
    tests: dict[str, list[Test]] = defaultdict(list, {name: [] for name in columns})
    for test in watched_tests(conditions):
        tests[test.column].append(test)
    shares, fields = cases / cases.sum(), []
    for name, own in tests.items():
        column, holds, known = table.column(name), Evaluator(table).holds, schema[name].profile
        passing = {one_line(test): _rounded(shares @ holds(test)) for test in own}
        profile = Profile(
            float(cases.sum()),
            _rounded(shares @ column.is_missing),
            {**(known.passing if known else {}), **passing},
            *_categories(column, cases),
        )
        fields.append(replace(schema[name], profile=profile))
    return schema.including(fields)


def watched_tests(conditions: Iterable[Condition]) -> list[Test]:
    tests = dict.fromkeys(test for condition in conditions for test in tests_in(condition))
    return [test for test in tests if not isinstance(test, Lottery)]


def short_checksum(category: object) -> int:
    """Enough to notice nearly any new category, and too short to give one back."""
    return crc32(str(category).encode(errors="replace")) & 0xFFFF


def _categories(column: Column, cases: Ints) -> tuple[tuple[int, ...] | None, float]:
    """The common values, and the share of cases that have another."""
    if column.kind not in (Kind.TEXT, Kind.CODE):
        return None, 0
    codes, values = column.coded()
    counts = totals(codes + 1, cases, len(values) + 1)[1:]
    least = 1 if np.count_nonzero(counts) <= FEW_VALUES else _LEAST_CASES
    commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
    kept = np.sort(commonest[counts[commonest] >= least])
    # Each case is judged by the others alone, as a new one would be (Good and Turing's estimate).
    bar = max(least, counts[commonest[-1]]) if len(counts) > _MOST_CATEGORIES else least
    n_common = counts[counts > bar].sum()
    checksums = sorted({short_checksum(values[place]) for place in kept.tolist()})
    return tuple(checksums), _rounded((counts.sum() - n_common) / cases.sum())


def _rounded(share: float | Floats) -> float:
    return min(round(float(share), 6), 1.0)
