import csv
import json
from pathlib import Path

import numpy as np
import pytest

NORMAL = ["--log-density", "-x^2/2"]

GAMMA_IN_C = """
#include <math.h>
#include <metrolane.h>

static double shape;

static double log_density(const double *x, void *user) {
    return x[0] > 0 ? (shape - 1) * log(x[0]) - x[0] : -INFINITY;
}

static void stretch(void *state, metro_random *random, void *user) {
    *(double *)state *= exp(metro_random_normal(random));
}

static double stretch_density(const void *from, const void *to, void *user) {
    double x = *(const double *)from, y = *(const double *)to;
    return -log(y) - pow(log(y / x), 2) / 2;
}

metro_status metro_define_target(const metro_data *data, metro_callbacks *c, metro_error *error) {
    static const char *const names[] = {"x"};
    static const metro_proposal proposal = {METRO_PROPOSAL_GENERAL, stretch, stretch_density};
    metro_array array;
    if (metro_data_get(data, "shape", &array, error))
        return error->status;
    shape = array.values[0];
    *c = (metro_callbacks){.dim = 1, .names = names, .log_density = log_density,
                           .proposals = &proposal, .proposal_count = 1};
    return METRO_OK;
}
"""


def test_a_stan_model_gives_its_posterior_in_a_whole_folder(metrolane, mean_model, assert_mean):
    done = metrolane("sample", *mean_model, "--seed", 5)
    assert "Saved in 'the mean-run'" in done.stdout
    assert done.stderr == ""
    run = metrolane.load("the mean-run")
    record = run.record
    assert (record["format"], record["status"], record["seed"]) == (1, "converged", 5)
    assert (record["columns"][0], record["columns"][-3:]) == ("lp__", ["mu", "twice", "size"])
    assert run.draws.shape == (record["draws"], record["chains"], len(record["columns"]))
    assert run.draws.dtype == "<f8"
    assert 0 < record["acceptance"] < 1
    assert min(record["step_size"], record["gradient_evaluations"]) > 0
    assert 0 <= record["thermalisation"] <= record["warmup"]
    assert_mean(run["mu"], 2.5)
    assert_mean((run["mu"] - 2.5) ** 2, 1)
    assert np.array_equal(run["twice"], 2 * run["mu"])
    assert np.ptp(run["lp__"] + (run["mu"] - 2.5) ** 2 / 2) < 1e-12


def test_summary_repeats_what_the_run_saved_and_printed(metrolane, mean_model):
    printed = metrolane("sample", *mean_model, "--seed", 1, "--ess", 2000, "-o", "run").stdout
    with Path("run/summary.csv").open() as file:
        saved = list(csv.DictReader(file))
    again = json.loads(metrolane("summary", "run", "--json").stdout)["variables"]
    assert [row["variable"] for row in saved] == ["lp__", "mu", "twice", "size"]
    assert min(again[1]["ess_bulk"], again[1]["ess_tail"]) >= 2000
    for old, new in zip(saved, again, strict=True):
        for key in list(old)[1:]:
            expected = np.nan if new[key] is None else new[key]
            assert float(old[key]) == pytest.approx(expected, rel=1e-8, nan_ok=True)
    assert metrolane("summary", "run").stdout.split("\n\n", 1)[1] in printed


def test_draws_depend_on_the_seed_and_not_on_threads(metrolane, mean_model):
    def saved(name, *options):
        metrolane.sample(*mean_model, "--chains", 16, *options, output=name)
        return [Path(name, file).read_bytes() for file in ("draws.npy", "summary.csv")]

    one = saved("one", "--threads", 1)
    assert saved("two", "--threads", 2) == one
    assert saved("other", "--seed", 2) != one


def test_the_recorded_seed_repeats_an_unseeded_run(metrolane):
    for _ in range(2):
        assert "formula-run" in metrolane("sample", *NORMAL, "--quiet").stdout
    first, second = metrolane.load("formula-run"), metrolane.load("formula-run-2")
    assert first.record["seed"] != second.record["seed"]
    again = metrolane.sample(*NORMAL, "--seed", first.record["seed"])
    assert np.array_equal(again.draws, first.draws)


def test_quiet_prints_nothing_when_all_is_well(metrolane):
    done = metrolane("sample", *NORMAL, "--seed", 1, "-q", "-o", "run")
    assert (done.stdout, done.stderr) == ("", "")


def test_too_few_draws_are_saved_and_exit_3(metrolane):
    done = metrolane("sample", *NORMAL, "--draws", 20, "--chains", 3, "-o", "run", status=3)
    assert "ESS" in done.stderr
    run = metrolane.load("run")
    assert (run.record["status"], run["x"].shape) == ("not_converged", (20, 3))
    assert metrolane("summary", "run", status=3).stderr == done.stderr


def test_a_folder_that_holds_anything_is_left_alone(metrolane):
    first = metrolane.sample(*NORMAL)
    assert "'run' is not empty" in metrolane("sample", *NORMAL, "-o", "run", status=1).stderr
    assert np.array_equal(metrolane.load("run").draws, first.draws)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('{"N": 2, "y": [1, null]}', "y[2] is null"),
        ('{"N": 2,\n "y": [1 2]}', "data.json:2:10"),
        ('{"N": 2}', "'y' is missing"),
    ],
)
def test_faulty_data_exit_1_and_leave_no_folder(metrolane, mean_model, data, message):
    Path("data.json").write_text(data)
    assert message in metrolane("sample", mean_model[0], "data.json", "-o", "run", status=1).stderr
    assert not Path("run").exists()


def test_a_faulty_model_exits_1(metrolane):
    Path("bad.stan").write_text("parameters { real x; }\nmodel { y ~ normal(0, 1); }")
    assert "bad.stan:2:" in metrolane("sample", "bad.stan", status=1).stderr
    assert "'none.stan'" in metrolane("sample", "none.stan", status=1).stderr
    assert [path.name for path in Path().iterdir()] == ["bad.stan"]


@pytest.mark.parametrize(
    "options",
    [
        "--sampler auto --init mode",
        "--sampler metropolis --proposal uniform --accept 0.4",
        "--sampler componentwise",
        "--sampler mala --precondition diag",
        "--sampler mmala",
        "--sampler smmala",
        "--sampler nuts",
        "--sampler hmc --leapfrog 3",
        "--move metropolis,proposal=uniform,step=2 --move mala",
        "--move metropolis,weight=3 --move hmc,leapfrog=2 --mixture",
    ],
)
def test_each_sampler_draws_a_bounded_formula(metrolane, assert_mean, options):
    run = metrolane.sample("--density", "x^2 * exp(-x)", "--bound", "x=0:inf", *options.split())
    assert_mean(run["x"], 3)
    assert_mean((run["x"] - 3) ** 2, 3)


def test_ula_has_its_known_bias_and_is_marked_approximate(metrolane, assert_mean):
    run = metrolane.sample(*NORMAL, "--sampler", "ula", "--step", 0.25, "--draws", 20000)
    assert (run.record["status"], run.record["step_size"]) == ("approximate", 0.25)
    assert_mean(run["x"] ** 2, 8 / 7)


def test_a_start_and_a_matrix_come_from_files(metrolane):
    Path("start.json").write_text('{"x": 50}')
    Path("matrix.json").write_text("[[1e-6]]")
    options = "--init start.json --precondition matrix.json --sampler metropolis --step 1"
    run = metrolane.sample(*NORMAL, *options.split(), "--warmup", 0, "--draws", 100, status=3)
    assert np.abs(run["x"] - 50).max() < 0.1
    assert 0.5e-3 < np.diff(run["x"], axis=0).std() < 1.2e-3


@pytest.mark.parametrize("options", ["--sampler mh", "--sampler metropolis", "--move mh,index=1"])
def test_a_target_in_c_gets_its_data(metrolane, assert_mean, options):
    Path("a gamma.c").write_text(GAMMA_IN_C)
    Path("data.json").write_text('{"shape": 4}')
    assert_mean(metrolane.sample("a gamma.c", "data.json", *options.split())["x"], 4)


def test_an_initial_value_that_is_not_finite_is_named(metrolane):
    Path("m.stan").write_text(
        "parameters { real a; vector[2] b; real c; } model { [a, b[1], b[2], c] ~ std_normal(); }"
    )
    Path("init.json").write_text('{"a": 1, "b": [1, NaN], "c": 1}')
    refusal = metrolane("sample", "m.stan", "--init", "init.json", status=1)
    assert "given for 'b' is not finite" in refusal.stderr
