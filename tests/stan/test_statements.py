"""target(), print and #include."""

from pathlib import Path

import numpy as np
import pytest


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
