"""Rules that are given as an option's value."""

from pathlib import Path

from evohull.rules.rule import Rule
from evohull.rules.rule_files import read_rules


def rule_file(given: str | None) -> Path | None:
    return Path(given[1:]) if given and given.startswith("@") else None


def rules_in(given: str) -> list[Rule]:
    """The rule itself, or those in @FILE."""
    return read_rules(file) if (file := rule_file(given)) else [Rule.parse(given)]
