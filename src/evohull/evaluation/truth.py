"""The labels of the rows given, as the subject's classes."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from evohull.arrays import Ints
from evohull.errors import EvohullError, listing, option
from evohull.evaluation.subject import Subject
from evohull.labelled.labels import Label, find_label
from evohull.labelled.reading import MISSING_LABELS
from evohull.table.cells import FALSE_WORDS, TRUE_WORDS
from evohull.table.column import Column


class Truth(NamedTuple):
    classes: Sequence[Label]  # of rules: the negative label, then the positive one
    has_rest: bool  # whether any other label is negative too

    def numbers(self, labels: Column) -> Ints:
        codes, values = labels.coded()
        used = np.flatnonzero(np.bincount(codes, minlength=len(values))).tolist()
        numbers = np.zeros(len(values), dtype=np.int64)
        numbers[used] = [self.number_of(values[place]) for place in used]
        return numbers.take(codes)

    def number_of(self, label: Any) -> int:
        if (known := _among(label, self.classes)) is not None:
            return self.classes.index(known)
        if not self.has_rest:
            raise EvohullError(
                f"The model knows the labels {listing(self.classes)}, but the data has {label!r}."
            )
        return 0


def truth_for(subject: Subject, counts: Counter[Any], positive: Label | None) -> Truth | None:
    """None if there are no labels. `counts` are of the rows with each."""
    labels = [_whole(label) for label in counts if label is not None]
    if not labels:
        return None
    words = [label for label in labels if str(label).lower() in MISSING_LABELS]
    gaps = counts[None] + sum(counts[w] for w in words if _among(w, subject.classes) is None)
    if gaps:
        raise EvohullError(
            f"{gaps:,} of the {counts.total():,} rows have no label. If that means negative, fill "
            "them in. If their outcome is not known yet, evaluate them apart, with no labels."
        )
    if subject.is_fitted:
        if positive is not None and _among(positive, subject.classes[1:]) is None:
            raise EvohullError(f"The model was fitted, so {option('positive')} cannot change it.")
        rest = subject.origin and subject.origin.rest
        return Truth(
            subject.classes, bool(rest) or subject.classes[0] == f"not {subject.classes[1]}"
        )
    if positive is None and all(_among(label, subject.classes) is not None for label in labels):
        spelled = {_among(label, subject.classes): label for label in labels}
        return Truth([spelled.get(known, known) for known in subject.classes], False)
    if positive is None:
        positive = _among(subject.classes[1], labels) or _usual_positive(labels, counts)
    others = [label for label in labels if _among(label, [positive]) is None]
    if len(others) == len(labels) > 1:
        find_label(positive, labels)  # which refuses it
    named = next((label for label in labels if label not in others), positive)
    return Truth([others[0] if len(others) == 1 else f"not {named}", named], True)


def _usual_positive(labels: list[Label], counts: Counter[Any]) -> Label:
    """Yes among words for yes and no, and otherwise the rarer of two, as in a fit."""
    words = {str(label).lower(): label for label in labels}
    if words.keys() <= {*TRUE_WORDS, *FALSE_WORDS, "-1"}:
        yes = sorted(words.keys() & TRUE_WORDS)
        if len(yes) <= 1 and len(words) - len(yes) <= 1:
            return words[yes[0]] if yes else "yes"
    if len(words) != 2:
        raise EvohullError(
            f"The labels are {listing(labels)}. Name the one that the rules flag, with "
            f"{option('positive')}."
        )
    rows = Counter[str]()
    for label, count in counts.items():
        rows[str(_whole(label)).lower()] += count
    return words[min(sorted(rows, reverse=True), key=rows.__getitem__)]


def _among(label: Any, classes: Sequence[Label]) -> Label | None:
    with suppress(EvohullError):
        return (
            classes[classes.index(label)] if label in classes else find_label(label, list(classes))
        )
    return None


def _whole(label: Any) -> Any:
    return int(label) if isinstance(label, float) and label.is_integer() else label
