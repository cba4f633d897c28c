"""Terms worth trying next: new tests, present terms with one more test, and moved thresholds."""

from collections.abc import Iterator
from random import Random

import numpy as np

from evohull.arrays import Ints
from evohull.search.cards import kernels, tuning
from evohull.search.cards.regression import Regression
from evohull.search.cards.space import CardSpace, TestNumbers, as_rows, term_of
from evohull.search.core.catalogue import ALWAYS, FIRST, LAST
from evohull.search.core.column_budget import COUNT


def proposals(
    fit: Regression, terms: list[TestNumbers], space: CardSpace, random: Random
) -> list[TestNumbers]:
    """`terms` are those of `fit`, without the intercept, and with the newest last."""
    singles = _best_splits((), space.catalogue.tests.columns, tuning.SINGLES, fit, space)
    found = [term_of(test) for test in singles]
    for parent in _parents(terms, singles, random) if space.has_pairs else ():
        columns = _columns_for(parent, fit, space, random)
        for test in _best_splits(parent, columns, tuning.CHILDREN, fit, space):
            found += term_of(*parent, test), term_of(*parent, test ^ 1)
    for term in random.sample(terms, min(tuning.SHIFTED, len(terms))):
        found += _neighbours(term, space, random)
    return found


def _parents(terms: list[TestNumbers], singles: list[int], random: Random) -> list[TestNumbers]:
    """Present terms, their parts and their tests' opposites, and one test that is not in yet."""
    choices: list[TestNumbers] = []
    for term in terms:
        choices += [term] * (len(term) < tuning.MOST_TESTS_IN_A_TERM)
        choices.append((random.choice(term) ^ 1,))
        if len(term) > 1:
            choices.append(tuple(sorted(random.sample(term, len(term) - 1))))
    parents = random.sample(choices, min(tuning.PARENTS - 1, len(choices)))
    return parents + [(random.choice(singles) ^ random.getrandbits(1),) for _ in singles[:1]]


def _columns_for(parent: TestNumbers, fit: Regression, space: CardSpace, random: Random) -> Ints:
    columns = space.columns_of(fit.terms)
    if space.budget.left(columns)[COUNT] > 0:
        draws = fit.objective.packed.column_draws
        is_wide = len(space.catalogue.tests.columns) > tuning.SCANNED_COLUMNS
        columns.update(
            random.choices(draws, k=tuning.SCANNED_COLUMNS) if is_wide else draws.tolist()
        )
    return np.array(sorted(columns - space.columns_of(np.array(parent))), dtype=np.int64)


def _best_splits(
    parent: TestNumbers, columns: Ints, count: int, fit: Regression, space: CardSpace
) -> list[int]:
    """The best test of each of the best `count` columns, within the rows of `parent`."""
    packed, catalogue = fit.objective.packed, space.catalogue
    best, gains = np.empty_like(columns), np.empty(len(columns))
    kernels.fill_best_splits(
        best,
        gains,
        as_rows([parent])[0],
        columns,
        packed.codes_by_bit,
        fit.derivatives,
        catalogue.tests,
        space.is_usable,
        packed.rows,
        np.zeros((len(columns), catalogue.most_bins + 1, 2)),
    )
    return [test for test in best[np.argsort(-gains, kind="stable")[:count]].tolist() if test]


def _neighbours(term: TestNumbers, space: CardSpace, random: Random) -> Iterator[TestNumbers]:
    """The term with one of its tests moved a step or a few to either side, or left out.

    Also a lone test for that column's missing values.
    """
    test = random.choice(term)
    rest = [other for other in term if other != test]
    first, last = space.catalogue.tests.pairs[test >> 1, [FIRST, LAST]].tolist()
    far = random.randint(2, 2 + (last - first) // 8)
    for shift in (-far, -1, 1, far):
        if first <= (test >> 1) + shift <= last:
            yield term_of(*rest, test + 2 * shift)
    if rest:
        yield term_of(*rest)
    if (present := space.catalogue.test_of_presence(int(space.columns[test]))) != ALWAYS:
        yield term_of(present)
