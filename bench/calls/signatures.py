"""The signatures that stanc lists, with the operators and the promotions that follow from them."""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

BASE_RANKS = {"int": 0, "real": 0, "vector": 1, "row_vector": 1, "matrix": 2}
SUMMED = ("_lpdf", "_lpmf", "_lcdf", "_lccdf")

# What docs/stan.md refuses by name, and the ODE solvers, whose first argument is a function.
LEFT_OUT = {
    "complex numbers": r"complex",
    "tuples": r"tuple",
    "wiener": r"^wiener",
    "map_rect, algebraic solvers, integrate_1d": r"^(map_rect|algebra_solver|integrate_1d)",
    "ODE solvers, which have tests of their own": r"^integrate_ode",
    "structured transforms of arrays of rank 2 or more": (
        r"^(?!lower_|upper_|offset_)\w+_((un)?constrain|jacobian)\(array\[,"
    ),
}

# The functions in which stanc looks up each operator.
OPERATORS = {
    "{} + {}": ["add"],
    "{} - {}": ["subtract"],
    "{} * {}": ["multiply"],
    "{} / {}": ["divide", "mdivide_right"],
    "{} \\ {}": ["mdivide_left"],
    "{} % {}": ["modulus"],
    "{} .* {}": ["elt_multiply"],
    "{} ./ {}": ["elt_divide"],
    "{} ^ {}": ["pow"],
    "{} .^ {}": ["pow"],
    "{} || {}": ["logical_or"],
    "{} && {}": ["logical_and"],
    "{} == {}": ["logical_eq"],
    "{} != {}": ["logical_neq"],
    "{} < {}": ["logical_lt"],
    "{} <= {}": ["logical_lte"],
    "{} > {}": ["logical_gt"],
    "{} >= {}": ["logical_gte"],
    "!{}": ["logical_negation"],
    "-{}": ["minus"],
    "+{}": ["plus"],
    "{}'": ["transpose"],
}
COMPOUND = ("+", "-", "*", "/", ".*", "./")


class Type(NamedTuple):
    base: str
    dims: int = 0

    @property
    def rank(self) -> int:
        return self.dims + BASE_RANKS[self.base]

    @property
    def is_int(self) -> bool:
        return self.base == "int"

    def __str__(self) -> str:
        return f"array[{',' * (self.dims - 1)}] {self.base}" if self.dims else self.base

    def stan_dims(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """A vector counts as N by 1, and a row vector as 1 by N."""
        if self.base == "row_vector":
            return (*shape[:-1], 1, shape[-1])
        return (*shape, 1) if self.base == "vector" else shape

    def shape(self, stan_dims: tuple[int, ...]) -> tuple[int, ...]:
        """The way back. Sizes that Stan does not know, inside an empty array, are 0."""
        padded = (*stan_dims, *[0] * (self.dims + 2))
        first = self.dims + (self.base == "row_vector")
        return padded[: self.dims] + padded[first : first + BASE_RANKS[self.base]]

    def sized(self, sizes: Iterable[object]) -> str:
        """As in a declaration."""
        words = [str(size) for size in sizes]
        outer, inner = ", ".join(words[: self.dims]), ", ".join(words[self.dims :])
        return (f"array[{outer}] " if outer else "") + self.base + (f"[{inner}]" if inner else "")


INT, REAL, VECTOR = Type("int"), Type("real"), Type("vector")


@dataclass(frozen=True)
class Signature:
    name: str
    formals: tuple[Type, ...]
    result: Type
    operator: str = ""  # A spelling such as "{} + {}" or "{} += {}", in place of the name.

    @property
    def is_random(self) -> bool:
        return self.name.endswith("_rng")

    @property
    def has_jacobian(self) -> bool:
        return self.name.endswith("_jacobian")

    @property
    def is_assignment(self) -> bool:
        return self.operator[3:-4] in COMPOUND and self.operator.endswith("= {}")

    def call(self, arguments: Iterable[object]) -> str:
        words = [str(argument) for argument in arguments]
        if self.operator:
            return self.operator.format(*words)
        if self.name.endswith((*SUMMED, "_cdf")):
            return f"{self.name}({words[0]} | {', '.join(words[1:])})"
        return f"{self.name}({', '.join(words)})"

    def __str__(self) -> str:
        return self.call(self.formals)


@functools.cache
def parse_types(text: str) -> tuple[Type, ...]:
    found = re.findall(r"(?:array(\[,*)\] )?(\w+)", text)
    return tuple(Type(base, len(commas)) for commas, base in found)


def family_left_out(line: str) -> str | None:
    return next((family for family, form in LEFT_OUT.items() if re.search(form, line)), None)


def parse(line: str) -> Signature:
    head, result = line.split(") => ")
    name, formals = head.split("(", 1)
    return Signature(name, parse_types(formals), parse_types(result)[0])


def promotions(signature: Signature) -> Iterator[Signature]:
    """With integers in place of one real argument, and of all."""
    formals = signature.formals
    reals = [k for k, formal in enumerate(formals) if formal.base == "real"]
    for places in [*([k] for k in reals), reals]:
        given = (Type("int", old.dims) if k in places else old for k, old in enumerate(formals))
        yield replace(signature, formals=tuple(given))


def with_promotions(listed: list[Signature], promoted: Iterable[Signature]) -> list[Signature]:
    known = {(signature.name, signature.formals): signature for signature in listed}
    for signature in promoted:
        for other in promotions(signature):
            known.setdefault((other.name, other.formals), other)
    return list(known.values())


def operators(listed: list[Signature]) -> list[Signature]:
    wanted = {name for names in OPERATORS.values() for name in names}
    plain = [signature for signature in listed if signature.name in wanted]
    functions = with_promotions(plain, plain)
    found = [
        replace(signature, operator=spelling)
        for spelling, names in OPERATORS.items()
        for signature in functions
        if signature.name in names
    ]
    assignments = [
        replace(signature, operator=f"{{}} {signature.operator[3:-3]}= {{}}")
        for signature in found
        if signature.operator[3:-3] in COMPOUND
        and signature.result == signature.formals[0]
        and signature.name != "mdivide_right"
        and (signature.result.rank or "." not in signature.operator)
    ]
    return [*found, *assignments, Signature("divide", (INT, INT), INT, "{} %/% {}")]
