import csv
import json
import resource
from pathlib import Path

import cmdstanpy
import numpy as np
import pytest

MATRIX_MODEL = """
parameters { matrix[2, 3] z; }
model { to_vector(z) ~ std_normal(); }
generated quantities {
  matrix[2, 3] m = [[11, 12, 13], [21, 22, 23]];
  int chain = bernoulli_rng(0.5);
  int draw = 7;
  real big = 3e9;
}
"""
EXPORTS = [("stan-csv", "out"), ("csv", "out.csv")]


def rows_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.reader(line for line in file if not line.startswith("#")))


def exported_files():
    return sorted(Path().glob("out*.csv")) + sorted(Path().glob("out/*.csv"))


def figures(metrolane, *paths):
    return json.loads(metrolane("summary", "--json", *paths, status=(0, 3)).stdout)["variables"]


@pytest.fixture
def matrix_run(metrolane):
    Path("model.stan").write_text(MATRIX_MODEL)
    return metrolane.sample("model.stan", "--chains", 11, "--draws", 50, "--thin", 3, status=(0, 3))


def test_cmdstanpy_reads_every_draw_into_its_place(metrolane, matrix_run):
    metrolane("export", "run", "--format", "stan-csv", "-o", "my chains")
    fit = cmdstanpy.from_output_files("my chains")
    assert np.array_equal(np.delete(fit.draws(), [2, 4], axis=2), matrix_run.draws)
    assert fit.column_names[:4] == ("lp__", "accept_stat__", "stepsize__", "divergent__")
    assert np.all(fit.method_variables()["stepsize__"] == matrix_run.record["step_size"])
    assert fit.stan_variable("m")[0].tolist() == [[11, 12, 13], [21, 22, 23]]
    assert fit.thin == 3
    assert fit.draws_xr("m")["m"][4, 7].values.tolist() == [[11, 12, 13], [21, 22, 23]]
    assert not fit.max_treedepths.any()


def test_cmdstanpy_counts_divergences(metrolane, save_draws):
    x = np.arange(20.0).reshape(10, 2)
    save_draws({"lp__": -x, "accept_stat__": 0 * x, "divergent__": x % 6 == 3, "x": x})
    metrolane("export", "run", "-o", "out")
    assert cmdstanpy.from_output_files("out").divergences.tolist() == [0, 3]


# cmdstanpy 1 wants a metric from seven such columns on, and cmdstanr fails without the last two.
@pytest.mark.parametrize(
    ("sampler", "own"),
    [
        ("nuts", ["divergent__", "energy__", "treedepth__"]),
        ("mams", ["divergent__", "treedepth__"]),
        ("metropolis", ["divergent__", "treedepth__"]),
    ],
)
def test_the_sampler_s_columns(metrolane, sampler, own):
    Path("model.stan").write_text(MATRIX_MODEL)
    run = metrolane.sample("model.stan", "--sampler", sampler, "--draws", 20, status=(0, 3))
    metrolane("export", "run", "-o", "out")
    header, *rows = rows_of("out/chain_2.csv")
    assert header[: 4 + len(own)] == ["lp__", "accept_stat__", "stepsize__", *own, "z.1.1"]
    columns = dict(zip(header, np.array(rows, float).T, strict=True))
    assert all(np.array_equal(columns[name], run[name][:, 1]) for name in run.record["columns"])
    assert (columns["treedepth__"] == -1).all()
    assert not columns["divergent__"].any()


def test_the_comments_say_what_ran_and_not_that_stan_did(metrolane, matrix_run):
    metrolane("export", "run", "--format", "stan-csv", "-o", "out.csv")
    assert [path.name for path in exported_files()] == [f"out_{c:02}.csv" for c in range(1, 12)]
    text = Path("out_02.csv").read_text()
    for setting in ("algorithm = mams", "id = 2", "seed = 1", "num_samples = 150", "thin = 3"):
        assert f"# {setting}\n" in text
    assert (
        "Stan did not run: this is the version of its language.\n# stan_version_major = 2" in text
    )


def test_the_tidy_file_numbers_chains_and_draws_from_one(metrolane, matrix_run):
    header, *rows = csv.reader(metrolane("export", "run", "-o", "-").stdout.splitlines())
    assert header[:5] == [".chain", ".iteration", ".draw", "lp__", "accept_stat__"]
    assert header[-6:] == ["m[2,2]", "m[1,3]", "m[2,3]", "chain", "draw", "big"]
    table = np.array(rows, float)
    chain, iteration, draw = table[:, :3].astype(int).T - 1
    assert np.array_equal(table[:, 3:], matrix_run.draws[iteration, chain])
    assert np.array_equal(draw, np.arange(11 * 50))
    assert rows[0][-1] == "3000000000"


def test_only_indexes_go_in_brackets(metrolane, save_draws):
    names = ["a.10", "b.c.1.20", "v1.0", "x.", "x2", "d..1", "e.1.f"]
    save_draws(dict.fromkeys(names, np.arange(8.0).reshape(4, 2)))
    metrolane("export", "run", "-o", "out.csv")
    indexed = ["a[10]", "b.c[1,20]", "v1.0", "x.", "x2", "d.[1]", "e.1.f"]
    assert rows_of("out.csv")[0][3:] == indexed
    assert figures(metrolane, "out.csv") == figures(metrolane, "run")


@pytest.mark.parametrize(("form", "path"), EXPORTS)
def test_summary_reads_an_export_back_to_the_same_figures(metrolane, matrix_run, form, path):
    metrolane("export", "run", "--format", form, "-o", path)
    assert figures(metrolane, *exported_files()) == figures(metrolane, "run")


@pytest.mark.parametrize(("form", "path"), EXPORTS)
def test_special_values_read_back(metrolane, save_draws, form, path):
    values = np.array([[np.nan, np.inf, -np.inf, 5e-324, -1.7e308, 0.1]]).T
    save_draws({"lp__": np.zeros_like(values), "x": values})
    metrolane("export", "run", "--format", form, "-o", path)
    [file] = exported_files()
    np.testing.assert_array_equal([float(row[-1]) for row in rows_of(file)[1:]], values[:, 0])
    assert figures(metrolane, file) == figures(metrolane, "run")


@pytest.mark.parametrize(("form", "path"), EXPORTS)
def test_odd_names_stay_text(metrolane, odd_run, form, path):
    metrolane("export", "run", "--format", form, "-o", path)
    names = odd_run.record["columns"][2:]
    guarded = [f"'{name}" if name.lstrip("'")[0] in "=-" else name for name in names]
    assert rows_of(exported_files()[0])[0][-len(names) :] == guarded
    assert [row[0] for row in rows_of("run/summary.csv")[2:]] == guarded
    comments = [line for line in exported_files()[0].read_text().splitlines() if line[0] == "#"]
    assert not any(mark in "".join(comments) for mark in ',;"<')
    assert figures(metrolane, *exported_files()) == figures(metrolane, "run")


def test_a_killed_run_claims_no_tuning_that_it_did_not_record(metrolane, save_draws):
    x = np.arange(20.0).reshape(10, 2)
    save_draws({"lp__": -x, "accept_stat__": 0 * x, "x": x}, status="running", step_size=1)
    assert "should not be trusted" in metrolane("export", "run", "-o", "out").stderr
    text = Path("out/chain_1.csv").read_text()
    assert "stepsize__" not in text
    assert "warm-up and thinning are unknown" in text


def test_nothing_is_overwritten(metrolane, matrix_run):
    Path("out").mkdir()
    for name in ("out/notes.txt", "mine.csv", "mine_07.csv"):
        Path(name).write_text("precious")
    before = set(Path().rglob("*"))
    for form, path in [("stan-csv", "out"), ("csv", "mine.csv"), ("stan-csv", "mine.csv")]:
        done = metrolane("export", "run", "--format", form, "-o", path, status=1)
        assert "never overwritten" in done.stderr
    assert set(Path().rglob("*")) == before
    assert Path("mine.csv").read_text() == Path("mine_07.csv").read_text() == "precious"


# With the short run, only the last flush fails.
@pytest.mark.parametrize(("draws", "limit"), [(2000, 4096), (5, 64)])
@pytest.mark.parametrize(
    "words", [["export", "-o", "out"], ["export", "-o", "out.csv"], ["report"]]
)
def test_a_full_disk_is_named_and_leaves_no_file(metrolane, save_draws, words, draws, limit):
    x = np.random.default_rng(1).normal(size=(draws, 2))
    save_draws({"lp__": -(x**2), "x": x})
    before = set(Path().rglob("*"))
    done = metrolane(
        *words,
        "run",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert "cannot write" in done.stderr
    assert "File too large" in done.stderr
    assert set(Path().rglob("*")) == before


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["run"], 2, "needs -o"),
        (["-o", "out"], 2, "one run folder"),
        (["run", "--format", "stancsv", "-o", "out"], 2, "stan-csv or csv"),
        (["run", "--format", "stan-csv", "-o", "-"], 2, "a file for each chain"),
        (["missing", "-o", "out"], 1, "missing"),
        (["run", "-o", "out"], 1, "no draws"),
    ],
)
def test_what_cannot_be_done_is_explained(metrolane, save_draws, words, status, message):
    save_draws({"lp__": np.zeros((0, 2))}, status="interrupted")
    assert message in metrolane("export", *words, status=status).stderr
    assert not Path("out").exists()
