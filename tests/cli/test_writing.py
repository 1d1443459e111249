"""Costly columns are written on lanes and on spare threads, and only as far as they are kept."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

ANY = [0, 3]
# With this many passes a run makes its own build never, after some hundreds of draws, or at once.
PLAIN, WRITERS, LATER, AT_ONCE = 0, 300, 4000, 20000
MODEL = """
data { int passes; }
parameters { real x; real<lower=0> s; }
transformed parameters { vector[2] both = [x, log(s)]'; real idle = exp(x); }
model { x ~ std_normal(); s ~ lognormal(0, 1); }
generated quantities {
  real early = gamma_rng(0.5, s);
  int state = categorical_rng(softmax(both));
  array[2] int counts = {0, 0};
  counts[state] += poisson_rng(3);
  real late = normal_rng(both[state], 1);
  real<upper=1.5> bounded = x;
  real refused = normal_rng(0, x + 2);
  real costly = 0;
  for (i in 1:passes) costly += exp(x / i);
  EXTRA
}
"""


@pytest.fixture
def model(metrolane):
    def write(passes, extra=""):
        Path("m.stan").write_text(MODEL.replace("EXTRA", extra))
        Path("d.json").write_text(json.dumps({"passes": passes}))
        return "m.stan", "d.json"

    return write


def assert_same_columns(some, whole):
    for column in some.record["columns"]:
        assert some[column].tobytes() == whole[column].tobytes(), column


@pytest.mark.parametrize("passes", [PLAIN, WRITERS, LATER, AT_ONCE])
@pytest.mark.parametrize("chains", [2, 11])
def test_no_kept_value_depends_on_what_else_is_kept(metrolane, model, passes, chains):
    words = [*model(passes), "--chains", chains, "--ess=400"]
    whole = metrolane.sample(*words, status=ANY)
    assert (np.isnan(whole["late"]) == ((whole["x"] > 1.5) | (whole["x"] <= -2))).all()
    assert whole.record["failed_draws"] == np.isnan(whole["late"]).sum() > 0
    assert not np.isnan(whole["idle"]).any()
    for number, keep in enumerate(["s", "both[2]", "late,x", "counts,idle"]):
        some = metrolane.sample(*words, "--keep", keep, output=f"run{number}", status=ANY)
        assert_same_columns(some, whole)
        if number > 1:
            assert some.record["failed_draws"] == whole.record["failed_draws"]


@pytest.mark.parametrize("level", [None, "scalar", "avx2"])
def test_lanes_give_the_values_of_the_plain_form(metrolane, model, monkeypatch, level):
    if level:
        refusal = metrolane(
            "sample", "--log-density=-x^2", env={**os.environ, "METROLANE_SIMD": "?"}, status=2
        )
        if level not in refusal.stderr.split("one of:")[1]:
            pytest.skip("this processor lacks that level")
        monkeypatch.setenv("METROLANE_SIMD", level)
    words = ["--draws=200", "--chains=11"]
    plain = metrolane.sample(*model(PLAIN), *words, status=ANY)
    lanes = metrolane.sample(*model(AT_ONCE), *words, output="lanes", status=ANY)
    np.testing.assert_allclose(lanes.draws[..., :-1], plain.draws[..., :-1], rtol=1e-11, atol=1e-13)
    assert lanes.record["failed_draws"] == plain.record["failed_draws"]


@pytest.mark.parametrize("chains", [8, 11])
def test_neither_threads_nor_resuming_change_a_byte(metrolane, model, chains):
    words = [*model(LATER), "--chains", chains]
    whole = metrolane.sample(*words, "--draws=700", "--threads=1", output="whole", status=ANY)
    metrolane.sample(*words, "--draws=100", "--threads=5", status=ANY)
    metrolane("resume", "run", "--draws=700", "--threads=3", status=ANY)
    run = metrolane.load("run")
    assert run.draws.tobytes() == whole.draws.tobytes()
    assert run.record["notes"] == whole.record["notes"]


@pytest.mark.parametrize("passes", [LATER, AT_ONCE])
def test_an_error_ends_the_run_at_one_draw_on_any_number_of_threads(metrolane, model, passes):
    files = model(passes, 'if (x < -1.99 && x > -2) fatal_error("at ", x);')
    ends = []
    for threads in 1, 4:
        words = "--seed=1", "--draws=20000", "--threads", threads, "-o", f"run{threads}"
        message = metrolane("sample", *files, *words, status=1).stderr
        assert "at -1.99" in message
        ends.append((message.split("at -1.99")[1][:6], metrolane.load(f"run{threads}").draws))
    assert ends[0][0] == ends[1][0]
    assert ends[0][1].tobytes() == ends[1][1].tobytes()
    assert len(ends[0][1]) > 10


def test_a_rejected_chain_does_not_stop_the_others_at_an_index(metrolane, model):
    extra = """real at = both[x <= -2 ? 3 : 1];
        if (x < -1) { at = normal_rng(0, x); at += both[passes]; }"""
    run = metrolane.sample(*model(AT_ONCE, extra), "--draws=100", status=ANY)
    assert (np.isnan(run["at"]) == ((run["x"] > 1.5) | (run["x"] < -1))).all()
    np.testing.assert_array_equal(run["at"], np.where(np.isnan(run["late"]), np.nan, run["x"]))
    np.testing.assert_array_equal(run["both.1"], run["x"])


def test_costly_quantities_are_not_computed_if_none_is_kept(metrolane, model):
    files = model(WRITERS, 'if (x < -1.9) fatal_error("computed");')
    metrolane.sample(*files, "--keep=both", "--draws=500", status=ANY)
    words = "sample", *files, "--keep=late", "--seed=1", "--draws=500"
    assert "computed" in metrolane(*words, status=1).stderr


def test_work_that_no_kept_quantity_needs_is_left_out(metrolane, model):
    """The loop ends at once in the trial draw, and never where the chains go later."""
    endless = "real spun = 0; while (x < -1.9 && x > -2 && spun >= 0) spun += 1e-3;"
    metrolane.sample(*model(AT_ONCE, endless), "--keep=late", "--draws=500", status=ANY)


@pytest.mark.parametrize("passes", [WRITERS, AT_ONCE])
def test_a_model_prints_in_order_whatever_is_kept(metrolane, model, passes):
    words = "sample", *model(passes, 'print("x is ", x);'), "--seed=1", "--draws=50", "--quiet"
    done = metrolane(*words, "--keep=x", "--threads=4", "-o", "run", status=ANY)
    printed = [float(line[5:]) for line in done.stderr.splitlines() if line.startswith("x is ")]
    x = metrolane.load("run")["x"].ravel()
    assert printed == pytest.approx(x[x > -2], rel=1e-9)


def test_places_and_draws_have_streams_of_their_own(metrolane):
    Path("m.stan").write_text(
        "generated quantities { real a = std_normal_rng(); real b = std_normal_rng(); }"
    )
    run = metrolane.sample("m.stan", "--draws=500")
    assert np.unique([run["a"], run["b"]]).size == 2 * run["a"].size
    assert abs(np.corrcoef(run["a"].ravel(), run["b"].ravel())[0, 1]) < 5 / np.sqrt(run["a"].size)


@pytest.mark.parametrize("goal", ["--draws=100000", "--ess=1000000"])
def test_a_gigabyte_of_draws_is_announced_once(metrolane, goal):
    Path("m.stan").write_text("""parameters { real x; } model { x ~ std_normal(); }
        generated quantities {
          vector[100] few; matrix[20, 30] most; real one; vector[300] some;
          if (x > 4.1) fatal_error("enough");
        }""")
    words = "sample", "m.stan", goal, "--chains=8", "--seed=1", "--quiet"
    message = metrolane(*words, status=1).stderr
    assert message.count("This run is set to write about") == 1
    assert "goes to most (60%), some (30%), few (10%). Name the" in message
    assert "--keep" in message
    assert "about 6.4 GB" in message or "ess" in goal
    assert " GB" not in metrolane(*words, "--keep=x,one", status=1).stderr


def test_a_large_file_is_checked_and_summarised_as_its_columns_are_alone(metrolane):
    """Its columns are read from copies, which the rounds of a check share."""
    Path("m.stan").write_text("""parameters { vector[150] x; } model { x ~ std_normal(); }
        generated quantities { vector[9000] wide = rep_vector(1, 9000); real last = x[7]; }""")
    words = "m.stan", "--threads=3", "--ess=2000"
    metrolane.sample(*words, output="large")
    assert Path("large/draws.npy").stat().st_size > 70e6
    metrolane.sample(*words, "--keep=x,last", output="small")
    rows = Path("large/summary.csv").read_text().splitlines()
    kept = [row for row in rows if not row.startswith("wide")]
    assert kept == Path("small/summary.csv").read_text().splitlines()


@pytest.mark.parametrize(("size", "builds"), [(1000, True), (5000000, False)])
def test_lanes_are_not_used_where_they_would_need_much_memory(metrolane, model, size, builds):
    extra = f"""{{
      vector[passes + {size}] room = rep_vector(x, passes + {size});
      room[2] = s;
      costly += room[state];
    }}"""
    env = {**os.environ, "METROLANE_CACHE": str(Path("cache").resolve())}
    env.pop("LD_PRELOAD", None)
    words = (
        "sample",
        *model(AT_ONCE, extra),
        "--seed=1",
        "--warmup=0",
        "--draws=1",
        "--sampler=mala",
    )
    metrolane(*words, "--chains=1", env=env, status=3)
    before = set(Path("cache").rglob("*.so"))
    metrolane(*words, env=env, status=3)
    assert (set(Path("cache").rglob("*.so")) != before) == builds


def test_integers_keep_their_64_bits_on_lanes(metrolane, model):
    extra = """int k = poisson_rng(20), h = 1, twice = k, third = k % 3, total = 0, apart = 0;
        int huge = passes * passes * passes * passes + 1;
        if (third == 0) for (i in 1:5) h = (h * 1103515245 + k) % 2147483647;
        if (third == 1) { for (i in 1:55) twice += twice + 1; total = twice % 1000; }
        if (third == 2) apart = (k > 20 ? huge : 7) % 1000;
        print("k is ", k);"""
    words = [*model(AT_ONCE, extra), "--draws=50", "--chains=11"]
    run = metrolane.sample(*words, status=ANY)
    made = ~np.isnan(run["k"])
    assert made.sum() > 400
    for k, *found in zip(*(run[n][made] for n in ("k", "h", "total", "apart")), strict=True):
        k, h = int(k), 1
        for _ in range(5):
            h = (h * 1103515245 + k) % 2147483647
        total = ((k + 1) * 2**55 - 1) % 1000
        assert found == [[h, 0, 0], [1, total, 0], [1, 0, 1 if k > 20 else 7]][k % 3]
    assert run.record["failed_draws"] == (~made).sum()
    for number, keep in enumerate(["idle,s", "h,late,costly"]):
        some = metrolane.sample(*words, "--keep", keep, output=f"run{number}", status=ANY)
        assert_same_columns(some, run)
