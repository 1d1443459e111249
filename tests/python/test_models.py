"""Compiled models and their data."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metrolane as ml


def test_the_draws_are_the_command_lines(metrolane, mean_model, assert_mean):
    fit = ml.sample(*mean_model, seed=np.int64(1))
    run = metrolane.sample(*mean_model)
    assert fit.converged
    assert fit.columns == run.record["columns"]
    assert np.array_equal(fit.draws["mu"], run["mu"].T)
    assert np.array_equal(fit.stats["lp__"], run["lp__"].T)
    assert_mean(fit.draws["mu"].T, 2.5)
    source = mean_model[0].read_text()
    assert np.array_equal(ml.sample(source, {"y": [1, 2, 3, 4]}, seed=1)["mu"], fit["mu"])


def test_variables_have_their_own_shape_and_order(groups, cities):
    fit = groups.sample(cities, chains=3)
    assert list(fit.draws) == ["mu", "m"]
    assert fit.draws["mu"].shape == (3, fit.draws_per_chain, 2)
    assert (fit.draws["m"] == [[11, 12, 13], [21, 22, 23]]).all()
    assert (fit["m.2.1"] == 21).all()
    with pytest.raises(KeyError, match="mu, m"):
        fit["nu"]


def test_every_form_of_data_gives_the_same_density(groups, cities):
    city, y = cities["city"], cities["y"]
    names = np.array(["Oslo", "Åre"])[city - 1]
    np.save("y.npy", y)
    pd.DataFrame(cities).to_csv("table.csv", index=False)
    forms = [
        {"N": 6.0, "J": np.int8(2), "city": city.tolist(), "y": tuple(y)},
        {"city": city.astype(">u2"), "y": y[::-1].astype(np.float16)[::-1]},
        {"city": np.repeat(city, 2)[::2].astype(float), "y": y.astype(np.longdouble)},
        {**cities, "note": "unused", "ragged": [[1], [2, 3]], "none": None, "f": print},
        {"city": names, "y": pd.Series(y, index=range(6, 0, -1))},
        {"city": list(names), "y": np.ma.masked_invalid(y)},
        {"city": city, "y": Path("y.npy")},
        pd.DataFrame({"city": names, "y": y, "day": pd.date_range("2020", periods=6), "x": np.nan}),
        pd.DataFrame(cities).convert_dtypes(),
        pd.DataFrame({"city": pd.Categorical(np.array(["z", "a"])[city - 1], ["z", "a"]), "y": y}),
        np.rec.fromarrays([city, y], names="city,y"),
        [pd.DataFrame({"city": city}), {"y": y}],
        "table.csv",
    ]
    for data in forms:
        value, gradient = groups.log_density_gradient([1, 3], data)
        assert value == pytest.approx(-(4 + 1 + 9 + 4 + 4) / 8)
        assert gradient == pytest.approx([-0.5, 2])


def test_a_pandas_index_lines_groups_up():
    model = ml.Model(
        "data { int N; int J; array[N] int<lower=1, upper=J> g; vector[J] u; vector[N] y; }"
        "parameters { vector[N] b; } model { target += (u[g] + y)' * b; }"
    )
    rows = pd.DataFrame({"g": list("cabc"), "y": [10, 20, 30, 40]}, index=list("wxyz"))
    u = pd.Series({"c": 3.0, "a": 1.0, "b": 2.0}, name="u")
    coded = {"g": np.array([70, 50, 60, 70]), "y": rows.y}
    targets = [
        model.bind({"g": rows.g, "y": rows.y, "u": u}),
        model.bind([rows, u.to_frame()]),
        model.bind([rows.set_index("g"), u.rename_axis("g").to_frame()]),
        model.bind(
            {**coded, "u": pd.Series([3, 1, 2], pd.Index([70, 50, 60], name="g"))}, factors="g"
        ),
        model.bind({**coded, "u": [1, 2, 3]}, factors=["g"]),
    ]
    targets.append(model.bind([rows, {"u": u.to_frame()}]))
    targets.append(model.bind([rows, {"u": [3, 2, 1]}], factors={"g": ["c", "b", "a"]}))
    for target in targets:
        assert target.log_density_gradient(np.zeros(4))[1].tolist() == [13, 21, 32, 43]


def test_matrices_in_any_order_and_from_columns():
    model = ml.Model(
        "data { int N; int K; matrix[N, K] X; } parameters { vector[K] b; }"
        "model { target += X[1] * b; }"
    )
    x = np.arange(6.0).reshape(2, 3) + 1
    frame = pd.DataFrame(x, columns=["one", "x1", "x2"])
    targets = [model.bind({"X": each}) for each in (x, np.asfortranarray(x), frame)]
    targets.append(model.bind(frame, columns={"X": ["1", "x*"]}))
    targets.append(model.bind(frame.to_dict("list"), columns={"X": ["1", "x*"]}))
    x[:] = 0  # A target has its own copy.
    for target in targets:
        values, gradients = target.log_density_gradient(np.eye(3))
        assert values.tolist() == [1, 2, 3]
        assert (gradients == [1, 2, 3]).all()
    with pytest.raises(ml.UsageError, match="3 unconstrained"):
        targets[0].log_density([1, 2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [[1], [2, 3]]}, "'y' is no rectangular array"),
        ({"y": np.ones(6) * 1j}, "'y' is no rectangular array"),
        ({"y": np.ma.masked_equal([1, 2, 3, 4, 5, 6], 3)}, r"y\[3\]"),
        ({"y": [1, None, 3, 4, 5, 6]}, r"y\[2\]"),
        ({"y": pd.array([1, 2, 3, None, 5, 6], "Int64")}, "row 4 of column 'y' is missing"),
        ({"city": ["a", "b", None, "a", "a", "a"]}, "city"),
        ({"city": [1, 2, 1.5, 1, 1, 1]}, r"city\[3\]"),
        ({"y": [1, 2]}, "y"),
    ],
)
def test_bad_data_is_named(groups, cities, change, message):
    with pytest.raises(ml.DataError, match=message):
        groups.sample(cities | change)


def test_formulas_and_c_files(assert_mean):
    fit = ml.sample(density="x^2 * exp(-x)", bounds={"x": (0, None)}, seed=1)
    assert_mean(fit["x"].T, 3)
    Path("shifted.c").write_text(
        "#include <metrolane.h>\nstatic double m;\n"
        "static double f(const double *x, void *u) { return -(*x - m) * (*x - m) / 2; }\n"
        "metro_status metro_define_target(const metro_data *d, metro_callbacks *c,"
        "  metro_error *e) {"
        '  metro_array a; if (metro_data_get(d, "m", &a, e)) return e->status; m = *a.values;'
        "  c->dim = 1; c->log_density = f; return METRO_OK; }"
    )
    assert_mean(ml.sample("shifted.c", {"m": 7}, seed=1)["x.1"].T, 7)


def test_a_model_prints_to_pythons_stdout(capsys):
    ml.Model('transformed data { print("größe ", 3); } parameters { real x; }').bind()
    assert capsys.readouterr().out == "größe 3\n"


def test_a_model_can_be_pickled(groups, cities):
    copy = pickle.loads(pickle.dumps(groups))
    assert copy.log_density([1, 3], cities) == groups.log_density([1, 3], cities)


def test_a_pickled_model_is_never_another(mean_model):
    saved = pickle.dumps(ml.Model(mean_model[0]))
    assert pickle.loads(saved).bind(mean_model[1]).dim == 1
    mean_model[0].write_text("parameters { vector[2] x; }")
    with pytest.raises(ml.FileError, match="has changed"):
        pickle.loads(saved)


def test_options_reach_the_run(groups, cities):
    moves = [{"sampler": "metropolis", "weight": 3}, {"sampler": "hmc", "leapfrog": 2}]
    fit = groups.sample(cities, moves=moves, mixture=True, keep=["mu"], thin=2, output=Path("out"))
    assert (fit.sampler, fit.thin, list(fit.draws)) == ("mixture", 2, ["mu"])
    assert np.array_equal(ml.load("out")["mu"], fit["mu"])
    frozen = {"sampler": "metropolis", "step": 1e-9, "warmup": 0, "draws": 5}
    with pytest.warns(ml.ConvergenceWarning, match="Not converged"):
        fit = groups.sample(cities, init={"mu": [7, 8]}, precondition=np.eye(2), **frozen)
    assert np.allclose(fit["mu"], [7, 8])
    assert (fit.precondition, fit.converged) == ("given", False)


@pytest.mark.parametrize(
    ("model", "arguments", "kind", "message"),
    [
        ("missing.stan", {}, ml.ModelError, "missing.stan"),
        ("exp(-x^2)", {}, ml.UsageError, "density="),
        ("parameters { real x }", {}, ml.ModelError, "<string>:1"),
        (None, {}, ml.UsageError, "exactly one"),
        ("table.csv", {}, ml.UsageError, "the model comes first"),
        (pd.DataFrame({"y": [1, 2]}), {}, ml.UsageError, "data come second"),
        (None, {"density": abs}, ml.UsageError, "give its log"),
        (None, {"log_density": "-a*x^2", "data": {"a": 1}}, ml.UsageError, "takes no data"),
        (None, {"density": "x", "bounds": {"x": ([0, 1], 2)}}, ml.UsageError, "no arrays"),
        (None, {"log_density": "-x^2", "columns": ["y"]}, ml.UsageError, "must be a dict"),
        (None, {"log_density": "-x^2", "sed": 1}, TypeError, "did you mean 'seed'"),
        (None, {"log_density": "-x^2", "iter_sampling": 1}, TypeError, "did you mean 'draws'"),
        (None, {"log_density": "-x^2", "vectorized": True}, TypeError, "vectorized"),
        (None, {"log_density": "-x^2", "seed": -1}, ml.UsageError, "seed must be"),
        (None, {"log_density": "-x^2", "seed": 1.5}, ml.UsageError, "seed must be"),
        (None, {"log_density": "-x^2", "chains": 2.5}, ml.UsageError, "chains must be"),
        (None, {"log_density": "-x^2", "init": [1]}, ml.UsageError, "dict"),
        (None, {"log_density": "-x^2", "precondition": [1, 2]}, ml.UsageError, r"\(1, 1\)"),
    ],
)
def test_mistakes_are_explained(model, arguments, kind, message):
    with pytest.raises(kind, match=message):
        ml.sample(model, **arguments)
