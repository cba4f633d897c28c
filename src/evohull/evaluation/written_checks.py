"""Signs that rows are not written as a rule expects."""

import warnings

from evohull.errors import DataWarning, EvohullError, listing
from evohull.rules.inputs import Inputs
from evohull.table.spelling import folded
from evohull.table.table import Table


class WrittenChecks:
    def __init__(self, inputs: Inputs) -> None:
        self._empty = {name for name, field in inputs.fields.items() if field.missing_share is None}
        self._named = {
            name: {v for v in inputs.named[name] if isinstance(v, str)} for name in self._empty
        }
        self._unmet = {name: set(values) for name, values in self._named.items()}
        self._twins: dict[tuple[str, str], str] = {}

    def note(self, table: Table) -> None:
        self._empty = {name for name in self._empty if table.column(name).is_missing.all()}
        for name, unmet in self._unmet.items():
            levels = table.column(name).levels
            unmet.difference_update(levels)
            by_key = {folded(level): level for level in levels} if unmet else {}
            self._twins |= {(name, v): by_key[folded(v)] for v in unmet if folded(v) in by_key}

    def finish(self) -> None:
        for (name, value), twin in self._twins.items():
            if value in self._unmet[name]:
                raise EvohullError(
                    f"Column {name!r} has {twin!r} where the rule has {value!r}. Spell them alike."
                )
        for name, unmet in sorted(self._unmet.items()):
            if name in self._empty:
                warnings.warn(f"Column {name!r} is empty in every row.", DataWarning, stacklevel=5)
            elif unmet and unmet == self._named[name]:
                message = f"No row has {listing(sorted(unmet))} in {name!r}, as the rule asks."
                warnings.warn(message, DataWarning, stacklevel=5)
