"""What a MOGAEC fit leaves behind: members, and the best vote of each size."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any, NamedTuple, NoReturn

import numpy as np

from evohull.arrays import AnyArray, Floats, Ints, TableLike, totals
from evohull.ensemble.ballots import Truth, vote
from evohull.ensemble.level_two import FrontPoint
from evohull.ensemble.members import Member, TreeMember
from evohull.ensemble.neighbours import Classes
from evohull.ensemble.pool import Pool
from evohull.ensemble.tree_vote import TreeVote
from evohull.errors import EvohullError, option
from evohull.labelled.labels import Label, find_label
from evohull.labelled.origin import Origin
from evohull.labelled.rows import LabelledRows
from evohull.plain_text import aligned
from evohull.roc.choice import Choice
from evohull.rules.inputs import Inputs
from evohull.table.schema import Schema

SAME_ACCURACY = 0.005
SELECTING, BY_WEIGHT = "rows that selected it", ", by weight"
_PRINTED_LEAVES = 40  # of trees that are shown unasked


class HeldOut(NamedTuple):
    accuracies: list[float]  # of each ensemble on the front
    recalls: dict[str, float]  # by label, of the last of them
    is_weighted: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Ensemble:
    classes: list[Label]
    schema: Schema
    pool: Pool  # the members of any ensemble on the front
    front: list[FrontPoint]  # the last one votes
    origin: Origin | None = None
    held_out: HeldOut | None = None
    generation: int | None = None  # of the youngest member
    is_weighted: bool = False  # whether the front's accuracies are shares of weight

    @cached_property
    def inputs(self) -> Inputs:
        return self.pool.inputs(self.schema)

    @property
    def heading(self) -> str:
        return heading_of(self.front[-1].size, len(self.classes))

    @property
    def voters(self) -> list[Member]:
        return [self.pool.members[place] for place in self.front[-1].members]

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
        return self.pool.answers(self.inputs.read(X), places, n_jobs)

    def shares(self, X: TableLike) -> Floats:
        return vote(self.answers(X, self.front[-1].members), len(self.classes))

    def predict(self, X: TableLike) -> AnyArray:
        labels: AnyArray = np.array(self.classes)[self.shares(X).argmax(axis=1)]
        return labels

    def scores(self, X: TableLike) -> Floats:
        """The winning class's probability, without the small amounts that break ties."""
        winning: Floats = self.front[-1].probabilities(self.shares(X)).max(axis=1).round(3)
        return winning

    def votes_by_size(self, X: TableLike) -> dict[int, Ints]:
        answers = self.answers(X, range(len(self.pool.members)))
        return votes_by_size(self.front, answers, len(self.classes))

    def narrowed(self, choice: Choice) -> "Ensemble":
        choice.refuse(choice.asked - {"max_members"}, "an ensemble")
        if choice.max_members is None or choice.max_members >= self.front[-1].size:
            return self
        front, members = front_within(self.front, self.pool.members, choice.max_members)
        held_out = self.held_out and self.held_out._replace(
            accuracies=self.held_out.accuracies[: len(front)], recalls={}
        )
        return replace(
            self, front=front, pool=Pool.of(members, self.pool.encoder), held_out=held_out
        )

    select = decision = narrowed

    def tested_on(self, rows: LabelledRows) -> "Ensemble":
        known = [find_label(label, self.classes) for label in rows.labels.classes.tolist()]
        numbers = np.array(list(map(self.classes.index, known)), dtype=np.int16)
        weights = rows.total_weights
        truth = Truth(numbers[rows.labels.codes], weights, len(self.classes))
        votes = np.array(list(self.votes_by_size(rows.table).values()))
        right = totals(rows.labels.codes, weights * (votes[-1] == truth.classes))
        by_label = zip(
            known, right.tolist(), totals(rows.labels.codes, weights).tolist(), strict=True
        )
        recalls = {str(label): part / whole for label, part, whole in by_label if whole}
        return replace(
            self, held_out=HeldOut(truth.accuracy(votes).tolist(), recalls, rows.is_weighted)
        )

    def summary(self, held_out_first: bool = False) -> dict[str, Any]:
        front = [{"members": p.size, "selection_accuracy": p.accuracy} for p in self.front]
        members = list(map(repr, self.voters))
        summary: dict[str, Any] = {"classes": self.classes, "members": members, "front": front}
        summary["weighted"] = self.is_weighted
        if self.held_out:
            for point, accuracy in zip(front, self.held_out.accuracies, strict=True):
                point["held_out_accuracy"] = accuracy
            summary |= {"held_out_accuracy": accuracy, "held_out_recall": self.held_out.recalls}
        return summary

    def describe(self, in_full: bool = True) -> str:
        held_out = "held-out rows" + BY_WEIGHT * bool(self.held_out and self.held_out.is_weighted)
        titles = [
            "members",
            f"accuracy, {SELECTING}{BY_WEIGHT * self.is_weighted}",
            f"accuracy, {held_out}",
        ]
        points = map(dict.values, self.summary()["front"])
        rows = [[size, *(f"{share:.1%}" for share in shares)] for size, *shares in points]
        parts = [
            self.heading,
            aligned([titles[: len(rows[0])], *rows]),
        ]
        if suggested_size(self.front) < self.front[-1].size:
            parts.append(suggestion_for(self.front))
        if self.held_out and self.held_out.recalls:
            by_class = [[label, f"{recall:.1%}"] for label, recall in self.held_out.recalls.items()]
            parts.append(aligned([["class", f"recall, {held_out}"], *by_class], n_left=1))
        if in_full:
            kinds = Counter(member.in_words for member in self.voters).items()
            parts.append(
                "\n".join(f"- {words}{f' There are {n} such.' * (n > 1)}" for words, n in kinds)
            )
            parts += self._trees()
        return "\n\n".join(parts)

    def _trees(self) -> list[str]:
        """The largest ensemble on the front whose members are trees that are quick to read."""
        for point in reversed(self.front):
            members = [self.pool.members[place] for place in point.members]
            if sum(getattr(member, "n_leaves", inf) for member in members) <= _PRINTED_LEAVES:
                trees = self.exportable(Choice(max_members=point.size))
                return [f"The ensemble of {point.size}, in full:\n\n{trees}"]
        return []

    def calibrated(self, rows: LabelledRows) -> NoReturn:
        raise _only_for_rules("Calibration")

    def explain(self, X: TableLike) -> NoReturn:
        raise _only_for_rules("An explanation")

    def exportable(self, choice: Choice) -> TreeVote:
        voters = self.narrowed(choice).voters
        trees = [member.tree for member in voters if isinstance(member, TreeMember)]
        if len(trees) < len(voters):
            raise EvohullError(
                "Only an ensemble of trees can be written as SQL, Python or text, and this one has "
                f"other members. Fit it with {option('member')} set to tree."
            )
        return TreeVote(trees, self.classes, self.schema)

    def __str__(self) -> str:
        return self.describe()


def suggested_size(front: list[FrontPoint]) -> int:
    best = max(point.accuracy for point in front)
    return next(point.size for point in front if point.accuracy >= best - SAME_ACCURACY)


def suggestion_for(front: list[FrontPoint]) -> str:
    size = suggested_size(front)
    return (
        f"The suggested size is {size}: the smallest that is within {SAME_ACCURACY:.1%} of the "
        f"best on the {SELECTING}. {option('max_members')} picks it."
    )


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
