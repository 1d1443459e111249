"""The run folder behind a fit, which its owner may change or remove at any time."""

from __future__ import annotations

import contextlib
import mmap
import os
import pathlib
import shutil
import tempfile
import weakref
from collections.abc import Mapping

from metrolane import _core
from metrolane._data import Path
from metrolane._errors import DataError, FileError

_TAIL_BYTES = 64


def _present_name(start: int, size: int) -> pathlib.Path:
    """Of the file that is mapped there. To list all mappings would be slow with many fits."""
    with contextlib.suppress(OSError):
        return pathlib.Path(
            f"/proc/self/map_files/{start:x}-{start + size + -size % mmap.PAGESIZE:x}"
        ).readlink()
    with contextlib.suppress(OSError):
        for line in os.fsdecode(pathlib.Path("/proc/self/maps").read_bytes()).split("\n"):
            if line.startswith(f"{start:08x}-"):
                return pathlib.Path(line.split(None, 5)[-1].replace(r"\012", "\n"))
    return pathlib.Path()


class _MappedFile:
    """It may be removed, replaced or added to, but to read past its end would end the process."""

    def __init__(self, start: int, size: int) -> None:
        self._place = start, size
        self._path = _present_name(start, size)
        self._facts = self._path.stat()
        self._tail, self._written = self._read_tail(), self._facts.st_mtime_ns

    def _read_tail(self) -> bytes | None:
        """What now stands where the file ended. None if its name is no longer its own."""
        with contextlib.suppress(OSError), self._path.open("rb", buffering=0) as stream:
            if os.path.samestat(os.fstat(stream.fileno()), self._facts):
                start = max(self._facts.st_size - _TAIL_BYTES, 0)
                return os.pread(stream.fileno(), self._facts.st_size - start, start)
        return None

    def check(self) -> bool:
        """False once it has been removed, after which nobody can write to it."""
        if (tail := self._read_tail()) is None:
            self._path = _present_name(*self._place)
            tail = self._read_tail()
        if tail is not None and (tail != self._tail or self._fails_its_checksum()):
            raise FileError(f"this fit reads from '{self._path}', which has been written over")
        return tail is not None

    def _fails_its_checksum(self) -> bool:
        """Only a file that has been written to since the last look is checked again."""
        try:
            written = self._path.stat().st_mtime_ns
            if written != self._written:
                run = _core.run_load(os.fsencode(self._path.parent), None, False)
                if f"{self._path} " in _core.run_damage(run):
                    return True
                self._written = written
        except DataError as error:
            return str(self._path) in str(error)
        except OSError:  # The rest of its folder has gone.
            pass
        return False


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = pathlib.Path(os.fsdecode(path)).resolve()
        self._record = self._read_record()
        self._mapped: list[_MappedFile] = []

    def _read_record(self) -> bytes | None:
        with contextlib.suppress(OSError):
            return (self._path / "run.json").read_bytes()
        return None

    def unchanged(self) -> pathlib.Path:
        if self._read_record() != self._record:
            raise FileError(
                f"'{self._path}' has changed or gone since this fit was loaded from it, so its"
                " draws can only be read, reported and exported"
            )
        return self._path

    def note_mapped_files(self, run: _core.Handle) -> None:
        """The library maps what it loads, and the draws of a large run that it writes."""
        self._mapped = []
        for place in _core.run_mappings(run):
            with contextlib.suppress(OSError):
                self._mapped.append(_MappedFile(*place))

    def check_mapped_files(self) -> None:
        self._mapped = [file for file in self._mapped if file.check()]


def read_files(folder: Path) -> dict[pathlib.Path, bytes]:
    files = (file for file in pathlib.Path(folder).rglob("*") if file.is_file())
    return {file.relative_to(folder): file.read_bytes() for file in files}


def write_scratch_folder(files: Mapping[pathlib.Path, bytes], owner: object) -> pathlib.Path:
    """It is removed along with `owner`, but not by a forked process."""
    folder, process = pathlib.Path(tempfile.mkdtemp(prefix="metrolane-fit-")), os.getpid()

    def remove() -> None:
        if os.getpid() == process:
            shutil.rmtree(folder, ignore_errors=True)

    weakref.finalize(owner, remove)
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)
    return folder
