"""Distributions of vectors and matrices: densities against SciPy, and draws against marginals."""

import itertools

import numpy as np
import pytest
from container_table import POINTS, assert_faults, assert_table, program
from numpy.linalg import cholesky, inv
from scipy import special, stats
from scipy.special import log_softmax, softmax
from test_generated import distance_in_errors

DECLARATIONS = """vector[3] p = softmax(v), c = cumulative_sum(exp(v)) - 2;
    matrix[3, 3] l = cholesky_decompose(s), w = add_diag(tcrossprod(a), 0.5);
    real nu = 2 + s[1, 1];"""


def cutpoints(x):
    return np.exp(x.v).cumsum() - 2


def ordinal(noise, outcomes, eta, c):
    edges = np.array([-np.inf, *c, np.inf])
    low, high = edges[np.subtract(outcomes, 1)] - eta, edges[outcomes] - eta
    low, high = np.where(low > 0, -high, low), np.where(low > 0, -low, high)
    return np.sum(noise.logcdf(high) + np.log(-np.expm1(noise.logcdf(low) - noise.logcdf(high))))


CATEGORICAL = {
    "categorical_lpmf(2 | p) + categorical_lpmf({1, 1, 3} | p)": (
        lambda x: log_softmax(x.v) @ [2, 1, 1]
    ),
    "categorical_lpmf({1, 3} | [p[1], 0 * p[2], 1 - p[1]]')": (
        lambda x: np.log(softmax(x.v)[0] * softmax(x.v)[1:].sum())
    ),
    "categorical_logit_lpmf(3 | v) + categorical_logit_lpmf({1, 2, 2} | v)": (
        lambda x: log_softmax(x.v) @ [1, 2, 1]
    ),
    "categorical_logit_glm_lpmf({3, 1} | m, v, a)": (
        lambda x: log_softmax(x.v + x.m @ x.a, 1)[[0, 1], [2, 0]].sum()
    ),
    "categorical_logit_glm_lpmf(2 | m, v, a) + categorical_logit_glm_lpmf({1, 1} | m[1], v, a)": (
        lambda x: (log_softmax(x.v + x.m @ x.a, 1) * [[2, 1, 0], [0, 1, 0]]).sum()
    ),
    "multinomial_lpmf({2, 0, 5} | p) + multinomial_logit_lpmf({1, 3, 0} | v)": (
        lambda x: stats.multinomial.logpmf([[2, 0, 5], [1, 3, 0]], [7, 4], softmax(x.v)).sum()
    ),
    "dirichlet_multinomial_lpmf({2, 0, 5} | exp(v))": (
        lambda x: stats.dirichlet_multinomial.logpmf([2, 0, 5], np.exp(x.v), 7)
    ),
    "dirichlet_lpdf(p | exp(m[1])) + dirichlet_lpdf(p' | {exp(m[1]), exp(m[2])})": (
        lambda x: sum(stats.dirichlet.logpdf(softmax(x.v), np.exp(x.m[k])) for k in (0, 0, 1))
    ),
    "dirichlet_lpdf({p, softmax(-v)} | exp(m[1]))": (
        lambda x: sum(stats.dirichlet.logpdf(softmax(y), np.exp(x.m[0])) for y in (x.v, -x.v))
    ),
    "dirichlet_lpdf({p, softmax(-v)} | {exp(m[1]), exp(m[2])})": (
        lambda x: sum(map(stats.dirichlet.logpdf, softmax([x.v, -x.v], 1), np.exp(x.m)))
    ),
    "ordered_logistic_glm_lpmf({4, 2} | m, v, c) + ordered_logistic_glm_lpmf(1 | m, v, c)": (
        lambda x: ordinal(stats.logistic, [[4, 2], [1, 1]], x.m @ x.v, cutpoints(x))
    ),
    "ordered_logistic_glm_lpmf({4, 2} | m[1], a[1]', c)": (
        lambda x: ordinal(stats.logistic, [4, 2], x.m[0] @ x.a[0], cutpoints(x))
    ),
}
for family, noise in (("logistic", stats.logistic), ("probit", stats.norm)):
    CATEGORICAL |= {
        f"ordered_{family}_lpmf({{1, 2, 3, 4, 2, 3}} | to_vector(m), c)": (
            lambda x, d=noise: ordinal(d, [1, 2, 3, 4, 2, 3], x.m.T.ravel(), cutpoints(x))
        ),
        f"ordered_{family}_lpmf({{2, 3}} | [50, -50]', {{c, c + 1}})": (
            lambda x, d=noise: ordinal(d, [2, 3], np.array([50, -51]), cutpoints(x))
        ),
        f"ordered_{family}_lpmf({{2, 4}} | m[1, 1], c)": (
            lambda x, d=noise: ordinal(d, [2, 4], x.m[0, 0], cutpoints(x))
        ),
    }


def normal(y, mu, sigma):
    return np.sum(stats.multivariate_normal.logpdf(y - mu, cov=sigma))


def student(x, y, mu):
    return np.sum(stats.multivariate_t.logpdf(y - mu, shape=x.s, df=2 + x.s[0, 0]))


def independent_rows(x):
    return sum(normal(x.m[k], 0, x.s / np.exp(x.v[k])) for k in range(2))


VECTORS = {
    "multi_normal_lpdf(v | m[1], s)": lambda x: normal(x.v, x.m[0], x.s),
    "multi_normal_lpdf({m[1], m[2]} | v, s)": lambda x: normal(x.m, x.v, x.s),
    "multi_normal_cholesky_lpdf(v | {m[1]', m[2]'}, l)": lambda x: normal(x.v, x.m, x.s),
    "multi_normal_prec_lpdf({a[1], a[2]} | {m[1], m[2]}, s)": (
        lambda x: normal(x.a[:2], x.m, inv(x.s))
    ),
    "multi_normal_lpdf(rep_array(v, 0) | v, s) + multi_normal_lpdf(empty | empty, none)": (
        lambda x: 0
    ),
    "multi_gp_lpdf(m | s, exp(v[:2]))": independent_rows,
    "multi_gp_cholesky_lpdf(m | l, exp(v[:2]))": independent_rows,
    "multi_student_t_lpdf({m[1], m[2]} | nu, v, s)": lambda x: student(x, x.m, x.v),
    "multi_student_t_cholesky_lpdf(v | nu, m[1], l)": lambda x: student(x, x.v, x.m[0]),
    "multi_student_t_cholesky_lpdf(v | 1e15 * nu, m[1], l)": lambda x: normal(x.v, x.m[0], x.s),
}


def lkj(s, eta):
    """From the Beta densities of the partial correlations, and their Jacobian."""
    r = s / np.sqrt(np.outer(np.diag(s), np.diag(s)))
    left = np.sqrt((1 - r[0, 1] ** 2) * (1 - r[0, 2] ** 2))
    partial = [r[0, 1], r[0, 2], (r[1, 2] - r[0, 1] * r[0, 2]) / left]
    shapes = [eta + 0.5, eta + 0.5, eta]
    return stats.beta.logpdf(partial, shapes, shapes, -1, 2).sum() - np.log(left)


def wishart(family, x, of_factor=False):
    w = x.a @ x.a.T + 0.5 * np.eye(3)
    stretch = np.log(8 * np.prod(np.diag(cholesky(w)) ** [3, 2, 1]))
    return family.logpdf(w, 2 + x.s[0, 0], x.s) + of_factor * stretch


MATRICES = {
    "lkj_corr_lpdf(quad_form_diag(s, inv_sqrt(diagonal(s))) | exp(v[1]))": (
        lambda x: lkj(x.s, np.exp(x.v[0]))
    ),
    "lkj_corr_cholesky_lpdf(diag_pre_multiply(inv_sqrt(diagonal(s)), l) | 2.5)": (
        lambda x: lkj(x.s, 2.5) + np.log(cholesky(x.s)[1, 1] / np.sqrt(x.s[1, 1]))
    ),
    "lkj_cov_lpdf(s | v, exp(m[1]'), 2)": (
        lambda x: (
            lkj(x.s, 2)
            + stats.lognorm.logpdf(np.diag(x.s) ** 0.5, np.exp(x.m[0]), scale=np.exp(x.v)).sum()
        )
    ),
    "wishart_lpdf(w | nu, s)": lambda x: wishart(stats.wishart, x),
    "inv_wishart_lpdf(w | nu, s)": lambda x: wishart(stats.invwishart, x),
    "wishart_cholesky_lpdf(cholesky_decompose(w) | nu, l)": (
        lambda x: wishart(stats.wishart, x, True)
    ),
    "inv_wishart_cholesky_lpdf(cholesky_decompose(w) | nu, l)": (
        lambda x: wishart(stats.invwishart, x, True)
    ),
}

PATHS = np.array(list(itertools.product(range(2), repeat=3)))
CHAIN = "stochastic_row_constrain(a[:2, :1]), softmax(v[:2])"


def log_paths(log_omegas, gamma, rho):
    steps = gamma[PATHS[:, :-1], PATHS[:, 1:]].prod(1)
    return np.log(rho[PATHS[:, 0]] * steps) + log_omegas[PATHS, range(3)].sum(1)


def chain_paths(x):
    return log_paths(x.m, softmax(np.outer(x.a[:2, 0], [1, -1]) / 2**0.5, 1), softmax(x.v[:2]))


def dynamic(x, noise, innovation):
    """The joint normal of three outcomes of two numbers, from the state's start and innovations."""
    f, g = x.a[:, :2], 0.3 * x.a
    effects = np.block(
        [[f.T @ np.linalg.matrix_power(g, t - k) * (k <= t) for k in range(4)] for t in (1, 2, 3)]
    )
    causes = np.kron(np.diag([1, 0, 0, 0]), x.s) + np.kron(np.diag([0, 1, 1, 1]), innovation)
    sigma = effects @ causes @ effects.T + np.kron(np.eye(3), noise)
    return normal(x.m.T.ravel(), effects[:, :3] @ x.v, sigma)


SEQUENCES = {
    f"[hmm_marginal(m - 900, {CHAIN}) + 2700]": lambda x: special.logsumexp(chain_paths(x)),
    "[hmm_marginal(m + rep_matrix([0, 900]', 3), identity_matrix(2), [1, 0]')]": (
        lambda x: x.m[0].sum()
    ),
    f"hmm_hidden_state_prob(m, {CHAIN})": (
        lambda x: [softmax(chain_paths(x)) @ (k == PATHS) for k in range(2)]
    ),
    "[gaussian_dlm_obs_lpdf(m | a[:, :2], 0.3 * a, s[:2, :2], s, v, s)]": (
        lambda x: dynamic(x, x.s[:2, :2], x.s)
    ),
    "[gaussian_dlm_obs_lpdf(m | a[:, :2], 0.3 * a, exp(v[:2]), v * v', v, s)]": (
        lambda x: dynamic(x, np.diag(np.exp(x.v[:2])), np.outer(x.v, x.v))
    ),
}
TABLES = {"categorical": CATEGORICAL, "vectors": VECTORS, "matrices": MATRICES}


@pytest.mark.parametrize("name", TABLES)
def test_densities(stan, name):
    assert_table(stan, {f"[{case}]": f for case, f in TABLES[name].items()}, DECLARATIONS)


def test_hidden_states(stan):
    assert_table(stan, SEQUENCES)


FIXED, VARIED = "[[2, 1], [1, 3]]", "s[:2, :2]"
DROPPED = [
    "multinomial_lupmf({2, 0, 5} | softmax(v))",
    "dirichlet_lupdf(softmax(v) | [1, 2, 4])",
    f"multi_normal_lupdf(v[:2] | [1, 2], {FIXED})",
    f"multi_student_t_lupdf([1, 2] | 4, [0, 1], {VARIED})",
    f"wishart_lupdf({VARIED} | 4, {FIXED})",
    f"inv_wishart_lupdf({FIXED} | 1 + exp(v[1]), {VARIED})",
]


def test_dropping_constants_changes_no_difference(stan):
    pairs = [f"[{case} - {case.replace('_lup', '_lp')}]" for case in DROPPED]
    source = program(pairs)
    for which, case in enumerate(DROPPED):
        gaps, _ = stan.logp(source, POINTS, {"which": which})
        assert np.ptp(gaps) < 1e-12 < abs(gaps[0]), case


def test_faults(stan):
    faults = {
        "categorical_lpmf({4} | softmax(v))": "from 1 to 3",
        "multinomial_logit_lpmf({1, 2} | v)": "do not match",
        "multinomial_logit_lpmf({1, -2, 0} | v)": "must not be negative",
        "ordered_probit_lpmf({1, 2} | v, [0]')": "do not match",
        "multi_normal_cholesky_lpdf({v, v} | {v}, identity_matrix(3))": "do not match",
        "multi_normal_cholesky_lpdf(v | v, identity_matrix(2))": "do not match",
        "hmm_marginal(m, identity_matrix(3), [1, 0]')": "do not match",
        "categorical_lpmf(1 | exp(v))": None,
        "dirichlet_lpdf(softmax(v) | -exp(v))": None,
        "ordered_logistic_lpmf({1} | v[:1], [s[1, 1], 0]')": None,
        "multi_normal_cholesky_lpdf({v} | v, s)": None,
        "multi_normal_prec_lpdf(v | v, -s)": None,
        "lkj_corr_lpdf(s | 2)": None,
        "wishart_cholesky_lpdf(diag_matrix(exp(v)) | 2 - s[1, 1], identity_matrix(3))": None,
        "hmm_marginal(m, s[:2, :2], [1, 0]')": None,
        "gaussian_dlm_obs_lpdf(m | m', a, [99, 99]', -0.01 * s, v, s)": None,
    }
    assert_faults(stan, {f"[{case}]": message for case, message in faults.items()})


SIGMA = np.array([[4, 1.8, 1], [1.8, 1, 0.2], [1, 0.2, 2]])
S, L = SIGMA.tolist(), cholesky(SIGMA).tolist()
OMEGAS, GAMMA, RHO = np.array([[0, -1, 0.5], [-2, 0, 0]]), [[0.8, 0.2], [0.4, 0.6]], [0.3, 0.7]


def listed(chances):
    return stats.rv_discrete(values=(np.arange(len(chances)) + 1, chances))


def cut(noise):
    return listed(np.diff(noise.cdf([-np.inf, -1, 2, np.inf], loc=0.5)))


# Sums of all elements have simple laws, and depend on every correlation.
DRAWS = {
    "categorical_rng([0.1, 0, 0.9]')": listed([0.1, 0, 0.9]),
    "categorical_logit_rng(log([1, 3, 6]'))": listed([0.1, 0.3, 0.6]),
    "ordered_logistic_rng(0.5, [-1, 2]')": cut(stats.logistic),
    "ordered_probit_rng(0.5, [-1, 2]')": cut(stats.norm),
    "dirichlet_rng([1, 2, 3]')[2]": stats.beta(2, 4),
    "multinomial_rng([0, 0.2, 0.3, 0.5]', 12)[2]": stats.binom(12, 0.2),
    "sum(multinomial_logit_rng(log([2, 3, 5]'), 12)[2:])": stats.binom(12, 0.8),
    "dirichlet_multinomial_rng([1, 2, 3]', 9)[2]": stats.betabinom(9, 2, 4),
    f"sum(multi_normal_rng([1, 2, 0], {S}))": stats.norm(3, 13**0.5),
    f"sum(multi_normal_rng({{[9, 9, 9], [1, 2, 0]}}, {S})[2])": stats.norm(3, 13**0.5),
    f"sum(multi_normal_cholesky_rng([1, 2, 0]', {L}))": stats.norm(3, 13**0.5),
    f"sum(multi_student_t_rng(3, [1, 2, 0], {S}))": stats.t(3, 3, 13**0.5),
    f"sum(multi_student_t_cholesky_rng(3, [1, 2, 0], {L}))": stats.t(3, 3, 13**0.5),
    "sum(multi_normal_cholesky_rng([1, 2, 0]', [[1, 0], [2, 1], [0, 3]]))": stats.norm(3, 5),
    "lkj_corr_rng(4, 0.7)[4, 3]": stats.beta(1.7, 1.7, -1, 2),
    "lkj_corr_cholesky_rng(4, 2)[3, 1]": stats.beta(3, 3, -1, 2),
    f"sum(wishart_rng(2.5, {S}))": stats.chi2(2.5, scale=13),
    f"sum(tcrossprod(wishart_cholesky_rng(4, {L})))": stats.chi2(4, scale=13),
    f"sum(inv_wishart_rng(4.5, {S}))": stats.invgamma(1.25, scale=6.5),
    f"tcrossprod(inv_wishart_cholesky_rng(6, {L}))[3, 3]": stats.invgamma(2, scale=1),
    f"[4, 2, 1] * to_vector(hmm_latent_rng({OMEGAS.tolist()}, {GAMMA}, {RHO}')) - 6": listed(
        softmax(log_paths(OMEGAS, np.array(GAMMA), np.array(RHO)))
    ),
}


def test_each_generator_has_its_distribution(stan, metrolane):
    source = f"""parameters {{ real x; }} model {{ x ~ std_normal(); }}
                 generated quantities {{ array[{len(DRAWS)}] real r = {{{", ".join(DRAWS)}}}; }}"""
    run = metrolane.sample(*stan.write(source, None), "--draws", 5000)
    for k, (call, distribution) in enumerate(DRAWS.items(), start=1):
        assert distance_in_errors(run[f"r.{k}"].ravel(), distribution) < 2.5, call
    assert distance_in_errors(run["r.9"].ravel(), stats.norm(3, 15**0.5)) > 2.5
