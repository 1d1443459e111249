"""What goes on beside a run: the progress line, and Ctrl-C."""

from __future__ import annotations

import contextlib
import math
import numbers
import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

from metrolane import _core
from metrolane._errors import UsageError, warn

_QUIET_SECONDS = 0.5  # Most runs end sooner, and need no bar.
_REDRAW_SECONDS = 0.2
_PATIENCE_SECONDS = 0.5
_BAR_WIDTH = 20


class Progress(NamedTuple):
    """What the option `progress` is called with, up to twenty times a second."""

    warming_up: bool
    iterations: int
    draws: int
    ess: float  # The least at the latest check; NaN before the first.
    fraction: float  # An estimate, for this phase.

    def __str__(self) -> str:
        phase = "warm-up" if self.warming_up else "sampling"
        bar = "#" * int(self.fraction * _BAR_WIDTH)
        detail = f"{self.iterations} iterations" if self.warming_up else f"{self.draws} draws"
        detail += "" if math.isnan(self.ess) else f", ESS {self.ess:.0f}"
        return f"{phase:8} [{bar:{_BAR_WIDTH}}] {self.fraction:4.0%}  {detail}"


class _Line:
    """A line that is rewritten in place, in a notebook or on a terminal."""

    def __init__(self) -> None:
        self._display: Any = None

    def show(self, line: str) -> None:
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            bundle = {"text/plain": line} if line else {"text/html": "", "text/plain": ""}
            if self._display:
                self._display.update(bundle, raw=True)
            else:
                self._display = ipython.display.display(bundle, raw=True, display_id=True)
        elif sys.stderr and sys.stderr.isatty():
            print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)


class Watch:
    """Within it, Ctrl-C asks the run to stop after its iteration, from where it can be extended.

    A second one raises KeyboardInterrupt at once, and is sent unasked if the function is slow.
    """

    def __init__(self, options: Mapping[str, Any]) -> None:
        progress = options.get("progress")
        if not (callable(progress) or isinstance(progress, bool | None)):
            raise UsageError(f"progress must be a function, True or False, not {progress!r}")
        self._callback = progress if callable(progress) else None
        self._line = _Line() if progress in (None, True) and not options.get("quiet") else None
        self._started = time.monotonic()
        self._drawn_at = 0.0
        self._second_signal: threading.Timer | None = None
        self.interrupted_after: float | None = None
        self.watches = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        self.attention = self._report, self.watches

    def __enter__(self) -> Self:
        if self.watches:
            signal.signal(signal.SIGINT, self._interrupt)
            _core.watch_interrupts()
            _core.set_build_cutoff(True, 0)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if self._second_signal:
                self._second_signal.cancel()
        finally:
            self.watches, watched = False, self.watches
            if watched:
                _core.set_build_cutoff(False, 0)
                signal.signal(signal.SIGINT, signal.default_int_handler)
            del self.attention
        if self._line and self._drawn_at:
            self._line.show("")
        if self.interrupted_after is not None and isinstance(error, Exception):
            raise KeyboardInterrupt from None

    def _interrupt(self, *_: object) -> None:
        is_second = self.interrupted_after is not None
        if is_second and self.watches:
            raise KeyboardInterrupt
        self.interrupted_after = time.monotonic() - self._started
        if self.watches:
            arguments = threading.get_ident(), signal.SIGINT
            self._second_signal = threading.Timer(_PATIENCE_SECONDS, signal.pthread_kill, arguments)
            self._second_signal.start()

    def _report(
        self, warming_up: bool, iterations: int, draws: int, ess: float, done: float, warning: str
    ) -> bool:
        if warning:
            if self._line and self._drawn_at:
                self._line.show("")
            warn(f"{warning} Name the variables that you need with keep=[...].", UserWarning)
        progress = Progress(bool(warming_up), iterations, draws, ess, done)
        seconds = time.monotonic() - self._started
        if self._callback:
            self._callback(progress)
        elif self._line and seconds > max(_QUIET_SECONDS, self._drawn_at + _REDRAW_SECONDS):
            self._drawn_at = seconds
            self._line.show(f"{progress}, {seconds:.0f} s")
        return self.interrupted_after is None


@contextlib.contextmanager
def interruptible(max_time: object = None) -> Iterator[bool]:
    """For work that has nothing to keep, such as a build. Gives whether it watches Ctrl-C."""
    seconds = float(max_time) if isinstance(max_time, numbers.Real) else 0.0
    with Watch({"quiet": True}) as watch:
        try:
            if seconds:
                _core.set_build_cutoff(watch.watches, seconds)
            yield watch.watches
        finally:
            if seconds:
                _core.set_build_cutoff(False, 0)
    if watch.interrupted_after is not None:
        raise KeyboardInterrupt
