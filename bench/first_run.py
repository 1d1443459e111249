"""Times runs from source to answer with an empty cache, and the builds of long models."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from common import (
    METROLANE,
    Command,
    CommandError,
    Cost,
    figure,
    posteriors_in,
    print_header,
    print_row,
    timed,
)
from growth_jobs import long_model, written


def program(parameters: str, model: str, functions: str = "", **blocks: str) -> Command:
    """On 20 rows of x and y."""
    x, y = np.random.default_rng(1).normal(size=(2, 20)).tolist()
    source = f"""functions {{ {functions} }} data {{ int N; vector[N] x, y; }}
        parameters {{ {parameters} }} transformed parameters {{ {blocks.get("derived", "")} }}
        model {{ {model} }} generated quantities {{ {blocks.get("generated", "")} }}"""
    data = json.dumps({"N": 20, "x": x, "y": y})
    return [written("long.stan", source), written("long.json", data)]


def repeated(count: int, line: Callable[[int], str]) -> str:
    return "\n".join(line(i) for i in range(count))


def scalars(lines: int) -> Command:
    n = lines // 4
    return program(
        repeated(n, lambda i: f"real p{i}; real<lower=0> s{i};"),
        repeated(n, lambda i: f"p{i} ~ normal(0.5 * p{i // 2}, s{i});")
        + repeated(n, lambda i: f"s{i} ~ gamma(2, {1 + i / n});")
        + repeated(n, lambda i: f"y[{i % 20 + 1}] ~ normal(p{i}, s{i});"),
    )


def chain(lines: int) -> Command:
    def step(i: int) -> str:
        return f"real t{i + 1} = 0.5 * t{i} + inv_logit(b * x[{i % 20 + 1}] + t{i // 2});"

    model = f"a ~ std_normal(); b ~ std_normal(); y ~ normal(t{lines}, 1);"
    return program("real a, b;", model, derived="real t0 = a;" + repeated(lines, step))


def vectors(lines: int) -> Command:
    n = lines // 5
    return program(
        repeated(n, lambda i: f"vector[N] z{i}; real<lower=0> s{i};"),
        repeated(n, lambda i: f"z{i} ~ std_normal(); s{i} ~ exponential(1);\ny ~ normal(m{i}, 1);"),
        derived=repeated(n, lambda i: f"vector[N] m{i} = s{i} * z{i} + {i / n} * x;"),
        generated=repeated(n, lambda i: f"array[N] real r{i} = normal_rng(m{i}, 1);"),
    )


def branches(lines: int) -> Command:
    rows = repeated(lines, lambda i: f"if (x[k] > {4 * i / lines - 2}) mu += b[{i % 10 + 1}] / 99;")
    model = f"b ~ std_normal(); for (k in 1:N) {{ real mu = 0; {rows} y[k] ~ normal(mu, 1); }}"
    return program("vector[10] b;", model)


def functions(lines: int) -> Command:
    def definition(i: int) -> str:
        return f"real f{i}(real u, real v) {{\nreal w = {i + 1} * u + v;\nreturn -log1p(w * w);\n}}"

    calls = repeated(lines // 5, lambda i: f"target += f{i}(a, b * x[{i % 20 + 1}]);")
    return program("real a, b;", calls, repeated(lines // 5, definition))


SHAPES = {"likelihoods": long_model} | {
    shape.__name__: shape for shape in (scalars, chain, vectors, branches, functions)
}


def few_draws(shape: Callable[[int], Command], lines: int) -> Command:
    return [*shape(lines), "--draws", 10, "--warmup", 0]


def first_run(metrolane: Path, words: Command) -> Cost:
    """Only a run with a time limit may fail, as one does that has no draws by then."""
    statuses = (0, 1, 3) if "--max-time" in words else (0, 3)
    with tempfile.TemporaryDirectory() as folder:
        command = [metrolane, "sample", *words, "--seed", 1, "--quiet", "-o", f"{folder}/run"]
        return timed(command, {"METROLANE_CACHE": f"{folder}/cache"}, statuses)


def table(jobs: dict[str, Callable[[], Command]], programs: Sequence[Path], repeats: int) -> None:
    """The programs take turns, and each keeps its least times."""
    print_header("Model", *[f"{p}: {kind}, s" for p in programs for kind in Cost._fields])
    rows = []
    for name, make in jobs.items():
        words = make()
        tries = [[first_run(metrolane, words) for metrolane in programs] for _ in range(repeats)]
        rows.append(np.min(tries, axis=0).ravel())
        print_row(name, *map(figure, rows[-1]))
    print_row("Median", *[figure(median(column)) for column in zip(*rows, strict=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", type=Path, nargs="*", help="of posteriors (default: long models)"
    )
    parser.add_argument("--against", type=Path, action="append", default=[], help="another build")
    parser.add_argument("--lines", type=int, default=3000)
    parser.add_argument("--max-time", type=float, default=1)
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    programs = [METROLANE, *[other.resolve() for other in options.against]]
    jobs: dict[str, Callable[[], Command]] = {}
    if options.folders:
        for found in posteriors_in(options.folders):
            jobs[found.name] = partial(
                list, [found.model, found.data, "--max-time", options.max_time]
            )
    else:
        for name, shape in SHAPES.items():
            jobs[name] = partial(few_draws, shape, options.lines)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        table(jobs, programs, options.repeats)


if __name__ == "__main__":
    try:
        main()
    except CommandError as fault:
        sys.exit(str(fault))
