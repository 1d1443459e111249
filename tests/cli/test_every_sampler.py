"""Each sampler on a compiled target that is cheap enough to be scouted."""

import numpy as np
import pytest


@pytest.mark.parametrize(
    "sampler", ["auto", "metropolis", "componentwise", "mala", "mmala", "smmala", "hmc", "nuts"]
)
def test_a_far_normal_from_a_start_where_its_density_underflows(metrolane, sampler):
    far = ["--density", "exp(-(x-100)^2/2 - y^2/2)", "--sampler", sampler]
    first = metrolane.sample(*far, "--warmup", 0, "--draws", 4, output="first", status=3)
    run = metrolane.sample(*far)
    for draws in (first, run):
        exact = -((draws["x"] - 100) ** 2 + draws["y"] ** 2) / 2
        assert draws["lp__"] == pytest.approx(exact)
    assert abs(run["x"].mean() - 100) < 5 / np.sqrt(1000)  # The run has 1,000 effective draws.


def test_de_which_needs_its_warm_up(metrolane, assert_mean):
    assert_mean(metrolane.sample("--log-density", "-(x-3)^2/2 - y^2/2", "--sampler", "de")["x"], 3)
