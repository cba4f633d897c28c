"""How far the rows given have moved from the training rows. It needs no labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from statistics import NormalDist
from typing import Any

import numpy as np

from evohull.arrays import Flags, Floats
from evohull.evaluation.tally import Cases, Tally
from evohull.menus.score import ScoreBands
from evohull.rules.conditions import Condition
from evohull.rules.evaluate import Evaluator
from evohull.rules.inputs import Inputs
from evohull.rules.profiles import short_checksum, watched_tests
from evohull.rules.text import one_line
from evohull.table.column import Column
from evohull.table.spelling import name_key
from evohull.table.table import Table

NOTABLE_PSI = 0.1  # the credit convention for a shift that is worth a look
_NOTABLE_CHANGE = 0.01
_BY_CHANCE = NormalDist().inv_cdf(1 - 1e-4)  # as many tests are watched, in many groups
_LEAST_SHARE = 1e-4  # as an empty band would make the index infinite
_MOST_REMEMBERED, _MOST_NAMED = 1000, 5  # unseen values


class Drift:
    def __init__(self, inputs: Inputs, conditions: Iterable[Condition], tally: Tally) -> None:
        self._tally, self._columns = tally, list(inputs.fields)
        self._profiles = {name: f.profile for name, f in inputs.fields.items() if f.profile}
        self._tests = [
            test
            for test in watched_tests(conditions)
            if test.column in self._profiles
            and one_line(test) in self._profiles[test.column].passing
        ]
        self._unseen = {name: Counter[Any]() for name in self._profiles}

    def add(self, table: Table, evaluator: Evaluator, cases: Cases) -> None:
        for test in self._tests:
            self._tally.add(test, cases.count(evaluator.holds(test)))
        for name in self._columns:
            self._tally.add(("missing", name), cases.count(table.column(name).is_missing))
        for name, profile in self._profiles.items():
            if profile.common is not None:
                is_unseen = self._note_unseen(table.column(name), set(profile.common), cases)
                self._tally.add(("unseen", name), cases.count(is_unseen))

    def rows(
        self, part: int, n_cases: float, bands: ScoreBands | None, fixed: str | None
    ) -> Iterator[dict[str, Any]]:
        """For the score, each test, and each column's gaps and unseen categories.

        The column `fixed` defines the part, so its tests could only differ.
        """

        def row(kind: str, name: str, column: str, key: Any, before: float) -> dict[str, Any]:
            now, n_before = (
                float(self._tally.of(key, part)) / n_cases,
                self._profiles[column].n_cases,
            )
            shift = _shift([before, 1 - before], n_before, [now, 1 - now], n_cases)
            return _row(kind, name, column, before, now) | shift

        if bands and "bands" in self._tally:
            now = self._tally.of("bands", part) / n_cases
            shift = _shift(bands.shares, bands.n_cases, now, n_cases)
            yield _row("score", "score", None, None, None) | shift
        for test in self._tests:
            profile, text = self._profiles[test.column], one_line(test)
            if name_key(test.column) != name_key(fixed or ""):
                yield row("test", text, test.column, test, profile.passing[text])
        for name, profile in self._profiles.items():
            yield row("missing", name, name, ("missing", name), profile.missing)
            if profile.common is not None:
                yield row("unseen", name, name, ("unseen", name), profile.uncommon)
        for name in (name for name in self._columns if name not in self._profiles):
            share = float(self._tally.of(("missing", name), part)) / n_cases
            unknown = {"psi": None, "beyond_chance": False, "drifted": False}
            yield _row("missing", name, name, None, share) | unknown

    def unseen_values(self) -> dict[str, list[Any]]:
        """The commonest few of each column."""
        return {
            name: sorted(counts, key=lambda value: (-counts[value], value))[:_MOST_NAMED]
            for name, counts in self._unseen.items()
            if counts
        }

    def _note_unseen(self, column: Column, common: set[int], cases: Cases) -> Flags:
        codes, values = column.coded()
        is_unseen = np.array([False, *(short_checksum(value) not in common for value in values)])
        if is_unseen.any():
            counts = is_unseen * np.bincount(codes + 1, cases.counts, len(is_unseen))
            known = self._unseen[column.name]
            known.update({values[i - 1]: counts[i] for i in np.flatnonzero(counts).tolist()})
            self._unseen[column.name] = Counter(dict(known.most_common(_MOST_REMEMBERED)))
        return is_unseen.take(codes + 1)


def _row(
    kind: str, name: str, column: str | None, before: float | None, now: float | None
) -> dict[str, Any]:
    return {"kind": kind, "name": name, "column": column, "training_share": before, "share": now}


def _shift(
    before: Sequence[float], n_before: float, now: Sequence[float] | Floats, n_now: float
) -> dict[str, Any]:
    """The population stability index, and whether the change is beyond chance and notable."""
    shares = np.array([before, now])
    old, new = shares.clip(_LEAST_SHARE)
    psi = float((new - old) @ np.log(new / old))
    # The G-test of two samples, with Wilson and Hilferty's normal approximation.
    counts = shares * [[n_before], [n_now]]
    expected = np.outer([n_before, n_now], counts.sum(axis=0)) / counts.sum()
    is_seen, freedom = counts > 0, max(len(old) - 1, 1)
    statistic = max(2 * counts[is_seen] @ np.log(counts[is_seen] / expected[is_seen]), 0)
    spread = 2 / (9 * freedom)
    z = ((statistic / freedom) ** (1 / 3) - 1 + spread) / sqrt(spread)
    # The index of a rare test stays small, however many times its alerts multiply.
    rarer, commoner = np.sort(shares[:, shares[0].argmin()])
    has_doubled = len(old) == 2 and commoner >= max(2 * rarer, rarer + _NOTABLE_CHANGE)
    is_sure = bool(z > _BY_CHANCE)
    is_notable = bool(psi >= NOTABLE_PSI or has_doubled)
    return {"psi": psi, "beyond_chance": is_sure, "drifted": is_sure and is_notable}
