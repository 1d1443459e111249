"""Large data against CmdStan, and how time and memory grow with the number of parameters."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

import cmdstan
from common import (
    METROLANE,
    Array,
    Command,
    Cost,
    Fit,
    Posterior,
    ess,
    figure,
    print_header,
    print_row,
    read_fit,
    weighed,
)
from jobs import Job

PILOT_ROWS, PIECE_ROWS = 4000, 50_000
DATA = "int N; int K; matrix[N, K] X; array[N] int<lower=0, upper=1> y;"
REGRESSION = """
parameters {{ real alpha; vector[K] beta; }}
model {{ alpha ~ normal(0, 2.5); beta ~ normal(0, 2.5); y ~ {}; }}
"""
FORMS = ["bernoulli_logit_glm(X, alpha, beta)", "bernoulli_logit(alpha + X * beta)"]
# Data of the same law as those of write_regression, which spares CmdStan a gigabyte of JSON.
SIMULATION = """
data { int N; int K; }
transformed data {
  matrix[N, K] X;
  for (n in 1:N) for (k in 1:K) X[n, k] = std_normal_rng();
  array[N] int y = bernoulli_logit_rng(X * linspaced_vector(K, -0.3, 0.3));
}
"""
HIERARCHY = """
data { int N; int J; array[N] int<lower=1, upper=J> group; array[N] int<lower=0> y; }
parameters { real mu; real<lower=0> tau; vector[J] a; }
model { mu ~ normal(0, 2); tau ~ normal(0, 1); a ~ normal(mu, tau); y ~ poisson_log(a[group]); }
"""


def sample(folder: Path, arguments: Command) -> tuple[Fit, int]:
    """With its peak memory, in bytes."""
    output = Path(tempfile.mkdtemp(dir=folder))
    command = [METROLANE, "sample", *arguments, "--seed", 1, "--quiet", "-o", output]
    usage = weighed(command, statuses=(0, 3))
    return read_fit(output, Cost(usage.wall, usage.processor), "r"), usage.peak_bytes


def least_ess(draws: Array, names: list[str]) -> float:
    columns = np.moveaxis(np.asarray(draws[:, :, names.index("alpha") :]), -1, 0)
    return min(ess(column, method) for column in columns for method in ("bulk", "tail"))


def write_regression(folder: Path, rows: int, columns: int) -> Command:
    rng = np.random.default_rng(1)
    x = np.lib.format.open_memmap(folder / "X.npy", "w+", np.float64, (rows, columns))
    for first in range(0, rows, PIECE_ROWS):
        rng.standard_normal(out=x[first : first + PIECE_ROWS])
    np.save(folder / "y.npy", rng.logistic(size=rows) < x @ np.linspace(-0.3, 0.3, columns))
    (folder / "sizes.json").write_text(json.dumps({"N": rows, "K": columns}))
    return [folder / "sizes.json", f"X={folder / 'X.npy'}", f"y={folder / 'y.npy'}"]


def cmdstan_rate(options: argparse.Namespace, folder: Path) -> float:
    """Effective draws for each gradient from a whole run on few rows, over the time of a gradient
    on all of them. Its reading of the data and its sampler's own work count as free."""
    tool, model = cmdstan.from_options(options), Posterior(folder)
    model.model.write_text(SIMULATION + REGRESSION.format(FORMS[0]))
    model.data.write_text(json.dumps({"N": PILOT_ROWS, "K": options.columns}))
    pilot = tool.sample(model, Job(seed=1, counted=True), "diag_e")
    per_draw = pilot.info["gradient_evaluations"] / least_ess(pilot.draws, pilot.columns)
    point = [0, *np.linspace(-0.3, 0.3, options.columns)]
    model.points.write_text(json.dumps({"points": [{"unconstrained": point}]}))
    model.data.write_text(json.dumps({"N": options.rows, "K": options.columns}))
    seconds = tool.gradient_seconds(model)
    print(f"CmdStan: {figure(1e3 * seconds)} ms a gradient, {figure(per_draw)} for each ESS")
    return float(1 / (seconds * per_draw))


def regression_table(options: argparse.Namespace, folder: Path) -> None:
    theirs = options.cmdstan_rate or cmdstan_rate(options, folder)
    print(f"CmdStan's estimated ESS/s: {figure(theirs)}")
    data = write_regression(folder, options.rows, options.columns)
    print_header(
        *("Likelihood", "Threads", "Seconds", "Processor, s", "Verdict", "Gradients per ESS"),
        *("ESS/s", "Over CmdStan", "Peak over data"),
    )
    for form in FORMS[: options.forms]:
        model = folder / "regression.stan"
        model.write_text(f"data {{ {DATA} }}" + REGRESSION.format(form))
        sample(folder, [model, *data, "--warmup", 0, "--draws", 1])  # Builds it.
        runs = []
        for threads in options.threads:
            done, peak = sample(folder, [model, *data, "--ess", 2000, "--threads", threads])
            runs.append(done)
            least = least_ess(done.draws, done.columns)
            print_row(
                *(f"`{form}`", threads, figure(done.seconds), figure(done.cost.processor)),
                *(done.info["status"], figure(done.info["gradient_evaluations"] / least)),
                *(figure(least / done.seconds), figure(least / done.seconds / theirs)),
                figure(peak / (8 * options.rows * (options.columns + 1))),
            )
            if not np.array_equal(done.draws, runs[0].draws):
                raise SystemExit("the draws depend on the number of threads")


def parameters_table(options: argparse.Namespace, folder: Path) -> None:
    print_header(
        *("Parameters", "Processor, s", "Verdict", "Gradients", "ns per gradient and parameter"),
        *("Peak, MB", "kB per parameter"),
    )
    model, data = folder / "hierarchy.stan", folder / "hierarchy.json"
    model.write_text(HIERARCHY)
    for size in options.sizes:
        rng, groups = np.random.default_rng(size), size - 2
        group = np.arange(4 * groups) // 4
        y = rng.poisson(np.exp(rng.normal(2, 0.5, groups))[group])
        values = {"N": len(y), "J": groups, "group": (group + 1).tolist(), "y": y.tolist()}
        data.write_text(json.dumps(values))
        sample(folder, [model, data, "--warmup", 0, "--draws", 1])
        done, peak = sample(folder, [model, data, "--threads", 1])
        gradients = done.info["gradient_evaluations"]
        print_row(
            *(figure(size), figure(done.cost.processor), done.info["status"], figure(gradients)),
            figure(1e9 * done.cost.processor / gradients / size),
            *(figure(peak / 1e6), figure(peak / 1e3 / size)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["regression", "parameters"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=50)
    parser.add_argument("--forms", type=int, default=len(FORMS), help="how many likelihoods")
    parser.add_argument("--threads", type=int, nargs="*", default=[1, 2])
    parser.add_argument("--cmdstan-rate", type=float, help="its ESS/s, from an earlier run")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    cmdstan.add_options(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (regression_table if options.table == "regression" else parameters_table)(
            options, Path(folder)
        )


if __name__ == "__main__":
    main()
