"""The arguments that a kernel is called with: ordinary ones, then edges in one place or in all."""

import itertools
import math
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from calls.exact import Exact
from calls.exact_scalars import SCALARS
from calls.kernels import is_reduced, is_scalar
from calls.outcome import Arguments
from calls.roles import ordinary, roles_of
from calls.signatures import Signature, Type
from calls.stan_math import StanMath
from common import Array

INF, NAN = math.inf, math.nan
REALS = [0.3, 0.6, 0.85, 1.7, 2.4, 5.5, 12.25, -0.2, -0.3, -0.7, -1.6, -4.5]
INTS = [0, 1, 2, 3, 5, 9, 20]
REAL_EDGES = [0, 1, -1, 2, -2, 0.5, 40, -40, 1e10, -1e10, 1e-10, -1e-10, INF, -INF, NAN]
EXTREMES = [1e300, -1e300, 1e-300, -1e-300, 710, -750, 1 - 2**-53, 1 + 2**-52, 2.5, -0.5, 1000]
INT_EDGES = [0, 1, 2, -1, -3, 100]
SIZE_EDGES = [-1, 0, 1, 2, 3, 4]

# Where one method gives way to another, or a series is slow or cancels.
FURTHER: dict[str, list[tuple[float, ...]]] = {
    "hypergeometric_2F1": [
        (a, b, c, z)
        for a, b, c in [
            (-3, 8, 2.5),
            (-30, 18.5, 2.5),
            (1, 1, 2),
            (0.5, 1.5, 4),
            (20.5, -13.25, 3),
            (30, 25, 2.5),
            (2, -2, -4),
            (1.5, 2, -2.5),
            (0.5, 2, -1500.5),
        ]
        for z in (-1e6, -30, -1, -0.999, 0.5, 0.97, 0.999, 1 - 1e-9, 1, 3)
    ],
    "bessel_first_kind": [(2e6, 3), (2e6, 2.1e6), (-2000001, 3e6), (1.5e6, 1.5e6)],
    "bessel_second_kind": [(2e6, 3), (2e6, 2.1e6), (-2000001, 3e6)],
    "modified_bessel_first_kind": [(2e6, 3), (2e6, 1325487)],
    "modified_bessel_second_kind": [(2e6, 3), (2e6, 1325487)],
    "weibull_lpdf": [(12.25, 1e10, 12.25)],
    "frechet_lpdf": [(12.25, 1e10, 12.25)],
    "skew_double_exponential_cdf": [(0.3, 1.7, 2.4, 0), (2.4, 0.3, 1.7, 0)],
    "choose": [(30, 15), (33, 16), (34, 17), (2147483647, 1), (65536, 2)],
}
SERIES = [
    ([1.5], [2.5], -40),
    ([], [], -30),
    ([], [1.5], -400),
    ([-20, 12.5, 3], [1.5, 2], 0.9),
    ([1, 1, 1], [2, 2], 0.999),
    ([1, 1.5, 0.5], [2, 2.25], 1),
    ([1, 1, 1], [2, 2], -1),
    ([0.5, 1.5, 2], [1.25, 3], -0.9999),
    ([-3, 8], [2.5], 0.999),
    ([-2, 1.5, 2], [-4, 3], 5),
]


def generator(signature: Signature) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(signature.name.encode()))


def scalars(values: Sequence[float]) -> Arguments:
    return tuple(np.array(float(value)) for value in values)


def is_ordinary(kernel: Signature, point: Sequence[float], stan: StanMath) -> bool:
    """Stan gives a finite value. Some of its functions do so below 0, where they have none."""
    is_doubtful = min(point, default=0) <= 0 and kernel.name in SCALARS
    if is_doubtful and Exact(kernel, scalars(point), np.empty(0)).values() is None:
        return False
    outcome = stan.call(kernel, scalars(point))
    return not outcome.error and bool(np.isfinite(outcome.values).all())


def usual_scalars(kernel: Signature, stan: StanMath, count: int) -> list[tuple[float, ...]]:
    pools = [INTS if formal.is_int else REALS for formal in kernel.formals]
    points = list(itertools.product(*pools))
    shuffled = (points[k] for k in generator(kernel).permutation(len(points)))
    valid = (point for point in shuffled if is_ordinary(kernel, point, stan))
    return list(itertools.islice(valid, count))


def scalar_cases(kernel: Signature, stan: StanMath) -> Iterator[Arguments]:
    arity = len(kernel.formals)
    is_distribution = is_reduced(kernel) or kernel.is_random
    reals = REAL_EDGES + (EXTREMES + REALS) * (arity == 1 and not is_distribution)
    edges = [INT_EDGES if formal.is_int else reals for formal in kernel.formals]
    points = usual_scalars(kernel, stan, 8)
    points += [
        (*point[:k], edge, *point[k + 1 :])
        for point in points[:2]
        for k in range(arity)
        for edge in edges[k]
    ]
    if arity <= 2 and not is_distribution:
        points += itertools.product(*edges)
    points += [(tie,) * arity for tie in (0, 1, 2)] + FURTHER.get(kernel.name, [])
    return map(scalars, points)


def usual_shape(formal: Type, size: int) -> tuple[int, ...]:
    if formal.dims < 2:
        return (size,) * formal.rank
    return (size, *[1] * (formal.dims - 2), *[2] * (formal.rank - formal.dims + 1))


def usual_argument(
    formal: Type, role: str, shape: Sequence[int], random: np.random.Generator
) -> Array:
    if formal.is_int:
        numbers = random.integers(1, 4, shape).astype(float) if shape else np.array(2.0)
    else:
        signs = random.choice([-1, 1], shape) if shape else 1
        numbers = np.asarray(signs * random.integers(13, 120, shape) / 64)
    made = ordinary(role, numbers, formal.rank - formal.dims)
    return np.ceil(made) if formal.is_int else made


def usual_containers(kernel: Signature, shapes: Sequence[Sequence[int]] = ()) -> Arguments:
    random = generator(kernel)
    shapes = shapes or [usual_shape(formal, 3) for formal in kernel.formals]
    return tuple(
        usual_argument(formal, role, shape, random)
        for formal, role, shape in zip(kernel.formals, roles_of(kernel), shapes, strict=True)
    )


def with_element(x: Array, place: int, value: float) -> Array:
    changed = x.copy()
    changed.flat[place] = value
    return changed


def edges_of(formal: Type, x: Array, random: np.random.Generator) -> Iterator[Array]:
    if not formal.rank:
        yield from scalars(SIZE_EDGES if formal.is_int else [0, 1, -1, 1e10, 1e-10, INF, -INF, NAN])
        return
    yield from (0 * x, 0 * x + 1, -x, np.flip(x), usual_argument(formal, ".", x.shape, random))
    yield from (with_element(x, 0, 0), with_element(x, -1, x.flat[0]))
    if formal.is_int:
        yield from (with_element(x, 1, value) for value in (-1, 4, 9))
        return
    yield from (x * 1e10, x * 1e-10, x * 500)
    yield from (with_element(x, place, value) for place in (0, -1) for value in (INF, -INF, NAN))
    if formal.base == "matrix":
        rows = x.shape[-2]
        yield from (0 * x + np.eye(*x.shape[-2:]), np.tril(x), x.swapaxes(-1, -2))
        yield x[..., [0, 0, *range(2, rows)], :]
        yield with_element(x, 1, x.flat[1] + 0.25)


def container_cases(kernel: Signature) -> Iterator[Arguments]:
    usual, random = usual_containers(kernel), generator(kernel)
    yield usual
    ranks = [formal.rank for formal in kernel.formals]
    for size in (0, 1, 2, 4):
        yield usual_containers(kernel, [usual_shape(formal, size) for formal in kernel.formals])
    # Shortening some dimensions gives the shapes that are not square, and those that clash.
    for other in (2, 1, 0):
        sizes = list(itertools.product((3, other), repeat=sum(ranks)))
        for choice in random.permutation(len(sizes))[:64]:
            rest = iter(sizes[choice])
            yield usual_containers(kernel, [list(itertools.islice(rest, rank)) for rank in ranks])
    for k, formal in enumerate(kernel.formals):
        for edge in edges_of(formal, usual[k], random):
            yield (*usual[:k], edge, *usual[k + 1 :])
    if kernel.name in ("hypergeometric_pFq", "hypergeometric_3F2"):
        yield from (tuple(np.array(x, dtype=float) for x in series) for series in SERIES)


def summable(x: Array) -> Array:
    """A series takes about as many terms as its parameters are large, in mpmath too."""
    return np.where(np.isfinite(x), np.clip(x, -1000, 1000), x)


def cases_of(kernel: Signature, stan: StanMath) -> list[Arguments]:
    found = scalar_cases(kernel, stan) if is_scalar(kernel) else container_cases(kernel)
    if kernel.name in ("hypergeometric_2F1", "hypergeometric_3F2", "hypergeometric_pFq"):
        found = ((*map(summable, case[:-1]), case[-1]) for case in found)
    return list({stan.request(kernel, case): case for case in found}.values())


def has_edges(kernel: Signature) -> bool:
    """Arrays of any higher rank are treated as those of rank 1 are."""
    return all(formal.dims < 2 for formal in kernel.formals) or kernel.name == "to_matrix"


def written(kernel: Signature, arguments: Arguments) -> str:
    """For a report. An empty container shows its shape."""
    return kernel.call(
        (x.astype(int) if formal.is_int else x).tolist() if x.size else f"empty{list(x.shape)}"
        for formal, x in zip(kernel.formals, arguments, strict=True)
    )
