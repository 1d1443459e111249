"""What a Python function does wrong at a tentative point is forgotten."""

import math
import multiprocessing
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import metrolane

POINTS = bytearray(np.array([1.0, 1000.0, 2.0]).tobytes())


def fragile(x):
    warnings.warn("far out", stacklevel=1)
    np.log(-x)
    return math.exp(x.max()) * 0 - x[..., 0], -np.ones_like(x)


def assert_only_the_far_point_fails(**options):
    function = metrolane.Function(fragile, 1, gradient=True, **options)
    with warnings.catch_warnings(record=True) as shown, np.errstate(all="raise"):
        warnings.simplefilter("always")
        filters = list(warnings.filters)
        values, gradients = function._try(POINTS, True)
        assert warnings.filters == filters
    assert not shown
    np.testing.assert_array_equal(values, [-1, np.nan, -2])
    np.testing.assert_array_equal(gradients[::2], [[-1], [-1]])


@pytest.mark.parametrize("vectorized", [False, True])
def test_an_exception_gives_nan_for_its_own_point(vectorized):
    assert_only_the_far_point_fails(vectorized=vectorized)


@pytest.mark.parametrize("make_pool", [ThreadPoolExecutor, multiprocessing.Pool])
def test_so_it_does_in_a_pool(make_pool):
    with make_pool(2) as pool:
        assert_only_the_far_point_fails(pool=pool)


@pytest.mark.parametrize("ending", [KeyboardInterrupt, SystemExit])
def test_an_interrupt_comes_through(ending):
    def interrupted(x):
        raise ending

    with pytest.raises(ending):
        metrolane.Function(interrupted, 1)._try(POINTS, False)
