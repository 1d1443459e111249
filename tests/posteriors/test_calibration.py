"""A short run of bench/calibration.py, and samplers that it must fail."""

import numpy as np
import pytest

import calibration

pytestmark = pytest.mark.unsanitized

SETS = 120


@pytest.fixture
def trials(metrolane, tmp_path):
    def sample(*words):
        metrolane("sample", *words, status=(0, 3))

    made = [calibration.trial(sample, tmp_path / str(seed), seed) for seed in range(1, SETS + 1)]
    return map(np.array, zip(*made, strict=True))


def test_ranks_are_uniform_and_error_bars_cover(trials):
    passed, ranks, errors = trials
    assert passed.mean() > 0.9
    assert calibration.report(ranks, errors)
    assert not calibration.report(ranks // 2 + 25, errors), "draws that are spread too widely"
    assert not calibration.report(ranks, 1.5 * errors), "an MCSE that is too small"
