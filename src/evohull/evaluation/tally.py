"""Sums over batches of rows. Every figure of an evaluation comes from these."""

from collections.abc import Hashable
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats, Ints, totals

CASES, WEIGHT, SQUARES = range(3)


class Cases:
    """What each row of a batch counts for. `parts` number the breakdown's groups from 1."""

    def __init__(
        self,
        n_rows: int,
        counts: Ints | None,
        weights: Floats | None,
        parts: Ints | None,
        groups: Ints | None,
    ) -> None:
        self.n_rows, self.counts, self.parts, self.groups = n_rows, counts, parts, groups
        self.weights = weights if weights is None or counts is None else weights * counts
        self._squares = None if weights is None else weights * self.masses
        self._n_parts = 1 if parts is None else int(parts.max(initial=0)) + 1

    @property
    def masses(self) -> AnyArray:
        """Each row's weight, or else its cases."""
        given = self.counts if self.weights is None else self.weights
        return np.ones(self.n_rows) if given is None else given

    @property
    def are_present(self) -> Flags | bool:
        return self.counts is None or self.counts > 0

    def sums(self, codes: AnyArray, n_codes: int) -> Floats:
        """By part and code: CASES, WEIGHT and SQUARES. Part 0 is all the rows."""
        cases = self.sum_of(self.counts, codes, n_codes)
        if self.weights is None:
            return np.stack([cases] * 3, axis=-1)
        weighted = (self.sum_of(values, codes, n_codes) for values in (self.weights, self._squares))
        return np.stack([cases, *weighted], axis=-1)

    def sum_of(self, values: AnyArray | None, codes: AnyArray, n_codes: int) -> Floats:
        """By part and code. With no `values`, of rows."""
        keys = codes if self.parts is None else self.parts * n_codes + codes
        sums = np.bincount(keys, values, self._n_parts * n_codes).reshape(-1, n_codes)
        return _with_whole(sums.astype(np.float64))

    def count(self, flags: Flags) -> Floats:
        """The cases that are flagged, by part."""
        if self.parts is None and self.counts is None:
            return np.array([float(np.count_nonzero(flags))])
        return self.sum_of(self.counts, flags.view(np.uint8), 2)[:, 1]

    def products(self, codes: AnyArray, n_codes: int) -> Floats:
        """By part, then by case or weight, and by two codes: the sum of each group's product."""
        products = np.zeros((self._n_parts, 2, n_codes, n_codes))
        for units, parts in self._units:
            for basis, values in enumerate((self.counts, self.masses)):
                sums = np.bincount(units * n_codes + codes, values, len(parts) * n_codes)
                by_code = sums.reshape(-1, n_codes).T
                for one, other in combinations_with_replacement(range(n_codes), 2):
                    products[:, basis, one, other] += totals(
                        parts, by_code[one] * by_code[other], self._n_parts
                    )
                    products[:, basis, other, one] = products[:, basis, one, other]
        return products

    @cached_property
    def _units(self) -> list[tuple[Ints, Ints]]:
        """Each row's unit and each unit's part: for whole groups, and for their pieces by part."""
        assert self.groups is not None
        units = [(self.groups, np.zeros(self.groups.max() + 1, dtype=np.int64))]
        if self.parts is not None:
            keys, pieces = np.unique(self.groups * self._n_parts + self.parts, return_inverse=True)
            units.append((pieces, keys % self._n_parts))
        return units


class Tally:
    """Running sums by key. Each is by part first, and grows as more parts are met."""

    def __init__(self) -> None:
        self._sums: dict[Hashable, Floats] = {}

    def add(self, key: Hashable, sums: Floats) -> None:
        known = self._sums.get(key, sums[:0])
        longer, shorter = (sums, known) if len(sums) >= len(known) else (known, sums)
        longer[: len(shorter)] += shorter
        self._sums[key] = longer

    def of(self, key: Hashable, part: int = 0) -> AnyArray:
        return np.asarray(self._sums[key][part])

    def __contains__(self, key: Hashable) -> bool:
        return key in self._sums


def _with_whole(by_part: Floats) -> Floats:
    by_part[0] = by_part.sum(axis=0)
    return by_part
