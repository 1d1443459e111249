"""The judge of bench/stan_library.py, on outcomes that are made up."""

import math

import numpy as np
import pytest

from calls.judge import Trial, Verdict
from calls.outcome import Outcome
from calls.signatures import operators, parse

LOG1P = parse("log1p(real) => real")
ERROR = Outcome("refused")


def gives(value, slope=0.5):
    return Outcome(values=np.array([value]), gradient=np.array([slope]))


RIGHT, WRONG, STEEP = gives(math.log(2)), gives(math.log(2) + 1e-8), gives(math.log(2), 0.500001)


@pytest.mark.parametrize(
    ("x", "ours", "stan", "verdict"),
    [
        (1, RIGHT, RIGHT, Verdict.SAME),
        (1, RIGHT, WRONG, Verdict.OUR_VALUE),
        (1, RIGHT, ERROR, Verdict.OUR_VALUE),
        (1, RIGHT, STEEP, Verdict.OUR_SLOPE),
        (1, WRONG, RIGHT, Verdict.FAULT),
        (1, WRONG, WRONG, Verdict.FAULT),
        (1, STEEP, RIGHT, Verdict.FAULT),
        (1, STEEP, ERROR, Verdict.FAULT),
        (1, ERROR, RIGHT, Verdict.FAULT),
        (-2, ERROR, ERROR, Verdict.SAME),
        (-2, ERROR, RIGHT, Verdict.UNDEFINED),
        (-2, gives(math.nan), ERROR, Verdict.FAULT),
        (math.nan, gives(math.nan), ERROR, Verdict.NEITHER),
        (math.nan, RIGHT, ERROR, Verdict.FAULT),
        (math.inf, gives(math.nan), gives(math.inf), Verdict.FAULT),
    ],
)
def test_verdicts(x, ours, stan, verdict):
    with np.errstate(all="ignore"):
        assert Trial(LOG1P, (np.array(float(x)),), stan, ours).judge(ours).verdict is verdict


def test_a_difference_with_no_reference_is_a_fault():
    trial = Trial(parse("unknown(real) => real"), (np.array(1.0),), WRONG, RIGHT)
    assert trial.judge(RIGHT).verdict is Verdict.FAULT


def test_operators_follow_from_signatures():
    found = map(str, operators([parse("divide(vector, real) => vector")]))
    assert {"vector / real", "vector / int", "vector /= real"} <= set(found)
