"""The log likelihood of each observation."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metrolane import _core
from metrolane._data import Floats
from metrolane._watch import interruptible

if TYPE_CHECKING:
    from metrolane._fit import Fit


class Observed(NamedTuple):
    values: Floats
    """(chain, draw, observation)"""
    shape: tuple[int, ...]
    """Of the variable's rows."""
    rows: NDArray[np.intp]
    """Of each observation, in that shape made flat."""


def derive(fit: Fit) -> dict[str, Observed]:
    from metrolane._model import offer_zig

    with fit._run.lock, interruptible():
        if not fit._target:
            fit._origin()  # Raises if the folder has changed.
            offer_zig()
        variables, flat = fit._run.use(_core.run_log_likelihood)
        sizes = fit.draws_per_chain, fit.chains
    rows = [np.frombuffer(packed, np.intp) for _, _, packed in variables]
    ends = np.cumsum([len(each) for each in rows])
    values = np.frombuffer(flat).reshape(*sizes, ends[-1]).swapaxes(0, 1)
    return {
        name: Observed(part, tuple(np.frombuffer(shape, np.intp).tolist()), each)
        for (name, shape, _), part, each in zip(
            variables, np.split(values, ends[:-1], axis=2), rows, strict=True
        )
    }


def log_likelihood(fit: Fit, name: str | None = None) -> Floats | dict[str, Floats]:
    if name in (None, "log_lik") and "log_lik" in fit._variables:
        return fit["log_lik"]
    arrays = {key: observed.values for key, observed in derive(fit).items()}
    if name is None:
        return next(iter(arrays.values())) if len(arrays) == 1 else arrays
    if name not in arrays:
        raise KeyError(f"{name!r} is none of the observed variables: {', '.join(arrays)}")
    return arrays[name]
