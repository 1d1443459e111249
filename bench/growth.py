"""Times every sampler and command through the command line, C and Python, at a usual size and at
ten times it along each axis, and prints a Markdown table.

Times are processor time on one core. The first figures are for the usual size, through the job's
first interface: time, peak memory, and time for each evaluation of the density. The other
interfaces' times are multiples of that one's, at whichever size that is greatest. For each axis a
cell gives the growth in time and in peak memory, through whichever interface that is greatest.
"""

import argparse
import contextlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from common import BENCH, BUILD, METROLANE, build, figure, print_header, print_row, weighed
from growth_jobs import C_API, CLI, INTERFACES, JOBS, OUTPUT, PYTHON, Job

AXES = ["rows", "parameters", "draws", "chains", "lines"]
PROGRAMS: dict[str, list[object]] = {
    CLI: [METROLANE],
    C_API: [BUILD / "growth_api"],
    PYTHON: [sys.executable, BENCH / "growth_api.py"],
}
REPEATS, REPEATED_SECONDS = 3, 0.05


class Reading(NamedTuple):
    seconds: float
    peak_bytes: int
    evaluations: int  # Where a run folder tells them.


Readings = dict[str, Reading]  # By interface.


def clear(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def once(job: Job, interface: str, sizes: dict[str, int]) -> Reading:
    clear(Path(OUTPUT))
    clear(Path("empty"))
    cache = {"METROLANE_CACHE": str(Path("empty" if job.cold else "cache").resolve())}
    usage = weighed([*PROGRAMS[interface], *job.words(**sizes)], cache, statuses=(0, 3))
    record = Path(OUTPUT, "run.json")
    evaluations = json.loads(record.read_text())["density_evaluations"] if record.exists() else 0
    seconds = float(usage.output) if interface == PYTHON else usage.processor
    return Reading(seconds, usage.peak_bytes, evaluations)


def best(job: Job, interface: str, sizes: dict[str, int]) -> Reading:
    """A run that had to fill the cache does not count, and a short one is repeated."""
    cached = sorted(Path("cache").rglob("*"))
    tries = [once(job, interface, sizes)]
    if cached != sorted(Path("cache").rglob("*")):
        tries = [once(job, interface, sizes)]
    while len(tries) < REPEATS and sum(each.seconds for each in tries) < REPEATED_SECONDS:
        tries.append(once(job, interface, sizes))
    return min(tries)


def measure_size(name: str, sizes: dict[str, int], options: argparse.Namespace) -> Readings:
    job, readings = JOBS[name], {}
    for interface in (each for each in job.interfaces if each in options.interfaces):
        readings[interface] = seconds, peak, evaluations = best(job, interface, sizes)
        if options.verbose:
            figures = f"{figure(1e3 * seconds)} ms, {figure(peak / 1e6)} MB"
            work = f", {evaluations} evaluations" if evaluations else ""
            print(f"{name} {[*sizes.values()]} {interface}: {figures}{work}", file=sys.stderr)
    return readings


def growth(usual: Readings, larger: Readings) -> str:
    time = max(larger[each].seconds / usual[each].seconds for each in usual)
    memory = max(larger[each].peak_bytes / usual[each].peak_bytes for each in usual)
    return f"{time:.1f} / {memory:.1f}"


def print_job(name: str, options: argparse.Namespace) -> None:
    sizes = JOBS[name].usual
    if not (usual := measure_size(name, sizes, options)):
        return
    larger = {
        axis: measure_size(name, {**sizes, axis: options.factor * size}, options)
        for axis, size in sizes.items()
        if axis in options.axes
    }
    first, *others = usual
    gaps = {
        other: max(one[other].seconds / one[first].seconds for one in (usual, *larger.values()))
        for other in others
    }
    seconds, peak, evaluations = usual[first]
    print_row(
        *(name, figure(1e3 * seconds), f"{peak / 1e6:.0f}"),
        figure(1e6 * seconds / evaluations) if evaluations and "rows" in sizes else "",
        *(f"{gaps[each]:.1f}" if each in gaps else "" for each in (C_API, PYTHON)),
        *(growth(usual, larger[axis]) if axis in larger else "" for axis in options.axes),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", help=f"default: all of {', '.join(JOBS)}")
    parser.add_argument("--axes", nargs="+", choices=AXES, default=AXES)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--factor", type=int, default=10)
    parser.add_argument("--verbose", action="store_true", help="show every measurement")
    parser.add_argument("--built", action="store_true", help="do not build first")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"there is no job called {', '.join(unknown)}")
    if not options.built:
        build("metrolane", "growth_api", "python_core")
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print_header("Job", "ms", "MB", "µs each", C_API, PYTHON, *map(str.capitalize, options.axes))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in options.jobs or JOBS:
            print_job(name, options)


if __name__ == "__main__":
    main()
