"""Threads for kernels, which release the GIL."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from itertools import pairwise, takewhile
from typing import Self, TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers(ExitStack):
    """Inside, libraries use one thread each, so `n_jobs` is all that runs and changes no result."""

    def __init__(self, n_jobs: int | None) -> None:
        super().__init__()
        self._count = int(effective_n_jobs(n_jobs))

    def __enter__(self) -> Self:
        self.enter_context(_libraries().limit(limits=1))
        self._pool = ThreadPoolExecutor(self._count, initializer=_limit_this_thread)
        self.callback(self._pool.shutdown, cancel_futures=True)
        return self

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        return list((map if self._count == 1 else self._pool.map)(function, tasks))

    def first_few(
        self, function: Callable[[int], Result], count: int, is_late: Callable[[], bool]
    ) -> list[Result]:
        """Results for 0, 1, ... up to `count`, or for fewer, but at least one, if it gets late."""
        results = self.map(lambda n: [] if n and is_late() else [function(n)], range(count))
        return [result for [result] in takewhile(bool, results)]

    def meanwhile(self, function: Callable[[], None]) -> Callable[[], object]:
        """With a core to spare, run `function` in another process. Returns a way to wait for it.

        Threads cannot compile at the same time, but that process can fill the cache for this one.
        Nothing may rest on its success.
        """
        if self._count > 1 and not getattr(sys, "frozen", False):
            script = f"from {function.__module__} import {function.__name__} as run; run()"
            env = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))}
            quiet = subprocess.DEVNULL
            with suppress(OSError):
                command = [sys.executable, "-P", "-c", script]
                process = subprocess.Popen(
                    command, env=env, stdin=quiet, stdout=quiet, stderr=quiet
                )
                self.enter_context(process)
                self.callback(process.kill)
                return process.wait
        return lambda: None

    def slices(self, size: int) -> list[slice]:
        """`range(size)`, shared out."""
        ends = {size * worker // self._count for worker in range(self._count + 1)}
        return [slice(start, stop) for start, stop in pairwise(sorted(ends))]


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _limit_this_thread() -> None:
    """OpenMP's limit belongs to a thread, not to the process."""
    _libraries().limit(limits=1, user_api="openmp")
