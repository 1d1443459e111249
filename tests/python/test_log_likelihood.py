"""The derived log likelihood against SciPy, for the many ways to write one."""

import pickle
import re
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special, stats

import metrolane as ml

N = 7
y = np.array([0.4, 2.1, 1.3, 0.2, 3.4, 0.9, 1.7])
x = np.array([-1.2, 0.3, 0.8, -0.4, 1.9, 0.1, -0.7])
w = np.array([1.5, 2.6, 3.0, 0.5, 4.0, 1.0, 2.5])
k = np.array([0, 3, 1, 0, 5, 2, 0])
c = np.array([1, 0, 0, 1, 0, 1, 0])
g = np.array([2, 1, 3, 2, 1, 3, 2])
order = np.array([5, 2, 7, 1, 4, 6, 3])
Y = np.column_stack([y, x])
DATA = {"N": N, "y": y, "x": x, "w": w, "k": k, "c": c, "g": g, "order": order, "Y": Y, "V": Y}
DATA |= {"U": 2.5, "total": 4, "limits": [1.0, 2.0, 3.0]}

SPLIT = """
  int Ne = N - sum(c); int Nc = sum(c); array[N] int Je; array[N] int Jc;
  { int e = 0; int r = 0;
    for (n in 1:N) if (c[n]) { r += 1; Jc[r] = n; } else { e += 1; Je[e] = n; } }
"""


def fit_of(model, functions="", transformed="", **options):
    """The model's own text starts on line 2."""
    source = f"""functions {{ {functions} }} data {{
      int N; vector[N] y, x, w; array[N] int k, c, g, order; matrix[N, 2] Y; array[N] vector[2] V;
      real U; int total; vector[3] limits; }}
    transformed data {{ {transformed} }}
    parameters {{ real m; real<lower=0> s; real<lower=0, upper=1> p; vector[3] b; vector[N] z; }}
    transformed parameters {{ vector[N] mu = m + b[1] * x; }}
    model {{ [m, s] ~ normal(0, 2); b ~ std_normal(); target += std_normal_lpdf(z);"""
    with warnings.catch_warnings(action="ignore", category=ml.ConvergenceWarning):
        return ml.sample(
            source.replace("\n", " ") + f"\n{model} }}",
            DATA,
            **{"seed": 1, "chains": 2, "warmup": 30, "draws": 4, "sampler": "metropolis"} | options,
        )


def values_of(fit):
    d = SimpleNamespace(**{name: fit[name][..., None] for name in ("m", "s", "p")})
    d.b, d.z, d.mu = fit["b"], fit["z"], fit["mu"]
    d.norm, d.count = stats.norm(d.mu, d.s), stats.poisson(d.s)
    return d


def normal(d):
    return {"y": d.norm.logpdf(y)}


def censored_at(bound):
    return lambda d: {"y": np.where(c, d.norm.logsf(bound), d.norm.logpdf(y))}


def hurdle(d):
    positive = np.log1p(-d.p) + d.count.logpmf(k) - d.count.logsf(0)
    return {"k": np.where(k == 0, np.log(d.p), positive)}


def inflated(d):
    return {"k": np.log(d.p * (k == 0) + (1 - d.p) * d.count.pmf(k))}


def mixture(d):
    return {"y": np.log(d.p * d.norm.pdf(y) + (1 - d.p) * stats.norm.pdf(y, 0, 3))}


def each_cell(d):
    return stats.norm.logpdf(Y, d.m[..., None], d.s[..., None])


def flat_cells(d):
    return {"Y": each_cell(d).reshape(2, 4, -1)}


def truncated(d):
    return {"y": d.norm.logpdf(y) - d.norm.logsf(0)}


def weighted(d):
    return {"y": w * d.norm.logpdf(y)}


def both(d):
    return {"y": d.norm.logpdf(y), "x": stats.norm.logpdf(x, d.z, 1)}


PARTIAL = """real part_lpmf(array[] int seq, int start, int end, vector y, vector mu, real s) {
  real sum = 0; int count = end - start + 1;
  for (n in 1:count) { int nn = n + start - 1; sum += normal_lpdf(y[nn] | mu[nn], s); }
  return sum; }"""
ICAR = """real icar_lpdf(vector v, array[] int i, array[] int j) {
  return -0.5 * dot_self(v[i] - v[j]) + normal_lpdf(sum(v) | 0, 1); }"""

NOISY, EVENT = "x[n] ~ normal(z[n], 1);", "y[n] ~ normal(mu[n], s);"

# Each is the model, what it must give, and perhaps functions and transformed data.
DERIVED = {
    "events and censored rows in two statements": (
        "target += normal_lpdf(y[Je[1:Ne]] | mu[Je[1:Ne]], s);"
        "target += normal_lccdf(y[Jc[1:Nc]] | mu[Jc[1:Nc]], s);",
        censored_at(y),
        "",
        SPLIT,
    ),
    "in two loops": (
        "for (n in 1:N) if (c[n]) target += normal_lccdf(y[n] | mu[n], s);"
        "for (n in 1:N) if (!c[n]) y[n] ~ normal(mu[n], s);",
        censored_at(y),
    ),
    "in two copies": (
        "lost ~ normal(mu[Je[:Ne]], s); target += normal_lccdf(kept | mu[Jc[:Nc]], s);",
        censored_at(y),
        "",
        SPLIT + "vector[Ne] lost = y[Je[:Ne]]; vector[Nc] kept;for (i in 1:Nc) kept[i] = y[Jc[i]];",
    ),
    "censored at one bound": (
        "for (n in 1:N) if (c[n]) target += normal_lccdf(U | mu[n], s);"
        "else y[n] ~ normal(mu[n], s);",
        censored_at(2.5),
    ),
    "censored at another column": (
        "y[Je[:Ne]] ~ normal(mu[Je[:Ne]], s); target += normal_lccdf(w[Jc[:Nc]] | mu[Jc[:Nc]], s);",
        censored_at(w),
        "",
        SPLIT,
    ),
    "censored at a group's bound": (
        "for (n in 1:N) target += c[n] ? normal_lccdf(limits[g[n]] | mu[n], s)"
        ": normal_lpdf(y[n] | mu[n], s);",
        censored_at(g),
    ),
    "censored to an interval": (
        "for (n in 1:N) if (c[n] == 0) y[n] ~ normal(mu[n], s); else target +="
        "log_diff_exp(normal_lcdf(w[n] | mu[n], s), normal_lcdf(y[n] | mu[n], s));",
        lambda d: {"y": np.where(c, np.log(d.norm.sf(y) - d.norm.sf(w)), d.norm.logpdf(y))},
    ),
    "as many censored rows as events, in one statement": (
        "target += normal_lpdf(y[{2, 3, 5}] | mu[{2, 3, 5}], s)"
        "+ normal_lccdf(w[{6, 1, 4}] | mu[{6, 1, 4}], s);",
        lambda d: {"y": censored_at(w)(d)["y"][..., :6]},
    ),
    "and in a variable of their own": (
        "target += normal_lpdf(y[:3] | mu[:3], s) + normal_lccdf(limits | m, s);",
        lambda d: {"y": d.norm.logpdf(y)[..., :3], "limits": stats.norm.logsf([1, 2, 3], d.m, d.s)},
    ),
    "censored by weights": (
        "for (n in 1:N) target += c[n] * normal_lccdf(y[n] | mu[n], s)"
        "+ (1 - c[n]) * normal_lpdf(y[n] | mu[n], s);",
        censored_at(y),
    ),
    "censored rows that are only counted": (
        "y ~ normal(mu, s); for (i in 1:3) target += normal_lccdf(U | b[i], s);",
        lambda d: normal(d) | {"U": stats.norm.logsf(2.5, d.b, d.s)},
    ),
    "an index array": ("y[order] ~ normal(mu[order], s);", normal),
    "slices": (
        "tail(y, 3) ~ normal(mu[5:], s); y[1] ~ normal(mu[1], s);"
        "segment(y, 2, 3) ~ normal(mu[2:4], s);",
        normal,
    ),
    "backward": ("int n = N; while (n > 0) { y[n] ~ normal(mu[n], s); n -= 1; }", normal),
    "by group": (
        "for (j in 1:3) { real sum = 0; for (n in 1:N) if (g[n] == j)"
        "sum += normal_lpdf(y[n] | mu[n], s); target += sum; }",
        normal,
    ),
    "over a container": (
        "for (v in reverse(y)) v ~ normal(m, s);",
        lambda d: {"y": stats.norm.logpdf(y, d.m, d.s)},
    ),
    "a local copy": ("vector[N] v = y[order]; v ~ normal(mu[order], s);", normal),
    "a copy whose declaration reads itself": (
        "vector[N] v = N > 0 ? y : v; v ~ normal(mu, s);",
        normal,
    ),
    "a sorted log": (
        "logs ~ normal(mu[order], s); target += -sum(log(y));",
        lambda d: {"y": stats.lognorm.logpdf(y, d.s, scale=np.exp(d.mu))},
        "",
        "vector[N] logs = log(y[order]);",
    ),
    "standardised": (
        "scaled ~ normal(mu[order], s);",
        lambda d: {"y": d.norm.logpdf((y - y.mean()) / y.std(ddof=1))},
        "",
        "vector[N] scaled = (y[order] - mean(y)) / sd(y);",
    ),
    "means of groups": (
        "means ~ normal(b, s);",
        lambda d: {"means": stats.norm.logpdf(y[:6].reshape(3, 2).sum(1) / [1, 2, 3], d.b, d.s)},
        "",
        "vector[3] means; for (j in 1:3) means[j] = sum(segment(y, 2 * j - 1, 2)) / limits[j];",
    ),
    "recoded": (
        "coded ~ normal(mu, s);",
        lambda d: {"coded": d.norm.logpdf(g)},
        "",
        "vector[N] coded = limits[g];",
    ),
    "differences": (
        "y[2:] - y[:N - 1] ~ normal(m, s);",
        lambda d: {"y": stats.norm.logpdf(np.diff(y), d.m, d.s)},
    ),
    "a row met twice": (
        "y ~ normal(mu, s); y[{2, 2}] ~ normal(m, 1);",
        lambda d: {"y": d.norm.logpdf(y) + 2 * (np.arange(N) == 1) * stats.norm.logpdf(y, d.m)},
    ),
    "rows never met": (
        "y[{6, 2, 3}] ~ normal(mu[{6, 2, 3}], s);",
        lambda d: {"y": d.norm.logpdf(y)[..., [1, 2, 5]]},
    ),
    "missing rows as parameters": (
        "vector[N] full = y; full[{1, 4, 6}] = b; full ~ normal(mu, s);",
        lambda d: {"y": d.norm.logpdf(y)[..., c == 0]},
    ),
    "two observed variables": ("x ~ normal(z, 1); target += normal_lpdf(y | mu, s);", both),
    "two in one loop": (
        "for (n in 1:N) target += normal_lpdf(x[n] | z[n], 1) + normal_lpdf(y[n] | mu[n], s);",
        both,
    ),
    "two in one loop, of which one is censored": (
        f"for (n in 1:N) {{ {NOISY} if (c[n]) target += normal_lccdf(U | mu[n], s);else {EVENT} }}",
        lambda d: both(d) | censored_at(2.5)(d),
    ),
    "at a number": (
        f"for (n in 1:N) {{ {NOISY} if (y[n] < 2) {EVENT}"
        "else target += normal_lccdf(2 | mu[n], s); }",
        lambda d: both(d) | {"y": np.where(y < 2, d.norm.logpdf(y), d.norm.logsf(2))},
    ),
    "or both, at one column": (
        f"for (n in 1:N) {{ if (c[n]) target += normal_lccdf(w[n] | mu[n], s); else {EVENT}"
        f"if (g[n] > 1) target += normal_lcdf(w[n] | z[n], 1); else {NOISY} }}",
        lambda d: (
            censored_at(w)(d) | {"x": np.where(g > 1, stats.norm.logcdf(w, d.z), both(d)["x"])}
        ),
    ),
    "or rounded": (
        f"for (n in 1:N) {{ {NOISY} target += log_diff_exp(normal_lcdf(y[n] + 1 | mu[n], s),"
        "normal_lcdf(y[n] | mu[n], s)); }",
        lambda d: both(d) | {"y": np.log(d.norm.sf(y) - d.norm.sf(y + 1))},
    ),
    "or has a hurdle": (
        f"for (n in 1:N) {{ {NOISY} if (k[n] == 0) target += log(p);"
        "else target += log1m(p) + poisson_lpmf(k[n] | s) - log1m_exp(-s); }",
        lambda d: hurdle(d) | {"x": both(d)["x"]},
    ),
    "two in one vector": (
        "append_row(x, y) ~ normal(append_row(z, mu), append_row(rep_vector(1, N),"
        "rep_vector(s, N)));",
        both,
    ),
    "two of different lengths": (
        "y ~ normal(mu, s); limits ~ normal(b, 1); total ~ poisson(s);",
        lambda d: (
            normal(d) | {"total": d.count.logpmf(4), "limits": stats.norm.logpdf([1, 2, 3], d.b)}
        ),
    ),
    "two in one density": (
        "for (n in 1:N) [y[n], x[n]]' ~ multi_normal([m, m]', diag_matrix([s^2, s^2]'));",
        lambda d: {"y,x": each_cell(d).sum(axis=-1)},
    ),
    "a matrix by columns": ("for (j in 1:2) col(Y, j) ~ normal(m, s);", flat_cells),
    "a matrix as a vector": ("to_vector(Y) ~ normal(m, s);", flat_cells),
    "multivariate rows": (
        "V[order] ~ multi_normal([m, m]', diag_matrix([s^2, s^2]'));",
        lambda d: {"V": each_cell(d).sum(axis=-1)},
    ),
    "latent classes of rows": (
        "for (n in order) target += log_mix(p, normal_lpdf(Y[n] | m, s),normal_lpdf(Y[n] | 0, 1));",
        lambda d: {
            "Y": np.log(d.p * np.exp(each_cell(d).sum(-1)) + (1 - d.p) * stats.norm.pdf(Y).prod(-1))
        },
    ),
    "a term for each row of a matrix": (
        "for (n in order) target += bernoulli_lpmf(1 | p) + normal_lpdf(Y[n] | m, s);",
        lambda d: {"Y": np.log(d.p) + each_cell(d).sum(axis=-1)},
    ),
    "categories": (
        "g[order] ~ categorical_logit(b);",
        lambda d: {"g": special.log_softmax(d.b, axis=-1)[..., g - 1]},
    ),
    "weights": ("for (n in order) target += w[n] * (normal_lpdf(y[n] | mu[n], s));", weighted),
    "weights on a vector of terms": (
        "vector[N] each; for (n in 1:N) each[n] = normal_lpdf(y[order[n]] | mu[order[n]], s);"
        "target += dot_product(w[order], each);",
        weighted,
    ),
    "a mixture": (
        "for (n in order) { vector[2] parts = log([p, 1 - p]');"
        "parts[1] += normal_lpdf(y[n] | mu[n], s); parts[2] += normal_lpdf(y[n] | 0, 3);"
        "target += log_sum_exp(parts); }",
        mixture,
    ),
    "a mixture of vectors": (
        "vector[N] near, far; for (n in 1:N) { near[n] = normal_lpdf(y[n] | mu[n], s);"
        "far[n] = normal_lpdf(y[n] | 0, 3); } target += log(p * exp(near) + (1 - p) * exp(far));",
        mixture,
    ),
    "zero inflation": (
        "for (n in order) if (k[n] == 0) target += log_sum_exp(log(p), log1m(p) - s);"
        "else target += log1m(p) + poisson_lpmf(k[n] | s);",
        inflated,
    ),
    "zero inflation in a function": (
        "for (n in order) target += zip_lpmf(k[n] | s, p);",
        inflated,
        "real zip_lpmf(int k, real s, real p) { if (k == 0) return log(p + (1 - p) * exp(-s));"
        "return log1m(p) + poisson_lpmf(k | s); }",
    ),
    "a hurdle": (
        "for (n in 1:N) if (k[n] == 0) 1 ~ bernoulli(p);"
        "else { 0 ~ bernoulli(p); k[n] ~ poisson(s) T[1, ]; }",
        hurdle,
    ),
    "a hurdle in two parts": (
        "none ~ bernoulli(p); k[{2, 3, 5, 6}] ~ poisson(s) T[1, ];",
        hurdle,
        "",
        "array[N] int none; for (n in 1:N) if (k[n] == 0) none[n] = 1; else none[n] = 0;",
    ),
    "truncation": ("y[order] ~ normal(mu[order], s) T[0, ];", truncated),
    "truncation by hand": (
        "target += normal_lpdf(y | mu, s) - normal_lccdf(rep_vector(0, N) | mu, s);",
        truncated,
    ),
    "truncation at a column": (
        "for (n in 1:N) { y[n] ~ normal(mu[n], s); target += -normal_lcdf(w[n] | mu[n], s); }",
        lambda d: {"y": d.norm.logpdf(y) - d.norm.logcdf(w)},
    ),
    "a change point": (
        "for (n in 1:N) if (x[n] < m) y[n] ~ normal(0, s);else target += normal_lpdf(y[n] | 1, s);",
        lambda d: {"y": stats.norm.logpdf(y, x >= d.m, d.s)},
    ),
    "a running sum": (
        "real sum; sum = normal_lpdf(m | 0, 9); for (n in order) sum = sum + normal_lpdf(y[n] |"
        "mu[n], s); target += sum;",
        normal,
    ),
    "reduce_sum": (
        "if (total) target += reduce_sum(part_lpmf, order, 1, y, mu, s);",
        normal,
        PARTIAL,
    ),
    "reduce_sum of slices": (
        "target += reduce_sum(part_lupmf, k, 1, s);",
        lambda d: {"k": d.count.logpmf(k)},
        "real part_lpmf(array[] int k, int start, int end, real s) {return poisson_lupmf(k | s); }",
    ),
    "a user's density of all rows": (
        "y[order] ~ waiting(s);",
        lambda d: {"y": stats.expon.logpdf(y, scale=1 / d.s)},
        "real waiting_lpdf(vector t, real rate) { real sum = 0;"
        "for (n in 1:rows(t)) sum += log(rate) - rate * t[n]; return sum; }",
    ),
    "a function that adds to the target": (
        "fit_lp(y, mu, s);",
        normal,
        "void fit_lp(vector v, vector mu, real s) { s ~ exponential(1); v ~ normal(mu, s); }",
    ),
    "a user's density of parameters": ("y ~ normal(mu, s); z ~ icar(g, order);", normal, ICAR),
    "a user's density of parameters, with real data": (
        "y ~ normal(mu, s); target += spread_lpdf(z[order] | w);",
        normal,
        "real spread_lpdf(vector v, vector w) { return -dot_self(v ./ w); }",
    ),
    "a likelihood inside a user's density of parameters": (
        "mu ~ given(y, s);",
        normal,
        "real given_lpdf(vector mu, vector y, real s) { return normal_lpdf(y | mu, s); }",
    ),
    "priors that use data, and Jacobians": (
        "y ~ normal(mu, s); m ~ normal(mean(y), U); z[g] - z[order] ~ normal(0, w);"
        "target += -log(s) - log(prod(b) ^ 2);"
        "for (j in 1:3) { exp(b[j]) ~ gamma(2, 1); target += b[j]; }"
        "target += normal_lpdf(s | 0, U) - 1 * normal_lccdf(0 | 0, U);",
        normal,
    ),
}


@pytest.mark.parametrize("name", DERIVED)
def test_it_is_one_array_for_each_variable_in_the_order_of_its_rows(name):
    model, expected, *rest = DERIVED[name]
    fit = fit_of(model, *rest)
    arrays = expected(values_of(fit))
    for variable, values in arrays.items():
        np.testing.assert_allclose(fit.log_likelihood(variable), values, 1e-9, 1e-12, strict=True)
    found = fit.log_likelihood()
    if len(arrays) == 1:
        assert np.array_equal(found, fit.log_likelihood(*arrays))
    else:
        assert set(found) == set(arrays)


EITHER, JOINT = "the prior or of the likelihood", "one by one"
COUNTS = "k ~ poisson(s);\n"

# Each is refused at its last line.
REFUSED = {
    "a normaliser in a loop of its own": (
        COUNTS + "for (n in 1:N) target += -log1m_exp(-s);",
        EITHER,
    ),
    "for some rows": (COUNTS + "for (n in 1:total) target += -log1m_exp(-s);", EITHER),
    "for each row's own rate": (
        "k ~ poisson(exp(z));\nfor (n in 1:N) target += -log1m_exp(-exp(z[n]));",
        EITHER,
    ),
    "as a vector": ("k ~ poisson(exp(z));\ntarget += -sum(log1m_exp(-exp(z)));", EITHER),
    "times N": (COUNTS + "target += -N * log1m_exp(-s);", EITHER),
    "times a number": (COUNTS + "target += -7 * log1m_exp(-s);", EITHER),
    "times a real number": (COUNTS + "target += -log1m_exp(-s) * 7.0;", EITHER),
    "added up, and then scaled": (
        COUNTS + "real sum = 0; for (n in 1:N) sum -= log1m_exp(-s); target += p * sum;",
        EITHER,
    ),
    "added up first": (
        COUNTS + "real sum = 0; for (n in 1:N) sum -= log1m_exp(-s); target += sum;",
        EITHER,
    ),
    "as a product": ("k ~ poisson(exp(z));\ntarget += -log(prod(inv_cloglog(z)));", EITHER),
    "multiplied up first": (
        COUNTS + "real all = 1; for (n in 1:N) all *= 1 - exp(-s); target += -log(all);",
        EITHER,
    ),
    "beside priors": (
        COUNTS + "for (n in 1:N) { z[n] ~ normal(0, 3); target += -log1m_exp(-s); }",
        EITHER,
    ),
    "a constant one": ("y ~ normal(0, s);\ntarget += N * log(2);", EITHER),
    "a tail apart from its density": (
        "y ~ normal(mu, s);\ntarget += -normal_lccdf(0 | mu, s);",
        JOINT,
    ),
    "censored rows as a count": (
        "y ~ normal(m, s);\ntarget += total * normal_lccdf(U | m, s);",
        JOINT,
    ),
    "or as a number": ("y ~ normal(m, s);\ntarget += 3 * normal_lccdf(U | m, s);", JOINT),
    "one tail for two rows that are missing": (
        "for (n in 1:N) { w[n] ~ normal(m, 1); if (c[n]) target += normal_lccdf(U | m, s);"
        f"else {{ {NOISY} {EVENT} }} }}",
        "several observed variables",
    ),
    "rows as a condition": (
        "y ~ normal(m, s);\nfor (n in 1:N) if (c[n]) target += log(p);",
        "no density of one row",
    ),
    "one normaliser for a group of rows": (
        "for (j in 0:1) target += normal_lpdf(y[3 * j + 1:3 * j + 3] | m, s)"
        "- 3 * normal_lccdf(0 | m, s);",
        JOINT,
    ),
    "a joint density": ("y ~ multi_normal(mu, identity_matrix(N));", JOINT),
    "a mixture of whole data sets": (
        "target += log_mix(p, normal_lpdf(y | m, s), normal_lpdf(y | 0, 1));",
        JOINT,
    ),
    "a recursion": (
        "real last = 0; for (n in 1:N) {"
        "last = log_sum_exp(last, normal_lpdf(y[n] | m, s)); target += last; }",
        JOINT,
    ),
    "a density by hand": ("x ~ normal(z, 1);\ntarget += -dot_self(y - mu);", JOINT),
    "residuals": ("y - mu ~ normal(0, s);", "both data and parameters"),
    "a statistic": ("mean(y) ~ normal(m, s);", "several rows"),
    "a weighted prior": (
        "y ~ normal(m, s);\nfor (n in 1:N) target += w[n] * normal_lpdf(z[n] | 0, 1);",
        EITHER,
    ),
    "a parameter that drops rows": (
        "for (n in 1:N) if (z[n] > 0) target += normal_lpdf(y[n] | m, s);",
        "a parameter decides",
    ),
    "a hidden term": (
        "real v = shift_lp(y, m);",
        "may add terms",
        "real shift_lp(vector y, real m) { y ~ normal(m, 1); return m; }",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_not_certain_is_refused_with_its_line(name):
    model, cause, *rest = REFUSED[name]
    fit = fit_of(model, *rest)
    line = 2 + model.count("\n")
    with pytest.raises(ml.ModelError, match=rf":{line}:\d+: .*{re.escape(cause)}"):
        fit.log_likelihood()


def test_a_normaliser_in_a_function_is_refused_there():
    mass = "real mass(real s) { real sum = 0; for (n in 1:7) sum -= log1m_exp(-s); return sum; }"
    with pytest.raises(ml.ModelError, match=f":1:.*{EITHER}"):
        fit_of(COUNTS + "target += mass(s);", mass).log_likelihood()


def test_random_transformed_data_are_those_of_the_run():
    fit = ml.sample(
        """data { int N; vector[N] y; }
        transformed data { vector[N] picked = y;
          for (n in 1:N) { picked[discrete_range_rng(1, N)] = y[discrete_range_rng(1, N)];
            if (y[n] > normal_rng(1, 1)) picked[n] = normal_rng(0, 1); } }
        parameters { real m; } model { picked ~ normal(m, 1); }
        generated quantities { vector[N] used = picked; }""",
        {"y": y},
        seed=1,
    )
    expected = stats.norm.logpdf(fit["used"], fit["m"][..., None])
    np.testing.assert_allclose(fit.log_likelihood("picked"), expected)


def test_a_name_that_is_not_observed():
    with pytest.raises(KeyError, match="none of the observed variables: y"):
        fit_of("y ~ normal(mu, s);").log_likelihood("x")


MARKING_MODEL = """
#include <metrolane.h>
#include <stdio.h>
__attribute__((constructor)) static void mark(void) { fclose(fopen("ran", "w")); }
static double log_density(const double *x, void *user) { return -x[0] * x[0] / 2; }
metro_status metro_define_target(const metro_data *data, metro_callbacks *made, metro_error *e) {
    *made = (metro_callbacks){.dim = 1, .log_density = log_density};
    return METRO_OK;
}
"""


@pytest.mark.parametrize("form", ["folder", "copy", "pickle"])
def test_a_folder_s_c_is_never_built_or_run(metrolane, monkeypatch, form):
    Path("model.c").write_text(MARKING_MODEL)
    metrolane.sample("model.c")
    Path("ran").unlink()
    monkeypatch.setenv("METROLANE_CACHE", "empty")
    fit = ml.load("run")
    if form == "copy":
        fit.save("copy")
        fit = ml.load("copy")
    elif form == "pickle":
        fit = pickle.loads(pickle.dumps(fit))
    for ask in fit.log_likelihood, lambda: fit.to_arviz(log_likelihood=True):
        with pytest.raises(ml.ModelError, match="only from a Stan model"):
            ask()
    assert not Path("ran").exists()
    assert not list(Path("empty").rglob("*"))


def test_c_beside_a_stan_model_is_left_alone():
    fit = fit_of("y ~ normal(mu, s);", output="run")
    Path("run/model.c").write_text(MARKING_MODEL)
    assert np.array_equal(ml.load("run").log_likelihood(), fit.log_likelihood())
    assert not Path("ran").exists()
