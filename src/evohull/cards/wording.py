"""The user's own words for reasons, by column or by a reason's usual text."""

from collections.abc import Collection, Mapping
from os import PathLike

from evohull.errors import EvohullError, suggestion
from evohull.table.reading import read_table
from evohull.table.spelling import name_key

Wording = Mapping[str, str] | str | PathLike[str] | None


class Words:
    """`wording` may name any of `columns`, and any of the reasons' `texts`."""

    def __init__(self, wording: Wording, columns: Collection[str], texts: Collection[str]) -> None:
        self._columns, self._texts = {name_key(name) for name in columns}, texts
        given = self._read(wording) if isinstance(wording, str | PathLike) else dict(wording or {})
        for key in given:
            if not self._is_known(key):
                hint = suggestion(key, [*columns, *texts])
                raise EvohullError(
                    f"The wording is for {key!r}, which is no column or reason. {hint}"
                )
        self._given = {key if key in texts else name_key(key): text for key, text in given.items()}

    def of(self, column: str, text: str) -> str:
        return self._given.get(text, self._given.get(name_key(column), text))

    def _is_known(self, key: str) -> bool:
        return key in self._texts or name_key(key) in self._columns

    def _read(self, path: str | PathLike[str]) -> dict[str, str]:
        table = read_table(path, header=True, category=["1", "2"])
        rows = [table.names[:2]] * self._is_known(table.names[0])  # which is then no header
        rows += zip(*(table[name].tolist() for name in table.names[:2]), strict=True)
        if not (
            given := {str(key): str(text) for key, text in rows if key and isinstance(text, str)}
        ):
            raise EvohullError(f"{path} has no wording. Each row needs a name, then its words.")
        return given
