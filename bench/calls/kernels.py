"""Which signatures are compiled from Stan's library. The others are checked with their numbers."""

import itertools
from collections import defaultdict
from collections.abc import Iterable

from calls.signatures import SUMMED, VECTOR, Signature, Type

# Stan broadcasts in a few general ways. For these names its vector and matrix forms are compiled
# too, which shows what each way does with empty containers and with sizes that differ.
BROADCAST_IN_STAN = {
    "add",
    "bernoulli_lpmf",
    "elt_divide",
    "exp",
    "fma",
    "lower_bound_constrain",
    "normal_cdf",
    "normal_lcdf",
    "normal_lpdf",
    "normal_rng",
    "pow",
}


def is_scalar(signature: Signature) -> bool:
    return not any(part.rank for part in (*signature.formals, signature.result))


def is_reduced(signature: Signature) -> bool:
    """Whether the results for the elements are joined into one number."""
    return signature.name.endswith((*SUMMED, "_cdf"))


def accepts(formal: Type, actual: Type) -> bool:
    return formal == actual or (actual.is_int and formal == Type("real", actual.dims))


def element(container: Type) -> Type:
    return Type("int" if container.is_int else "real")


def real_count(signature: Signature) -> int:
    return sum(not formal.is_int for formal in signature.formals)


class Kernels:
    """Finds the kernel of a signature: a listed one that gives the same numbers."""

    def __init__(self, listed: Iterable[Signature]) -> None:
        self.by_name: dict[tuple[str, int], list[Signature]] = defaultdict(list)
        for signature in listed:
            self.by_name[signature.name, len(signature.formals)].append(signature)
        self.scalars = {
            key: [signature for signature in group if is_scalar(signature)]
            for key, group in self.by_name.items()
        }

    def scalar_form(self, signature: Signature) -> Signature | None:
        """The function that it applies to each element, if it is of that kind."""
        ranks = [formal.rank for formal in signature.formals]
        is_product = signature.name == "multiply" and all(ranks)
        keeps_rank = signature.result.rank == max(ranks, default=0)
        if is_product or not (keeps_rank or is_reduced(signature)):
            return None
        elements = [element(formal) for formal in signature.formals]
        fitting = [
            scalar
            for scalar in self.scalars[signature.name, len(ranks)]
            if all(map(accepts, scalar.formals, elements))
            and scalar.result.is_int == signature.result.is_int
        ]
        return max(fitting, key=real_count, default=None)

    def container_form(self, signature: Signature) -> Signature:
        """Where a function's result cannot show the kind of a sequence, a vector stands for all."""
        group = self.by_name[signature.name, len(signature.formals)]
        fitting = (other for other in group if all(map(accepts, other.formals, signature.formals)))
        own = min(fitting, key=real_count)
        if own.result != Type("real") and not own.is_random:
            return own
        columns = tuple(
            Type("vector", formal.dims)
            if formal.base == "row_vector"
            else (VECTOR if formal == Type("real", 1) else formal)
            for formal in own.formals
        )
        return next((other for other in group if other.formals == columns), own)

    def of(self, signature: Signature) -> Signature:
        return self.scalar_form(signature) or self.container_form(signature)

    def all(self) -> list[Signature]:
        listed = list(itertools.chain.from_iterable(self.by_name.values()))
        broadcast = [
            signature
            for signature in listed
            if signature.name in BROADCAST_IN_STAN
            and len(set(signature.formals) - {Type("int", 1)}) == 1
            and signature.formals[-1] in (VECTOR, Type("matrix"))
        ]
        return list(dict.fromkeys([*map(self.of, listed), *broadcast]))
