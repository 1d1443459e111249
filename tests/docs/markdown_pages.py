"""The manual's pages, and the blocks of code in them."""

import dataclasses
import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\S*)\n((?s:.*?))^```$|(?<=\n\n)((?: {4}.*\n)+)", re.MULTILINE)
COMMAND = re.compile(
    r"^(?:\$|\S*(?:metrolane|make|pip|python3?|cc|mpirun)) |^scripts/", re.MULTILINE
)
FILE_NAME = re.compile(r"(?://|/\*|#) ([\w/-]+\.(?:stan|c|py))\b")


@dataclasses.dataclass
class Block:
    place: str
    language: str
    text: str
    span: tuple[int, int] = (0, 0)

    @property
    def file_name(self):
        """A block that opens with a comment such as `// model.stan` is that file."""
        match = FILE_NAME.match(self.text)
        return match and match[1]


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks_of(page):
    """One that is indented, and not fenced, holds either commands or a formula."""
    text, blocks = page.read_text(), []
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        place = f"{name_of(page)}:{line}"
        if indented := match[3] and textwrap.dedent(match[3]):
            blocks.append(Block(place, "sh" if COMMAND.match(indented) else "text", indented))
        else:
            blocks.append(Block(place, match[1], match[2], match.span(2)))
    return blocks


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def commands_of(block):
    """Each command of a console block, with the output that is shown after it."""
    assert block.text.startswith("$ "), f"{block.place}: a console block starts with a command"
    parts = re.split(r"^\$ ((?:.*\\\n)*.*)\n", block.text, flags=re.MULTILINE)
    return list(zip(parts[1::2], parts[2::2], strict=True))
