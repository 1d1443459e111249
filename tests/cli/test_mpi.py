"""metrolane-mpi, with all its ranks on this machine."""

import json
import os
import subprocess
from pathlib import Path

import pytest

pytestmark = [pytest.mark.unsanitized, pytest.mark.native]

FILES = ["draws.npy", "run.json", "summary.csv"]
LOCAL = ["--timeout", "100", "--mca", "btl", "self,vader", "--mca", "pml", "ob1"]
MPIRUN = [
    "mpirun",
    "--quiet",
    "--allow-run-as-root",
    "--oversubscribe",
    "--bind-to",
    "none",
    *LOCAL,
]

# Once there is a checkpoint, rank 1 meets the fate that the environment names.
FRAIL = """
#include <metrolane.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static int meets(const char *fate) {
    const char *own = getenv("FATE"), *rank = getenv("OMPI_COMM_WORLD_RANK");
    return own && !strcmp(own, fate) && !strcmp(rank, "1") && !access("run/checkpoint.bin", F_OK);
}
static double log_density(const double *x, void *user) {
    if (getenv("FATE"))
        usleep(1000);
    if (meets("death"))
        raise(SIGKILL);
    return -x[0] * x[0] - x[1] * x[1];
}
static metro_status fault(void *user, metro_error *error) {
    strcpy(error->message, "the solver failed");
    return error->status = meets("error") ? METRO_ERROR_MODEL : METRO_OK;
}
metro_status metro_define_target(const metro_data *data, metro_callbacks *c, metro_error *error) {
    *c = (metro_callbacks){.dim = 2, .log_density = log_density, .fault = fault};
    return METRO_OK;
}
"""


@pytest.fixture
def mpirun(metrolane):
    program = metrolane.path.with_name("metrolane-mpi")
    if not program.exists():
        assert not os.environ.get("METROLANE_NEEDS_MPI"), "metrolane-mpi was not built"
        pytest.skip("metrolane-mpi is built only where MPI is installed")

    def run(ranks, *words, status=(0,), **variables):
        command = [*MPIRUN, "-n", ranks, program, *words]
        # Open MPI does not free all that it owns.
        environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0", **variables}
        done = subprocess.run(
            list(map(str, command)),
            env=environment,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode in status, done.stderr
        return done

    return run


def contents(folder):
    return [Path(folder, name).read_bytes() for name in FILES]


def test_rescaled_effects_give_the_same_bytes_on_ranks(metrolane, mpirun, counts_model):
    words = [*counts_model, "--chains=20", "--warmup", 60, "--draws", 20]
    metrolane.sample(*words, "--threads", 2, output="threads", status=[0, 3])
    done = mpirun(2, "sample", *words, "--seed", 1, "-o", "run", status=[0, 3])
    assert "Rescaled 7" in done.stdout
    assert contents("run") == contents("threads")


@pytest.mark.parametrize(
    ("ranks", "option"),
    [
        (1, "--chains=8"),
        (2, "--chains=8"),
        (4, "--chains=8"),
        (2, "--chains=20"),
        (3, "--temper --chains=11"),
    ],
)
def test_any_number_of_ranks_gives_the_bytes_of_threads(
    metrolane, mpirun, mean_model, ranks, option
):
    words = [*mean_model, *option.split(), "--warmup", 60, "--draws", 20]
    metrolane.sample(*words, "--threads", 2, output="threads", status=[0, 3])
    done = mpirun(ranks, "sample", *words, "--seed", 1, "-o", "run", status=[0, 3])
    assert contents("run") == contents("threads")
    assert done.stdout.count("Saved in") == 1


@pytest.mark.parametrize(("fate", "status", "ranks"), [("death", 137, 3), ("error", 1, 1)])
def test_a_run_that_loses_a_rank_resumes_to_the_same_bytes(metrolane, mpirun, fate, status, ranks):
    Path("frail.c").write_text(FRAIL)
    words = ["frail.c", "--sampler", "metropolis", "--step", 1, "--warmup", 0, "--draws", 900]
    metrolane.sample(*words, output="whole", status=[0, 3])
    done = mpirun(2, "sample", *words, "--seed", 1, "-o", "run", status=[status], FATE=fate)
    assert done.stderr.count("the solver failed (on rank 1)") == (fate == "error")
    mpirun(ranks, "resume", "run", status=[0, 3])
    assert contents("run") == contents("whole")


def test_ranks_share_a_fresh_seed(metrolane, mpirun):
    Path("m.stan").write_text(
        "transformed data { real m = normal_rng(0, 9); }"
        "parameters { real x; } model { x ~ normal(m, 1); }"
    )
    mpirun(2, "sample", "m.stan", "-o", "run", status=[0, 3])
    seed = json.loads(Path("run/run.json").read_text())["seed"]
    metrolane("sample", "m.stan", "--seed", seed, "-o", "alone", status=[0, 3])
    assert contents("run") == contents("alone")


def test_a_fault_is_told_once(mpirun, mean_model):
    done = mpirun(3, "sample", mean_model[0], "first.json", "second.json", status=[1])
    assert (done.stderr.count("first.json"), done.stderr.count("second.json")) == (1, 1)
    assert mpirun(2, "sample", "--oops", status=[2]).stderr.count("--oops") == 1
