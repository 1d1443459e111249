"""Compares draws with a posterior's reference quantiles, using none of metrolane's diagnostics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from common import Array

Reference = Mapping[str, Mapping[str, float]]  # For each variable: q5, q50, q95 and ess_bulk.

LEVELS = {"q5": 0.05, "q50": 0.5, "q95": 0.95}
Z_LIMIT = 5.0


def correlation_times(series: Array) -> Array:
    """For each (chain, draw) array on the last two axes, by Geyer's initial positive sequence."""
    length = series.shape[-1]
    centred = series - series.mean(axis=(-2, -1), keepdims=True)
    power = (abs(np.fft.rfft(centred, 2 * length)) ** 2).mean(axis=-2)
    products = np.fft.irfft(power)[..., : length - length % 2]
    pairs = products[..., 0::2] + products[..., 1::2]
    total = (pairs * np.logical_and.accumulate(pairs > 0, axis=-1)).sum(axis=-1)
    return np.asarray(np.maximum(2 * total / np.maximum(products[..., 0], 1e-300) - 1, 1))


@dataclass(frozen=True)
class Misses:
    """How far the mass below each quantile is from its level. Arrays are (variable, level)."""

    names: list[str]
    errors: Array
    variances: Array
    reference_variances: Array

    def worst(self) -> tuple[float, str]:
        """In standard errors, and where."""
        z = self.errors / np.sqrt(self.variances + self.reference_variances)
        variable, level = np.unravel_index(abs(z).argmax(), z.shape)
        return float(abs(z).max()), f"{self.names[variable]} {list(LEVELS)[level]}"


def compare(draws: Array, columns: list[str], reference: Reference) -> Misses:
    """`draws` is (chain, draw, column). A reference without an ESS is exact."""
    levels = np.array(list(LEVELS.values()))
    each = levels * (1 - levels)
    errors, variances, theirs = [], [], []
    for name, truth in reference.items():
        values = draws[:, :, columns.index(name)]
        below = np.array([values <= truth[key] for key in LEVELS], float)
        errors.append(below.mean(axis=(1, 2)) - levels)
        variances.append(each * correlation_times(below) / values.size)
        theirs.append(2 * each / truth.get("ess_bulk", np.inf))  # Tails mix slower than the bulk.
    return Misses(list(reference), np.array(errors), np.array(variances), np.array(theirs))


def pool(runs: Sequence[Misses]) -> Misses:
    """Independent runs together show a bias that is too small for any one of them."""
    errors = np.mean([run.errors for run in runs], axis=0)
    variances = np.mean([run.variances for run in runs], axis=0) / len(runs)
    return Misses(runs[0].names, errors, variances, runs[0].reference_variances)
