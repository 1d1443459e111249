"""Recursions that would lose a state by underflow, or a variance by cancellation."""

import functools

import mpmath as mp
import numpy as np
import pytest
from exact import table_faults

# State j has the mean a (j - 1). Each series first rules out a state, and then needs it.
CHAINS = {
    "absorbing": ([[0.98, 0.02], [0, 1]], [1, 0], [0] + [1] * 6 + [0] * 15),
    "left to right": (
        [[0.9, 0.1, 0], [0, 0.8, 0.2], [0, 0, 1]],
        [1, 0, 0],
        [0, 1, 2, 2, 2, 2, 2] + [1] * 12,
    ),
    "apart": ([[1, 0], [0, 1]], [1e-300, 1], [1] * 5 + [0] * 9),
    "nearly apart": ([[1, 1e-305], [1e-250, 1]], [0.5, 0.5], [0] * 5 + [1] * 9 + [0] * 4),
}
DATA = "data { int K, T; matrix[K, K] gamma; vector[K] rho; vector[T] y; }"
OMEGAS = """matrix[K, T] o;
    for (t in 1:T) for (j in 1:K) o[j, t] = -200 * square(y[t] - a * (j - 1));"""


def data_of(name):
    gamma, rho, y = CHAINS[name]
    return {"K": len(rho), "T": len(y), "gamma": gamma, "rho": rho, "y": y}


def forward(name, a, only=None):
    """The likelihood; or its part in which step only[1] has the state only[0]."""
    gamma, rho, y = CHAINS[name]
    alpha = mp.matrix([rho])
    for t, outcome in enumerate(y):
        alpha = alpha * mp.matrix(gamma) if t else alpha
        for j in range(len(rho)):
            is_allowed = not only or only[1] != t or only[0] == j
            alpha[j] *= mp.exp(-200 * (outcome - a * j) ** 2) * is_allowed
    return sum(alpha)


@pytest.mark.parametrize("name", CHAINS)
def test_the_marginal_keeps_every_state(stan, name):
    source = f"""{DATA} parameters {{ real a, b, c, d; }}
                 model {{ {OMEGAS} target += hmm_marginal(o, gamma, rho); }}"""
    exact = lambda a: mp.log(forward(name, a))  # noqa: E731
    assert not table_faults(stan, source, data_of(name), exact, [(1,), (0.01,), (1.3,)], floor=1)


def test_the_slopes_by_the_transitions_of_a_faint_state(stan):
    source = """data { int T; vector[T] y; } parameters { real a, p, q, d; }
        model { int K = 2; %s target += hmm_marginal(o, [[1 - p, p], [0, 1]], [q, 1 - q]'); }"""
    y = CHAINS["absorbing"][2]

    def exact(a, p, q):
        density = lambda mean, part: mp.exp(-200 * sum((x - mean) ** 2 for x in part))  # noqa: E731
        switches = (
            (1 - p) ** (t - 1) * (p if t < len(y) else 1) * density(0, y[:t]) * density(a, y[t:])
            for t in range(1, len(y) + 1)
        )
        return mp.log(q * sum(switches) + (1 - q) * density(a, y))

    assert not table_faults(stan, source % OMEGAS, {"T": len(y), "y": y}, exact, [(1, 0.1, 0.7)])


@pytest.mark.parametrize("name", CHAINS)
def test_the_hidden_states_keep_every_state(stan, metrolane, name):
    source = f"""{DATA} transformed data {{ real a = 1; {OMEGAS} }} generated quantities {{
        matrix[K, T] p = hmm_hidden_state_prob(o, gamma, rho);
        array[T] int z = hmm_latent_rng(o, gamma, rho); }}"""
    data = data_of(name)
    run = metrolane.sample(*stan.write(source, data), "--draws", 50)
    chance = functools.partial(forward, name, 1)
    for j, t in np.ndindex(data["K"], data["T"]):
        exact, drawn = float(chance((j, t)) / chance()), run[f"z.{t + 1}"] == j + 1
        assert run[f"p.{j + 1}.{t + 1}"].flat[0] == pytest.approx(exact, rel=1e-9, abs=1e-300)
        assert abs(drawn.mean() - exact) <= 5 * np.sqrt(exact * (1 - exact) / drawn.size) + 1e-9


def test_a_diffuse_start_costs_the_kalman_filter_no_digits(stan):
    y = [1.3, 0.4, 2.2, 1.9]
    source = f"""parameters {{ real v, w, c, d; }} model {{
        target += gaussian_dlm_obs_lpdf([{y}] | [[1]], [[1]], [v]', [[w]], [0]', [[c]]); }}"""

    def exact(v, w, c):
        sigma = mp.matrix(
            [[c + w * (min(s, t) + 1) + v * (s == t) for s in range(4)] for t in range(4)]
        )
        squares = mp.fdot(y, mp.lu_solve(sigma, y))
        return -(squares + mp.log(mp.det(2 * mp.pi * sigma))) / 2

    points = [(0.3, 0.7, 2), (0.3, 0.7, 1.1e13), (1e-9, 0.7, 1e7), (0, 0.7, 2)]
    assert not table_faults(stan, source, None, exact, points)
