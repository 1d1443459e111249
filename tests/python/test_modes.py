"""Python functions whose mass is far from where the chains start."""

import numpy as np
import pytest
from scipy import integrate

import metrolane as ml

N, MEAN, SQUARES, PRIOR_SD = 60, 110.0, 60 * 4.0, 6.0


def logp(x):
    """Data near 110 under a prior near 0: a large sigma hides the misfit, in an empty mode."""
    mu, sigma = x[..., 0], x[..., 1]
    misfit = SQUARES + N * (MEAN - mu) ** 2
    return -0.5 * (mu / PRIOR_SD) ** 2 - (N + 1) * np.log(sigma) - misfit / (2 * sigma**2)


def exact_mean():
    mu = np.linspace(-40, 130, 170_001)
    log_density = -0.5 * (mu / PRIOR_SD) ** 2 - N / 2 * np.log(SQUARES + N * (MEAN - mu) ** 2)
    density = np.exp(log_density - log_density.max())
    return integrate.trapezoid(mu * density, mu) / integrate.trapezoid(density, mu)


PARAMS = {"mu": (None, None), "sigma": (0, None)}


@pytest.mark.parametrize("options", [{}, {"vectorized": True}, {"temper": True}])
def test_the_mode_with_the_mass_is_found(options):
    fit = ml.sample(logp, params=PARAMS, seed=1, **options)
    row = fit.summary()["mu"]
    assert fit.converged
    assert abs(row.mean - exact_mean()) < 5 * row.mcse


def test_one_mode_stays_where_the_chains_settle():
    fit = ml.sample(logp, params=PARAMS, seed=1, one_mode=True)
    assert fit["mu"].mean() < exact_mean() - 50


def test_a_function_that_fails_far_out_is_sampled_all_the_same(capfd):
    def fragile(x):
        if abs(x[0]) > 500:
            raise OverflowError
        return -0.5 * x[0] ** 2 + 0 * np.exp(x[0] ** 2 / 20)

    assert ml.sample(fragile, params=1, seed=1, quiet=True).converged
    assert capfd.readouterr().err == ""
