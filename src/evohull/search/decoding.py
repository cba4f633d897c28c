"""From the engine's trees to conditions."""

import numpy as np

from evohull.arrays import Flags, Floats, Ints
from evohull.roc.rates import Outcomes, Source, points_of
from evohull.rules.conditions import Condition, at_least, if_else
from evohull.rules.evaluate import measure
from evohull.search import trees
from evohull.search.binning import Bins
from evohull.search.catalogue import Catalogue
from evohull.search.lesson import Lesson
from evohull.search.trees import AND, IF, NOT, OR
from evohull.table.column import Column
from evohull.table.table import Table


def decode(tree: Ints, catalogue: Catalogue) -> Condition:
    return _decode(tree[: trees.length_of(tree[0])].tolist(), 0, catalogue, False)


def rates_on(forest: Ints, catalogue: Catalogue, table: Table, is_positive: Flags) -> Floats:
    """The FPR and TPR on new rows of each tree's condition."""
    codes = np.array(
        [b.codes_of(table.column(b.column.name, b.column.kind)) for b in catalogue.bins]
    )
    weights = np.ones(table.n_rows)
    # The engine's tests come in exact opposites. A condition's do not where the new rows have a
    # gap, or a number between the few that were seen, and the training rows had none.
    if not all(map(_is_familiar, catalogue.bins, map(table.column, table.names))):
        conditions = [decode(tree, catalogue) for tree in forest]
        return points_of(
            measure(conditions, table, Outcomes(is_positive, weights, Source.HELD_OUT))
        )
    return Lesson(catalogue, codes, is_positive.astype(float), weights).rates(forest)


def _is_familiar(bins: Bins, column: Column) -> bool:
    is_missing = np.isnan(column.cells)
    if bins.column.kind.is_ordered and len(bins.values):
        return bool((np.isin(column.cells, bins.values) | is_missing & bins.has_missing).all())
    return bins.has_missing or not is_missing.any()


def _decode(nodes: list[int], at: int, catalogue: Catalogue, negated: bool) -> Condition:
    """NOT is carried down to the tests, each of which has an opposite in the catalogue."""
    node = nodes[at]
    op, arity = trees.op_of(node), trees.arity_of(node)
    if arity == 0:
        return catalogue.condition(trees.argument_of(node) ^ negated)
    if op == NOT:
        return _decode(nodes, at + 1, catalogue, not negated)
    places = [at + 1]
    for _ in range(arity - 1):
        places.append(places[-1] + trees.length_of(nodes[places[-1]]))
    if op == IF:
        then, otherwise = (_decode(nodes, place, catalogue, negated) for place in places[1:])
        # Asking the opposite question spares `if_else` a negation that would mention missing.
        if then is False or otherwise is True:
            return if_else(_decode(nodes, at + 1, catalogue, True), otherwise, then)
        return if_else(_decode(nodes, at + 1, catalogue, False), then, otherwise)
    k = 2 if op == AND else 1 if op == OR else trees.argument_of(node)
    parts = [_decode(nodes, place, catalogue, negated) for place in places]
    return at_least(arity - k + 1 if negated else k, parts)
