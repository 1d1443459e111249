"""One run of a peer: what it is asked for, and a process of its own in which it can be cut off."""

import math
import os
import pickle
import resource
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import get_context

from common import CommandError, Fit, processor_seconds

CHAINS, WARMUP, DRAWS = 4, 1000, 1000


@dataclass(frozen=True)
class Job:
    seed: int
    chains: int = CHAINS
    limit: float = math.inf  # Seconds of processor time.
    counted: bool = False  # Whether gradients are to be counted even where that takes time.

    @contextmanager
    def limited(self) -> Iterator[None]:
        """Past the limit SIGXCPU ends this process, or a program that it started."""
        _, hard = before = resource.getrlimit(resource.RLIMIT_CPU)
        if self.limit < math.inf:
            seconds = math.ceil(processor_seconds() + self.limit)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, hard))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_CPU, before)


def apart(work: Callable[[], Fit]) -> Fit:
    """Works in a forked process. Raises TimeoutError if a job's limit ended it."""
    with tempfile.TemporaryFile() as answer:

        def child() -> None:
            try:
                pickle.dump(work(), answer)
            except CommandError as fault:
                if fault.status == -signal.SIGXCPU:
                    os._exit(fault.status % 256)
                raise
            answer.flush()

        process = get_context("fork").Process(target=child)
        process.start()
        process.join()
        if process.exitcode in (-signal.SIGXCPU, -signal.SIGXCPU % 256):
            raise TimeoutError
        if process.exitcode:
            raise CommandError(f"its process ended with status {process.exitcode}")
        answer.seek(0)
        fit: Fit = pickle.load(answer)
    return fit
