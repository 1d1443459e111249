"""What the benchmarks share: paths, timed commands, the ESS estimator and tables."""

import json
import os
import re
import resource
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

BENCH = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("METROLANE_BUILD", BENCH.parent / "build")).resolve()
METROLANE = BUILD / "metrolane"

Array = NDArray[np.float64]
Command = Sequence[object]
T = TypeVar("T")


@dataclass(frozen=True)
class Posterior:
    """A folder that holds model.stan, data.json, reference.json and perhaps points.json."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def model(self) -> Path:
        return self.folder / "model.stan"

    @property
    def data(self) -> Path:
        return self.folder / "data.json"

    @property
    def points(self) -> Path:
        return self.folder / "points.json"

    @property
    def reference(self) -> Path:
        return self.folder / "reference.json"

    def typical_points(self) -> str:
        """The posterior draws that begin points.json, as plain numbers."""
        points = json.loads(self.points.read_text())["points"][:3]
        return " ".join(repr(value) for point in points for value in point["unconstrained"])

    def parameters(self) -> dict[str, dict[str, float]]:
        """The reference quantiles of each."""
        return dict(json.loads(self.reference.read_text())["variables"])


def posteriors_in(folders: Iterable[Path], names: Collection[str] = ()) -> list[Posterior]:
    """Those that are named, or all."""
    models = [model for folder in folders for model in sorted(folder.glob("*/model.stan"))]
    found = [Posterior(model.parent.resolve()) for model in models]
    if missing := set(names) - {posterior.name for posterior in found}:
        raise CommandError(f"there is no posterior called {', '.join(sorted(missing))}")
    if not found:
        raise CommandError("there is no folder with a model.stan in the folders given")
    return [posterior for posterior in found if not names or posterior.name in names]


class CommandError(RuntimeError):
    """A program that was being measured failed."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


def check_status(words: list[str], status: int, allowed: Iterable[int], log: str) -> None:
    if status not in allowed:
        raise CommandError(f"{shlex.join(words)} exited with {status}:\n{log}", status)


def run(
    command: Command,
    *,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    statuses: Iterable[int] = (0,),
) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        input=stdin,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        check=False,
    )
    check_status(words, done.returncode, statuses, done.stderr)
    return done


def build(*targets: str) -> None:
    run(["cmake", "--build", BUILD, "--parallel", os.cpu_count(), "--target", *targets])


class Cost(NamedTuple):
    """In seconds."""

    wall: float
    processor: float


def processor_seconds() -> float:
    """Of this process, and of the children that it has waited for."""
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in used)


def measure(work: Callable[[], T]) -> tuple[T, Cost]:
    processor, wall = processor_seconds(), time.perf_counter()
    result = work()
    return result, Cost(time.perf_counter() - wall, processor_seconds() - processor)


def timed_output(
    command: Command, env: Mapping[str, str] | None, statuses: Iterable[int]
) -> tuple[Cost, str]:
    """The whole process. `run` would add half a millisecond of its own for pipes."""
    words, environment = [str(word) for word in command], {**os.environ, **(env or {})}
    with tempfile.TemporaryFile("w+") as log:
        actions = [(os.POSIX_SPAWN_DUP2, log.fileno(), stream) for stream in (1, 2)]
        start = time.perf_counter()
        _, ending, usage = os.wait4(
            os.posix_spawnp(words[0], words, environment, file_actions=actions), 0
        )
        wall = time.perf_counter() - start
        log.seek(0)
        check_status(words, os.waitstatus_to_exitcode(ending), statuses, output := log.read())
    return Cost(wall, usage.ru_utime + usage.ru_stime), output


def timed(
    command: Command, env: Mapping[str, str] | None = None, statuses: Iterable[int] = (0,)
) -> Cost:
    return timed_output(command, env, statuses)[0]


class Usage(NamedTuple):
    wall: float
    processor: float
    peak_bytes: int
    output: str


def weighed(
    command: Command, env: Mapping[str, str] | None = None, statuses: Iterable[int] = (0,)
) -> Usage:
    """Under GNU time: a child of this process would inherit its peak memory."""
    with tempfile.NamedTemporaryFile("r") as kilobytes:
        watched = ["time", "-q", "-f", "%M", "-o", kilobytes.name, *command]
        cost, output = timed_output(watched, env, statuses)
        return Usage(*cost, 1024 * int(kilobytes.read()), output)


@dataclass(frozen=True)
class Fit:
    cost: Cost
    columns: list[str]
    draws: Array  # (chain, draw, column)
    info: dict[str, Any] = field(default_factory=dict)  # metrolane's run.json, or keys named alike.

    @property
    def seconds(self) -> float:
        return self.cost.wall

    def column(self, name: str) -> Array:
        return self.draws[:, :, self.columns.index(name)]


def read_fit(folder: Path, cost: Cost, mapping: Literal["r"] | None = None) -> Fit:
    info = json.loads((folder / "run.json").read_text())
    return Fit(cost, info["columns"], np.load(folder / "draws.npy", mapping).swapaxes(0, 1), info)


def sample(arguments: Command, env: Mapping[str, str] | None = None) -> Fit:
    """Runs `metrolane sample` on one thread. A run that did not converge is still a result."""
    with tempfile.TemporaryDirectory() as folder:
        command = [METROLANE, "sample", *arguments, "--threads", 1, "--quiet", "-o", folder]
        cost = timed(command, env, statuses=(0, 3))
        return read_fit(Path(folder), cost)


def ess(draws: Array, method: str) -> float:
    """By ArviZ, so that one outside estimator judges every tool. `draws` is (chain, draw)."""
    import arviz  # Takes seconds, which the gradient table need not wait for.

    return float(arviz.ess(draws, method=method))


def dotted(name: str) -> str:
    """theta[1,2] as CmdStan's header has it: theta.1.2."""
    return re.sub(r"[\[,]", ".", name).rstrip("]")


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row("---", *["---:"] * (len(titles) - 1))
