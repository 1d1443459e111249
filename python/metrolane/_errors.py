"""The library's failures as exceptions, and the warnings."""

import sys
import warnings
from typing import NoReturn


class MetrolaneError(Exception):
    """Any failure that metrolane reports. An exception from your own function is not wrapped."""


class UsageError(MetrolaneError, ValueError):
    """An argument or option that makes no sense."""


class ModelError(MetrolaneError, ValueError):
    """A fault in the model, found when compiling or running it."""


class DataError(MetrolaneError, ValueError):
    """Data that are malformed or do not fit the model."""


class FileError(MetrolaneError, OSError):
    """A file that cannot be read or written."""


class CompilerError(MetrolaneError, RuntimeError):
    """The C compiler is missing or failed."""


class SamplingError(MetrolaneError, RuntimeError):
    """No valid starting point, or a chain that exploded."""


class ConvergenceWarning(UserWarning):
    """The draws should not be trusted yet."""


class NaNWarning(RuntimeWarning):
    """A Python function gave NaN or plus infinity, which rejected the point."""


def raise_status(status: int, message: str) -> NoReturn:
    """`status` is a metro_status."""
    kinds = UsageError, ModelError, DataError, FileError, CompilerError, SamplingError, MemoryError
    raise kinds[status - 1](message)


def warn(message: str, category: type[Warning]) -> None:
    """Blames the caller's line, and warns again for each fit that deserves it."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "__main__")
    warnings.warn_explicit(message, category, frame.f_code.co_filename, frame.f_lineno, module)
