import csv
import json
import os
import re
import shutil
import string
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

BASE_64 = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"
VOID_TAGS = {"meta", "link", "input", "img"}


class Page(HTMLParser):
    """Every element as (tag, attributes, text), and the JSON that the scripts draw."""

    def __init__(self, source):
        super().__init__()
        self.elements, self.unclosed = [], []
        self.feed(source)
        self.data = json.loads(self.texts("script", id="data")[0])
        self.variables = {variable[0]: variable for variable in self.data["variables"]}

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs), []))
        if tag not in VOID_TAGS:
            self.unclosed.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert self.unclosed.pop()[0] == tag

    def handle_data(self, data):
        for _, _, parts in self.unclosed:
            parts.append(data)

    def texts(self, tag, **wanted):
        found = [e for e in self.elements if e[0] == tag and wanted.items() <= e[1].items()]
        return ["".join(parts) for _, _, parts in found]


def report(metrolane, folder="run"):
    metrolane("report", folder)
    return Page(Path(folder, "report.html").read_text())


def unpack(packed, width=2):
    low, high, codes = packed.split(" ")
    digits = np.array([BASE_64.index(letter) for letter in codes]).reshape(-1, width)
    places = digits @ 64 ** np.arange(width)[::-1] / (64**width - 1)
    return float(low) + (float(high) - float(low)) * places


def normals(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def test_the_plots_hold_what_numpy_finds(metrolane, save_draws):
    noise = normals(1, 404, 3)
    x = 1e6 + np.round(8 * (noise[4:] + noise[3:-1] + noise[2:-2] + [0, 0, 1])) / 8  # With ties.
    save_draws({"x": x})
    sketch = report(metrolane).variables["x"][5]
    _, chains, logs, stride, trace, low, high, outside, shares, ranks, lag_step, lags = sketch
    assert (chains, logs, stride, outside, lag_step) == (3, 0, 1, 0, 1)
    assert unpack(trace) == pytest.approx(x.T.ravel(), rel=0, abs=0.01)

    counts, _ = np.histogram(x, len(unpack(shares)), (x.min(), x.max()))
    assert (low, high) == pytest.approx((x.min(), x.max()), rel=0, abs=0.001)
    assert unpack(shares) == pytest.approx(counts / x.size, abs=2e-4)

    places = (stats.rankdata(x).reshape(x.shape) - 0.5) / x.size
    by_chain = [np.bincount((20 * chain).astype(int), minlength=20) / 20 for chain in places.T]
    assert unpack(ranks) == pytest.approx(np.ravel(by_chain), abs=0.01)

    centred = x - x.mean(axis=0)
    sums = np.array([np.sum(centred[k:] * centred[: 400 - k]) for k in range(31)])
    assert unpack(lags) == pytest.approx(sums / sums[0], abs=0.002)


def test_long_chains_are_thinned_but_not_for_their_autocorrelation(metrolane, save_draws):
    noise = normals(1, 600_001, 2)
    x = noise[1:] + noise[:-1]
    save_draws({"x": x})
    _, _, _, stride, trace, *_, lag_step, lags = report(metrolane).variables["x"][5]
    assert unpack(trace) == pytest.approx(x[::stride].T.ravel(), abs=0.005)
    assert lag_step == 1
    assert unpack(lags)[:3] == pytest.approx([1, 0.5, 0], abs=0.01)


def test_whole_numbers_get_whole_bins_and_long_tails_are_cut(metrolane, save_draws):
    counts = np.random.default_rng(1).binomial(5, 0.5, (500, 4))
    wild = normals(2, 500, 4) / normals(3, 500, 4)
    save_draws({"counts": counts, "wild": wild})
    variables = report(metrolane).variables
    low, high, _, shares = variables["counts"][5][5:9]
    assert (low, high) == (-0.5, 5.5)
    assert unpack(shares) == pytest.approx(np.bincount(counts.ravel()) / 2000, abs=1e-3)
    low, high, outside = variables["wild"][5][5:8]
    assert high - low < 50
    assert outside == pytest.approx(np.mean((wild < low) | (wild > high)), rel=0.05)


def test_the_worst_variables_come_first(metrolane, save_draws):
    z = normals(1, 4, 1000, 4)
    columns = {"constant": 0 * z[0], "sound": z[0], "slow": z[1].cumsum(axis=0)}
    columns |= {"apart": z[2] + [0, 0, 0, 0.5], "frozen": 0 * z[3] + [1, 2, 3, 4]}
    save_draws(columns | {"infinite": np.where(z[3] > 3, np.inf, z[3])})
    variables = report(metrolane).variables
    assert list(variables) == ["frozen", "infinite", "slow", "apart", "sound", "constant"]
    assert [name for name, v in variables.items() if not v[3]] == ["sound", "constant"]
    assert [name for name, v in variables.items() if len(v) == 5] == ["infinite", "constant"]


def test_the_corner_shows_where_the_divergences_are(metrolane, save_draws):
    z = normals(1, 20, 300, 4)
    columns = {f"b.{i}": z[i].cumsum(axis=0) for i in range(12)}
    columns |= {f"v{i}": z[i] for i in range(12, 20)}
    diverged = z[19] < -2
    save_draws({"divergent__": diverged} | columns)
    data = report(metrolane).data
    name, _, _, values, marked = data["corner"][0]
    assert name == "v19"
    assert unpack(values) == pytest.approx(z[19].ravel(), abs=0.005)
    assert unpack(marked) == pytest.approx(z[19][diverged], abs=0.005)
    assert data["divergedAt"] == diverged.nonzero()[0].tolist()


@pytest.mark.parametrize(
    ("words", "exact"),
    [
        (["--density", "7 / (1 + x^2)"], stats.cauchy().pdf),
        (["--density", "x^2 * exp(-x)", "--bound", "x=0:inf"], stats.gamma(3).pdf),
        (["--log-density", "x + 900", "--bound", "x=-inf:2"], lambda x: np.exp(x - 2)),
        (["--density", "(1 - x) / sqrt(x)", "--bound", "x=0:1"], stats.beta(0.5, 2).pdf),
    ],
)
def test_a_formula_has_its_exact_density_with_no_compiler(metrolane, monkeypatch, words, exact):
    metrolane.sample(*words, status=(0, 3))
    monkeypatch.setenv("METROLANE_CACHE", "empty-cache")
    monkeypatch.setenv("METROLANE_CC", "no-such-compiler")
    x, density = np.transpose(report(metrolane).data["exact"])
    assert len(x) > 800
    assert density[100:-100] == pytest.approx(exact(x[100:-100]), rel=2e-3)
    assert not Path("empty-cache").exists()


def test_an_improper_formula_has_no_exact_density(metrolane):
    words = ["--sampler", "metropolis", "--step", 1, "--warmup", 0, "--draws", 100]
    metrolane.sample("--density", "1 + abs(x)", *words, status=3)
    assert "exact" not in report(metrolane).data


def test_the_page_has_the_verdict_the_model_and_a_command_that_repeats_it(metrolane, mean_model):
    run = metrolane.sample(*mean_model)
    page = report(metrolane)
    assert page.texts("div", **{"class": "verdict good"}) == [run.record["verdict"]]
    source, command = page.texts("pre")
    assert source == mean_model[0].read_text()
    assert command == run.record["command"]
    warmup = page.data["warmup"]
    assert warmup["thermalisation"] == run.record["thermalisation"]
    assert warmup["iterations"][0][-1] > run.record["warmup"]
    assert [steps[-1] for steps in warmup["step"]] == pytest.approx(
        [run.record["step_size"]] * 8, rel=0.01
    )


def test_levels_label_their_elements_and_stay_text(metrolane):
    levels = ['"q", it\'s', "</script><b>x", "=1+1"]
    with Path("data.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("g", "y"), *((level, 0.5) for level in levels)])
    Path("model.stan").write_text("""
        data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y; }
        parameters { vector[J] alpha; }
        model { y ~ normal(alpha[g], 1); }
    """)
    metrolane.sample("model.stan", "data.csv", status=(0, 3))
    page = report(metrolane)
    assert sorted(page.texts("li")) == levels
    names = {f"alpha.{i + 1} {level}" for i, level in enumerate(page.texts("li"))}
    assert set(page.variables) == names | {"lp__"}
    assert names < set(page.texts("th"))

    Path("run/levels.json").write_text('[{"source": "g", "lab')
    metrolane("report", "run")
    assert "The levels cannot be shown: run/levels.json:1:" in Path("run/report.html").read_text()
    assert page.texts("b") == []


@pytest.mark.parametrize("draws", [0, 1, 3])
def test_a_run_that_was_killed_early_gets_a_report(metrolane, save_draws, draws):
    save_draws({"x": normals(1, draws, 2), "y": normals(2, draws, 2)}, status="running")
    [verdict] = report(metrolane).texts("div", **{"class": "verdict warn"})
    assert "has not finished" in verdict


def test_each_of_ten_thousand_variables_has_plots_within_five_megabytes(metrolane, save_draws):
    save_draws({f"theta.{i + 1}": x for i, x in enumerate(normals(1, 10_000, 64, 8))})
    page = report(metrolane)
    assert Path("run/report.html").stat().st_size < 5e6
    assert sum(len(variable) == 6 for variable in page.variables.values()) == 10_000


def test_the_size_holds_whatever_the_names(metrolane, save_draws):
    columns = {f"{i}{'<' * 300}": x for i, x in enumerate(normals(1, 5000, 10, 2))}
    save_draws(columns, verdict="<\n" * 500_000)
    data = report(metrolane).data
    assert Path("run/report.html").stat().st_size < 5e6
    assert 0 < data["omitted"] == 5000 - len(data["variables"])


def test_only_a_report_is_overwritten(metrolane, save_draws):
    save_draws({"x": normals(1, 50, 2)})
    Path("mine.html").write_text("precious")
    assert "never overwritten" in metrolane("report", "run", "-o", "mine.html", status=1).stderr
    Path("run/report.html").symlink_to("../mine.html")
    assert "never overwritten" in metrolane("report", "run", status=1).stderr
    assert Path("mine.html").read_text() == "precious"
    for _ in range(2):
        metrolane("report", "run", "-o", "new.html")
    assert metrolane("report", "run", "-o", "-").stdout == Path("new.html").read_text()


def open_in_chromium(path):
    """The page as it stands when its scripts have run, and what they wrote to the console."""
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=profile"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--no-proxy-server", "--enable-logging=stderr", "--dump-dom"]
    command = ["chromium", *flags, Path(path).resolve().as_uri()]
    environment = os.environ | {"HOME": str(Path.cwd())}
    done = subprocess.run(command, capture_output=True, text=True, timeout=100, env=environment)
    assert done.returncode == 0, done.stderr
    return Page(done.stdout), re.findall(".*:CONSOLE.*", done.stderr)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_draws_the_page_and_odd_names_stay_text(metrolane, odd_run):
    metrolane("report", "run")
    names = odd_run.record["columns"][2:]
    unscripted = Page(Path("run/report.html").read_text())
    page, console = open_in_chromium("run/report.html")
    assert console == []
    for each in (unscripted, page):
        assert all(any(cell.startswith(name) for cell in each.texts("th")) for name in names)
        assert len(each.texts("script")) == 2
        assert each.texts("img") == each.texts("b") == []
        assert "script>\",=b'" in each.texts("title")[0]
        links = [e[1][key] for e in each.elements for key in ("href", "src") if key in e[1]]
        assert all(link.startswith(("#", "data:")) for link in links)
    assert set(names) < set(page.texts("h3"))
    assert len(page.texts("svg", role="img")) == 4 * (len(names) + 1) + 1 + 3
    paths = [attributes["d"] for tag, attributes, _ in page.elements if tag == "path"]
    assert all(re.fullmatch(r"M[-\d. MLHVZhv]+", path) for path in paths)
