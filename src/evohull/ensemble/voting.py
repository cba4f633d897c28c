"""What a MOGAEC fit leaves behind: members, and the best vote of each size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np

from evohull.arrays import AnyArray, Floats, Ints, TableLike, totals
from evohull.ensemble.level_two import FrontPoint, vote
from evohull.ensemble.members import Member, without_spare_rows
from evohull.ensemble.neighbours import Classes
from evohull.errors import EvohullError, option
from evohull.labelled.labels import Label, find_label
from evohull.labelled.origin import Origin
from evohull.labelled.rows import LabelledRows
from evohull.plain_text import aligned
from evohull.roc.choice import Choice
from evohull.rules.inputs import Inputs
from evohull.runtime.workers import Workers
from evohull.table.encoding import Encoder, OneHot
from evohull.table.schema import Schema

SAME_ACCURACY = 0.005


class HeldOut(NamedTuple):
    accuracies: list[float]  # of each ensemble on the front
    recalls: dict[str, float]  # by label, of the last of them


@dataclass(frozen=True, eq=False, kw_only=True)
class Ensemble:
    classes: list[Label]
    schema: Schema
    encoder: Encoder
    pool: list[Member]  # the members of any ensemble on the front
    front: list[FrontPoint]  # the last one votes
    origin: Origin | None = None
    held_out: HeldOut | None = None

    @cached_property
    def inputs(self) -> Inputs:
        parts = self.encoder.parts
        named = {p.name: frozenset(p.values if isinstance(p, OneHot) else ()) for p in parts}
        return Inputs({name: self.schema[name] for name in named}, named, self.schema.order)

    @property
    def heading(self) -> str:
        return heading_of(self.front[-1].size, len(self.classes))

    @property
    def score_inputs(self) -> Inputs:
        return self.inputs

    @property
    def calibration_inputs(self) -> NoReturn:
        raise _only_for_rules("Calibration")

    def answers(
        self, X: TableLike, places: Sequence[int], n_jobs: int | None = None
    ) -> list[Classes]:
        """The class numbers that each of these members gives."""
        features = self.encoder.encode(self.inputs.read(X))
        with Workers(n_jobs) as workers:
            return workers.map(lambda place: self.pool[place].predict(features), places)

    def shares(self, X: TableLike) -> Floats:
        return vote(self.answers(X, self.front[-1].members), len(self.classes))

    def predict(self, X: TableLike) -> AnyArray:
        labels: AnyArray = np.array(self.classes)[self.shares(X).argmax(axis=1)]
        return labels

    def scores(self, X: TableLike) -> Floats:
        """The winning class's share of the votes, without the small amounts that break ties."""
        winning: Floats = self.shares(X).max(axis=1).round(3)
        return winning

    def votes_by_size(self, X: TableLike) -> dict[int, Ints]:
        return votes_by_size(self.front, self.answers(X, range(len(self.pool))), len(self.classes))

    def narrowed(self, choice: Choice) -> "Ensemble":
        choice.refuse(choice.asked - {"max_members"}, "an ensemble")
        if choice.max_members is None or choice.max_members >= self.front[-1].size:
            return self
        front, pool = front_within(self.front, self.pool, choice.max_members)
        held_out = self.held_out and HeldOut(self.held_out.accuracies[: len(front)], {})
        return replace(self, front=front, pool=without_spare_rows(pool), held_out=held_out)

    select = decision = narrowed

    def tested_on(self, rows: LabelledRows) -> "Ensemble":
        if rows.is_weighted or rows.counts is not None:
            raise _only_for_rules("A weight or a count")
        known = [find_label(label, self.classes) for label in rows.labels.classes.tolist()]
        truth = np.array(list(map(self.classes.index, known)))[rows.labels.codes]
        accuracies = []
        for votes in self.votes_by_size(rows.table).values():
            is_right = votes == truth
            accuracies.append(float(is_right.mean()))
        recalls = totals(rows.labels.codes, is_right) / np.bincount(rows.labels.codes)
        by_label = dict(zip(map(str, known), recalls.tolist(), strict=True))
        return replace(self, held_out=HeldOut(accuracies, by_label))

    def summary(self, held_out_first: bool = False) -> dict[str, Any]:
        front = [{"members": p.size, "selection_accuracy": p.accuracy} for p in self.front]
        members = [repr(self.pool[place]) for place in self.front[-1].members]
        summary: dict[str, Any] = {"classes": self.classes, "members": members, "front": front}
        if self.held_out:
            for point, accuracy in zip(front, self.held_out.accuracies, strict=True):
                point["held_out_accuracy"] = accuracy
            summary |= {"held_out_accuracy": accuracy, "held_out_recall": self.held_out.recalls}
        return summary

    def describe(self, in_full: bool = True) -> str:
        titles = ["members", "accuracy, rows that selected it", "accuracy, held-out rows"]
        points = map(dict.values, self.summary()["front"])
        rows = [[size, *(f"{share:.1%}" for share in shares)] for size, *shares in points]
        parts = [
            self.heading,
            aligned([titles[: len(rows[0])], *rows]),
        ]
        if self.held_out and self.held_out.recalls:
            by_class = [[label, f"{recall:.1%}"] for label, recall in self.held_out.recalls.items()]
            parts.append(aligned([["class", "recall, held-out rows"], *by_class], n_left=1))
        return "\n\n".join(parts)

    def calibrated(self, rows: LabelledRows) -> NoReturn:
        raise _only_for_rules("Calibration")

    def explain(self, X: TableLike) -> NoReturn:
        raise _only_for_rules("An explanation")

    def exportable(self, choice: Choice) -> NoReturn:
        raise _only_for_rules("Export")

    def __str__(self) -> str:
        return self.describe()


def suggested_size(front: list[FrontPoint]) -> int:
    best = max(point.accuracy for point in front)
    return next(point.size for point in front if point.accuracy >= best - SAME_ACCURACY)


def heading_of(n_members: int, n_classes: int) -> str:
    return f"An ensemble of {n_members} member{'s' * (n_members > 1)} for {n_classes} classes."


def votes_by_size(
    front: list[FrontPoint], answers: list[Classes], n_classes: int
) -> dict[int, Ints]:
    """The class numbers that each ensemble on the front gives, from its pool's `answers`."""
    ballots = {point.size: [answers[place] for place in point.members] for point in front}
    return {size: vote(own, n_classes).argmax(axis=1) for size, own in ballots.items()}


def front_within(
    front: list[FrontPoint], members: Any, max_members: int
) -> tuple[list[FrontPoint], list[Any]]:
    """The ensembles of up to that size, renumbered over just the members that they use."""
    if max_members < 1:
        raise EvohullError(f"{option('max_members')} must be 1 or more, not {max_members}.")
    front = [point for point in front if point.size <= max_members]
    used = sorted({place for point in front for place in point.members})
    renumbered = [point._replace(members=tuple(map(used.index, point.members))) for point in front]
    return renumbered, [members[place] for place in used]


def _only_for_rules(what: str) -> EvohullError:
    return EvohullError(f"{what} applies to rules. This model is an ensemble, and has no rule.")
