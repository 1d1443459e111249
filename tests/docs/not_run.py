"""The commands that a test cannot run, each with the reason and with what is done instead."""

import ast
import re
import shlex
import subprocess

from markdown_pages import ROOT


def dry_run(command):
    done = subprocess.run(
        ["make", "--dry-run", *shlex.split(command, comments=True)[1:]],
        cwd=ROOT,
        env={"PATH": "/usr/local/bin:/usr/bin:/bin"},  # Not the flags of the make that runs us.
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"{command}: {done.stderr}"
    return done.stdout


def check_script(command):
    """It exists, and has the long options that the command gives it."""
    name = re.search(r"(?:bench|scripts|tests|\.ci)/[\w./-]*", command)[0]
    assert (ROOT / name).exists(), command
    if name.startswith("bench") and name.endswith(".py"):
        source = (ROOT / name).read_text()
        ast.parse(source)
        for option in re.findall(r" (--[a-z-]+)", command):
            assert option in source, f"{command}: {name} has no {option}"


def nothing(_):
    pass


NOT_RUN = [
    # These build, install packages or are the tests themselves. CI runs them.
    (r"make\b", dry_run),
    (r"\.ci/run|scripts/(install-packages|check-installs)", check_script),
    # These need a package index, or write into the system. scripts/check-installs runs them.
    (r"(\S+/)?pip install|python3 -m venv|\. \S+/activate|cmake --install", nothing),
    # Benchmarks take minutes, and most need the peers.
    (r"(\S+/)?python3? bench/", check_script),
]


def stand_in(command):
    """Checks a command that is listed here, and says whether it is."""
    for pattern, check in NOT_RUN:
        if re.match(pattern, command):
            check(command)
            return True
    return False
