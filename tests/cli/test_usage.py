import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NORMAL = ["--log-density", "-x^2/2"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Usage: metrolane COMMAND"),
        (["smaple"], "did you mean 'sample'?"),
        (["model.stan"], "metrolane sample model.stan data.json"),
        (["report"], "'report' needs one run folder"),
        (["sample"], "name a model"),
        (["sample", "data.json", "model.stan"], "the model comes first"),
        (["sample", "model.stan", "--bound", "x=0:1"], "--bound is for a formula"),
        (["sample", "--density", "x", "+", "1"], "put it all in quotes"),
        (["sample", *NORMAL, "--density", "1"], "give one formula"),
        (["sample", *NORMAL, "--chians=4"], "did you mean '--chains'?"),
        (["sample", *NORMAL, "-seed", "1"], "no option '-s', and long ones take two dashes"),
        (["sample", *NORMAL, "--iter", "100"], "--ess N sets the goal"),
        (["sample", *NORMAL, "-o", "-"], "a run is a folder"),
        (["sample", "model.stan", "--data", "d.csv"], "after the model"),
        (["sample", "model.stan", "K=3"], "--set NAME=VALUE"),
        (["sample", "model.stan", "other.stan"], "a second model"),
        (["sample", "model.py"], "import metrolane"),
        (["sample", "exp(-x^2)"], "give a formula with --density"),
        (["sample", "."], "'metrolane resume'"),
        (["sample", *NORMAL, "--temper", "--warmup", "0"], "tempering needs a warm-up"),
        (["sample", *NORMAL, "--sampler", "gibbs"], "'gibbs'"),
        (["sample", *NORMAL, "--sampler", "ula"], "step"),
        (["sample", *NORMAL, "--draws"], "--draws needs a value"),
        (["sample", *NORMAL, "--draws", "-5"], "'-5'"),
        (["sample", *NORMAL, "--quiet=yes"], "--quiet takes no value"),
        (["sample", *NORMAL, "--json"], "--json is not an option of 'sample'"),
        (["sample", *NORMAL, "--bound", "x=0"], "NAME=LOWER:UPPER"),
        (["sample", *NORMAL, "--bound", "x=0,5:1"], "NAME=LOWER:UPPER"),
        (["sample", *NORMAL, "--bound", "x=1:0"], "must be below"),
        (["sample", *NORMAL, "--move", "mala,stpe=1"], "not 'stpe=1'"),
        (["sample", *NORMAL, "--mixture"], "give each with --move"),
        (["sample", *NORMAL, "--set", "K"], "--set takes NAME=VALUE"),
        (["sample", *NORMAL, "--set", "K=1"], "a formula takes no data"),
        (["logp", *NORMAL], "needs --at"),
        (["check"], "needs a Stan program"),
        (["summary"], "needs a run folder"),
        (["summary", "run/draws.npy"], "name its folder"),
        (["summary", ".", "draws.csv"], "one run folder"),
    ],
)
def test_wrong_usage_exits_2_says_why_and_leaves_nothing(metrolane, words, message):
    done = metrolane(*words, status=2)
    assert message in done.stderr
    assert done.stdout == ""
    assert list(Path().iterdir()) == []


def test_the_version_is_the_projects(metrolane):
    version = re.search(r"metrolane VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert metrolane("--version").stdout == f"metrolane {version}\n"
    assert metrolane.sample(*NORMAL).record["version"] == version


def test_spaces_in_a_bound_and_a_summary_of_a_summary(metrolane):
    run = metrolane.sample("--density", "x", "--bound", " x = 2 : 3 ", "-qqqqqqqqqqqqqqqqqqqqqqqq")
    assert 2 < run["x"].min() < run["x"].max() < 3
    assert run.record["command"] == "metrolane sample --density x --bound ' x = 2 : 3 ' --seed 1"
    assert "name its folder" in metrolane("summary", "run/summary.csv", status=2).stderr


@pytest.mark.parametrize(
    "command", ["sample", "resume", "check", "summary", "report", "export", "logp"]
)
def test_help_lists_the_options_that_a_command_takes(metrolane, command):
    text = metrolane(command, "--help").stdout
    assert text == metrolane("help", command).stdout
    assert f"  {command} " in metrolane("--help").stdout
    assert f"  metrolane {command} " in text.split("Example")[1]
    assert max(map(len, text.splitlines())) <= 80
    table = (ROOT / "src/cli/arguments.c").read_text()
    every = {f"--{name}" for name in re.findall(r'^ +\{"([a-z-]+)", [A-Z]', table, re.MULTILINE)}
    refusals = {
        name: metrolane(command, name, "-h", "-h", status=(0, 2)).stderr
        for name in every - {"--help"}
    }
    taken = {name for name, refusal in refusals.items() if "not an option" not in refusal}
    assert taken == set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", text, re.MULTILINE))


def test_the_man_page_is_that_of_the_program(metrolane):
    script = [sys.executable, ROOT / "scripts/man_page.py", "--check", metrolane.path]
    done = subprocess.run(script, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_failure_to_print_is_a_fault(metrolane):
    with Path("/dev/full").open("w") as full:
        assert "standard output" in metrolane("--help", stdout=full, status=1).stderr
