"""The two ways in."""

from __future__ import annotations

import os
import pathlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

from metrolane import _core
from metrolane._data import Data, Factors, Path
from metrolane._errors import UsageError, warn
from metrolane._fit import Fit
from metrolane._function import Function, FunctionOptions, Proposal
from metrolane._model import Model
from metrolane._options import Options, check_names
from metrolane._target import Target
from metrolane._variables import Bounds
from metrolane._watch import interruptible


class Arguments(Options, FunctionOptions, total=False):
    density: str
    log_density: str | Callable[..., Any]
    bounds: Mapping[str, Bounds]
    columns: Mapping[str, str | Sequence[str]]
    factors: Factors
    labels: str | Sequence[str]
    every_row: bool


def _take(arguments: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: arguments.pop(name) for name in names if name in arguments}


def _function(log_density: Callable[..., Any], arguments: dict[str, Any]) -> Function:
    own = _take(arguments, *FunctionOptions.__optional_keys__)
    if own.get("params") is None:
        raise UsageError("a function needs params, such as {'a': (0, None), 'b': None}, or a count")
    if isinstance(arguments.get("proposal"), Proposal):
        own["proposal"] = arguments.pop("proposal")
    return Function(log_density, **own)


def sample(
    model: Path | Model | Target | Callable[..., Any] | None = None,
    data: Data = None,
    **arguments: Unpack[Arguments],
) -> Fit:
    """Samples until the draws can be trusted, or warns that they cannot.

    `model` is a Stan file, Stan source, a C file or a `Model`, with its `data`; or a Python
    function, with `params`; or is left out for a formula, given as `density` or `log_density`. The
    other arguments are those of `Model`, `Model.bind` or `Function`, and the `Options`, such as
    seed, ess, draws, chains, init, temper, max_time and output.
    """
    rest: dict[str, Any] = dict(arguments)
    check_names(rest, Arguments.__optional_keys__)
    if model is None and callable(rest.get("log_density")):
        model = rest.pop("log_density")
    if callable(model) or isinstance(model, Target):
        if data is not None:
            raise UsageError(
                "data is for a model, and a Target has its own. A function's parameters go in"
                " params=..., and its data in args=(...) or kwargs={...}"
            )
        return (model if isinstance(model, Target) else _function(model, rest)).sample(**rest)
    if not isinstance(model, Model):
        with interruptible(rest.get("max_time")):
            model = Model(model, **_take(rest, "density", "log_density", "bounds"))
    return model.sample(data, **rest)


def _told(fit: Fit) -> Fit:
    if damage := _core.run_damage(fit._run.handle):
        warn(damage, UserWarning)
    return fit


def load(
    path: Path,
    function: Target | Callable[..., Any] | None = None,
    *,
    proposal: Proposal | None = None,
    **arguments: Unpack[FunctionOptions],
) -> Fit:
    """Reads a run folder, from `Fit.save` or the command line. It runs none of the folder's code.

    A folder cannot hold a Python function: to extend its run, give it again as to `sample`.
    """
    check_names(arguments, FunctionOptions.__optional_keys__ if callable(function) else ())
    path = pathlib.Path(os.fsdecode(path)).absolute()  # The fit reads from it later too.
    if function is None:
        return _told(Fit(_core.run_load(os.fsencode(path), None, False), None, path))
    if not (callable(function) or isinstance(function, Target)):
        raise UsageError("load takes only a run's Python function; a folder has its own model")
    if not isinstance(function, Target):
        function = _function(function, {**arguments, "proposal": proposal})
    return _told(Fit(function._load(path), function, path))
