"""What the Python package adds to a run, and the time and memory of many fits of one model."""

import argparse
import statistics
import sys
from functools import partial
from pathlib import Path

import numpy as np

import common
from common import BUILD, Posterior, figure, measure, posteriors_in, print_header, print_row

sys.path.append(str(BUILD / "python"))
import metrolane


def sample(posterior: Posterior, seed: int) -> object:
    """From the paths to the draws by name, with the model's build in the cache."""
    return metrolane.sample(posterior.model, posterior.data, seed=seed, threads=1).draws


def compare(posteriors: list[Posterior], seeds: int) -> None:
    print_header("Posterior", "Command line, ms", "Python, ms", "Difference, ms")
    for posterior in posteriors:
        sample(posterior, 0)
        pairs = [
            (
                common.sample([posterior.model, posterior.data, "--seed", seed]).seconds,
                measure(partial(sample, posterior, seed))[1].wall,
            )
            for seed in range(1, seeds + 1)
        ]
        theirs, ours = (1000 * statistics.mean(each) for each in zip(*pairs, strict=True))
        print_row(posterior.name, figure(theirs), figure(ours), f"{ours - theirs:+.1f}")


def refit(schools: Posterior, count: int) -> None:
    model, rng = metrolane.Model(schools.model), np.random.default_rng(1)
    sigma = np.array([15, 10, 16, 11, 9, 11, 10, 18])

    def fit_some() -> int:
        sets = ({"y": rng.normal(rng.normal(4, 4, 8), sigma), "sigma": sigma} for _ in range(count))
        fits = (model.sample(data, seed=rng.integers(2**32).item(), threads=1) for data in sets)
        return sum(fit.converged and bool(fit.draws) for fit in fits)

    print_header("Fits so far", "Converged", "Seconds so far", "Resident MB")
    converged, seconds = 0, 0.0
    for part in range(1, 5):
        passes, cost = measure(fit_some)
        converged, seconds = converged + passes, seconds + cost.wall
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        print_row(part * count, converged, figure(seconds), f"{pages * 4096 / 1e6:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of posteriors, one of which is schools")
    parser.add_argument("names", nargs="*", help="default: all")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    compare(posteriors_in([arguments.folder], arguments.names), arguments.seeds)
    refit(posteriors_in([arguments.folder], ["schools"])[0], 250)


if __name__ == "__main__":
    main()
