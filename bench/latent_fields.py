"""A large crossed design and a large spatial field, against a short run of CmdStan."""

import argparse
import json
import re
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse, spatial

import cmdstan
from common import Array, Posterior, ess, figure, print_header, print_row, run, sample

STAN_WARMUP, STAN_DRAWS = 150, 250
CROSSED = """
data { int N, I, J; array[N] int i, j; vector[N] x, y; }
parameters { real mu, beta; real<lower=0> sd_a, sd_b, sigma; vector[I] a; vector[J] b; }
model {
  mu ~ normal(0, 5); beta ~ normal(0, 2); [sd_a, sd_b, sigma] ~ normal(0, 2);
  a ~ normal(0, sd_a); b ~ normal(0, sd_b);
  y ~ normal(mu + beta * x + a[i] + b[j], sigma);
}
"""
SPATIAL = """
data { int N, M; array[M] int first, second; array[N] int y; vector[N] offsets; }
parameters { real mu; real<lower=0> sigma; real<lower=0, upper=1> rho; vector[N] theta, phi; }
model {
  mu ~ normal(0, 5); sigma ~ std_normal(); rho ~ beta(0.5, 0.5); theta ~ std_normal();
  target += -0.5 * dot_self(phi[first] - phi[second]);
  sum(phi) ~ normal(0, 0.001 * N);
  y ~ poisson_log(offsets + mu + sigma * (sqrt(1 - rho) * theta + sqrt(rho / 0.45) * phi));
}
"""


def crossed_data(rng: np.random.Generator) -> dict[str, object]:
    rows, wide, narrow = 50_000, 5000, 500
    i, j, x = rng.integers(wide, size=rows), rng.integers(narrow, size=rows), rng.normal(size=rows)
    mean = 1 + 0.3 * x + rng.normal(0, 0.7, wide)[i] + rng.normal(0, 0.4, narrow)[j]
    return {
        "N": rows,
        "I": wide,
        "J": narrow,
        "i": i + 1,
        "j": j + 1,
        "x": x,
        "y": rng.normal(mean),
    }


def spatial_data(rng: np.random.Generator) -> dict[str, object]:
    """Areas are neighbours if a triangulation of random points joins them."""
    areas = 5000
    triangles = np.sort(spatial.Delaunay(rng.random((areas, 2))).simplices)
    edges = np.unique(triangles[:, [0, 1, 1, 2, 0, 2]].reshape(-1, 2), axis=0)
    identity = sparse.identity(areas, format="csr")
    steps = identity[edges[:, 0]] - identity[edges[:, 1]]
    field = sparse.linalg.spsolve(
        steps.T @ steps + 1e-8 * identity, steps.T @ rng.normal(size=len(edges))
    )
    offsets = np.log(rng.gamma(2, 4, areas) + 0.1)
    y = rng.poisson(np.exp(offsets + 0.6 * (field - field.mean()) + rng.normal(0, 0.1, areas)))
    ends = {"first": edges[:, 0] + 1, "second": edges[:, 1] + 1}
    return {"N": areas, "M": len(edges), "y": y, "offsets": offsets, **ends}


def least_ess(draws: Array, names: list[str]) -> float:
    """Of the scalars. The least of thousands of estimates from a short run would be far too low."""
    scalars = [k for k, name in enumerate(names) if "." not in name and not name.endswith("__")]
    return min(ess(draws[:, :, k], method) for k in scalars for method in ("bulk", "tail"))


def cmdstan_rate(stan: cmdstan.CmdStan, posterior: Posterior) -> float:
    """As if each iteration of its default warm-up cost no more than a draw."""
    output = posterior.folder / "draws.csv"
    command = [stan.build(posterior), "sample", f"num_warmup={STAN_WARMUP}"]
    command += [f"num_samples={STAN_DRAWS}", "random", "seed=1", "data", f"file={posterior.data}"]
    run([*command, "output", f"file={output}", "refresh=0"], env=cmdstan.KEEP_MEMORY)
    text = output.read_text()
    (seconds,) = re.findall(r"([\d.]+) seconds \(Sampling\)", text)
    header, *rows = (line for line in text.splitlines() if not line.startswith("#"))
    draws = np.loadtxt(rows, delimiter=",")[None]
    return least_ess(draws, header.split(",")) / (2 * float(seconds))


def main() -> None:
    models = {"crossed": (CROSSED, crossed_data), "spatial": (SPATIAL, spatial_data)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=list(models), default=list(models))
    cmdstan.add_options(parser)
    options = parser.parse_args()
    print_header("Model", "Processor, s", "Verdict", "ESS/s", "CmdStan's", "Ratio")
    for name in options.models:
        source, make_data = models[name]
        with tempfile.TemporaryDirectory() as folder:
            posterior = Posterior(Path(folder))
            posterior.model.write_text(source)
            data = make_data(np.random.default_rng(1))
            posterior.data.write_text(json.dumps(data, default=np.ndarray.tolist))
            sample([posterior.model, posterior.data, "--warmup", 0, "--draws", 1])
            fit = sample([posterior.model, posterior.data, "--seed", 1])
            rate = least_ess(fit.draws, fit.columns) / fit.cost.processor
            theirs = cmdstan_rate(cmdstan.from_options(options), posterior)
        figures = figure(rate), figure(theirs), figure(rate / theirs)
        print_row(name, figure(fit.cost.processor), fit.info["status"], *figures)


if __name__ == "__main__":
    main()
