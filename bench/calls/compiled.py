"""Our side of a kernel: a model that calls it on data or on parameters, as a switch says.

The results come out through the gradient. Each finite element is multiplied by a parameter of its
own, and any other adds a code times a second parameter. A point must be finite, so an argument that
is not is the sum of a parameter and a datum.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import metrolane
from calls.outcome import Arguments, Outcome, weights
from calls.signatures import Signature, Type
from calls.stan_math import takes_parameters
from common import Array

Place = tuple[int, Type]
ROOM = 520  # For a container's elements, then its dims, their number and that of the elements.
MOST_DIMS = 6
CODES = np.array([0, np.nan, np.inf, -np.inf])
READ_OUT = """for (i in 1 : size(out)) {
    if (is_nan(out[i])) target += code[i];
    else if (is_inf(out[i])) target += code[i] * (out[i] > 0 ? 2 : 3);
    else target += weight[i] * out[i];
  }"""


def variable(prefix: str, place: Place) -> str:
    return f"{prefix}{place[0]}_{place[1].base}{place[1].dims}"


def declaration(prefix: str, place: Place) -> str:
    sizes = (f"{variable('n', place)}[{k + 1}]" for k in range(place[1].rank))
    return f"{place[1].sized(sizes)} {variable(prefix, place)};"


def flattener(result: Type) -> str:
    indexes = [f"i{k}" for k in range(result.rank)]
    sizes = [f"shape[{k + 1}]" for k in range(result.rank)]
    if result.base == "row_vector":
        sizes[-1] = f"shape[{result.rank + 1}]"
    loops = "".join(f"for ({i} in 1 : {size}) " for i, size in zip(indexes, sizes, strict=True))
    count = result.dims + 2 * (result.rank > result.dims)
    return f"""vector flat({result} r, int room) {{
  vector[room] out = rep_vector(0, room);
  array[{count}] int shape = dims(r);
  int at = 0;
  {loops}{{ at += 1; out[at] = r[{", ".join(indexes)}]; }}
  for (k in 1 : {count}) out[room - {MOST_DIMS + 2} + k] = shape[k];
  out[room - 1] = {count};
  out[room] = at;
  return out;
}}"""


def argument(place: Place, varies: bool) -> str:
    datum = variable("d", place)
    return f"add({variable('p', place)}, {datum})" if varies and not place[1].is_int else datum


def not_finite(x: Array) -> Array:
    return np.where(np.isfinite(x), 0.0, x)


def data_part(kernel: Signature, case: Arguments) -> Arguments:
    """Of a call on parameters."""
    pairs = zip(kernel.formals, case, strict=True)
    return tuple(x if formal.is_int else not_finite(x) for formal, x in pairs)


def branch(which: int, kernel: Signature) -> str:
    """On parameters if `which` is positive."""
    call = kernel.call(argument(place, which > 0) for place in enumerate(kernel.formals))
    keep = f"out = flat({call}, room)" if kernel.result.rank else f"out[1] = {call}"
    return f"if (which == {which}) {keep};"


def stan_order(formal: Type, x: Array) -> Array:
    """Among the unconstrained values, a matrix goes by columns."""
    return (x.swapaxes(-1, -2) if formal.base == "matrix" else x).ravel()


class Compiled:
    def __init__(self, kernels: Sequence[Signature]) -> None:
        self.kernels = list(kernels)
        self.places = sorted({place for kernel in kernels for place in enumerate(kernel.formals)})
        self.real_places = [place for place in self.places if not place[1].is_int]
        self.model = metrolane.Model(self.source())

    def source(self) -> str:
        numbered = list(enumerate(self.kernels, 1))
        on_data = [branch(-k, kernel) for k, kernel in numbered]
        on_parameters = [branch(k, each) for k, each in numbered if takes_parameters(each)]
        results = sorted({kernel.result for kernel in self.kernels if kernel.result.rank})
        sizes = [f"array[{p[1].rank}] int {variable('n', p)};" for p in self.places if p[1].rank]
        start = "vector[room] out = rep_vector(0, room);"
        blocks = {
            "functions": [flattener(result) for result in results],
            "data": ["int which, room;", *sizes, *(declaration("d", p) for p in self.places)],
            "transformed data": ["vector[room] fixed;", "{", start, *on_data, "fixed = out; }"],
            "parameters": [
                "vector[room] weight, code;",
                *(declaration("p", place) for place in self.real_places),
            ],
            "transformed parameters": [],
            "model": ["vector[room] out = fixed;", *on_parameters, READ_OUT],
        }
        if any(kernel.has_jacobian for kernel in self.kernels):
            blocks["transformed data"] = []
            blocks["transformed parameters"] = [start, *on_data, *on_parameters]
            blocks["model"] = [READ_OUT]
        return "".join(
            f"{name} {{\n" + "\n".join(lines) + "\n}\n" for name, lines in blocks.items()
        )

    def bind(self, kernel: Signature, case: Arguments, side: int) -> metrolane.Target:
        given = dict(zip(enumerate(kernel.formals), case, strict=True))
        data: dict[str, object] = {"which": side * (self.kernels.index(kernel) + 1)}
        data["room"] = ROOM if kernel.result.rank else 1
        for place in self.places:
            x = given.get(place, np.zeros((0,) * place[1].rank))
            data[variable("d", place)] = x
            if x.ndim:
                data[variable("n", place)] = np.array(x.shape)
        return self.model.bind(data)

    def positions(self, kernel: Signature, case: Arguments) -> NDArray[np.intp]:
        """Where each element of the real arguments lies among their parameters."""
        given = dict(zip(enumerate(kernel.formals), case, strict=True))
        found: list[int] = []
        start = 0
        for place in self.real_places:
            if place in given:
                numbers = np.arange(given[place].size, dtype=float).reshape(given[place].shape)
                found += list(start + np.argsort(stan_order(place[1], numbers)))
            start += given[place].size if place in given else place[1].rank == 0
        return np.array(found, dtype=int)

    def evaluate(self, kernel: Signature, cases: list[Arguments], side: int) -> list[Outcome]:
        """The cases differ in their real numbers alone, and share the lanes."""
        target = self.bind(kernel, data_part(kernel, cases[0]) if side > 0 else cases[0], side)
        room = ROOM if kernel.result.rank else 1
        at = 2 * room + self.positions(kernel, cases[0])
        points = np.zeros((len(cases), target.dim))
        for point, case in zip(points, cases, strict=True):
            reals = [x for formal, x in zip(kernel.formals, case, strict=True) if not formal.is_int]
            point[at] = np.concatenate([np.empty(0), *(x.ravel() for x in reals)])
        points[~np.isfinite(points) | (side < 0)] = 0
        log_jacobians = np.zeros(len(cases))
        if kernel.has_jacobian:
            log_jacobians = target.log_density_gradient(points)[0]
        points[:, :room] = weights(room)
        totals, gradients = target.log_density_gradient(points)
        outcomes = []
        for total, gradient, log_jacobian in zip(totals, gradients, log_jacobians, strict=True):
            if not total > -np.inf:
                outcomes.append(Outcome("rejected"))
                continue
            out = gradient[:room] + CODES[gradient[room : 2 * room].astype(int)]
            dims = tuple(out[-MOST_DIMS - 2 :][: int(out[-2])].astype(int)) if room > 1 else ()
            values = out[: int(out[-1])] if room > 1 else out
            slopes = gradient[at] if side > 0 else np.empty(0)
            outcomes.append(Outcome("", tuple(map(int, dims)), values, float(log_jacobian), slopes))
        return outcomes

    def attempt(self, kernel: Signature, cases: list[Arguments], side: int) -> list[Outcome]:
        try:
            return self.evaluate(kernel, cases, side)
        except metrolane.MetrolaneError as error:
            if len(cases) == 1:
                return [Outcome(str(error).splitlines()[0].split(": ", 1)[-1])]
            return [self.attempt(kernel, [case], side)[0] for case in cases]

    def on_data(self, kernel: Signature, cases: list[Arguments]) -> list[Outcome]:
        return [self.attempt(kernel, [case], -1)[0] for case in cases]

    def on_parameters(self, kernel: Signature, cases: list[Arguments]) -> list[Outcome]:
        batches: dict[object, list[int]] = defaultdict(list)
        for number, case in enumerate(cases):
            batches[tuple((x.shape, x.tobytes()) for x in data_part(kernel, case))].append(number)
        outcomes: dict[int, Outcome] = {}
        for numbers in batches.values():
            got = self.attempt(kernel, [cases[number] for number in numbers], 1)
            outcomes.update(zip(numbers, got, strict=True))
        return [outcomes[number] for number in range(len(cases))]
