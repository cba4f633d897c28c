"""The exported Python, run in place: the quickest way to decide a single row."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from evohull.errors import EvohullError
from evohull.rules.inputs import Inputs
from evohull.table.checks import check_text
from evohull.table.formats import Reader
from evohull.table.kinds import Kind

Row = Mapping[str, Any]

NAME = "of_row"
_REMEMBERED_TEXTS = 10_000


class RowFunction:
    """`source` defines a function called NAME. Bad values are refused as they are in a table."""

    def __init__(self, source: str, inputs: Inputs) -> None:
        self._source, self._inputs, module = source, inputs, dict[str, Any]()
        exec(source, module)
        self._function = module[NAME]
        fields = inputs.fields.values()
        self._text_columns = [
            f.name for f in fields if f.kind is Kind.TEXT and f.missing_share is not None
        ]
        self._check = lru_cache(_REMEMBERED_TEXTS)(self._check_spelling)

    def __call__(self, row: Row) -> Any:
        try:
            for name in self._text_columns:
                self._check(name, row[name])
            return self._function(row)
        except EvohullError:
            raise
        except (KeyError, ValueError, TypeError, OverflowError) as error:
            with suppress(TypeError, OverflowError):  # a table's message names the column
                self._inputs.read({name: _as_column(value) for name, value in dict(row).items()})
            raise EvohullError(f"The row cannot be read{self._place(row)}: {error}.") from None

    def _place(self, row: Row) -> str:
        for name, field in self._inputs.fields.items():
            try:
                Reader.of(field.kind, field.format).read(row[name])
            except (KeyError, ValueError, TypeError, OverflowError):
                return f" at {name!r}"
        return ""

    def _check_spelling(self, name: str, value: object) -> None:
        field = self._inputs.fields[name]
        if (text := Reader.of(field.kind, field.format).read(value)) is not None:
            check_text(field, self._inputs.named[name], Counter([text]), 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return RowFunction, (self._source, self._inputs)


def _as_column(value: object) -> Any:
    return np.fromiter([value], dtype=object)
