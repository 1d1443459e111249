"""What a call gives."""

from dataclasses import dataclass, field

import numpy as np

from common import Array

Arguments = tuple[Array, ...]


def nothing() -> Array:
    return np.empty(0)


@dataclass(frozen=True)
class Outcome:
    error: str = ""
    dims: tuple[int, ...] = ()  # As Stan's dims() gives them.
    values: Array = field(default_factory=nothing)  # The last index runs fastest.
    log_jacobian: float = 0
    # Of the log Jacobian plus the weighted finite values, by the elements of the real arguments.
    gradient: Array = field(default_factory=nothing)

    def __str__(self) -> str:
        if self.error:
            return f"error ({self.error[:100]})"
        jacobian = f" with log Jacobian {self.log_jacobian!r}" if self.log_jacobian else ""
        return f"{list(self.dims) or ''}{self.values.tolist()}{jacobian}"


def weights(count: int) -> Array:
    """Each element has its own, so that the gradient shows one that is out of place."""
    return np.asarray(1 / np.sqrt(np.arange(1.0, count + 1)))
