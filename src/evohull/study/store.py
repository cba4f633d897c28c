"""Finished runs, each stored the moment it ends under a key made of all that decides it."""

import hashlib
import inspect
import json
import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import joblib

from evohull.errors import EvohullError
from evohull.study.trial import Results

VERSION = 1
_PACKAGE = Path(__file__).parent.parent


class Store:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / "runs.sqlite"
        try:
            self._db = sqlite3.connect(path, isolation_level=None, timeout=60)
            [(version,)] = self._db.execute("PRAGMA user_version")
            if version > VERSION:
                raise EvohullError(f"{path} is from a newer evohull. Upgrade to open it.")
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                f"PRAGMA user_version = {VERSION};"
                "CREATE TABLE IF NOT EXISTS runs (key TEXT PRIMARY KEY, run TEXT, outcome TEXT)"
            )
        except sqlite3.DatabaseError as error:
            raise EvohullError(f"{path} cannot hold a study's runs: {error}") from None

    def outcomes(self) -> dict[str, Results | str]:
        """A run's results, or the reason that it failed."""
        stored = self._db.execute("SELECT key, outcome FROM runs")
        return {key: json.loads(outcome) for key, outcome in stored}

    def put(self, key: str, run: dict[str, Any], outcome: Results | str) -> None:
        try:
            self._db.execute(
                "REPLACE INTO runs VALUES (?, ?, ?)",
                (key, json.dumps(run), json.dumps(outcome, default=float)),
            )
        except sqlite3.DatabaseError as error:
            raise EvohullError(
                f"A run could not be stored: {error}. Earlier runs are kept."
            ) from None

    def close(self) -> None:
        self._db.close()


def package_digest() -> str:
    """Of all of evohull's own code, as a change anywhere in it may change a run."""
    digest = hashlib.sha256()
    for source in sorted(_PACKAGE.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def describe(value: Any) -> Any:
    """A value that is the same in every process for the same method, code included."""
    if isinstance(value, partial):
        return describe([value.func, value.args, value.keywords])
    if inspect.isfunction(value) or inspect.isclass(value):
        # Pickling a script's function takes in the variables that it reads.
        is_local = inspect.isfunction(value) or value.__module__ == "__main__"
        return [
            value.__qualname__,
            _source_of(value),
            is_local and joblib.hash(cloudpickle.dumps(value)),
        ]
    if hasattr(value, "get_params"):
        return [describe(type(value)), describe(value.get_params(deep=False))]
    if isinstance(value, dict):
        return {str(key): describe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(describe, value))
    return value if isinstance(value, str | int | float | None) else joblib.hash(value)


def _source_of(definition: Any) -> str:
    """A digest of its whole file, since it may call what else is there."""
    try:
        return str(joblib.hash(Path(inspect.getfile(definition)).read_bytes()))
    except (OSError, TypeError):  # typed at a prompt or in a notebook
        return ""
