"""The normal hierarchical model with known errors, whose posterior is a sum over a grid of tau.

mu ~ N(0, 5), theta_j ~ N(mu, tau) and y_j ~ N(theta_j, sigma_j). Given tau, all else is normal.
"""

from dataclasses import dataclass

import numpy as np

from common import Array

MU_SD = 5.0
TAU = np.exp(np.linspace(-14, 8, 4401))


@dataclass(frozen=True)
class Exact:
    """For each tau: its probability, and the moments of mu, theta_1, theta_2, ... given it."""

    weights: Array
    means: Array
    variances: Array


def solve(y: Array, sigma: Array, tau_prior: Array) -> Exact:
    """`tau_prior` is the log density at TAU."""
    precisions = 1 / (sigma**2 + TAU[:, None] ** 2)
    mu_variance = 1 / (precisions.sum(axis=1) + MU_SD**-2)
    mu = mu_variance * (precisions @ y)
    evidence = np.log(mu_variance) + np.log(precisions).sum(axis=1)
    evidence += mu**2 / mu_variance - precisions @ y**2
    log_weights = evidence / 2 + tau_prior + np.log(TAU)
    weights = np.exp(log_weights - log_weights.max())
    shrink = sigma**2 * precisions
    theta = y + shrink * (mu[:, None] - y)
    theta_variance = shrink * TAU[:, None] ** 2 + shrink**2 * mu_variance[:, None]
    return Exact(
        weights / weights.sum(),
        np.column_stack([mu, theta]),
        np.column_stack([mu_variance, theta_variance]),
    )
