"""check_layers.py SRC: fails if a folder includes a header from one that is listed after it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "base",
    "lanes",
    "target",
    "runtime",
    "stats",
    "kernels",
    "adapt",
    "temper",
    "io",
    "run",
    "toolchain",
    "ir",
    "stan",
    "formula",
    "report",
    "api",
    "cli",
]
INCLUDE = re.compile(r'\s*#\s*include\s*["<](?:\.\./)*(\w+)/')


def allowed(layer: str) -> list[str]:
    """The command line sees only the public header."""
    return [layer] if layer == "cli" else LAYERS[: LAYERS.index(layer) + 1]


def faults(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*.[ch]")):
        layer = path.relative_to(source).parts[0]
        if layer not in LAYERS:
            yield f"{path}: '{layer}' is not among the layers in {Path(__file__).name}"
            continue
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            used = INCLUDE.match(line)
            if used and used[1] in LAYERS and used[1] not in allowed(layer):
                yield f"{path}:{number}: {layer} may not include from {used[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
