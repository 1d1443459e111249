"""list_functions.py [--check]: rewrites the end of docs/stan.md from the library, or checks it."""

import re
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "stan.md"
MARK = "<!-- scripts/list_functions.py writes the rest. -->\n"
DEFINITION = re.compile(r"^(?:array\[,*\] )?\w+ (\w+)\(", re.MULTILINE)
REWRITTEN = re.compile(r'\{"(\w+_glm_lp[dm]f)"')
PRIVATE = re.compile(r"__$|(stochastic|zero)_matrix_")  # The second serve declarations alone.
FORM = re.compile(r"(\w+)_(lpdf|lpmf|lcdf|lccdf|rng)")


def public_names() -> set[str]:
    library = "".join(path.read_text() for path in (ROOT / "src/stan/library").glob("*.stan"))
    rewritten = REWRITTEN.findall((ROOT / "src/stan/check_calls.c").read_text())
    return {name for name in DEFINITION.findall(library) + rewritten if not PRIVATE.search(name)}


def paragraph(names: list[str]) -> str:
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(names, key=str.lower)), 100)


def listing() -> str:
    forms: dict[str, set[str]] = defaultdict(set)
    functions = []
    for name in public_names():
        if found := FORM.fullmatch(name):
            forms[found[1]].add(found[2])
        else:
            functions.append(name)
    families: dict[str, list[str]] = defaultdict(list)
    for family, has in forms.items():
        kinds = [
            ("a density", {"lpdf", "lpmf"}),
            ("cumulative functions", {"lcdf"}),
            ("`_rng`", {"rng"}),
        ]
        families[", ".join(label for label, endings in kinds if has & endings)].append(family)
    parts = [
        f"With {kind}:\n\n{paragraph(families[kind])}" for kind in sorted(families, reverse=True)
    ]
    return "\n\n".join(["\n## Distributions", *parts, "## Functions", paragraph(functions)]) + "\n"


def main(words: list[str]) -> int:
    page = PAGE.read_text()
    fresh = page.partition(MARK)[0] + MARK + listing()
    if words != ["--check"]:
        PAGE.write_text(fresh)
    elif page != fresh:
        print(f"{PAGE} is out of date: run {Path(__file__).name}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
