import subprocess
from pathlib import Path

import campaign
import pytest


@pytest.mark.native
@pytest.mark.parametrize("target", campaign.TARGETS)
def test_each_target_takes_its_seeds(metrolane, target):
    build, corpus = metrolane.path.parent, Path("corpus").resolve()
    campaign.write_seeds(build, target, corpus)
    seeds = sorted(corpus.iterdir())
    assert seeds
    done = subprocess.run([campaign.harness(build, target), *seeds], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    assert done.stderr.count("Running: ") == len(seeds)
