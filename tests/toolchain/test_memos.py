"""A source that was built before is not translated again, and nobody can tell but by the clock."""

import json
from pathlib import Path

import pytest

MODEL = """data { int<lower=1> N; vector<lower=0>[N] y; }
parameters { real mu; }
model { y ~ normal(mu, SCALE); }
generated quantities { real twice = 2 * mu; }
"""


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def slope(metrolane):
    """Of the log density at mu = 0, which is sum(y) / SCALE^2."""
    Path("data.json").write_text('{"N": 2, "y": [1, 3]}')
    Path("at.json").write_text('{"points": [{"unconstrained": [0]}]}')

    def at_zero(model):
        Path("model.stan").write_text(model)
        answer = metrolane("logp", "model.stan", "data.json", "--at", "at.json").stdout
        return json.loads(answer)["points"][0]["gradient"][0]

    return at_zero


def files(cache, extension):
    return {path: path.stat().st_ino for path in cache.glob(f"*.{extension}")}


def test_a_memo_gives_the_same_draws_and_messages(metrolane, slope, cache):
    slope(MODEL.replace("SCALE", "2"))
    Path("bad.json").write_text('{"N": 3, "y": [-1, -2, 3]}')
    Path("start.json").write_text('{"mu": 1}')

    def outcome(folder):
        """Metropolis and --init need units that are built on first use."""
        options = "--sampler", "metropolis", "--init", "start.json"
        run = metrolane.sample("model.stan", "data.json", *options, output=folder)
        complaint = metrolane("check", "model.stan", "bad.json", status=1).stderr
        return run.record["columns"], run.draws.tobytes(), complaint

    first, memos = outcome("first"), files(cache, "memo")
    assert len(memos) == 3
    assert "model.stan:1:" in first[2]
    assert outcome("second") == first
    assert files(cache, "memo") == memos  # A translation would have written them again.
    for memo in memos:
        memo.write_bytes(memo.read_bytes()[::-1])
    assert outcome("repaired") == first


def test_a_changed_source_or_a_lost_build_is_noticed(slope, cache):
    assert slope(MODEL.replace("SCALE", "2")) == 1
    assert slope(MODEL.replace("SCALE", "1")) == 4
    for build in files(cache, "so"):
        build.unlink()
    assert slope(MODEL.replace("SCALE", "1")) == 4


def test_a_changed_include_is_noticed(slope):
    for scale in (2, 1):
        Path("scale.stan").write_text(str(scale))
        assert slope(MODEL.replace("SCALE", '\n#include "scale.stan"\n')) == 4 / scale**2


def test_a_memo_knows_the_places_in_included_files(metrolane, slope, cache):
    Path("parts").mkdir()
    Path("parts/data.stan").write_text('int N;\n#include "y.stan"\n')
    Path("y.stan").write_text("\n\nvector<upper=5>[N] y;")
    model = MODEL.replace("int<lower=1> N; vector<lower=0>[N] y;", '\n#include "parts/data.stan"\n')
    slope(model.replace("SCALE", "2"))
    memos = files(cache, "memo")
    Path("bad.json").write_text('{"N": 1, "y": [6]}')
    assert "y.stan:3:" in metrolane("check", "model.stan", "bad.json", status=1).stderr
    assert files(cache, "memo") == memos != {}
    Path("parts/y.stan").write_text("vector[N] y;")  # This is nearer, and so hides the other.
    metrolane("check", "model.stan", "bad.json")


def test_a_formulas_memo_is_for_its_form_and_its_bounds(metrolane, cache):
    Path("at.json").write_text('{"points": [{"unconstrained": [0]}]}')

    def at_zero(*words):
        answer = metrolane("logp", *words, "--at", "at.json").stdout
        return json.loads(answer)["points"][0]["gradient"][0]

    def all_four():
        return [
            at_zero("--log-density", "4 + x*x"),
            at_zero("--log-density", "4 + x*x", "--bound", "x=0:inf"),
            at_zero("--log-density", "4 + x*x", "--bound", "x=1:inf"),
            at_zero("--density", "4 + x*x", "--bound", "x=1:inf"),
        ]

    first, memos = all_four(), files(cache, "memo")
    assert first == pytest.approx([0, 3, 5, 1.5])
    assert len(memos) == 4
    assert all_four() == first
    assert files(cache, "memo") == memos
