"""From the engine's trees to conditions."""

from evohull.arrays import Ints
from evohull.rules.conditions import Condition, at_least, if_else, points_of_at_least
from evohull.search.core import trees
from evohull.search.core.catalogue import Catalogue
from evohull.search.core.trees import AND, IF, NOT, OR


def decode(tree: Ints, catalogue: Catalogue) -> Condition:
    return _decode(tree[: trees.length_of(tree[0])].tolist(), 0, catalogue, False)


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
    points = [trees.points_of(nodes[place]) for place in places]
    k = sum(points) - k + 1 if negated else k
    if max(points) == 1:
        return at_least(k, parts)
    return points_of_at_least(k, zip(parts, points, strict=True))
