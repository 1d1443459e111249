"""The library's run behind a fit, and the variables that are copied out of it."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from metrolane import _core
from metrolane._data import Floats, Path
from metrolane._errors import UsageError
from metrolane._folder import Folder

_Result = TypeVar("_Result")
_MOST_VALUES_COPIED_AT_ONCE = 1 << 21


class Run:
    def __init__(self, handle: _core.Handle, folder: Path | None) -> None:
        self.handle = handle
        self.folder = None if folder is None else Folder(folder)
        self.lock = threading.RLock()
        self.unread: weakref.WeakSet[_Unread] = weakref.WeakSet()
        self._in_use = False

    def check_usable(self) -> None:
        """The library calls back into Python, and cannot be entered again from there."""
        if self._in_use:
            raise UsageError("a fit cannot be used from within its own run")
        if self.folder:
            self.folder.check_mapped_files()

    def use(self, call: Callable[..., _Result], *arguments: Any) -> _Result:
        with self.lock:
            self.check_usable()
            try:
                self._in_use = True
                return call(self.handle, *arguments)
            finally:
                self._in_use = False

    def take(self, numbers: NDArray[np.intp], chains: int, draws: int) -> Floats:
        """Copies these columns. The counts must be the run's present ones."""
        values = np.empty((chains, draws, *numbers.shape))
        self.use(_core.run_copy_draws, numbers.astype(np.uintp).tobytes(), values)
        return values

    def read_unread(self) -> None:
        """For a callback, which cannot read from the run."""
        for variable in list(self.unread):
            variable.read()


class _Unread:
    """The first draws of one variable. A run that is extended keeps those as they are."""

    def __init__(self, run: Run, numbers: NDArray[np.intp], draws: int) -> None:
        self._run, self._numbers, self._draws = run, numbers, draws
        self._values: Floats | None = None
        run.unread.add(self)

    def read(self) -> Floats:
        with self._run.lock:
            if self._values is None:
                chains, draws = self._run.use(_core.run_shape)
                values = self._run.take(self._numbers, chains, draws)
                self._values = values if draws == self._draws else values[:, : self._draws].copy()
            return self._values


def _read(value: Any) -> Any:
    return value.read() if isinstance(value, _Unread) else value


class Draws(dict[str, Floats]):
    """A dict, as ArviZ and others demand, that copies each variable when it is first read."""

    def __getitem__(self, name: str) -> Floats:
        value: Floats = _read(super().__getitem__(name))
        self[name] = value
        return value

    def __iter__(self) -> Iterator[str]:
        """With its own __iter__, dict(), `|` and `**` go through __getitem__."""
        return super().__iter__()

    def _read_all(self) -> dict[str, Floats]:
        return {name: self[name] for name in self}

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def setdefault(self, name: str, default: Any = None) -> Any:
        super().setdefault(name, default)
        return self[name]

    def pop(self, name: str, *default: Any) -> Any:
        return _read(super().pop(name, *default))

    def popitem(self) -> tuple[str, Floats]:
        name, value = super().popitem()
        return name, _read(value)

    def values(self) -> Any:
        self._read_all()
        return super().values()

    def items(self) -> Any:
        self._read_all()
        return super().items()

    def __eq__(self, other: object) -> bool:
        return self._read_all() == (dict(other) if isinstance(other, Draws) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = None

    def __repr__(self) -> str:
        return repr(self._read_all())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._read_all(),)


def draws_of(
    run: Run, variables: Mapping[str, NDArray[np.intp]], chains: int, draws: int
) -> dict[str, Floats]:
    """Small draws are copied at once, and so outlast whatever befalls the run's files."""
    if chains * draws * sum(n.size for n in variables.values()) <= _MOST_VALUES_COPIED_AT_ONCE:
        return {name: run.take(n, chains, draws) for name, n in variables.items()}
    unread: dict[str, Any] = {name: _Unread(run, n, draws) for name, n in variables.items()}
    return Draws(unread)
