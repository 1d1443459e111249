import json
from pathlib import Path

import numpy as np
import pytest


def save(path, columns):
    table = np.column_stack(list(columns.values()))
    np.savetxt(path, table, "%.17g", ",", header=",".join(columns), comments="")
    return path


def normals(seed, count=1000):
    return np.random.default_rng(seed).normal(size=count)


def rows_of(table):
    return {words[0]: words[1:] for words in map(str.split, table.splitlines()) if words}


def test_json_agrees_with_numpy_and_has_null_for_the_undefined(metrolane):
    x = 5 + normals(1, (4, 500))
    chains = [{"lp__": -(c**2), "stepsize__": 0 * c, "x": c, "k": 0 * c + 7} for c in x]
    files = [save(f"{i}.csv", chain) for i, chain in enumerate(chains)]
    summary = json.loads(metrolane("summary", *files, "--json").stdout)
    assert (summary["chains"], summary["draws"], summary["passes"]) == (4, 500, True)
    lp, row, constant = summary["variables"]
    assert lp["variable"] == "lp__"
    expected = [x.mean(), x.std(ddof=1), *np.quantile(x, [0.05, 0.5, 0.95])]
    assert [row[key] for key in ("mean", "sd", "q5", "q50", "q95")] == pytest.approx(expected)
    assert (constant["mean"], constant["rhat"], constant["caveat"]) == (7, None, "constant")


def test_a_tidy_file_gives_what_one_file_for_each_chain_does(metrolane):
    x = normals(2, (600, 3))
    tidy = save("tidy.csv", {"x": x.ravel(), "chain": np.tile([1, 2, 3], 600)})
    files = [save(f"{c}.csv", {"x": x[:, c]}) for c in range(3)]
    assert metrolane("summary", tidy).stdout == metrolane("summary", *files).stdout


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"x": normals(1).cumsum()}, "too short to tell the correlation time of x"),
        ({"x": normals(1), "divergent__": np.arange(1000) == 5}, "1 of the 1000 transitions"),
        ({"x": normals(1), "DIVERGENT__": np.arange(1000) == 5}, "1 of the 1000 transitions"),
        ({"x": normals(1), "LP__": normals(2).cumsum()}, "correlation time of lp__"),
        ({"x": normals(1), "y": np.full(1000, np.nan)}, "undefined for y"),
    ],
)
def test_doubtful_draws_exit_3_with_the_reason(metrolane, columns, reason):
    done = metrolane("summary", save("draws.csv", columns), status=3)
    assert reason in done.stderr
    assert "x" in rows_of(done.stdout)


def test_digits_follow_the_spread(metrolane):
    z = normals(3, 4000)
    z = (z - z.mean()) / z.std(ddof=1)
    columns = {"a": 0.5 + z / 5, "far": 1e9 + z / 500, "tiny": 1.5e-12 + z * 2e-13, "wide": 50 * z}
    rows = rows_of(metrolane("summary", save("draws.csv", columns)).stdout)
    assert [rows[name][0] for name in columns] == ["0.500", "1000000000.00000", "1.500e-12", "0"]
    assert [rows[name][2] for name in columns] == ["0.200", "0.00200", "2.00e-13", "50"]


def test_a_skewed_scale_keeps_the_digits_of_its_small_quantiles(metrolane):
    values = np.exp(3 * normals(4, 4000))
    row = rows_of(metrolane("summary", save("draws.csv", {"s": values})).stdout)["s"]
    assert list(map(float, row[3:6])) == pytest.approx(np.quantile(values, [0.05, 0.5, 0.95]), 0.05)


def test_long_arrays_are_folded_unless_all_are_asked_for(metrolane):
    columns = {f"beta.{i}": normals(i, 2000) for i in range(1, 61)} | {"sigma": normals(0, 2000)}
    folded = metrolane("summary", save("draws.csv", columns)).stdout
    assert "... 56 more" in folded
    assert set(rows_of(folded)) & set(columns) == {"beta.1", "beta.2", "beta.3", "beta.4", "sigma"}
    assert set(rows_of(metrolane("summary", "draws.csv", "--all").stdout)) >= set(columns)


def test_a_name_cannot_steer_the_terminal(metrolane):
    save("draws.csv", {"\x1b[2Jx": normals(1, 4000)})
    assert "?[2Jx" in rows_of(metrolane("summary", "draws.csv").stdout)
    summary = json.loads(metrolane("summary", "draws.csv", "--json").stdout)
    assert summary["variables"][0]["variable"] == "\x1b[2Jx"


def test_faulty_input_exits_1(metrolane):
    Path("draws.csv").write_text("a,b\n0.5,1\n0.7,oops\n")
    assert "draws.csv:3: the value of 'b'" in metrolane("summary", "draws.csv", status=1).stderr
    assert "'missing.csv'" in metrolane("summary", "missing.csv", status=1).stderr
    assert "not a whole run folder" in metrolane("summary", ".", status=1).stderr
