"""A run keeps what was made of its data, and nothing of a column that the model does not use."""

import json
import shutil
from pathlib import Path

import pytest

MODEL = """
data { int N; int J; array[N] int<lower=1, upper=J> site; vector[N] y; }
parameters { vector[J] a; }
model { y ~ normal(a[site], 1); }
generated quantities { vector[N] residual = y - a[site]; }
"""
TABLE = "Ward SECRET\n\npatient,site,y\nSECRET-1,east,1\nSECRET-2,west,5\nSECRET-3,east,2\n"


@pytest.fixture
def inputs(metrolane):
    Path("m.stan").write_text(MODEL)
    Path("a.csv").write_text(TABLE)
    return "m.stan", "a.csv"


def files_with(word):
    return {path.name for path in Path("run").iterdir() if word.encode() in path.read_bytes()}


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.replace("patient", ""),
        '{"site": ["e", "w"], "y": [1, 5], "id": ["SECRET", "b"]}',
    ],
)
def test_a_column_that_is_not_used_is_saved_nowhere(metrolane, inputs, table):
    Path("a.txt").write_text(table)
    metrolane.sample("m.stan", "a.txt")
    metrolane("report", "run")
    assert "report.html" in files_with("residual")
    assert not files_with("SECRET")
    assert not files_with("patient")


def test_starting_values_that_are_no_parameters_are_saved_nowhere(metrolane, inputs):
    Path("init.json").write_text('{"a": [0, 0], "SECRET": 1}')
    Path("run").mkdir()
    done = metrolane("sample", *inputs, "--init=init.json", "-o", "run", status=1)
    assert "'SECRET' is given a value, but is not a parameter" in done.stderr
    assert not list(Path().glob("*/inputs.bin"))


def test_labels_are_saved_on_request(metrolane, inputs):
    metrolane.sample(*inputs, "--labels=Patient")
    assert "residual.2 SECRET-2" in metrolane("summary", "run").stdout
    message = metrolane("check", *inputs, "--labels=patients", status=1).stderr
    assert "labels 'patients' is missing from the data, which do have 'patient'" in message


def test_labels_follow_the_rows_that_are_lined_up(metrolane):
    Path("m.stan").write_text(
        "data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y; vector[J] u; }"
        "parameters { vector[J] a; } model { a ~ normal(u, 1); }"
    )
    Path("a.csv").write_text("g,y\n1,0\n2,0\n")
    Path("b.csv").write_text("g,name,u\n2,two,20\n1,one,10\n")
    metrolane.sample("m.stan", "a.csv", "b.csv", "--labels=name")
    assert json.loads(Path("run/levels.json").read_text())[0]["labels"] == ["one", "two"]


def test_the_notes_on_the_data_stay_with_the_run(metrolane, inputs):
    words = "sample", *inputs, "--seed=1", "-o", "run"
    printed = metrolane(*words, "--draws=600").stdout
    whole = metrolane.load("run")
    notes = whole.record["data_notes"].splitlines()
    assert notes == [
        "passed over in a.csv: 2 lines above the table",
        "inferred J = 2 (levels of site), N = 3 (size of site)",
        "site has 2 levels: 1 = east, 2 = west",
    ]
    assert whole.record["notes"].startswith(whole.record["data_notes"])
    metrolane("report", "run")
    for line in notes:
        assert printed.count(line) == 1
        assert line in metrolane("summary", "run").stdout
        assert "report.html" in files_with(line)

    shutil.rmtree("run")
    metrolane(*words, "--draws=300", status=(0, 3))
    Path("a.csv").unlink()
    done = metrolane("resume", "run", "--draws=600", "--quiet")
    resumed = metrolane.load("run")
    assert "inferred" not in done.stdout + done.stderr
    assert resumed.draws.tobytes() == whole.draws.tobytes()
    assert resumed.record["notes"] == whole.record["notes"]
