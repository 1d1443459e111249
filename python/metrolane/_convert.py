"""A fit's draws for pandas and matplotlib, neither of which is required."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from metrolane._errors import UsageError

if TYPE_CHECKING:
    from metrolane._fit import Fit

_MOST_PLOTTED, _MOST_TRACED = 12, 2000


def optional_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        error.add_note(f"This needs an optional package: pip install {name.split('.')[0]}")
        raise


def to_pandas(values: NDArray[np.float64], columns: Sequence[str]) -> Any:
    pandas = optional_module("pandas")
    numbers = [range(1, size + 1) for size in values.shape[:2]]
    index = pandas.MultiIndex.from_product(numbers, names=["chain", "draw"])
    return pandas.DataFrame(values.reshape(-1, len(columns)), index, list(columns), copy=False)


def plot(fit: Fit, names: Sequence[str] | None) -> Any:
    pyplot = optional_module("matplotlib.pyplot")
    variables = fit._variables
    if names is None:
        numbers = [n for n, name in enumerate(fit.columns) if not name.endswith("__")]
        columns = [fit.columns[n] for n in numbers[:_MOST_PLOTTED]]
    else:
        groups = (
            [fit.columns[n] for n in variables[v].flat] if v in variables else [v] for v in names
        )
        columns = [column for group in groups for column in group]
    if not columns or not fit.draws_per_chain:
        raise UsageError("there are no draws to plot")
    draws = [fit[column] for column in columns]
    size = 9, 0.5 + 1.4 * len(columns)
    figure, rows = pyplot.subplots(
        len(columns), 2, figsize=size, squeeze=False, layout="constrained"
    )
    every = -(-fit.draws_per_chain // _MOST_TRACED)
    for (left, right), column, values in zip(rows, columns, draws, strict=True):
        finite = values[np.isfinite(values)]
        edges = np.histogram_bin_edges(finite, 40)
        for chain in values:
            left.hist(chain[np.isfinite(chain)], edges, histtype="step", linewidth=0.7)
        right.plot(np.arange(1, values.shape[1] + 1)[::every], values.T[::every], linewidth=0.4)
        left.set_ylabel(column, parse_math=False)
        left.set_yticks([])
    rows[0, 0].set_title("each chain's distribution")
    rows[0, 1].set_title("each chain's trace")
    rows[-1, 1].set_xlabel("draw")
    return figure
