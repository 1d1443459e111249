"""Stiff ODEs, against CmdStan's `ode_bdf`, which is SUNDIALS's CVODES."""

import argparse
import json
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import cmdstan
from common import (
    BUILD,
    METROLANE,
    Array,
    Fit,
    Posterior,
    build,
    ess,
    figure,
    print_header,
    print_row,
    run,
    sample,
)
from jobs import Job
from ode_problems import STIFF

# Noisy readings of every species, as one would write it in Stan, with ode_bdf's defaults.
FITTED = """
functions {{ vector f(real t, vector y, vector p) {{ {0.stan} }} }}
data {{ int T, N; array[T] real ts; array[T] vector[N] reading; }}
parameters {{ vector<lower=0>[{1}] p; real<lower=0> sigma; }}
model {{
  array[T] vector[N] path = ode_bdf(f, {0.stan_start}', 0, ts, p);
  p ~ lognormal(log({0.p}), 0.5);
  sigma ~ exponential(5);
  for (i in 1:T) reading[i] ~ lognormal(log(path[i]), sigma);
}}"""
READING_TIMES = {"Robertson": np.geomspace(0.01, 4000, 15)}


def write_posterior(folder: Path, source: str, data: dict[str, Any]) -> Posterior:
    posterior = Posterior(folder)
    posterior.model.write_text(source)
    posterior.data.write_text(json.dumps(data))
    return posterior


def our_answers(posterior: Posterior) -> Array:
    """A row for each point: the log density, and then the gradient."""
    done = run([METROLANE, "logp", posterior.model, posterior.data, "--at", posterior.points])
    points = json.loads(done.stdout)["points"]
    return np.array([[point["log_density"], *point["gradient"]] for point in points])


def stan_answers(program: Path, posterior: Posterior, points: Array) -> Array:
    asked, answered = posterior.folder / "asked.json", posterior.folder / "answered.csv"
    asked.write_text(json.dumps({"params_r": points.tolist()}))
    command = [program, "log_prob", f"unconstrained_params={asked}", "data"]
    run([*command, f"file={posterior.data}", "output", f"file={answered}", "sig_figs=17"])
    rows = [line for line in answered.read_text().splitlines() if not line.startswith("#")]
    return np.loadtxt(rows[1:], delimiter=",", ndmin=2)


def compare_solutions(stan: cmdstan.CmdStan, folder: Path) -> None:
    errors = [f"{what} error{of}" for what in ("Value", "Gradient") for of in ("", ", CVODES")]
    print_header("Problem", "Tolerance", *errors, "µs", "Gain")
    for name, problem in STIFF.items():
        points = problem.points()
        exact = np.column_stack(problem.answers(points))
        for tolerance in (1e-6, 1e-10):
            source, data = replace(problem, solver="ode_bdf").program(tolerance)
            posterior = write_posterior(folder, source, data)
            listed = [{"unconstrained": point} for point in points.tolist()]
            posterior.points.write_text(json.dumps({"points": listed}))
            found = our_answers(posterior), stan_answers(stan.build(posterior), posterior, points)
            misses = [abs(answers - exact) / (1 + abs(exact)) for answers in found]
            timing = [BUILD / "time_gradient", posterior.model, posterior.data]
            seconds = float(run(timing, stdin=posterior.typical_points()).stdout.split()[0])
            print_row(
                name,
                f"{tolerance:.0e}",
                *(f"{miss[:, part].max():.0e}" for part in (0, slice(1, None)) for miss in misses),
                figure(1e6 * seconds),
                figure(stan.gradient_seconds(posterior) / seconds),
            )


def draws_per_second(fit: Fit, names: list[str]) -> float:
    return min(ess(fit.column(name), m) for name in names for m in ("bulk", "tail")) / fit.seconds


def compare_fits(stan: cmdstan.CmdStan, folder: Path, seeds: int) -> None:
    print_header("Fit", "ESS/s", "CmdStan's", "Gain", "Largest difference of means, sd")
    for name, times in READING_TIMES.items():
        problem = replace(STIFF[name], ts=times.tolist())
        path = problem.path(np.zeros(len(problem.p)))
        reading = path * np.random.default_rng(1).lognormal(0, 0.1, path.shape)
        data = {"T": len(times), "N": path.shape[1], "ts": problem.ts, "reading": reading.tolist()}
        posterior = write_posterior(folder, FITTED.format(problem, len(problem.p)), data)
        names = ["sigma", *(f"p.{k + 1}" for k in range(len(problem.p)))]
        words = [posterior.model, posterior.data, "--ess", 2000, "--seed"]
        ours = [sample([*words, seed]) for seed in range(seeds + 1)][1:]  # The first builds it.
        theirs = stan.sample(posterior, Job(seed=1, chains=1), "diag_e")
        speed = statistics.median(
            draws_per_second(fit, names) * (fit.info["status"] == "converged") for fit in ours
        )
        apart = max(
            abs(ours[0].column(n).mean() - theirs.column(n).mean()) / ours[0].column(n).std()
            for n in names
        )
        their_speed = draws_per_second(theirs, names)
        print_row(name, *map(figure, (speed, their_speed, speed / their_speed, apart)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["solutions", "fits"])
    parser.add_argument("--seeds", type=int, default=3, help="of our fits")
    cmdstan.add_options(parser)
    options = parser.parse_args()
    build("metrolane", "time_gradient")
    with tempfile.TemporaryDirectory() as folder:
        if options.table == "solutions":
            compare_solutions(cmdstan.from_options(options), Path(folder))
        else:
            compare_fits(cmdstan.from_options(options), Path(folder), options.seeds)


if __name__ == "__main__":
    main()
