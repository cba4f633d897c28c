"""What evohull raises when the input, not the program, is at fault, and how messages are worded."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

_ON_COMMAND_LINE = ContextVar("on_command_line", default=False)
# Options whose name on the command line is not just the argument's with dashes.
_OPTION_NAMES = {
    "sample_weight": "weight",
    "counts": "count",
    "groups": "group",
    "times": "time",
    "pos_label": "positive",
    "monotone": "increasing",
    "n_generations": "generations",
    "n_jobs": "jobs",
    "random_state": "seed",
    "ids": "id",
    "tiers": "tier",
    "y": "target",
    "column_costs": "column-cost",
}


class EvohullError(ValueError):
    """Bad data, a bad setting or a bad file. The message names the cause.

    Examples
    --------
    >>> from evohull import EvohullError, Rule
    >>> try:
    ...     Rule.parse("amount >")
    ... except EvohullError as error:
    ...     print(error)
    The rule ends too early, after 'amount >'.
    """


class LayoutError(EvohullError):
    """A file's table, or a column in it, was not found. Other reading options might find it."""


class DataWarning(UserWarning):
    """Something was left out of the data, or may have been misread. The message says what.

    Examples
    --------
    >>> import warnings
    >>> from evohull import DataWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", DataWarning)  # stop at such a note
    """


@contextmanager
def naming_command_line_options() -> Iterator[None]:
    """Inside, messages say `--max-fpr` where they would say `max_fpr`."""
    token = _ON_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)


def either(in_python: str, on_command_line: str) -> str:
    """The wording that suits how evohull is being used."""
    return on_command_line if _ON_COMMAND_LINE.get() else in_python


def option(name: str, value: object = None) -> str:
    """An argument, perhaps with its value, as the user would type it.

    >>> option("max_fpr", 0.05)
    'max_fpr=0.05'
    >>> with naming_command_line_options():
    ...     option("max_fpr", 0.05), option("missing", ["n.a."]), option("header", False)
    ('--max-fpr 0.05', '--missing n.a.', '--no-header')
    """
    if not _ON_COMMAND_LINE.get():
        return name if value is None else f"{name}={value!r}"
    flag = _OPTION_NAMES.get(name, name).replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    values = value if isinstance(value, list) else [value]
    return " ".join(f"--{flag} {shlex.quote(str(each))}" for each in values)


def reading_option(name: str, value: object) -> str:
    """Like `option`, for the arguments of `read_table`."""
    return either(f"read_table(..., {option(name, value)})", option(name, value))


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence that points to the name most like `wanted`, or lists the first few."""
    by_folded = {name.casefold(): name for name in known}
    for nearest in get_close_matches(wanted.casefold(), by_folded, n=1, cutoff=0.65):
        return f"Did you mean {by_folded[nearest]!r}?"
    return f"There are: {listing(by_folded.values())}."


def listing(values: Iterable[object], most: int = 8) -> str:
    shown = list(values)
    return ", ".join(map(repr, shown[:most])) + (", ..." if len(shown) > most else "")
