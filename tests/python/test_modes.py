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


@pytest.mark.slow
def test_a_long_low_plateau_of_a_scale_gets_its_mass():
    def marginal(mu, log_tau):
        """Of 50 groups with unit errors, under a gamma(0.1, 0.1) prior on their sd."""
        variance = 1 + np.exp(2 * log_tau)
        misfit = 1.8 + mu**2
        return 0.1 * (log_tau - np.exp(log_tau)) - 25 * (np.log(variance) + misfit / variance)

    log_tau = np.linspace(-200, 4, 4081)
    density = np.exp(marginal(np.linspace(-2, 2, 101)[:, None], log_tau)).sum(axis=0)
    exact = density[log_tau < -5].sum() / density.sum()
    assert 0.01 < exact < 0.1
    for seed in range(1, 6):
        fit = ml.sample(lambda x: marginal(*x.T), params=2, vectorized=True, seed=seed, quiet=True)
        share = (fit["x"][..., 1] < -5).mean()
        assert fit.converged
        assert abs(share - exact) < 4 * np.sqrt(exact * (1 - exact) / 1000)
