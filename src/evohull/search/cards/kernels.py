"""The passes over the rows that the search for a card needs.

A term is a row of test numbers, padded with ALWAYS, and holds where all of them do. A row's pattern
has a bit for each of a card's terms, eight to a byte, so that sums over terms are table lookups.
"""

import numpy as np
from numpy.typing import NDArray

from evohull.arrays import Flags, Floats, Ints
from evohull.runtime.compiling import inline, kernel
from evohull.search.cards.tuning import LOG_SHARE
from evohull.search.core.binning import Codes
from evohull.search.core.bitrows import BitRows
from evohull.search.core.catalogue import Tests, sum_passing
from evohull.search.core.vectors import lowest_one

Patterns = NDArray[np.uint8]  # by bit of the layout, then byte
GRADIENT, CURVATURE = range(2)  # a row's two derivatives of the loss, by its log-odds


@inline
def _members(term: Ints, word: int, rows: BitRows) -> np.uint64:
    members = ~np.uint64(0)
    for test in term:
        members &= rows.bits[rows.first_test + test * rows.n_words + word]
    return members


@kernel
def fill_patterns(patterns: Patterns, terms: Ints, rows: BitRows) -> None:
    """`patterns` must start as zeros."""
    for word in range(rows.n_words):
        for place in range(len(terms)):
            members, byte, bit = _members(terms[place], word, rows), place >> 3, 1 << (place & 7)
            while members:
                patterns[np.uint64(64 * word + lowest_one(members)), np.uint64(byte)] |= bit
                members &= members - np.uint64(1)


@kernel
def fill_derivatives(
    derivatives: Floats, patterns: Patterns, log_odds: Floats, masses: Floats
) -> float:
    """Returns the loss. `log_odds` is by byte and its value, and `masses` by class and word.

    The curvature is the expected one, which unlike the observed one is never negative.
    """
    loss = squares = 0.0
    for word in range(masses.shape[1]):
        positive, total = masses[1, word], masses[0, word] + masses[1, word]
        # One logarithm for a word: each factor is between 1 and 2, so the product is safe.
        product = 1.0
        for row in range(64 * word, 64 * word + 64):
            if patterns[row, 0] & 1:  # the intercept's bit, which padding lacks
                z = 0.0
                for byte in range(patterns.shape[1]):
                    z += log_odds[byte, patterns[row, byte]]
                lesser_odds = np.exp(-abs(z))
                likelier = 1 / (1 + lesser_odds)
                chance = likelier if z > 0 else lesser_odds * likelier
                variance = lesser_odds * likelier * likelier
                emphasis = LOG_SHARE + (1 - LOG_SHARE) * 4 * variance
                derivatives[row, GRADIENT] = (total * chance - positive) * emphasis
                derivatives[row, CURVATURE] = total * variance * emphasis
                squares += total * chance * chance + positive * (1 - 2 * chance)
                product *= 1 + lesser_odds
                loss += total * max(z, 0.0) - positive * z
        loss += total * np.log(product)
    return LOG_SHARE * loss + (1 - LOG_SHARE) * 2 * squares


@kernel
def fill_sums(
    gradients: Floats,
    curvatures: Floats,
    terms: Ints,
    patterns: Patterns,
    derivatives: Floats,
    rows: BitRows,
    by_value: Floats,
) -> None:
    """Each term's gradient, and the curvature of the rows that it shares with each pattern bit."""
    for place in range(len(terms)):
        gradient = 0.0
        for byte in range(len(by_value)):
            for value in range(256):
                by_value[byte, value] = 0
        for word in range(rows.n_words):
            members = _members(terms[place], word, rows)
            while members:
                row = np.uint64(64 * word + lowest_one(members))
                members &= members - np.uint64(1)
                gradient += derivatives[row, GRADIENT]
                curvature = derivatives[row, CURVATURE]
                for byte in range(np.uint64(len(by_value))):
                    by_value[byte, patterns[row, byte]] += curvature
        gradients[place] = gradient
        for byte in range(len(by_value)):
            _sum_by_bit(curvatures[place, 8 * byte :], by_value[byte])


@inline
def _sum_by_bit(out: Floats, by_value: Floats) -> None:
    """For each of eight bits, the sum over the values that have it. This halves `by_value`."""
    for bit in range(7, -1, -1):
        half, total = np.uint64(1 << bit), 0.0
        for value in range(half):
            total += by_value[half + value]
            by_value[value] += by_value[half + value]
        out[bit] = total


@kernel
def fill_best_splits(
    best: Ints,
    gains: Floats,
    parent: Ints,
    columns: Ints,
    codes: Codes,
    derivatives: Floats,
    tests: Tests,
    is_usable: Flags,
    rows: BitRows,
    histograms: Floats,
) -> None:
    """For each of `columns`, the test that best parts the rows of `parent`, and its gain.

    `histograms` must start as zeros.
    """
    for word in range(rows.n_words):
        members = _members(parent, word, rows)
        while members:
            row = np.uint64(64 * word + lowest_one(members))
            members &= members - np.uint64(1)
            gradient, curvature = derivatives[row, GRADIENT], derivatives[row, CURVATURE]
            for slot in range(np.uint64(len(columns))):
                code = codes[row, np.uint64(columns[slot])]
                histograms[slot, code, GRADIENT] += gradient
                histograms[slot, code, CURVATURE] += curvature
    for slot in range(len(columns)):
        best[slot], gains[slot] = _best_split(histograms[slot], columns[slot], tests, is_usable)


@inline
def _best_split(up_to: Floats, column: int, tests: Tests, is_usable: Flags) -> tuple[int, float]:
    for code in range(1, len(up_to)):
        up_to[code, GRADIENT] += up_to[code - 1, GRADIENT]
        up_to[code, CURVATURE] += up_to[code - 1, CURVATURE]
    all_gradient, all_curvature = up_to[-1, GRADIENT], up_to[-1, CURVATURE] + 1e-9
    best, most = 0, 0.0
    for pair in range(tests.starts[column], tests.starts[column + 1]):
        share = sum_passing(up_to[:, CURVATURE], tests, pair) / all_curvature
        excess = sum_passing(up_to[:, GRADIENT], tests, pair) - share * all_gradient
        gain = excess**2 / (all_curvature * share * (1 - share) + 1)
        if gain > most and is_usable[pair]:
            best, most = 2 * pair, gain
    return best, most
