"""Times metrolane beside CmdStan on a folder of posteriors, and prints Markdown tables."""

import argparse
import platform
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import geometric_mean, median

from cmdstan import CmdStan
from common import (
    BUILD,
    CommandError,
    Posterior,
    build,
    figure,
    print_header,
    print_row,
    run,
    sample,
    yield_of,
)

LEVELS = {"x86_64": ["avx512", "avx2", "sse2"], "aarch64": ["neon"]}.get(platform.machine(), [])
SEEDS = (1, 2, 3)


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


def first_draw_table(posteriors: Sequence[Posterior]) -> None:
    build("metrolane")
    print_header("Posterior", "Empty cache, ms", "Model cached, ms")
    for posterior in posteriors:
        cold, warm = [], []
        for seed in SEEDS:
            arguments = [posterior.model, posterior.data, "--draws", 1, "--seed", seed]
            with tempfile.TemporaryDirectory() as cache:
                cold.append(sample(arguments, {"METROLANE_CACHE": cache}).seconds)
                warm.append(sample(arguments, {"METROLANE_CACHE": cache}).seconds)
        print_row(posterior.name, figure(1e3 * median(cold)), figure(1e3 * median(warm)))


def ess_table(posteriors: Sequence[Posterior], peer: CmdStan, sampler: str) -> None:
    build("metrolane")
    titles = ("CmdStan, s", "ESS/s", "metrolane, s", "ESS/s", "Converged", "Ratio")
    print_header("Posterior", *titles)
    ratios = []
    for posterior in posteriors:
        arguments = [posterior.model, posterior.data, "--sampler", sampler, "--ess", 2000]
        theirs = [peer.sampling_yield(posterior, seed) for seed in SEEDS]
        fits = [sample([*arguments, "--seed", seed]) for seed in SEEDS]
        cells, rates = [], []
        for runs in (theirs, [yield_of(fit, posterior) for fit in fits]):
            rates.append(median(one.ess / one.seconds for one in runs))
            cells += [figure(median(one.seconds for one in runs)), figure(rates[-1])]
        converged = sum(fit.info["status"] == "converged" for fit in fits)
        ratios.append(rates[1] / rates[0])
        print_row(posterior.name, *cells, f"{converged}/{len(SEEDS)}", figure(ratios[-1]))
    print_row("Geometric mean", *[""] * 5, figure(geometric_mean(ratios)))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder for each posterior")
    parser.add_argument("names", nargs="*", help="the posteriors to time (default: all)")
    parser.add_argument("--table", choices=["gradient", "first-draw", "ess"], action="append")
    parser.add_argument("--level", choices=[*LEVELS, "scalar"], action="append")
    parser.add_argument("--sampler", default="auto", help="for the ESS table")
    parser.add_argument(
        "--cmdstan",
        type=Path,
        default=BUILD / "cmdstan",
        help="a conda environment with CmdStan, made by micromamba if absent",
    )
    parser.add_argument(
        "--store", type=Path, default=BUILD / "cmdstan-models", help="keeps CmdStan's builds"
    )
    parser.add_argument("--reuse", action="store_true", help="CmdStan's last sampling results")
    return parser.parse_intermixed_args()


def supported(posterior: Posterior) -> bool:
    """Fills the cache. A posterior that metrolane refuses is named, and left out of the tables."""
    try:
        gradient_seconds(posterior, "")
    except CommandError as fault:
        print(f"Left out {posterior.name}: {fault}\n")
        return False
    return True


def main() -> None:
    options = parse_arguments()
    names = options.names or sorted(p.parent.name for p in options.folder.glob("*/model.stan"))
    build("time_gradient")
    posteriors = [Posterior(options.folder.resolve() / name) for name in names]
    posteriors = list(filter(supported, posteriors))
    if not posteriors:
        sys.exit(f"there is no posterior to time in {options.folder}")
    peer = CmdStan(options.cmdstan.resolve(), options.store.resolve(), options.reuse)
    tables: dict[str, Callable[[], None]] = {
        "gradient": lambda: gradient_table(posteriors, peer, options.level or LEVELS or ["scalar"]),
        "first-draw": lambda: first_draw_table(posteriors),
        "ess": lambda: ess_table(posteriors, peer, options.sampler),
    }
    for table in options.table or tables:
        tables[table]()


if __name__ == "__main__":
    try:
        main()
    except CommandError as fault:
        sys.exit(str(fault))
