"""Where compiled kernels are kept.

Numba's own cache looks only at the file of the function that it caches, so it would keep running
old code after a helper in another file changed. Ours is keyed on every file that holds kernels.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core import caching
from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent.parent


def cache_home() -> Path:
    return Path(numba.config.CACHE_DIR or user_cache_path("evohull"))


@cache
def _cache_folder(subpackage: str) -> Path:
    """Kernels call helpers from their own subpackage, from this one, `search` and `forests`."""
    # Each kind of machine gets its own folder, so that those sharing a home cannot mix their code.
    machine = numba.config.CPU_NAME or get_host_cpu_name(), numba.config.BOUNDSCHECK
    digest = hashlib.sha256(f"{numba.__version__} {machine}".encode())
    for folder in sorted({subpackage, "runtime", "search", "forests"}):
        for source in sorted((_PACKAGE / folder).rglob("*.py")):
            digest.update(source.read_bytes())
    return cache_home() / digest.hexdigest()[:16]


def has_kernels_of(subpackage: str) -> bool:
    """Whether any were compiled before. Their files' names have their modules'."""
    return any(_cache_folder(subpackage).glob(f"*-evohull.{subpackage}.*"))


@cache
def _announce() -> None:
    print("evohull: compiling the search for this machine, once...", file=sys.stderr)


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, module: str) -> None:
        self._py_file = module
        self._folder = _cache_folder(module.split(".")[1])

    @classmethod
    def from_function(cls, function: Callable[..., Any], _path: str) -> "_Locator":
        return cls(function.__module__)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return self._py_file


class _Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """A cache that is damaged or unwritable costs a compilation, never a failure."""

    _impl_class = _Files

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, context)
        except Exception:  # a damaged file can fail to unpickle in any way
            compiled = None
            with suppress(OSError):
                self.flush()  # or saving would read the damaged index again
        if compiled is None:
            _announce()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)
