"""Runs every example of the manual and of the help, and checks what is said of the results."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from markdown_pages import PAGES, ROOT, Block, blocks_of, commands_of, name_of
from not_run import dry_run
from page_runner import Runner, run_page
from scipy.special import expit, log_expit
from shown_output import disagreement

pytestmark = pytest.mark.unsanitized


def the_demo_agrees_with_quadrature(metrolane, assert_mean, **_):
    demo = ROOT / "examples/demo"
    data = json.loads((demo / "challenger.json").read_text())
    level, slope = np.meshgrid(np.linspace(-6, 3, 300), np.linspace(-1.5, 0.5, 300))
    log_weight = -((level / 2.5) ** 2 + (slope / 0.5) ** 2) / 2
    for temperature, damaged in zip(data["temperature"], data["damaged"], strict=True):
        log_weight += log_expit((2 * damaged - 1) * (level + slope * (temperature - 70)))
    metrolane("resume", "build/demo-run", "--ess", 10000)
    run = metrolane.load("build/demo-run")
    exact = {
        "log_odds_at_70F": level,
        "slope_per_F": slope,
        "risk_at_31F": expit(level - 39 * slope),
    }
    for name, values in exact.items():
        assert_mean(run[name], np.average(values, weights=np.exp(log_weight)))


def the_tutorial_finds_the_truth(metrolane, runner, **_):
    runner.shell("python examples/tutorial/simulate.py | cmp - moths.csv", "the tutorial's data")
    poisson, right = metrolane.load("poisson"), metrolane.load("moths")
    assert np.quantile(poisson["spread"], 0.99) < 1
    assert poisson["slope"].std() < 0.6 * right["slope"].std()
    for name, truth in {"spread": 1, "slope": 0.08, "shape": 4}.items():
        assert 0.05 < (right[name] < truth).mean() < 0.95


def the_discrete_proposal_draws_a_poisson(runner, assert_mean, **_):
    assert runner.names["fit"].converged
    assert_mean(runner.names["counts"]["k"].T, 4)


def the_schools_have_their_known_mean(runner, **_):
    fit = runner.names["fit"]
    assert fit.draws["theta"].shape == (8, fit.draws_per_chain, 8)
    assert fit.summary()["mu"].mean == pytest.approx(4.4, abs=0.5)


def emcee_agrees(runner, **_):
    theirs = runner.names["samples"]
    for ours in (runner.names[name] for name in ("fit", "batched", "with_gradient")):
        means = [ours[name].mean() for name in ("slope", "offset", "sigma")]
        assert (np.abs(means - theirs.mean(axis=0)) < 0.25 * theirs.std(axis=0)).all()


def the_c_file_has_its_centre(metrolane, assert_mean, **_):
    assert_mean(metrolane.load("shifted-run")["x.1"], 7)


def the_pool_changes_no_draw(metrolane, **_):
    from metrolane import sample

    alone = sample(lambda x: -x @ x / 2, params=1, chains=4, seed=1, ess=200)
    assert np.array_equal(metrolane.load("pooled")["x.1"], alone["x.1"].T)


CLAIMS = {
    "docs/mpi.md": the_pool_changes_no_draw,
    "README.md": the_demo_agrees_with_quadrature,
    "docs/tutorial.md": the_tutorial_finds_the_truth,
    "docs/python.md": the_discrete_proposal_draws_a_poisson,
    "docs/from-cmdstanpy.md": the_schools_have_their_known_mean,
    "docs/from-emcee.md": emcee_agrees,
    "docs/c-api.md": the_c_file_has_its_centre,
}


def case_of(page):
    is_native = any(block.language in ("c", "python") for block in blocks_of(page))
    return pytest.param(page, id=page.name, marks=[pytest.mark.native] if is_native else [])


def outputs_of(block, text):
    if block.language == "console":
        return [output for _, output in commands_of(Block(block.place, "console", text))]
    return [text] if block.language == "output" else []


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:Exception ignored.*FileIO")
@pytest.mark.usefixtures("package")
@pytest.mark.parametrize("page", [case_of(page) for page in PAGES if blocks_of(page)])
def test_a_page_runs_and_shows_its_real_output(page, metrolane, assert_mean):
    if page.name == "mpi.md" and not shutil.which(metrolane.path.with_name("metrolane-mpi")):
        pytest.skip("needs MPI")
    runner, results = run_page(blocks_of(page), metrolane.path)
    for block, text in results:
        for shown, real in zip(outputs_of(block, block.text), outputs_of(block, text), strict=True):
            line = disagreement(shown, real)
            assert line is None, (
                f"{block.place} shows\n{line}\nRun `make docs`, if this is right:\n{real}"
            )
    if name_of(page) in CLAIMS:
        CLAIMS[name_of(page)](metrolane=metrolane, runner=runner, assert_mean=assert_mean)


def test_every_claim_has_its_page():
    assert set(CLAIMS) <= set(map(name_of, PAGES))


def test_the_readme_shows_the_commands_of_make_demo():
    def words(text):
        return " ".join(text.replace("\\\n", "").split())

    console = next(b for b in blocks_of(ROOT / "README.md") if b.language == "console")
    shown = " ".join(command for command, _ in commands_of(console))
    assert words(dry_run("make demo")).endswith(words(shown))


def test_the_examples_in_the_help(metrolane):
    runner, general = Runner(metrolane.path), metrolane("--help").stdout
    commands = re.findall(r"^  (\w+)   ", general, re.MULTILINE)
    assert len(commands) >= 7
    for text in general, *(metrolane(command, "--help").stdout for command in commands):
        examples = re.findall(r"^  (metrolane .*)", text.split("Example")[1], re.MULTILINE)
        assert examples
        for example in examples:
            runner.shell(example, "the help")
    assert Path("model-run/report.html").exists()


TABLE = """mams: 8 chains x 192 draws, after 84 iterations of warm-up; seed 1

variable  mean  mcse    sd
mu        1.25  0.02  0.60

Converged: the least ESS is 1117 and the greatest R-hat is 1.007.
Of 12 events, 3.2 in each hour.
"""


@pytest.mark.parametrize(
    ("before", "after", "agrees"),
    [
        (
            "192 draws, after 84 iterations of warm-up",
            "9 draws, after 1 iterations of warm-up",
            True,
        ),
        ("warm-up", "warm-up, thinned by 2", True),
        ("1.25  0.02", "1.31  0.03", True),
        ("3.2", "3.3", True),
        ("1.25", "1.55", False),
        ("0.60", "6.00", False),
        ("mams", "nuts", False),
        ("mu  ", "nu  ", False),
        ("Converged", "Not converged", False),
        ("12 events", "13 events", False),
        ("3.2", "3.6", False),
        ("hour.\n", "hour.\nAnd more.\n", False),
    ],
)
def test_outputs_may_differ_only_by_luck(before, after, agrees):
    assert (disagreement(TABLE, TABLE.replace(before, after)) is None) == agrees
