"""Log densities in NumPy, as emcee's users write them. Each takes a row for each point."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from common import Array


class BlackBox(NamedTuple):
    log_density: Callable[[Array], Array]
    bounds: list[tuple[float, float]]


FREE, POSITIVE = (-np.inf, np.inf), (0, np.inf)


def banana() -> BlackBox:
    def log_density(x: Array) -> Array:
        return -(x[:, 0] ** 2) / 2 - 2 * (x[:, 1] - x[:, 0] ** 2) ** 2

    return BlackBox(log_density, [FREE] * 2)


def damped_sine() -> BlackBox:
    t = np.linspace(0, 10, 200)
    y = 3 * np.exp(-0.3 * t) * np.sin(2 * t + 1) + np.random.default_rng(1).normal(0, 0.4, t.size)

    def log_density(x: Array) -> Array:
        amplitude, decay, frequency, phase, sigma = x.T[:, :, None]
        misfit = y - amplitude * np.exp(-decay * t) * np.sin(frequency * t + phase)
        squares: Array = ((misfit / sigma) ** 2).sum(axis=1)
        log_sigma: Array = np.log(x[:, 4])
        return -squares / 2 - t.size * log_sigma

    return BlackBox(log_density, [(0, 10), (0, 2), (0, 5), (-np.pi, np.pi), (0, 5)])


def eight_schools() -> BlackBox:
    y, sd = np.array([[28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]], dtype=float)

    def log_density(x: Array) -> Array:
        mu, tau, z = x[:, :1], x[:, 1:2], x[:, 2:]
        squares: Array = (((y - mu - tau * z) / sd) ** 2 + z**2).sum(axis=1)
        return -squares / 2 - x[:, 0] ** 2 / 50 - np.log1p(x[:, 1] ** 2 / 25)

    return BlackBox(log_density, [FREE, POSITIVE] + [FREE] * 8)


def logistic_regression() -> BlackBox:
    rng = np.random.default_rng(2)
    design = rng.normal(size=(300, 15)) + rng.normal(size=(300, 1))
    design[:, 0] = 1
    sign = np.sign(design @ rng.normal(0, 0.4, 15) + rng.logistic(size=300))

    def log_density(x: Array) -> Array:
        loss: Array = np.logaddexp(0, -sign * (x @ design.T)).sum(axis=1)
        prior: Array = (x**2).sum(axis=1) / 50
        return -loss - prior

    return BlackBox(log_density, [FREE] * 15)


def correlated_normal() -> BlackBox:
    """Neighbours have a correlation of 0.9, and the standard deviations span a factor of 10."""
    index, sd = np.arange(30), np.geomspace(0.3, 3, 30)
    precision = np.linalg.inv(0.9 ** abs(index[:, None] - index) * np.outer(sd, sd))

    def log_density(x: Array) -> Array:
        squares: Array = ((x - 1) @ precision * (x - 1)).sum(axis=1)
        return -squares / 2

    return BlackBox(log_density, [FREE] * 30)


BLACK_BOXES = [banana, damped_sine, eight_schools, logistic_regression, correlated_normal]
