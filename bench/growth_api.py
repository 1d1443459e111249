"""Does a job of growth.py through the Python package, given the words that the command line gets,
and prints its processor time after the imports. The model `callback` is a function in NumPy."""

import importlib
import json
import sys
import warnings
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from common import BUILD, Array, measure

sys.path.append(str(BUILD / "python"))
import metrolane

Options = dict[str, Any]


def regression(path: str) -> metrolane.Function:
    """That of growth_target.c. The rows come in the order of their groups."""
    data = json.loads(Path(path).read_text())
    x, y, column = np.array(data["x"]), np.array(data["y"]), np.array(data["group"]) + 1
    firsts = np.unique(column, return_index=True)[1]

    def evaluate(points: Array) -> tuple[Array, Array]:
        inverse_scale = np.exp(-points[:, 1:2])
        z = (y - points[:, column] - points[:, :1] * x) * inverse_scale
        pull = 9 * z / (8 + z * z)
        slopes = [pull @ x[:, None] * inverse_scale, (pull * z - 1).sum(axis=1, keepdims=True)]
        slopes.append(np.add.reduceat(pull, firsts, axis=1) * inverse_scale)
        misfit = 4.5 * np.log(8 + z * z).sum(axis=1) + len(y) * points[:, 1]
        return -misfit - (points**2).sum(axis=1) / 2, np.hstack(slopes) - points

    return metrolane.Function(evaluate, 2 + data["J"], vectorized=True, gradient=True)


def bound(model: str, *data: str) -> metrolane.Target:
    if model == "callback":
        return regression(*data)
    sources = [dict([word.split("=")]) if word.endswith(".npy") else word for word in data]
    return metrolane.Model(model).bind(sources)


def sample(files: list[str], options: Options) -> object:
    del options["output"]
    fit = metrolane.sample(bound(*files) if files else None, quiet=True, **options)
    return fit.draws, fit.summary()


def logp(files: list[str], options: Options) -> object:
    points = json.loads(Path(options["at"]).read_text())["points"]
    return bound(*files).log_density_gradient([point["unconstrained"] for point in points])


COMMANDS: dict[str, Callable[[list[str], Options], object]] = {
    "sample": sample,
    "check": lambda files, _: bound(*files),
    "logp": logp,
    "summary": lambda files, _: str(metrolane.load(files[0]).summary()),
    "report": lambda files, options: metrolane.load(files[0]).report(options["output"]),
    "export": lambda files, options: metrolane.load(files[0]).export(options["output"], "stan-csv"),
    "resume": lambda files, options: metrolane.load(files[0]).extend(draws=options["draws"]),
    "draws": lambda files, _: metrolane.load(files[0]).draws,
    "to_arviz": lambda files, _: metrolane.load(files[0]).to_arviz(),
}


def read_options(words: list[str]) -> Options:
    options: Options = {}
    while words:
        name = words.pop(0).removeprefix("--").replace("-", "_")
        value = "true" if name == "temper" else words.pop(0)
        try:
            options[name] = json.loads(value)
        except ValueError:
            options[name] = value
    return options


def main(command: str, *words: str) -> None:
    warnings.simplefilter("ignore")
    if command == "to_arviz":
        importlib.import_module("arviz")
    files = list(takewhile(lambda word: not word.startswith("--"), words))
    options = read_options(list(words[len(files) :]))
    print(measure(lambda: COMMANDS[command](files, options))[1].processor)


if __name__ == "__main__":
    main(*sys.argv[1:])
