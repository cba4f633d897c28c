"""Text is compared exactly, so a file that spells it another way would be misread in silence."""

from collections.abc import Iterable

from evohull.cli.output import note
from evohull.errors import EvohullError, listing
from evohull.estimators.schema import ModelFile
from evohull.rules.conditions import Among, tests_in
from evohull.rules.rule import Rule
from evohull.table.files.data_file import DataFile

_TELLING_ROWS = 20  # fewer may all hold new values by chance


def check_spellings(file: DataFile, model: ModelFile, rules: Iterable[Rule] | None) -> None:
    """Of the text columns that `rules` read, or of all."""
    known = {column.name: set(column.values) for column in model.columns if column.values}
    if rules is not None:
        tests = [test for rule in rules for test in tests_in(rule.condition)]
        named = [
            test for test in tests if isinstance(test, Among) and isinstance(test.values[0], str)
        ]
        known = {test.column: known.get(test.column, set()) for test in named}
        for test in named:
            known[test.column] |= set(map(str, test.values))
    complete = {column.name for column in model.columns if column.values}
    for name, values in known.items():
        seen = file.sample(file.find(name))
        _check_near_misses(name, set(seen), values)
        if name in complete and seen and not values & set(seen):
            message = f"Column {name!r} has {listing(seen)}, but the model knows "
            message += f"{listing(sorted(values))}."
            if seen.total() >= _TELLING_ROWS:
                raise EvohullError(f"{message} Spell it as the training file did.")
            note(f"warning: {message}")


def _check_near_misses(name: str, seen: set[str], known: set[str]) -> None:
    by_folded = {value.casefold(): value for value in known if len(value) > 1}
    for value in sorted(seen - known):
        if wanted := by_folded.get(value.casefold().rstrip(".")):
            message = f"Column {name!r} has {value!r} where the model has {wanted!r}"
            if wanted not in seen:
                raise EvohullError(f"{message}. Spell it as the training file did.")
            note(f"warning: {message}, and they count as different.")
