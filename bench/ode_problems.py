"""Initial value problems in Stan and in Python. The parameters are p, and the log density is a
weighted sum of the solution, so that its gradient holds the sensitivities."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import integrate, special

from common import Array

MODEL = """
functions {{
  {0.functions}
  vector f(real t, vector y, vector p, array[] real d) {{ {0.stan} }}
}}
data {{ int T, D; array[T] real ts; array[D] real d; matrix[T, {1}] weights; real rtol, atol; }}
parameters {{ vector[{2}] x; }}
model {{
  vector[{2}] p = {3}' .* exp(x);
  array[T] vector[{1}] path = {0.solver}_tol(f, {0.stan_start}', 0, ts, rtol, atol, 100000, p, d);
  for (i in 1:T) target += weights[i] * path[i];
}}"""


@dataclass
class Problem:
    stan: str
    stan_start: str  # Python reads it too.
    p: list[float]
    ts: list[float]
    # Of (t, y, p, middle): between two breaks, it takes the piece that holds `middle`.
    slope: Callable[[float, Array, Array, float], Any] | None = None
    breaks: Callable[[Array], list[float]] = lambda p: []
    exact: Callable[[float, Array], Any] | None = None  # Of (t, p), in place of the slope.
    d: list[float] = field(default_factory=list)
    functions: str = ""
    solver: str = "ode_rk45"
    least: float = 1  # The size of the smallest part of the state that matters.
    condition: float = 1  # How far the sensitivities exceed their final size on the way.

    def start(self, p: Array) -> Array:
        return np.array(eval(self.stan_start, {"p": [None, *p]}), dtype=float)

    def path(self, x: Array) -> Array:
        p = np.exp(x) * self.p
        if self.exact:
            return np.array([np.atleast_1d(self.exact(t, p)) for t in self.ts], dtype=float)
        y, found = self.start(p), {}
        for a, b in pairwise(
            sorted({0, *self.ts, *(t for t in self.breaks(p) if t < self.ts[-1])})
        ):
            y = found[b] = integrate.odeint(
                self.slope, y, [a, b], (p, (a + b) / 2), tfirst=True,
                rtol=1e-13, atol=1e-14 * self.least, tcrit=[b], mxstep=10**6, h0=1e-9,
            )[-1]  # fmt: skip
        return np.array([found[t] for t in self.ts])

    def weights(self) -> Array:
        path = self.path(np.zeros(len(self.p)))
        signs = np.random.default_rng(1).uniform(0.5, 1, path.shape)
        sizes = np.abs(path).max(axis=0)
        return np.array(signs / np.where(sizes > 0, sizes, 1) / path.size)

    def program(self, rtol: float) -> tuple[str, dict[str, Any]]:
        weights = self.weights()
        data = {
            "T": len(self.ts),
            "D": len(self.d),
            "ts": self.ts,
            "d": self.d,
            "weights": weights.tolist(),
        }
        source = MODEL.format(self, weights.shape[1], len(self.p), self.p)
        return source, data | {"rtol": rtol, "atol": rtol * self.least}

    def points(self) -> Array:
        points = 0.1 * np.random.default_rng(2).normal(size=(4, len(self.p)))
        points[0] = 0
        return points

    def answers(self, points: Array, h: float = 2e-4) -> tuple[Array, Array]:
        """The log densities, and their central differences of the fourth order."""
        weights = self.weights()

        def value(x: Array) -> float:
            return float((weights * self.path(x)).sum())

        def slope(x: Array, e: Array) -> float:
            return (
                (8 * (value(x + e) - value(x - e)) - value(x + 2 * e) + value(x - 2 * e)) / 12 / h
            )

        steps = h * np.eye(len(self.p))
        gradients = [[slope(x, e) for e in steps] for x in points]
        return np.array([value(x) for x in points]), np.array(gradients)


def robertson(_: float, y: Array, k: Array, __: float) -> list[float]:
    a = k[0] * y[0] - k[2] * y[1] * y[2]
    return [-a, a - k[1] * y[1] ** 2, k[1] * y[1] ** 2]


def hires(_: float, y: Array, k: Array, __: float) -> list[float]:
    binding = k[0] * y[5] * y[7] - k[1] * y[6]
    return [
        -k[2] * y[0] + 0.43 * y[1] + 8.32 * y[2] + k[3],
        k[2] * y[0] - 8.75 * y[1],
        -10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4],
        8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3],
        -1.745 * y[4] + 0.43 * (y[5] + y[6]),
        -k[0] * y[5] * y[7] + 0.69 * y[3] + 1.71 * y[4] - 0.43 * y[5] + 0.69 * y[6],
        binding,
        -binding,
    ]


def driven(t: float, p: Array) -> Any:
    """A stiff spring that follows cos(p[2] t), once it has stopped ringing."""
    response = p[0] / (p[0] - p[1] ** 2 + 2000j * p[1]) * np.exp(1j * p[1] * t)
    return [response.real, (1j * p[1] * response).real]


def infused(t: float, k: float, first: float, last: float) -> Any:
    """A compartment with elimination k, after a unit rate of input between two times."""
    first, last = min(t, first), min(t, last)
    return (np.exp(-k * (t - last)) - np.exp(-k * (t - first))) / k


def transit(t: float, k: float, power: float, rate: float) -> Any:
    """The same, after the input t^power exp(-rate t)."""
    a = power + 1
    return np.exp(-k * t) * special.gamma(a) * special.gammainc(a, (rate - k) * t) / (rate - k) ** a


def saturated(t: float, p: Array) -> Any:
    """Michaelis-Menten elimination of a dose of 100 (Schnell and Mendoza, 1997)."""
    return p[1] * special.wrightomega(np.log(100 / p[1]) + (100 - p[0] * t) / p[1])


def threshold(t: float, p: Array) -> Any:
    """Elimination is p[2] + p[1] above the level p[3], and p[1] below."""
    start, slow, extra, level = p
    crossing = np.log(start / level) / (slow + extra)
    return start * np.exp(-slow * t - extra * min(t, crossing))


def thermostat(t: float, p: Array) -> Any:
    """It heats up to the set point and stays there, until the heater's supply ends."""
    power, loss, set_point, end = p
    heated = min(power / loss * (1 - np.exp(-loss * min(t, end))), set_point)
    return heated * np.exp(-loss * max(t - end, 0))


def overflow(t: float, p: Array) -> Any:
    """An inflow that fades fills a tank to its rim, and then no longer makes up for the leak."""
    inflow, leak, rim = p

    def free(t: float, start: float, level: float) -> Any:
        return level + inflow * (np.exp(-start) - np.exp(-t)) - leak * (t - start)

    leaves = np.log(inflow / leak)
    return min(free(t, 0, 0), rim) if t < leaves else free(t, leaves, rim)


STIFF = {
    "Robertson": Problem(
        """real a = p[1] * y[1] - p[3] * y[2] * y[3];
           return [-a, a - p[2] * square(y[2]), p[2] * square(y[2])]';""",
        "[1, 0, 0]", [0.04, 3e7, 1e4], [0.01, 0.4, 40, 4e3, 4e5], robertson,
        solver="ode_bdf", least=1e-5,
    ),
    "HIRES": Problem(
        """real binding = p[1] * y[6] * y[8] - p[2] * y[7];
           return [-p[3] * y[1] + 0.43 * y[2] + 8.32 * y[3] + p[4],
                   p[3] * y[1] - 8.75 * y[2],
                   -10.03 * y[3] + 0.43 * y[4] + 0.035 * y[5],
                   8.32 * y[2] + 1.71 * y[3] - 1.12 * y[4],
                   -1.745 * y[5] + 0.43 * (y[6] + y[7]),
                   -p[1] * y[6] * y[8] + 0.69 * y[4] + 1.71 * y[5] - 0.43 * y[6] + 0.69 * y[7],
                   binding, -binding]';""",
        "[1, 0, 0, 0, 0, 0, 0, 0.0057]", [280, 1.81, 1.71, 0.0007], [5, 50, 321.8122], hires,
        solver="ode_bdf", least=1e-3,
    ),
    "van der Pol": Problem(
        "return [y[2], p[1] * (1 - square(y[1])) * y[2] - y[1]]';",
        "[p[2], 0]", [1000, 2], [300, 1200, 2000],
        lambda t, y, p, _: [y[1], p[0] * (1 - y[0] ** 2) * y[1] - y[0]],
        solver="ode_bdf", least=1e-3, condition=1000,
    ),
    "a fast forced compartment": Problem(
        "return [-p[1] * y[1] + 1 + sin(t), p[1] * y[1] - p[2] * y[2]]';",
        "[1, 0]", [3000, 0.1], list(range(1, 31)),
        lambda t, y, p, _: [-p[0] * y[0] + 1 + np.sin(t), p[0] * y[0] - p[1] * y[1]],
        solver="ode_adams", least=1e-3,
    ),
    "fast binding with infusions": Problem(
        """real bound = p[1] * y[1] * (1 - y[2]) - 50 * y[2];
           return [(fmod(t, 12) < p[3] ? 1 : 0) - p[2] * y[1] - bound, bound]';""",
        "[0, 0]", [1e4, 0.3, 0.7], [6, 30, 47],
        lambda t, y, p, middle: [
            (middle % 12 < p[2]) - p[1] * y[0] - (p[0] * y[0] * (1 - y[1]) - 50 * y[1]),
            p[0] * y[0] * (1 - y[1]) - 50 * y[1],
        ],
        lambda p: [12 * k + on for k in range(4) for on in (0, p[2])], least=1e-2,
    ),
    "a fast rotation that needs pivots": Problem(
        "return [y[2], -p[1] * y[1] - 2000 * y[2] + p[1] * cos(p[2] * t)]';",
        "[0, 0]", [1e8, 0.8], [1, 7], exact=driven,
    ),
}  # fmt: skip

RING = complex(-0.05, np.sqrt(9 - 0.05**2))

SMOOTH = {
    "an input that starts flat": Problem(
        "return [100 * t^3 * exp(-p[2] * t) - p[1] * y[1]]';", "[0]", [0.02, 4], [48, 72, 96],
        exact=lambda t, p: 100 * transit(t, p[0], 3, p[1]),
    ),
    "the same beside a slow decay": Problem(
        "return [100 * t^3 * exp(-p[2] * t) - p[1] * y[1]]';", "[3]", [1e-5, 40], [4800],
        exact=lambda t, p: 100 * transit(t, p[0], 3, p[1]) + 3 * np.exp(-p[0] * t),
    ),
    "a transit chain after a lag": Problem(
        "return [(t > p[3] ? exp(gamma_lpdf(t - p[3] | 6, p[2])) : 0) - p[1] * y[1]]';",
        "[0]", [0.02, 9, 20], [100],
        exact=lambda t, p: p[1] ** 6 / 120 * transit(t - p[2], p[0], 5, p[1]),
    ),
    "a narrow bell": Problem(
        "return [exp(normal_lpdf(t | p[2], p[3])) - p[1] * y[1]]';", "[0]", [0.05, 17, 0.02], [40],
        exact=lambda t, p: np.exp(-p[0] * (t - p[1]) + (p[0] * p[2]) ** 2 / 2),
    ),
    "a window of two logistic curves": Problem(
        "return [inv_logit(200 * (t - p[1])) - 1 / (1 + exp(-200 * (t - p[1] - p[2])))]';",
        "[0]", [13, 0.4], [50], exact=lambda t, p: p[1],
    ),
    "sharp periodic pulses": Problem(
        "return [exp(p[1] * (cos(t) - 1))]';", "[0]", [5000], [7 * np.pi],
        exact=lambda t, p: 7 * np.pi * special.i0e(p[0]),
    ),
    "a long transit chain": Problem(
        "return exp(gamma_lpdf(t | 61, p[2])) - p[1] * y;", "[p[3]]", [0.002, 250, 0.5], [168],
        exact=lambda t, p: np.exp(-p[0] * t) * (p[2] + (p[1] / (p[1] - p[0])) ** 61),
    ),
    "a bell in the log of time": Problem(
        "return [t > 0 ? exp(-square(log(t / p[1]) / p[2]) / 2) / t : 0]';", "[0]", [60, 0.01],
        [500], exact=lambda t, p: np.sqrt(2 * np.pi) * p[1], least=0.01,
    ),
    "0 / 0 at one time": Problem(
        "return [-expm1(-square(t - p[1])) / square(t - p[1])]';", "[0]", [3], [7],
        exact=lambda t, p: sum(
            np.sqrt(np.pi) * special.erf(u) + np.expm1(-(u**2)) / u for u in (p[0], t - p[0])
        ),
    ),
    "a pole just below 0": Problem(
        "return [-p[1] * y[1] / (p[2] + y[1]), 1]';", "[100, 0]", [10, 1e-3], [5, 19],
        exact=lambda t, p: [saturated(t, p), t],
    ),
    "at rest": Problem(
        "return p[2] - p[1] * y;", "[1]", [2, 2], [10, 50],
        exact=lambda t, p: p[1] / p[0] + (1 - p[1] / p[0]) * np.exp(-p[0] * t),
    ),
    "at rest at 0": Problem(
        "return [y[2], p[1] - 1 - 9 * y[1] - 0.1 * y[2], 1]';", "[0, 0, 0]", [1], [3, 20],
        exact=lambda t, p: [
            (p[0] - 1) / 9 * (1 - (np.exp(RING * t) * (1 - 0.05j / RING.imag)).real),
            (p[0] - 1) * np.exp(RING * t).imag / RING.imag,
            t,
        ],
    ),
}  # fmt: skip

DOSES = [1.5, 9, 30, 30.5, 71]


def after_doses(t: float, p: Array) -> Any:
    return sum(infused(t, p[0], dose + p[1], dose + p[1] + p[2]) for dose in DOSES)


SWITCHED = {
    "an infusion that stops": Problem(
        "return [(t < 0.5 ? 1 : 0) - p[1] * y[1]]';", "[0]", [0.05], [4, 8, 12, 24],
        exact=lambda t, p: infused(t, p[0], 0, 0.5), solver="ode_bdf",
    ),
    "an infusion that stops at an output": Problem(
        "return [(t <= 4) + step(8 - t) - p[1] * y[1]]';", "[0]", [0.05], [4, 8, 12],
        exact=lambda t, p: infused(t, p[0], 0, 4) + infused(t, p[0], 0, 8),
    ),
    "a late dose": Problem(
        "return [(t >= p[2] && t < p[2] + 1 ? 1 : 0) - p[1] * y[1]]';", "[0]", [0.05, 15], [4, 24],
        exact=lambda t, p: infused(t, p[0], p[1], p[1] + 1),
    ),
    "a bolus": Problem(
        "return [(abs(t - p[2]) < 1e-5 ? 5e4 : 0) - p[1] * y[1]]';", "[0]", [0.05, 15], [24],
        exact=lambda t, p: np.exp(-p[0] * (t - p[1])),
    ),
    "a window as a product": Problem(
        "return [((t - p[2]) * (t - p[2] - 0.1) < 0) - p[1] * y[1]]';", "[0]", [0.05, 15], [24],
        exact=lambda t, p: infused(t, p[0], p[1], p[1] + 0.1), least=0.1,
    ),
    "Weibull input after a lag": Problem(
        "return [t >= p[1] ? exp(weibull_lpdf(t - p[1] | p[2], 2)) : 0]';", "[0]", [0.7, 0.8],
        [1.5, 6], exact=lambda t, p: -np.expm1(-(((t - p[0]) / 2) ** p[1])),
    ),
    "an input that is not defined at its lag": Problem(
        "return [t < p[1] ? 0 : exp(-square(log(t - p[1])) / 2) / (t - p[1])]';", "[0]", [0.7], [5],
        exact=lambda t, p: np.sqrt(2 * np.pi) * special.ndtr(np.log(t - p[0])),
    ),
    "a sign as a quotient": Problem(
        "return [(t - p[1]) / abs(t - p[1])]';", "[0]", [2], [7], exact=lambda t, p: t - 2 * p[0],
    ),
    "a loop over doses": Problem(
        """real rate = 0;
           for (dose in d) if (t > dose + p[2] && t <= dose + p[2] + p[3]) rate += 1;
           return rate - p[1] * y;""",
        "[0]", [0.1, 0.3, 0.8], [24, 48, 96], exact=after_doses, d=DOSES,
    ),
    "a recursion over doses": Problem(
        "return rate(t - p[2], d, p[3]) - p[1] * y;",
        "[0]", [0.1, 0.3, 0.8], [24, 48, 96], exact=after_doses, d=DOSES,
        functions="""real rate(real t, array[] real doses, real duration) {
                       if (size(doses) == 0 || t < doses[1]) return 0;
                       return (t < doses[1] + duration) + rate(t, doses[2:], duration);
                     }""",
    ),
    "daily doses": Problem(
        "return (t - p[3] * floor(t / p[3]) < p[2]) - p[1] * y;", "[0]", [0.1, 0.25, 24], [200],
        exact=lambda t, p: sum(infused(t, p[0], k * p[2], k * p[2] + p[1]) for k in range(20)),
        least=0.1,
    ),
    "a short season": Problem(
        "return (sin(t) > 1 - p[2]) - p[1] * y;", "[0]", [0.01, 1e-3], [50],
        exact=lambda t, p: sum(
            infused(t, p[0], c - np.arccos(1 - p[1]), c + np.arccos(1 - p[1]))
            for c in np.pi / 2 + 2 * np.pi * np.arange(9)
        ),
    ),
    "a rate that is looked up": Problem(
        """int i = 1;
           while (i <= size(d) && t >= d[i]) i += 1;
           return -p[i] * y;""",
        "[1]", [0.1, 2, 0.01, 0.3], [5, 12], d=[3, 3.2, 9],
        exact=lambda t, p: np.exp(-p @ np.diff(np.minimum([0, 3, 3.2, 9, np.inf], t))),
    ),
    "a rate for each week": Problem(
        """real rate = p[1];
           for (k in 1:size(d)) if (t >= d[k]) rate = p[k + 1];
           return [-rate * y[1], p[14] * (y[1] - y[2])]';""",
        "[p[15], 0]", [0.01, 0.03] * 6 + [0.02, 40, 2], [3, 30, 95], d=list(range(7, 85, 7)),
        slope=lambda t, y, p, middle: [-p[min(int(middle / 7), 12)] * y[0], p[13] * (y[0] - y[1])],
        breaks=lambda p: list(range(7, 85, 7)),
    ),
    "a ramp": Problem(
        "return [fmin(fmax(t - p[1], 0), p[2])]';", "[0]", [3, 0.5], [10],
        exact=lambda t, p: p[1] * (t - p[0] - p[1] / 2),
    ),
    "a threshold": Problem(
        "return -(p[2] + (y[1] > p[4] ? p[3] : 0)) * y;", "[p[1]]", [5, 0.1, 0.8, 2], [0.3, 3, 9],
        exact=threshold,
    ),
    "a store that runs out": Problem(
        "real flow = y[1] > 0 ? p[2] : 0; return [-flow, flow - p[3] * y[2]]';",
        "[p[1], 0]", [2, 0.7, 0.2], [1, 8],
        exact=lambda t, p: [max(p[0] - p[1] * t, 0), p[1] * infused(t, p[2], 0, p[0] / p[1])],
    ),
    "a narrow band of the state": Problem(
        "return [p[1], y[1] > p[2] && y[1] < p[2] + 0.01]';", "[0, 0]", [0.5, 3], [20],
        exact=lambda t, p: [p[0] * t, 0.01 / p[0]], least=0.01,
    ),
    "a guard at 0": Problem(
        "return [-p[1] * fmax(y[1], 0), p[1] * abs(y[1])]';", "[1, 0]", [3], [1, 500],
        exact=lambda t, p: [np.exp(-p[0] * t), 1 - np.exp(-p[0] * t)],
    ),
    "a thermostat": Problem(
        "return (y[1] < p[3] && t < p[4] ? p[1] : 0) - p[2] * y;",
        "[0]", [3, 0.5, 2, 6], [0.4, 4, 9], exact=thermostat,
    ),
    "a set point that moves": Problem(
        "return (y[1] < p[1] + sin(p[2] * t) ? 9 : 0) - y;", "[0]", [3, 0.7], [2, 9],
        exact=lambda t, p: p[0] + np.sin(p[1] * t),
    ),
    "three stores that stay empty": Problem(
        """vector[3] out;
           for (i in 1:3) out[i] = y[i] > 0 ? p[i] : 0;
           return [p[4] - out[1], out[1] - out[2], 0.1 - out[3], out[2] + out[3] - y[4]]';""",
        "[1, 1, 1, 0]", [1, 1.5, 0.8, 0.2], [30, 40],
        exact=lambda t, p: [0, 0, 0, p[3] + 0.1],
    ),
    "a round wall": Problem(
        "return (dot_self(y) < p[1] ? 1 : -1) * y + p[2] * [-y[2], y[1]]';", "[0.5, 0]", [2, 0.6],
        [3, 8], exact=lambda t, p: np.sqrt(p[0]) * np.array([np.cos(p[1] * t), np.sin(p[1] * t)]),
    ),
    "a tank that overflows": Problem(
        "return [(y[1] < p[3] ? p[1] * exp(-t) : 0) - p[2]]';",
        "[0]", [5, 0.2, 1.5], [0.1, 2, 6], exact=overflow,
    ),
    "an iteration to convergence": Problem(
        """real root = 1 + y[1], change = 1;
           while (abs(change) > 1e-15) { change = (y[1] / root - root) / 2; root += change; }
           return [p[1] * root]';""",
        "[p[2]]", [0.3, 1], [1, 4], exact=lambda t, p: (np.sqrt(p[1]) + p[0] * t / 2) ** 2,
    ),
}  # fmt: skip

# Each reaches a rule of forward differentiation.
CONSTRUCTS = {
    "a matrix of data": Problem(
        "return to_matrix(d, 2, 2) * (p .* y);", "[1, p[1]]", [0.7, 1.2], [1, 3],
        lambda t, y, p, _: np.array([[-1, 0.5], [0.3, -0.8]]) @ (p * y), d=[-1, 0.3, 0.5, -0.8],
    ),
    "a Cholesky factor and a solve": Problem(
        """matrix[2, 2] a = add_diag(y * y', p);
           return -cholesky_decompose(a) * y + a \\ p;""",
        "[1, 2]", [0.7, 1.2], [1, 3],
        lambda t, y, p, _: (
            -np.linalg.cholesky(a := np.outer(y, y) + np.diag(p)) @ y + np.linalg.solve(a, p)
        ),
    ),
    "a recursion on vectors": Problem(
        "return -scaled(y, p, 2) + scaled(to_vector(d), to_vector(d), 1);",
        "[1, 2]", [0.7, 1.2], [1, 3], lambda t, y, p, _: -y * p**2 + [0.25, 4], d=[0.5, 2],
        functions="vector scaled(vector v, vector by, int n) {"
        "  if (n == 0) return v; return by .* scaled(v, by, n - 1); }",
    ),
    "an ODE inside": Problem(
        "return -ode_bdf(decay, y, 0, {p[2]}, p[1])[1];", "[1]", [0.7, 1.2], [1, 3],
        exact=lambda t, p: np.exp(-t * np.exp(-p[0] * p[1])),
        functions="vector decay(real t, vector y, real k) { return -k * y; }",
    ),
    "a root at 0": Problem(
        "return [p[1], y[1]^p[2] + sqrt(y[1])]';", "[0, 0]", [0.7, 0.6], [2],
        exact=lambda t, p: [p[0] * t, sum(t * (p[0] * t) ** a / (a + 1) for a in (p[1], 0.5))],
    ),
    "a rejection that only long steps meet": Problem(
        """if (y[1] < 0) reject("negative"); return [-p[1] * y[1], y[1]]';""", "[1, 0]", [2], [40],
        exact=lambda t, p: [0, 1 / p[0]],
    ),
}  # fmt: skip
