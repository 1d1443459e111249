"""What the benchmarks share: paths, timed commands, the ESS estimator and tables."""

import json
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BENCH = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("METROLANE_BUILD", BENCH.parent / "build")).resolve()
METROLANE = BUILD / "metrolane"

Array = NDArray[np.float64]
Command = Sequence[object]


@dataclass(frozen=True)
class Posterior:
    """A folder that holds model.stan, data.json, points.json and reference.json."""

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

    def typical_points(self) -> str:
        """The posterior draws that begin points.json, as plain numbers."""
        points = json.loads(self.points.read_text())["points"][:3]
        return " ".join(repr(value) for point in points for value in point["unconstrained"])

    def parameters(self) -> list[str]:
        return list(json.loads((self.folder / "reference.json").read_text())["variables"])


class CommandError(RuntimeError):
    """A program that was being measured failed."""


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
    if done.returncode not in statuses:
        raise CommandError(f"{shlex.join(words)} exited with {done.returncode}:\n{done.stderr}")
    return done


def build(*targets: str) -> None:
    run(["cmake", "--build", BUILD, "--parallel", os.cpu_count(), "--target", *targets])


def timed(command: Command, env: Mapping[str, str] | None, statuses: Iterable[int] = (0,)) -> float:
    """Seconds on the wall for the whole process."""
    start = time.perf_counter()
    run(command, env=env, statuses=statuses)
    return time.perf_counter() - start


@dataclass(frozen=True)
class Fit:
    seconds: float
    columns: list[str]
    draws: Array  # (chain, draw, column)
    info: dict[str, Any] = field(default_factory=dict)  # metrolane's run.json

    def column(self, name: str) -> Array:
        return self.draws[:, :, self.columns.index(name)]


def sample(arguments: Command, env: Mapping[str, str] | None = None) -> Fit:
    """Runs `metrolane sample` on one thread. A run that did not converge is still a result."""
    with tempfile.TemporaryDirectory() as folder:
        command = [METROLANE, "sample", *arguments, "--threads", 1, "--quiet", "-o", folder]
        seconds = timed(command, env, statuses=(0, 3))
        info = json.loads(Path(folder, "run.json").read_text())
        draws = np.load(Path(folder, "draws.npy")).swapaxes(0, 1)
    return Fit(seconds, info["columns"], draws, info)


def ess(draws: Array, method: str) -> float:
    """By ArviZ, so that one outside estimator judges every tool. `draws` is (chain, draw)."""
    import arviz  # Takes seconds, which the gradient table need not wait for.

    return float(arviz.ess(draws, method=method))


class Yield(NamedTuple):
    seconds: float
    ess: float  # The least bulk or tail ESS over the parameters.


def yield_of(fit: Fit, posterior: Posterior) -> Yield:
    columns = map(fit.column, posterior.parameters())
    sizes = [ess(column, method) for column in columns for method in ("bulk", "tail")]
    return Yield(fit.seconds, float(np.min(sizes)))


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
