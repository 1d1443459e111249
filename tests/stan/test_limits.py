"""Programs that are long, deep, huge or endless either work or get a message."""

import json
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest

X = "parameters { real x; }"
HUGE = "int n = 1073741824;"
WIDE = f"real wide(real a) {{ return a{' + sin(a)' * 400}; }}"
REFUSED = {
    "parentheses": (f"{X} model {{ target += {'(' * 20000}x{')' * 20000}; }}", "limit of 10000"),
    "terms": (f"{X} model {{ target += x{' + x' * 20000}; }}", "limit of 10000"),
    "blocks": (f"{X} model {'{' * 5000}{'}' * 5000}", "limit of 1000"),
    "ladder": (f"{X} model {{ {'if (x > 0) target += x; else ' * 5000}; }}", "limit of 1000"),
    "choices": (f"{X} model {{ target += {'x > 0 ? [x][1] : ' * 5000}x; }}", "limit of 1000"),
    "dimensions": (f"{X} model {{ target += {'{' * 13}x{'}' * 13}; }}", "limit of 12"),
    "size": ("// " + "x" * 5_000_000, "over the limit"),
    "inlining": (
        f"functions {{ {WIDE} }} {X} model {{ {'target += wide(x);' * 100000} }}",
        "limit of 2000000 operations",
    ),
    "recursion": (
        f"functions {{ real f(real a) {{ return f(a); }} }} {X} model {{ target += f(x); }}",
        "too deep",
    ),
    "count that wraps to 0": (
        f"""functions {{ real f(vector v) {{ return sum({{{", ".join(["v * v'"] * 16)}}}[1]); }} }}
        transformed data {{ {HUGE} }} {X} model {{ target += f(rep_vector(x, n)); }}""",
        "over the limit",
    ),
    "range that wraps": (
        f"""transformed data {{ {HUGE} int far = n * n * 6; }} {X}
        model {{ target += [x, x][far:-far][3]; }}""",
        "is outside 1 to 2",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused(stan, case):
    source, message = REFUSED[case]
    assert message in stan.error(source)


def test_a_file_that_includes_itself_is_refused(metrolane):
    Path("m.stan").write_text('#include "m.stan"\n')
    assert "over 32 deep" in metrolane("check", "m.stan", status=1).stderr


def test_comparisons_that_double_at_each_level_are_refused(metrolane):
    formula = "0 < (" * 40 + "x" + ") < 1" * 40
    assert "over the limit" in metrolane("sample", "--density", formula, status=1).stderr


def test_functions_that_double_their_calls_do_not_blow_up(stan):
    chain = "".join(f"real f{k + 1}(real a) {{ return f{k}(a) + f{k}(a / 2); }}" for k in range(16))
    source = (
        f"functions {{ real f0(real a) {{ return a; }} {chain} }} {X} model {{ target += f16(x); }}"
    )
    stan.assert_density(source, lambda x: 1.5**16 * x[0], [0.5])


def test_a_sum_of_thousands_of_terms(stan):
    source = f"{X} model {{ target += x{' + 0' * 9000} + x; }}"
    stan.assert_density(source, lambda x: 2 * x[0], [0.5])


def test_a_long_row_of_returns(stan):
    rows = "".join(f"if (k == {k}) return {k};" for k in range(1, 1500))
    source = f"""functions {{ int f(int k) {{ {rows} return 0; }} }}
                 {X} model {{ target += x * (f(20) + f(1499) + f(0)); }}"""
    stan.assert_density(source, lambda x: 1519 * x[0], [0.5])


def test_deep_code_is_cut_into_pieces_that_agree(stan):
    """The pieces share masks, the tape, recorded constants, arguments and a loop in parts."""
    ladder = "".join(f"if (a < {k / 10}) m = m * v[{k % 2 + 1}] + {k}; else " for k in range(70))
    source = f"""
    functions {{
      real f(real a, vector v, int depth) {{
        real m = depth ? f(a - 0.35, v, depth - 1) : a;
        {ladder} m = a;
        return m;
      }}
    }}
    data {{ int N; vector[N] y; }}
    parameters {{ vector[2] v; }}
    model {{
      vector[2] w = 2 * v;
      for (n in 1:N) target += sin(w[1 + n % 2] * exp(y[n]));
      for (n in 1:2) {{
        real a = v[n] + exp(y[n]);
        real m = f(a, v, 1);
        {ladder} m = 0;
        target += m * exp(2 * y[n]);
      }}
    }}"""
    y = np.linspace(0, 1, 30000)

    def step(a, v, m, otherwise):
        k = next((k for k in range(70) if a < k / 10), None)
        return otherwise if k is None else m * v[k % 2] + k

    def reference(v):
        total = np.sin(2 * v[np.arange(1, y.size + 1) % 2] * np.exp(y)).sum()
        for a, datum in zip(v + np.exp(y[:2]), y[:2], strict=True):
            inner = step(a - 0.35, v, a - 0.35, a - 0.35)
            total += step(a, v, step(a, v, inner, a), 0) * np.exp(2 * datum)
        return total

    points = [[0.13, 5.77], [5.62, -1.23], [7.02, 2.22]]
    stan.assert_density(source, reference, points, {"N": y.size, "y": y}, tolerance=1e-10)


def test_a_long_model_is_the_same_on_any_number_of_processors(stan, metrolane, monkeypatch):
    """Its functions are dealt out to an object for each, and it calls exp and log."""
    count, y = 240, np.linspace(-1, 2, 7)
    terms = [
        f"y ~ {('gumbel', 'cauchy')[k % 2]}(v[1] + {k / count} * v[2], 2);" for k in range(count)
    ]
    source = f"""
    functions {{ real f(real a, int depth) {{ return depth ? a * f(a, depth - 1) : a; }} }}
    data {{ vector[7] y; }} parameters {{ vector[2] v; }}
    model {{ {"".join(terms)} target += f(v[1], 2); }}"""

    def reference(v):
        z = (y - v[0] - np.arange(count)[:, None] / count * v[1]) / 2
        return v[0] ** 3 - (z[::2] + np.exp(-z[::2])).sum() - np.log1p(z[1::2] ** 2).sum()

    stan.assert_density(source, reference, [[0.3, -0.4]], {"y": y}, tolerance=1e-10)
    Path("long.stan").write_text(source)
    Path("y.json").write_text(json.dumps({"y": y.tolist()}))
    Path("v.json").write_text('{"points": [{"unconstrained": [0.3, -0.4]}]}')
    words, allowed = ("logp", "long.stan", "y.json", "--at", "v.json"), os.sched_getaffinity(0)
    on_all = metrolane(*words).stdout
    monkeypatch.setenv("METROLANE_CACHE", str(Path("other").resolve()))
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert metrolane(*words).stdout == on_all
    finally:
        os.sched_setaffinity(0, allowed)


ENDLESS = """parameters { real x; } model { x ~ normal(0, 1); }
generated quantities { real g = x;
while (g == g) g = sin(g); }"""


@pytest.mark.parametrize("condition", ["x == x", "n >= 0"], ids=["sampling", "set-up"])
def test_an_endless_loop_yields_to_the_time_limit(metrolane, condition):
    loop = f"while ({condition}) n = (n + 1) % 5;"
    Path("m.stan").write_text(f"{X} model {{ int n = 0;\n{loop} target += n * x; }}")
    report = metrolane("sample", "m.stan", "--max-time", 0.1, status=1).stderr
    assert "m.stan:2:1: the model was stopped in this loop" in report


@pytest.mark.unsanitized
def test_the_time_limit_waits_for_a_counted_loop(metrolane):
    loops = "for (i in 1:8000) for (j in 1:10000) s = cos(s + j);"
    Path("m.stan").write_text(
        f"transformed data {{ real s = 0; {loops} }} {X} model {{ x ~ normal(s, 1); }}"
    )
    report = metrolane("sample", "m.stan", "--max-time", 0.1, status=(0, 3))
    assert "was stopped" not in report.stderr


def test_an_endless_loop_yields_to_an_interrupt(metrolane):
    Path("m.stan").write_text(ENDLESS)
    process = metrolane.start("sample", "m.stan", "-o", "run")
    while not Path("run/run.json").exists() and process.poll() is None:
        time.sleep(0.01)
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    metrolane.finish(process, status=(1, 130))
