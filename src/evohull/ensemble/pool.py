"""Members that are kept together, and what they share to read a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evohull.arrays import Ints
from evohull.ensemble.decision_tree import Tests, answers_of, nodes_of
from evohull.ensemble.members import Member, NeighboursMember, TreeMember
from evohull.ensemble.neighbours import Classes, Store
from evohull.rules.conditions import Test
from evohull.rules.inputs import Inputs
from evohull.runtime.workers import Workers
from evohull.table.encoding import Encoder, OneHot
from evohull.table.schema import Schema
from evohull.table.table import Table

NO_ENCODER = Encoder(())


@dataclass(frozen=True, eq=False)
class Pool:
    members: list[Member]
    encoder: Encoder  # for all but trees

    @classmethod
    def of(cls, members: list[Member], encoder: Encoder) -> "Pool":
        """It holds nothing that these members do not need."""
        has_only_trees = all(isinstance(member, TreeMember) for member in members)
        return cls(_without_spare_rows(members), NO_ENCODER if has_only_trees else encoder)

    @property
    def store(self) -> Store | None:
        """The training rows that it holds."""
        return next((m.store for m in self.members if isinstance(m, NeighboursMember)), None)

    def inputs(self, schema: Schema) -> Inputs:
        parts = self.encoder.parts
        named = {p.name: frozenset(p.values if isinstance(p, OneHot) else ()) for p in parts}
        encoded = Inputs({name: schema[name] for name in named}, named, schema.order)
        return encoded.joined(Inputs.of(self._numbered[1], schema))

    def answers(self, table: Table, places: Sequence[int], n_jobs: int | None) -> list[Classes]:
        with Workers(n_jobs) as workers:
            blocks = [self._answers(block, places, workers) for _, block in table.blocks()]
        return list(np.hstack(blocks))

    def _answers(self, table: Table, places: Sequence[int], workers: Workers) -> list[Classes]:
        nodes = self._numbered[0]
        ranges = self._tests.on(table) if nodes.keys() & places else None
        features = self.encoder.by_feature(table).T if set(places) - nodes.keys() else None

        def answers(place: int) -> Classes:
            member = self.members[place]
            if isinstance(member, TreeMember):
                assert ranges is not None
                return answers_of(nodes[place], ranges)
            assert features is not None
            return member.classify(features)

        return workers.map(answers, places)

    @cached_property
    def _numbered(self) -> tuple[dict[int, Ints], list[Test]]:
        """Each tree's nodes, and the tests that they number."""
        numbers: dict[Test, int] = {}
        trees = ((n, m.tree) for n, m in enumerate(self.members) if isinstance(m, TreeMember))
        return {place: nodes_of(tree, numbers) for place, tree in trees}, list(numbers)

    @cached_property
    def _tests(self) -> Tests:
        return Tests(self._numbered[1])


def _without_spare_rows(members: list[Member]) -> list[Member]:
    """The same members, sharing a store of just the rows that some member uses."""
    sharing = [member for member in members if isinstance(member, NeighboursMember)]
    if not sharing:
        return members
    used = np.logical_or.reduce([member.subset for member in sharing])
    store = Store(sharing[0].store.features[used], sharing[0].store.classes[used])
    return [
        NeighboursMember(store, member.subset[used], member.k)
        if isinstance(member, NeighboursMember)
        else member
        for member in members
    ]
