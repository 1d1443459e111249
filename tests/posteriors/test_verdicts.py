"""With default settings a run is right, or says that it is not to be trusted."""

from pathlib import Path

import applied_models
import known_answers
import numpy as np
import pytest

from agreement import LEVELS, Z_LIMIT, compare, correlation_times

pytestmark = pytest.mark.unsanitized


def assert_agrees(run, reference):
    z, place = compare(run.draws.swapaxes(0, 1), run.record["columns"], reference).worst()
    assert z < Z_LIMIT, place


def sample(metrolane, case, *options, seed=1, status=0):
    output = f"run {seed} {options}"
    files = case.write(Path("case"))
    metrolane("sample", *files, "--seed", seed, "-o", output, *options, status=status)
    return metrolane.load(output)


@pytest.mark.parametrize("make", known_answers.MUST_PASS)
@pytest.mark.parametrize("sampler", ["auto", "nuts"])
def test_heavy_tails_and_bad_scales_pass_and_are_right(metrolane, make, sampler):
    case = make()
    for seed in (1, 2, 3):
        assert_agrees(sample(metrolane, case, "--sampler", sampler, seed=seed), case.reference)


@pytest.mark.parametrize("make", [known_answers.scales, known_answers.unscaled_regression])
def test_hmc_learns_bad_scales(metrolane, make):
    case = make()
    assert_agrees(sample(metrolane, case, "--sampler", "hmc"), case.reference)


def test_the_judge_sees_a_scale_that_is_wrong_by_a_third(metrolane):
    case = known_answers.scales()
    run = sample(metrolane, case, "--ess", 4000)
    run["x.4"][:] *= 2 / 3
    with pytest.raises(AssertionError, match=r"x\.4"):
        assert_agrees(run, case.reference)


def test_a_cauchy_has_its_share_of_extreme_draws(metrolane, assert_mean):
    x = sample(metrolane, known_answers.cauchy(), "--ess", 20000)["x"]
    for limit in (1, 10, 30):
        assert_mean(abs(x) > limit, 2 / np.pi * np.arctan(1 / limit))


@pytest.mark.parametrize("make", known_answers.HEAVY)
def test_several_heavy_tails_have_their_share_of_extreme_draws(metrolane, assert_mean, make):
    case = make()
    run = sample(metrolane, case, "--chains", 16)
    assert_agrees(run, case.reference)
    distances = abs(run["x.1"] - case.reference["x.1"]["q50"])
    assert_mean(distances > 100, 2 / np.pi * np.arctan(1 / 100))


@pytest.mark.parametrize("make", known_answers.MAY_FAIL)
def test_funnels_and_modes_are_right_or_refused(metrolane, make):
    case = make()
    run = sample(metrolane, case, status=(0, 3))
    if run.record["status"] == "converged":
        assert_agrees(run, case.reference)
    else:
        assert run.record["verdict"].startswith("Not converged")


@pytest.mark.parametrize("make", known_answers.NARROW)
def test_narrow_places_and_walls_pass_and_are_right(metrolane, make):
    case = make()
    assert_agrees(sample(metrolane, case), case.reference)


def test_a_sampler_that_cannot_enter_a_mild_neck_is_refused(metrolane):
    options = "--sampler", "mala", "--as-written"
    run = sample(metrolane, known_answers.mild_hierarchy(), *options, status=3)
    assert "narrow part" in run.record["verdict"]


def test_a_steep_tail_is_refused_only_if_mala_falls_short_of_it(metrolane, assert_mean):
    """exp(x) is a gamma. The drift overshoots, and at the shape 0.3 misses half of the top 1%."""
    mala = "--sampler", "mala", "--seed", 1
    metrolane("sample", "--log-density", "0.3 * x - exp(x)", *mala, "-o", "short", status=3)
    assert "sticky_tail" in {each["kind"] for each in metrolane.load("short").record["findings"]}
    metrolane("sample", "--log-density", "0.7 * x - exp(x)", *mala, "-o", "right")
    assert_mean(np.exp(metrolane.load("right")["x"]), 0.7)


def test_warm_up_does_not_merge_modes_of_equal_mass(metrolane):
    case = known_answers.unequal_modes()
    assert_agrees(sample(metrolane, case, "--sampler", "mala"), case.reference)


@pytest.mark.parametrize("make", known_answers.IMPROPER)
def test_an_improper_posterior_never_passes(metrolane, make):
    metrolane("sample", *make().write(Path("case")), "--seed", 1, status=(1, 3))


def test_a_log_density_that_rounding_swamps_is_refused(metrolane):
    run = metrolane.sample("--log-density", "-(x^2 + 1e18) / 2", status=3)
    assert "rounding hides its changes" in run.record["verdict"]


@pytest.mark.parametrize("chains", [1, 3, 16, 256])
def test_any_number_of_chains_is_judged_sensibly(metrolane, chains):
    case = known_answers.unscaled_regression()
    assert_agrees(sample(metrolane, case, "--chains", chains), case.reference)
    short = "--warmup", 200, "--draws", 1000
    modes = known_answers.two_modes()
    run = sample(metrolane, modes, "--chains", chains, *short, status=(0, 3))
    if run.record["status"] == "converged":
        assert_agrees(run, modes.reference)


def reference_from(run):
    reference = {}
    for name in (name for name in run.record["columns"] if not name.endswith("__")):
        below = {key: np.quantile(run[name], level) for key, level in LEVELS.items()}
        reference[name] = below | {"ess_bulk": run[name].size / correlation_times(run[name].T)}
    return reference


@pytest.mark.parametrize("simulator", applied_models.SIMULATORS)
def test_an_applied_model_passes_untuned_and_agrees_with_nuts(metrolane, simulator):
    case = applied_models.case_of(simulator)
    nuts = "--sampler", "nuts", "--accept", 0.99, "--ess", 4000
    careful = sample(metrolane, case, *nuts, seed=9)
    assert_agrees(sample(metrolane, case), reference_from(careful))


@pytest.mark.parametrize(("shape", "is_doubted"), [(25, False), (1, True)])
def test_among_thousands_of_parameters_only_real_skew_prolongs_a_run(metrolane, shape, is_doubted):
    """The log of a gamma has a quantile skewness of 0.05 at a shape of 25, and 0.28 at 1."""
    model = f"""
    parameters {{ vector[3000] x; real y; }}
    model {{ target += sum(25 * x - exp(x)) + {shape} * y - exp(y); }}
    """
    for seed in (1, 2):
        run = sample(metrolane, known_answers.Case(model), seed=seed)
        assert (len(run.draws) > 700) == is_doubted
