"""Rules that a user wrote: read from a file, and matched to the data's columns."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from evohull.errors import EvohullError
from evohull.labelled.labels import Label, find_label
from evohull.limits import MAX_RULES
from evohull.rules.conditions import any_of, map_tests, negate
from evohull.rules.inputs import Inputs
from evohull.rules.rule import Rule
from evohull.table.schema import Field, Schema
from evohull.table.spelling import match_name

Rules = str | Rule | Sequence[str | Rule]
_QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|(#|--)[^\n]*""")
_CONTINUING = ("AND", "OR", "THEN", "ELSE", "WITH")  # words that no rule starts with


def read_rules(path: str | PathLike[str]) -> list[Rule]:
    """Read a text file with a rule on each line.

    A rule may run over several lines, as printed ones do. It may start with a name and a colon.
    Comments start with # or --.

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
    >>> _ = Path("rules.txt").write_text("large: amount > 900  # 2019\\nage < 30\\nAND debt > 5")
    >>> [(rule.name, rule.n_tests) for rule in read_rules("rules.txt")]
    [('large', 1), ('', 2)]
    """
    return parse_rules(read_text(path), f" of {path}")


def parse_rules(text: str, place: str = "") -> list[Rule]:
    texts: list[list[str]] = []
    for line in text.splitlines():
        if texts and (_continues(line) or _is_unfinished("\n".join(texts[-1]))):
            texts[-1].append(line)
        elif line.strip() and not line.lstrip().startswith(("#", "--")):
            texts.append([line])
    if not 1 <= len(texts) <= MAX_RULES:
        count = f"over {MAX_RULES:,} rules, which is the limit" if texts else "no rule"
        raise EvohullError(f"The text{place} holds {count}.")
    rules = []
    for number, lines in enumerate(texts, 1):
        try:
            rules.append(Rule.parse("\n".join(lines)))
        except EvohullError as error:
            raise EvohullError(f"In rule {number}{place}: {error}") from None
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


def flagging(given: Rule | str, positive: Label, negative: Label) -> Rule:
    """A user's rule, worded with a model's labels. One that names them the other way is negated."""
    rule = Rule.parse(given) if isinstance(given, str) else given
    must_negate = rule.has_labels and is_reversed(rule.positive, positive, negative)
    condition = negate(rule.condition) if must_negate else rule.condition
    return Rule(condition, positive, negative, schema=rule.schema, name=rule.name)


def is_reversed(flagged: Label, positive: Label, negative: Label) -> bool:
    """Whether the label that a user's text flags is the model's negative one."""
    with suppress(EvohullError):  # labels that the model does not know just mean yes and no
        return find_label(flagged, [negative, positive]) == negative
    return False


def any_of_rules(rules: Sequence[Rule | str], positive: Label, negative: Label) -> Rule:
    """One rule that flags whatever any of these flags."""
    flagged = [flagging(rule, positive, negative) for rule in rules]
    condition = any_of(*(rule.condition for rule in flagged))
    return Rule(condition, positive, negative, schema=joint_schema(flagged))


def as_one_rule(rules: Sequence[Rule]) -> Rule:
    """With the labels of the first that has any."""
    first = next((rule for rule in rules if rule.has_labels), rules[0])
    joined = any_of_rules(rules, first.positive, first.negative)
    return rules[0] if len(rules) == 1 else replace(joined, has_labels=first.has_labels)


def joint_schema(rules: Sequence[Rule]) -> Schema:
    """For rules that are to run as one, which reads each column in one way."""
    schema = Schema(
        (field for rule in rules for field in rule.schema.values()),
        next((rule.schema.order for rule in rules if rule.schema.order), ()),
    )
    joint = Inputs.of((rule.condition for rule in rules), schema)
    for rule in rules:
        for name, own in rule.inputs.fields.items():
            if own.format != joint.fields[name].format and own != Field(name, None):
                raise EvohullError(
                    f"Two of the rules read column {name!r} in different ways. Give them the same "
                    "WITH lines."
                )
    return schema


def listed_rules(given: Rules | None) -> list[Rule]:
    rules = [given] if isinstance(given, str | Rule) else given or ()
    return [Rule.parse(rule) if isinstance(rule, str) else rule for rule in rules]


def read_text(path: str | PathLike[str]) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise EvohullError(f"{path} is not UTF-8 text.") from None


def bare_syntax(text: str) -> str:
    """Without comments, and with ? for whatever is in quotes."""
    return _QUOTED_OR_COMMENT.sub(lambda found: " " if found[1] else " ? ", text)


def _continues(line: str) -> bool:
    return line.upper().replace("(", " ").split()[:1] in [[word] for word in _CONTINUING]


def _is_unfinished(text: str) -> bool:
    outside_quotes = bare_syntax(text)
    is_open = outside_quotes.count("(") > outside_quotes.count(")") or "'" in outside_quotes
    is_open = is_open or outside_quotes.rstrip().endswith(":")
    return is_open or outside_quotes.upper().split()[-1] in (*_CONTINUING, "IF", "NOT")
