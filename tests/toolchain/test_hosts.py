"""A user's C file can call the library, whichever program has loaded it."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

INCLUDE = Path(__file__).parents[2] / "include"

# An independence sampler for N(mean, 1), which proposes from N(0, 9).
MODEL = """
#include <metrolane.h>

static double mean;

static double square(double x) { return x * x; }
static double log_density(const double *x, void *user) { return -square(*x - mean) / 2; }
static double log_proposal(const void *from, const void *to, void *user) {
    return -square(*(const double *)to / 3) / 2;
}
static void draw(void *x, metro_random *random, void *user) {
    *(double *)x = 3 * metro_random_normal(random);
}

metro_status metro_define_target(const metro_data *data, metro_callbacks *callbacks,
                                 metro_error *error) {
    static const metro_proposal proposal = {METRO_PROPOSAL_INDEPENDENT, draw, log_proposal};
    *callbacks = (metro_callbacks){
        .dim = 1, .log_density = log_density, .proposals = &proposal, .proposal_count = 1};
    metro_array given;
    metro_status status = metro_data_get(data, "mean", &given, error);
    if (!status)
        mean = given.values[0];
    return status;
}
"""

# Loads the shared library privately, as Python does, unless it is linked already.
HOST = """
#include <dlfcn.h>
#include <metrolane.h>
#include <stdio.h>

#define CALL(name) ((__typeof__(name) *)dlsym(library, #name))

int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    metro_error error = {0};
    metro_model *model = CALL(metro_model_from_c_file)("my model.c", &error);
    if (model)
        CALL(metro_target_from_model)(model, NULL, 1, &error);
    CALL(metro_model_free)(model);
    return puts(error.message) < 0;
}
"""


def test_the_command_line(metrolane, assert_mean):
    Path("my model.c").write_text(MODEL)
    Path("data.json").write_text('{"mean": 2}')
    run = metrolane.sample("my model.c", "data.json", "--sampler", "mh")
    assert_mean(run["x.1"], 2)
    assert_mean(np.square(run["x.1"] - 2), 1)


@pytest.mark.native
@pytest.mark.parametrize("linked", [False, True])
def test_a_program_that_uses_the_shared_library(metrolane, linked):
    library = metrolane.path.with_name("libmetrolane.so")
    Path("my model.c").write_text(MODEL)
    Path("host.c").write_text(HOST)
    flags = ["-Wl,--no-as-needed", library, f"-Wl,-rpath,{library.parent}"] if linked else []
    if b"__asan_init" in library.read_bytes():
        flags.append("-fsanitize=address,undefined")
    subprocess.run(["cc", "-I", INCLUDE, "host.c", *flags, "-ldl"], check=True)
    done = subprocess.run(["./a.out", library], capture_output=True, text=True, check=True)
    assert done.stdout == "the data have no variable 'mean'\n"
