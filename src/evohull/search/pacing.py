"""Long work in short slices, for the progress bar, the time limit and Ctrl-C."""

import time
import warnings
from collections.abc import Callable
from math import inf
from types import TracebackType
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress

_SLICE_SECONDS = 0.1


class Pace:
    """The clock of one fit. It starts at once, so that setting up counts against `max_time`."""

    def __init__(self, max_time: float | None = None, verbose: bool = False) -> None:
        self._start = time.monotonic()
        self._deadline = inf if max_time is None else self._start + max_time
        self._bar = _progress_bar() if verbose else None
        self.interrupted = False

    def __enter__(self) -> Self:
        if self._bar is not None:
            self._bar.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._bar is not None:
            self._bar.stop()

    def is_over(self, share: float = 1.0) -> bool:
        """Whether to stop work that may use the first `share` of the time."""
        allowed = (self._deadline - self._start) * share
        return self.interrupted or time.monotonic() - self._start >= allowed

    def run(
        self, title: str, advance: Callable[[int], int], done: int, total: int, share: float = 1.0
    ) -> None:
        """Call `advance(target)`, which returns how far it got, until `total` is reached.

        Results must not depend on how the work is sliced. At least one slice is run.
        """
        task = None if self._bar is None else self._bar.add_task(title, total=total)
        stride, first = 1, done
        try:
            while done < total and (done == first or not self.is_over(share)):
                start, before = time.monotonic(), done
                done = advance(min(done + stride, total))
                rate = (done - before) / max(time.monotonic() - start, 1e-6)
                seconds = min(_SLICE_SECONDS, max(self._deadline - time.monotonic(), 0.001))
                stride = max(1, int(min(rate * seconds, 50 * (done - before))))
                if self._bar is not None and task is not None:
                    self._bar.update(task, completed=done)
        except KeyboardInterrupt:
            if done == 0:
                raise
            self.interrupted = True
            warnings.warn("Interrupted: keeping the best found so far.", stacklevel=2)


def _progress_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
