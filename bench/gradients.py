"""Times one gradient beside CmdStan's on a folder of posteriors, and prints a Markdown table."""

import argparse
import platform
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

import cmdstan
from cmdstan import CmdStan
from common import (
    BUILD,
    CommandError,
    Posterior,
    build,
    figure,
    posteriors_in,
    print_header,
    print_row,
    run,
)

LEVELS = {"x86_64": ["avx512", "avx2", "sse2"], "aarch64": ["neon"]}.get(platform.machine(), [])


def gradient_seconds(posterior: Posterior, level: str) -> float | None:
    """None if this processor cannot run the level."""
    command = [BUILD / "time_gradient", posterior.model, posterior.data]
    done = run(command, stdin=posterior.typical_points(), env={"METROLANE_SIMD": level})
    seconds, used = done.stdout.split()
    return float(seconds) if used == level else None


def gradient_table(posteriors: Sequence[Posterior], peer: CmdStan, levels: Sequence[str]) -> None:
    levels = [level for level in levels if gradient_seconds(posteriors[0], level)]
    titles = [title for level in levels for title in (f"{level}, µs", "ratio")]
    print_header("Posterior", "CmdStan, µs", *titles)
    ratios: dict[str, list[float]] = {level: [] for level in levels}
    for posterior in posteriors:
        theirs = peer.gradient_seconds(posterior)
        cells = [1e6 * theirs]
        for level in levels:
            ours = gradient_seconds(posterior, level)
            assert ours
            ratios[level].append(theirs / ours)
            cells += [1e6 * ours, theirs / ours]
        print_row(posterior.name, *map(figure, cells))
    means = [cell for level in levels for cell in ("", figure(geometric_mean(ratios[level])))]
    print_row("Geometric mean", "", *means)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder for each posterior")
    parser.add_argument("names", nargs="*", help="the posteriors to time (default: all)")
    parser.add_argument("--level", choices=[*LEVELS, "scalar"], action="append")
    cmdstan.add_options(parser)
    options = parser.parse_intermixed_args()
    build("time_gradient")
    posteriors = posteriors_in([options.folder], options.names)
    gradient_table(posteriors, cmdstan.from_options(options), options.level or LEVELS or ["scalar"])


if __name__ == "__main__":
    try:
        main()
    except CommandError as fault:
        sys.exit(str(fault))
