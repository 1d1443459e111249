"""Times `report` and `export`, and the report in Chromium, on a model and on 10,000 variables."""

import argparse
import tempfile
from pathlib import Path

from common import METROLANE, figure, print_header, print_row, run, timed

WIDE_MODEL = """
parameters { real mu; }
model { mu ~ std_normal(); }
generated quantities { array[10000] real y = normal_rng(mu + linspaced_vector(10000, -3, 3), 1); }
"""


def seconds_to_show(page: Path) -> float:
    """From starting Chromium to a picture of the first screen."""
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={page.parent}/profile", f"--screenshot={page.parent}/screen.png"]
    return min(timed(["chromium", *flags, page.as_uri()], None).wall for _ in range(2))


def time_outputs(title: str, inputs: list[Path], saved: Path) -> None:
    run([METROLANE, "sample", *inputs, "--seed", 1, "-q", "-o", saved])
    report = timed([METROLANE, "report", saved], None)
    export = timed([METROLANE, "export", saved, "-o", saved / "chains"], None)
    page, blank = saved / "report.html", saved / "blank.html"
    blank.write_text("<p>.</p>")
    sizes = [path.stat().st_size / 1e6 for path in (saved / "draws.npy", page)]
    opening = seconds_to_show(page) - seconds_to_show(blank)
    print_row(title, *map(figure, [*sizes, report.wall, opening, export.wall]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posterior", type=Path, help="a folder with model.stan and data.json")
    posterior = parser.parse_args().posterior
    print_header("Run", "Draws, MB", "Report, MB", "`report`, s", "Opening it, s", "`export`, s")
    with tempfile.TemporaryDirectory() as name:
        inputs = [posterior / "model.stan", posterior / "data.json"]
        time_outputs(posterior.name, inputs, Path(name, "given"))
        model = Path(name, "wide.stan")
        model.write_text(WIDE_MODEL)
        time_outputs("10,000 variables", [model], Path(name, "wide"))


if __name__ == "__main__":
    main()
