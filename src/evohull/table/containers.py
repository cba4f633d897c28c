"""The names and stored columns of an array, a dictionary or a data frame."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import narwhals as nw
import numpy as np

from evohull.arrays import AnyArray, TableLike
from evohull.errors import EvohullError
from evohull.table.column import Column
from evohull.table.convert import column_from_array, column_from_frame


def stored_columns(
    data: TableLike, names: Sequence[str] = ()
) -> tuple[Sequence[str], int, Callable[[str], Column]]:
    """The names, the number of rows, and a function that gives a column as it is stored."""
    if hasattr(data, "toarray"):
        raise TypeError("Sparse data is not supported. Convert it with X.toarray().")
    if isinstance(data, dict):
        vectors = {str(key): as_array(values) for key, values in data.items()}
        if (
            len(shapes := {vector.shape for vector in vectors.values()}) != 1
            or len(min(shapes)) != 1
        ):
            raise EvohullError("A dictionary must map names to columns of the same length.")
        return list(vectors), min(shapes)[0], lambda name: column_from_array(name, vectors[name])
    try:
        frame = nw.from_native(data, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise EvohullError(str(error)) from None
    if isinstance(frame, nw.LazyFrame):
        raise EvohullError("The data is a lazy frame. Collect it first.")
    if isinstance(frame, nw.DataFrame):
        is_named = has_names(frame.columns) and not (
            _are_numbers(frame.columns) and _are_positions(names)
        )
        named = (
            list(map(str, frame.columns)) if is_named else _positional(len(frame.columns), names)
        )
        keys = dict(zip(named, frame.columns, strict=True))
        return named, len(frame), cache(lambda name: column_from_frame(name, frame, keys[name]))
    matrix = _as_matrix(data)
    named = _positional(matrix.shape[1], names)
    places = {name: place for place, name in enumerate(named)}
    return named, len(matrix), cache(lambda name: column_from_array(name, matrix[:, places[name]]))


def has_names(keys: Sequence[object]) -> bool:
    """pandas labels columns 0, 1, ... when it has no names for them. 2019 and 2020 are names."""
    return list(keys) != list(range(len(keys)))


def _are_numbers(keys: Sequence[object]) -> bool:
    return not any(isinstance(key, str) for key in keys)


def _are_positions(names: Sequence[str]) -> bool:
    return bool(names) and all(name == f"x{place}" for place, name in enumerate(names))


def as_array(data: Any) -> AnyArray:
    array = np.asarray(data)
    is_forced_to_text = array.dtype.kind == "U" and not isinstance(data, np.ndarray)
    return np.asarray(data, dtype=object) if is_forced_to_text else array


def _as_matrix(data: Any) -> AnyArray:
    matrix = as_array(data)
    if matrix.ndim == 1 and len(matrix) and isinstance(matrix[0], dict):
        raise EvohullError("These are records. Make a data frame of them, or use predict_one.")
    if matrix.ndim != 2:
        raise EvohullError(
            f"Expected a 2D table of rows and columns, got {matrix.ndim}D data. "
            "Reshape your data: X.reshape(1, -1) is one row, X.reshape(-1, 1) one column."
        )
    return matrix


def _positional(n_columns: int, names: Sequence[str]) -> list[str]:
    if names and len(names) != n_columns:
        raise EvohullError(
            f"The data has {n_columns} unnamed columns, but the model was fitted on {len(names)}."
        )
    return list(names) or [f"x{place}" for place in range(n_columns)]
