"""The main job, for an installed package. With --no-compiler, only what needs none."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import metrolane

SOURCE = "data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 2); }"
SHIFTED = """#include <math.h>
#include <metrolane.h>
static double m;
static double f(const double *x, void *user) { return -pow(*x - m, 2) / 2; }
metro_status metro_define_target(const metro_data *data, metro_callbacks *c, metro_error *error) {
    metro_array a;
    if (metro_data_get(data, "y", &a, error))
        return error->status;
    m = (a.values[0] + a.values[3]) / 2;
    *c = (metro_callbacks){.dim = 1, .log_density = f};
    return METRO_OK;
}
"""


def check(fit):
    (draws,) = fit.draws.values()
    assert fit.converged
    assert abs(draws.mean() - 2.5) < 5 / np.sqrt(1000)


assert Path(metrolane.__file__).is_relative_to(sys.prefix)
check(metrolane.sample(lambda x: -((x[0] - 2.5) ** 2) / 2, params=["mu"], seed=1))
if "--no-compiler" in sys.argv:
    try:
        metrolane.Model(SOURCE)
    except metrolane.CompilerError as error:
        sys.exit("ziglang" not in str(error))
    sys.exit("a compiler was found")

plain = dict(os.environ)  # Before the package has said where Zig is.
Path("mean.stan").write_text(SOURCE)
Path("shifted.c").write_text(SHIFTED)
Path("y.csv").write_text("y\n1\n2\n3\n4\n")
for model, run in ("mean.stan", "stan-run"), ("shifted.c", "c-run"):
    command = [Path(sys.prefix, "bin/metrolane"), "sample", model, "y.csv", "--seed=1", "-o", run]
    subprocess.run([*command, "--quiet"], check=True, env=plain)
    check(metrolane.load(run).extend(ess=2000))
    fit = metrolane.sample(model, {"y": [1, 2, 3, 4]}, seed=1)
    check(fit)
    assert fit.report().stat().st_size
