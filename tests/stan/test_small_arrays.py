"""Loops that are written out, and values that move from nested loops into tables."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm


def test_small_arrays_in_recursions_and_under_masks(stan):
    source = """
    functions {
      vector turn(vector v) { vector[3] w; for (k in 1:3) w[k] = v[k % 3 + 1]; return w; }
    }
    data { int N; int pick; }
    parameters { vector[3] x; }
    model {
      vector[3] v = x, kept = turn(x);
      for (n in 1:N) {
        matrix[3, 3] m = rep_matrix(0, 3, 3);
        for (i in 1:3) for (j in 1:i) m[i, j] = sin(v[j] * i);
        if (v[1] > 0) v = turn(v);
        v = m * v;
      }
      if (N < 0) v[4] = 1;
      target += sum(v .* kept) + kept[pick];
    }"""

    def reference(x):
        v, kept = x, np.roll(x, -1)
        for _ in range(4):
            m = np.tril(np.sin(np.outer([1, 2, 3], v)))
            v = m @ (np.roll(v, -1) if v[0] > 0 else v)
        return v @ kept + kept[1]

    points = np.random.default_rng(1).normal(size=(9, 3))
    stan.assert_density(source, reference, points, {"N": 4, "pick": 2})
    assert "the index 4 is outside 1 to 3" in stan.error(source, {"N": -1, "pick": 2}, points[0])


@pytest.mark.parametrize(("length", "states"), [(5, 2), (0, 2), (3, 1)])
def test_values_that_only_the_inner_loops_change(stan, length, states):
    source = """
    data { int T; int K; vector[T] y; }
    parameters { array[K] vector[K] a; vector[K] s; }
    model {
      vector[K] f = s;
      for (t in 1:T) {
        vector[K] before = f;
        for (k in 1:K) {
          vector[K] terms;
          for (j in 1:K) terms[j] = before[j] + sin(a[j, k]) + cos(before[j]) * tanh(s[j]);
          f[k] = log_sum_exp(terms) + normal_lpdf(y[t] | k, exp(s[k]));
          if (s[k] > 0) f[k] += sqrt(s[k]);
          if (K > 5) f[k] += exp(s[k + 1000000]);
        }
      }
      target += log_sum_exp(f);
    }"""
    rng = np.random.default_rng(length)
    y = rng.normal(size=length)

    def reference(x):
        a, s = x[:-states].reshape(states, states), x[-states:]
        f = s
        for value in y:
            f = logsumexp((f + np.cos(f) * np.tanh(s))[:, None] + np.sin(a), axis=0)
            f = f + norm.logpdf(value, np.arange(1, states + 1), np.exp(s)) + np.sqrt(s.clip(0))
        return logsumexp(f)

    points = rng.normal(0, 0.3, size=(9, states * (states + 1)))
    stan.assert_density(source, reference, points, {"T": length, "K": states, "y": y})
