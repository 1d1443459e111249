"""Runs every signature once at ordinary values, as a generated quantity of exactly its type."""

import functools
import itertools
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

import metrolane
from calls.cases import container_cases, generator, is_ordinary, scalars, usual_scalars
from calls.exact import UnavailableError
from calls.judge import Finding, Trial, Verdict, is_close
from calls.kernels import Kernels, is_reduced, is_scalar
from calls.outcome import Arguments, Outcome
from calls.signatures import Signature, Type
from calls.stan_math import StanMath
from common import Array

DRAWS = 1000
# Two samples of DRAWS from one distribution are further apart with the chance 2 exp(-DRAWS d^2),
# which is 3e-10 (Kolmogorov and Smirnov).
DISTANCE = 0.15


@dataclass(frozen=True)
class Variant:
    signature: Signature
    kernel: Signature
    arguments: Arguments
    parts: list[Arguments]  # The calls of the kernel that make up its result.


def mapped_shape(rank: int) -> tuple[int, ...]:
    return [(), (3,), (2, 3)][rank] if rank < 3 else (2, *[1] * (rank - 2), 2)


def spread(signature: Signature, kernel: Signature, pairs: Sequence[Sequence[float]]) -> Variant:
    """Each container holds its pair of values in a pattern that shows any change of order."""
    shape = mapped_shape(max((formal.rank for formal in signature.formals), default=0))
    pattern = np.array([0, 1, 1, 0, 0, 1])[: int(np.prod(shape))].reshape(shape)
    if len(shape) > 2:
        pattern = np.array([0, 1, 0, 0]).reshape(shape)
    arguments = tuple(
        np.array(pair, dtype=float)[pattern if formal.rank else 0] + np.zeros(())
        for formal, pair in zip(signature.formals, pairs, strict=True)
    )
    elements = zip(*(np.broadcast_to(x, shape).ravel() for x in arguments), strict=True)
    parts = [scalars(each) for each in elements] or [()]
    return Variant(signature, kernel, tuple(map(np.asarray, arguments)), parts)


class Planner:
    """Finds ordinary arguments, at which Stan gives a value."""

    def __init__(self, kernels: Kernels, stan: StanMath) -> None:
        self.kernels, self.stan = kernels, stan
        self.pairs: dict[tuple[Signature, tuple[bool, ...]], list[tuple[float, ...]]] = {}

    def is_valid(self, kernel: Signature, point: Sequence[float], strictly: bool) -> bool:
        if strictly:
            return is_ordinary(kernel, point, self.stan)
        return not self.stan.call(kernel, scalars(point)).error

    def find_pairs(self, kernel: Signature, ints: tuple[bool, ...]) -> list[tuple[float, ...]]:
        """Two values for each argument, of which every mix is valid."""
        usual = usual_scalars(kernel, self.stan, 8) or [(1.0,) * len(ints)]
        wholes = itertools.product((2, 1, 3, 0, -1), repeat=len(ints))
        points = [
            tuple(np.where(ints, whole, point).tolist()) for whole in wholes for point in usual
        ]
        points = list(dict.fromkeys(points))
        generator(kernel).shuffle(points)
        for strictly in (True, False):
            is_valid = functools.partial(self.is_valid, kernel, strictly=strictly)
            valid = list(itertools.islice(filter(is_valid, points), 5))
            candidates = [list(zip(a, b, strict=True)) for a in valid for b in valid]
            for pairs in sorted(candidates, key=lambda pairs: sum(a == b for a, b in pairs)):
                if all(map(is_valid, itertools.product(*pairs))):
                    return list(pairs)
        return list(zip(points[0], points[0], strict=True))

    def works(self, variant: Variant) -> bool:
        return not any(self.stan.call(variant.kernel, part).error for part in variant.parts)

    def plan(self, signature: Signature) -> Variant:
        kernel = self.kernels.of(signature)
        if is_scalar(kernel):
            key = kernel, tuple(formal.is_int for formal in signature.formals)
            if key not in self.pairs:
                self.pairs[key] = self.find_pairs(*key)
            return spread(signature, kernel, self.pairs[key])
        cases = container_cases(signature)
        usual = next(cases)
        filled = (case for case in cases if all(x.size for x in case))
        valid = (x for x in itertools.chain([usual], filled) if not self.stan.call(kernel, x).error)
        arguments = next(valid, usual)
        return Variant(signature, kernel, arguments, [arguments])


def exactly(dims: int) -> str:
    """An int would pass for a real by promotion, so it goes to an overload with no result."""
    real, whole = Type("real", dims), Type("int", dims)
    return f"{real} exactly({real} x) {{ return x; }} void exactly({whole} x) {{ }}"


def result_shape(variant: Variant, first: Outcome) -> tuple[int, ...]:
    result = variant.signature.result
    if is_scalar(variant.kernel):
        return mapped_shape(result.rank)
    return result.shape(first.dims)


def program(variants: Sequence[Variant], stan: StanMath) -> tuple[str, dict[str, Array]]:
    """Line k + 2 holds the call of variant k."""
    names: dict[tuple[Type, bytes, tuple[int, ...]], str] = {}
    data, declarations, lines = {}, [], []
    for number, variant in enumerate(variants):
        signature, words = variant.signature, []
        for formal, x in zip(signature.formals, variant.arguments, strict=True):
            name = names.setdefault((formal, x.tobytes(), x.shape), f"a{len(names)}")
            if name not in data:
                data[name] = x
                declarations.append(f"{formal.sized(x.shape)} {name};")
            words.append(name)
        shape = result_shape(variant, stan.call(variant.kernel, variant.parts[0]))
        start = f"{signature.result.sized(shape)} r{number}"
        if signature.is_assignment:
            lines.append(f"{start} = {words[0]}; {signature.call([f'r{number}', words[1]])};")
        else:
            wrapper = "exactly" if signature.result.base == "real" else ""
            lines.append(f"{start} = {wrapper}({signature.call(words)});")
    functions = " ".join(map(exactly, sorted({each.signature.result.dims for each in variants})))
    has_jacobian = variants[0].signature.has_jacobian
    block = "transformed parameters" if has_jacobian else "generated quantities"
    head = f"functions {{ {functions} }} data {{ {' '.join(declarations)} }} {block} {{"
    return "\n".join([head, *lines, "}"]), data


def distance(a: Array, b: Array) -> float:
    """Between the two empirical distributions. Rounding is no difference."""
    samples = [np.sort(x.astype(np.float32)) for x in (a, b)]
    both = np.concatenate(samples)
    below_a, below_b = (np.searchsorted(x, both, "right") / x.size for x in samples)
    return float(abs(below_a - below_b).max())


class Runner:
    def __init__(self, stan: StanMath) -> None:
        self.stan = stan
        self.samples: dict[tuple[int, str], Array] = {}
        self.findings: dict[tuple[tuple[int, str], bytes], Finding] = {}

    def sample(self, kernel: Signature, part: Arguments) -> Array:
        key = self.stan.request(kernel, part)
        if key not in self.samples:
            self.samples[key] = np.array(
                [got.values for got in self.stan.draws(kernel, part, DRAWS)]
            )
        return self.samples[key]

    def judge_draws(self, variant: Variant, draws: Array) -> Finding:
        theirs = np.hstack([self.sample(variant.kernel, part) for part in variant.parts])
        furthest = max(itertools.starmap(distance, zip(draws.T, theirs.T, strict=True)))
        if furthest <= DISTANCE:
            return Finding(Verdict.SAME)
        return Finding(Verdict.FAULT, f"the distributions of the draws differ by {furthest:.2f}")

    def judge_values(self, variant: Variant, values: Array) -> Finding:
        signature, kernel = variant.signature, variant.kernel
        theirs = [self.stan.call(kernel, part) for part in variant.parts]
        if any(outcome.error for outcome in theirs):
            return Finding(Verdict.FAULT, f"Stan gives {theirs[0]} at ordinary arguments")
        join: Callable[[Array], Array] = np.asarray
        if is_scalar(kernel) and is_reduced(signature):
            join = np.prod if signature.name.endswith("_cdf") else np.sum
        wanted = np.ravel(join(np.concatenate([outcome.values for outcome in theirs])))
        if is_close(kernel, values, wanted):
            return Finding(Verdict.SAME)
        trials = (
            Trial(kernel, part, outcome, Outcome(values=values))
            for part, outcome in zip(variant.parts, theirs, strict=True)
        )
        rights = [self.right_values(trial) for trial in trials]
        right = np.ravel(join(np.concatenate(rights)))
        verdict = Verdict.OUR_VALUE if is_close(kernel, values, right) else Verdict.FAULT
        return Finding(
            verdict, f"ours {values.tolist()}; Stan {wanted.tolist()}; right {right.tolist()}"
        )

    def right_values(self, trial: Trial) -> Array:
        try:
            right = trial.right_values()
        except UnavailableError:
            right = None
        return np.array([np.nan]) if right is None else right[: trial.stan.values.size]

    def run(self, variants: Sequence[Variant]) -> list[Finding]:
        """After an error, the line that it names is a fault and the others run again."""
        if not variants:
            return []
        source, data = program(variants, self.stan)
        is_random = variants[0].signature.is_random
        try:
            with warnings.catch_warnings(action="ignore"):
                fit = metrolane.Model(source).sample(
                    data, chains=1, draws=DRAWS if is_random else 4, seed=1, quiet=True
                )
        except metrolane.MetrolaneError as error:
            named = re.findall(r"<string>:(\d+):\d+: (.*)", str(error))
            faults = {int(line) - 2: Finding(Verdict.FAULT, message) for line, message in named}
            if not faults or min(faults) < 0:
                raise
            rest = iter(self.run([each for k, each in enumerate(variants) if k not in faults]))
            return [faults[k] if k in faults else next(rest) for k in range(len(variants))]
        results = (f"r{k}" for k in range(len(variants)))
        draws = [fit[name][0] if name in fit else np.empty((DRAWS, 0)) for name in results]
        return [
            self.judge_draws(variant, own.reshape(DRAWS, -1))
            if is_random
            else self.judge_values(variant, own[0].ravel())
            for variant, own in zip(variants, draws, strict=True)
        ]
