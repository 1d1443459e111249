import math

import numpy as np
import pytest

from several_modes import THREE_NORMALS, TWO_NORMALS, Known, conjugate_regression

# Half of the reference's draws are rejected, and the rest are 10,000 times too wide.
NARROW_HALF = Known(
    "parameters { real x; } model { if (x < 0) reject(x); x ~ normal(0, 0.001); }", (), -math.log(2)
)


@pytest.mark.parametrize("known", [TWO_NORMALS, THREE_NORMALS, conjugate_regression(), NARROW_HALF])
def test_weights_and_the_normalising_constant(metrolane, tmp_path, known):
    run = metrolane.sample(*known.write(tmp_path), "--temper")
    record = run.record
    assert record["log_normaliser_error"] < 0.05
    assert abs(record["log_normaliser"] - known.log_normaliser) < 5 * record["log_normaliser_error"]
    assert record["betas"][0] == 0 < min(np.diff(record["betas"]))
    assert record["betas"][-1] == 1
    assert len(record["swap_rates"]) + 1 == len(record["betas"]) == record["temperatures"]
    assert f"{record['round_trips']} round trips" in metrolane("summary", "run").stdout
    for number, weight in enumerate(known.weights):
        shares = [part.mean(axis=0) for part in np.array_split(run["mode"] == number + 1, 4)]
        assert abs(np.mean(shares) - weight) < 5 * np.std(shares, ddof=1) / np.size(shares) ** 0.5


def test_nuts_draws_fresh_trees_in_every_scan(metrolane):
    density = "exp(-x^2/2) / sqrt(2*pi)"
    record = metrolane.sample("--density", density, "--temper", "--sampler", "nuts").record
    assert abs(record["log_normaliser"]) < 5 * record["log_normaliser_error"] < 0.25


def test_a_plain_run_jumps_instead(metrolane, tmp_path):
    run = metrolane.sample(*TWO_NORMALS.write(tmp_path))
    assert "several_modes" in [each["kind"] for each in run.record["findings"]]
    assert "temperatures" not in run.record


def test_too_few_round_trips_are_not_trusted(metrolane):
    run = metrolane.sample("--log-density", "-x^2/2", "--temper", "--draws", 10, status=3)
    assert "round trips between the reference and the target" in run.record["verdict"]


@pytest.mark.parametrize("chains", [1, 8])
def test_terms_that_a_parameter_picks_are_in_the_integral(metrolane, tmp_path, chains):
    source = """parameters { real x; }
        model { if (x > 0) x ~ normal(0, 1); else target += -square(x) / 2; }"""
    run = metrolane.sample(*Known(source, (), None).write(tmp_path), "--temper", "--chains", chains)
    error = run.record["log_normaliser"] - math.log(0.5 + math.sqrt(math.pi / 2))
    assert abs(error) < 5 * run.record["log_normaliser_error"] < 0.25
