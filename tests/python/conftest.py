import os
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = (
    Path(os.environ.get("METROLANE", ROOT / "build" / "metrolane")).resolve().parent / "python"
)
sys.path.insert(0, str(PACKAGES))

# With flat priors and a known sd of 2, each mean is N(mean(y), 4 / count).
GROUPS = """
data { int N; int J; array[N] int<lower=1, upper=J> city; vector[N] y; }
parameters { vector[J] mu; }
model { y ~ normal(mu[city], 2); }
generated quantities { matrix[2, 3] m = [[11, 12, 13], [21, 22, 23]]; }
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(metrolane, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PACKAGES))
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.fixture
def groups():
    import metrolane

    return metrolane.Model(GROUPS)


@pytest.fixture
def cities():
    return {"city": np.array([2, 1, 2, 1, 2, 2]), "y": np.array([4.0, -1, 6, 1, 5, 5])}
