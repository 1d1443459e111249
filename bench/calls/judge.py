"""Whether our outcome of a call is right, given Stan's and, where they differ, the definition's."""

import contextlib
import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

import numpy as np

from calls.exact import Exact, UnavailableError
from calls.kernels import is_reduced, is_scalar
from calls.outcome import Arguments, Outcome, weights
from calls.roles import directions, roles_of
from calls.signatures import Signature, Type
from common import Array

VALUE_TOLERANCE, SLOPE_TOLERANCE = 1e-9, 1e-7
# The logs of densities and of special functions, whose error is the relative error of those.
LOGS = r".*_(lp[dm]f|lcc?df|jacobian|marginal)|lm?gamma|lbeta|lchoose|log_(.*factorial|.*kind|mix)"
LOG_FLOOR = 1e-13
ALGEBRA = r"mdivide|inverse|determinant|eigen|svd_|singular_|qr_|quad_form|matrix_exp|^gp_"


class Verdict(Enum):
    SAME = "the same as Stan"
    NEITHER = "an argument is not finite, and neither gives a finite result"
    UNDEFINED = "outside the domain, where we give no finite result"
    OUR_VALUE = "Stan's value is wrong or missing, and ours is right"
    OUR_SLOPE = "Stan's gradient is wrong or there is none, and ours is right"
    FAULT = "faults"


class Finding(NamedTuple):
    verdict: Verdict
    detail: str = ""


def numbers(kernel: Signature, outcome: Outcome) -> Array:
    return np.append(outcome.values, [outcome.log_jacobian] * kernel.has_jacobian)


def is_finite(kernel: Signature, outcome: Outcome) -> bool:
    return not outcome.error and bool(np.isfinite(numbers(kernel, outcome)).all())


def is_close(kernel: Signature, got: Array, wanted: Array, slack: float = 0) -> bool:
    """Relative to the largest element."""
    if got.shape != wanted.shape:
        return False
    floor = LOG_FLOOR if re.fullmatch(LOGS, kernel.name) else 1e-305
    allowed = VALUE_TOLERANCE * abs(wanted[np.isfinite(wanted)]).max(initial=0) + floor + slack
    return bool(np.allclose(got, wanted, rtol=0, atol=allowed, equal_nan=True))


def is_between(got: float, ends: list[float], allowed: float) -> bool:
    return min(ends) - allowed <= got <= max(ends) + allowed


def same_dims(a: tuple[int, ...], b: tuple[int, ...]) -> bool:
    """Stan does not know the sizes inside an empty array."""
    return a == b or (0 in a and a == b[: len(a)]) or (0 in b and b == a[: len(b)])


def same_value(kernel: Signature, ours: Outcome, stan: Outcome) -> bool:
    if ours.error or stan.error:
        return all(each.error or each.log_jacobian == -np.inf for each in (ours, stan))
    return same_dims(ours.dims, stan.dims) and is_close(
        kernel, numbers(kernel, ours), numbers(kernel, stan)
    )


def is_beyond_domain(kernel: Signature, case: Arguments, ours: Outcome) -> bool:
    """No distribution has an infinite parameter, and no matrix an infinite element. So we need give
    no limit there, as we must for an outcome, a log of 0 and any other function."""
    if re.search(ALGEBRA, kernel.name):
        return not is_finite(kernel, ours) and any(np.isinf(x).any() for x in case)
    parameters = case if kernel.is_random else case[1:] if is_reduced(kernel) else ()
    return bool(ours.error) and any(np.isinf(x).any() for x in parameters)


class Trial:
    """One call, which is judged once on data and once on parameters."""

    def __init__(self, kernel: Signature, case: Arguments, stan: Outcome, hint: Outcome) -> None:
        self.kernel, self.case, self.stan = kernel, case, stan
        self.exact = Exact(kernel, case, hint.values)
        self.has_finite_arguments = not (self.exact.has_infinity or self.exact.has_nan)
        self.known: list[Array | None] = []

    def right_values(self) -> Array | None:
        self.known = self.known or [self.exact.values()]
        return self.known[0]

    def is_right(self, ours: Outcome, right: Array) -> bool:
        got = numbers(self.kernel, ours)
        return not ours.error and (
            is_close(self.kernel, got, right)
            or is_close(self.kernel, got, right, self.exact.rounding(right))
        )

    def shared_value(self, ours: Outcome) -> Finding:
        """A wrong number is a fault even if Stan shares it."""
        if is_scalar(self.kernel) and self.has_finite_arguments and not ours.error:
            with contextlib.suppress(UnavailableError):
                right = self.right_values()
                if (
                    right is not None
                    and np.isfinite(right).all()
                    and not self.is_right(ours, right)
                ):
                    return Finding(Verdict.FAULT, f"both give {ours}, not {right.tolist()}")
        return Finding(Verdict.SAME)

    def value(self, ours: Outcome) -> Finding:
        if same_value(self.kernel, ours, self.stan):
            return self.shared_value(ours)
        detail = f"ours {ours}; Stan {self.stan}"
        is_void = not is_finite(self.kernel, ours)
        is_stan_void = bool(self.stan.error) or np.isnan(self.stan.values).any()
        if is_void and is_stan_void and not self.has_finite_arguments:
            return Finding(Verdict.NEITHER, detail)
        if is_beyond_domain(self.kernel, self.case, ours):
            return Finding(Verdict.UNDEFINED, detail)
        right = self.right_values()
        if right is None or np.isnan(right).any():
            is_told = ours.error or (is_void and not self.stan.error)
            return Finding(Verdict.UNDEFINED if is_told else Verdict.FAULT, f"{detail}; undefined")
        is_shaped = not self.stan.error and same_dims(ours.dims, self.stan.dims)
        is_shaped |= same_dims(self.kernel.result.shape(ours.dims), self.exact.shape)
        verdict = Verdict.OUR_VALUE if is_shaped and self.is_right(ours, right) else Verdict.FAULT
        return Finding(verdict, f"{detail}; right {right.tolist()}")

    def moves(self) -> Iterator[tuple[int, slice, Array, float]]:
        """Each is an argument's number, its part of the gradient, a direction and a size."""
        start = 0
        roles = ["."] * len(self.case) if is_scalar(self.kernel) else roles_of(self.kernel)
        for k, (formal, role, x) in enumerate(
            zip(self.kernel.formals, roles, self.case, strict=True)
        ):
            if not formal.is_int:
                part = slice(start, start := start + x.size)
                for direction, size in directions(role, x, formal.rank - formal.dims):
                    yield k, part, direction, size

    def gradient(self, ours: Outcome, trusts_stan: bool) -> Finding:
        """A slope is right if it lies between those on the two sides, or a few roundings away."""
        finding = Finding(Verdict.SAME)
        scale = abs(ours.values) @ weights(ours.values.size)
        scale += 1e-2 * (is_reduced(self.kernel) or bool(re.fullmatch(LOGS, self.kernel.name)))
        for k, part, direction, size in self.moves():
            used = direction.ravel() != 0
            got = float(ours.gradient[part][used] @ direction.ravel()[used])
            steepest = np.nan_to_num(abs(ours.gradient[part]), posinf=0).max()
            allowed = SLOPE_TOLERANCE * abs(np.nan_to_num(got, posinf=0, neginf=0))
            allowed += 1e-11 * (scale / size + steepest) + 1e-305
            theirs = np.nan
            if trusts_stan:
                theirs = float(self.stan.gradient[part][used] @ direction.ravel()[used])
                if np.isclose(got, theirs, rtol=0, atol=allowed, equal_nan=True):
                    continue
            sides = self.exact.slopes(k, direction)
            where = f"argument {k + 1}{np.argwhere(direction > 0)[:1].ravel().tolist() or ''}"
            detail = f"slope by {where}: ours {got!r}; Stan {theirs!r}; right {sides}"
            if sides and not is_between(got, sides, allowed):
                sides += [x for near in self.exact.neighbours() for x in near.slopes(k, direction)]
            if sides and not is_between(got, sides, allowed):
                return Finding(Verdict.FAULT, detail)
            finding = Finding(Verdict.OUR_SLOPE, detail)
        return finding

    def judge(self, ours: Outcome) -> Finding:
        try:
            finding = self.value(ours)
            has_gradient = ours.gradient.size and is_finite(self.kernel, ours)
            if finding.verdict is Verdict.FAULT or not has_gradient:
                return finding
            slopes = self.gradient(ours, trusts_stan=finding.verdict is Verdict.SAME)
        except UnavailableError as error:
            gradients = f"; gradients {ours.gradient.tolist()} and {self.stan.gradient.tolist()}"
            detail = f"{error}: ours {ours}; Stan {self.stan}"
            return Finding(
                Verdict.FAULT, detail + gradients * same_value(self.kernel, ours, self.stan)
            )
        is_news = slopes.verdict is Verdict.FAULT or finding.verdict is Verdict.SAME
        return slopes if is_news else finding


def judge_draw(kernel: Signature, case: Arguments, ours: Outcome, stan: Outcome) -> Finding:
    """Only whether there is a draw. If just one side has one, the density says if it can be."""
    if bool(ours.error) == bool(stan.error) and same_dims(ours.dims, stan.dims):
        return Finding(Verdict.SAME)
    detail = f"ours {ours}; Stan {stan}"
    has_finite_arguments = all(np.isfinite(x).all() for x in case)
    if not (has_finite_arguments or is_finite(kernel, ours) or is_finite(kernel, stan)):
        return Finding(Verdict.NEITHER, detail)
    if is_beyond_domain(kernel, case, ours):
        return Finding(Verdict.UNDEFINED, detail)
    try:
        is_possible = draw_is_possible(kernel, case, stan if ours.error else ours)
    except UnavailableError as error:
        return Finding(Verdict.FAULT, f"{error}: {detail}")
    if ours.error:
        return Finding(Verdict.FAULT if is_possible else Verdict.UNDEFINED, detail)
    return Finding(Verdict.OUR_VALUE if is_possible else Verdict.FAULT, detail)


def draw_is_possible(kernel: Signature, case: Arguments, draw: Outcome) -> bool:
    if any(np.isnan(x).any() for x in case):
        return False
    result, formals = kernel.result, kernel.formals
    value = draw.values.reshape(result.shape(draw.dims))
    if "multinomial" in kernel.name:  # The density takes the number of trials from the counts.
        if value.sum() != case[1]:
            return False
        formals, case = formals[:1], case[:1]
    elif "lkj" in kernel.name:  # And this one its size.
        formals, case = formals[1:], case[1:]
    name = kernel.name.removesuffix("rng") + ("lpmf" if result.is_int else "lpdf")
    density = Exact(
        Signature(name, (result, *formals), Type("real")), (value, *case), value
    ).values()
    return density is not None and bool(density[0] > -np.inf)
