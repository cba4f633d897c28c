"""How the rules of a list overlap, and which of them the others make needless."""

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats, totals
from evohull.evaluation.tally import Cases

FLAGGED, CAUGHT, FLAGGED_WEIGHT, CAUGHT_WEIGHT = range(4)  # the sums that are kept
_BLOCK = 4096  # patterns that are unpacked at once


class Redundancy:
    """Rows count only by their pattern: which of the rules flag them.

    A rule is needed for any positive that only it flags; or with no positives to go by, any row.
    """

    def __init__(self, n_rules: int, has_positives: bool) -> None:
        self.has_positives = has_positives
        self._n_rules, self._needed_for = n_rules, CAUGHT if has_positives else FLAGGED
        self.both, self.only = np.zeros((4, n_rules, n_rules)), np.zeros((4, n_rules))
        self._patterns = np.zeros((0, -(-n_rules // 8)), dtype=np.uint8)
        self._sums = np.zeros((0, 4))

    def add(self, flags: list[Flags], is_positive: Flags, cases: Cases) -> None:
        rows = np.flatnonzero(np.logical_or.reduce(flags))
        counts = np.ones(len(rows)) if cases.counts is None else cases.counts[rows]
        weights, is_positive = cases.masses[rows], is_positive[rows]
        patterns, sums = _merged(
            np.packbits([own[rows] for own in flags], axis=0).T,
            np.c_[counts, counts * is_positive, weights, weights * is_positive],
        )
        for start in range(0, len(patterns), _BLOCK):
            members, own = (
                self._unpacked(patterns[start : start + _BLOCK]),
                sums[start : start + _BLOCK],
            )
            self.both += [members.T * each @ members for each in own.T]
            self.only += own.T * (members.sum(axis=1) == 1) @ members
        # A row that a needed rule flags stays flagged whatever is retired, so it can be forgotten.
        needed = np.packbits(self.only[self._needed_for] > 0)
        patterns, sums = np.r_[self._patterns, patterns], np.r_[self._sums, sums]
        is_open = ~(patterns & needed).any(axis=1)
        self._patterns, self._sums = _merged(patterns[is_open], sums[is_open])

    def retirable(self) -> tuple[list[int], float]:
        """Rules that can all go with nothing lost, and the cases that would then not be flagged.

        Those that raise the most alarms on their own go first, and then those that flag least.
        """
        n_flagging = np.bitwise_count(self._patterns).sum(axis=1, dtype=np.int64)
        matters, retired = self._sums[:, self._needed_for] > 0, []
        order = np.lexsort(
            (-np.arange(self._n_rules), self.both[FLAGGED].diagonal(), -self.only[FLAGGED])
        )
        for rule in order[self.only[self._needed_for, order] == 0].tolist():
            flags = self._patterns[:, rule // 8] >> (7 - rule % 8) & 1
            if not (matters & (flags == 1) & (n_flagging == 1)).any():
                n_flagging -= flags
                retired.append(rule)
        return sorted(retired), float(self._sums[n_flagging == 0, FLAGGED].sum())

    def _unpacked(self, patterns: AnyArray) -> Floats:
        return np.unpackbits(patterns, axis=1, count=self._n_rules).astype(np.float64)


def _merged(patterns: AnyArray, sums: Floats) -> tuple[AnyArray, Floats]:
    """Each pattern once."""
    width = -(-patterns.shape[1] // 8) * 8
    padded = np.ascontiguousarray(np.pad(patterns, [(0, 0), (0, width - patterns.shape[1])]))
    keys = padded.view(np.uint64 if width == 8 else f"V{width}").ravel()
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return patterns[first], np.column_stack([totals(places, each, len(first)) for each in sums.T])
