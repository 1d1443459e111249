"""Older processors, and users who may write almost nowhere."""

import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

pytestmark = [pytest.mark.unsanitized, pytest.mark.native]
NOBODY = 65534


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-x86_64"
)
@pytest.mark.parametrize(
    ("processor", "level"),
    [
        ("Opteron_G1", "sse2"),
        ("SandyBridge", "sse2"),
        ("Haswell,-fma", "sse2"),
        ("Haswell", "avx2"),
    ],
)
def test_a_processor_gets_no_instruction_that_it_lacks(
    metrolane, mean_model, assert_mean, monkeypatch, processor, level
):
    monkeypatch.setenv("METROLANE_SIMD", "avx512")
    emulated = ["qemu-x86_64", "-cpu", processor, metrolane.path]
    subprocess.run([*emulated, "sample", *mean_model, "--seed", "1", "-o", "run"], check=True)
    subprocess.run([*emulated, "report", "run"], check=True)
    run = metrolane.load("run")
    assert run.record["simd"] == level
    assert_mean(run["mu"], 2.5)


@pytest.mark.parametrize("home", ["homes", "homes/missing", None])
def test_an_ordinary_user_needs_no_home(metrolane, home):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        Path(folder, "homes").mkdir(0o555)
        user = os.geteuid() or NOBODY
        subprocess.run(
            [shutil.copy(metrolane.path, folder), "sample", "--log-density=-x^2", "--seed=1"],
            env={"PATH": os.defpath, "TMPDIR": folder}
            | ({"HOME": f"{folder}/{home}"} if home else {}),
            cwd=folder,
            user=user,
            check=True,
        )
        assert list(Path(folder, f"metrolane-{user}").glob("*.so"))
        assert not list(Path(folder, "homes").iterdir())
