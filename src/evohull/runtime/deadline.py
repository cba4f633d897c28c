"""Long work in short slices, for the progress bar, the time limit and Ctrl-C."""

import signal
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from math import inf
from typing import Self

from rich.console import Console
from rich.progress import Progress

_SLICE_SECONDS = 0.1


class InterruptedWarning(UserWarning):
    """A fit was cut short by Ctrl-C."""


class Deadline(ExitStack):
    """The clock of one fit. It starts at once, so that setting up counts against `max_time`.

    Inside it, the first Ctrl-C only runs out the clock, and a second one aborts.
    """

    def __init__(self, max_time: float | None = None, verbose: bool = False) -> None:
        super().__init__()
        self._start, self._allowed = time.monotonic(), max_time or inf
        console = Console(stderr=True) if verbose else None
        self._bar = Progress(
            console=console, transient=True, redirect_stdout=False, disable=not verbose
        )
        self._verbose = verbose

    def __enter__(self) -> Self:
        self.callback(self._warn_if_interrupted)
        if self._verbose:
            self.enter_context(self._bar)
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            self.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, self._interrupt)
            )
        return self

    def is_over(self, share: float = 1.0) -> bool:
        """Whether to stop work that may use the first `share` of the time."""
        return self._left(share) <= 0

    def run(
        self, title: str, advance: Callable[[int], int], done: int, total: int, share: float = 1.0
    ) -> None:
        """Call `advance(target)`, which returns how far it got, until `total` is reached.

        Results must not depend on how the work is sliced. At least one slice is run.
        """
        task, stride, first = self._bar.add_task(title, total=total), 1, done
        while done < total and (done == first or not self.is_over(share)):
            start, before = time.monotonic(), done
            done = advance(min(done + stride, total))
            rate = (done - before) / max(time.monotonic() - start, 1e-6)
            seconds = min(_SLICE_SECONDS, self._left(share))
            stride = max(1, int(min(rate * seconds, 50 * (done - before))))
            self._bar.update(task, completed=done)

    def _left(self, share: float) -> float:
        return self._start + self._allowed * share - time.monotonic()

    def _interrupt(self, *_: object) -> None:
        self._allowed = 0
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def _warn_if_interrupted(self) -> None:
        if self._allowed == 0:
            warnings.warn("Interrupted: keeping the best found so far.", InterruptedWarning, 2)
