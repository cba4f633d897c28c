"""The `evohull` command. Each command's work is imported only when it runs."""

import os
import sys
import warnings

from evohull.cli.app import app
from evohull.cli.output import note
from evohull.errors import EvohullError, naming_command_line_options

_BROKEN_PIPE = 141  # as if killed by SIGPIPE, like other tools


def main() -> None:
    """Any error but those caught here is a fault of ours, and shows its traceback."""
    warnings.showwarning = lambda message, *_, **__: note(f"note: {message}")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        try:
            with naming_command_line_options():
                app(prog_name="evohull")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        _abandon_output()
        sys.exit(_BROKEN_PIPE)
    except OSError as error:
        _abandon_output()
        _fail(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
    except MemoryError:
        _fail("There is not enough memory for this. Use fewer rows or columns.")
    except EvohullError as error:
        _fail(str(error))


def _fail(message: str) -> None:
    note(f"error: {message}")
    sys.exit(1)


def _abandon_output() -> None:
    """If standard output is what failed, Python's last flush on the way out would fail again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
