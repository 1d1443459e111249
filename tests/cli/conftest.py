import json
import re
from pathlib import Path

import pytest


class Echo:
    """Runs a model that prints the data which it was given."""

    def __init__(self, metrolane):
        self.metrolane = metrolane
        Path("at.json").write_text('{"points": []}')

    def declare(self, data, rest="parameters { real mu; } model { mu ~ std_normal(); }"):
        names = re.findall(r"(\w+);", data)
        prints = "".join(f'print("{name} ", {name});' for name in names)
        Path("m.stan").write_text(f"data {{ {data} }}\ntransformed data {{ {prints} }}\n{rest}")

    def run(self, words, files, status):
        for name, content in files.items():
            path = Path(name.replace("_", "."))
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            words = [str(path), *words] if not any(f"={path}" in w for w in words) else words
        return self.metrolane("logp", "m.stan", *words, "--at=at.json", status=status).stderr

    def __call__(self, *words, **files):
        """A keyword such as a_csv gives the content of a.csv."""
        lines = self.run(words, files, 0).replace("inf", "Infinity").splitlines()
        return {name: json.loads(value) for name, value in (line.split(" ", 1) for line in lines)}

    def refusal(self, *words, status=1, **files):
        return self.run(words, files, status)


@pytest.fixture
def echo(metrolane):
    return Echo(metrolane)
