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


@pytest.mark.parametrize("condition", ["y[n] > 1.4", "y[n] > p[2]"], ids=["data", "parameter"])
def test_a_value_that_both_sides_of_a_branch_compute(stan, condition):
    """The root is common too, but only the side that a row takes may make it count."""
    source = f"""
    data {{ vector[9] y; }} parameters {{ vector[2] p; }}
    model {{
      for (n in 1:9) {{
        real a = p[1] * y[n];
        if ({condition}) target += exp(a) * sin(a) + (a > 0 ? sqrt(a) : 0);
        else target += cos(a) - exp(a) * exp(-a * y[n]) + (a > 1 ? sqrt(a) : 0);
      }}
    }}"""
    y = np.linspace(1, 2, 9)

    def reference(p):
        a = p[0] * y
        root = np.sqrt(abs(a))
        first = np.exp(a) * np.sin(a) + (a > 0) * root
        second = np.cos(a) - np.exp(a - a * y) + (a > 1) * root
        return np.where(y > (p[1] if "p" in condition else 1.4), first, second).sum()

    stan.assert_density(source, reference, [[0.9, 1.7], [-0.6, 1.1], [0.3, 3]], {"y": y})


def test_fusions_that_build_on_one_another_and_that_do_not(stan):
    """Each `a` feeds a loop of its own, all the `b` feed one loop, and `c` precedes a write."""
    each = range(1, 40)
    vectors = "".join(
        f"vector[N] a{k} = p[1] * y + {k}; vector[N] b{k} = p[2] * y / {k};" for k in each
    )
    source = f"""
    data {{ int N, M; vector[N] y; vector[M] z; }} parameters {{ vector[2] p; }}
    model {{
      {vectors} vector[N] d = p[1] * y; vector[N] c = sin(d); d[2] = 0;
      {"".join(f"target += sin(a{k} .* z);" for k in each)}
      target += cos({" + ".join(f"b{k}" for k in each)}) + c .* d;
    }}"""
    y, k = np.linspace(1, 2, 5), np.array(each)[:, None]

    def reference(p):
        d = p[0] * y
        rest = np.cos((p[1] * y / k).sum(axis=0)) + np.sin(d) * d * (np.arange(5) != 1)
        return np.sin((d + k) * y**2).sum() + rest.sum()

    stan.assert_density(source, reference, [[0.5, -0.3]], {"N": 5, "M": 5, "y": y, "z": y**2})
