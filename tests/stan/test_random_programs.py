"""Seeded random programs, written twice: in Stan, and in Python as the reference.

RANDOM_PROGRAMS sets how many."""

import os
import random

import numpy as np
import pytest

SIZE = 3
FUNCTIONS = {
    "sin": "np.sin",
    "tanh": "np.tanh",
    "inv_logit": "(lambda a: 1 / (1 + np.exp(-a)))",
    "log1p_exp": "(lambda a: np.log(1 + np.exp(a)))",
    "soft": "(lambda a: np.log(1 + a * a))",
    "bent": "(lambda a: np.sqrt(a) if a > 0.3 else a / 2)",
    "nested": "(lambda a: np.sin(np.sin(a) + 1) + 2)",
}
DEFINITIONS = """
real soft(real a) { return log(1 + a * a); }
real bent(real a) { if (a > 0.3) return sqrt(a); return a / 2; }
real deep(real a, int n) { return n == 0 ? a : sin(deep(a, n - 1)) + n; }
real nested(real a) { return deep(a, 2); }
"""


class Writer:
    """Each method returns the same thing in both languages."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0
        self.scalars, self.vectors, self.indexes = [], [], []

    def name(self):
        self.count += 1
        return f"n{self.count}"

    def index(self):
        choice = self.random.choice([*self.indexes * 3, "1", "2", "3", "n"])
        if self.random.random() < 0.2:
            return f"order[{choice}]", f"order[{choice} - 1]"
        return choice, choice

    def element(self, names):
        name, (stan, python) = self.random.choice(names), self.index()
        return f"{name}[{stan}]", f"{name}[{python} - 1]"

    def place(self):
        if self.random.random() < 0.5:
            return (self.random.choice(self.scalars),) * 2
        return self.element(self.vectors)

    def value(self, depth=2):
        kind = self.random.randrange(9 if depth else 3)
        if kind == 0:
            return self.element(["x", "x", "d"])
        if kind <= 2:
            return self.place()
        (a, p), (b, q) = self.value(depth - 1), self.value(depth - 1)
        if kind <= 4:
            name = self.random.choice(list(FUNCTIONS))
            return f"{name}(2 * sin({a}))", f"{FUNCTIONS[name]}(2 * np.sin({p}))"
        if kind == 5:
            c, r = self.condition()
            return f"({c} ? {a} : {b})", f"({p} if {r} else {q})"
        if kind == 6:
            return f"({a} / (2 + cos({b})))", f"({p} / (2 + np.cos({q})))"
        if kind == 7:
            return f"({a} * tanh({b}))", f"({p} * np.tanh({q}))"
        return f"(0.5 * {a} - {b} / 3)", f"(0.5 * {p} - {q} / 3)"

    def condition(self):
        stan, python = self.index() if self.random.random() < 0.3 else self.value(0)
        limit = self.random.choice([-0.213, 0.171, 1.523])
        return f"{stan} > {limit}", f"{python} > {limit}"

    def block(self, depth, in_loop):
        sizes = len(self.scalars), len(self.vectors)
        parts = [self.statement(depth, in_loop) for _ in range(self.random.randint(1, 4))]
        del self.scalars[sizes[0] :], self.vectors[sizes[1] :]
        lines = [f"    {line}" for _, python in parts for line in python]
        return "{ " + "\n".join(stan for stan, _ in parts) + " }", lines

    def loop(self, depth):
        name = self.name()
        if self.random.random() < 0.25:
            start, python = self.value(1)
            body, lines = self.block(depth, True)
            stan = (
                f"real {name} = 1.3 + sin({start}); while ({name} > 0.51) {{ {name} /= 2; {body} }}"
            )
            head = [
                f"{name} = 1.3 + np.sin({python})",
                f"while {name} > 0.51:",
                f"    {name} /= 2",
            ]
            return stan, head + lines
        last, python = self.index()
        self.indexes.append(name)
        body, lines = self.block(depth, True)
        self.indexes.pop()
        return f"for ({name} in 1:{last}) {body}", [
            f"for {name} in range(1, {python} + 1):",
            *lines,
        ]

    def declaration(self):
        name, (stan, python) = self.name(), self.value()
        if self.random.random() < 0.5:
            self.scalars.append(name)
            return f"real {name} = {stan};", [f"{name} = {python}"]
        other = self.random.choice(["x", *self.vectors])
        self.vectors.append(name)
        return (
            f"vector[{SIZE}] {name} = sin(M * {other} + {stan});",
            [f"{name} = np.sin(M @ {other} + {python})"],
        )

    def density(self):
        (stan, python), (last, end) = self.value(1), self.index()
        other = self.random.choice(["x", *self.vectors])
        scale, spread = f"(2 + sin({stan}))", f"(2 + np.sin({python}))"
        if self.random.random() < 0.5:
            return f"target += normal_lpdf(d[:{last}] | {other}[:{last}], {scale} + 0 * a);", [
                f"target -= (((d - {other})[:{end}] / {spread}) ** 2 / 2"
                f" + np.log({spread} * np.sqrt(2 * np.pi))).sum()"
            ]
        return f"target += bernoulli_logit_lpmf(1 | {scale} * (M * sin({other})));", [
            f"target -= np.log(1 + np.exp(-{spread} * (M @ np.sin({other})))).sum()"
        ]

    def statement(self, depth, in_loop):
        kind = self.random.randrange(12 if depth else 8)
        if kind == 0:
            stan, python = self.value()
            return f"target += {stan};", [f"target += {python}"]
        if kind == 1:
            return self.density()
        if kind <= 4:
            (to, p), (stan, q), op = (
                self.place(),
                self.value(),
                self.random.choice(["=", "+=", "-="]),
            )
            return f"{to} {op} {stan};", [f"{p} {op} {q}"]
        if kind == 5:
            to, other = self.random.choice(self.vectors), self.random.choice(self.vectors)
            return f"{to} = {other}[order] .* sin({to});", [
                f"{to} = {other}[order - 1] * np.sin({to})"
            ]
        if kind == 6 and in_loop and self.random.random() < 0.4:
            (stan, python), jump = self.condition(), self.random.choice(["break", "continue"])
            return f"if ({stan}) {jump};", [f"if {python}: {jump}"]
        if kind <= 7:
            return self.declaration()
        if kind <= 9:
            return self.loop(depth - 1)
        stan, python = self.condition()
        (yes, p), (no, q) = self.block(depth - 1, in_loop), self.block(depth - 1, in_loop)
        return f"if ({stan}) {yes} else {no}", [f"if {python}:", *p, "else:", *q]

    def program(self):
        self.scalars, self.vectors = ["a", "b"], ["v"]
        blocks = [self.block(3, False) for _ in range(2)]
        stan = f"""
        functions {{ {DEFINITIONS} }}
        data {{ int n; vector[n] d; array[{SIZE}] int order; matrix[n, n] M; }}
        parameters {{ vector[n] x; }}
        model {{
          real a = x[1]; real b = d[2]; vector[{SIZE}] v = x;
          {blocks[0][0]} {blocks[1][0]}
          target += a + 2 * b + dot_product(v, d);
        }}"""
        python = [
            "def reference(x):",
            "    a, b, v, target = x[0], d[1], x.copy(), 0.0",
            *blocks[0][1],
            *blocks[1][1],
            "    return target + a + 2 * b + v @ d",
        ]
        return stan, "\n".join(python)


def random_data(rng):
    return {
        "n": SIZE,
        "d": rng.normal(size=SIZE),
        "order": np.array([3, 1, 1]),
        "M": rng.normal(size=(SIZE, SIZE)),
    }


def slopes_of(function, x):
    """Differences with an imaginary step, which do not cancel, and so hold next to a jump too."""
    return [function(x + 1e-30j * e).imag / 1e-30 for e in np.eye(x.size)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_PROGRAMS", "16"))))
def test_value_and_gradient(stan, seed):
    rng = np.random.default_rng(seed)
    data = random_data(rng)
    source, python = Writer(seed).program()
    scope = {"np": np, **data}
    exec(python, scope)
    reference, points = scope["reference"], rng.normal(size=(8, SIZE))
    for level in (None, "scalar"):
        values, gradients = stan.logp(source, points, data, level)
        for x, value, gradient in zip(points, values, gradients, strict=True):
            assert value == pytest.approx(reference(x), rel=1e-9, abs=1e-9)
            assert gradient == pytest.approx(slopes_of(reference, x), rel=1e-7, abs=1e-9)


class QuantityWriter(Writer):
    """For generated quantities, where an index may also differ between the chains."""

    def element(self, names):
        if self.random.random() < 0.7:
            return super().element(names)
        name = self.random.choice(names)
        return f"{name}[pick]", f"{name}[pick - 1]"

    def program(self):
        """With enough work in `costly` for the run to make a build for its writing."""
        self.scalars, self.vectors = ["a", "b"], ["v"]
        blocks = [self.block(3, False) for _ in range(2)]
        body = f"{blocks[0][0]} {blocks[1][0]}".replace("target", "total")
        stan = f"""
        functions {{ {DEFINITIONS} }}
        data {{ int n; vector[n] d; array[{SIZE}] int order; matrix[n, n] M; }}
        parameters {{ vector[n] x; }}
        model {{ x ~ std_normal(); }}
        generated quantities {{
          int pick = categorical_rng(softmax(x));
          real a = x[1]; real b = d[2]; vector[{SIZE}] v = x; real total = 0; real costly = 0;
          {body}
          real noisy = normal_rng(b, 1);
          for (i in 1:20000) costly += exp(x[1] / i);
        }}"""
        python = [
            "def reference(x, pick):",
            "    a, b, v, target = x[0], d[1], x.copy(), 0.0",
            *blocks[0][1],
            *blocks[1][1],
            "    return [a, b, *v, target]",
        ]
        return stan, "\n".join(python)


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_PROGRAMS", "16")) // 2))
def test_generated_quantities_whatever_is_kept(stan, metrolane, seed):
    data = random_data(np.random.default_rng(seed))
    source, python = QuantityWriter(seed).program()
    scope = {"np": np, **data}
    exec(python, scope)
    words = [*stan.write(source, data), "--draws=5", "--chains=11"]
    whole = metrolane.sample(*words, status=3)
    first = whole.record["columns"].index("x.1")
    for row in whole.draws[:, :, first:].reshape(55, -1):
        expected = scope["reference"](row[:SIZE], int(row[SIZE]))
        assert row[SIZE + 1 : -2] == pytest.approx(expected, rel=1e-9, abs=1e-9)
    names = random.Random(seed).sample(["a", "v", "total", "noisy"], 2)
    some = metrolane.sample(*words, "--keep", ",".join(names), output="some", status=3)
    for column in some.record["columns"]:
        assert some[column].tobytes() == whole[column].tobytes()
