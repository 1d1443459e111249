"""The options of a run. The library reads them as text, so its checks are the command line's."""

from __future__ import annotations

import difflib
import numbers
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from metrolane import _core
from metrolane._data import Floats, Path, convert_arrays
from metrolane._errors import UsageError
from metrolane._watch import Progress, Watch


class _Kernel(TypedDict, total=False):
    sampler: str
    step: float
    accept: float
    leapfrog: int


class Move(_Kernel, total=False):
    """One kernel of a cycle or a mixture."""

    proposal: str
    weight: float
    index: int


class Goal(TypedDict, total=False):
    """The options of `Fit.extend`."""

    ess: float | None
    draws: int | None
    max_time: float | None
    quiet: bool
    progress: Callable[[Progress], object] | bool | None


class Options(_Kernel, Goal, total=False):
    """As on the command line, with _ for -. None means the default."""

    seed: int | None
    warmup: int | None
    thin: int | None
    chains: int | None
    threads: int | None
    precondition: Path | ArrayLike | None
    init: Path | Mapping[str, ArrayLike] | ArrayLike | None
    output: Path | None
    keep: str | Sequence[str] | None
    proposal: Any
    moves: Sequence[Move] | None
    mixture: bool
    temper: bool
    one_mode: bool
    as_written: bool


# What users of cmdstanpy, emcee and PyMC will try.
_OTHER_NAMES = {
    "iter_sampling": "draws",
    "iter_warmup": "warmup",
    "adapt_delta": "accept",
    "inits": "init",
    "parallel_chains": "threads",
    "show_progress": "progress",
    "output_dir": "output",
    "nwalkers": "chains",
    "nsteps": "draws",
    "ndim": "params",
    "bounds": "params",
    "p0": "init",
    "burnin": "warmup",
    "tune": "warmup",
    "cores": "threads",
    "random_seed": "seed",
    "target_accept": "accept",
}


def check_names(given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            near = [_OTHER_NAMES[name]] if name in _OTHER_NAMES else []
            near = near or difflib.get_close_matches(name, known, n=1)
            hint = f"did you mean '{near[0]}'?" if near else f"there are {', '.join(sorted(known))}"
            raise TypeError(f"there is no option '{name}' here; {hint}")


def settings(options: Mapping[str, Any]) -> list[tuple[str, bytes]]:
    return [
        (
            name.replace("_", "-"),
            os.fsencode(value if isinstance(value, bytes | os.PathLike) else str(value)),
        )
        for name, value in options.items()
        if value is not None and name not in ("quiet", "progress")
    ]


_ARRAY_OPTIONS = {
    "init": "'random', 'mode', a path, a dict of values by name, or one point",
    "precondition": "'auto', 'none', 'diag', 'lowrank', 'dense', a path, or a matrix",
}


def _take_array(options: dict[str, Any], name: str, shape: tuple[int, ...]) -> Floats | None:
    if isinstance(options.get(name), str | os.PathLike | None):
        return None
    given = options.pop(name)
    try:
        array = np.ascontiguousarray(given, dtype=float)
    except (TypeError, ValueError):
        array = None
    if array is None or array.shape != shape:
        found = f"{given!r:.80}" if array is None or not np.ndim(given) else array.shape
        raise UsageError(f"{name} must be {_ARRAY_OPTIONS[name]} of shape {shape}, not {found}")
    return array


def _move(move: Any) -> tuple[list[tuple[str, bytes]], float, int]:
    if not isinstance(move, Mapping):
        raise UsageError(
            "moves must be a list of dicts, such as [{'sampler': 'de'}, {'sampler': 'metropolis'}]"
        )
    check_names(move, Move.__optional_keys__)
    own = dict(move)
    weight, index = float(own.pop("weight", 1)), own.pop("index", 1)
    if not weight > 0:
        raise UsageError(f"a move's weight must be positive, not {weight}")
    if not (isinstance(index, numbers.Integral) and int(index) >= 1):
        raise UsageError(f"a move's index must be a whole number from 1, not {index!r}")
    return settings(own), weight, int(index) - 1


def _listed(moves: Any) -> Iterable[Any]:
    return moves if isinstance(moves, Iterable) else () if moves is None else [moves]


def start_run(
    target: _core.Handle, dim: int, in_python: bool, given: Mapping[str, Any], watch: Watch
) -> _core.Handle:
    options = dict(given)
    values = (
        convert_arrays(options.pop("init")) if isinstance(options.get("init"), Mapping) else None
    )
    if not in_python and not isinstance(options.get("init"), str | os.PathLike | None):
        raise UsageError("a model's init must be a dict of values by name, a path or 'mode'")
    if not isinstance(options.get("proposal"), str | None):
        raise UsageError(
            "proposal must be 'normal' or 'uniform'; or, where a function is given, a Proposal"
        )
    start = _take_array(options, "init", (dim,))
    matrix = _take_array(options, "precondition", (dim, dim))
    moves = [_move(move) for move in _listed(options.pop("moves", None))]
    switches = ("mixture", "temper", "one_mode", "as_written")
    flags = [bool(options.pop(name, False)) for name in switches]
    keep = options.pop("keep", None)
    keep = keep if isinstance(keep, str | None) else ",".join(keep)
    texts, attention = settings(options), watch.attention
    return _core.run_new(
        target, in_python, texts, attention, matrix, start, values, moves, flags, keep
    )
