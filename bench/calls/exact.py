"""The right value of a call and its slopes, from the definitions, at high precision."""

import contextlib
import copy
import math
import re
import signal
from collections.abc import Iterator, Sequence
from typing import Any

import mpmath as mp
import numpy as np

from calls.exact_containers import CONTAINERS, NEAREST
from calls.exact_distributions import DISTRIBUTIONS
from calls.exact_multivariate import MULTIVARIATE
from calls.exact_scalars import SCALARS, Definition
from calls.exact_transforms import TRANSFORMS, over_array
from calls.kernels import BROADCAST_IN_STAN, is_reduced, is_scalar
from calls.outcome import Arguments, weights
from calls.signatures import Signature
from common import Array

SECONDS = 5
# These have a meaning at infinity that is no limit, or a limit that comes too slowly to see.
TAKE_INFINITY = r"l?beta|(lower|upper|lower_upper)_bound_.*"
DEFINITIONS = SCALARS | DISTRIBUTIONS | CONTAINERS | MULTIVARIATE | TRANSFORMS
to_mp = np.frompyfunc(mp.mpf, 1, 1)


class UnavailableError(Exception):
    """There is no definition, or it takes too long."""


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise UnavailableError("the reference takes too long")

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    try:
        yield
    except mp.libmp.NoConvergence as error:
        raise UnavailableError("the reference does not converge") from error
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def broadcast(function: Definition, kernel: Signature) -> Definition:
    def each(*arguments: Any) -> Any:
        if len({np.shape(x) for x in arguments if np.ndim(x)}) > 1:
            raise ValueError("the sizes differ")
        results = np.frompyfunc(function, len(arguments), 1)(*arguments)
        join = mp.fprod if kernel.name.endswith("_cdf") else mp.fsum
        return join(results.ravel()) if is_reduced(kernel) else results

    return each


def limit(near: Any, far: Any) -> Any:
    """From the values with each infinite argument at about 1e20, and at about 1e40."""
    if near == far or abs(near - far) <= 1e-12 * abs(far):
        return far
    if near * far > 0 and abs(far) > 1.3 * abs(near) > 10:
        return mp.sign(far) * mp.inf
    return mp.mpf(0) if abs(far) < 1e-15 and abs(far) <= abs(near) < 1e-3 else mp.nan


class Exact:
    """Of one call. A result has the log Jacobian last, if there is one; None is no result.

    Where several results are right, as for eigenvectors, it is the one nearest to `hint`.
    """

    def __init__(self, kernel: Signature, case: Arguments, hint: Array) -> None:
        self.kernel, self.hint = kernel, hint
        self.arguments = [
            x.astype(int).astype(object) if formal.is_int else np.asarray(to_mp(x), dtype=object)
            for formal, x in zip(kernel.formals, case, strict=True)
        ]
        numbers = np.concatenate([np.ones(1), *(x.ravel() for x in case)])
        sizes = np.log10(abs(numbers[np.isfinite(numbers) & (numbers != 0)]))
        self.has_infinity = bool(np.isinf(numbers).any())
        self.has_nan = bool(np.isnan(numbers).any())
        self.span = math.ceil(max(abs(sizes)))  # In digits.
        self.digits = 70 + 3 * self.span + 90 * self.has_infinity
        self.shape: tuple[int, ...] = ()  # Of the latest result.

    def function(self) -> Definition:
        name = self.kernel.name
        if name in NEAREST:
            return lambda *arguments: NEAREST[name](*arguments, self.hint)
        if name == "dims":
            return lambda x: self.kernel.formals[0].stan_dims(np.shape(x))
        if name not in DEFINITIONS:
            raise UnavailableError("there is no reference")
        if name in BROADCAST_IN_STAN and not is_scalar(self.kernel):
            return broadcast(DEFINITIONS[name], self.kernel)
        if name in TRANSFORMS and self.kernel.formals[0].dims:
            return over_array(DEFINITIONS[name], self.kernel.has_jacobian)
        return DEFINITIONS[name]

    def directly(self, arguments: Sequence[Any]) -> list[Any] | None:
        try:
            result = self.function()(*(np.asarray(x, dtype=object)[()] for x in arguments))
        except (ValueError, ZeroDivisionError, IndexError, TypeError):
            return None
        parts = result if self.kernel.has_jacobian else (result,)
        self.shape = np.shape(parts[0])
        values = [mp.mpmathify(x) for part in parts for x in np.array(part, dtype=object).flat]
        return None if any(mp.im(value) for value in values) else [mp.re(x) for x in values]

    def at(self, arguments: Sequence[Any]) -> list[Any] | None:
        if self.has_nan and is_scalar(self.kernel):
            return None
        if not self.has_infinity or re.fullmatch(TAKE_INFINITY, self.kernel.name):
            return self.directly(arguments)
        # The arguments grow at different speeds, so that inf - inf has no limit.
        near, far = (
            self.directly(
                [
                    np.where(abs(x) == mp.inf, np.where(x > 0, 1, -1) * size * ratio**k, x)
                    for k, x in enumerate(arguments)
                ]
            )
            for size, ratio in ((mp.mpf(10) ** 20, mp.mpf(2)), (mp.mpf(10) ** 40, mp.mpf(0.5)))
        )
        return None if near is None or far is None else list(map(limit, near, far))

    def moved(self, k: int, change: Any) -> list[Any] | None:
        return self.at([x + change if j == k else x for j, x in enumerate(self.arguments)])

    def values(self) -> Array | None:
        with time_limit(), mp.workdps(self.digits):
            values = self.at(self.arguments)
        return None if values is None else np.array([float(value) for value in values])

    def neighbours(self) -> Iterator["Exact"]:
        """The calls in which one argument moves by 16 roundings, one way and then the other."""
        for k, formal in enumerate(self.kernel.formals):
            x = self.arguments[k]
            cycles = [[1.0], [1.0, -1.0], [1.0, 1.0, 1.0, -1.0, -1.0]][: 3 if x.size > 1 else 1]
            patterns = [np.resize(cycle, x.shape) for cycle in cycles]
            for signs in (
                [] if formal.is_int else [way * one for one in patterns for way in (1, -1)]
            ):
                near = copy.copy(self)
                near.arguments = self.arguments.copy()
                with mp.workdps(self.digits):
                    near.arguments[k] = np.asarray(x * (1 + signs * 2.0**-48), dtype=object)
                yield near

    def rounding(self, centre: Array) -> float:
        """How far those move the result. The lesser of a pair counts, lest a jump hide an error."""
        sides = (near.values() for near in self.neighbours())
        moves = [np.nan if side is None else abs(side - centre).max(initial=0) for side in sides]
        return float(np.nan_to_num(np.fmin(moves[::2], moves[1::2]), posinf=0).sum())

    def weighted(self, values: list[Any] | None) -> Any:
        if values is None:
            return mp.nan
        factors = weights(len(values))
        if self.kernel.has_jacobian:
            factors[-1] = 1
        return mp.fdot(factors.tolist(), values)

    def slopes(self, k: int, direction: Array) -> list[float]:
        """Of the weighted sum, from each side on which it has a finite one."""
        found = []
        with time_limit(), mp.workdps(self.digits):
            centre = self.weighted(self.at(self.arguments))
            for side in (1, -1):
                steps = [side * mp.mpf(10) ** -(2 * self.span + power) for power in (18, 21)]
                coarse, fine = (
                    (self.weighted(self.moved(k, direction * step)) - centre) / step
                    for step in steps
                )
                if abs(coarse - fine) <= 1e-3 * abs(fine):
                    found.append(float(fine))
                elif abs(fine) < abs(coarse) / 2:
                    found.append(0.0)
        return found
