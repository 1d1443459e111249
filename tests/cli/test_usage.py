import re
from pathlib import Path

import pytest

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
        (["sample", *NORMAL, "-x"], "there is no option '-x'"),
        (["sample", *NORMAL, "--temper"], "--temper is not available yet"),
        (["sample", *NORMAL, "--sampler", "de"], "'de' is not available yet"),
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


def test_version(metrolane):
    assert re.fullmatch(r"metrolane \d+\.\d+\.\d+\n", metrolane("--version").stdout)


@pytest.mark.parametrize("command", ["sample", "check", "logp", "summary"])
def test_help_lists_only_options_that_exist(metrolane, command):
    text = metrolane(command, "--help").stdout
    assert text == metrolane("help", command).stdout
    assert f"  {command} " in metrolane("--help").stdout
    for option in set(re.findall(r"--[a-z-]+", text)):
        assert "option" not in metrolane(command, option, status=2).stderr


def test_a_failure_to_print_is_a_fault(metrolane):
    with Path("/dev/full").open("w") as full:
        assert "standard output" in metrolane("--help", stdout=full, status=1).stderr
