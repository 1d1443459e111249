"""Posteriors whose usual starting points lead to a mode of no mass."""

import json
from pathlib import Path

import numpy as np
import pytest


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_scale_that_excuses_a_prior_far_from_the_data(metrolane, seed):
    """With s near 40 the means need not leave their prior, but s near 1 has all the mass."""
    Path("model.stan").write_text("""
        data { array[30] int g; vector[30] y; }
        parameters { vector[3] alpha; real mu; real<lower=0> s; }
        model { mu ~ normal(0, 5); alpha ~ normal(mu, 2); y ~ normal(alpha[g], s); }""")
    g = np.arange(30) % 3
    y = 60 + g + np.random.default_rng(1).normal(size=30)
    Path("data.json").write_text(json.dumps({"g": (g + 1).tolist(), "y": y.tolist()}))
    run = metrolane.sample("model.stan", "data.json", "--seed", seed)
    assert run["s"].max() < 3
