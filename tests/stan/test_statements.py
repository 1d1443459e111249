"""Truncation, target(), print and #include."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

POINTS = [(0.3, 0.8), (-0.6, 1.7), (1.2, 2.4)]
FUNCTIONS = """functions {
  real decay_lpdf(real y, real r) { return log(r) - r * y; }
  real decay_lcdf(real y, real r) { return log1m_exp(-r * y); }
  real decay_lccdf(real y, real r) { return -r * y; }
}"""


def cut_normal(y, m, s, low, high):
    return stats.truncnorm.logpdf(y, (low - m) / s, (high - m) / s, m, s).sum()


def cut_poisson(y, rate, low, high):
    mass = stats.poisson.cdf(high, rate) - stats.poisson.cdf(low - 1, rate)
    return stats.poisson.logpmf(y, rate) - np.log(mass)


TRUNCATED = {
    "1 ~ normal(m, s) T[0, ]": lambda m, s: cut_normal(1, m, s, 0, np.inf),
    "[1, 2, 0] ~ normal(m, s) T[ , 3]": lambda m, s: cut_normal([1, 2, 0], m, s, -np.inf, 3),
    "[1, 2] ~ normal([m, 0], s) T[-1, s + 2]": (
        lambda m, s: cut_normal([1, 2], np.array([m, 0]), s, -1, s + 2)
    ),
    "21 ~ normal(m, s) T[20, 22]": lambda m, s: cut_normal(21, m, s, 20, 22),
    "m ~ normal(0, s) T[0, 1]": lambda m, s: cut_normal(m, 0, s, 0, 1),
    "2 ~ poisson(s) T[2, ]": lambda m, s: cut_poisson(2, s, 2, np.inf),
    "{1, 4} ~ poisson(s) T[1, 4]": lambda m, s: cut_poisson([1, 4], s, 1, 4).sum(),
    "2.0 ~ decay(s) T[1, ]": lambda m, s: np.log(s) - s,
    "2.0 ~ decay(s) T[1, 3]": lambda m, s: np.log(s) - s - np.log1p(-np.exp(-2 * s)),
}


@pytest.mark.parametrize("statement", TRUNCATED)
def test_truncation(stan, statement):
    source = f"{FUNCTIONS} parameters {{ real m; real s; }} model {{ {statement}; }}"
    exact = TRUNCATED[statement]
    dropped = stan.logp(source, POINTS[:1])[0][0] - exact(*POINTS[0])
    stan.assert_density(source, lambda x: exact(*x) + dropped, POINTS, tolerance=1e-10)


def test_target_gives_the_density_so_far(stan):
    source = """functions { void double_lp() { target += target(); } }
                parameters { real<lower=0> s; }
                model { for (i in 1:2) { target += s; double_lp(); } target += 1; }"""
    stan.assert_density(source, lambda x: 4 * x[0] + 6 * np.exp(x[0]) + 1, [0.3, -1])


@pytest.mark.parametrize("level", ["scalar", None])
def test_print_comes_once_for_each_point_that_reaches_it(stan, level):
    source = """transformed data { print("100%s ", [[1, 2.5], [3, 4]], {7}, rep_vector(0, 0)); }
                parameters { real x; }
                model { if (x > 1) print("x = ", x, "!");
                        vector[500000] big; big[1] = x; target += big[1]; }"""
    printed = stan.run_logp(source, [0.5, 2, 0, 3, 0, 4], None, level, 0).stderr
    assert printed == "100%s [[1,2.5],[3,4]][7][]\nx = 2!\nx = 3!\nx = 4!\n"


def test_includes_nest_and_an_edit_takes_effect(stan):
    Path("my parts").mkdir()
    Path("my parts/outer.stan").write_text("#include inner.stan // beside this file\n")
    source = """functions {\n#include "my parts/outer.stan"\n}
                parameters { real x; } model { target += f(x); }"""
    for factor in (2, 3):
        Path("my parts/inner.stan").write_text(f"real f(real a) {{ return {factor} * a; }}")
        assert stan.logp(source, [1.0])[0] == [factor]
    Path("my parts/inner.stan").write_text("\nreal f(real a) { return b; }")
    assert "my parts/inner.stan:2:25: 'b' is not declared" in stan.error(source)
    Path("my parts/inner.stan").write_text("#include <outer.stan>")
    assert "does a file include itself?" in stan.error(source)
