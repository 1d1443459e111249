import sys

import pytest


@pytest.fixture
def package(metrolane, monkeypatch):
    """The Python package of the build that is being tested."""
    monkeypatch.setattr(sys, "path", [str(metrolane.path.parent / "python"), *sys.path])
    monkeypatch.setenv("MPLBACKEND", "agg")
