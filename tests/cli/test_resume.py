"""Going on with saved runs, and keeping only some variables."""

import json
import os
import shlex
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ROOT / "tests" / "io" / "folders"
ANY = [0, 3]
FILES = ["draws.npy", "summary.csv"]

MODEL = """
functions {
#include "../parts/half.stan"
} // #include nothing
data { int N; array[N] int k; matrix[N, 2] X; array[0, 3] real none; real top; }
transformed data { real shift = normal_rng(0, 1); }
parameters { real<upper=top> mu; matrix[2, 2] B; }
transformed parameters { real h = half(mu); }
model {
  mu ~ normal(shift, 1);
  to_vector(B) ~ std_normal();
  k ~ poisson_log(h + X * B[, 1]);
}
generated quantities { array[2] real next = normal_rng([mu, h], 1); }
"""
DATA = '{"N": 3, "k": [0, 2, 5], "X": [[1, 0.5], [0, 1], [2, -1]], "none": [], "top": "Inf"}'

C_MODEL = """
#include <metrolane.h>
#include "../parts/square.h"
#include "own/scale.h"
static double centre;
static double log_density(const double *x, void *user) { return -square((*x - centre) / SCALE); }
metro_status metro_define_target(const metro_data *data, metro_callbacks *c, metro_error *error) {
    metro_array m;
    if (metro_data_get(data, "m", &m, error))
        return error->status;
    centre = m.values[1];
    *c = (metro_callbacks){.dim = 1, .log_density = log_density};
    return METRO_OK;
}
"""
SOURCES = {
    "my files/model/m.stan": MODEL,
    "my files/parts/half.stan": "#include deeper.stan\n// no final newline",
    "my files/parts/deeper.stan": "real half(real x) { return x / 2; }",
    "my files/it's.json": DATA,
    "my files/model/m.c": C_MODEL,
    "my files/parts/square.h": "#pragma once\nstatic double square(double x) { return x * x; }",
    "my files/model/own/scale.h": '#include "../../parts/square.h"\n#define SCALE 3',
    "my files/m.json": '{"m": [0, 7.5], "comment": "text"}',
    "my files/init.json": '{"mu": -0.25}',
    "my files/matrix.json": "[[2, 0.5], [0.5, 1]]",
}
STAN = ["my files/model/m.stan", "my files/it's.json"]
MIXTURE = ["--move", "mala,weight=3", "--move", "metropolis", "--mixture"]
KINDS = {
    "stan": [*STAN, "--init", "my files/init.json", "--chains", 3],
    "c": ["my files/model/m.c", "my files/m.json", "--thin", 2],
    "formula": [
        "--density",
        "x*exp(-x-y^2)",
        "--bound",
        "x=0:inf",
        *MIXTURE,
        "--precondition",
        "my files/matrix.json",
    ],
    "kept": [*STAN, "--keep", "B[2, 1],next"],
}


@pytest.fixture
def sources(metrolane):
    for name, contents in SOURCES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(contents)


def contents(folder, names=None):
    paths = [Path(folder, name) for name in names] if names else Path(folder).rglob("*.*")
    return {path.name: path.read_bytes() for path in paths}


def records(path):
    """As docs/run-folder.md specifies them."""
    whole, at, found = Path(path).read_bytes(), 8, {}
    assert whole[:8] == b"metrorec"
    while at < len(whole) - 8:
        name_size, size = struct.unpack_from("<QQ", whole, at)
        start = at + 16 + name_size + -name_size % 8
        found[whole[at + 16 : at + 15 + name_size].decode()] = whole[start : start + size]
        at = start + size + -size % 8
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_the_folder_alone_extends_a_run_to_the_bytes_of_a_longer_one(metrolane, sources, kind):
    whole = metrolane.sample(*KINDS[kind], "--draws", 60, output="whole", status=ANY)
    short = metrolane.sample(*KINDS[kind], "--draws", 10, status=3)
    metrolane(*shlex.split(short.record["command"])[1:], "-o", "again", status=3)
    assert contents("again", FILES) == contents("run", FILES)
    shutil.rmtree("my files")
    Path("run").rename("-moved $here")
    metrolane("resume", "--draws", 60, "--threads", 1, "--", "-moved $here/", status=ANY)
    assert contents("-moved $here", FILES) == contents("whole", FILES)
    record = metrolane.load("-moved $here").record
    assert record["command"].endswith("--seed 1\n# and then extended to 60 draws")
    apart = {"command": "", "checksum": ""}
    assert record | apart == whole.record | apart


def test_a_run_with_rescaled_effects_is_extended_to_the_same_bytes(metrolane, counts_model):
    whole = metrolane.sample(*counts_model, "--draws", 60, output="whole", status=ANY)
    metrolane.sample(*counts_model, "--draws", 10, status=3)
    places = np.frombuffer(records("run/checkpoint.bin")["places"]).reshape(8, -1)
    assert np.array_equal(places[:, 0], whole["lp__"][9])
    assert np.array_equal(places[:, -1], whole["theta.6"][9])
    said = metrolane("resume", "run", "--draws", 60, status=ANY).stdout
    assert said.count("Rescaled 7") == 1
    assert "bytes will differ" not in said
    assert contents("run", FILES) == contents("whole", FILES)


def test_a_finished_run_stays_as_it_is_until_it_gets_a_larger_goal(metrolane, mean_model):
    first = metrolane.sample(*mean_model)
    before = contents("run", [*FILES, "run.json"])
    assert "nothing was drawn" in metrolane("resume", "run").stdout
    assert "is a file" in metrolane("resume", "run/run.json", status=1).stderr
    assert "has" in metrolane("resume", "run", "--draws", 3, status=2).stderr
    assert contents("run", [*FILES, "run.json"]) == before
    assert "nothing was drawn" not in metrolane("resume", "run", "--ess", 9000).stdout
    assert np.array_equal(metrolane.load("run").draws[: len(first.draws)], first.draws)
    mu = np.genfromtxt("run/summary.csv", delimiter=",", names=True)[1]
    assert min(mu["ess_bulk"], mu["ess_tail"]) >= 9000


def test_a_run_with_no_parameters_is_extended(metrolane):
    Path("m.stan").write_text("generated quantities { real y = normal_rng(0, 1); }")
    metrolane.sample("m.stan", "--ess", 4000, output="whole")
    metrolane.sample("m.stan")
    metrolane("resume", "run", "--ess", 4000)
    assert contents("run", FILES) == contents("whole", FILES)


def test_kills_lose_nothing(metrolane):
    program = metrolane("--version").args[0]
    command = [sys.executable, ROOT / "bench" / "kills.py", program, "--kills", "2", "--runs", "1"]
    assert "2 kills, all resumed" in subprocess.check_output(command, text=True)


def flip_a_byte(path):
    whole = bytearray(path.read_bytes())
    whole[len(whole) * 2 // 3] ^= 1
    path.write_bytes(whole)


def cut_short(path):
    os.truncate(path, path.stat().st_size // 16 * 8)


def take_another_runs(path):
    shutil.copy(Path("other", path.name), path)


def test_a_changed_or_damaged_folder_is_refused_and_left_alone(metrolane, sources):
    metrolane.sample(*KINDS["kept"], "--draws", 20, output="sound", status=3)
    metrolane.sample(*KINDS["kept"], "--draws", 20, "--seed", 2, output="other", status=3)
    for name in ["draws.npy", "judged.npy", "inputs.bin", "checkpoint.bin", "model.stan"]:
        for damage in [flip_a_byte, cut_short, Path.unlink, take_another_runs]:
            if (name, damage) == ("model.stan", take_another_runs):
                continue
            shutil.rmtree("run", ignore_errors=True)
            shutil.copytree("sound", "run")
            damage(Path("run", name))
            before = contents("run")
            assert name in metrolane("resume", "run", "--draws", 30, status=1).stderr
            assert contents("run") == before
    for old, new in [('"seed": 1', '"seed": 2'), ('"next.2"', '"last"'), ("{", "")]:
        shutil.copytree("sound", "run", dirs_exist_ok=True)
        Path("run/run.json").write_text(Path("run/run.json").read_text().replace(old, new))
        assert "run.json" in metrolane("resume", "run", status=1).stderr
    assert "not a whole run folder" in metrolane("resume", "my files", status=1).stderr


def test_changed_labels_are_refused(metrolane):
    Path("m.stan").write_text(
        "data { int N, J; array[N] int<lower=1, upper=J> town; vector[N] y; }"
        "parameters { vector[J] a; } model { y ~ normal(a[town], 1); }"
    )
    Path("t.csv").write_text("town,y\nOslo,1\nRome,2\n")
    metrolane.sample("m.stan", "t.csv", "--draws", 5, status=3)
    assert "Oslo" in metrolane("resume", "run", "--draws", 6, status=3).stdout
    levels = Path("run/levels.json")
    levels.write_text(levels.read_text().replace("Oslo", "Bern"))
    assert "levels.json has been changed" in metrolane("resume", "run", status=1).stderr
    levels.unlink()
    assert "levels.json" in metrolane("resume", "run", status=1).stderr


def test_reading_a_folder_needs_no_compiler(metrolane, sources, monkeypatch):
    metrolane.sample(*KINDS["c"])
    monkeypatch.setenv("METROLANE_CC", "/no/such/compiler")
    metrolane("summary", "run")
    assert "compiler" in metrolane("resume", "run", status=1).stderr


def test_another_instruction_set_goes_on_and_says_so(metrolane, mean_model, monkeypatch):
    monkeypatch.delenv("METROLANE_SIMD", raising=False)
    first = metrolane.sample(*mean_model, "--draws", 10, status=3)
    metrolane.sample(*mean_model, "--max-time", 1e-9, output="unstarted", status=3)
    assert not Path("unstarted/checkpoint.bin").exists()
    monkeypatch.setenv("METROLANE_SIMD", "scalar")
    assert "the bytes will differ" in metrolane("resume", "unstarted").stdout
    assert "the bytes will differ" in metrolane("resume", "run", "--ess", 1000).stdout
    assert np.array_equal(metrolane.load("run").draws[:10], first.draws)


def test_a_folder_with_only_the_required_files_is_read_but_not_resumed(metrolane):
    shutil.copytree(FOLDERS / "draws_only", "run")
    summary = json.loads(metrolane("summary", "run", "--json", status=3).stdout)
    run = metrolane.load("run")
    assert summary["variables"][1]["mean"] == pytest.approx(run["mu"].mean())
    assert "has no inputs.bin" in metrolane("resume", "run", status=1).stderr


def test_the_folder_of_another_build_goes_on(metrolane, assert_mean):
    shutil.copytree(FOLDERS / "whole", "run")
    first, before = metrolane.load("run"), contents("run")
    assert np.frombuffer(records("run/inputs.bin")["data/y"], offset=16).tolist() == [1, 2, 3, 4]
    places = np.frombuffer(records("run/checkpoint.bin")["places"]).reshape(-1, 2)
    assert np.array_equal(places, first.draws[-1][:, [0, 3]])
    assert first.record["verdict"] in metrolane("resume", "run", status=3).stderr
    assert contents("run") == before

    assert "the bytes will differ" in metrolane("resume", "run", "--ess", 4000).stdout
    run = metrolane.load("run")
    assert np.array_equal(run.draws[: len(first.draws)], first.draws)
    assert_mean(run["mu"], 2.5)
    assert_mean(run["mu"] ** 2, 7.25)


def test_an_earlier_folder_keeps_its_levels_and_its_unkept_parameters(metrolane, assert_mean):
    shutil.copytree(FOLDERS / "grouped", "run")
    first = metrolane.load("run")
    assert "mu.2 Rome" in metrolane("summary", "run", status=3).stdout
    metrolane("report", "run")
    metrolane("export", "run", "-o", "draws.csv")
    assert "mu.2 Rome" in metrolane("resume", "run", "--ess", 4000).stdout
    run = metrolane.load("run")
    assert run.record["columns"] == first.record["columns"]
    assert np.array_equal(run.draws[: len(first.draws)], first.draws)
    assert_mean(run["mu.1"], 2)
    assert_mean(run["mu.2"], 4)


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        (["next.2,mu", "--keep", "B"], ["mu", "B.1.1", "B.2.1", "B.1.2", "B.2.2", "next.2"]),
        (["B[2,1], lp__"], ["B.2.1"]),
        (["next"], ["next.1", "next.2"]),
    ],
)
def test_keeping_some_variables_changes_no_draw_and_no_verdict(metrolane, sources, words, kept):
    whole = metrolane.sample(*STAN, output="whole")
    run = metrolane.sample(*STAN, "--keep", *words)
    assert run.record["columns"] == whole.record["columns"][:3] + kept
    assert all(np.array_equal(run[name], whole[name]) for name in run.record["columns"])
    assert run.record["verdict"] == whole.record["verdict"]
    assert not Path("run/judged.npy").exists()
    assert run.record["verdict"] in metrolane("resume", "run").stdout

    metrolane("resume", "run", "--ess", 6000)
    rows = np.genfromtxt("run/summary.csv", delimiter=",", names=True)
    assert len(rows) == 1 + len(kept)
    assert rows["ess_bulk"][1] >= 6000
    assert np.array_equal(metrolane.load("run").draws[: len(run.draws)], run.draws)


def test_a_parameter_that_is_not_kept_is_still_judged(metrolane):
    words = ["sample", "--log-density", "-x^2/2 - (y/1e6)^2", "--sampler", "mala", "--step", 0.5]
    done = metrolane(*words, "--draws", 2000, "--keep", "x", "-o", "run", status=3)
    assert " y" in done.stderr
    assert metrolane.load("run").record["columns"][-1] == "x"


def test_an_unknown_name_to_keep_is_refused(metrolane, sources):
    done = metrolane("sample", *STAN, "--keep", "nxet", "-o", "run", status=2)
    assert "no 'nxet' to keep; did you mean 'next'?" in done.stderr
    for names in ["", "mu,", "B.3", "m"]:
        assert (
            "to keep" in metrolane("sample", *STAN, "--keep", names, "-o", "run", status=2).stderr
        )
    assert list(Path().iterdir()) == [Path("my files")]
