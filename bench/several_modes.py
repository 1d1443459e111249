"""Targets whose modes' weights and normalising constants are known."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Known:
    source: str
    weights: tuple[float, ...]  # Of the values 1, 2, ... of the column `mode`.
    log_normaliser: float | None
    data: str = "{}"

    def write(self, folder: Path) -> list[Path]:
        (folder / "model.stan").write_text(self.source)
        (folder / "data.json").write_text(self.data)
        return [folder / "model.stan", folder / "data.json"]


TWO_NORMALS = Known(
    """
    parameters { real x; }
    model { target += log_mix(0.3, normal_lpdf(x | -10, 1), normal_lpdf(x | 10, 1)); }
    generated quantities { int mode = 1 + (x > 0); }""",
    (0.3, 0.7),
    0,
)

THREE_NORMALS = Known(
    """
    parameters { vector[10] x; }
    model {
      target += log_sum_exp([log(0.2) + normal_lpdf(x | -3, 0.5), log(0.5) + normal_lpdf(x | 0, 1),
                             log(0.3) + normal_lpdf(x | 3, 0.7)]);
    }
    generated quantities { int mode = 1 + (mean(x) > -2) + (mean(x) > 1.75); }""",
    (0.2, 0.5, 0.3),
    0,
)


def conjugate_regression(rows: int = 60) -> Known:
    """With b ~ N(0, 4 v I) and v ~ InvGamma(3, 2), y is a multivariate t with 6 degrees."""
    rng = np.random.default_rng(1)
    x = np.column_stack([np.ones(rows), rng.normal(5, 2, (rows, 3))])
    y = x @ [1, -2, 0.5, 0] + rng.normal(size=rows)
    spread = np.eye(rows) + 4 * x @ x.T
    log_normaliser = (
        math.lgamma(3 + rows / 2)
        - math.lgamma(3)
        + 3 * math.log(2)
        - rows / 2 * math.log(2 * math.pi)
        - np.linalg.slogdet(spread)[1] / 2
        - (3 + rows / 2) * math.log(2 + y @ np.linalg.solve(spread, y) / 2)
    )
    source = """
    data { int N; matrix[N, 4] X; vector[N] y; }
    parameters { vector[4] b; real<lower=0> v; }
    model { v ~ inv_gamma(3, 2); b ~ normal(0, 2 * sqrt(v)); y ~ normal(X * b, sqrt(v)); }"""
    data = json.dumps({"N": rows, "X": x.tolist(), "y": y.tolist()})
    return Known(source, (), float(log_normaliser), data)
