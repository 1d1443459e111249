import functools
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest


def plain(value):
    return np.asarray(value).tolist()


class Stan:
    """Runs Stan programs that are given as text."""

    def __init__(self, program):
        self.program = program

    @functools.cached_property
    def levels(self):
        """The program's own, since it may be for another processor than Python is."""
        env = {**os.environ, "METROLANE_SIMD": "?"}
        refusal = self.program("sample", "--log-density=-x^2", env=env, status=2).stderr
        return refusal.split("one of:")[1].splitlines()[0].split()

    def write(self, source, data):
        Path("model.stan").write_text(source)
        Path("data.json").write_text(json.dumps(data or {}, default=plain))
        return "model.stan", "data.json"

    def run_logp(self, source, points, data, level, status):
        listed = [{"unconstrained": plain(np.atleast_1d(point))} for point in points]
        Path("points.json").write_text(json.dumps({"points": listed}))
        env = {**os.environ, "METROLANE_SIMD": level} if level else None
        files = self.write(source, data)
        return self.program("logp", *files, "--at", "points.json", env=env, status=status)

    def logp(self, source, points, data=None, level=None):
        """The log densities and the gradients."""
        answers = json.loads(self.run_logp(source, points, data, level, 0).stdout)["points"]
        values = np.array([float(answer["log_density"]) for answer in answers])
        return values, [np.array(answer.get("gradient"), dtype=float) for answer in answers]

    def error(self, source, data=None, point=(0.5,)):
        return self.run_logp(source, [point], data, None, 1).stderr

    def refusal(self, source, data, start):
        """Why a run cannot start from these values, without the place in the source."""
        Path("init.json").write_text(json.dumps(start, default=plain))
        said = self.program(
            "sample", *self.write(source, data), "--init=init.json", status=1
        ).stderr
        return re.search(r"model\.stan:\d+:\d+: (.*)", said)[1]

    def assert_density(self, source, reference, points, data=None, level=None, tolerance=1e-11):
        """Against a Python function, and against its fourth-order central differences."""
        values, gradients = self.logp(source, points, data, level)
        for point, value, gradient in zip(points, values, gradients, strict=True):
            x = np.atleast_1d(np.array(point, dtype=float))
            assert value == pytest.approx(reference(x), rel=tolerance, abs=tolerance)
            if not np.isfinite(value):
                continue
            h = 1e-4
            slopes = [
                sum(w * reference(x + k * h * e) for k, w in ((-2, 1), (-1, -8), (1, 8), (2, -1)))
                for e in np.eye(x.size)
            ]
            slack = 1e-7 * (1 + abs(value))
            assert gradient == pytest.approx(np.array(slopes) / (12 * h), rel=1e-6, abs=slack)


@pytest.fixture
def stan(metrolane):
    return Stan(metrolane)
