"""Derives the approximations in src/runtime/fits, and rewrites those files."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath as mp

FOLDER = Path(__file__).resolve().parent.parent / "src/runtime/fits"
ROUNDS, NODES_PER_UNKNOWN, TEST_POINTS = 5, 3, 300
mp.mp.dps = 90

Real = Any  # mpmath has no types.
Function = Callable[[Real], Real]


@dataclass(frozen=True)
class Fit:
    """A polynomial, or with two degrees a ratio of two, for `function` on the range of `place`."""

    name: str
    meaning: str
    function: Function
    place: Function  # From (0, 1) to where the nodes go.
    degrees: tuple[int, ...]
    size: Function | None = None  # What an error is relative to, if not to the function.


def nodes(fit: Fit, count: int) -> list[tuple[Real, Real, Real]]:
    """Chebyshev's, each with the value and its size."""
    places = [fit.place(mp.sin(mp.pi * (k + 0.5) / (2 * count)) ** 2) for k in range(count)]
    values = map(fit.function, places)
    return [(x, y, fit.size(x) if fit.size else y) for x, y in zip(places, values, strict=True)]


def value(coefficients: Sequence[Real], x: Real) -> Real:
    return mp.polyval(coefficients[::-1], x)


def solve(fit: Fit) -> tuple[list[float], list[float]]:
    """Least squares on (P - f Q) / Q, with the last round's Q below (Sanathanan and Koerner)."""
    above, below = (*fit.degrees, 0)[:2]
    points, bottom = nodes(fit, NODES_PER_UNKNOWN * (above + below + 1)), [mp.mpf(1)]
    for _ in range(ROUNDS):
        rows, goals = [], []
        for x, y, size in points:
            weight = 1 / (size * value(bottom, x))
            row = [x**k for k in range(above + 1)] + [-y * x**k for k in range(1, below + 1)]
            rows.append([weight * entry for entry in row])
            goals.append(weight * y)
        found = list(mp.qr_solve(mp.matrix(rows), mp.matrix(goals))[0])
        top, bottom = found[: above + 1], [mp.mpf(1), *found[above + 1 :]]
    return [float(c) for c in top], [float(c) for c in bottom]


def estrin(terms: list[str], power: int = 1) -> str:
    if len(terms) == 1:
        return terms[0][1:-1]
    factor = f"x{power}" if power > 1 else "x"
    pairs = [
        f"({low} + {factor} * {high})" for low, high in zip(terms[::2], terms[1::2], strict=False)
    ]
    return estrin(pairs + terms[2 * len(pairs) :], 2 * power)


def polynomial(name: str, coefficients: Sequence[float]) -> str:
    squares = ["x2 = x * x", "x4 = x2 * x2", "x8 = x4 * x4"]
    powers = ", ".join(squares[: (len(coefficients) - 1).bit_length() - 1])
    body = f"vec {powers}; return {estrin([repr(c) for c in coefficients])};"
    return f"VEC_INLINE vec {name}(vec x) {{ {body} }}\n"


def code(fit: Fit) -> str:
    top, bottom = solve(fit)
    errors = [(value(top, x) / value(bottom, x) - y) / s for x, y, s in nodes(fit, TEST_POINTS)]
    comment = f"/* {fit.meaning}. Within {float(max(map(abs, errors))):.0e}. */\n"
    if len(bottom) == 1:
        return comment + polynomial(fit.name, top)
    return (
        f"{comment}{polynomial(f'{fit.name}_top', top)}\n{polynomial(f'{fit.name}_bottom', bottom)}"
    )


def up_to(end: Real) -> Function:
    return lambda u: end * u


def by_logs(start: Real, end: Real, shift: float) -> Function:
    """Even in log(x + shift), as suits a function with a singularity at -shift."""
    return lambda u: (start + shift) * (mp.mpf(end + shift) / (start + shift)) ** u - shift


def of_root(function: Function) -> Function:
    return lambda z: function(mp.sqrt(z))


def stirling_remainder(x: Real) -> Real:
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def scaled_tail(t: Real) -> Real:
    return mp.ncdf(-t) * mp.exp(t * t / 2)


def central_quantile(x: Real) -> Real:
    q = mp.sqrt(mp.mpf(0.1875) - x)
    return mp.sqrt(2) * mp.erfinv(2 * q) / q


def tail_quantile(x: Real) -> Real:
    return mp.findroot(lambda t: mp.log(mp.ncdf(-t)) + (x + 1.5) ** 2, 1.4 * (x + 1))


SMALL, LARGE, EIGHTH_TURN = by_logs(0, 10, 1), up_to(0.01), up_to(0.62)
FILES = {
    "gamma": [
        Fit(
            "small_lgamma",
            "lgamma(x + 1) / (x (x - 1)) on [0, 10]",
            lambda x: mp.loggamma(x + 1) / (x * (x - 1)),
            SMALL,
            (9, 9),
        ),
        Fit(
            "small_digamma",
            "digamma(x + 1) on [0, 10]",
            lambda x: mp.digamma(x + 1),
            SMALL,
            (8, 8),
            lambda x: 1 + 1 / x,
        ),
        Fit(
            "small_trigamma",
            "trigamma(x + 1) on [0, 20]",
            lambda x: mp.psi(1, x + 1),
            by_logs(0, 20, 1),
            (7, 8),
        ),
        Fit(
            "large_lgamma",
            "a times the remainder of Stirling's formula, in x = 1 / a^2 for a >= 10",
            of_root(lambda r: stirling_remainder(1 / r) / r),
            LARGE,
            (4,),
            of_root(lambda r: 1 / r),
        ),
        Fit(
            "large_digamma",
            "a^2 (log a - 1 / (2 a) - digamma(a)), in x = 1 / a^2 for a >= 10",
            of_root(lambda r: (-mp.log(r) - r / 2 - mp.digamma(1 / r)) / r**2),
            LARGE,
            (4,),
            of_root(lambda r: 0.1 / r),
        ),
    ],
    "normal": [
        Fit(
            "normal_tail",
            "Phi(-x) exp(x^2 / 2) for x >= 0",
            scaled_tail,
            lambda u: 4 * u / (1 - u),
            (10, 11),
        ),
        Fit(
            "small_erf",
            "erf(a) / a, in x = a^2 on [0, 0.25]",
            of_root(lambda a: mp.erf(a) / a),
            up_to(0.25),
            (8,),
        ),
    ],
    "quantile": [
        Fit(
            "central_quantile",
            "inv_Phi(1 / 2 + q) / q, in x = 3 / 16 - q^2 for x >= 0",
            central_quantile,
            by_logs(0, 0.1875, 0.0625),
            (8, 8),
        ),
        Fit(
            "tail_quantile",
            "-inv_Phi(p), in x = sqrt(-log p) - 3 / 2 on [0, 26]",
            tail_quantile,
            by_logs(0, 26, 1.5),
            (11, 10),
        ),
    ],
    "sine": [
        Fit(
            "sine_excess",
            "(sin a - a) / a^3, in x = a^2 for |a| <= pi / 4",
            of_root(lambda a: (mp.sin(a) - a) / a**3),
            EIGHTH_TURN,
            (5,),
            lambda z: 1 / z,
        ),
        Fit(
            "cosine_excess",
            "(cos a - 1 + a^2 / 2) / a^4, in x = a^2 for |a| <= pi / 4",
            of_root(lambda a: (mp.cos(a) - 1 + a**2 / 2) / a**4),
            EIGHTH_TURN,
            (5,),
            lambda z: 1 / z**2,
        ),
    ],
}


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for name, fits in FILES.items():
        guard, path = f"METRO_RUNTIME_FITS_{name.upper()}_H", FOLDER / f"{name}.h"
        path.write_text(
            "/* Written by scripts/fit_functions.py. Generated models embed it after vec.h. */\n"
            f"#ifndef {guard}\n#define {guard}\n\n"
            '#ifndef METRO_LANES_VEC_H\n#include "lanes/vec.h"\n#endif\n\n'
            + "\n".join(map(code, fits))
            + "\n#endif\n"
        )
        subprocess.run(["clang-format", "-i", path], check=True)


if __name__ == "__main__":
    main()
