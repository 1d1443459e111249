"""Between variables, with their shapes and bounds, and columns such as "L.2.1"."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metrolane._data import Floats, in_order
from metrolane._errors import UsageError

Bounds: TypeAlias = tuple[ArrayLike | None, ArrayLike | None] | None
Params: TypeAlias = Mapping[str, Bounds] | Sequence[str] | int

_ELEMENT = re.compile(r"(.+?)((?:\.[1-9][0-9]{0,8})+)", re.DOTALL)


def limits(name: str, bounds: Bounds) -> Sequence[Floats]:
    try:
        lower, upper = (None, None) if bounds is None else bounds
        lower, upper = -np.inf if lower is None else lower, np.inf if upper is None else upper
        return np.broadcast_arrays(np.asarray(lower, float), np.asarray(upper, float))
    except (TypeError, ValueError):
        raise UsageError(
            f"the bounds of '{name}' must be (lower, upper), with None for none, not {bounds!r}"
        ) from None


def coordinates(params: Params) -> tuple[list[str], Floats, Floats]:
    """The name, lower bound and upper bound of each."""
    if isinstance(params, numbers.Integral):
        params = {"x": (np.full(max(int(params), 0), -np.inf), None)}
    if isinstance(params, str) or not isinstance(params, Iterable):
        raise UsageError(f"params must be a dict of bounds, a list of names or a count: {params!r}")
    in_order(params, "params")
    pairs = params.items() if isinstance(params, Mapping) else ((name, None) for name in params)
    names, ranges = [], []
    for name, bounds in pairs:
        if not isinstance(name, str):
            raise UsageError(f"params needs names, as in {{'a': (0, 1), 'b': None}}, not {name!r}")
        lower, upper = limits(name, bounds)
        for index in np.ndindex(lower.shape):
            names.append(".".join([name, *(str(i + 1) for i in index)]))
            ranges.append((lower[index], upper[index]))
    if not names:
        raise UsageError("params names no parameter")
    lowers, uppers = np.array(ranges).T.copy()
    return names, lowers, uppers


def arrange(columns: Sequence[str]) -> dict[str, NDArray[np.intp]]:
    """Each variable's column numbers, in its shape. "L.2.1" is the element [1, 0] of L."""
    elements: dict[str, dict[tuple[int, ...], int]] = {}
    for number, column in enumerate(columns):
        match = _ELEMENT.fullmatch(column)
        index = tuple(int(i) - 1 for i in match[2][1:].split(".")) if match else ()
        elements.setdefault(match[1] if match else column, {})[index] = number
    variables = {}
    for name, places in elements.items():
        shape = [max(axis) + 1 for axis in zip(*places, strict=False)]
        if len(set(map(len, places))) == 1 and math.prod(shape) == len(places):
            variables[name] = np.array([places[i] for i in sorted(places)]).reshape(shape)
        else:  # A function's parameters may merely look like elements.
            variables.update({columns[number]: np.array(number) for number in places.values()})
    return variables
