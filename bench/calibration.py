"""Simulation-based calibration (Talts et al. 2018) of a hierarchical model, and how often
mean +- 2 MCSE covers the exact posterior mean. Every run counts, whatever its verdict. Exits 1 if a
test fails. Other options go to `metrolane sample`."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import stats

from common import METROLANE, Array, print_header, print_row, run
from hierarchy import MU_SD, TAU, solve

TAU_SD = 5.0
SIGMA = np.linspace(2, 12, 8)
MODEL = f"""
data {{ vector[8] y; vector[8] sigma; }}
parameters {{ real mu; real<lower=0> tau; vector[8] z; }}
transformed parameters {{ vector[8] theta = mu + tau * z; }}
model {{
  mu ~ normal(0, {MU_SD});
  tau ~ normal(0, {TAU_SD});
  z ~ std_normal();
  y ~ normal(theta, sigma);
}}
"""
NAMES = ["tau", "mu", *(f"theta.{j + 1}" for j in range(SIGMA.size))]
RANKED_DRAWS, BINS = 99, 10
NOMINAL = 2 * stats.norm.cdf(2) - 1
LEAST_P = 1e-4  # For each of about 20 tests.


def trial(sample: Callable[..., None], folder: Path, seed: int) -> tuple[bool, Array, Array]:
    """Whether the run passed, the ranks of the truth, and the errors of the means in MCSEs."""
    random = np.random.default_rng(seed)
    tau, mu = abs(random.normal(0, TAU_SD)), random.normal(0, MU_SD)
    theta = random.normal(mu, tau, SIGMA.size)
    y = random.normal(theta, SIGMA)
    model, data, out = folder / "model.stan", folder / "data.json", folder / "run"
    folder.mkdir(exist_ok=True)
    model.write_text(MODEL)
    data.write_text(json.dumps({"y": list(y), "sigma": list(SIGMA)}))
    sample(model, data, "--seed", seed, "-o", out)

    record = json.loads((out / "run.json").read_text())
    draws = np.load(out / "draws.npy")[:, :, [record["columns"].index(name) for name in NAMES]]
    draws = draws.swapaxes(0, 1).reshape(-1, len(NAMES))
    draws = draws[np.linspace(0, len(draws) - 1, RANKED_DRAWS).astype(int)]
    values = np.vstack([[tau, mu, *theta], draws])
    misfit = (((values[:, 2:] - y) / SIGMA) ** 2).sum(axis=1)  # Fails a sampler of the prior.
    values = np.column_stack([values, misfit])

    rows = [line.split(",") for line in (out / "summary.csv").read_text().splitlines()]
    estimates = {row[0]: row[1:3] for row in rows}
    mean, mcse = np.array([estimates[name] for name in NAMES], float).T
    exact = solve(y, SIGMA, stats.norm.logpdf(TAU, 0, TAU_SD))
    errors = (mean - exact.weights @ np.column_stack([TAU, exact.means])) / mcse
    return record["status"] == "converged", (values[1:] < values[0]).sum(axis=0), errors


def report(ranks: Array, errors: Array) -> bool:
    print_header("Quantity", "Uniform ranks, p", "Coverage", "Nominal coverage, p", "Mean error")
    tests = []
    for i, name in enumerate([*NAMES, "misfit"]):
        counts = np.histogram(ranks[:, i], BINS, (0, RANKED_DRAWS + 1))[0]
        tests.append(stats.chisquare(counts).pvalue)
        cells = [f"{tests[-1]:.3f}", "", "", ""]
        if name in NAMES:
            covered = abs(errors[:, i]) <= 2
            tests.append(stats.binomtest(int(covered.sum()), covered.size, NOMINAL).pvalue)
            cells[1:] = f"{covered.mean():.1%}", f"{tests[-1]:.3f}", f"{errors[:, i].mean():+.2f}"
        print_row(name, *cells)
    print(f"\nCoverage is {(abs(errors) <= 2).mean():.1%} in all, and {NOMINAL:.1%} is nominal.")
    return bool(min(tests) > LEAST_P)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--sets", type=int, default=500, help="simulated data sets")
    asked, options = parser.parse_known_args()

    def sample(*words: object) -> None:
        run([METROLANE, "sample", *words, *options], statuses=(0, 3))

    trials = []
    for seed in range(1, asked.sets + 1):
        with tempfile.TemporaryDirectory() as folder:
            trials.append(trial(sample, Path(folder), seed))
    passed, ranks, errors = map(np.array, zip(*trials, strict=True))
    calibrated = report(ranks, errors)
    print(f"{passed.sum()} of {passed.size} runs passed.")
    return 0 if calibrated else 1


if __name__ == "__main__":
    sys.exit(main())
