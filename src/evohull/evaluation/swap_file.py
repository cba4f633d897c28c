"""The rows of a swap set, written out."""

from dataclasses import replace
from pathlib import Path

from evohull.models.file_values import FileValues
from evohull.models.streaming import Request, form_of, write_rows
from evohull.policies.policy import Policy
from evohull.rules.conditions import all_of, negate
from evohull.rules.rule import Rule
from evohull.table.files.data_file import DataFile


def write_swaps(file: DataFile, new: Rule, current: Rule, ids: list[str], path: Path) -> None:
    """The rows that only one of the two rules flags: their `ids`, or else all their columns."""
    sides = {"added": (new, current), "dropped": (current, new)}
    tiers = {
        change: replace(own, condition=all_of(own.condition, negate(other.condition)), kept=None)
        for change, (own, other) in sides.items()
    }
    policy = Policy(tiers.items(), "same")
    heading = "change" + "_" * any(name.lower() == "change" for name in ids or file.names)
    request = Request(policy, None, ids or file.names, False, form_of(path), heading=heading)
    write_rows(replace(request, omitted="same"), file, FileValues(file, policy.inputs), path)
