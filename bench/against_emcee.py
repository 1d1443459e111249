"""Effective draws per evaluation and per second, against emcee, on the same vectorized functions.

metrolane runs with its defaults, and pays for its warm-up. emcee starts from posterior draws, so it
pays for no burn-in, and runs for the 50 correlation times that its documentation asks for.
"""

import argparse
import statistics
import sys
import time
from typing import NamedTuple

import emcee
import numpy as np

from black_boxes import BLACK_BOXES, BlackBox
from common import BUILD, Array, ess, figure, print_header, print_row

sys.path.append(str(BUILD / "python"))
import metrolane


class Yield(NamedTuple):
    evaluations: float  # For each effective draw.
    per_second: float


def measure(draws: Array, evaluations: int, seconds: float) -> Yield:
    """`draws` is (chain, draw, parameter). The least bulk or tail ESS counts."""
    least = min(ess(each, kind) for each in np.moveaxis(draws, 2, 0) for kind in ("bulk", "tail"))
    return Yield(evaluations / least, least / seconds)


def run_metrolane(box: BlackBox, seed: int) -> tuple[Yield, Array, bool]:
    params = {f"p{i}": bounds for i, bounds in enumerate(box.bounds)}
    start = time.process_time()
    fit = metrolane.sample(box.log_density, params=params, vectorized=True, seed=seed)
    draws = np.stack(list(fit.draws.values()), axis=2)
    seconds = time.process_time() - start
    return measure(draws, fit.density_evaluations, seconds), draws, fit.converged


def run_emcee(box: BlackBox, posterior: Array, seed: int) -> Yield:
    lower, upper = np.array(box.bounds).T

    def bounded(x: Array) -> Array:
        inside = ((lower < x) & (x < upper)).all(axis=1)
        with np.errstate(all="ignore"):
            return np.where(inside, box.log_density(x), -np.inf)

    dim, rng = len(box.bounds), np.random.default_rng(seed)
    walkers = max(32, 4 * dim)
    function = bounded if np.isfinite(box.bounds).any() else box.log_density
    sampler = emcee.EnsembleSampler(walkers, dim, function, vectorize=True)
    starts = rng.choice(np.unique(posterior.reshape(-1, dim), axis=0), walkers, replace=False)
    state = emcee.State(starts, random_state=np.random.RandomState(seed).get_state())
    seconds, steps, thin = 0.0, 2000, 1 + dim
    while steps > 0:
        start = time.process_time()
        state = sampler.run_mcmc(state, steps // thin + 1, thin_by=thin)
        seconds += time.process_time() - start
        wanted = 50 * sampler.get_autocorr_time(tol=0).max()
        steps = int(1.1 * wanted - sampler.iteration) * thin if wanted > sampler.iteration else 0
    return measure(sampler.get_chain().swapaxes(0, 1), sampler.iteration * thin * walkers, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="default: every target")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    per_ess = ["Evaluations per ESS", "emcee's", "Gain"]
    print_header("Target", "Dimension", "Converged", *per_ess, "ESS/s", "emcee's", "Gain")
    gains = []
    for make in BLACK_BOXES:
        if arguments.names and make.__name__ not in arguments.names:
            continue
        box, seeds = make(), range(1, arguments.seeds + 1)
        yields, draws, passes = zip(*(run_metrolane(box, seed) for seed in seeds), strict=True)
        ours = Yield(*np.median(yields, axis=0))
        runs = [run_emcee(box, *pair) for pair in zip(draws, seeds, strict=True)]
        theirs = Yield(*np.median(runs, axis=0))
        gains.append((theirs.evaluations / ours.evaluations, ours.per_second / theirs.per_second))
        cells = ours.evaluations, theirs.evaluations, gains[-1][0]
        rates = ours.per_second, theirs.per_second, gains[-1][1]
        passed = f"{sum(passes)} of {len(passes)}"
        print_row(make.__name__, len(box.bounds), passed, *map(figure, cells + rates))
    means = [figure(statistics.geometric_mean(each)) for each in zip(*gains, strict=True)]
    print_row("Geometric mean", "", "", "", "", means[0], "", "", means[1])


if __name__ == "__main__":
    main()
