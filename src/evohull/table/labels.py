"""Labels and row weights, checked and coded."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats, Ints
from evohull.errors import EvohullError, listing
from evohull.table.convert import column_from_array

Label: TypeAlias = str | bool | int | float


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
        column = column_from_array("the label", vector)
        if n_missing := np.count_nonzero(~np.isfinite(column.cells)):
            raise EvohullError(
                f"{n_missing} of {n_rows} labels are missing (NaN) or infinite. "
                "Drop those rows, or fill in their labels."
            )
        if vector.dtype.kind != "O":
            classes = np.unique(vector)
            return cls(classes, np.searchsorted(classes, vector))
        cells = np.unique(column.cells)
        codes = np.searchsorted(cells, column.cells)
        example_rows = np.empty(len(cells), dtype=np.int64)
        example_rows[codes] = np.arange(n_rows)
        return cls(vector[example_rows], codes)

    def two_classes(self, pos_label: object, weights: Floats) -> tuple[Label, Label]:
        """The negative and the positive label.

        Without `pos_label`, 1 or True is positive among 0/1, -1/1 and Boolean labels, and
        otherwise the rarer label is.
        """
        classes = [plain(label) for label in self.classes]
        if len(classes) > 2:
            raise EvohullError(
                f"Only binary classification is supported, but there are {len(classes)} classes: "
                f"{listing(classes)}. Set one against the rest (y == label), or use "
                "MOGAECClassifier."
            )
        totals = np.bincount(self.codes, weights, minlength=2)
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
        classes = [plain(label) for label in self.classes]
        if strangers := [label for label in classes if label not in (negative, positive)]:
            raise EvohullError(
                f"The model knows the labels {negative!r} and {positive!r}, "
                f"but the data has {listing(strangers)}."
            )
        return np.array([label == positive for label in classes], dtype=bool)[self.codes]


def plain(label: Any) -> Label:
    """A Python value in place of a NumPy scalar."""
    value: Label = label.item() if isinstance(label, np.generic) else label
    return value


def are_uneven(weights: Floats) -> bool:
    return bool(((weights != 0) & (weights != weights.max())).any())


def row_weights(sample_weight: Any, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (n_rows,):
        raise EvohullError(
            f"Expected one weight for each of {n_rows} rows, got weights of shape {weights.shape}."
        )
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise EvohullError(
            f"Weights must be finite and not negative, but row {bad[0] + 1} has {weights[bad[0]]}."
        )
    if not weights.any():
        raise EvohullError("All weights are zero. At least one row needs a weight above zero.")
    return weights
