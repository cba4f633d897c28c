"""Extra trees and boosted trees for two classes, and single trees for any number.

Codes are by column, then row.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from evohull.arrays import Flags, Floats, Ints, Words
from evohull.forests.grower import (
    CHILD,
    COLUMN,
    OUTPUT,
    THRESHOLD,
    Growth,
    Nodes,
    Targets,
    Work,
    grow,
)
from evohull.runtime.compiling import helper, kernel
from evohull.runtime.random import shuffle_in
from evohull.search.core.binning import Codes

_ROW_SHARE = 0.6  # that each boosted tree is grown on
_BLOCK = 16  # rows that go down a tree side by side, so that none waits for another's memory


class Forest(NamedTuple):
    nodes: Nodes  # by tree, then node
    values: Floats
    gains: Floats  # by column

    def scores(self, codes: Codes) -> Floats:
        """The sum of each row's leaves."""
        scores = np.zeros(codes.shape[1])
        _add_leaves(scores, self.nodes, self.values, codes, np.zeros(_BLOCK, dtype=np.uint64))
        return scores


def extra_trees(
    codes: Codes, y: Flags, weights: Floats, n_trees: int, growth: Growth, random: Words
) -> Forest:
    """Its scores are shares of positives."""
    forest, work = _empty(codes, np.arange(len(y)), n_trees, growth, random)
    _grow_all(forest, codes, _of_labels(y, weights), growth, work)
    return forest._replace(values=forest.values / n_trees)


def boosted_trees(
    codes: Codes,
    y: Flags,
    weights: Floats,
    n_trees: int,
    growth: Growth,
    random: Words,
    learning_rate: float,
) -> Forest:
    """Its scores are log-odds, less those of the labels as a whole."""
    forest, work = _empty(codes, np.arange(len(y)), n_trees, growth, random)
    log_odds = np.full(len(y), logit(np.average(y, weights=weights)))
    labels, targets = _of_labels(y, weights), _of_labels(y, weights)
    steps = learning_rate, max(round(_ROW_SHARE * len(y)), 1)
    places = np.zeros(_BLOCK, dtype=np.uint64)
    _boost(forest, codes, labels, steps, growth, work, log_odds, targets, places)
    return forest


def class_tree(
    codes: Codes, targets: Targets, rows: Ints, growth: Growth, random: Words, n_trees: int = 1
) -> tuple[Nodes, Floats]:
    """The last of `n_trees` on just these rows, and each column's gain in them all."""
    forest, work = _empty(codes, rows, n_trees, growth, random, int(targets.outputs.max()) + 1)
    return forest.nodes[-1][: _grow_all(forest, codes, targets, growth, work)], forest.gains


def outputs_of(nodes: Nodes, codes: Codes, rows: Ints) -> Floats:
    """For these rows, by one tree. Only the codes that it needs are copied."""
    own = nodes.copy()
    columns, own[:, COLUMN] = np.unique(nodes[:, COLUMN], return_inverse=True)
    tree = Forest(own[None], nodes[None, :, OUTPUT].astype(np.float64), np.zeros(0))
    return tree.scores(codes[columns[:, None], rows])


def _of_labels(y: Flags, weights: Floats) -> Targets:
    return Targets(weights * y, weights.copy(), np.zeros(len(y), dtype=np.uint8))


def _empty(
    codes: Codes, rows: Ints, n_trees: int, growth: Growth, random: Words, n_outputs: int = 1
) -> tuple[Forest, Work]:
    shape = n_trees, growth.most_nodes(len(rows))
    work = Work.sized(codes, rows, shape[1], n_outputs, random)
    return Forest(np.zeros((*shape, 4), dtype=np.int32), np.zeros(shape), work.gains), work


@kernel
def _grow_all(forest: Forest, codes: Codes, targets: Targets, growth: Growth, work: Work) -> int:
    """Returns the size of the last tree."""
    size, n_rows = 0, len(work.rows)
    for tree in range(len(forest.nodes)):
        size = grow(forest.nodes[tree], forest.values[tree], codes, targets, n_rows, growth, work)
    return size


@kernel
def _boost(
    forest: Forest,
    codes: Codes,
    labels: Targets,
    steps: tuple[float, int],
    growth: Growth,
    work: Work,
    log_odds: Floats,
    targets: Targets,
    places: Words,
) -> None:
    """`steps` has the learning rate, and the rows for each tree."""
    learning_rate, n_rows = steps
    for tree in range(len(forest.nodes)):
        for place in range(n_rows):
            row = shuffle_in(work.rows, place, work.random)
            chance = 1 / (1 + np.exp(-log_odds[row]))
            targets.gradients[row] = labels.gradients[row] - labels.curvatures[row] * chance
            targets.curvatures[row] = labels.curvatures[row] * chance * (1 - chance)
        nodes, values = forest.nodes[tree], forest.values[tree]
        grow(nodes, values, codes, targets, n_rows, growth, work)
        for node in range(len(values)):
            values[node] *= learning_rate
        _add_tree(log_odds, nodes, values, codes, places)


@kernel
def _add_leaves(scores: Floats, nodes: Nodes, values: Floats, codes: Codes, places: Words) -> None:
    for tree in range(len(nodes)):
        _add_tree(scores, nodes[tree], values[tree], codes, places)


@helper
def _add_tree(scores: Floats, nodes: Nodes, values: Floats, codes: Codes, places: Words) -> None:
    for start in range(0, len(scores), _BLOCK):
        count, has_moved = np.uint64(min(_BLOCK, len(scores) - start)), True
        for slot in range(count):
            places[slot] = 0
        while has_moved:
            has_moved = False
            for slot in range(count):
                node = nodes[places[slot]]
                code = codes[np.uint64(node[COLUMN]), np.uint64(start) + slot]
                child = np.uint64(node[CHILD] + (code >= node[THRESHOLD]))
                has_moved |= child != places[slot]
                places[slot] = child
        for slot in range(count):
            scores[np.uint64(start) + slot] += values[places[slot]]
