"""The labels of the rows given, as the subject's classes."""

import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from evohull.arrays import Ints
from evohull.errors import DataWarning, EvohullError, listing, option
from evohull.evaluation.subject import Subject
from evohull.labelled.labels import Label, find_label
from evohull.labelled.reading import MISSING_LABELS
from evohull.table.cells import FALSE_WORDS, TRUE_WORDS
from evohull.table.column import Column

_CLEARLY_RARER = 0.45  # of the cases


class Truth(NamedTuple):
    classes: Sequence[Label]  # of rules: the negative label, then the positive one
    has_rest: bool  # whether any other label is negative too

    def numbers(self, labels: Column, cases: Ints | None) -> Ints:
        """A row of no cases may have any label, or none."""
        codes, values = labels.coded()
        used = np.flatnonzero(np.bincount(codes + 1, cases)[1:]).tolist()
        numbers = np.zeros(len(values) + 1, dtype=np.int64)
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
    """None if there are no labels. `counts` are of the cases with each."""
    labels = [_whole(label) for label in counts if label is not None]
    if not labels:
        return None
    words = [label for label in labels if str(label).lower() in MISSING_LABELS]
    gaps = counts[None] + sum(counts[w] for w in words if _among(w, subject.classes) is None)
    if gaps:
        raise EvohullError(
            f"{gaps:,.0f} of the {counts.total():,.0f} cases have no label. If that means "
            "negative, fill them in. If their outcome is not known yet, evaluate them apart, with "
            "no labels."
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
    if positive is None and list(subject.classes) != [0, 1]:  # which only mean no and yes
        positive = subject.classes[1]
    elif positive is None:
        positive = _yes_among(labels) or _clearly_rarer(counts)
    others = [label for label in labels if _among(label, [positive]) is None]
    if len(others) == len(labels) > 1:
        raise EvohullError(
            f"The label {positive!r} is not one of these: {listing(labels)}. {_advice()}"
        )
    named = next((label for label in labels if label not in others), positive)
    return Truth([others[0] if len(others) == 1 else f"not {named}", named], True)


def _yes_among(labels: list[Label]) -> Label | None:
    """If they are one word for yes and one for no, or either alone."""
    words = {str(label).lower(): label for label in labels}
    yes, no = words.keys() & TRUE_WORDS, words.keys() & {*FALSE_WORDS, "-1"}
    if yes | no != words.keys() or max(len(yes), len(no)) > 1:
        return None
    return words[min(yes)] if yes else "yes"


def _clearly_rarer(counts: Counter[Any]) -> Label:
    cases = Counter[str]()
    for label, count in counts.items():
        cases[str(_whole(label)).lower()] += count
    rarest = min(cases, key=cases.__getitem__)
    labels = [_whole(label) for label in counts]
    if len(cases) != 2 or cases[rarest] > _CLEARLY_RARER * cases.total():
        raise EvohullError(f"The labels are {listing(labels)}. {_advice()}")
    positive: Label = next(label for label in labels if str(label).lower() == rarest)
    message = f"The rules are taken to flag {positive!r}, the rarer label here. {_advice()}"
    warnings.warn(message, DataWarning, stacklevel=5)
    return positive


def _advice() -> str:
    return f"Name the one that they flag with {option('positive')}."


def _among(label: Any, classes: Sequence[Label]) -> Label | None:
    with suppress(EvohullError):
        return (
            classes[classes.index(label)] if label in classes else find_label(label, list(classes))
        )
    return None


def _whole(label: Any) -> Any:
    return int(label) if isinstance(label, float) and label.is_integer() else label
