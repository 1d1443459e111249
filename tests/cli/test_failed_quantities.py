"""The notes and run.json count the draws whose generated quantities failed, and give the causes."""

from pathlib import Path

import numpy as np
import pytest

ANY = [0, 3]
MODEL = """parameters { real x; } model { x ~ std_normal(); }
generated quantities {
  real<upper=1.5> bounded = x;
  real noisy = normal_rng(0, x + 1);
  if (abs(x) < 0.1) reject("too near 0: ", x);
  real unset;
}
"""


@pytest.fixture
def failing(metrolane):
    Path("the model.stan").write_text(MODEL)
    return ["the model.stan", "--chains", 11]


def test_each_cause_is_counted(metrolane, failing):
    run = metrolane.sample(*failing)
    x, notes = run["x"], run.record["notes"].splitlines()
    causes = {"bounded": x > 1.5, "normal_rng": x <= -1, "too near 0": abs(x) < 0.1}
    failed = np.isnan(run["noisy"]).sum()
    assert run.record["failed_draws"] == failed == sum(map(np.sum, causes.values()))
    assert f"in {failed} of the {x.size} draws" in notes[0]
    for words, where in causes.items():
        [line] = [line for line in notes if words in line and "like this" in line]
        assert line.startswith(f"  {where.sum()} like this, at line ")
    assert notes[0] in metrolane("summary", "run").stdout
    assert notes[0] in metrolane("report", "run", "-o", "-").stdout


def test_the_count_depends_on_neither_threads_nor_resuming_nor_what_is_kept(metrolane, failing):
    whole = metrolane.sample(*failing, "--draws", 300, "--threads", 2, output="whole", status=ANY)
    metrolane.sample(*failing, "--draws", 2, "--threads", 1, "--keep", "x", status=3)
    metrolane("resume", "run", "--draws", 300, status=ANY)
    run = metrolane.load("run")
    assert run.record["failed_draws"] == whole.record["failed_draws"] > 0
    assert whole.record["notes"].startswith(run.record["notes"])  # It also names what it keeps.


def test_a_quantity_that_is_merely_nan_has_not_failed(metrolane):
    Path("m.stan").write_text(MODEL.split("  real<")[0] + "real root = sqrt(x); }")
    run = metrolane.sample("m.stan")
    assert np.isnan(run["root"]).any()
    assert run.record["failed_draws"] == 0
    assert run.record["notes"] == "Some draws are NaN or infinite for root."
