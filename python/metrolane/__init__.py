"""Markov chain Monte Carlo for Stan programs, formulas and Python functions.

>>> fit = metrolane.sample("model.stan", data={"y": [1.2, 0.7]}, seed=1)
>>> fit = metrolane.sample(logp, params={"amp": (0, 10), "sigma": (0, None)})
>>> fit.draws["amp"]  # (chain, draw)
"""

from metrolane._core import version as __version__
from metrolane._errors import (
    CompilerError,
    ConvergenceWarning,
    DataError,
    FileError,
    MetrolaneError,
    ModelError,
    NaNWarning,
    SamplingError,
    UsageError,
)
from metrolane._fit import Finding, Fit
from metrolane._function import Function, Proposal
from metrolane._model import Model
from metrolane._options import Move, Options
from metrolane._sample import load, sample
from metrolane._summary import Statistics, Summary
from metrolane._target import Target
from metrolane._watch import Progress

__all__ = [
    "CompilerError",
    "ConvergenceWarning",
    "DataError",
    "FileError",
    "Finding",
    "Fit",
    "Function",
    "MetrolaneError",
    "Model",
    "ModelError",
    "Move",
    "NaNWarning",
    "Options",
    "Progress",
    "Proposal",
    "SamplingError",
    "Statistics",
    "Summary",
    "Target",
    "UsageError",
    "__version__",
    "load",
    "sample",
]
