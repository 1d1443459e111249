import json
from pathlib import Path

import numpy as np
from scipy.special import expit, log_expit

DEMO = Path(__file__).parents[2] / "examples/demo"


def test_the_demo_agrees_with_quadrature(metrolane, assert_mean):
    data = json.loads((DEMO / "challenger.json").read_text())
    level, slope = np.meshgrid(np.linspace(-6, 3, 300), np.linspace(-1.5, 0.5, 300))
    log_weight = -((level / 2.5) ** 2 + (slope / 0.5) ** 2) / 2
    for temperature, damaged in zip(data["temperature"], data["damaged"], strict=True):
        log_weight += log_expit((2 * damaged - 1) * (level + slope * (temperature - 70)))

    run = metrolane.sample(DEMO / "challenger.stan", DEMO / "challenger.json", "--ess", 10000)
    exact = {
        "log_odds_at_70F": level,
        "slope_per_F": slope,
        "risk_at_31F": expit(level - 39 * slope),
    }
    for name, values in exact.items():
        assert_mean(run[name], np.average(values, weights=np.exp(log_weight)))
