"""Missing values, levels and the order of rows, from each kind of container."""

import pickle
from collections import deque

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

import metrolane as ml

VECTOR = "data { int N; vector[N] y; } parameters { vector[N] b; } model { target += y' * b; }"
MATRIX = "data { matrix[2, 2] y; } parameters { real b; } model { target += b * y[1, 2]; }"
PAIRS = (
    "data { int N; vector[N] x; vector[N] y; } parameters { vector[N] b; }"
    "model { target += (x + y)' * b; }"
)
ORDINAL = (
    "data { int N; int K; array[N] int<lower=1, upper=K> y; } parameters { vector[N] b; }"
    "model { target += to_vector(y)' * b; }"
)
WORDS, LEVELS = ["medium", "high", "low"], ["low", "medium", "high"]
MASKED = np.ma.masked_equal([1, 2], 2)


def gradient(source, data, **options):
    target = ml.Model(source).bind(data, **options)
    return target.log_density_gradient(np.zeros(target.dim))[1].tolist()


COLUMNS = {
    "Series": pd.Series([1, np.nan]),
    "Index": pd.Index([1, np.nan]),
    "nullable integers": pd.Series([1, None], dtype="Int64"),
    "nullable truths": pd.array([True, None], dtype="boolean"),
    "pandas on Arrow": pd.Series([1, None], dtype="float64[pyarrow]"),
    "polars null": pl.Series([1, None]),
    "polars NaN": pl.Series([1.0, np.nan]),
    "polars truths": pl.Series([True, None]),
    "Arrow": pa.array([1, None]),
    "Arrow in chunks": pa.chunked_array([[1.0], [None]]),
    "Arrow's dictionary": pa.array([1, None]).dictionary_encode(),
    "xarray": xr.DataArray([1, np.nan]),
    "masked": MASKED,
    "masked text": np.ma.array(["1", "2"], mask=[0, 1]),
    "list of masked elements": list(MASKED),
    "None": [1, None],
    "NA": (1, pd.NA),
    "objects": np.array([1, None]),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_missing_value_is_refused_if_it_is_used(metrolane, kind):
    with pytest.raises(ml.DataError, match=r"(y\[2\]|row 2 of column 'y') is missing"):
        gradient(VECTOR, {"y": COLUMNS[kind]})
    assert gradient(VECTOR, {"y": [3, 4], "other": COLUMNS[kind]}) == [3, 4]


@pytest.mark.parametrize(
    "rows",
    [
        [MASKED, np.ones(2)],
        deque([MASKED, np.ones(2)]),
        (pd.Series([1, np.nan]), [1, 1]),
        [pl.Series([1, None]), pl.Series([1, 1])],
        [[1, None], [1, 1]],
        np.ma.masked_equal([[1, 2], [1, 1]], 2),
        pd.DataFrame([[1, None], [1, 1]]),
        pl.DataFrame({"a": [1, 1], "b": [None, 1]}),
        pa.table({"a": [1, 1], "b": [None, 1]}),
    ],
)
def test_a_missing_value_in_a_matrix_is_refused(metrolane, rows):
    with pytest.raises(ml.DataError, match=r"(y\[1,2\]|row 1 of column 'y\[2\]') is missing"):
        gradient(MATRIX, {"y": rows})


def test_tables_of_every_library(metrolane):
    other = {"lists": [[1], [2, 3]], "records": [{"a": 1, "b": 2}] * 2, "text": ["a", None]}
    for make in pd.DataFrame, pl.DataFrame, pa.table:
        assert gradient(VECTOR, make({"y": [3, 4], **other})) == [3, 4]
        with pytest.raises(ml.DataError, match="row 2 of column 'y' is missing"):
            gradient(VECTOR, make({"y": [3, None]}))
    with pytest.raises(ml.DataError, match="row 2 of column 'y' is missing"):
        gradient(VECTOR, np.ma.array([(3,), (4,)], [("y", int)], mask=[(0,), (1,)]))


def test_nan_in_a_plain_array_is_a_number(metrolane):
    source = VECTOR.replace("y' * b", "is_nan(y[2]) * sum(b)")
    for y in np.array([1, np.nan]), [1, np.nan], [np.array(1), np.nan]:
        assert gradient(source, {"y": y}) == [1, 1]


@pytest.mark.parametrize(
    "y",
    [
        pd.Categorical(WORDS, LEVELS, ordered=True),
        pd.Series(pd.Categorical(WORDS, LEVELS, ordered=True)),
        pd.cut([5, 9, 1], [0, 3, 6, 10]),
        pd.Categorical([20, 100, 3]),
        pl.Series(WORDS, dtype=pl.Enum(LEVELS)),
        pa.chunked_array([pa.DictionaryArray.from_arrays([1, 2, 0], LEVELS, ordered=True)]),
        pd.to_datetime(["2020-02-01", "2020-11-01", "2020-01-01"]),
    ],
)
def test_levels_that_come_in_an_order(metrolane, y):
    assert gradient(ORDINAL, {"y": y}) == [2, 3, 1]


@pytest.mark.parametrize(
    "y",
    [
        WORDS,
        pd.Series(WORDS, dtype="category"),
        pd.Categorical(WORDS, WORDS),
        pd.Categorical(WORDS, LEVELS),
        pd.Series(pd.Categorical(WORDS[::-1], WORDS[::-1])).iloc[::-1],
        pa.DictionaryArray.from_arrays([1, 2, 0], LEVELS),
        pl.Series(WORDS, dtype=pl.Categorical),
        pa.array(WORDS).dictionary_encode(),
    ],
)
def test_levels_that_nobody_has_ordered(metrolane, y):
    with pytest.raises(ml.DataError, match=r"have no order.*ordered=True"):
        gradient(ORDINAL, {"y": y})
    assert gradient(ORDINAL, {"y": y}, factors={"y": LEVELS}) == [2, 3, 1]


def test_an_unordered_categorical_keeps_its_coding_where_any_order_will_do(metrolane):
    source = ORDINAL.replace("[N] b", "[K] b").replace("to_vector(y)' * b", "b[y]")
    y = pd.Categorical(["high", "high", "low"], LEVELS)
    assert gradient(source, {"y": y}) == [1, 0, 2]


def test_two_orders_of_the_same_levels_are_refused(metrolane):
    source = ORDINAL.replace("y; }", "y; array[N] int<upper=K> z; }", 1)
    y, z = (pd.Categorical(WORDS, levels, ordered=True) for levels in (LEVELS, WORDS))
    with pytest.raises(ml.DataError, match="have two orders"):
        gradient(source, {"y": y, "z": z})
    assert gradient(source, {"z": WORDS, "y": y}) == [2, 3, 1]


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3),
        pd.Index(["a", "b", "c"]),
        pd.Index([7, 8, 9], name="id"),
        pd.date_range("2020", periods=3),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["id", "time"]),
    ],
)
def test_indexes_in_different_orders_are_not_paired(metrolane, index):
    x, y = pd.Series([1, 2, 4], index, name="x"), pd.Series([10, 20, 40], index, name="y")

    def forms(y):
        yield {"x": x, "y": y}
        yield {"x": x.to_frame(), "y": y}
        yield [x.to_frame(), y.to_frame()]
        yield [x.to_frame(), {"y": y}]
        yield [x.reset_index(), y.reset_index()]

    for data in forms(y):
        assert gradient(PAIRS, data) == [11, 22, 44]
    for data in forms(y.iloc[[0, 2, 1]]):
        with pytest.raises(ml.DataError, match=r"paired row by row.* differ in row 2"):
            gradient(PAIRS, data)
    assert gradient(PAIRS, {"x": x, "y": y, "unused": y.iloc[::-1]}) == [11, 22, 44]


def test_a_moment_is_the_same_in_every_time_zone(metrolane):
    x = pd.Series([1, 2], pd.date_range("2020", periods=2, tz="UTC"))
    y = 10 * x.tz_convert("Asia/Tokyo")
    assert gradient(PAIRS, {"x": x, "y": y}) == [11, 22]
    with pytest.raises(ml.DataError, match="paired row by row"):
        gradient(PAIRS, {"x": x, "y": y.iloc[::-1]})


def test_an_index_that_may_number_the_groups_needs_their_heading(metrolane):
    source = VECTOR.replace("y; }", "y; array[2] int<lower=1, upper=N> g; }", 1)
    y = pd.Series([30, 10, 20], [3, 1, 2])
    with pytest.raises(ml.DataError, match="the index may number the groups"):
        gradient(source, {"y": y, "g": [1, 3]})
    assert gradient(source, {"y": y.rename_axis("g"), "g": [1, 3]}) == [10, 20, 30]


def test_the_parts_of_a_matrix_have_one_index(metrolane):
    a = pd.Series([1, 2])
    assert gradient(MATRIX, {"y": [a, a]}) == [2]
    with pytest.raises(ml.DataError, match="indexes differ"):
        gradient(MATRIX, {"y": [a, a.iloc[::-1]]})
    with pytest.raises(ml.DataError, match="indexes differ"):
        gradient(MATRIX, {"p": a, "q": a.iloc[::-1]}, columns={"y": ["p", "q"]})


def test_the_margins_of_a_pivot_table_are_refused(metrolane):
    rows = pd.DataFrame({"town": list("abcd"), "y": [7, 13, 9, 8]})
    with pytest.raises(ml.DataError, match="row 5 may sum up"):
        gradient(VECTOR, rows.pivot_table("y", "town", margins=True))


def test_a_rising_column_ends_in_a_total_only_if_the_row_is_named(metrolane):
    y = [10, 20, 30, 40, 100]
    assert gradient(VECTOR, pd.DataFrame({"y": y})) == y
    named = pd.DataFrame({"y": y}, [0, 1, 2, 3, "both"])
    with pytest.raises(ml.DataError, match="every_row=True"):
        gradient(VECTOR, named)
    assert gradient(VECTOR, named, every_row=True) == y
    source = VECTOR.replace("target += y' * b", "b ~ normal(y, 1)")
    assert ml.sample(source, named, every_row=True, seed=1)["b"].shape[-1] == 5


def test_a_fit_has_the_notes_and_only_the_labels_that_were_asked_for(metrolane):
    source = VECTOR.replace("target += y' * b", "b ~ normal(y, 1)")
    rows = pd.DataFrame({"y": [1, 5], "name": ["SECRET-1", "SECRET-2"]}, ["SECRET-a", "SECRET-b"])
    for data in rows, {"y": rows.y}:
        fit = ml.sample(source, data, seed=1)
        assert fit.levels("b") is None
        saved = pickle.dumps(fit)
        assert b"SECRET" not in saved
        assert fit.notes.startswith("inferred N = 2 (size of y)")
        assert pickle.loads(saved).notes == fit.notes
        assert repr(fit).count("inferred") == 1
    for data in rows, dict(rows), rows.to_dict("list"), rows.set_index("name"):
        assert ml.sample(source, data, labels="name", seed=1).levels("b") == list(rows.name)


def test_starting_values_may_be_a_series(metrolane):
    source = "parameters { vector[2] b; } model { b ~ std_normal(); }"
    assert ml.sample(source, init={"b": pd.Series([1.0, 2.0])}, seed=1).converged
