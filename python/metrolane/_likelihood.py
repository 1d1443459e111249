"""The log likelihood of each observation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from metrolane import _core
from metrolane._data import Floats

if TYPE_CHECKING:
    from metrolane._fit import Fit


def log_likelihood(fit: Fit) -> Floats:
    if "log_lik" in fit._variables:
        return fit["log_lik"]
    with fit._lock:
        target = (fit._target or fit._saved_target())._handle
        count, values = fit._use(_core.run_log_likelihood, target)
        shape = fit.draws_per_chain, fit.chains, count
    return np.frombuffer(values).reshape(shape).swapaxes(0, 1)
