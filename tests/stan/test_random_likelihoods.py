"""Fusing loops, finding products and condensing rows must change no result.

Each random likelihood is compared with a twin that has a print in every loop. Prints keep their
order, so the twin's loops stay as they were written."""

import os
import random

import numpy as np
import pytest

ROWS, GROUPS, COLUMNS = 240, 4, 3
PREAMBLE = """
data {
  int N; int J; int K; int never;
  matrix[N, K] X; vector[N] x; vector[N] y; vector[N] w;
  array[N] int g; array[N] int c; array[N] int hit; array[J] int sizes;
}
parameters {
  real a; real<lower=0> s; vector[K] b; vector[J] u; vector<lower=0>[J] t; matrix[K, 2] B;
}
"""
DIM = 2 + COLUMNS + 2 * GROUPS + 2 * COLUMNS

# As one row, and as all of them.
EFFECTS = [
    ("a", "rep_vector(a, N)"),
    ("x[n]", "x"),
    ("a * x[n]", "a * x"),
    ("X[n] * b", "X * b"),
    ("x[n] * (X[n] * b)", "x .* (X * b)"),
    ("X[n] * B[:, 2]", "X * B[:, 2]"),
    ("X[n, 2:] * b[2:]", "X[:, 2:] * b[2:]"),
    ("u[g[n]]", "u[g]"),
    ("s * u[g[n]] * x[n]", "s * u[g] .* x"),
    ("sin(a * x[n])", "sin(a * x)"),
    ("(a + x[n]) * (s - c[n])", "(a + x) .* (s - to_vector(c))"),
]
STEPS = [
    "for (k in 1:K) m += X[n, k] * b[k];",
    "for (k in 1:K) m += b[K + 1 - k] * X[n, k];",
    "for (k in 1:min(n - 1, 2)) m += b[k] * y[n - k];",
    "for (k in 1:0) m += X[n, k] * b[k];",
    "if (hit[n]) m += u[g[n]];",
    "if (hit[n]) m += X[n] * B[:, 1];",
    "if (m > 0) m *= 0.5;",
    "if (c[n] == 2) continue;",
    "m = m * x[n] - a;",
]
SCALES = [("s", "s"), ("t[g[n]]", "t[g]"), ("w[n] + 1", "w + 1"), ("s * (w[n] + 1)", "s * (w + 1)")]
FAMILIES = [
    "normal_lpdf(y@ | MEAN, SCALE)",
    "normal_lupdf(y@ | MEAN, SCALE)",
    "normal_lupdf(MEAN | y@, SCALE)",
    "lognormal_lpdf(w@ + 1 | MEAN, SCALE)",
    "student_t_lpdf(y@ | 4, MEAN, SCALE)",
    "poisson_log_lpmf(c@ | MEAN / 4)",
    "neg_binomial_2_log_lpmf(c@ | MEAN, SCALE)",
    "bernoulli_logit_lpmf(hit@ | MEAN)",
    "binomial_logit_lpmf(c@ | 20, MEAN)",
    "gamma_lpdf(w@ + 1 | SCALE, exp(MEAN / 4))",
]
ROW_FAMILIES = [
    "log_mix(0.3, normal_lpdf(y[n] | MEAN, SCALE), normal_lpdf(y[n] | a, 2))",
    "categorical_logit_lpmf(hit[n] + 1 | (X[n] * B)' + [MEAN, 0]')",
    "ordered_logistic_lpmf(g[n] | MEAN, cumulative_sum(t[2:]))",
    "-square(y[n] - MEAN) * s - w[n] * square(x[n] - a) + y[n] * MEAN",
    "(MEAN > y[n] ? -MEAN : a * y[n])",
]
WEIGHTS = ["", "", "w[n] * ", "(x[n] - 1) * ", "-c[n] * ", "t[g[n]] * "]
# Each is the text before and after a row's statements.
LOOPS = [
    ("for (n in 1:N) { KEEP", "}"),
    ("for (n in 2:N) { KEEP", "}"),
    ("for (j in 1:J) for (i in 1:N %/% J) { KEEP int n = (j - 1) * (N %/% J) + i;", "}"),
    ("int at = 0; for (j in 1:J) { for (n in at + 1:at + sizes[j]) { KEEP",
     "} at += sizes[j]; } target += at * a;"),
]  # fmt: skip


def mean_of(pick, form):
    terms = [pick.choice(EFFECTS)[form] for _ in range(pick.randint(1, 3))]
    return pick.choice([" + ", " - "]).join(terms)


def fill(family, at, mean, scale):
    return family.replace("@", at).replace("MEAN", mean).replace("SCALE", scale)


def row_by_row(pick):
    opening, closing = pick.choice(LOOPS)
    steps = " ".join(pick.sample(STEPS, pick.randint(0, 2)))
    term = fill(pick.choice(FAMILIES + ROW_FAMILIES), "[n]", "m", pick.choice(SCALES)[0])
    weight = pick.choice(WEIGHTS)
    total = pick.choice(["target", "total"])
    row = f"real m = {mean_of(pick, 0)}; {steps} {total} += {weight}({term});"
    return f"real total = a; {opening} {row} {closing} target += s * total;"


def vectorised(pick):
    steps = [
        f"mu += {mean_of(pick, 1)};",
        f"for (n in 1:N) {{ KEEP mu[n] += {mean_of(pick, 0)}; }}",
        "for (n in 2:N) mu[n] += 0.1 * mu[n - 1];",
        "target += mu[N];",
        "z = 2 * z; mu += z;",
        "mu ~ normal(0, 9);",
    ]
    term = fill(pick.choice(FAMILIES), "", "mu", pick.choice(SCALES)[1])
    ending = pick.choice([f"target += {term};", f"for (r in 1:2) {{ KEEP target += {term}; }}"])
    start = f"real z = a; vector[N] mu = z + {mean_of(pick, 1)};"
    return " KEEP ".join([start, *pick.sample(steps, pick.randint(0, 3)), ending])


def data_of(rng, patterns):
    """Few patterns make rows repeat; as many as there are rows leave the loops as they are."""
    pattern = rng.permutation(ROWS) % patterns

    def repeated(values):
        return values[pattern]

    return {
        "N": ROWS, "J": GROUPS, "K": COLUMNS, "never": 0, "sizes": [100, 0, 1, ROWS - 101],
        "X": repeated(rng.normal(size=(ROWS, COLUMNS))),
        "x": repeated(rng.normal(size=ROWS)),
        "y": repeated(rng.normal(size=ROWS)),
        "w": repeated(rng.integers(0, 3, ROWS) * rng.random(ROWS)),
        "g": repeated(rng.integers(1, GROUPS + 1, ROWS)),
        "c": repeated(rng.integers(0, 15, ROWS)),
        "hit": rng.integers(0, 2, ROWS),
    }  # fmt: skip


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_LIKELIHOODS", "5"))))
def test_value_and_gradient(stan, seed):
    pick, rng = random.Random(seed), np.random.default_rng(seed)
    blocks = [pick.choice([row_by_row, row_by_row, vectorised])(pick) for _ in range(3)]
    source = PREAMBLE + "model {\n" + "".join(f"{{ {block} }}\n" for block in blocks) + "}"
    points = rng.normal(size=(3, DIM)) / 2
    for patterns in (7, ROWS):
        data = data_of(rng, patterns)
        values, gradients = stan.logp(source.replace("KEEP", ""), points, data)
        plain = stan.logp(source.replace("KEEP", "if (never) print(0);"), points, data)
        assert np.isfinite(values).all()
        assert values == pytest.approx(plain[0], rel=1e-10)
        for gradient, expected in zip(gradients, plain[1], strict=True):
            assert gradient == pytest.approx(expected, abs=1e-10 * abs(expected).max())
