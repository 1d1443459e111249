"""NumPyro twins of five Stan programs. Each is named after its posterior, and takes its data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpyro import sample
from numpyro.distributions import (
    BernoulliLogits,
    HalfCauchy,
    HalfNormal,
    LogNormal,
    Normal,
    StudentT,
)

Data = Mapping[str, Any]


def irt(data: Data) -> None:
    items, people = data["correct"].shape
    ability = sample("ability", Normal().expand([people]))
    slope = sample("discrimination", LogNormal(0, 0.5).expand([items]))
    mu = sample("mu_difficulty", Normal(0, 2))
    sigma = sample("sigma_difficulty", LogNormal(0, 0.75))
    difficulty = sample("difficulty", Normal(mu, sigma).expand([items]))
    logits = slope[:, None] * (ability - difficulty[:, None])
    sample("correct", BernoulliLogits(logits), obs=data["correct"])


def pima(data: Data) -> None:
    beta = sample("beta", Normal(0, 10).expand([int(data["D"])]))
    sample("y", BernoulliLogits(data["X"] @ beta), obs=data["y"])


def radon(data: Data) -> None:
    a, b = (
        sample(f"mu_{name}", Normal(0, 5))
        + sample(f"sigma_{name}", HalfNormal(1))
        * sample(f"z_{name}", Normal().expand([int(data["J"])]))
        for name in "ab"
    )
    county = data["county"] - 1
    mean = a[county] + b[county] * data["upstairs"]
    sample("log_radon", Normal(mean, sample("sigma_y", HalfNormal(2))), obs=data["log_radon"])


def schools(data: Data) -> None:
    mu, tau = sample("mu", Normal(0, 5)), sample("tau", HalfCauchy(5))
    z = sample("z", Normal().expand([int(data["J"])]))
    sample("y", Normal(mu + tau * z, data["sigma"]), obs=data["y"])


def wells(data: Data) -> None:
    raw = data["dist"] / 100, np.log(data["arsenic"]), data["educ"] / 4
    dist, arsenic, educ = (column - column.mean() for column in raw)
    x = np.column_stack([dist, arsenic, educ, data["assoc"], dist * arsenic, dist * educ])
    alpha, beta = sample("alpha", Normal(0, 2.5)), sample("beta", StudentT(7, 0, 2.5).expand([6]))
    sample("switched", BernoulliLogits(alpha + x @ beta), obs=data["switched"])
