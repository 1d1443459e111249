"""Rewrites that save time must keep the value, the gradient and the rejections."""

import numpy as np
import pytest


@pytest.mark.parametrize("rows", [1, 2, 9])
def test_an_element_handed_to_the_next_pass(stan, rows):
    source = """
    data { int N; vector[N] y; } parameters { vector[3] p; }
    model {
      vector[N] h = y * p[3]; vector[N] k = h;
      for (t in 2:N) {
        h[t] = p[1] * h[t - 1] + h[t]; k[t] = sin(k[t - 1]); if (p[2] > 0) k[t] = t;
      }
      target += dot_product(h, k);
    }"""
    y = np.linspace(1, 2, rows)

    def reference(p):
        h, k = y * p[2], y * p[2]
        for t in range(1, rows):
            h[t] += p[0] * h[t - 1]
            k[t] = t + 1 if p[1] > 0 else np.sin(k[t - 1])
        return h @ k

    stan.assert_density(source, reference, [[0.5, 1, 2], [-0.7, -1, 0.3]], {"N": rows, "y": y})


@pytest.mark.parametrize("statement", ["y ~ normal(p[1], s)", "target += -square(y ./ s) / 2"])
def test_a_root_of_a_negative_variance_still_rejects(stan, statement):
    source = f"""
    data {{ vector[9] y; }} parameters {{ vector[2] p; }}
    model {{ vector[9] s = sqrt(p[2] + y); {statement}; }}"""
    y, is_normal = np.arange(1.0, 10), "normal" in statement

    def reference(p):
        return -0.5 * np.sum(
            (y - p[0] * is_normal) ** 2 / (p[1] + y) + is_normal * np.log(p[1] + y)
        )

    stan.assert_density(source, reference, [[0.3, 0.5]], {"y": y})
    assert not np.isfinite(stan.logp(source, [[0.3, -1.5]], {"y": y})[0][0])
