"""A fit in ArviZ's form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from metrolane._convert import optional_module

if TYPE_CHECKING:
    from metrolane._fit import Fit

_ARVIZ_NAMES = {"lp__": "lp", "accept_stat__": "acceptance_rate", "divergent__": "diverging"}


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
    with_log_likelihood: bool,
    predictive: Mapping[str, str],
    observed: Mapping[str, ArrayLike],
    dims: Mapping[str, Sequence[str]],
    coords: Mapping[str, Any],
) -> Any:
    arviz = optional_module("arviz")
    log_likelihood = fit.log_likelihood() if with_log_likelihood else fit.draws.get("log_lik")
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
