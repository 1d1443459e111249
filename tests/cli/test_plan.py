"""The plan in run.json."""

import json
from pathlib import Path

import pytest

NORMAL = ("--log-density", "-x^2/2 - y^2/2")
CAUCHY = ("--log-density", "-log1p(x^2) - y^2/2")


def record():
    return json.loads(Path("run/run.json").read_text())


def sample(metrolane, *arguments):
    metrolane("sample", *arguments, "--seed", "1", "-o", "run")
    return record()


@pytest.mark.parametrize(("target", "side_move"), [(NORMAL, "independence"), (CAUCHY, "scaling")])
def test_the_plan_has_what_warm_up_chose_and_sampling_keeps_it(metrolane, target, side_move):
    run = sample(metrolane, *target)
    plan, first = run["plan"], record()["plan"]
    (move,) = plan["moves"]
    assert move.pop("length") >= 1
    assert move == {"name": "mams", "step": run["step_size"], "accept": 0.8, "weight": 1}
    assert [side["name"] for side in plan["side_moves"]] == [side_move]
    assert (plan["precondition"], plan["rank"], plan["thin"]) == ("dense", 0, run["thin"])
    metrolane("resume", "run", "--draws", 2 * run["draws"])
    assert record()["draws"] > run["draws"]
    assert record()["plan"] == first


def test_a_fixed_step_has_no_aim(metrolane):
    run = sample(metrolane, *NORMAL, "--sampler", "hmc", "--step", "0.3", "--leapfrog", "4")
    assert run["plan"]["moves"] == [
        {"name": "hmc", "step": 0.3, "length": 4, "accept": None, "weight": 1}
    ]
    assert run["plan"]["precondition"] == "none"


def test_a_tempered_plan_is_that_of_the_coldest_rung(metrolane):
    run = sample(metrolane, *NORMAL, "--sampler", "mala", "--temper")
    (move,) = run["plan"]["moves"]
    assert (move["name"], move["step"], move["length"]) == ("mala", run["step_size"], None)


@pytest.mark.parametrize(
    "plan", [3, [[{"name": 1}]], {"moves": {"a": {"step": []}}}, {"moves": [[1], {}], "thin": -1}]
)
def test_a_changed_plan_is_damage_unless_the_checksum_is_removed(metrolane, plan):
    changed = {**sample(metrolane, *NORMAL), "plan": plan}
    Path("run/run.json").write_text(json.dumps(changed))
    assert "checksum is wrong" in metrolane("summary", "run", status=1).stderr
    del changed["checksum"]
    Path("run/run.json").write_text(json.dumps(changed))
    metrolane("summary", "run")
