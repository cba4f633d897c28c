"""A tree whose splits are tests of the rule language, so that it prints and exports as rules do."""

from collections.abc import Iterator, Sequence
from math import inf, nextafter
from typing import NamedTuple, TypeAlias

import numpy as np

from evohull.arrays import Floats, Ints, Words
from evohull.ensemble.neighbours import Classes
from evohull.rules.conditions import Among, Compare, Missing, Test
from evohull.runtime.compiling import kernel
from evohull.table.column import ordered_cell
from evohull.table.table import Table

MAX_DEPTH = 24
# A node. A row goes to CHILD, or to the node after it if it passes TEST. A leaf is its own child,
# and has the last test, which no row passes.
TEST, CHILD, ANSWER = range(3)
_BLOCK = 16  # rows that go down a tree side by side, so that none waits for another's memory


class Split(NamedTuple):
    test: Test
    then: "Tree"
    otherwise: "Tree"


Tree: TypeAlias = Split | int  # a leaf is its class's number


class Ranges(NamedTuple):
    """Tests as ranges of one table's cells. A gap is in none of them."""

    cells: Floats  # by column, then row
    columns: Ints  # by test
    ends: Floats  # by test: the lowest and the highest cell that pass


class Tests:
    """Those of some trees. Only a category's cell differs from one table to the next."""

    def __init__(self, tests: Sequence[Test]) -> None:
        self._names = list(dict.fromkeys(test.column for test in tests))
        places = {name: place for place, name in enumerate(self._names)}
        self._columns = np.array([*(places[test.column] for test in tests), 0])
        self._ends = np.array([*map(_ends, tests), (inf, -inf)])
        self._categories = [(n, test) for n, test in enumerate(tests) if isinstance(test, Among)]

    def on(self, table: Table) -> Ranges:
        columns, ends = {name: table.column(name) for name in self._names}, self._ends.copy()
        for place, test in self._categories:
            ends[place] = columns[test.column].cell_of(test.values[0])
        cells = [column.cells for column in columns.values()] or [np.zeros(table.n_rows)]
        return Ranges(np.array(cells), self._columns, ends)


def is_usable(test: object) -> bool:
    """Whether a tree can ask it."""
    match test:
        case Compare(operator="<" | ">=", or_missing=False):
            return True
        case Among(values=(_,), negated=False, or_missing=False):
            return True
    return isinstance(test, Missing) and test.negated


def answers_of(nodes: Ints, ranges: Ranges) -> Classes:
    answers = np.empty(ranges.cells.shape[1], dtype=np.int16)
    _walk(answers, nodes, ranges, np.zeros(_BLOCK, dtype=np.uint64))
    return answers


def tree_of(nodes: Ints, tests: Sequence[Test]) -> Tree:
    """Without the splits whose two sides answer alike."""
    listed = nodes.tolist()

    def at(place: int) -> Tree:
        test, child, answer = listed[place]
        if child == place:
            return int(answer)
        then, otherwise = at(child + 1), at(child)
        return then if then == otherwise else Split(tests[test], then, otherwise)

    return at(0)


def nodes_of(tree: Tree, numbers: dict[Test, int]) -> Ints:
    """`numbers` are the tests' places, and gain any that are new."""
    waiting, nodes = [tree], []
    for place, own in enumerate(waiting):
        if isinstance(own, Split):
            nodes.append((numbers.setdefault(own.test, len(numbers)), len(waiting), 0))
            waiting += own.otherwise, own.then
        else:
            nodes.append((-1, place, own))
    return np.array(nodes, dtype=np.int64)


def tests_of(tree: Tree) -> Iterator[Test]:
    waiting = [tree]
    while waiting:
        if isinstance(own := waiting.pop(), Split):
            yield own.test
            waiting += own.otherwise, own.then


def _ends(test: Test) -> tuple[float, float]:
    if not isinstance(test, Compare):
        return -inf, inf
    cut = ordered_cell(test.threshold)
    return (cut, inf) if test.operator == ">=" else (-inf, nextafter(cut, -inf))


@kernel
def _walk(out: Classes, nodes: Ints, ranges: Ranges, places: Words) -> None:
    for start in range(0, len(out), _BLOCK):
        count, has_moved = np.uint64(min(_BLOCK, len(out) - start)), True
        for slot in range(count):
            places[slot] = 0
        while has_moved:
            has_moved = False
            for slot in range(count):
                node = nodes[places[slot]]
                cells = ranges.cells[np.uint64(ranges.columns[node[TEST]])]
                cell = cells[np.uint64(start) + slot]
                ends = ranges.ends[node[TEST]]
                child = np.uint64(node[CHILD] + ((ends[0] <= cell) & (cell <= ends[1])))
                has_moved |= child != places[slot]
                places[slot] = child
        for slot in range(count):
            out[np.uint64(start) + slot] = nodes[places[slot], ANSWER]
