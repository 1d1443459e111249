"""What is sampled."""

from __future__ import annotations

import os
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from metrolane import _core
from metrolane._data import Floats, Path
from metrolane._errors import ConvergenceWarning, UsageError, warn
from metrolane._fit import Fit
from metrolane._options import Options, check_names, start_run
from metrolane._watch import Watch


class Target:
    """A log density on `dim` unconstrained coordinates: a model with its data, or a Function."""

    dim: int
    notes: str
    """What was inferred from the data, coded or passed over."""

    _in_python = False

    def __init__(self, handle: _core.Handle) -> None:
        if type(handle).__name__ != "PyCapsule":
            raise UsageError("a Target is made by Model.bind, or as a Function")
        self._handle = handle
        self.dim, self.notes = _core.target_describe(handle)

    def sample(self, **options: Unpack[Options]) -> Fit:
        """Samples until the draws can be trusted, or warns that they cannot."""
        check_names(options, Options.__optional_keys__)

        def begin(watch: Watch) -> _core.Handle:
            return start_run(self._handle, self.dim, self._in_python, options, watch)

        return Fit._sampled(self, begin, options)

    def log_density(self, x: ArrayLike) -> Any:
        """At an unconstrained point, or at each row of `x`, with the Jacobian, as in lp__."""
        return self._evaluate_at(x, with_gradient=False)[0]

    def log_density_gradient(self, x: ArrayLike) -> tuple[Any, Floats]:
        """The log density, and its gradient in the shape of `x`."""
        return self._evaluate_at(x, with_gradient=True)

    def _evaluate_at(self, x: ArrayLike, with_gradient: bool) -> tuple[Any, Floats]:
        points = np.ascontiguousarray(x, dtype=float)
        if points.shape[-1] != self.dim:
            raise UsageError(
                f"a point has {self.dim} unconstrained coordinates, but x has the shape"
                f" {points.shape}"
            )
        values, gradients = np.empty(points.shape[:-1]), np.zeros_like(points)
        wanted = gradients if with_gradient else None
        _core.target_log_density(self._handle, self._in_python, values.size, points, values, wanted)
        return values[()], gradients

    def _load(self, folder: Path) -> _core.Handle:
        return _core.run_load(os.fsencode(folder), self._handle, self._in_python)

    def _warn(self, fit: Fit) -> None:
        """Of whatever is wrong with a fit that has just been sampled."""
        if not fit.converged:
            warn(fit.verdict, ConvergenceWarning)
