"""Running equal passes of a loop once, and sharing the rows that they fill, must change no result.

Each random program is compared with a twin that has a print in every loop, whose passes all run."""

import json
import os
import random

import numpy as np
import pytest

SUBJECTS, TIMES = 60, 4
PREAMBLE = """
functions {
  real chain(array[] int z, int t, real p) {
    return t == 0 ? 1 : chain(z, t - 1, p) * (z[t] ? p : 1 - p) + p;
  }
  real chain_lp(array[] int z, int t, real p) {
    target += p;
    return t == 0 ? 1 : p * chain_lp(z, t - 1, p) + z[t];
  }
  vector decay(real t, vector v, real rate, real x) { return -rate * v + x; }
}
data {
  int M; int T; int never;
  array[M, T] int z; array[T, M] int across; matrix[M, T] X; vector[M] x;
  array[M] int last; array[M] int g;
}
transformed data { array[M] int order = sort_indices_desc(x); }
parameters { real a; real<lower=0, upper=1> p; vector<lower=0, upper=1>[T] q; vector[2] u; }
"""
DIM = 2 + TIMES + 2

# Each changes the real h of the subject i.
STEPS = [
    "for (t in 1:T) h = h * q[t] + z[i, t];",
    "for (t in 1:last[i]) h = sin(h + a);",
    "for (t in 1:T) { if (z[i, t]) h *= p; else h += q[t]; }",
    "for (t in 1:T) { if (z[i, t]) break; h += p * h; }",
    "for (t in 1:T) { if (h > 0.5) h -= X[i, t] * p; h = h * p + a; }",
    "for (t in 1:T) { h = h * p + q[t]; z[i, t] ~ bernoulli_logit(h); }",
    "for (t in 1:T) { h = h * p + u[g[i]]; total += h * X[i, t]; }",
    "for (t in 1:T) { h = h * p + z[i, t]; if (h * a > 3) reject(\"at \", i); }",
    "{ int t = 1; while (t < T && z[i, t]) { h = h * p + a; t += 1; } }",
    "while (h < 2) h += p + 0.5 + square(x[i]);",
    "{ vector[last[i] + 1] lp; for (n in 0:last[i]) lp[n + 1] = poisson_lpmf(n | exp(a)) + n * h;"
    "  h = log_sum_exp(lp); }",
    "{ vector[T] v = X[i]' + 1; for (t in 1:T) { h = h * p + q[t]; if (h > 0.3) h -= v[t]; } }",
    "h += X[i] * q;",
    "h += chain(z[i], T, p);",
    "h += chain(across[:, i], T, p);",
    "h += chain(z[i, 2:], T - 1, p) + chain(z[g[i]], last[i], q[1]);",
    "h += chain_lp(z[i], T, p);",
    "h += ode_rk45(decay, [h]', 0, {1.0 + last[i]}, p, x[i])[1, 1];",
    "for (t in 1:T) h = h * p + (i == 7);",
    "for (t in 1:T) h = h * p + carried; carried = 0.1 * h;",
    "for (t in 1:T) h = h * p + seen; seen = g[i];",
    "if (g[i] == 1) continue;",
    "for (t in 1:T) h = h * p + X[order[i], t];",
    "carried = 0; for (t in 1:T) { carried += h * z[i, t]; h = sin(carried + p); }",
    "if (g[i] == 1) carried = a; for (t in 1:T) { carried += 0.1 * h; h = sin(carried); }",
    "if (a > 0) carried = p; for (t in 1:T) { h = sin(h + carried); carried *= q[t]; }",
    "work[1] = h; for (t in 2:T) work[t] = work[t - 1] * q[t] + z[i, t]; h = work[last[i]];",
    "for (t in 1:last[i]) work[t] = h * q[t] + x[i]; h = sum(work);",
    "for (t in 1:T) { work[t] += 0.01 * h; if (h > 0.4) h -= 0.1 * work[t]; }",
    "for (t in 1:last[i]) h = h * p + X[seen % M + 1, t]; seen += last[i]; total += seen * a;",
    "for (t in 1:T) { h = h * p + q[t]; if (h > 0.7) h -= seen; } seen = z[i, 1];",
]  # fmt: skip

# Each sets the array A.
FILLS = [
    "for (i in 1:M) { KEEP for (t in 1:T) A[i, t] = q[t]; }",
    "for (i in 1:M) { KEEP for (t in 1:T) A[i, t] = t < last[i] ? 0.1 : p * q[t]; }",
    "for (i in 1:M) { KEEP A[i, T] = p;"
    "  for (k in 1:T - 1) A[i, T - k] = A[i, T - k + 1] * q[k + z[i, k]]; }",
    "for (i in 1:M) { KEEP for (t in 1:T) { A[i, t] = p; if (a > x[i]) A[i, t] *= q[t]; } }",
    "for (i in 1:M) { KEEP A[i] = inv_logit(u[g[i]] + a * X[i]); }",
    "for (i in 1:M) { KEEP for (t in 1:T) A[i, t] = i == 1 ? p : A[i - 1, t] * 0.5 + 0.1; }",
    "for (i in 1:M - 2) { KEEP for (t in 1:T) A[i, t] = q[t]; } A[M - 1] = q'; A[M] = p * q';",
    "for (t in 1:T) { KEEP for (i in 1:M) A[i, t] = q[t] / g[i]; }",
    "for (i in 1:M) { KEEP for (t in 1:T) A[i, t] = square(a) * g[i] * q[t]; }",
    "KEEP A = rep_matrix(q', M); KEEP",
    "{ real h; for (i in 1:M) { KEEP h = p; for (t in 1:T) { h *= q[g[i]]; A[i, t] = h; } } }",
    "{ real h = p; for (i in 1:M) { KEEP for (t in 1:T) { h = h / 2 + 0.1; A[i, t] = h; } } }",
    "A = rep_matrix(p, M, T); for (i in 1:M) { KEEP for (t in 1:last[i]) A[i, t] *= q[t]; }",
]  # fmt: skip
READS = [
    "for (i in 1:M) { KEEP for (t in 1:last[i]) z[i, t] ~ bernoulli(A[i, t]);"
    "  target += B[i, last[i]]; }",
    "for (i in 1:M) { KEEP real h = 1; for (t in 1:T) h = h * A[i, t] + B[g[i], t];"
    "  target += log(h); }",
    "target += sum(A .* X) + B[M, 1] + sum(B[:, 2]);",
    "if (a > 0) target += A[3, 2]; target += sum(B * q);",
]  # fmt: skip


def adding(pick, seed):
    steps = [STEPS[seed % len(STEPS)], *pick.sample(STEPS[:16], pick.randint(0, 1))]
    ending = pick.choice(
        ["target += log1p(square(h));", "total += sin(h);", "x[i] ~ normal(h, 2);"]
    )
    return f"""model {{ real total = a, carried = p; int seen = 0; vector[T] work = q;
      for (i in 1:M) {{ KEEP real h = p; {" ".join(steps)} {ending} }}
      target += p * total + a * seen; }}"""


def filling(pick, seed):
    return f"""transformed parameters {{
      matrix<lower=0, upper=1>[M, T] A; array[M] vector<lower=0>[T] C; matrix[M, T] B;
      {FILLS[seed % len(FILLS)]}
      for (i in 1:M) {{ KEEP
        C[i, 1] = p; for (t in 2:T) C[i, t] = C[i, t - 1] * A[i, t] + z[i, t];
      }}
      for (i in 1:M) {{ KEEP B[i] = C[i]'; }}
    }} model {{ {pick.choice(READS)} }}"""


def data_of(rng, patterns):
    """Subjects of one pattern are equal. Variables have few values, so others nearly are."""
    pattern = rng.permutation(SUBJECTS) % patterns
    z = rng.integers(0, 2, (SUBJECTS, TIMES))[pattern]
    return {
        "M": SUBJECTS, "T": TIMES, "never": 0, "z": z, "across": z.T,
        "X": rng.choice([-0.5, 1], (SUBJECTS, TIMES))[pattern],
        "x": rng.choice([-0.5, 0.25], SUBJECTS)[pattern],
        "last": rng.integers(1, TIMES + 1, SUBJECTS)[pattern],
        "g": rng.integers(1, 3, SUBJECTS)[pattern],
    }  # fmt: skip


def assert_same(stan, source, data, points):
    def answers(keep):
        run = stan.run_logp(source.replace("KEEP", keep), points, data, None, 0)
        return json.loads(run.stdout)["points"]

    found = answers("")
    for one, other in zip(found, answers("if (never) print(0);"), strict=True):
        assert float(one["log_density"]) == pytest.approx(float(other["log_density"]), rel=1e-10)
        if np.isfinite(float(other["log_density"])):
            slack = 1e-10 * abs(np.array(other["gradient"])).max()
            assert one["gradient"] == pytest.approx(other["gradient"], abs=slack)
    return found


def cases():
    rounds = int(os.environ.get("RANDOM_PASSES", "1"))
    kinds = ((adding, STEPS), (filling, FILLS))
    return [(make, seed) for make, parts in kinds for seed in range(rounds * len(parts))]


@pytest.mark.parametrize(("make", "seed"), cases())
def test_value_gradient_and_domain(stan, make, seed):
    pick, rng = random.Random(seed), np.random.default_rng(seed)
    source = PREAMBLE + make(pick, seed)
    points = rng.normal(size=(4, DIM)) / 2
    points[:, 0] = [0.3, -0.4, 0.1, 4]  # The last breaks bounds, and meets the rejection.
    for patterns in (1, 12, SUBJECTS):
        found = assert_same(stan, source, data_of(rng, patterns), points)
        assert np.isfinite(float(found[0]["log_density"]))


@pytest.mark.parametrize(("subjects", "times"), [(0, 3), (1, 3), (20, 0)])
def test_empty_loops_and_rows(stan, subjects, times):
    source = """
    data { int M; int T; int never; array[M, T] int z; } parameters { real p; }
    transformed parameters {
      matrix<lower=0>[M, T] A;
      for (i in 1:M) { KEEP for (t in 1:T) A[i, t] = p + z[i, t]; }
    }
    model { for (i in 1:M) { KEEP real h = p; for (t in 1:T) h *= A[i, t]; target += h; } }"""
    data = {"M": subjects, "T": times, "never": 0, "z": np.ones((subjects, times), dtype=int)}
    assert_same(stan, source, data, [[0.5], [-2]])


def test_rows_that_the_loop_does_not_reach_stay_unset(stan):
    source = """
    data { int M; int T; } parameters { real p; }
    model {
      matrix[M + 2, T] A;
      for (i in 1:M) for (t in 1:T) A[i, t] = p * t;
      target += A[M, 2] + is_nan(A[M + 1, 1]) + is_nan(A[M + 2, T]);
    }"""
    stan.assert_density(source, lambda p: 2 * p[0] + 2, [0.5], {"M": 30, "T": 3})


def test_an_error_names_the_first_pass_that_fails(stan):
    source = """
    data { int M; int T; array[M] int g; } parameters { real p; }
    transformed parameters {
      matrix<upper=1>[M, T] A;
      for (i in 1:M) for (t in 1:T) A[i, t] = p * g[i] * t;
    }"""
    data = {"M": 30, "T": 2, "g": [1] * 11 + [3, 1] * 9 + [4]}
    assert stan.refusal(source, data, {"p": 0.25}) == "A[12,2] is 1.5, but must be at most 1"
