"""A fit in ArviZ's form."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metrolane import _core
from metrolane._convert import optional_module
from metrolane._likelihood import Observed, derive

if TYPE_CHECKING:
    from metrolane._fit import Fit

_ARVIZ_NAMES = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "divergent__": "diverging",
    "energy__": "energy",
}
_LARGEST_EXACT = 2.0**53

_Arrays = dict[str, NDArray[Any]]
_Dims = Mapping[str, Sequence[str]]


def _typed_draws(fit: Fit) -> _Arrays:
    """Integers stay reals if a draw's generated quantities failed, and left NaN."""
    is_integer = np.frombuffer(fit._run.use(_core.run_integer_columns), bool)
    draws: _Arrays = dict(fit.draws)
    for name, values in fit.draws.items():
        if is_integer[fit._variables[name]].all() and (abs(values) <= _LARGEST_EXACT).all():
            draws[name] = values.astype(np.int64)
    return draws


def _log_likelihoods(fit: Fit, derives: bool, checked: _Arrays) -> dict[str, Observed]:
    """ArviZ pairs them with predictive checks by name, so a lone one takes its check's name."""
    found = {}
    if "log_lik" in fit:
        values = fit.draws["log_lik"]
        flat = values.reshape(*values.shape[:2], math.prod(values.shape[2:]))
        found = {"log_lik": Observed(flat, values.shape[2:], np.arange(flat.shape[2]))}
    elif derives:
        found = derive(fit)
    if len(found) != 1 or found.keys() & checked.keys():
        return found
    [only] = found.values()
    alike = [name for name, values in checked.items() if values.shape == only.shape]
    return {alike[0]: only} if len(alike) == 1 else found


def _is_whole(observed: Observed) -> bool:
    return len(observed.rows) == math.prod(observed.shape)


class _Labeller:
    """Names the axes of variables, and labels them: as the user asks, by level, or from 1."""

    def __init__(self, fit: Fit, dims: _Dims, coords: Mapping[str, Any]) -> None:
        self._fit, self._dims, self._coords = fit, dims, coords

    def axes(self, name: str, shape: Sequence[int], may_differ: bool = False) -> dict[str, Any]:
        """If a size `may_differ` from that of the user's labels, those are then passed over."""
        axes: dict[str, Any] = {}
        for axis, size in enumerate(shape):
            source, levels = self._fit._labels(name, axis) or ("", [])
            if axis < len(self._dims.get(name, ())):
                source = self._dims[name][axis]
            elif len(levels) != size or source in axes or source in self._fit.draws:
                source = f"{name}_dim_{axis}"
            axes[source] = levels if len(levels) == size else np.arange(1, size + 1)
            if source in self._coords and not (may_differ and len(self._coords[source]) != size):
                axes[source] = self._coords[source]
        return axes

    def axis_of_rows(self, name: str, observed: Observed) -> dict[str, Any]:
        """One axis, for only those rows that have a density."""
        axes = self.axes(name, observed.shape, may_differ=True)
        places = np.unravel_index(observed.rows, observed.shape)
        labels = [np.asarray(each)[at] for each, at in zip(axes.values(), places, strict=True)]
        if len(axes) == 1:
            return dict(zip(axes, labels, strict=True))
        return {f"{name}_row": [",".join(map(str, row)) for row in zip(*labels, strict=True)]}


def to_arviz(
    fit: Fit,
    with_log_likelihood: bool,
    predictive: Mapping[str, str],
    observed: Mapping[str, ArrayLike],
    dims: _Dims,
    coords: Mapping[str, Any],
) -> Any:
    data = {name: np.asarray(values) for name, values in observed.items()}
    checked = {name: data[name] for name in predictive if name in data}
    likelihoods = _log_likelihoods(fit, with_log_likelihood, checked)
    if len(likelihoods) == 1 and "log_lik" in dims:
        dims = {**dict.fromkeys(likelihoods, dims["log_lik"]), **dims}
    draws = _typed_draws(fit)
    stats: _Arrays = {_ARVIZ_NAMES.get(name, name): values for name, values in fit.stats.items()}
    if "diverging" in stats:
        stats["diverging"] = stats["diverging"].astype(bool)
    moved = {"log_lik", *predictive.values()}
    groups: dict[str, _Arrays] = {
        "posterior": {name: values for name, values in draws.items() if name not in moved},
        "sample_stats": stats,
        "log_likelihood": {
            name: each.values.reshape(*each.values.shape[:2], *each.shape)
            if _is_whole(each)
            else each.values
            for name, each in likelihoods.items()
        },
        "posterior_predictive": {
            name: draws[source] if source in draws else fit[source]
            for name, source in predictive.items()
        },
        "observed_data": data,
    }
    labeller = _Labeller(fit, dims, coords)

    def axes_of(group: str, name: str) -> dict[str, Any]:
        shape = groups[group][name].shape[0 if group == "observed_data" else 2 :]
        rows = likelihoods.get(name)
        if rows and not _is_whole(rows) and shape == rows.rows.shape:
            return labeller.axis_of_rows(name, rows)
        return labeller.axes(name, shape, group == "posterior_predictive" and name in data)

    trees = [
        _tree_of(group, arrays, {name: axes_of(group, name) for name in arrays}, coords)
        for group, arrays in groups.items()
        if arrays
    ]
    for other in trees[1:]:
        if hasattr(other, "extend"):
            trees[0].extend(other)
        else:
            trees[0].update(other.children)
    return trees[0]


def _tree_of(
    group: str, arrays: _Arrays, axes: Mapping[str, dict[str, Any]], given: Mapping[str, Any]
) -> Any:
    """Each group is made apart, since an axis may have another length in each."""
    arviz = optional_module("arviz")
    coords = dict(given)
    for own in axes.values():
        coords |= own
    labels = {"dims": {name: list(own) for name, own in axes.items()}, "coords": coords}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**{group: arrays}, **labels)
    return arviz.from_dict({group: arrays}, **labels)
