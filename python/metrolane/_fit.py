"""A run's draws, and the verdict on them."""

from __future__ import annotations

import dataclasses
import functools
import html
import os
import pathlib
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metrolane import _arviz, _convert, _core, _likelihood
from metrolane._data import Floats, Path
from metrolane._errors import UsageError
from metrolane._folder import read_files, write_scratch_folder
from metrolane._options import Goal, check_names, settings
from metrolane._run import Run, draws_of
from metrolane._summary import Statistics, Summary
from metrolane._variables import arrange
from metrolane._watch import Watch

if TYPE_CHECKING:
    import pandas

    from metrolane._target import Target


@dataclasses.dataclass(frozen=True)
class Finding:
    """One thing that the checks of a run found. A run passes when none `fails` it."""

    kind: str
    fails: bool
    message: str
    variables: list[str]
    values: list[float]


class Fit:
    """What `sample` and `load` return. Arrays have the shape (chain, draw, ...)."""

    status: Literal["converged", "not_converged", "approximate", "interrupted", "running"]
    verdict: str
    """In plain words, whether the draws can be trusted and, if not, what to try."""
    findings: list[Finding]
    """The same, as data."""
    notes: str
    data_notes: str
    sampler: str
    precondition: str
    seed: int
    chains: int
    draws_per_chain: int
    thin: int
    warmup: int
    iterations: int
    step_size: float
    acceptance: float
    thermalisation: float
    density_evaluations: int
    gradient_evaluations: int
    nan_rejections: int
    divergences: int
    failed_draws: int
    temperatures: int
    """This and the rest are for `temper=True`."""
    betas: list[float]
    swap_rates: list[float]
    round_trips: int
    log_normaliser: float
    log_normaliser_error: float

    def __init__(self, run: _core.Handle, target: Target | None, folder: Path | None) -> None:
        """`folder` is the one that the run was loaded from, or that it writes."""
        self._run, self._target = Run(run, folder), target
        self._cut_short = False
        if target:
            self._levels = _core.levels_of_target(target._handle)
        else:
            self._levels = _core.levels_of_folder(os.fsencode(self._origin()))
        self._refresh()

    def _refresh(self) -> None:
        result = _core.run_result(self._run.handle)
        vars(self).update(result, findings=[Finding(*found) for found in result["findings"]])
        for cached in "draws", "stats":
            vars(self).pop(cached, None)
        if self._run.folder:
            self._run.folder.note_mapped_files(self._run.handle)

    @classmethod
    def _sampled(
        cls, target: Target, begin: Callable[[Watch], _core.Handle], options: Mapping[str, Any]
    ) -> Self:
        with Watch(options) as watch:
            fit = cls(begin(watch), target, options.get("output"))
            stopped = fit._finish()
        return fit._judge(watch, stopped)

    def _finish(self) -> BaseException | None:
        assert self._target
        try:
            self._run.use(_core.run_finish, self._target._in_python)
        except BaseException as error:
            self._cut_short = _core.run_result(self._run.handle)["status"] == "not_converged"
            return error
        finally:
            self._refresh()
        return None

    def _judge(self, watch: Watch, error: BaseException | None) -> Self:
        assert self._target
        if watch.interrupted_after is not None and not isinstance(error, KeyboardInterrupt):
            error = KeyboardInterrupt()
        if isinstance(error, KeyboardInterrupt) and self._cut_short:
            self.status = "interrupted"
            self.verdict = f"Interrupted after {self.draws_per_chain} draws in each chain."
            draws = float(self.draws_per_chain)
            self.findings = [Finding("interrupted", True, self.verdict, [], [draws])]
        if error is None:
            try:
                self._target._warn(self)
                return self
            except Warning as warning:  # The user's filters make it an error.
                error = warning
        vars(error)["fit"] = self
        if self.draws_per_chain:
            note = f"The {self.draws_per_chain} draws so far are in this error's .fit"
            vars(error).setdefault("__notes__", []).append(note)  # Even if the error is frozen.
        raise error

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    @functools.cached_property
    def columns(self) -> list[str]:
        """lp__, the sampler's own, then the model's, named as in CmdStan's CSV: "beta.1"."""
        return self._run.use(_core.run_columns)

    @functools.cached_property
    def _variables(self) -> dict[str, NDArray[np.intp]]:
        return arrange(self.columns)

    def _take(self, numbers: NDArray[np.intp]) -> Floats:
        with self._run.lock:
            return self._run.take(numbers, self.chains, self.draws_per_chain)

    @functools.cached_property
    def draws(self) -> dict[str, Floats]:
        """The model's variables by name. Above 16 MiB in all, each is copied when first read."""
        variables = {name: n for name, n in self._variables.items() if name[-2:] != "__"}
        with self._run.lock:
            return draws_of(self._run, variables, self.chains, self.draws_per_chain)

    @functools.cached_property
    def stats(self) -> dict[str, Floats]:
        """The sampler's own columns: lp__, accept_stat__ and perhaps divergent__ and energy__."""
        return {name: self._take(n) for name, n in self._variables.items() if name[-2:] == "__"}

    def __getitem__(self, name: str) -> Floats:
        """A copy of one variable, or of one column such as "beta.1"."""
        if name in self._variables:
            return self._take(self._variables[name])
        if name in self.columns:
            return self._take(np.array(self.columns.index(name)))
        raise KeyError(f"{name!r} is none of {', '.join(self._variables)}")

    def __contains__(self, name: object) -> bool:
        return name in self._variables or name in self.columns

    def _labels(self, name: str, axis: int) -> tuple[str, list[str]] | None:
        return _core.levels_find(self._levels, name, axis)

    def levels(self, name: str, axis: int = 0) -> list[str] | None:
        """The labels along an axis of a variable, or the levels of a text column of the data."""
        found = self._labels(name, axis) if name in self._variables else self._labels(name, -1)
        return found[1] if found else None

    def summary(self, *, all_rows: bool = False) -> Summary:
        """Every row is there by name. Long arrays are folded in print, unless `all_rows`."""
        plain = "utf" not in (getattr(sys.stdout, "encoding", None) or "utf").lower()
        with self._run.lock:
            rows: list[tuple[Any, ...]] = []
            table = ""
            if self.draws_per_chain:
                rows, table = self._run.use(_core.run_summary, self._levels, all_rows, plain)
            words = f"{self.verdict}\n{self.notes.removeprefix(self.data_notes).lstrip()}".strip()
        return Summary([Statistics(*row) for row in rows], table, words)

    def _heading(self) -> str:
        return (
            f"{self.data_notes}\n"
            f"{self.sampler}: {self.chains} chains x {self.draws_per_chain} draws, after"
            f" {self.warmup} iterations of warm-up; seed {self.seed}"
        ).lstrip()

    def __repr__(self) -> str:
        return f"{self._heading()}\n\n{self.summary()}"

    def _repr_html_(self) -> str:
        heading = html.escape(self._heading()).replace("\n", "<br>")
        return f"<p>{heading}</p>{self.summary()._repr_html_()}"

    def extend(self, **goal: Unpack[Goal]) -> Self:
        """Goes on sampling, in place, to a larger `ess` or to `draws` in all for each chain.

        With neither, an interrupted run goes on to its goal. A loaded run's folder is not changed,
        nor is that of a run which an error stopped.
        """
        check_names(goal, Goal.__optional_keys__)
        with self._run.lock, Watch(goal) as watch:
            self._run.check_usable()
            if not self._target:
                target = self._saved_target()
                self._run.handle, self._target = target._load(self._origin()), target
            elif self._cut_short:
                self._restart(self._target)
            if callable(goal.get("progress")) or self._target._in_python:
                self._run.read_unread()
            try:
                self._run.use(_core.run_extend, settings(goal), watch.attention)
            finally:
                self._refresh()
            stopped = self._finish()
        return self._judge(watch, stopped)

    def _restart(self, target: Target) -> None:
        """A run that stopped within an iteration can go on only from what it would save."""
        with tempfile.TemporaryDirectory() as scratch:
            self.save(scratch)
            self._run.handle, self._run.folder, self._cut_short = target._load(scratch), None, False

    def _origin(self) -> pathlib.Path:
        """The folder of a loaded fit, which has read only the draws from it."""
        assert self._run.folder
        return self._run.folder.unchanged()

    def _saved_target(self) -> Target:
        from metrolane._model import offer_zig
        from metrolane._target import Target

        offer_zig()
        try:
            return Target(_core.target_from_folder(os.fsencode(self._origin())))
        except UsageError as error:
            error.add_note("Save the fit, and give its function to load(path, logp, params=...).")
            raise

    @overload
    def log_likelihood(self, name: None = None) -> Floats | dict[str, Floats]: ...
    @overload
    def log_likelihood(self, name: str) -> Floats: ...
    def log_likelihood(self, name: str | None = None) -> Floats | dict[str, Floats]:
        """(chain, draw, observation), in the order of the observed variable's rows.

        If several are observed and none is named, it is a dict of such arrays. It is the model's
        own `log_lik` if there is one. Otherwise it is derived from the statements about data,
        constants included; ModelError names one from which that cannot safely be done.
        """
        return _likelihood.log_likelihood(self, name)

    def save(self, path: Path) -> None:
        """Writes a run folder, which `load` and the command line read. It must be new or empty."""
        with self._run.lock:
            if not self._target:
                self._origin()
            self._run.use(_core.run_save, os.fsencode(path))

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as scratch:
            self.save(scratch)
            return _from_files, (read_files(scratch),)

    def report(self, path: Path = "report.html") -> pathlib.Path:
        """Writes one self-contained HTML page, and returns its path."""
        self._run.use(_core.run_report, os.fsencode(path))
        return pathlib.Path(path)

    def export(self, path: Path, format: Literal["csv", "stan-csv"] = "csv") -> None:  # noqa: A002
        """Writes one CSV file, or a folder with one of CmdStan's kind for each chain."""
        if format not in ("csv", "stan-csv"):
            raise UsageError(f"format must be 'csv' or 'stan-csv', not {format!r}")
        self._run.use(_core.run_export, os.fsencode(path), format == "stan-csv")

    def to_arviz(
        self,
        *,
        log_likelihood: bool = False,
        predictive: Mapping[str, str] | None = None,
        observed: Mapping[str, ArrayLike] | None = None,
        dims: Mapping[str, Sequence[str]] | None = None,
        coords: Mapping[str, Any] | None = None,
    ) -> Any:
        """ArviZ's form. Elements are labelled from 1 or by level.

        For `arviz.loo`, give log_likelihood=True, unless the model has a `log_lik` of its own. For
        predictive checks, give predictive={"y": "y_rep"} and observed={"y": y}.
        """
        return _arviz.to_arviz(
            self, log_likelihood, predictive or {}, observed or {}, dims or {}, coords or {}
        )

    def to_pandas(self) -> pandas.DataFrame:
        """Every column, with a row for each chain and draw. Both are numbered from 1."""
        return _convert.to_pandas(self._take(np.arange(len(self.columns))), self.columns)

    def plot(self, *names: str) -> Any:
        """A matplotlib figure of distributions and traces. Default: the first 12 columns."""
        return _convert.plot(self, names or None)


def _from_files(files: Mapping[pathlib.Path, bytes]) -> Fit:
    """The folder lasts as long as the fit, which may yet be extended or saved."""
    fit = Fit.__new__(Fit)
    folder = write_scratch_folder(files, owner=fit)
    Fit.__init__(fit, _core.run_load(os.fsencode(folder), None, False), None, folder)
    return fit
