"""Rows arranged in 64-bit words, so that all the rows of a word weigh the same.

A rule's false and true positives are then sums of a word's count of ones times that word's two
weights. Class labels, row weights, merged copies and a teacher's probabilities all cost the same.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evohull.arrays import Flags, Floats, Ints, totals
from evohull.search.core.vectors import BLOCK

PADDING = -1
_SIGNIFICANT_BITS = 4
_FULL_SCALE = 2**30
_FEW_BITS = 2**13  # a row of bits this short costs next to nothing


class Layout(NamedTuple):
    rows: Ints  # the row behind each bit, or PADDING
    weights: NDArray[np.uint32]  # of each word's rows: as negatives, and as positives

    @classmethod
    def of_labels(cls, is_positive: Flags, weights: Floats, twins: Ints | None = None) -> "Layout":
        """A row appears once for each binary digit of its weight.

        Unless they `are_counted_exactly`, weights are rounded to four binary digits, within 6%.
        `twins` gives for each row the one that takes its weight, which must then be whole.
        """
        whole = _whole_numbers(weights, is_positive)
        if twins is not None:
            whole = totals(twins, whole, len(whole)).astype(np.int64)
        groups = [
            (
                np.flatnonzero((whole >> digit & 1).astype(bool) & (is_positive == label)),
                label,
                digit,
            )
            for label in (0, 1)
            for digit in range(int(whole.max()).bit_length())
        ]
        rows = _padded([members for members, _, _ in groups])
        word_weights = np.zeros((2, len(rows) // 64), dtype=np.uint32)
        start = 0
        for members, label, digit in groups:
            stop = start + -(-len(members) // 64)
            word_weights[label, start:stop] = 1 << digit
            start = stop
        return cls(rows, word_weights)

    @classmethod
    def of_chances(cls, chances: Floats, weights: Floats) -> "Layout":
        """Rows of like weight and chance of being positive share a word, and take its mean."""
        grades = np.round(2 * np.log2(weights / weights.max()))
        order = np.lexsort((chances, grades))
        rows = _padded(np.split(order, np.flatnonzero(np.diff(grades[order])) + 1))
        is_row = (rows != PADDING).reshape(-1, 64)
        masses = np.stack([weights * (1 - chances), weights * chances])[:, rows].reshape(2, -1, 64)
        means = (masses * is_row).sum(axis=2) / np.maximum(is_row.sum(axis=1), 1)
        scale = _FULL_SCALE / np.maximum(means.max(axis=1, keepdims=True), 1e-200)
        return cls(rows, np.ceil(means * scale / 64).astype(np.uint32, order="C"))

    @property
    def totals(self) -> tuple[float, float]:
        """The weight of all the negatives, and of all the positives."""
        negatives, positives = self.weights @ (self.rows != PADDING).reshape(-1, 64).sum(axis=1)
        return float(max(negatives, 1)), float(max(positives, 1))


def are_counted_exactly(weights: Floats) -> bool:
    """Whole numbers are, unless their binary digits would make the rows many times longer."""
    if weights.max() > _FULL_SCALE or (weights % 1).any():
        return False
    n_digits = int(np.bitwise_count(weights.astype(np.int64)).sum())
    return n_digits <= max(_SIGNIFICANT_BITS * len(weights) // 2, _FEW_BITS)


def _whole_numbers(weights: Floats, is_positive: Flags) -> Ints:
    if are_counted_exactly(weights):
        return weights.astype(np.int64)
    # Only rates matter, so each class may have a scale of its own.
    heaviest = [weights[is_positive == label].max(initial=0) for label in (False, True)]
    fractions, exponents = np.frexp(weights / np.where(is_positive, heaviest[1], heaviest[0]))
    digits = np.round(fractions * 2**_SIGNIFICANT_BITS)
    return np.asarray(np.ldexp(digits, exponents + 24 - _SIGNIFICANT_BITS).clip(1), dtype=np.int64)


def _padded(groups: list[Ints]) -> Ints:
    """Each group filled to whole words, and all of them to whole blocks."""
    parts = [part for group in groups for part in (group, np.full(-len(group) % 64, PADDING))]
    parts.append(np.full(-sum(map(len, parts)) % (64 * BLOCK), PADDING))
    return np.concatenate(parts)
