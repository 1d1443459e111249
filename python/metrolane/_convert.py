"""A fit's draws for ArviZ, pandas and matplotlib, none of which is required."""

from __future__ import annotations

import importlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metrolane._errors import UsageError

if TYPE_CHECKING:
    from metrolane._fit import Fit

_ARVIZ_NAMES = {"lp__": "lp", "accept_stat__": "acceptance_rate", "divergent__": "diverging"}
_MOST_PLOTTED, _MOST_TRACED = 12, 2000


def optional_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        error.add_note(f"This needs an optional package: pip install {name.split('.')[0]}")
        raise


def _axes(fit: Fit, name: str, shape: Sequence[int], coords: dict[str, Any]) -> list[str]:
    """Names a variable's axes, and labels them in `coords`: by level, or from 1."""
    names: list[str] = []
    for axis, size in enumerate(shape):
        source, labels = fit._labels(name, axis) or ("", [])
        if len(labels) != size or source in names or source in fit.draws:
            source = f"{name}_dim_{axis}"
        coords[source] = labels if len(labels) == size else np.arange(1, size + 1)
        names.append(source)
    return names


def to_arviz(
    fit: Fit,
    log_likelihood: NDArray[np.float64] | None,
    predictive: Mapping[str, str],
    observed: Mapping[str, ArrayLike],
    dims: Mapping[str, Sequence[str]],
    coords: Mapping[str, Any],
) -> Any:
    arviz = optional_module("arviz")
    posterior = dict(fit.draws)
    stats = {_ARVIZ_NAMES.get(name, name): values for name, values in fit.stats.items()}
    if "diverging" in stats:
        stats["diverging"] = stats["diverging"].astype(bool)
    groups: dict[str, dict[str, Any]] = {
        "posterior": posterior,
        "sample_stats": stats,
        "log_likelihood": {} if log_likelihood is None else {"log_lik": log_likelihood},
        "posterior_predictive": {name: fit[source] for name, source in predictive.items()},
        "observed_data": {name: np.asarray(values) for name, values in observed.items()},
    }
    for source in "log_lik", *predictive.values():
        posterior.pop(source, None)
    shapes = {name: np.shape(values) for name, values in observed.items()}
    for group in "posterior", "log_likelihood", "posterior_predictive":
        shapes |= {name: values.shape[2:] for name, values in groups[group].items()}
    own_coords: dict[str, Any] = {}
    own_dims = {n: _axes(fit, n, shape, own_coords) for n, shape in shapes.items() if n not in dims}
    labels = {"dims": {**own_dims, **dims}, "coords": {**own_coords, **coords}}
    groups = {name: group for name, group in groups.items() if group}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, **labels)
    return arviz.from_dict(groups, **labels)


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
