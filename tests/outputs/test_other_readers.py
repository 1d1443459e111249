"""The real readers that Debian's Python does not have. `scripts/install-packages readers` puts them
in .venv/readers."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / ".venv" / "readers" / "bin"
MODEL = """
parameters { matrix[2, 3] z; }
model { to_vector(z) ~ std_normal(); }
generated quantities { array[2] vector[3] m = {[11, 12, 13]', [21, 22, 23]'}; }
"""

# Each of these prints m by rows, and z[2, 3] in the second chain.
PRINT_IN_R = """
variables <- posterior::as_draws_rvars(draws)
second <- posterior::draws_of(variables$z, with_chains = TRUE)[, 2, 2, 3]
cat(sprintf("%.17g", c(t(posterior::E(variables$m)), second)))
"""
POSTERIOR = 'draws <- posterior::as_draws_df(read.csv("out.csv", check.names = FALSE))'
CMDSTANR = """fit <- cmdstanr::as_cmdstan_fit(Sys.glob("out/*.csv"))
stopifnot(fit$num_chains() == 3, nrow(fit$summary("z")) == 6)
stopifnot(all(fit$diagnostic_summary()$num_max_treedepth == 0))
draws <- fit$draws()"""
CMDSTANPY_1 = """
import glob, cmdstanpy
assert cmdstanpy.__version__.startswith("1.")
draws = cmdstanpy.from_csv(sorted(glob.glob("out/*.csv"))).draws_xr()
print(*draws["m"].values[0, 0].flat, *draws["z"].values[1, :, 1, 2])
"""


def output_of(program, *words):
    path = PROGRAMS / program
    if not path.exists():
        pytest.skip("scripts/install-packages readers needs micromamba for this")
    return run(path, *words)


def run(*words):
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(params=["auto", "nuts", "metropolis"])
def expected(metrolane, request):
    Path("model.stan").write_text(MODEL)
    options = "--sampler", request.param, "--chains", 3, "--draws", 40, "--thin", 2
    fit = metrolane.sample("model.stan", *options, status=(0, 3))
    metrolane("export", "run", "-o", "out")
    metrolane("export", "run", "-o", "out.csv")
    return pytest.approx([11, 12, 13, 21, 22, 23, *fit["z.2.3"][:, 1]], rel=1e-14)


def numbers(text):
    return np.array(text.split(), float)


def test_posterior_reads_the_tidy_file(expected):
    Path("read.R").write_text(POSTERIOR + PRINT_IN_R)
    rscript = shutil.which("Rscript", path=f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}")
    assert numbers(run(rscript, "read.R")) == expected


def test_cmdstanr_reads_the_chains(expected):
    Path("read.R").write_text(CMDSTANR + PRINT_IN_R)
    assert numbers(output_of("Rscript", "read.R")) == expected


def test_cmdstanpy_1_reads_the_chains(expected):
    assert numbers(output_of("python", "-c", CMDSTANPY_1)) == expected


def test_arviz_1():
    assert output_of("python", "-c", "import arviz; print(arviz.__version__)").startswith("1.")
    output_of("python", "-m", "pytest", ROOT / "tests" / "python" / "test_arviz.py")
