"""Statements and expressions, against the same computation in Python, on lanes and at width 1."""

import math

import numpy as np
import pytest
from scipy import stats

POINTS = [*np.random.default_rng(2).normal(size=(11, 3)), np.array([0.25, -0.5, 2.5])]


def power_by_squaring(x):
    return x[0] ** 5 + x[1] ** 2


def halvings(x):
    value, count = 10 * (1 + x[0] ** 2), 0
    while value > 1 + x[1] ** 2:
        value, count = value / 2, count + 1
    return value * x[2] + count


def newton_root(x):
    return math.sqrt(1 + x[0] ** 2)


def first_large(x):
    return next((v * (k + 1) for k, v in enumerate(x) if v > 0.4), -1)


def shifted_twice(x):
    w = np.array([x[0], x[0], x[1]])
    w[[0, 0, 2]] = w[[0, 0, 2]] + np.array([x[1], x[2], 1])
    return w @ [1, 2, 4]


def recurrence(x):
    h, total = x[0], 0
    for t in range(1, 6):
        h = np.tanh(h * x[1] + t * x[2])
        total += h * h
    return total


# Each is (functions, model block, reference), for vector[3] x.
PROGRAMS = {
    "integer arithmetic": (
        "",
        """target += x[1] * (1 / 2) + (-7) / 2 + 10 * (-7 % 3) + 100 * (2 * 7 %/% 2) + 2 ^ -1
           + 1_000;""",
        lambda x: -3 - 10 + 600 + 0.5 + 1000,
    ),
    "precedence": (
        "",
        """target += -x[1] ^ 2 + 2 ^ 3 ^ 2 + (!0 == 1) + (1 || 0 && 0)
           + (x[2] > 0 ? 1 : x[3] > 0 ? 2 : 3);""",
        lambda x: -(x[0] ** 2) + 512 + 2 + (1 if x[1] > 0 else 2 if x[2] > 0 else 3),
    ),
    "short circuits skip bad indexes": (
        "",
        """for (i in 1:5) {
             if (i <= 3 && x[i] > 0) target += x[i];
             if (i > 3 || x[i] < 0) target += 1;
             target += i <= 3 ? square(x[i]) : 0;
           }""",
        lambda x: x[x > 0].sum() + 2 + (x < 0).sum() + x @ x,
    ),
    "the right side is read first, and the last write wins": (
        "",
        """vector[3] w = x; w[2:3] = w[1:2]; w[{1, 1, 3}] += [x[2], x[3], 1]';
           target += [1, 2, 4] * w;""",
        shifted_twice,
    ),
    "a variable on both sides": (
        "",
        """matrix[3, 3] m = x * [1, 2, 3]; vector[3] v = x; array[3] int k = {2, 3, 1};
           m = m'; v = m * v; v = v + v[1]; k[k] = {7, 8, 9};
           target += dot_product(v, [1, 2, 4]) + k[1] * m[1, 2];""",
        lambda x: (x @ x) * (2 + 2 * 3 + 4 * 4) + 9 * x[1],
    ),
    "slices and index arrays": (
        "",
        """array[2] matrix[3, 3] a = {x * x', rep_matrix(x, 3)};
           a[1, :2, {3, 1}] = [[1, 2], [3, 4]];
           target += sum(a[1, 2:][:, {1, 1}]) + sum(x[3:2]) + a[:, 1, 3][2] + sum(a[2][, 2]);""",
        lambda x: 8 + 2 * x[2] * x[0] + x[0] + x.sum(),
    ),
    "a recurrence": (
        "",
        "real h = x[1]; for (t in 1:5) { h = tanh(h * x[2] + t * x[3]); target += h * h; }",
        recurrence,
    ),
    "a term before its inputs change": (
        "",
        """vector[3] v = x; real s = x[1];
           for (i in 1:3) target += s * square(v[i]);
           v[2] = 5; s = s * s;
           for (i in 1:3) target += s * v[i];""",
        lambda x: x[0] * (x @ x) + x[0] ** 2 * (x[0] + 5 + x[2]),
    ),
    "a subtotal that restarts": (
        "",
        """real lp = x[1]; for (i in 1:3) lp += x[i]; lp = x[2];
           for (i in 1:3) lp -= square(x[i]); target += 2 * lp;""",
        lambda x: 2 * (x[1] - x @ x),
    ),
    "the side not taken leaks no NaN": (
        "",
        """real root = sqrt(x[2]); vector[3] logs = log(x);
           if (x[1] > 0) target += sqrt(x[1]); else target += log(-x[1]);
           if (x[2] > 0) target += x[1] * root;
           target += x[3] > 0 ? logs[3] : 0;""",
        lambda x: (
            (math.sqrt(x[0]) if x[0] > 0 else math.log(-x[0]))
            + (x[0] * math.sqrt(x[1]) if x[1] > 0 else 0)
            + (math.log(x[2]) if x[2] > 0 else 0)
        ),
    ),
    "data that a branch shuns spoil nothing": (
        "",
        "for (y in log(d - 2)) target += is_nan(y) || is_inf(y) ? 0 : exp(y * x[1]) + x[2];",
        lambda x: 1 + x[1],
    ),
    "a loop over a matrix goes by rows": (
        "",
        "real w = 1; for (value in [x', d']) { target += w * value; w *= 2; }",
        lambda x: x @ [1, 2, 4] + 8 + 32 + 96,
    ),
    "the root of an underflow": (
        "",
        "target += x[2] + sqrt(exp(-800 - square(x[1])));",
        lambda x: x[1],
    ),
    "products cancel as written": (
        "",
        """real s = exp(x[1]); vector[3] w = d / 7; vector[3] eta = x[2] * w;
           target += sum(sqrt(s * max(w) - s * w)) + (min(eta - min(eta)) == 0);
           for (i in 1:3) for (j in 1:3) target += x[3] * w[i] - x[3] * w[j] == 0;""",
        lambda x: np.sqrt(np.exp(x[0]) * np.array([2, 1]) / 7).sum() + 1 + 3,
    ),
    "quotients cancel as written": (
        "",
        """real s = exp(x[1]);
           for (i in 1:3) target += binomial_lupmf(0 | 9, 1 - s / (s + (d[i] - 1) * x[2] ^ 2));
           target += floor(x[3] * d[2] / x[3]);""",
        lambda x: 2 - 9 * np.log1p(np.array([1, 2]) * x[1] ** 2 / np.exp(x[0])).sum(),
    ),
    "powers of zero": (
        "",
        """for (y in d - 1)
             target += inv(1 + (y / exp(x[1])) ^ -exp(x[2]))
                       - (y * exp(x[3])) ^ inv_logit(x[2]);""",
        lambda x: sum(
            1 / (1 + (y / math.exp(x[0])) ** -math.exp(x[1]))
            - (y * math.exp(x[2])) ** (1 / (1 + math.exp(-x[1])))
            for y in (1, 2)
        ),
    ),
    "logs with huge or unused factors": (
        "",
        """for (y in d) {
             target += 1e14 * log1m(1e-14 * y * exp(x[1]));
             if (y > 5) target += sqrt(-d[1]) * log(y + exp(x[2]));
           }""",
        lambda x: -6 * math.exp(x[0]),
    ),
    "an infinite constant in a branch not taken": (
        "",
        """for (y in d) if (y > 5) target += x[1] * negative_infinity();
           target += x[2] > 100 ? x[1] * not_a_number() : x[1];""",
        lambda x: x[0],
    ),
    "vectors have two dims": (
        "",
        """target += [1, 10] * to_vector(dims(x)) + 100 * [1, 10] * to_vector(dims(x'));
           target += x[1] * dims({x', x'})[2] + size(dims(x[1]));""",
        lambda x: 13 + 3100 + x[0],
    ),
    "an unused infinity spoils nothing": (
        "",
        "vector[3] v = exp([x[1], 1e4 * x[2] ^ 2 + 800, x[3]]'); target += v[1] + v[3];",
        lambda x: math.exp(x[0]) + math.exp(x[2]),
    ),
    "a while that depends on a parameter": (
        "",
        """real value = 10 * (1 + square(x[1])); int count = 0;
           while (value > 1 + square(x[2])) { value /= 2; count += 1; }
           target += value * x[3] + count;""",
        halvings,
    ),
    "iterating to convergence": (
        """real root(real a) {
             real r = a;
             while (1) { real next = (r + a / r) / 2; if (abs(next - r) < 1e-14) return next;
             r = next; }
           }""",
        "target += root(1 + square(x[1]));",
        newton_root,
    ),
    "break and continue": (
        "",
        """for (i in 1:3) { if (x[i] < -0.3) continue; target += x[i]; }
           for (i in 1:100) { if (i > 3) break; for (j in 1:3) { if (j == i) break;
           target += x[i] * x[j]; } }""",
        lambda x: x[x >= -0.3].sum() + x[0] * x[1] + x[0] * x[2] + x[1] * x[2],
    ),
    "a return from a loop, at an index that differs by lane": (
        "real first_large(vector v) { for (k in 1:3) if (v[k] > 0.4) return k * v[k]; return -1; }",
        "target += first_large(x);",
        first_large,
    ),
    "a limit that moves": (
        "",
        "int n = 1; for (i in 1:n) { n = 3; target += x[i]; }",
        np.sum,
    ),
    "a size from a parameter": (
        "",
        "int n = 1 + (x[1] > 0) + (x[2] > 0); vector[n] v = x[:n]; target += dot_self(v);",
        lambda x: (x[: 1 + (x[0] > 0) + (x[1] > 0)] ** 2).sum(),
    ),
    "recursion": (
        """real power(real a, int n) {
             if (n == 0) return 1;
             if (n % 2 == 1) return a * power(a, n - 1);
             return square(power(a, n %/% 2));
           }""",
        "target += power(x[1], 5) + power(x[2], 2) + 0 * power(1.5, 3);",
        power_by_squaring,
    ),
    "recursion whose depth depends on a parameter": (
        """real halve(real v, real stop, real c) { return v > stop ? 1 + halve(v / 2, stop,
           c) : v * c; }""",
        "target += halve(10 * (1 + square(x[1])), 1 + square(x[2]), x[3]);",
        halvings,
    ),
    "mutual recursion on vectors": (
        """vector grow(vector v, int n) { if (n == 0) return v;
           return twist(append_row(v, sum(v)), n); }
           vector twist(vector v, int n) { return grow(sin(v), n - 1); }""",
        "vector[5] v = grow(x, 2); if (x[1] > 0) target += sum(grow(x, 1)); target += v[5] + v[1];",
        lambda x: (
            np.sin(np.sin([*x, x.sum()]).sum())
            + np.sin(np.sin(x[0]))
            + (x[0] > 0) * np.sin([*x, x.sum()]).sum()
        ),
    ),
    "data through a recursion that turns it into parameters": (
        """real fold(vector v, real a, int n) { if (n == 0) return sum(v);
           return fold(a * v, a, n - 1); }""",
        "target += fold(d[2:], x[1], 3);",
        lambda x: 5 * x[0] ** 3,
    ),
    "results of different sizes": (
        "vector pick(vector v, int n) { if (n == 1) return v[:2]; return append_row(v, v); }",
        "for (n in 1:2) target += n * dot_self(pick(x, n)); target += sum(x[1] > 0 ? x : x[:1]);",
        lambda x: x[:2] @ x[:2] + 4 * x @ x + (x.sum() if x[0] > 0 else x[0]),
    ),
    "overloads, densities and _lp functions": (
        """real f(real a) { return 2 * a; } real f(int a) { return 3 * a; }
           real f(vector a) { return a[3]; }
           real mine_lpdf(vector y, real m) { return normal_lupdf(y | m, 2); }
           void add_lp(real a) { a ~ normal(0, 1); target += a; }""",
        "target += f(x[1]) + f(1) + f(x) + mine_lpdf(x | 1); x ~ mine(0); add_lp(x[2]);",
        lambda x: (
            2 * x[0]
            + 3
            + x[2]
            + stats.norm.logpdf(x, 1, 2).sum()
            - x @ x / 8
            - x[1] ** 2 / 2
            + x[1]
        ),
    ),
    "a local counts as a parameter, whatever it holds": (
        "",
        """real s = 2; x[1] ~ normal(0, s); x[2] ~ normal(0, 2);
           d ~ normal(0, 1);""",
        lambda x: -(x[0] ** 2 + x[1] ** 2) / 8 - math.log(2),
    ),
    "a rejection spares the other lanes": (
        "",
        """if (x[1] > 0.5) { reject("no: ", x[1]); target += x[7]; } target += x[2];""",
        lambda x: -np.inf if x[0] > 0.5 else x[1],
    ),
    "unset variables": (
        "",
        """vector[2] v; real r; int k; target += is_nan(v[2]) + 2 * is_nan(r)
           + 4 * (k == -2147483648);""",
        lambda x: 7,
    ),
}


@pytest.mark.parametrize("level", ["scalar", None])
@pytest.mark.parametrize("name", PROGRAMS)
def test_program(stan, name, level):
    functions, model, reference = PROGRAMS[name]
    source = f"""functions {{ {functions} }} data {{ vector[3] d; }}
                 parameters {{ vector[3] x; }} model {{ {model} }}"""
    stan.assert_density(source, reference, POINTS, {"d": [1, 2, 3]}, level)


@pytest.mark.parametrize(
    ("rows", "columns"),
    [(0, 3), (1, 1), (127, 11), (128, 8), (129, 5), (131, 2), (2500, 19), (7, 12), (33, 257)],
)
def test_data_matrix_products_across_tiles_at_every_level(stan, rows, columns):
    source = """
    data { int N; int K; matrix[N, K] X; array[N] int y; }
    parameters { vector[K] b; }
    model {
      y ~ bernoulli_logit(X * b);
      if (b[1] > 0) target += sum(sqrt(b[1]) * sin(b' * X'));
      target += 1e-3 * sum(log1p(square(X * b))) - sum(log(2 + cos(X * b)));
    }"""
    rng = np.random.default_rng(rows)
    x, y = rng.normal(size=(rows, columns)), rng.integers(2, size=rows)

    def reference(b):
        eta = x @ b
        masked = math.sqrt(b[0]) * np.sin(eta).sum() if b[0] > 0 else 0
        rest = 1e-3 * np.log1p(eta**2).sum() - np.log(2 + np.cos(eta)).sum()
        return y @ eta - np.logaddexp(0, eta).sum() + masked + rest

    data = {"N": rows, "K": columns, "X": x, "y": y}
    for level in stan.levels:
        stan.assert_density(source, reference, rng.normal(size=(9, columns)), data, level)


def test_a_product_of_many_extreme_factors_stays_in_range(stan):
    source = """data { vector[5000] d; } parameters { real x; }
                model { for (n in 1:5000) target += log(d[n] * x); }"""
    d = 10.0 ** np.repeat([300, -300, 250, 1, -100], 1000)
    stan.assert_density(source, lambda x: np.log(d * x[0]).sum(), [0.5, 3.0], {"d": d})
    values, _ = stan.logp(source, [0.0, -1.0, 1e300], {"d": d})
    assert not np.isfinite(values).any()


def test_scratch_and_tape_grow_as_needed(stan):
    source = """
    transformed data { real u = normal_rng(0, 1); real s;
    { vector[500000] w = rep_vector(2, 500000); s = mean(w); } }
    parameters { real x; }
    model { vector[200000] v; v[1] = x; for (t in 2:200000) v[t] = v[t - 1] * x / x;
    target += s * v[200000]; }"""
    stan.assert_density(source, lambda x: 2 * x[0], [0.5, 2.0], tolerance=1e-9)


def test_the_log_density_of_one_school(stan):
    """Values from CmdStan: ~ drops exactly the terms that Stan's does."""
    source = """
    parameters { real z; real mu; real<lower=0> tau; }
    model { z ~ normal(0, 1); 1 ~ normal(mu + tau * z, 1); mu ~ normal(0, 5);
    tau ~ cauchy(0, 5); }"""
    values, gradients = stan.logp(source, [(0.5, 1, math.log(2))])
    assert values[0] == pytest.approx(-0.10027282, abs=1e-8)
    assert gradients[0] == pytest.approx([-2.5, -1.04, -0.27586207], abs=1e-8)
