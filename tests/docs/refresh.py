"""refresh.py [PAGE ...]: rewrites the outputs that the pages show, and the report's screenshot.

`make docs` runs it. METROLANE names the program, as for the tests.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from markdown_pages import PAGES, ROOT, blocks_of
from page_runner import run_page

PROGRAM = Path(os.environ.get("METROLANE", ROOT / "build" / "metrolane")).resolve()


def take_screenshot(report):
    from PIL import Image  # It comes with matplotlib.

    shot = Path("shot.png").absolute()
    flags = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1000,1100"]
    flags += [f"--user-data-dir={shot.parent / 'profile'}", f"--screenshot={shot}"]
    flags += ["--disable-background-networking", "--virtual-time-budget=3000"]
    subprocess.run(
        ["chromium", *flags, report.absolute().as_uri()], capture_output=True, check=True
    )
    Image.open(shot).convert("RGB").quantize(256).save(ROOT / "docs/report.png", optimize=True)


def refresh(page):
    text = page.read_text()
    for block, real in reversed(run_page(blocks_of(page), PROGRAM)[1]):
        text = text[: block.span[0]] + real + text[block.span[1] :]
    page.write_text(text)
    if page == ROOT / "README.md" and shutil.which("chromium"):
        take_screenshot(Path("build/demo-run/report.html"))
    elif page == ROOT / "README.md":
        print("The screenshot stays as it is, since there is no chromium.", file=sys.stderr)


if __name__ == "__main__":
    sys.path.insert(0, str(PROGRAM.parent / "python"))
    for each in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        if any(block.language in ("console", "output") for block in blocks_of(each)):
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                refresh(each)
