"""Prints moths.csv: made-up catches of five light traps, on 30 nights each."""

import math
import random
from statistics import NormalDist

LOG_CATCH_AT_15C, SLOPE_PER_C, SHAPE = 2.5, 0.08, 4
SITE_EFFECTS = {"Heath": -0.5, "Marsh": 0.4, "Meadow": 0.1, "Orchard": -0.2, "Wood": 0.2}

uniform = random.Random(3).random  # The one method whose stream Python promises to keep.


def exponential() -> float:
    return -math.log(1 - uniform())


def negative_binomial(mean: float) -> int:
    """The arrivals of a Poisson process, in a time that is gamma distributed."""
    time, count = mean * sum(exponential() for _ in range(SHAPE)) / SHAPE, 0
    while (time := time - exponential()) > 0:
        count += 1
    return count


print("site,temperature,moths")
for _ in range(30):
    for site, effect in SITE_EFFECTS.items():
        temperature = round(NormalDist(15, 4).inv_cdf(uniform()), 1)
        mean = math.exp(LOG_CATCH_AT_15C + effect + SLOPE_PER_C * (temperature - 15))
        print(f"{site},{temperature},{negative_binomial(mean)}")
