"""Results go to standard output, and everything else to standard error."""

import json
import re
import shlex
import sys

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    print(_harmless(text))


def note(text: str) -> None:
    print(_harmless(text), file=sys.stderr)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def command_typed() -> str:
    return shlex.join(["evohull", *sys.argv[1:]])


def _harmless(text: str) -> str:
    """A terminal would obey control characters in users' text."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
