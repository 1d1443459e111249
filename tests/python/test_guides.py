"""Runs each page's Python blocks in order. A Stan block that begins with a file's name is saved."""

import re
from pathlib import Path

import numpy as np
import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"
pytestmark = pytest.mark.unsanitized


def run_page(name):
    text, names = (DOCS / name).read_text(), {"__name__": "__main__"}
    for source, file in re.findall(r"```stan\n(// (\S+)\n.*?)```", text, re.DOTALL):
        Path(file).write_text(source)
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(compile(code, name, "exec"), names)
    return names


def test_the_reference(assert_mean):
    names = run_page("python.md")
    assert names["fit"].converged
    assert_mean(names["counts"]["k"].T, 4)


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_from_cmdstanpy():
    names = run_page("from-cmdstanpy.md")
    assert names["fit"].draws["theta"].shape == (8, names["fit"].draws_per_chain, 8)
    assert names["fit"].summary()["mu"].mean == pytest.approx(4.4, abs=0.5)


def test_from_emcee():
    names = run_page("from-emcee.md")
    theirs = names["samples"]
    for ours in names["fit"], names["batched"], names["with_gradient"]:
        means = [ours[name].mean() for name in ("slope", "offset", "sigma")]
        assert (np.abs(means - theirs.mean(axis=0)) < 0.25 * theirs.std(axis=0)).all()
