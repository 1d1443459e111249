"""Hands dicts, arrays, tables and files to the library, which checks them against the model."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from metrolane import _core
from metrolane._errors import DataError

Path: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float64]
Data: TypeAlias = Any  # A mapping, a DataFrame, a structured array, a path, or a list of those.

_ARRAY_FILES = (".npy", ".json", ".csv", ".tsv")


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
    labels, coded = None, getattr(values, "array", values)
    is_categorical = hasattr(coded, "categories")
    if is_categorical:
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


def _is_text_column(values: Any) -> bool:
    try:
        return np.ndim(values) == 1 and any(isinstance(v, str | bytes) for v in values)
    except ValueError:
        return False


def _add_variable(data: _core.Handle, name: str, values: Any) -> None:
    is_file = isinstance(values, str) and values.lower().endswith(_ARRAY_FILES)
    is_categorical = hasattr(getattr(values, "array", values), "categories")
    if is_file or isinstance(values, os.PathLike):
        _core.data_read(data, name, os.fsencode(values))
    elif not is_categorical and (array := _numbers(values)) is not None:
        _core.data_set(data, name, array, array.dtype.str)
    elif is_categorical or _is_text_column(values):
        _core.data_add_table(data, f"data[{name!r}]", [_column(name, values)])
    else:
        what = f"'{name}' is no rectangular array of real numbers, but a {type(values).__name__}"
        _core.data_set_unusable(data, name, what)


def _add(data: _core.Handle, source: Data) -> None:
    fields = getattr(getattr(source, "dtype", None), "names", None)
    if isinstance(source, str | os.PathLike):
        _core.data_read(data, None, os.fsencode(source))
    elif isinstance(source, Mapping):
        for name, values in source.items():
            _add_variable(data, str(name), values)
    elif fields or hasattr(source, "columns"):
        pairs = source.items() if hasattr(source, "items") else None
        pairs = pairs or ((name, source[name]) for name in fields or source.columns)
        _core.data_add_table(data, "the table", [_column(*pair) for pair in pairs])
    elif isinstance(source, list | tuple):
        for each in source:
            _add(data, each)
    else:
        raise DataError(
            "data must be a dict, a DataFrame, a path or a list of those, not"
            f" {type(source).__name__}; name an array as in {{'y': y}}"
        )


def _names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def convert(
    source: Data,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    factors: str | Sequence[str] = (),
) -> _core.Handle:
    data = _core.data_new()
    if source is not None:
        _add(data, source)
    for variable, names in (columns or {}).items():
        _core.data_use_columns(data, variable, _names(names))
    for name in _names(factors):
        _core.data_use_as_factor(data, name)
    return data
