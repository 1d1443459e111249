"""Compiled models."""

from __future__ import annotations

import functools
import importlib.util
import numbers
import os
import pathlib
from collections.abc import Mapping, Sequence, Sized
from typing import Any, Unpack

from numpy.typing import ArrayLike

from metrolane import _core
from metrolane._data import DATA_FILES, Data, Factors, Floats, Path, convert
from metrolane._errors import FileError, UsageError
from metrolane._fit import Fit
from metrolane._options import Options, check_names
from metrolane._target import Target
from metrolane._variables import Bounds, limits
from metrolane._watch import interruptible


@functools.cache
def offer_zig() -> None:
    """Tells the library of the extra `compiler`, which it uses if the system has none."""
    spec = importlib.util.find_spec("ziglang")
    if spec and spec.origin:
        os.environ.setdefault("METROLANE_ZIG", str(pathlib.Path(spec.origin).with_name("zig")))


def _file_of(program: Path) -> pathlib.Path | None:
    """None for Stan source."""
    if not isinstance(program, str | bytes | os.PathLike):
        raise UsageError(
            f"a model is a path or Stan source, not a {type(program).__name__}; data come second"
        )
    text = os.fsdecode(program)
    if "\n" not in text and text.lower().endswith(DATA_FILES):
        raise UsageError(f"{text!r} looks like data; the model comes first")
    is_file = not isinstance(program, str) or text.lower().endswith((".stan", ".c"))
    if "\n" not in text and (is_file or os.access(text, os.F_OK)):
        return pathlib.Path(text)
    if "{" not in text:
        raise UsageError(
            f"{text!r} is neither a file nor a Stan program. Give a formula as density=... or"
            " log_density=..."
        )
    return None


def _range(name: str, bounds: Bounds) -> tuple[str, float, float]:
    lower, upper = limits(name, bounds)
    if lower.ndim:
        raise UsageError(f"the bounds of '{name}' must be numbers: a formula has no arrays")
    return name, float(lower), float(upper)


def _whole_seed(seed: Any) -> int:
    if not (isinstance(seed, numbers.Integral) and 0 <= int(seed) < 2**64):
        raise UsageError(f"seed must be a whole number from 0 to 2^64 - 1, not {seed!r}")
    return int(seed)


def _from_same_file(file: pathlib.Path, contents: bytes) -> Model:
    if not file.is_file() or file.read_bytes() != contents:
        raise FileError(f"'{file}' has changed or gone since this model was made from it")
    return Model(file)


class Model:
    """A model that is compiled once, and fitted to any number of data sets.

    Give one of `program` (a .stan or .c file, or Stan source), `density` and `log_density`
    (formulas whose free names are the variables, with `bounds` such as {"x": (0, None)}).
    """

    def __init__(
        self,
        program: Path | None = None,
        *,
        density: str | None = None,
        log_density: str | None = None,
        bounds: Mapping[str, Bounds] | None = None,
    ) -> None:
        formula = density if log_density is None else log_density
        if sum(each is not None for each in (program, density, log_density)) != 1:
            raise UsageError("give exactly one of a model, density and log_density")
        if not isinstance(formula, str | None):
            raise UsageError(
                "a formula is text. For a Python function, give its log: sample(logp, params=...)"
            )
        if bounds and formula is None:
            raise UsageError("bounds is for a formula; a model declares its own bounds")
        offer_zig()
        self._is_formula = formula is not None
        self._recipe = functools.partial(
            Model, program, density=density, log_density=log_density, bounds=bounds
        )
        with interruptible():
            if program is not None and (file := _file_of(program)):
                if file.suffix.lower() == ".c":
                    self._handle = _core.model_from_c_file(bytes(file))
                else:
                    self._handle = _core.model_from_stan(None, bytes(file))
                contents = file.read_bytes() if file.is_file() else b""
                self._recipe = functools.partial(_from_same_file, file.absolute(), contents)
            elif program is not None:
                self._handle = _core.model_from_stan(os.fsdecode(program), b"<string>")
            elif formula is not None:
                ranges = [_range(name, pair) for name, pair in (bounds or {}).items()]
                self._handle = _core.model_from_formula(formula, density is None, ranges)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process builds it again, from the cache."""
        return self._recipe, ()

    def bind(
        self,
        data: Data = None,
        *,
        columns: Mapping[str, str | Sequence[str]] | None = None,
        factors: Factors = (),
        labels: str | Sequence[str] = (),
        every_row: bool = False,
        seed: int = 0,
    ) -> Target:
        """Checks the data and joins a copy of them to the model.

        `data` is a dict, a DataFrame, a path, or a list of those. `columns` fills a variable from a
        table, as in {"X": ["1", "age", "x*"]}; `factors` are numeric columns to code as 1..J, or
        a dict of levels in order; `labels` are columns that label their tables' rows, and are saved
        with the run. `every_row` reads a row that looks like the others' total. `seed` drives the
        random numbers of transformed data.
        """
        if self._is_formula and data is not None and (not isinstance(data, Sized) or len(data)):
            raise UsageError(
                "a formula takes no data: each free name is sampled. Write the numbers into it"
            )
        given = convert(data, columns, factors, labels, every_row)
        with interruptible() as watched:
            return Target(_core.target_from_model(self._handle, given, _whole_seed(seed), watched))

    def sample(
        self,
        data: Data = None,
        *,
        columns: Mapping[str, str | Sequence[str]] | None = None,
        factors: Factors = (),
        labels: str | Sequence[str] = (),
        every_row: bool = False,
        **options: Unpack[Options],
    ) -> Fit:
        """`bind`, then `Target.sample`, with one seed."""
        check_names(options, Options.__optional_keys__)
        seed = options.get("seed")
        options["seed"] = seed = _core.fresh_seed() if seed is None else seed
        target = self.bind(
            data, columns=columns, factors=factors, labels=labels, every_row=every_row, seed=seed
        )
        return target.sample(**options)

    def log_density(self, x: ArrayLike, data: Data = None) -> Any:
        """See `Target.log_density`. For many calls with the same data, `bind` them once."""
        return self.bind(data).log_density(x)

    def log_density_gradient(self, x: ArrayLike, data: Data = None) -> tuple[Any, Floats]:
        """See `Target.log_density_gradient`."""
        return self.bind(data).log_density_gradient(x)
