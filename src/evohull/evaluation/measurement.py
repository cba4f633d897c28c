"""One pass over the rows, which tallies all that an evaluation will be asked."""

from collections.abc import Hashable, Iterator
from itertools import product
from typing import Any

import numpy as np

from evohull.arrays import Flags, Floats, Ints
from evohull.errors import EvohullError
from evohull.evaluation.batches import Batch, Rows
from evohull.evaluation.breakdown import Breakdown
from evohull.evaluation.confusion import Confusion, add_confusion
from evohull.evaluation.drift import Drift
from evohull.evaluation.ranking import add_ranking
from evohull.evaluation.redundancy import Redundancy
from evohull.evaluation.subject import Subject
from evohull.evaluation.tally import Cases, Tally
from evohull.evaluation.truth import Truth
from evohull.evaluation.written_checks import WrittenChecks
from evohull.labelled.rows import check_counts, check_weights, ranks_of
from evohull.rules.evaluate import Evaluator
from evohull.rules.rule import Rule
from evohull.table.column import Column

CURRENT = "current rule"
# For a model that was saved without its score's bands.
_PLAIN_EDGES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


class Measurement:
    """With `keeps_swaps`, it lists the rows that only the subject or only `current` flags."""

    def __init__(
        self,
        subject: Subject,
        current: Rule | None,
        truth: Truth | None,
        rows: Rows,
        keeps_swaps: bool,
    ) -> None:
        self.subject, self.current, self.truth, self.names = subject, current, truth, rows.names
        self.tally, self.notes, self.n_rows = Tally(), rows.notes, 0
        self.scorer = subject.scorer if rows.has_score else None
        self.breakdown: Breakdown | None = None
        self.is_weighted, self.n_weightless, self.sizes = False, 0, list[int]()
        conditions = [rule.condition for rule in subject.rules.values()]
        self.drift = Drift(subject.inputs, conditions, self.tally)
        is_list = subject.kind == "rules"
        has_positives = truth is not None and any(map(truth.number_of, rows.labels))
        self.redundancy = Redundancy(len(conditions) - 1, has_positives) if is_list else None
        self.swaps: dict[str, list[Ints]] = {"added": [], "dropped": []} if keeps_swaps else {}
        checks = WrittenChecks(subject.inputs.joined(current.inputs) if current else subject.inputs)
        for batch in rows.batches:
            if "by" in batch.roles and self.breakdown is None:
                self.breakdown = Breakdown(rows.names.get("by", "group"), rows.period)
            self._add(batch)
            checks.note(batch.table)
        if not self.n_rows:
            raise EvohullError("The data has no rows.")
        if not self.n_cases(0):
            raise EvohullError("No row has both a weight and a count above zero.")
        checks.finish()

    @property
    def edges(self) -> tuple[float, ...]:
        return self.scorer.bands.edges if self.scorer and self.scorer.bands else _PLAIN_EDGES

    @property
    def weight_name(self) -> str | None:
        return self.names.get("sample_weight", "weight") if self.is_weighted else None

    def n_cases(self, part: int) -> float:
        return float(self.tally.of("cases", part))

    def confusion(self, key: Hashable, part: int = 0, by_weight: bool = False) -> Confusion:
        return Confusion.of(self.tally, key, part, by_weight, self.truth is not None)

    def _add(self, batch: Batch) -> None:
        table, cases = batch.table, self._cases(batch)
        evaluator = Evaluator(table)
        classes = np.zeros(table.n_rows, dtype=np.int64)
        if self.truth:
            classes = self.truth.numbers(batch.roles["y"], cases.counts)
        self.tally.add("cases", cases.count(np.ones(table.n_rows, dtype=bool)))
        if self.subject.votes:
            decisions = self._votes(self.subject.votes.by_size(table), classes, cases)
        else:
            decisions = self._rules(evaluator, classes == 1, cases)
        for key, flags, is_positive in decisions:
            add_confusion(self.tally, key, flags, is_positive, cases)
        if self.scorer:
            self._add_scores(self.scorer.probability(table), classes, cases)
        self.drift.add(table, evaluator, cases)
        self.n_rows += table.n_rows

    def _cases(self, batch: Batch) -> Cases:
        given: dict[str, Any] = dict.fromkeys(("counts", "weights", "parts", "groups"))
        if column := batch.roles.get("sample_weight"):
            given["weights"], self.is_weighted = self._weights(column), True
        if column := batch.roles.get("counts"):
            given["counts"] = check_counts(column.cells, self.n_rows)
        # As in a fit, a row of weight 0 is absent. But a check of alerts alone must see them all.
        if self.truth and self.is_weighted and not given["weights"].all():
            is_present = given["weights"] > 0
            self.n_weightless += int(np.count_nonzero(~is_present))
            given["counts"] = is_present * (1 if given["counts"] is None else given["counts"])
        if column := batch.roles.get("groups"):
            given["groups"] = ranks_of(column)
        if self.breakdown is not None:
            given["parts"] = self.breakdown.numbers(batch.roles["by"])
        return Cases(batch.table.n_rows, **given)

    def _weights(self, column: Column) -> Floats:
        try:
            return check_weights(column.cells, self.n_rows)
        except EvohullError as error:
            raise EvohullError(f"In {column.name!r}: {error}") from None

    def _rules(
        self, evaluator: Evaluator, is_positive: Flags, cases: Cases
    ) -> Iterator[tuple[Hashable, Flags, Flags]]:
        subject = self.subject
        flags = {name: evaluator.holds(rule.condition) for name, rule in subject.measured.items()}
        yield from ((("rule", name), own, is_positive) for name, own in flags.items())
        if self.redundancy:
            self.redundancy.add(list(flags.values())[:-1], is_positive, cases)
        if self.current is None:
            return
        before, whole = evaluator.holds(self.current.condition), self.subject.whole
        yield CURRENT, before, is_positive
        for name in [whole, *subject.others] if whole else flags:
            changes = {"added": flags[name] & ~before, "dropped": before & ~flags[name]}
            for change, is_changed in changes.items():
                yield (change, name), is_changed, is_positive
                if name == whole and self.swaps:
                    self.swaps[change].append(
                        self.n_rows + np.flatnonzero(is_changed & cases.are_present)
                    )
        for (old, rule), new in product(subject.current_actions.items(), subject.actions):
            yield ("move", old, new), evaluator.holds(rule.condition) & flags[new], is_positive

    def _votes(
        self, by_size: dict[int, Ints], classes: Ints, cases: Cases
    ) -> Iterator[tuple[Hashable, Flags, Flags]]:
        """Each class against the rest. An ensemble's accuracy is the recall of being right."""
        self.sizes, n_classes = list(by_size), len(self.subject.classes)
        for size, votes in by_size.items():
            yield ("size", size), votes == classes, np.ones(len(votes), dtype=bool)
        for number, label in enumerate(self.subject.classes):
            yield ("rule", str(label)), votes == number, classes == number
        pairs = np.bincount(classes * n_classes + votes, cases.counts, n_classes**2)
        self.tally.add("pairs", pairs.reshape(1, n_classes, n_classes).astype(np.float64))

    def _add_scores(self, scores: Floats, classes: Ints, cases: Cases) -> None:
        bands, n_bands = np.searchsorted(self.edges, scores), len(self.edges) + 1
        self.tally.add("bands", cases.sum_of(cases.counts, bands, n_bands))
        for band in range(n_bands) if self.truth else ():
            add_confusion(self.tally, ("band", band), bands == band, classes == 1, cases)
        if self.truth:
            add_ranking(self.tally, scores, classes == 1, bands >= n_bands // 2, cases)
        self.tally.add("scores", cases.sum_of(scores * cases.masses, bands, n_bands))
