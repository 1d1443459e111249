import json
import math
from pathlib import Path

import pytest


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def logp(metrolane, model, points):
    Path("points.json").write_text(json.dumps({"points": [{"unconstrained": p} for p in points]}))
    done = metrolane("logp", *model, "--at", "points.json")
    return json.loads(done.stdout, parse_constant=refuse)["points"]


def test_every_point_gets_its_density_and_gradient(metrolane, mean_model):
    places = [0.1 * i for i in range(19)]
    points = logp(metrolane, mean_model, [[mu] for mu in places])
    assert [p["unconstrained"] for p in points] == [[mu] for mu in places]
    assert [p["gradient"][0] for p in points] == pytest.approx([2.5 - mu for mu in places])
    rises = [p["log_density"] - points[0]["log_density"] for p in points]
    assert rises == pytest.approx([2.5 * mu - mu**2 / 2 for mu in places])


def test_the_jacobian_is_included(metrolane):
    (point,) = logp(metrolane, ["--log-density", "-x", "--bound", "x=0:"], [[0.5]])
    assert point["log_density"] == pytest.approx(0.5 - math.exp(0.5))
    assert point["gradient"] == pytest.approx([1 - math.exp(0.5)])


def test_a_rejected_point_is_valid_json_and_spoils_no_other(metrolane):
    bad, worse, good = logp(metrolane, ["--log-density", "log(x)"], [[0], [-1], [2]])
    assert (worse["log_density"], worse["gradient"]) == ("NaN", None)
    assert (bad["log_density"], bad["gradient"]) == ("-Infinity", None)
    assert good["gradient"] == [0.5]


def test_a_point_of_the_wrong_size_exits_1(metrolane, mean_model):
    Path("points.json").write_text('{"points": [{"unconstrained": [1, 2]}]}')
    done = metrolane("logp", *mean_model, "--at", "points.json", status=1)
    assert "point 1 has 2 unconstrained coordinates, but the model has 1" in done.stderr
    assert done.stdout == ""


def test_what_a_model_prints_goes_to_standard_error(metrolane):
    Path("model.stan").write_text('parameters { real x; } model { print("x is ", x); }')
    Path("points.json").write_text('{"points": [{"unconstrained": [1.5]}]}')
    done = metrolane("logp", "model.stan", "--at", "points.json")
    assert done.stderr == "x is 1.5\n"
    assert json.loads(done.stdout)["points"][0]["log_density"] == 0
