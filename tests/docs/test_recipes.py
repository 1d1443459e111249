"""The blocks that quote the sources are true, and CONTRIBUTING.md's recipes work."""

import re

import numpy as np
import pytest
from markdown_pages import PAGES, ROOT, blocks_of
from page_runner import is_quotation
from scipy import stats

QUOTATIONS = [block for page in PAGES for block in blocks_of(page) if is_quotation(block)]


@pytest.mark.parametrize("block", QUOTATIONS, ids=lambda block: block.language)
def test_a_quotation_is_true(block):
    first, *lines = block.text.splitlines()
    if block.language == "stan":
        assert "\n".join(lines) in (ROOT / block.file_name).read_text()
    elif block.language == "c":
        assert block.text == (ROOT / "tests/docs" / block.file_name.split("/")[-1]).read_text()
    elif block.language == "diff":
        before = "\n".join(line[1:] for line in lines if line[0] != "+")
        after = "\\n".join(line[1:].replace("\\", "\\\\") for line in lines)
        assert (ROOT / first.removeprefix("--- ")).read_text().count(before) == 1
        assert f'REPLACE "{before}" "{after}"' in (ROOT / "tests/docs/CMakeLists.txt").read_text()
    else:  # scripts/check-installs builds this project against an installed library.
        project = (ROOT / "tests/installed/CMakeLists.txt").read_text()
        names = re.findall(r"find_package\(\w+|\w+::\w+", block.text)
        assert names
        assert all(name in project for name in names)


def test_the_distribution_has_the_forms_that_are_promised(metrolane, tmp_path):
    (tmp_path / "m.stan").write_text(
        "parameters { vector[2] y; real mu; } model { y ~ gumbel(mu, [2, 3]); }"
    )
    (tmp_path / "at.json").write_text('{"points": [{"unconstrained": [1, 4, 0.5]}]}')
    printed = metrolane("logp", "m.stan", "--at", "at.json").stdout
    value, *gradient = map(float, re.findall(r"-?[\d.]+", printed.split("log_density")[1]))
    z, scale = np.array([0.5 / 2, 3.5 / 3]), np.array([2, 3])
    assert value == pytest.approx(stats.gumbel_r.logpdf(z).sum())  # With log(beta) dropped.
    slopes = np.expm1(-z) / scale
    assert gradient == pytest.approx([*slopes, -slopes.sum()])


@pytest.mark.native
def test_one_file_and_one_row_make_a_sampler(metrolane, assert_mean):
    assert "barker" not in metrolane("sample", "--help").stdout
    metrolane.path = metrolane.path.parent / "tests/docs/metrolane_with_barker"
    assert metrolane("sample", "--help").stdout.split()[-1] == "barker"
    target = ["--density", "x^2 * exp(-x - (y - x)^2 / 2)", "--bound", "x=0:inf"]
    ways = {
        "alone": ["--sampler", "barker", "--ess", 20000],
        "cycle": ["--move", "barker", "--move", "metropolis"],
        "tempered": ["--sampler", "barker", "--temper"],
    }
    for name, options in ways.items():
        run = metrolane.sample(*target, *options, output=name)
        assert_mean(run["x"], 3)
        assert_mean((run["y"] - run["x"]) ** 2, 1)
    assert metrolane.load("alone").record["acceptance"] == pytest.approx(0.574, abs=0.08)
    short = [*target, "--sampler", "barker", "--draws"]
    whole = metrolane.sample(*short, 40, output="whole", status=3)
    metrolane.sample(*short, 20, output="part", status=3)
    metrolane("resume", "part", "--draws", 40, status=3)
    assert np.array_equal(metrolane.load("part").draws, whole.draws)
