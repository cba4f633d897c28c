"""What a model knows of its columns, so that it reads new rows as it read the training rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from evohull.table.column import Column
from evohull.table.formats import PLAIN, Format
from evohull.table.kinds import FEW_VALUES, Kind
from evohull.table.spelling import near_twins


@dataclass(frozen=True, eq=False)
class Profile:
    """Shares of the training cases, by which drift is judged."""

    n_cases: float
    missing: float
    passing: Mapping[str, float]  # by the text of each of the model's tests of the column
    common: tuple[int, ...] | None = None  # short checksums, if the column has categories
    uncommon: float = 0


@dataclass(frozen=True)
class Field:
    """One column. The last four attributes are known only from a fit, and check new rows."""

    name: str
    kind: Kind | None  # None where a written rule only asks whether the value is missing
    format: Format = PLAIN
    missing_share: float | None = None
    values: tuple[str, ...] = ()  # all of them, if it is text with only a few
    has_twins: bool = False  # some of its values differ only in case or punctuation
    profile: Profile | None = field(default=None, compare=False)

    def __hash__(self) -> int:
        return hash(self.name)

    @classmethod
    def of(cls, column: Column) -> "Field":
        values = column.levels if len(column.levels) <= FEW_VALUES else ()
        missing_share = round(float(column.is_missing.mean()), 6)
        has_twins = bool(near_twins(column.levels))
        return cls(column.name, column.kind, column.format, missing_share, values, has_twins)


class Schema(Mapping[str, Field]):
    """Fields by name. `order` is what a table with no column names must follow, if it is known."""

    def __init__(self, fields: Iterable[Field] = (), order: Iterable[str] = ()) -> None:
        self._fields = {field.name: field for field in fields}
        self.order = tuple(order)

    @classmethod
    def in_order(cls, fields: Iterable[Field]) -> "Schema":
        listed = list(fields)
        return cls(listed, (field.name for field in listed))

    def including(self, fields: Iterable[Field]) -> "Schema":
        return Schema([*self.values(), *fields], self.order)

    def __getitem__(self, name: str) -> Field:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)
