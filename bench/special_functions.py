"""Times the value and gradient of special functions against exp's, and models that lean on them."""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import chdir
from pathlib import Path

import numpy as np

from common import BUILD, Array, CommandError, build, figure, print_header, print_row, run
from gradients import LEVELS

Timer = Callable[[Path, str, str], float | None]

COUNT, ROWS = 200, 1000
ANY, POSITIVE, CHANCE = (-4, 4), (0.1, 20), (0.001, 0.999)

# Each with the range of its arguments.
FUNCTIONS = {
    "exp(x)": ANY,
    "log(x)": POSITIVE,
    "log1p(x)": POSITIVE,
    "expm1(x)": ANY,
    "log1p_exp(x)": ANY,
    "log1m_exp(-x)": POSITIVE,
    "log_sum_exp(x, y)": ANY,
    "pow(x, y)": POSITIVE,
    "pow(x, w[n])": POSITIVE,
    "pow(w[n], x)": ANY,
    "tanh(x)": ANY,
    "sinh(x)": ANY,
    "asinh(x)": ANY,
    "atanh(x)": CHANCE,
    "sin(x)": ANY,
    "cos(x)": ANY,
    "atan(x)": ANY,
    "Phi(x)": ANY,
    "Phi_approx(x)": ANY,
    "std_normal_lcdf(x |)": ANY,
    "inv_Phi(x)": CHANCE,
    "erf(x)": ANY,
    "erfc(x)": ANY,
    "lgamma(x)": POSITIVE,
    "digamma(x)": POSITIVE,
    "lbeta(x, y)": POSITIVE,
    "lchoose(x + y, y)": POSITIVE,
}

# Each with its parameters besides b, which gives the linear predictor eta.
MODELS = {
    "probit": ("", "flag ~ bernoulli(Phi(eta));"),
    "probit by lcdf": (
        "",
        "for (n in 1:N) target += std_normal_lcdf((2 * flag[n] - 1) * eta[n] |);",
    ),
    "ordered probit": ("ordered[4] c;", "grade ~ ordered_probit(eta, c);"),
    "negative binomial": ("real<lower=0> s;", "count ~ neg_binomial_2_log(eta, s);"),
    "negative binomial, varying shape": ("", "count ~ neg_binomial_2_log(eta, exp(eta / 2));"),
    "beta regression": ("real<lower=0> s;", "share ~ beta_proportion(inv_logit(eta), s);"),
    "beta-binomial": (
        "real<lower=0> s;",
        "vector[N] p = inv_logit(eta); count ~ beta_binomial(40, s * p, s * (1 - p));",
    ),
    "Student t": ("real<lower=0> s, nu;", "time ~ student_t(nu, eta, s);"),
    "gamma": ("real<lower=0> s;", "time ~ gamma(s, s * exp(-eta));"),
    "gamma, varying shape": ("real<lower=0> s;", "time ~ gamma(s * exp(eta), s);"),
    "censored Weibull": (
        "real<lower=0> s;",
        """for (n in 1:N) {
          if (flag[n]) time[n] ~ weibull(s, exp(eta[n]));
          else target += weibull_lccdf(time[n] | s, exp(eta[n]));
        }""",
    ),
    "Dirichlet": (
        "vector[3] a;",
        "for (n in 1:N) parts[n] ~ dirichlet(exp(a + eta[n] * [1, 0, -1]'));",
    ),
}
COLUMNS = """int N; matrix[N, 4] X; array[N] int flag, grade, count; vector[N] share, time;
    array[N] vector[3] parts;"""


def seconds(program: Path, source: str, data: object, points: Array, level: str) -> float | None:
    """Of one chain's gradient. None if this processor cannot run the level."""
    Path("model.stan").write_text(source)
    Path("data.json").write_text(json.dumps(data, default=np.ndarray.tolist))
    numbers = " ".join(map(repr, points.ravel().tolist()))
    done = run([program, "model.stan", "data.json"], stdin=numbers, env={"METROLANE_SIMD": level})
    time, used = done.stdout.split()
    return float(time) if used == level else None


def function_seconds(program: Path, call: str, level: str) -> float | None:
    """The weights keep a sum of logs from becoming the log of a product."""
    rng = np.random.default_rng(1)
    source = f"""data {{ int N; vector[N] w; }} parameters {{ vector[N] u, v; }}
        model {{ for (n in 1:N) {{ real x = u[n], y = v[n]; target += w[n] * {call}; }} }}"""
    data = {"N": COUNT, "w": rng.uniform(0.5, 2, COUNT)}
    return seconds(program, source, data, rng.uniform(*FUNCTIONS[call], (8, 2 * COUNT)), level)


def model_seconds(program: Path, name: str, level: str) -> float | None:
    rng = np.random.default_rng(1)
    parameters, statements = MODELS[name]
    source = f"""data {{ {COLUMNS} }} parameters {{ vector[4] b; {parameters} }}
        model {{ vector[N] eta = X * b; {statements} }}"""
    data = {
        "N": ROWS,
        "X": rng.normal(size=(ROWS, 4)),
        "flag": rng.integers(0, 2, ROWS),
        "grade": rng.integers(1, 6, ROWS),
        "count": rng.integers(0, 30, ROWS),
        "share": rng.beta(2, 3, ROWS),
        "time": rng.gamma(2, 1, ROWS),
        "parts": rng.dirichlet([2, 3, 4], ROWS),
    }
    sizes = re.findall(r"\[(\d)\]|\b(?:s|nu)\b", parameters)
    dim = 4 + sum(int(size or 1) for size in sizes)
    return seconds(program, source, data, rng.uniform(-0.5, 0.5, (8, dim)), level)


def tables(programs: Sequence[Path], level: str, words: Sequence[str]) -> None:
    unit = function_seconds(programs[0], "exp(x)", level)
    if not unit:
        return
    kinds: list[tuple[str, Iterable[str], Timer, float]] = [
        (f"Over exp's {figure(1e9 * unit / COUNT)} ns", FUNCTIONS, function_seconds, 1 / unit),
        ("ns for a row", MODELS, model_seconds, 1e9 / ROWS),
    ]
    for title, names, timer, scale in kinds:
        print_header(f"{title}, {level}", *map(str, programs))
        for name in names:
            if not words or any(word in name for word in words):
                times = [timer(program, name, level) or 0 for program in programs]
                print_row(name.replace("|", "\\|"), *[figure(scale * time) for time in times])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="parts of the names to time (default: all)")
    parser.add_argument("--level", choices=[*LEVELS, "scalar"], action="append")
    parser.add_argument(
        "--against", type=Path, action="append", default=[], help="another build's time_gradient"
    )
    options = parser.parse_args()
    build("time_gradient")
    programs = [BUILD / "time_gradient", *[other.resolve() for other in options.against]]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for level in options.level or LEVELS or ["scalar"]:
            tables(programs, level, options.words)


if __name__ == "__main__":
    try:
        main()
    except CommandError as fault:
        sys.exit(str(fault))
