"""Hands dicts, arrays, tables and files to the library, which checks them against the model."""

from __future__ import annotations

import fnmatch
import os
from collections.abc import Iterable, Mapping, Sequence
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

DATA_FILES = (".npy", ".json", ".csv", ".tsv")


def _is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value.
        return True


def _numbers(values: Any) -> NDArray[Any] | None:
    """With NaN for what is missing, and no copy of a plain array. None if they are not numbers."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O" and not any(isinstance(v, str | bytes) for v in array.flat):
            flat = [np.nan if _is_missing(v) else float(v) for v in array.flat]
            array = np.array(flat).reshape(array.shape)
    except (TypeError, ValueError):
        return None
    if array.dtype.kind not in "biuf":
        return None
    if np.any(mask := getattr(values, "_mask", False)):
        return np.where(mask, np.nan, array)
    return array.astype(float) if array.dtype.char in "eg" else array


def _label(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _column(name: Any, values: Any) -> tuple[str, NDArray[Any], str, list[str] | None, bool]:
    labels, is_categorical = None, _is_categorical(values)
    if is_categorical:
        coded = getattr(values, "array", values)
        array, labels = np.asarray(coded.codes), coded.categories
    elif (numbers := _numbers(values)) is not None:
        array = numbers
    else:
        codes: dict[str, int] = {}
        texts = (None if _is_missing(v) else _label(v) for v in np.asarray(values).tolist())
        array = np.array([-1 if t is None else codes.setdefault(t, len(codes)) for t in texts], int)
        labels = codes
    labels = None if labels is None else [_label(each) for each in labels]
    return str(name), array, array.dtype.str, labels, is_categorical


def _is_column(values: Any) -> bool:
    try:
        return np.ndim(values) == 1
    except ValueError:
        return False


def _is_text_column(values: Any) -> bool:
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    return kind in "OSTU" and _is_column(values) and any(isinstance(v, str | bytes) for v in values)


def _is_categorical(values: Any) -> bool:
    return hasattr(getattr(values, "array", values), "categories")


def _is_table(source: Any) -> bool:
    return hasattr(source, "columns") or bool(getattr(getattr(source, "dtype", None), "names", 0))


def _pairs(source: Data) -> Pairs:
    """The variables of a mapping, or the columns of a table with any named index."""
    if not hasattr(source, "items"):
        names = source.columns if hasattr(source, "columns") else source.dtype.names
        return [(name, source[name]) for name in names]
    pairs = [(str(name), values) for name, values in source.items()]
    for name in getattr(getattr(source, "index", None), "names", ()):
        if name is not None and name not in source:
            pairs.append((str(name), source.index.get_level_values(name)))
    return pairs


def _key(values: Any, others: Pairs) -> Pairs:
    """A pandas index as a column, if it names the groups of another, to be lined up with that."""
    index = getattr(values, "index", None)
    if index is None or not getattr(index, "is_unique", False) or index.nlevels > 1:
        return []
    is_text = index.dtype.kind == "O"
    for name, other in others if is_text or index.name is not None else ():
        if other is values or index.equals(getattr(other, "index", None)):
            continue
        if name == index.name or (is_text and _is_text_column(other) and index.isin(other).any()):
            return [(name, index)]
    return []


def _add_table(data: _core.Handle, name: str, pairs: Pairs) -> None:
    _core.data_add_table(data, name, [_column(*pair) for pair in pairs])


def _add_variable(data: _core.Handle, name: str, values: Any, key: Pairs) -> None:
    is_file = isinstance(values, str) and values.lower().endswith(DATA_FILES)
    if is_file or isinstance(values, os.PathLike):
        _core.data_read(data, name, os.fsencode(values))
    elif key and np.ndim(values) > 1:
        raise DataError(
            f"the rows of '{name}' are labelled by {key[0][0]}: to line them up, give the DataFrame"
            f" in a list of data, with columns={{'{name}': [...]}}; or else give .to_numpy()"
        )
    elif not key and not _is_categorical(values) and (array := _numbers(values)) is not None:
        _core.data_set(data, name, array, array.dtype.str)
    elif key or _is_categorical(values) or _is_text_column(values):
        _add_table(data, f"data[{name!r}]", [*key, (name, values)])
    else:
        what = f"'{name}' is no rectangular array of real numbers, but a {type(values).__name__}"
        _core.data_set_unusable(data, name, what)


def _add_mapping(data: _core.Handle, pairs: Pairs, everything: Pairs, patterns: list[str]) -> None:
    """The library takes factors, the parts of a matrix and groups to line up only from tables."""
    tables: dict[int, Pairs] = {}
    keys = [_key(values, everything) for _, values in pairs]
    patterns = ["*"] if any(keys) else patterns
    for (name, values), key in zip(pairs, keys, strict=True):
        is_named = any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)
        if is_named and not key and _is_column(values):
            tables.setdefault(len(values), []).append((name, values))
        else:
            _add_variable(data, name, values, key)
    for table in tables.values():
        _add_table(data, "the dict", table)


def in_order(names: Any, what: str) -> Any:
    if isinstance(names, set | frozenset) and len(names) > 1:
        raise UsageError(f"the order of {what} matters, and a set has none; give a list")
    return names


def _names(names: Iterable[Any]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def convert(
    given: Data,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    factors: Factors = (),
) -> _core.Handle:
    if not isinstance(columns, Mapping | None):
        raise UsageError(f"columns must be a dict, such as {{'X': ['1', 'age']}}, not {columns!r}")
    data = _core.data_new()
    sources = given if isinstance(given, list | tuple) else [] if given is None else [given]
    contents = [_pairs(s) if isinstance(s, Mapping) or _is_table(s) else [] for s in sources]
    everything = [pair for pairs in contents for pair in pairs]
    patterns = [name for names in (factors, *(columns or {}).values()) for name in _names(names)]
    for source, pairs in zip(sources, contents, strict=True):
        if isinstance(source, str | os.PathLike):
            _core.data_read(data, None, os.fsencode(source))
        elif isinstance(source, Mapping):
            _add_mapping(data, pairs, everything, patterns)
        elif _is_table(source):
            key = [pair for pair in _key(source, everything) if pair[0] not in dict(pairs)]
            _add_table(data, "the table", key + pairs)
        else:
            raise DataError(
                "data must be a dict, a DataFrame, a path or a list of those, not"
                f" {type(source).__name__}; name an array as in {{'y': y}}"
            )
    for variable, names in (columns or {}).items():
        _core.data_use_columns(data, variable, _names(in_order(names, "columns")))
    for name in _names(factors):
        levels = _names(in_order(factors[name], "levels")) if isinstance(factors, Mapping) else []
        _core.data_use_levels(data, name, levels)
    return data
