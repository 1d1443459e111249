"""check_layers.py ROOT [BUILD]: holds the code to the table of folders in docs/architecture.md.

A folder of src may use only those above it, and the fronts only the public headers. This reads the
#include lines. Given a build, it also reads the symbols of the object files, which shows calls that
go round a header, and functions and tables that nothing uses.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

FRONTS = ["src/cli", "python", "examples"]
# The second by LAPACK, and the third only in a build with MPI.
CALLED_FROM_OUTSIDE = {"main", "xerbla_", "keeps_complaints"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


class Layers:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        page = (root / "docs/architecture.md").read_text()
        table = page.split("## Folders")[1].split("\n## ")[0]
        self.order = [f"src/{name}" for name in re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)]

    def of(self, path: Path) -> str:
        parts = path.relative_to(self.root).parts
        return "/".join(parts[: 2 if parts[0] == "src" else 1])

    def may_use(self, user: str, used: str) -> bool:
        if used in (user, "include"):
            return True
        return user not in FRONTS and used in self.order[: self.order.index(user)]

    def include_faults(self, path: Path) -> Iterator[str]:
        layer = self.of(path)
        if layer not in self.order + FRONTS:
            yield f"{path}: {layer} is not in the table of folders"
            return
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            named = INCLUDE.match(line)
            places = [path.parent / named[1], self.root / "src" / named[1]] if named else []
            used = next((self.of(place.resolve()) for place in places if place.exists()), layer)
            if not self.may_use(layer, used):
                yield f"{path}:{number}: {layer} may not include from {used}"


def symbols(build: Path) -> Iterator[tuple[Path, str, bool]]:
    """Each global symbol's source file and name, and whether that file defines it."""
    sources = {
        Path(entry["directory"], re.findall(r" -o (\S+)", entry["command"])[0]): Path(entry["file"])
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    built = [path for path in sources if path.exists()]
    for line in subprocess.check_output(["nm", "-gAP", *built], text=True).splitlines():
        path, _, rest = line.rpartition(": ")
        name, kind = rest.split()[:2]
        yield sources[Path(path)].resolve(), name, kind != "U"


def symbol_faults(layers: Layers, build: Path) -> Iterator[str]:
    found = [each for each in symbols(build) if each[0].is_relative_to(layers.root)]
    homes = {
        name: path for path, name, defines in found if defines and layers.of(path) in layers.order
    }
    uses = {(path, name) for path, name, defines in found if not defines and name in homes}
    defined = {(layers.of(path), name) for path, name, defines in found if defines}
    public = set(re.findall(r"\bmetro_\w+", (layers.root / "include/metrolane.h").read_text()))
    for path, name in sorted(uses):
        user, used = layers.of(path), layers.of(homes[name])
        is_bound = user in layers.order + FRONTS and not (user in FRONTS and name in public)
        if is_bound and (user, name) not in defined and not layers.may_use(user, used):
            yield f"{path}: {user} may not use {name}, of {used}"
    for name in sorted(homes.keys() - {name for _, name in uses} - public - CALLED_FROM_OUTSIDE):
        yield f"{homes[name]}: no other file uses {name}; remove it, or make it static"


def faults(root: Path, build: Path | None = None) -> Iterator[str]:
    layers = Layers(root)
    for folder in ("src", "python", "examples"):
        for path in sorted((layers.root / folder).rglob("*.[ch]")):
            yield from layers.include_faults(path)
    if build:
        yield from symbol_faults(layers, build)


if __name__ == "__main__":
    sys.exit("\n".join(faults(*map(Path, sys.argv[1:]))) or 0)
