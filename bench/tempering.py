"""Tempering: are mode weights and normalising constants right, and how fast beside ptemcee?"""

import argparse
import json
import re
import statistics
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from common import Array, Fit, ess, figure, measure, print_header, print_row, sample
from several_modes import THREE_NORMALS, TWO_NORMALS, Known, conjugate_regression

PEER_STEPS, PEER_WALKERS, PEER_TEMPERATURES = 3000, 40, (6, 12)


@dataclass(frozen=True)
class PeerModel:
    """On the unconstrained scale, for many points at once. The prior is N(0, reach^2)."""

    dim: int
    reach: float
    log_density: Callable[[Array], Array]
    mode: Callable[[Array], Array]


def log_normal(x: Array, mean: Array | float, sd: Array | float) -> Array:
    return np.asarray(-0.5 * ((x - mean) / sd) ** 2 - np.log(sd))


def normals(dim: int, parts: list[tuple[float, float, float]], cuts: list[float]) -> PeerModel:
    def log_density(x: Array) -> Array:
        each = [np.log(w) + log_normal(x, mean, sd).sum(axis=1) for w, mean, sd in parts]
        return np.asarray(np.logaddexp.reduce(each))

    reach = 1.5 * max(abs(mean) for _, mean, _ in parts)
    return PeerModel(dim, reach, log_density, lambda x: 1.0 + np.digitize(x.mean(axis=-1), cuts))


def mirrored_mixture(folder: Path) -> tuple[Known, PeerModel]:
    """A mixture of two normals whose priors treat both alike, with its ordering taken out."""
    source = (folder / "model.stan").read_text().replace("ordered[2]", "vector[2]")
    mode = "generated quantities { int mode = 1 + (mu[1] > mu[2]); }"
    data = (folder / "data.json").read_text()
    y = np.array(json.loads(data)["waiting"], dtype=float)
    y = (y - y.mean()) / y.std(ddof=1)

    def log_density(x: Array) -> Array:
        log_weights = -np.logaddexp(0, np.column_stack([-x[:, 4], x[:, 4]]))
        each = log_weights[..., None] + log_normal(y, x[:, :2, None], np.exp(x[:, 2:4, None]))
        prior = log_normal(x[:, :2], 0, 1.5) + log_normal(x[:, 2:4], -0.7, 0.5) + 4 * log_weights
        return np.asarray(np.logaddexp(each[:, 0], each[:, 1]).sum(axis=1) + prior.sum(axis=1))

    known = Known(
        re.sub(r"generated quantities.*", mode, source, flags=re.S), (0.5, 0.5), None, data
    )
    return known, PeerModel(
        5, 1.5, log_density, lambda x: np.where(x[..., 0] > x[..., 1], 2.0, 1.0)
    )


def fit_of(known: Known, seed: int, *options: object) -> Fit:
    with tempfile.TemporaryDirectory() as folder:
        return sample([*known.write(Path(folder)), "--temper", "--seed", seed, *options])


def indicators(modes: Array, known: Known) -> list[Array]:
    return [(modes == k + 1).astype(float) for k in range(len(known.weights))]


def least_ess(modes: Array, known: Known) -> float:
    """An ensemble's walkers are not independent chains, so for both tools this goes by the series
    of their mean: ESS = w (1 - w) / the variance of the estimated weight."""
    shares = [each.mean(axis=0, keepdims=True) for each in indicators(modes, known)]
    sizes = [
        weight * (1 - weight) * ess(share, "mean") / float(share.var()) if share.var() else 0.0
        for share, weight in zip(shares, known.weights, strict=True)
    ]
    return float(min(sizes))


def worst_weight(fit: Fit, known: Known) -> float:
    """In standard errors."""
    found = indicators(fit.column("mode"), known)
    errors = [
        abs(each.mean() - weight) / (weight * (1 - weight) / ess(each, "mean")) ** 0.5
        for each, weight in zip(found, known.weights, strict=True)
    ]
    return float(max(errors))


def accuracy_row(name: str, known: Known, seeds: int) -> None:
    fits = [fit_of(known, seed) for seed in range(1, seeds + 1)]
    errors = np.array([fit.info["log_normaliser_error"] for fit in fits])
    values = np.array([fit.info["log_normaliser"] for fit in fits])
    misses = None if known.log_normaliser is None else (values - known.log_normaliser) / errors
    print_row(
        name,
        f"{sum(fit.info['status'] == 'converged' for fit in fits)}/{seeds}",
        figure(max(worst_weight(fit, known) for fit in fits)) if known.weights else "",
        figure(errors.max()),
        figure(values.std(ddof=1) / errors.mean()),
        "" if misses is None else figure(abs(misses).max()),
    )


class WholeArrayPool:
    """Lets ptemcee evaluate all its walkers in one NumPy call."""

    def __init__(self, model: PeerModel) -> None:
        self.model = model

    def map(self, _: object, x: Array) -> Iterable[tuple[float, float]]:
        prior = log_normal(x, 0, self.model.reach).sum(axis=1)
        return zip((self.model.log_density(x) - prior).tolist(), prior.tolist(), strict=True)


def peer_rate(known: Known, model: PeerModel, temperatures: int) -> float:
    """Its burn-in, which also tunes its ladder, is not timed."""
    vars(np).setdefault("float", float)  # ptemcee uses this old name.
    import ptemcee

    random = np.random.RandomState(1)
    sampler = ptemcee.Sampler(
        PEER_WALKERS, model.dim, None, None, ntemps=temperatures, Tmax=np.inf,
        pool=WholeArrayPool(model), random=random,
    )  # fmt: skip
    start = random.normal(0, model.reach, (temperatures, PEER_WALKERS, model.dim))
    sampler.run_mcmc(start, PEER_STEPS // 3, adapt=True)
    _, cost = measure(lambda: sampler.run_mcmc(iterations=PEER_STEPS))
    return least_ess(model.mode(sampler.chain[0, :, -PEER_STEPS:]), known) / cost.processor


def speed_row(name: str, known: Known, model: PeerModel) -> None:
    fits = [fit_of(known, seed, "--ess", 2000) for seed in (1, 1, 2, 3)][1:]
    ours = statistics.median(least_ess(f.column("mode"), known) / f.cost.processor for f in fits)
    theirs = max(peer_rate(known, model, temperatures) for temperatures in PEER_TEMPERATURES)
    print_row(name, figure(theirs), figure(ours), figure(ours / theirs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mixture", type=Path, help="the folder of the posterior `mixture`")
    parser.add_argument("--table", choices=["accuracy", "speed"], required=True)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    targets = {
        "Two normals": (TWO_NORMALS, normals(1, [(0.3, -10, 1), (0.7, 10, 1)], [0])),
        "Three normals": (
            THREE_NORMALS,
            normals(10, [(0.2, -3, 0.5), (0.5, 0, 1), (0.3, 3, 0.7)], [-2, 1.75]),
        ),
        "Mirrored mixture": mirrored_mixture(options.mixture),
    }
    if options.table == "speed":
        print_header("Target", "ptemcee, ESS/s", "metrolane, ESS/s", "Ratio")
        for name, (known, model) in targets.items():
            speed_row(name, known, model)
        return
    print_header(
        "Target", "Exit 0", "Worst weight, SE", "Largest SE of log Z", "Spread of log Z / SE",
        "Worst log Z, SE",
    )  # fmt: skip
    for name, (known, _) in targets.items():
        accuracy_row(name, known, options.seeds)
    accuracy_row("Conjugate regression", conjugate_regression(), options.seeds)


if __name__ == "__main__":
    main()
