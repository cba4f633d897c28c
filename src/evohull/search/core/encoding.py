"""From a written condition to the nearest tree that the engine can hold."""

from typing import assert_never

import numpy as np

from evohull.arrays import Ints
from evohull.rules.conditions import (
    Among,
    AtLeast,
    Compare,
    Condition,
    If,
    Lottery,
    Missing,
    Points,
    Test,
    parts_of,
)
from evohull.rules.evaluate import Evaluator
from evohull.search.core import trees
from evohull.search.core.binning import Codes
from evohull.search.core.catalogue import Catalogue
from evohull.search.core.trees import IF, TEST, VOTE
from evohull.table.table import Table


def encode(condition: Condition, catalogue: Catalogue, table: Table, codes: Codes) -> Ints:
    """Each test becomes the catalogue's test of that column that agrees with it on most rows."""
    evaluator = Evaluator(table)

    def nearest(test: Test) -> int:
        column = table.names.index(test.column)
        passing = catalogue.bins_passing(column)
        agreement = passing @ np.bincount(
            codes[column], evaluator.holds(test) - 0.5, passing.shape[1]
        )
        return int(2 * catalogue.tests.starts[column] + agreement.argmax()) if len(passing) else 0

    def nodes(part: Condition) -> list[int]:
        match part:
            case bool():
                head = trees.make(TEST, 0, int(part))
            case AtLeast(k, parts):
                head = trees.make(VOTE, len(parts), k)
            case Points():
                return vote(part.without_negatives())
            case If():
                head = trees.make(IF, 3, 0)
            case Compare() | Among() | Missing() | Lottery():
                head = trees.make(TEST, 0, nearest(part))
            case _:
                assert_never(part)
        return [head, *(node for child in parts_of(part) for node in nodes(child))]

    def vote(given: Points) -> list[int]:
        """Large points are scaled down, and the vote needs the same share of them."""
        unit = max(max(given.points) / trees.MAX_POINTS, given.k / trees.MAX_ARITY, 1)
        points = [max(round(each / unit), 1) for each in given.points]
        k = min(-(-given.k * sum(points) // sum(given.points)), trees.MAX_ARITY)
        written = [trees.make(VOTE, len(points), k)]
        for (head, *rest), each in zip(map(nodes, given.parts), points, strict=True):
            written += trees.with_points(head, each), *rest
        return written

    tree = np.array(nodes(condition))
    trees.settle(tree, len(tree))
    return tree
