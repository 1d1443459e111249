"""The jobs that growth.py times. Each makes its inputs in the working folder, for given sizes, and
returns the words for the command line. Whatever a job writes goes to OUTPUT."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from common import BENCH, METROLANE, Command, run

OUTPUT = "output"
CLI, C_API, PYTHON = INTERFACES = "CLI", "C", "Python"
FIT = {"rows": 1000, "parameters": 40, "draws": 1000, "chains": 8}


@dataclass(frozen=True)
class Job:
    words: Callable[..., Command]
    usual: dict[str, int]  # The size along each axis that applies.
    interfaces: tuple[str, ...] = INTERFACES
    cold: bool = False  # With an empty cache.


REGRESSION = """
data { int N; int J; array[N] int<lower=1, upper=J> group; vector[N] x, y; }
parameters { real slope; real<lower=0> scale; vector[J] intercept; }
model {
  slope ~ std_normal(); scale ~ lognormal(0, 1); intercept ~ std_normal();
  y ~ student_t(8, intercept[group] + slope * x, scale);
}"""
WIDE = """
data { int J; }
parameters { real mu; }
model { mu ~ std_normal(); }
generated quantities { array[J] real y = normal_rng(mu + linspaced_vector(J, -3, 3), 1); }"""
MATRIX = "data { int N; int K; matrix[N, K] X; } parameters { real mu; }"
LIKELIHOODS = ["logistic({}, 1)", "student_t(5, {}, 1)", "gumbel({}, 2)", "cauchy({}, 3)"]


def written(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


@cache
def regression_data(rows: int, parameters: int) -> str:
    rng, groups = np.random.default_rng(1), parameters - 2
    group, x = np.arange(rows) * groups // rows, rng.normal(size=rows)
    y = rng.normal(size=groups)[group] + 0.5 * x + 0.7 * rng.standard_t(8, rows)
    data = {"N": rows, "J": groups, "group": (group + 1).tolist(), "x": list(x), "y": list(y)}
    return written(f"regression-{rows}-{parameters}.json", json.dumps(data))


def regression(rows: int, parameters: int, model: object = None) -> Command:
    return [model or written("regression.stan", REGRESSION), regression_data(rows, parameters)]


def long_model(lines: int) -> Command:
    """Half of the lines declare a parameter, and half give it data."""
    each = range(lines // 2)
    declarations = "".join(f"real p{i};\n" for i in each)
    statements = "".join(
        f"y ~ {LIKELIHOODS[i % 4].format(f'p{i} + {0.1 + i / lines} * p{i // 2} * x')};\n"
        for i in each
    )
    source = f"data {{ int N; vector[N] x, y; }} parameters {{ {declarations} }}"
    return [written("long.stan", f"{source} model {{ {statements} }}"), regression_data(20, 3)]


def formula(parameters: int) -> Command:
    terms = (f"-x{i}^2/2-log1p((x{i}-x{(i + 1) % parameters})^2)/4" for i in range(parameters))
    return ["--log-density", "".join(terms)]


def sample(model: Command, *options: object, **settings: object) -> Command:
    pairs = [word for name, value in settings.items() for word in (f"--{name}", value)]
    return ["sample", *model, *options, *pairs, "--seed", 1, "--threads", 1, "--output", OUTPUT]


def by_default(model: object, rows: int, parameters: int, draws: int, chains: int) -> Command:
    """Here `draws` are effective ones."""
    return sample(regression(rows, parameters, model), ess=draws, chains=chains)


def by_formula(parameters: int, draws: int, chains: int) -> Command:
    return sample(formula(parameters), ess=draws, chains=chains)


def build(lines: int) -> Command:
    return sample(long_model(lines), draws=10, warmup=0)


def sampler_job(*options: object, model: object = None, **sizes: int) -> Job:
    """Warm-up and sampling have fixed lengths, so that the work is known."""

    def words(rows: int, parameters: int, **settings: int) -> Command:
        return sample(regression(rows, parameters, model), *options, warmup=warmup, **settings)

    usual = FIT | sizes
    warmup = usual["draws"] // 2
    return Job(words, usual)


def logp(rows: int, parameters: int, draws: int) -> Command:
    """Here `draws` are the points."""
    values = np.random.default_rng(1).normal(size=(draws, parameters)).tolist()
    points = json.dumps({"points": [{"unconstrained": point} for point in values]})
    return ["logp", *regression(rows, parameters), "--at", written("points.json", points)]


@cache
def matrix_file(ending: str, rows: int, parameters: int) -> str:
    """Here `parameters` are columns. A block of rows is repeated, which is quick to write."""
    name = f"matrix-{rows}-{parameters}.{ending}"
    block, count = np.random.default_rng(1).normal(size=(100, parameters)).round(6), rows // 100
    if ending == "npy":
        np.save(name, np.tile(block, (count, 1)))
        return f"X={name}"
    lines = [",".join(map(str, row)) for row in block.tolist()] * count
    if ending == "json":
        return written(name, '{"X": [[' + "],\n[".join(lines) + "]]}")
    return written(name, "\n".join([",".join(f"X{k + 1}" for k in range(parameters)), *lines, ""]))


def load(ending: str, rows: int, parameters: int) -> Command:
    return ["check", written("matrix.stan", MATRIX), matrix_file(ending, rows, parameters)]


@cache
def saved_run(parameters: int, draws: int, chains: int) -> str:
    """Here `parameters` are generated quantities."""
    name = f"run-{parameters}-{draws}-{chains}"
    model = [written("wide.stan", WIDE), written("wide.json", json.dumps({"J": parameters}))]
    run([METROLANE, *sample(model, draws=draws, chains=chains)[:-1], name], statuses=(0, 3))
    return name


@cache
def exported(folder: str) -> list[Path]:
    run([METROLANE, "export", folder, "--output", f"{folder}-csv"])
    return sorted(Path(f"{folder}-csv").glob("*.csv"))


def reading(command: str, *options: object) -> Callable[..., Command]:
    return lambda **sizes: [command, saved_run(**sizes), *options]


def resume(**sizes: int) -> Command:
    shutil.copytree(saved_run(**sizes), OUTPUT)
    return ["resume", OUTPUT, "--draws", sizes["draws"] * 11 // 10]


C_FILE = BENCH / "growth_target.c"
SAVED = {"parameters": 400, "draws": 400, "chains": 8}
LINES = {"lines": 20}

JOBS = {
    "auto": sampler_job(draws=500),
    "metropolis": sampler_job("--sampler", "metropolis"),
    "componentwise": sampler_job("--sampler", "componentwise", draws=100),
    "mh": sampler_job("--sampler", "mh", model=C_FILE, draws=500),
    "ula": sampler_job("--sampler", "ula", "--step", 1e-5),
    "mala": sampler_job("--sampler", "mala"),
    "mmala": sampler_job("--sampler", "mmala", parameters=5, rows=500, draws=100),
    "smmala": sampler_job("--sampler", "smmala", parameters=5, rows=500, draws=400),
    "hmc": sampler_job("--sampler", "hmc", draws=200),
    "nuts": sampler_job("--sampler", "nuts", draws=200),
    "de": sampler_job("--sampler", "de"),
    "blend": sampler_job("--sampler", "blend"),
    "temper": sampler_job("--temper", rows=200, parameters=10, draws=200),
    "Stan": Job(partial(by_default, None), FIT),
    "formula": Job(by_formula, {"parameters": 20, "draws": 4000, "chains": 8}),
    "C file": Job(partial(by_default, C_FILE), FIT),
    "callback": Job(partial(by_default, "callback"), FIT, (C_API, PYTHON)),
    "cold build": Job(build, LINES, cold=True),
    "cached build": Job(build, LINES),
    "check": Job(lambda lines: ["check", *long_model(lines)], LINES),
    "logp": Job(logp, {"rows": 10000, "parameters": 100, "draws": 400}),
    **{
        f"load {ending}": Job(partial(load, ending), {"rows": 50000, "parameters": 10})
        for ending in ("csv", "json", "npy")
    },
    "summary": Job(reading("summary"), SAVED),
    "summary of CSV": Job(
        lambda **sizes: ["summary", *exported(saved_run(**sizes))], SAVED, (CLI, C_API)
    ),
    "report": Job(reading("report", "--output", OUTPUT), SAVED),
    "export": Job(reading("export", "--output", OUTPUT), SAVED),
    "resume": Job(resume, SAVED),
    "fit.draws": Job(reading("draws"), SAVED, (PYTHON,)),
    "fit.to_arviz": Job(reading("to_arviz"), SAVED, (PYTHON,)),
}
