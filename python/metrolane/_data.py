"""Hands dicts, arrays, tables and files to the library, which checks them against the model."""

from __future__ import annotations

import fnmatch
import itertools
import os
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from metrolane import _core
from metrolane._errors import DataError, UsageError

Path: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float64]
Data: TypeAlias = Any  # A mapping, a DataFrame, a structured array, a path, or a list of those.
Factors: TypeAlias = str | Sequence[str] | Mapping[str, Sequence[Any]]
Pairs: TypeAlias = list[tuple[str, Any]]
Column: TypeAlias = tuple[str, NDArray[Any], str, list[str] | None, bool, bool]

DATA_FILES = (".npy", ".json", ".csv", ".tsv")
MOST_DIMENSIONS = 32
TABLE_LIBRARIES = ("pandas", "polars", "pyarrow", "xarray")  # To these, NaN is a missing value.


def _is_missing(value: Any) -> bool:
    try:
        return value is None or value is np.ma.masked or bool(value != value)
    except TypeError:  # pandas.NA has no truth value.
        return True
    except ValueError:  # Nor has an array.
        return False


def _is_tabular(values: Any) -> bool:
    return any(kind.__module__.startswith(TABLE_LIBRARIES) for kind in type(values).__mro__)


def _is_plain(values: Sequence[Any]) -> bool:
    """Whether it is lists of numbers or of plain arrays, to any depth, and nothing else."""
    rows = [values]
    for _ in range(MOST_DIMENSIONS):
        kinds = set(map(type, itertools.chain.from_iterable(rows)))
        if kinds == {np.ndarray}:
            return all(each.dtype.kind != "O" for each in itertools.chain.from_iterable(rows))
        if not kinds or not kinds <= {list, tuple}:
            return all(issubclass(kind, int | float | np.number) for kind in kinds)
        rows = list(itertools.chain.from_iterable(rows))
    return True


def _array(values: Any) -> NDArray[Any]:
    """With None or NaN for what is missing, and no copy of a plain array."""
    if hasattr(getattr(values, "type", None), "index_type"):  # Arrow's dictionaries.
        values = values.to_pylist()
    if isinstance(values, deque):
        values = list(values)
    if getattr(getattr(values, "dtype", None), "tz", None):  # One moment in any time zone.
        values = values.to_numpy("datetime64[ns]")
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.where(values.mask, np.array(None), values.data.astype(object))
    if isinstance(values, list | tuple) and not _is_plain(values):
        return np.array([_element(each) for each in values], object)
    return np.asarray(values)


def _element(value: Any) -> Any:
    """A member of a list, with None for what is missing."""
    if isinstance(value, str | bytes | int | float):
        return value
    if not isinstance(value, list | tuple) and not hasattr(value, "__array__"):
        return None if _is_missing(value) else value
    array = _array(value)
    if _is_tabular(value) or array.dtype.kind == "O":
        cells = (None if _is_gap(each, _is_tabular(value)) else each for each in array.flat)
        array = np.fromiter(cells, object, array.size).reshape(array.shape)
    return array.tolist()


def _is_gap(value: Any, is_tabular: bool) -> bool:
    """In a list or a NumPy array NaN is a number, as it is in JSON."""
    return _is_missing(value) and (is_tabular or not isinstance(value, float | np.floating))


def _numbers(array: NDArray[Any]) -> NDArray[Any] | None:
    """With NaN for what is missing. None if they are not numbers."""
    if array.dtype.kind == "O" and not any(isinstance(v, str | bytes) for v in array.flat):
        try:
            flat = [np.nan if _is_missing(v) else float(v) for v in array.flat]
        except (TypeError, ValueError):
            return None
        array = np.array(flat).reshape(array.shape)
    if array.dtype.kind not in "biuf":
        return None
    return array.astype(float) if array.dtype.char in "eg" else array


def _label(value: Any) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _categories(values: Any) -> tuple[Any, Any, bool] | None:
    """The codes and levels of what has levels, and whether it is marked as ordered."""
    coded = getattr(values, "array", values)
    if hasattr(coded, "categories"):
        return coded.codes, coded.categories, coded.ordered
    if type(getattr(values, "dtype", None)).__name__ == "Enum":
        return values.to_physical(), values.dtype.categories, True
    if getattr(getattr(values, "type", None), "ordered", False):
        whole = values.combine_chunks() if hasattr(values, "chunks") else values
        return whole.indices, whole.dictionary.to_pylist(), True
    return None


def _column(name: Any, values: Any) -> Column:
    """The name, the values and their type, any labels, whether they are levels, and in no order."""
    if found := _categories(values):
        codes, levels, is_ordered = found
        array = np.asarray(codes)
        return str(name), array, array.dtype.str, list(map(_label, levels)), True, not is_ordered
    if getattr(values, "inferred_type", "") == "string" and values.is_unique and not values.hasnans:
        array = np.arange(len(values))  # An index of ids, in which there is nothing to look up.
        return str(name), array, array.dtype.str, np.asarray(values).tolist(), False, False
    array = _array(values)
    if array.ndim == 1 and (numbers := _numbers(array)) is not None:
        return str(name), numbers, numbers.dtype.str, None, False, False
    if array.ndim == 1 and array.dtype.kind == "M":
        times, array = np.unique(array, return_inverse=True)
        labels = ["" if t == "NaT" else t for t in np.datetime_as_string(times, "auto").tolist()]
        return str(name), array, array.dtype.str, labels, True, False
    known: dict[str, int] = {}
    texts = (None if _is_missing(v) else _label(v) for v in array.tolist())
    array = np.array([-1 if t is None else known.setdefault(t, len(known)) for t in texts], int)
    return str(name), array, array.dtype.str, list(known), False, False


def _is_table(source: Any) -> bool:
    names = getattr(getattr(source, "dtype", None), "names", None)
    return hasattr(source, "columns") or hasattr(source, "column_names") or bool(names)


def _pairs(source: Data) -> Pairs:
    """The variables of a mapping, or the columns of a table."""
    if hasattr(source, "items"):
        return [(str(name), values) for name, values in source.items()]
    names = getattr(source, "column_names", None) or getattr(source, "columns", None)
    return [(name, source[name]) for name in (source.dtype.names if names is None else names)]


def _index(values: Any) -> Any:
    index = getattr(values, "index", None)
    return index if hasattr(index, "get_level_values") else None


class _Converter:
    """Tables take their pandas indexes along, by which rows are lined up or refused."""

    def __init__(self, is_alone: bool) -> None:
        self.data = _core.data_new()
        self._is_alone = is_alone
        self._indexes: list[tuple[Any, list[Column]]] = []

    def _index_columns(self, index: Any, taken: list[str]) -> list[Column]:
        if index is None:
            return []
        columns = next((c for known, c in self._indexes if known.identical(index)), None)
        if columns is None:
            named = [(n, i) for i, n in enumerate(index.names) if n is not None]
            columns = [_column(name, index.get_level_values(i)) for name, i in named]
            if len(named) < index.nlevels and (index.dtype.kind == "O" or not self._is_alone):
                columns.append(_column("", index.to_flat_index()))
            self._indexes.append((index, columns))
        return [column for column in columns if column[0] not in taken]

    def add_table(self, title: str, pairs: Pairs, index: Any) -> None:
        rows = self._index_columns(index, [name for name, _ in pairs])
        _core.data_add_table(self.data, title, rows + [_column(*pair) for pair in pairs])

    def _add_indexed(self, name: str, pairs: Pairs, index: Any) -> None:
        rows = self._index_columns(index, [heading for heading, _ in pairs])
        _core.data_add_table(self.data, name, rows + [_column(*p) for p in pairs], len(rows))

    def _add_variable(self, name: str, values: Any, is_factor: bool) -> None:
        is_file = isinstance(values, str) and values.lower().endswith(DATA_FILES)
        if is_file or isinstance(values, os.PathLike):
            return _core.data_read(self.data, name, os.fsencode(values))
        if hasattr(values, "coords") and values.ndim in (1, 2):
            values = values.to_pandas()
        if _index(values) is not None and values.ndim == 2 and values.size:
            pairs = _pairs(values)
            if not values.columns.is_unique or type(values.columns).__name__ == "RangeIndex":
                pairs = [(f"{name}[{n}]", each) for n, (_, each) in enumerate(pairs, 1)]
            return self._add_indexed(name, pairs, values.index)
        if _is_column(values) and (is_factor or _is_tabular(values) or _has_text(values)):
            return self._add_indexed(name, [(name, values)], _index(values))
        return _set_array(self.data, name, values)

    def add_mapping(
        self, pairs: Pairs, patterns: list[str], factors: list[str], labels: list[str]
    ) -> None:
        """The library takes the parts of a matrix, and labels with their rows, from one table."""
        lengths = {len(values) for name, values in pairs if name in labels and _is_column(values)}
        tables: dict[int, Pairs] = {}
        for name, values in pairs:
            is_part = any(fnmatch.fnmatchcase(name, each) for each in patterns)
            if (is_part or lengths) and _is_column(values) and (is_part or len(values) in lengths):
                tables.setdefault(len(values), []).append((name, values))
            else:
                self._add_variable(name, values, name in factors)
        for table in tables.values():
            if fault := _unequal_indexes(table):
                raise DataError(fault)
            indexes = (_index(values) for _, values in table)
            self.add_table("the dict", table, next((i for i in indexes if i is not None), None))


def _is_column(values: Any) -> bool:
    if isinstance(values, list | tuple):
        return not values or isinstance(values[0], str | bytes) or np.ndim(_element(values[0])) == 0
    return getattr(values, "ndim", None) == 1 or (
        _is_tabular(values)
        and hasattr(values, "__len__")
        and not _is_table(values)
        and not hasattr(values, "ndim")
    )


def _has_text(values: Any) -> bool:
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    present = (each for each in (values if kind in "OSTU" else ()) if not _is_missing(each))
    return isinstance(next(present, None), str | bytes)


def _unequal_indexes(pairs: Pairs) -> str:
    indexed = [(name, index) for name, values in pairs if (index := _index(values)) is not None]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            return (
                f"'{indexed[0][0]}' and '{name}' are paired row by row, but their indexes differ;"
                " join them in one DataFrame"
            )
    return ""


def _set_array(data: _core.Handle, name: str, values: Any) -> None:
    """Sets numbers by position. What is wrong with them counts only if the model uses them."""
    try:
        array = _array(values)
        numbers = _numbers(array)
    except (TypeError, ValueError, RecursionError):
        numbers = None
    if numbers is None:
        what = f"'{name}' is no rectangular array of real numbers, but a {type(values).__name__}"
        return _core.data_set_unusable(data, name, what)
    fault = ""
    if array.dtype.kind == "O" and isinstance(values, list | tuple):
        fault = _unequal_indexes([(f"{name}[{n}]", v) for n, v in enumerate(values, 1)])
    if (is_tabular := _is_tabular(values)) or array.dtype.kind == "O":
        gaps = (at for at in np.argwhere(np.isnan(numbers)) if _is_gap(array[*at], is_tabular))
        if (at := next(gaps, None)) is not None:
            fault = f"{name}{(at + 1).tolist() or ''} is missing".replace(", ", ",")
    if fault:
        return _core.data_set_unusable(data, name, fault)
    return _core.data_set(data, name, numbers, numbers.dtype.str)


def convert_arrays(arrays: Mapping[str, Any]) -> _core.Handle:
    """For the values of parameters, which go by position."""
    data = _core.data_new()
    for name, values in arrays.items():
        _set_array(data, str(name), values)
    return data


def in_order(names: Any, what: str) -> Any:
    if isinstance(names, set | frozenset) and len(names) > 1:
        raise UsageError(f"the order of {what} matters, and a set has none; give a list")
    return names


def _names(names: Any) -> list[str]:
    if names is ...:
        return ["..."]
    return [names] if isinstance(names, str) else ["..." if n is ... else str(n) for n in names]


def convert(
    given: Data,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    factors: Factors = (),
    labels: str | Sequence[str] = (),
    every_row: bool = False,
) -> _core.Handle:
    if not isinstance(columns, Mapping | None):
        raise UsageError(f"columns must be a dict, such as {{'X': ['1', 'age']}}, not {columns!r}")
    sources = given if isinstance(given, list | tuple) else [] if given is None else [given]
    converter = _Converter(is_alone=len(sources) == 1 and not isinstance(sources[0], Mapping))
    data = converter.data
    patterns = [name for names in (columns or {}).values() for name in _names(names)]
    for variable, names in (columns or {}).items():
        _core.data_use_columns(data, variable, _names(in_order(names, "columns")))
    for name in _names(factors):
        levels = _names(in_order(factors[name], "levels")) if isinstance(factors, Mapping) else []
        _core.data_use_levels(data, name, levels)
    for name in _names(labels):
        _core.data_use_as_labels(data, name)
    if every_row:
        _core.data_use_every_row(data)
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            _core.data_read(data, None, os.fsencode(source))
        elif isinstance(source, Mapping):
            converter.add_mapping(_pairs(source), patterns, _names(factors), _names(labels))
        elif _is_table(source):
            title = f"table {number}" if sum(map(_is_table, sources)) > 1 else "the table"
            converter.add_table(title, _pairs(source), _index(source))
        else:
            raise DataError(
                "data must be a dict, a DataFrame, a path or a list of those, not"
                f" {type(source).__name__}; name an array as in {{'y': y}}"
            )
    return data
