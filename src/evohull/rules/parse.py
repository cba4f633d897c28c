"""Rules read from text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, time
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.limits import MAX_POINTS, MAX_RULE_CHARACTERS, MAX_RULE_DEPTH
from evohull.rules import conditions
from evohull.rules.clauses import Clause, schema_of
from evohull.rules.conditions import Among, Compare, Condition, Lottery, Missing, Term
from evohull.rules.text import BARE_NAME
from evohull.table.kinds import Value, kind_of
from evohull.table.schema import Schema

GRAMMAR = rf"""
rule: "IF"i either "THEN"i label "ELSE"i label clause*
    | either clause*                                     -> unlabelled
clause: WITH STRING ("," STRING)* AS "MISSING"i [where]  -> markers
    | WITH names AS (NAME | DATE) ["(" settings ")"]
where: "IN"i name ("," name)*
names: name ("," name)*
settings: setting ("," setting)*
setting: NAME [STRING | NUMBER]
?either: both ("OR"i both)*
?both: operand ("AND"i operand)*
?operand: "NOT"i operand                                 -> negation
    | "(" either ")"
    | "(" "IF"i either "THEN"i either "ELSE"i either ")" -> branch
    | "AT"i "LEAST"i NUMBER "OF"i "(" either ("," either)* ")" -> checklist
    | "AT"i "LEAST"i NUMBER _POINTS_OF "(" term ("," term)* ")" -> points_checklist
    | "ALWAYS"i                                          -> true
    | "NEVER"i                                           -> false
    | name "IS"i [NOT] ("MISSING"i | "NULL"i)            -> missing
    | name [NOT] "IN"i "SAMPLE"i NUMBER                  -> lottery
    | value OPERATOR name OPERATOR value [OR_MISSING]    -> within
    | name "BETWEEN"i value "AND"i value                 -> between
    | test
    | test OR_MISSING                                   -> or_missing
term: either ":" NUMBER
test: name OPERATOR value                                -> comparison
    | name [NOT] "IN"i "(" value ("," value)* ")"        -> membership
?value: NUMBER -> number | DATE STRING -> day | TIME -> clock | word
?label: NUMBER -> numeric_label | word
word: STRING -> string | "TRUE"i -> true | "FALSE"i -> false
name: (NAME | WITH | AS) -> bare | QUOTED_NAME -> string

NOT: "NOT"i
WITH: "WITH"i
AS: "AS"i
DATE: "DATE"i
TIME.1: /TIME\s*'[^']*'/i
OPERATOR: "<=" | ">=" | "!=" | "<>" | "==" | "<" | ">" | "="
NUMBER.1: /[-+]?(inf\b|([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?)/i
STRING: /'[^']*(''[^']*)*'/
QUOTED_NAME: /"[^"]*(""[^"]*)*"/
NAME: /{BARE_NAME}/
OR_MISSING.1: /\(\s*or\s+missing\s*\)/i
_POINTS_OF.1: /points?\s+of\b/i
%ignore /\s+/
%ignore /(#|--)[^\n]*/
"""
_NAMED = re.compile(r"""\s*+("(?:[^"]|"")++"|[^:'"()<>=#\n]++(?:\([^:()\n]*+\) *+)?):""")
_STACK_PER_LEVEL = 9
_TOO_DEEP = f"The rule is nested more than {MAX_RULE_DEPTH} levels deep."


class Parsed(NamedTuple):
    condition: Condition
    labels: tuple[Label, Label] | None  # for rows that meet the condition, and that fail it
    schema: Schema


def split_name(text: str) -> tuple[str, str]:
    """A rule's name, if it starts with one, and its text with the name blanked out."""
    if not (found := _NAMED.match(text)):
        return "", text
    name = found[1].strip()
    return Builder().string(name) if name[0] == '"' else name, " " * found.end() + text[
        found.end() :
    ]


def parse_rule(text: str) -> Parsed:
    condition, labels, clauses = parse_with(_parser(), text, "rule")
    if labels and labels[0] == labels[1]:
        raise EvohullError(f"The rule gives the same label, {labels[0]!r}, after THEN and ELSE.")
    return Parsed(condition, labels, schema_for([condition], clauses))


def parse_with(grammar: Lark, text: str, noun: str) -> Any:
    """What the grammar's builder makes of the text, which is refused at once if past a limit."""
    if len(text) > MAX_RULE_CHARACTERS:
        raise EvohullError(f"The {noun} is longer than {MAX_RULE_CHARACTERS:,} characters.")
    parser = grammar.parse_interactive(text)
    try:
        for _ in parser.iter_parse():
            if len(parser.parser_state.state_stack) > _STACK_PER_LEVEL * MAX_RULE_DEPTH:
                raise EvohullError(_TOO_DEEP)
        return parser.feed_eof()  # type: ignore[no-untyped-call]
    except UnexpectedInput as error:
        raise EvohullError(_syntax_message(error, text, noun)) from None


def schema_for(parsed: Sequence[Condition], clauses: Sequence[Clause]) -> Schema:
    """What the WITH lines say of the conditions' columns."""
    if max(map(conditions.depth, parsed)) > MAX_RULE_DEPTH:
        raise EvohullError(_TOO_DEEP)
    columns = (test.column for condition in parsed for test in conditions.tests_in(condition))
    return schema_of(clauses, columns) if clauses else Schema()


def whole_points(digits: str) -> int:
    if not (float(digits).is_integer() and abs(float(digits)) <= MAX_POINTS):
        raise EvohullError(f"Points must be whole numbers, up to {MAX_POINTS:,}, not {digits}.")
    return int(float(digits))


def _syntax_message(error: UnexpectedInput, text: str, noun: str) -> str:
    if getattr(getattr(error, "token", None), "type", None) == "$END":
        return f"The {noun} ends too early, after {text[-30:]!r}."
    start = error.pos_in_stream or 0
    return (
        f"Cannot read the {noun} at line {error.line}, column {error.column}: "
        f"{text[start : start + 30]!r}. Text goes in 'single quotes', and a column name with "
        'spaces in "double quotes".'
    )


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start="rule", parser="lalr", lexer="basic", transformer=Builder())


@v_args(inline=True)
class Builder(Transformer[Token, Any]):
    """One method for each production of the grammar."""

    either = staticmethod(conditions.any_of)
    both = staticmethod(conditions.all_of)
    negation = staticmethod(conditions.negate)
    branch = staticmethod(conditions.if_else)

    def rule(
        self, condition: Condition, positive: Label, negative: Label, *clauses: Clause
    ) -> tuple[object, ...]:
        return condition, (positive, negative), clauses

    def unlabelled(self, condition: Condition, *clauses: Clause) -> tuple[object, ...]:
        return condition, None, clauses

    def markers(self, _with: Token, *parts: Any) -> Clause:
        *tokens, _as, columns = parts
        return Clause(list(map(self.string, tokens)), None, {"columns": columns})

    def where(self, *names: str) -> tuple[str, ...]:
        return names

    def clause(
        self, _with: Token, names: list[str], _as: Token, kind: str, settings: dict[str, Any] | None
    ) -> Clause:
        return Clause(names, str(kind), settings or {})

    def names(self, *names: str) -> list[str]:
        return list(names)

    def settings(self, *settings: tuple[str, object]) -> dict[str, object]:
        return dict(settings)

    def setting(self, name: str, value: Token | None) -> tuple[str, object]:
        if value is None:
            return name.lower(), True
        return name.lower(), (self.string if value.type == "STRING" else self.numeric_label)(value)

    def checklist(self, k: str, *parts: Condition) -> Condition:
        if float(k) not in range(1, len(parts) + 1):
            raise EvohullError(f"AT LEAST needs a whole number from 1 to {len(parts)}, not {k}.")
        return conditions.at_least(int(float(k)), parts)

    def points_checklist(self, k: str, *terms: Term) -> Condition:
        condition = conditions.points_of_at_least(whole_points(k), terms)
        if isinstance(condition, bool):
            raise EvohullError(f"These terms {'always' if condition else 'never'} give {k} points.")
        return condition

    def term(self, part: Condition, points: str) -> Term:
        return part, whole_points(points)

    def missing(self, name: str, negation: Token | None) -> Missing:
        return Missing(name, negation is not None)

    def lottery(self, name: str, negation: Token | None, share: str) -> Lottery:
        if not 0 <= float(share) <= 1:
            raise EvohullError(f"SAMPLE needs a share from 0 to 1, not {share}.")
        return Lottery(name, float(share), negation is not None)

    def between(self, name: str, low: Value, high: Value) -> Condition:
        return conditions.all_of(
            self.comparison(name, ">=", low), self.comparison(name, "<=", high)
        )

    def within(
        self, low: Value, above: str, name: str, below: str, high: Value, or_missing: Token | None
    ) -> Condition:
        if not {above, below} <= {"<", "<="}:
            raise EvohullError(f"Write a range of {name} from its low end, as in 1 <= x < 5.")
        ends = (
            self.comparison(name, above.replace("<", ">"), low),
            self.comparison(name, below, high),
        )
        return conditions.all_of(*(replace(end, or_missing=bool(or_missing)) for end in ends))

    def or_missing(self, test: Compare | Among, _: Token) -> Compare | Among:
        return replace(test, or_missing=True)

    def comparison(self, name: str, operator: Any, value: Value) -> Compare | Among:
        if operator in ("=", "==", "!=", "<>"):
            return Among(name, (value,), negated=operator in ("!=", "<>"))
        if isinstance(value, str | bool):
            raise EvohullError(f"{name} {operator} needs a number or a DATE, not {value!r}.")
        return Compare(name, operator[:], value)

    def membership(self, name: str, negation: Token | None, *values: Value) -> Among:
        if len(set(map(kind_of, values))) > 1:
            raise EvohullError(f"The values listed for column {name!r} are of different kinds.")
        return Among(name, tuple(sorted(set(values))), negation is not None)

    def day(self, _: Token, quoted: str) -> date:
        try:
            return date.fromisoformat(self.string(quoted))
        except ValueError:
            raise EvohullError(f"Write the date {quoted} as 'YYYY-MM-DD'.") from None

    def clock(self, token: str) -> time:
        try:
            clock = time.fromisoformat(token.split("'")[1])
        except ValueError:
            clock = None
        if clock is None or clock.tzinfo:
            raise EvohullError(f"Write {token} as TIME 'HH:MM' or TIME 'HH:MM:SS'.")
        return clock

    def number(self, digits: str) -> float:
        return float(digits)

    def numeric_label(self, digits: str) -> int | float:
        return int(digits) if digits.lstrip("+-").isdigit() and len(digits) < 30 else float(digits)

    def bare(self, name: Token) -> str:
        return str(name)

    def string(self, quoted: str) -> str:
        return quoted[1:-1].replace(quoted[0] * 2, quoted[0])

    def true(self) -> bool:
        return True

    def false(self) -> bool:
        return False
