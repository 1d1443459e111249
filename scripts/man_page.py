"""man_page.py [--check] [PROGRAM]: rewrites docs/metrolane.1 from the help, or checks it."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "metrolane.1"
ITEM = re.compile(r"^  (\S.*?)  +(\S.*(?:\n {8,}.*)*)", re.MULTILINE)
ENVIRONMENT = """\
  METROLANE_CACHE  where built models are kept; by default $XDG_CACHE_HOME/metrolane,
                   or ~/.cache/metrolane
  METROLANE_CC     the C compiler; by default the first of cc, gcc and clang
  METROLANE_SIMD   an instruction set below the processor's best, such as avx2
  NO_COLOR         if set and not empty, nothing is coloured"""


def escaped(text: str) -> str:
    for plain, roff in [
        ("\\", r"\e"),
        ("-", r"\-"),
        ("'", r"\(aq"),
        ("^", r"\(ha"),
        ("~", r"\(ti"),
    ]:
        text = text.replace(plain, roff)
    return "\n".join(re.sub(r"^\.", r"\\&.", line.strip()) for line in text.splitlines())


def items(text: str) -> Iterator[str]:
    for name, meaning in ITEM.findall(text):
        yield f".TP\n\\fB{escaped(name)}\\fR\n{escaped(meaning)}"


def paragraph(text: str) -> Iterator[str]:
    title, _, rest = text.partition("\n")
    if title.startswith("Usage:"):
        yield f".PP\n.nf\n.ft B\n{escaped(text.removeprefix('Usage:'))}\n.ft R\n.fi"
    elif title.startswith("Example"):
        yield f".PP\n{title}\n.RS\n.nf\n{escaped(rest)}\n.fi\n.RE"
    elif ITEM.search(text):
        if not title.startswith(" "):
            yield f".PP\n{escaped(title)}"
        yield from items(text)
    elif not title.startswith(("Exit status", "Samplers")):
        yield f".PP\n{escaped(text)}"


def page(program: str) -> Iterator[str]:
    def ask(*words: str) -> str:
        return subprocess.run([program, *words], capture_output=True, text=True, check=True).stdout

    general = ask("--help")
    name, usage, examples, *_ = general.split("\n\n")
    yield '.\\" Made by scripts/man_page.py from the help of the program.'
    yield '.TH METROLANE 1 "" metrolane "User Commands"'
    yield f".SH NAME\n{escaped(name.replace(':', ' -', 1))}"
    yield ".SH SYNOPSIS\n.B metrolane\n.I COMMAND\n.RI [ ARGUMENTS ]\n.SH DESCRIPTION"
    yield from items(usage + "\n  -h, --help  help on a command\n  --version  the version")
    for command, _ in ITEM.findall(usage):
        yield f".SH {command.upper()}"
        parts = ask(command, "--help").strip().split("\n\n")
        yield "\n".join(roff for part in parts for roff in paragraph(part)).removeprefix(".PP\n")
    yield ".SH EXIT STATUS"
    statuses = " ".join(general.split("Exit status:")[1].split()).rstrip(".")
    for status in re.split(r", (?=\d)", statuses):
        yield from items("  " + status.replace(" ", "  ", 1))
    yield ".SH ENVIRONMENT"
    yield from items(ENVIRONMENT)
    yield f".SH EXAMPLES\n.nf\n{escaped(examples.partition(':')[2].strip())}\n.fi"


def main(words: list[str]) -> int:
    paths = [word for word in words if word != "--check"] or [str(ROOT / "build" / "metrolane")]
    text = "\n".join(page(paths[0])) + "\n"
    if "--check" not in words:
        PAGE.write_text(text)
    elif PAGE.read_text() != text:
        print(f"{PAGE.name} is out of date: run scripts/man_page.py", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
