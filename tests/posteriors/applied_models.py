"""Simulated data for each program in models/."""

from pathlib import Path

import numpy as np
from known_answers import Case
from scipy import special, stats


def survival(random):
    x = np.column_stack([random.normal(60, 10, 120), random.integers(0, 2, 120)])
    life = np.exp(8 + x @ [-0.03, 0.5]) * random.weibull(1.5, 120)
    end = random.uniform(200, 1500, 120)
    return {"N": 120, "x": x, "time": np.minimum(life, end), "censored": (life > end) * 1}


def zero_inflated(random):
    x = random.normal(size=150)
    present = random.random(150) > special.expit(-0.5 + x)
    return {"N": 150, "x": x, "y": present * random.poisson(np.exp(0.7 + 0.5 * x))}


def softmax(random):
    x = np.column_stack([np.ones(150), random.normal(size=(150, 2))])
    utility = x @ random.normal(size=(3, 4)) + random.gumbel(size=(150, 4))
    return {"N": 150, "x": x, "y": utility.argmax(axis=1) + 1}


def paired_contests(random):
    ability = random.normal(size=20)
    home, away = np.nonzero(1 - np.eye(20))
    won = random.binomial(1, special.expit(0.3 + ability[home] - ability[away]))
    return {"N": won.size, "teams": 20, "home": home + 1, "away": away + 1, "won": won}


def measurement_error(random):
    x = random.normal(3, 2, 80)
    return {"N": 80, "measured": random.normal(x, 0.5), "y": 1 + 0.8 * x + random.standard_t(4, 80)}


def dose_response(random):
    dose = np.repeat([1, 3, 10, 30, 60, 100], 6)
    return {"N": 36, "dose": dose, "y": random.normal(5 + 80 * dose / (dose + 70), 4)}


def disease_map(random):
    cells = np.arange(1, 65).reshape(8, 8)
    one = np.concatenate([cells[1:].ravel(), cells[:, 1:].ravel()])
    other = np.concatenate([cells[:-1].ravel(), cells[:, :-1].ravel()])
    risk = np.add.outer(np.sin(np.arange(8) / 2), np.cos(np.arange(8) / 2)).ravel() / 2
    y = random.poisson(np.exp(2 + risk))
    return {"N": 64, "edges": one.size, "one": one, "other": other, "y": y}


def change_point(random):
    return {"N": 100, "y": random.poisson(np.repeat([3.0, 1.0], [40, 60]))}


def factor(random):
    signal = np.outer(random.normal(size=100), np.linspace(0.4, 1.4, 6))
    return {"N": 100, "y": random.normal(signal, 0.7)}


def extremes(random):
    return {"N": 50, "y": stats.genextreme.rvs(0.2, 30, 6, size=50, random_state=random)}


SIMULATORS = [
    survival,
    zero_inflated,
    softmax,
    paired_contests,
    measurement_error,
    dose_response,
    disease_map,
    change_point,
    factor,
    extremes,
]


def case_of(simulator):
    model = Path(__file__).parent / "models" / f"{simulator.__name__}.stan"
    return Case(model.read_text(), data=simulator(np.random.default_rng(1)))
