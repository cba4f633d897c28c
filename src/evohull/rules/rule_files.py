"""Rules that a user wrote: read from a file, and matched to the data's columns."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.rules.conditions import any_of, map_tests
from evohull.rules.rule import Rule, flagging
from evohull.table.schema import Schema
from evohull.table.spelling import match_name

_QUOTED = "'[^']*'|\"[^\"]*\""
_CONTINUING = ("AND", "OR", "THEN", "ELSE", "WITH")  # words that no rule starts with


def read_rules(path: str | PathLike[str]) -> list[Rule]:
    """Read a text file with a rule on each line.

    A rule may run over several lines, as printed ones do. Comment lines start with # or --.

    Parameters
    ----------
    path : path
        Of a UTF-8 file.

    Returns
    -------
    list of Rule
        In the file's order.

    Examples
    --------
    >>> from pathlib import Path
    >>> from evohull import read_rules
    >>> _ = Path("rules.txt").write_text("# In use\\namount > 900\\nage < 30\\n  AND debt > 5\\n")
    >>> [rule.n_tests for rule in read_rules("rules.txt")]
    [1, 2]
    """
    texts: list[list[str]] = []
    for line in read_text(path).splitlines():
        if texts and (_continues(line) or _is_unfinished("\n".join(texts[-1]))):
            texts[-1].append(line)
        elif line.strip() and not line.lstrip().startswith(("#", "--")):
            texts.append([line])
    if not texts:
        raise EvohullError(f"{path} holds no rule.")
    rules = []
    for number, text in enumerate(texts, 1):
        try:
            rules.append(Rule.parse("\n".join(text)))
        except EvohullError as error:
            raise EvohullError(f"In rule {number} of {path}: {error}") from None
    return rules


def with_names(rule: Rule, names: Sequence[str]) -> Rule:
    """The rule with its columns spelled as in `names`, where they are there in any spelling."""
    new = {name: name for name in rule.columns}
    for name in new:
        with suppress(EvohullError):
            new[name] = match_name(name, names)
    condition = map_tests(rule.condition, lambda test: replace(test, column=new[test.column]))
    fields = (replace(field, name=new[name]) for name, field in rule.schema.items() if name in new)
    return replace(rule, condition=condition, schema=Schema(fields))


def for_schema(rule: Rule, schema: Schema) -> Rule:
    """The rule, reading those of its columns that a model knows as the model reads them."""
    named = with_names(rule, list(schema))
    others = (field for field in named.schema.values() if field.name not in schema)
    return replace(named, schema=schema.including(others))


def any_of_rules(rules: Sequence[Rule | str], positive: Label, negative: Label) -> Rule:
    """One rule that flags whatever any of these flags."""
    flagged = [flagging(rule, positive, negative) for rule in rules]
    schema = Schema(field for rule in flagged for field in rule.schema.values())
    return Rule(any_of(*(rule.condition for rule in flagged)), positive, negative, schema=schema)


def read_text(path: str | PathLike[str]) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise EvohullError(f"{path} is not UTF-8 text.") from None


def _continues(line: str) -> bool:
    return line.upper().replace("(", " ").split()[:1] in [[word] for word in _CONTINUING]


def _is_unfinished(text: str) -> bool:
    outside_quotes = re.sub(_QUOTED, " ? ", text)
    is_open = outside_quotes.count("(") > outside_quotes.count(")") or "'" in outside_quotes
    return is_open or outside_quotes.upper().split()[-1] in (*_CONTINUING, "IF", "NOT")
