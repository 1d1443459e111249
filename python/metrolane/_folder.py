"""The run folder behind a fit, which its owner may change or remove at any time."""

from __future__ import annotations

import contextlib
import os
import pathlib
import shutil
import tempfile
import weakref
from collections.abc import Mapping

from metrolane._data import Path
from metrolane._errors import FileError

_TAIL_BYTES = 64


def _tail(file: pathlib.Path, facts: os.stat_result) -> bytes | None:
    """What now stands where the file ended. None once that name is not the same file's."""
    with contextlib.suppress(OSError), file.open("rb", buffering=0) as stream:
        if os.path.samestat(os.fstat(stream.fileno()), facts):
            start = max(facts.st_size - _TAIL_BYTES, 0)
            return os.pread(stream.fileno(), facts.st_size - start, start)
    return None


def _mapped_names() -> bytes | None:
    with contextlib.suppress(OSError):
        return pathlib.Path("/proc/self/maps").read_bytes()
    return None


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = pathlib.Path(os.fsdecode(path)).resolve()
        self._record = self._read_record()
        self._mapped: list[tuple[pathlib.Path, os.stat_result, bytes | None]] = []
        self.note_mapped_files()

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

    def note_mapped_files(self) -> None:
        """The library maps files into memory. They may be removed, replaced or added to, but to
        read one that has been cut short would end the process."""
        names, self._mapped = _mapped_names(), []
        for file in (*self._path.glob("*.npy"), *self._path.glob("*.bin")):
            if names is None or bytes(file).replace(b"\n", rb"\012") + b"\n" in names:
                with contextlib.suppress(OSError):
                    facts = file.stat()
                    self._mapped.append((file, facts, _tail(file, facts)))

    def check_mapped_files(self) -> None:
        for file, facts, tail in self._mapped:
            if _tail(file, facts) not in (tail, None):
                raise FileError(f"this fit reads from '{file}', which has been written over")


def copy_folder(source: pathlib.Path, path: Path) -> None:
    folder = pathlib.Path(path)
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise FileError(f"'{path}' already holds something; choose a new name")
        shutil.copytree(source, folder, dirs_exist_ok=True)
    except OSError as error:
        raise FileError(str(error)) from None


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
