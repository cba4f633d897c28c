"""Labels, checked and numbered."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np

from evohull.arrays import AnyArray, Flags, Ints
from evohull.errors import EvohullError, either, listing
from evohull.table.cells import PADDING
from evohull.table.convert import column_from_array
from evohull.table.spelling import near_twins

Label: TypeAlias = str | bool | int | float

_ALPHABET = 10  # with more classes than this, "a" and "A" may well be two of them


@dataclass(frozen=True, eq=False)
class Labels:
    """Row i has the label `classes[codes[i]]`; `classes` is sorted."""

    classes: AnyArray
    codes: Ints

    @classmethod
    def of(cls, y: Any, n_rows: int) -> "Labels":
        vector = np.asarray(y)
        if vector.shape != (n_rows,):
            raise EvohullError(
                f"Expected one label for each of {n_rows} rows, got labels of shape {vector.shape}."
            )
        if vector.size and isinstance(vector[0], bytes):
            raise EvohullError("The labels are bytes. Convert them to text, as with y.astype(str).")
        cells = column_from_array("the label", vector).cells
        if n_missing := np.count_nonzero(~np.isfinite(cells)):
            raise EvohullError(
                f"{n_missing} of {n_rows} labels are missing (NaN) or infinite. "
                "Drop those rows, or fill in their labels."
            )
        if vector.dtype.kind != "O":
            classes = np.unique(vector)
            return cls(classes, np.searchsorted(classes, vector))._with_padding_merged()
        _, examples, codes = np.unique(cells, return_index=True, return_inverse=True)
        return cls(_of_one_type(vector[examples]), codes)._with_padding_merged()

    @property
    def values(self) -> AnyArray:
        labels: AnyArray = self.classes[self.codes]
        return labels

    def take(self, rows: AnyArray) -> "Labels":
        codes = self.codes[rows]
        used = np.flatnonzero(np.bincount(codes, minlength=len(self.classes)))
        return Labels(self.classes[used], np.searchsorted(used, codes))

    def check_spelling(self) -> None:
        texts = [label for label in self.classes.tolist() if isinstance(label, str)]
        if twins := near_twins(text for text in texts if len(text) > 1 or len(texts) <= _ALPHABET):
            raise EvohullError(
                f"The labels {listing(twins)} differ only in case, spacing or punctuation. "
                "Spell them one way."
            )

    def two_classes(self, pos_label: object, counts: Ints) -> tuple[Label, Label]:
        """The negative and the positive label.

        Without `pos_label`, 1 or True is positive among 0/1, -1/1 and Boolean labels, and
        otherwise the label with fewer observations is.
        """
        classes = [plain(label) for label in self.classes]
        if len(classes) > 2:
            self.check_spelling()
            raise EvohullError(
                f"Only binary classification is supported, but there are {len(classes)} classes: "
                f"{listing(classes)}. Set one against the rest "
                + either(
                    "(y == label), or use MOGAECClassifier.",
                    "with --positive, or use --method mogaec.",
                )
            )
        totals = np.bincount(self.codes, counts, minlength=2)
        if totals.min() == 0:
            raise EvohullError(
                f"All rows are of one class, {classes[int(totals.argmax())]!r}. "
                "A rule needs examples of two classes."
            )
        if pos_label is None:
            is_second = classes in ([0, 1], [-1, 1]) or totals[1] <= totals[0]
        elif pos_label in classes:
            is_second = pos_label == classes[1]
        else:
            raise EvohullError(
                f"The positive label {pos_label!r} is not one of the labels: {listing(classes)}."
            )
        return (classes[0], classes[1]) if is_second else (classes[1], classes[0])

    def positives(self, negative: Label, positive: Label) -> Flags:
        """Which rows are positive. Any label but these two is an error."""
        classes, known = (
            [_trimmed(c) for c in self.classes],
            (_trimmed(negative), _trimmed(positive)),
        )
        if strangers := [label for label in classes if label not in known]:
            raise EvohullError(
                f"The model knows the labels {negative!r} and {positive!r}, "
                f"but the data has {listing(strangers)}."
            )
        return np.array([label == known[1] for label in classes], dtype=bool)[self.codes]

    def _with_padding_merged(self) -> "Labels":
        """Labels come back as they were given, unless padding alone tells two of them apart."""
        trimmed = (
            [_trimmed(label) for label in self.classes] if self.classes.dtype.kind in "OU" else []
        )
        if len(set(trimmed)) == len(trimmed):
            return self
        classes, places = np.unique(np.array(trimmed, self.classes.dtype), return_inverse=True)
        return Labels(classes, places[self.codes])


def plain(label: Any) -> Label:
    """A Python value in place of a NumPy scalar."""
    value: Label = label.item() if isinstance(label, np.generic) else label
    return value


def find_label(spelled: object, classes: list[Label]) -> Label:
    """The class that a user or a file means, whatever the case, and with or without ".0"."""
    for key in (str, lambda label: str(_trimmed(label)).casefold().removesuffix(".0")):
        if len(alike := [label for label in classes if key(label) == key(spelled)]) == 1:
            return alike[0]
    raise EvohullError(f"The label {spelled!r} is not one of these: {listing(classes)}.")


def _trimmed(label: Any) -> Label:
    return label.strip(PADDING) if isinstance(label, str) else plain(label)


def _of_one_type(classes: AnyArray) -> AnyArray:
    if len({isinstance(label, str) for label in classes}) > 1:
        raise EvohullError(f"The labels mix text with other values: {listing(classes)}.")
    if not any(isinstance(label, Decimal) for label in classes):
        return classes
    numbers = classes.astype(np.float64)
    return numbers if (numbers % 1).any() else numbers.astype(np.int64)
