"""The vote of some trees as text, SQL and Python, in the rule language's own tests."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

from evohull.ensemble.decision_tree import Split, Tree, tests_of
from evohull.labelled.labels import Label
from evohull.policies.text import policy_text
from evohull.rules.conditions import Test, all_of, any_of, opposite
from evohull.rules.export import python
from evohull.rules.inputs import Inputs
from evohull.rules.simplify import simplify
from evohull.table.schema import Schema

if TYPE_CHECKING:
    from evohull.rules.export.sql import SqlWriter

Branches = tuple[list[tuple[Test, "Branches | int"]], int]  # the first that holds, or else a class


@dataclass(frozen=True, eq=False)
class TreeVote:
    trees: list[Tree]  # best first, as a tie goes to the best
    classes: Sequence[Label]
    schema: Schema

    @cached_property
    def inputs(self) -> Inputs:
        return self._inputs_of(self.trees)

    @property
    def heading(self) -> str:
        if len(self.trees) == 1:
            return "One tree."
        return f"The vote of {len(self.trees)} trees. A tie goes to the side with the earliest."

    def summary(self) -> dict[str, Any]:
        return {"trees": list(map(self._text, self.trees))}

    def to_sql(self, dialect: str = "duckdb", table: str | None = None, **options: Any) -> str:
        """Always a whole query, as each tree's answer is used many times."""
        from evohull.rules.export.query import SqlExport  # SQLGlot is slow to load
        from evohull.rules.export.sql_values import literal

        export = SqlExport(self.inputs, dialect, table or "data", **options)
        trees = {
            export.free_name(f"tree_{n}"): _case(_branches(tree)[0], export.writer)
            for n, tree in enumerate(self.trees, 1)
        }
        support = {
            export.free_name(f"support_{number}"): _support(number, list(trees))
            for number in range(len(self.classes))
        }
        names, labels = list(support), [literal(label, export.dialect) for label in self.classes]
        leads = (
            " AND ".join(f"{own} >= {n}" for n in names[at + 1 :]) for at, own in enumerate(names)
        )
        whens = [
            f"WHEN {lead} THEN {label}" for lead, label in zip(leads, labels[:-1], strict=False)
        ]
        winner = "\n  ".join(["CASE", *whens, f"ELSE {labels[-1]}"]) + "\nEND"
        name = export.free_name("prediction")
        numbers = ", ".join(f"{number} is {label}" for number, label in enumerate(self.classes))
        about = (
            f"{name} is the class with the most support. Each tree gives a number: {numbers}.\n"
            "Support is 1000 for each vote, and a little more for an earlier tree, to settle a tie."
        )
        steps = {"answered": trees, "counted": support}
        return export.query(steps, {name: winner}, about, keeps_steps=True)

    def to_python(self, name: str = "predict") -> str:
        variables, statements = python.variables_of(self.inputs), ["votes = []"]
        for tree in self.trees:
            statements += self._statements(_branches(tree)[0], variables)
        statements.append("return max(votes, key=votes.count)  # of equals, the first")
        return python.module(name, "label", self.inputs, statements)

    def _statements(self, node: Branches | int, variables: Mapping[str, str]) -> Iterator[str]:
        if isinstance(node, int):
            yield f"votes.append({self.classes[node]!r})"
            return
        heads = [f"if {python.expression(test, variables)[1:-1]}:" for test, _ in node[0]]
        heads = [heads[0], *(f"el{head}" for head in heads[1:]), "else:"]
        for head, then in zip(heads, [*(then for _, then in node[0]), node[1]], strict=True):
            yield head
            yield from (python.STEP + line for line in self._statements(then, variables))

    def _inputs_of(self, trees: list[Tree]) -> Inputs:
        return Inputs.of(dict.fromkeys(t for tree in trees for t in tests_of(tree)), self.schema)

    def _text(self, tree: Tree) -> str:
        """As a policy, with a tier for each run of leaves of one class."""
        conditions, labels = [], []
        for number, run in groupby(_leaves(_branches(tree)[0]), key=lambda leaf: leaf[1]):
            conditions.append(simplify(any_of(*(all_of(*path) for path, _ in run))))
            labels.append(self.classes[number])
        if len(labels) == 1:
            return policy_text([True], labels * 2, self._inputs_of([]))
        return policy_text(conditions[:-1], labels, Inputs.of(conditions, self.schema))

    def __str__(self) -> str:
        texts = list(map(self._text, self.trees))
        titled = (f"Tree {number}:\n{text}" for number, text in enumerate(texts, 1))
        return texts[0] if len(texts) == 1 else "\n\n".join([self.heading, *titled])


def _branches(tree: Tree) -> tuple[Branches | int, int]:
    """It also gives the depth of nesting, which is kept to the logarithm of the leaves.

    That takes the deeper side of each split as the ELSE. SQL Server allows ten levels.
    """
    if not isinstance(tree, Split):
        return tree, 0
    sides = (*_branches(tree.then), tree.test), (*_branches(tree.otherwise), opposite(tree.test))
    (inner, inner_depth, test), (rest, depth, _) = sorted(sides, key=lambda side: side[1])
    later, last = ([], rest) if isinstance(rest, int) else rest
    return ([(test, inner), *later], last), max(depth, inner_depth + 1)


def _leaves(node: Branches | int) -> Iterator[tuple[list[Test], int]]:
    """Each leaf, with the tests that set it apart from those after it."""
    if isinstance(node, int):
        yield [], node
        return
    for test, then in node[0]:
        yield from (([test, *path], number) for path, number in _leaves(then))
    yield [], node[1]


def _case(node: Branches | int, writer: "SqlWriter", indent: str = "") -> str:
    if isinstance(node, int):
        return str(node)
    inner = indent + "  "
    whens = (f"WHEN {writer.write(t, '')} THEN {_case(then, writer, inner)}" for t, then in node[0])
    return f"\n{inner}".join(["CASE", *whens, f"ELSE {node[1]}"]) + f"\n{indent}END"


def _support(number: int, trees: list[str]) -> str:
    votes = "\n  + ".join(f"CASE WHEN {tree} = {number} THEN 1 ELSE 0 END" for tree in trees)
    ranks = " ".join(f"WHEN {tree} THEN {len(trees) - at}" for at, tree in enumerate(trees))
    return f"1000 * (\n  {votes}\n) + CASE {number} {ranks} ELSE 0 END"
