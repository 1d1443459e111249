"""A log density written in Python."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
import itertools
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from metrolane import _core
from metrolane._data import Floats
from metrolane._errors import ModelError, NaNWarning, UsageError, warn
from metrolane._fit import Fit
from metrolane._target import Target
from metrolane._variables import Params, coordinates

_MOST_SHOWN = 12
_CHECKED_BATCHES = 0, 100  # At the start, and again where the density is high.
_PCG_INCREMENT = 0x5851F42D4C957F2D14057B7EF767814F  # Any odd number would do.


class Pool(Protocol):
    def map(self, function: Any, points: Any, /) -> Iterable[Any]: ...


@dataclasses.dataclass(frozen=True)
class Proposal:
    """A Metropolis-Hastings proposal J, on your own scale.

    `draw(x, rng)` returns y from J(.|x), using the NumPy generator `rng`. `log_density(y, x)` is
    log J(y|x), or `log_density(y)` if `independent`. Only a `symmetric` proposal needs none.
    """

    draw: Callable[[Floats, np.random.Generator], ArrayLike]
    log_density: Callable[..., Any] | None = None
    symmetric: bool = False
    independent: bool = False

    def __post_init__(self) -> None:
        if self.symmetric == (self.log_density is not None) or (
            self.symmetric and self.independent
        ):
            raise UsageError(
                "a proposal needs either its log_density or, if J(y|x) = J(x|y), symmetric=True"
            )


class FunctionOptions(TypedDict, total=False):
    params: Params
    vectorized: bool
    gradient: Callable[..., Any] | bool | None
    metric: Callable[..., Any] | None
    args: Sequence[Any]
    kwargs: Mapping[str, Any] | None
    pool: Pool | None


def _checked(result: Any, shape: tuple[int, ...], what: str) -> Floats:
    """Axes of length 1 may come and go. What is masked, as by numpy.ma.log, is NaN."""
    if type(result) is np.ndarray and result.shape == shape and result.dtype == np.float64:
        return result
    try:
        array = np.asarray(result.detach() if hasattr(result, "detach") else result)
    except ValueError:
        array = np.array(None)
    if array.dtype.kind not in "iuf":
        raise ModelError(f"{what} must be made of real numbers, but is {result!r:.200}")
    if [n for n in array.shape if n != 1] != [n for n in shape if n != 1]:
        needed = f"have the shape {shape}" if shape else "be one number"
        raise ModelError(f"{what} must {needed}, but has the shape {array.shape}")
    return np.where(getattr(result, "_mask", False), np.nan, array.astype(float)).reshape(shape)


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    """Unlike catch_warnings, this leaves the filters as they were even if threads overlap."""
    filters: Any = warnings.filters
    ignore_all = ("ignore", None, Warning, None, 0)
    filters.insert(0, ignore_all)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with contextlib.suppress(ValueError):
            filters.remove(ignore_all)


@dataclasses.dataclass(frozen=True)
class _Call:
    """The user's functions and arguments, in a form that a pool can pickle."""

    log_density: Callable[..., Any]
    gradient: Callable[..., Any] | bool | None
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def value(self, x: Floats) -> Any:
        if self.gradient is True:
            return self.both(x)[0]
        return self.log_density(x, *self.args, **self.kwargs)

    def explain(self, error: TypeError) -> None:
        """Adds a note, if the function cannot take its arguments."""
        try:
            signature = inspect.signature(self.log_density)
        except (TypeError, ValueError):
            return
        try:
            signature.bind(None, *self.args, **self.kwargs)
        except TypeError:
            error.add_note(
                "metrolane calls logp(x, *args, **kwargs), with all the parameters in one array x."
            )

    def both(self, x: Floats) -> tuple[Any, Any]:
        if not callable(self.gradient):
            pair = self.log_density(x, *self.args, **self.kwargs)
            if not (isinstance(pair, tuple | list) and len(pair) == 2):
                raise ModelError("with gradient=True, the function must return (value, gradient)")
            return pair[0], pair[1]
        value = self.value(x.copy())
        if x.ndim == 1 and not _checked(value, (), "the log density") > -np.inf:
            return value, np.zeros_like(x)
        return value, self.gradient(x, *self.args, **self.kwargs)

    def attempt(self, x: Floats, with_gradient: bool) -> tuple[Floats, Floats]:
        """For tentative points, one or a row each. Those that raise an exception give NaN."""
        with _silence(), contextlib.suppress(Exception):
            own = x.copy()
            value, gradient = self.both(own) if with_gradient else (self.value(own), x)
            return (
                _checked(value, x.shape[:-1], "the log density").copy(),
                _checked(gradient, x.shape, "the gradient").copy(),
            )
        if x.ndim == 1 or len(x) == 1:
            return np.full(x.shape[:-1], np.nan), np.zeros_like(x)
        values, gradients = zip(*(self.attempt(row[None], with_gradient) for row in x), strict=True)
        return np.concatenate(values), np.concatenate(gradients)


class Function(Target):
    """A log density written in Python, up to a constant. Minus infinity or NaN rejects a point.

    `log_density(x, *args, **kwargs)` takes one array, ordered as `params` is: of shape (dim,) or,
    if `vectorized`, (chains, dim). `params` is a dict of open bounds, such as {"a": (0, None), "b":
    None}, a list of names, or a count. Bounds that are arrays make a parameter of their shape.
    `gradient` is a function like `log_density`, or True if that returns (value, gradient). `pool`
    is anything with a `map`, and shares out the chains' points. `metric(x, ...)` is for `mmala`.
    """

    _in_python = True

    def __init__(
        self,
        log_density: Callable[..., Any],
        params: Params,
        *,
        vectorized: bool = False,
        gradient: Callable[..., Any] | bool | None = None,
        metric: Callable[..., Any] | None = None,
        proposal: Proposal | None = None,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        pool: Pool | None = None,
    ) -> None:
        if vectorized and pool is not None:
            raise UsageError(
                "give vectorized or pool, not both: a pool calls for one point at a time"
            )
        if not (callable(gradient) or isinstance(gradient, bool | None)):
            raise UsageError("gradient must be a function, or True")
        if isinstance(args, str | Mapping) or hasattr(args, "shape"):
            raise UsageError("args must be a tuple: for one argument, write args=(data,)")
        if not (pool is None or hasattr(pool, "map")):
            raise UsageError(f"pool must have a map, as multiprocessing.Pool(4) has, not {pool!r}")
        if not isinstance(proposal, Proposal | None):
            raise UsageError("proposal must be a Proposal, such as Proposal(draw, symmetric=True)")
        self._call = _Call(log_density, gradient, tuple(args), dict(kwargs or {}))
        self._vectorized, self._metric, self._proposal = vectorized, metric, proposal
        self._pool = pool
        self._batches = itertools.count()
        self._per_thread = threading.local()
        self._first_nan: Floats | None = None
        self._names, lower, upper = coordinates(params)
        kind = -1 if not proposal else 1 if proposal.symmetric else 2 if proposal.independent else 0
        super().__init__(
            _core.target_from_function(
                self, self._names, lower, upper, bool(gradient), metric is not None, kind
            )
        )

    def __reduce__(self) -> str:
        """A copy would share the target, whose callbacks are this object's."""
        raise TypeError("a Function cannot be copied or pickled; make another from its arguments")

    def _warn(self, fit: Fit) -> None:
        point, self._first_nan = self._first_nan, None
        if (count := fit.nan_rejections) and point is not None:
            pairs = zip(self._names[:_MOST_SHOWN], point, strict=False)
            place = ", ".join(f"{name} = {value:.6g}" for name, value in pairs)
            place += ", ..." if self.dim > _MOST_SHOWN else ""
            warn(f"NaN or +inf rejected {count} points. The first was at {place}.", NaNWarning)
        super()._warn(fit)

    def _at_each(self, x: Floats, with_gradient: bool) -> tuple[Floats, Floats | None]:
        call = self._call.both if with_gradient else self._call.value
        results = [] if self._pool is None else list(self._pool.map(call, list(x)))
        if self._pool is not None and len(results) != len(x):
            raise UsageError(f"the pool's map gave {len(results)} results for {len(x)} points")
        values, gradients = np.empty(len(x)), np.empty_like(x) if with_gradient else None
        for row, point in enumerate(
            x
        ):  # Each is copied at once, as a function may reuse its array.
            value = results[row] if results else call(point)
            if gradients is not None:
                value, gradient = value
                gradients[row] = _checked(gradient, (self.dim,), "the gradient")
            is_plain = isinstance(value, float)
            values[row] = value if is_plain else _checked(value, (), "the log density")
        return values, gradients

    def _at_all(self, x: Floats, with_gradient: bool) -> tuple[Floats, Floats | None]:
        values, gradients = self._call.both(x) if with_gradient else (self._call.value(x), None)
        what = "the vectorized log density, with a value for each row of x,"
        values = _checked(values, x.shape[:1], what)
        return values, _checked(gradients, x.shape, "the gradient") if with_gradient else None

    def _check_rows_apart(self, x: Floats) -> None:
        """A sum with no axis, or x[0] for x[:, 0], gives the right shape and a wrong answer."""
        alike = np.tile(x[0], (len(x), 1))
        among_others, among_copies, again = (
            self._at_all(points.copy(), False)[0].copy() for points in (x, alike, alike)
        )
        # The margin is for solvers that share their steps among rows. Noise cannot be judged.
        is_close = np.isclose(among_copies, among_others[0], rtol=0.01, atol=0.1)
        is_judged = np.array_equal(among_copies, again) and np.isfinite(among_others).all()
        if is_judged and not is_close.all():
            raise ModelError(
                "the vectorized log density of a row depends on the other rows, or on its place:"
                f" one point gave {among_others[0]:.6g}, and then {among_copies[~is_close][0]:.6g}."
                " x is (chains, dim), so a parameter is x[:, 0], and a sum needs an axis"
            )

    # The rest is called from python/core/callbacks.c.

    def _evaluate(self, points: bytearray, with_gradient: bool) -> tuple[Floats, Floats | None]:
        x = np.frombuffer(points).reshape(-1, self.dim)
        try:
            if not self._vectorized:
                return self._at_each(x, with_gradient)
            if len(x) > 1 and next(self._batches) in _CHECKED_BATCHES:
                self._check_rows_apart(x)
            return self._at_all(x, with_gradient)
        except TypeError as error:
            self._call.explain(error)
            raise

    def _try(self, points: bytearray, with_gradient: bool) -> tuple[Floats, Floats]:
        x = np.frombuffer(points).reshape(-1, self.dim)
        attempt = functools.partial(self._call.attempt, with_gradient=with_gradient)
        if self._vectorized:
            return attempt(x)
        each = map if self._pool is None else self._pool.map
        values, gradients = zip(*each(attempt, list(x)), strict=True)
        return np.array(values), np.array(gradients)

    def _note_nan(self, point: bytearray) -> None:
        if self._first_nan is None:
            self._first_nan = np.frombuffer(point)

    def _metric_at(self, x: bytearray) -> Floats:
        assert self._metric
        matrix = self._metric(np.frombuffer(x), *self._call.args, **self._call.kwargs)
        return _checked(matrix, (self.dim, self.dim), "the metric")

    def _propose(self, x: bytearray, high: int, low: int) -> Floats:
        assert self._proposal
        own = vars(self._per_thread)
        rng = own.get("rng") or own.setdefault("rng", np.random.Generator(np.random.PCG64(0)))
        rng.bit_generator.state = {  # Ten times quicker than a new generator.
            "bit_generator": "PCG64",
            "state": {"state": high << 64 | low, "inc": _PCG_INCREMENT},
            "has_uint32": 0,
            "uinteger": 0,
        }
        return _checked(self._proposal.draw(np.frombuffer(x), rng), (self.dim,), "the proposal")

    def _proposal_log_density(self, to: bytearray, origin: bytearray | None) -> Floats:
        assert self._proposal
        assert self._proposal.log_density
        points = (np.frombuffer(point) for point in (to, origin) if point is not None)
        return _checked(self._proposal.log_density(*points), (), "the proposal's log density")
