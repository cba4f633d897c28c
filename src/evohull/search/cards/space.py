"""The cards that may be made: which terms are allowed, and what each costs beside its fit."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evohull.arrays import Flags, Floats, Ints
from evohull.search.cards.tuning import MOST_TESTS_IN_A_TERM
from evohull.search.core.catalogue import ALWAYS, Catalogue
from evohull.search.core.column_budget import ColumnBudget
from evohull.search.core.packed_rows import PackedRows

TestNumbers = tuple[int, ...]  # of one term


class Penalties(NamedTuple):
    """In units of the loss."""

    ridge: float
    test: float
    pair: float  # besides its tests, as a band is easier to read
    column: float
    reversal: float  # for a column that raises the score in one term and lowers it in another


@dataclass(frozen=True)
class CardSpace:
    """`counted` holds the real rows. Each term must cover at least `least_share` of them."""

    catalogue: Catalogue
    allowed: Flags  # by test: whether it may raise the score
    budget: ColumnBudget
    counted: PackedRows
    least_share: float
    has_pairs: bool = True

    @property
    def columns(self) -> Ints:
        return self.catalogue.columns

    @cached_property
    def is_usable(self) -> Flags:
        """By pair of tests."""
        return (self.allowed[::2] | self.allowed[1::2]) & self.budget.affordable[self.columns[::2]]

    def sizes(self, terms: Ints) -> Ints:
        """How many tests each term counts as."""
        sizes: Ints = self.catalogue.sizes[terms].sum(axis=-1)
        return sizes

    def columns_of(self, terms: Ints) -> set[int]:
        return set(self.columns[terms].ravel().tolist()) - {-1}

    def allows(self, terms: Ints, coefficients: Floats) -> Flags:
        """A term that lowers the score raises it where its tests fail."""
        raising = terms ^ (coefficients < 0)[:, None]
        allows: Flags = (self.allowed[raising] | (terms == ALWAYS)).all(axis=1)
        return allows

    def slopes(self, terms: Ints, coefficients: Floats) -> Ints:
        """By term and test: its column's number plus 1, negative if it lowers the score, or 0."""
        signs = np.where(coefficients < 0, -1, 1)[:, None]
        slopes: Ints = (self.columns[terms] + 1) * self.catalogue.directions[terms] * signs
        return slopes

    def penalty(self, terms: Ints, coefficients: Floats, penalties: Penalties) -> float:
        slopes = set(self.slopes(terms, coefficients).ravel().tolist())
        return (
            penalties.test * float(self.sizes(terms).sum())
            + penalties.pair * int((terms[:, 1] != ALWAYS).sum())
            + penalties.column * len(self.columns_of(terms))
            + penalties.reversal * sum(-slope in slopes for slope in slopes if slope > 0)
        )

    def is_supported(self, term: Ints, others: Ints) -> bool:
        """Whether it differs on enough rows from its own parts, and from `others` of its columns.

        A band of a number is counted without the missing values, which have their own.
        """
        rows, [own] = self.counted.rows, as_terms(term[None])
        tests = rows.bits[rows.first_test :].reshape(-1, rows.n_words)
        related = others[(self.columns[others] == self.columns[term]).all(axis=1)]
        rivals = np.r_[as_rows([(), *combinations(own, len(own) - 1)]), related]
        counted = tests[ALWAYS]
        if len(own) == 1 and self.catalogue.directions[own[0]]:
            counted = tests[self.catalogue.test_of_presence(int(self.columns[own[0]]))]
        differing = np.bitwise_and.reduce(tests[rivals], axis=1) ^ np.bitwise_and.reduce(
            tests[term]
        )
        counts = np.bitwise_count(np.r_[differing, ~differing] & counted)
        return bool((counts @ self.counted.row_shares).min() >= self.least_share)


def as_rows(terms: Iterable[TestNumbers]) -> Ints:
    """Padded with ALWAYS."""
    padded = [term + (ALWAYS,) * (MOST_TESTS_IN_A_TERM - len(term)) for term in terms]
    return np.array(padded, dtype=np.int64).reshape(-1, MOST_TESTS_IN_A_TERM)


def as_terms(rows: Ints) -> list[TestNumbers]:
    return [tuple(test for test in row if test != ALWAYS) for row in rows.tolist()]


def term_of(*tests: int) -> TestNumbers:
    """In one spelling. A lone test's opposite is the same term with the other sign."""
    return (tests[0] & ~1,) if len(tests) == 1 else tuple(sorted(tests))
