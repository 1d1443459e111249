"""Log densities written in Python."""

import concurrent.futures
import gc
import multiprocessing
import traceback
import types
import weakref

import numpy as np
import pytest

import metrolane as ml

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
GAMMA = {"a": (0, None), "b": None}


def gamma(x, shape=3, *, centre=1):
    """For one point or for rows: a ~ Gamma(shape) and b ~ N(centre, 1)."""
    return (shape - 1) * np.log(x[..., 0]) - x[..., 0] - (x[..., 1] - centre) ** 2 / 2


def slope(x, shape=3, *, centre=1):
    return np.stack([(shape - 1) / x[..., 0] - 1, centre - x[..., 1]], axis=-1)


def test_every_way_of_calling_gives_the_same_draws(assert_mean):
    common = {"params": GAMMA, "args": (5,), "kwargs": {"centre": -2}, "seed": 1}
    fit = ml.sample(gamma, vectorized=True, **common)
    assert (fit.sampler, fit.converged) == ("blend", True)
    assert fit.density_evaluations < 20_000
    assert_mean(fit["a"].T, 5)
    assert_mean(fit["b"].T, -2)
    assert np.allclose(ml.sample(gamma, **common)["a"], fit["a"])
    short = {**common, "warmup": 40, "draws": 20, "gradient": slope, "sampler": "mala"}
    with pytest.warns(ml.ConvergenceWarning):
        given, serial = [ml.sample(log_density=gamma, **short), ml.sample(gamma, **short)]
    assert np.array_equal(given["a"], serial["a"])


FORK = multiprocessing.get_context("fork")
POOLS = {
    "multiprocessing": lambda: FORK.Pool(2),
    "processes": lambda: concurrent.futures.ProcessPoolExecutor(2, FORK),
    "threads": lambda: concurrent.futures.ThreadPoolExecutor(3),
}
SHORT = {"params": GAMMA, "seed": 1, "warmup": 10, "draws": 10, "chains": 11}


@pytest.mark.parametrize("kind", POOLS)
@pytest.mark.filterwarnings("ignore::metrolane.ConvergenceWarning")
def test_a_pool_changes_no_draw_and_hands_back_exceptions(kind):
    with POOLS[kind]() as pool:
        for more in {"sampler": "metropolis"}, {"sampler": "mala", "gradient": slope}:
            pooled, serial = (
                ml.sample(gamma, pool=each, args=(5,), **SHORT, **more) for each in (pool, None)
            )
            assert np.array_equal(pooled["a"], serial["a"])
        with pytest.raises(TypeError, match="unsupported operand"):
            ml.sample(gamma, pool=pool, args=(None,), **SHORT)


@pytest.mark.parametrize("gradient", [None, slope])
def test_one_call_serves_all_chains(gradient):
    kept = []

    def logp(x):
        kept.append((x, x.copy()))
        return gamma(x)

    fit = ml.sample(logp, params=GAMMA, vectorized=True, gradient=gradient, chains=40, seed=1)
    whole = sum(x.shape == (40, 2) for x, _ in kept)
    assert whole >= fit.iterations
    assert gradient or whole == fit.iterations + 3  # Those check that rows do not mix.
    assert all(np.array_equal(*pair) for pair in kept)


@pytest.mark.parametrize(
    "sampler",
    ["metropolis", "componentwise", "de", "mala", "smmala", "mmala", "hmc", "mams", "nuts"],
)
def test_every_sampler(sampler, assert_mean):
    def both(x):
        return gamma(x), slope(x)

    fit = ml.sample(both, params=GAMMA, gradient=True, vectorized=True, sampler=sampler, seed=1)
    assert fit.sampler == sampler
    assert_mean(fit["a"].T, 3)


def test_a_metric_single_precision_and_a_wrong_gradient(assert_mean):
    def single(x):
        return gamma(x.astype(np.float32)), slope(x.astype(np.float32))

    fit = ml.sample(single, params=GAMMA, gradient=True, vectorized=True, seed=1)
    assert_mean(fit["b"].T, 1)
    fit = ml.sample(
        lambda x: -x @ x / 2,
        params=1,
        gradient=np.negative,
        metric=lambda x: 1 + x**2 / 9,
        sampler="smmala",
        seed=1,
    )
    assert_mean(fit["x.1"].T ** 2, 1)
    with pytest.raises(ml.ModelError, match="sign is flipped"):
        ml.sample(gamma, params=GAMMA, gradient=lambda x: -slope(x))


def test_proposals_are_corrected_for_and_repeatable(assert_mean):
    def logp(x):
        return -(x[:, 0] ** 2) / 2

    proposals = [
        ml.Proposal(
            lambda x, rng: rng.normal(1, 2), lambda y: -((y - 1) ** 2) / 8, independent=True
        ),
        ml.Proposal(lambda x, rng: x + rng.normal(1, 2), lambda y, x: -((y - x - 1) ** 2) / 8),
        ml.Proposal(lambda x, rng: x + rng.uniform(-3, 3), symmetric=True),
    ]
    for proposal in proposals:
        fit = ml.sample(logp, params=["x"], vectorized=True, proposal=proposal, seed=1)
        assert fit.sampler == "mh"
        assert_mean(fit["x"].T, 0)
        assert_mean(fit["x"].T ** 2, 1)
    again = ml.sample(logp, params=["x"], vectorized=True, proposal=proposal, seed=1)
    assert np.array_equal(again["x"], fit["x"])
    with pytest.raises(ml.UsageError, match="symmetric=True"):
        ml.Proposal(lambda x, rng: x)


@pytest.mark.parametrize("vectorized", [True, False])
def test_tempering_weighs_two_modes(vectorized):
    def logp(x):
        return np.logaddexp(-((x[..., 0] + 8) ** 2) / 2, 1 - (x[..., 0] - 8) ** 2 / 2)

    fit = ml.sample(logp, params=["x"], vectorized=vectorized, temper=True, seed=1, ess=400)
    assert fit.round_trips >= 100
    assert len(fit.betas) == fit.temperatures == len(fit.swap_rates) + 1
    assert (fit["x"] < 0).mean() == pytest.approx(1 / (1 + np.e), abs=5 * np.sqrt(0.2 / 400))
    exact = np.log((1 + np.e) * np.sqrt(2 * np.pi))
    assert abs(fit.log_normaliser - exact) < 5 * fit.log_normaliser_error < 0.5


def test_no_absurd_value_is_proposed():
    def half_normal(x):
        assert x.max() < 1e30
        return -((x[:, 0] - 1) ** 2) / 2

    for seed in range(5):
        ml.sample(half_normal, params={"b": (0, None)}, vectorized=True, seed=seed)


def test_array_parameters_and_odd_names():
    lower = np.array([[0, 10, 20], [30, 40, 50]])
    params = {"m": (lower, lower + 1), "v1.5": (-2, -1), "σ²": (2, 3)}
    fit = ml.sample(lambda x: np.zeros(len(x)), params=params, vectorized=True, seed=1)
    assert list(fit.draws) == ["m", "v1.5", "σ²"]
    assert (np.floor(fit.draws["m"]) == lower).all()


@pytest.mark.parametrize("nonsense", [np.nan, np.inf])
def test_nan_rejects_and_is_shown(assert_mean, nonsense):
    def unguarded(x):
        return 2 * np.log(x[0]) - x[0] if x[0] > 0 else nonsense

    with pytest.warns(ml.NaNWarning, match="first was at x = -") as caught:
        fit = ml.sample(unguarded, params=["x"], init=[1], seed=1)
    assert caught[0].filename == __file__
    assert fit.nan_rejections > 100
    assert fit["x"].min() > 0
    assert_mean(fit["x"].T, 3)


def failing_after(calls, error):
    remaining = iter(range(calls))

    def logp(x):
        if next(remaining, None) is None:
            raise error
        return gamma(x)

    return logp


@pytest.mark.parametrize("chains", [8, 24])
def test_an_exception_arrives_with_its_traceback_and_the_draws(chains):
    common = {"params": GAMMA, "vectorized": True, "seed": 1, "warmup": 200, "chains": chains}
    common["one_mode"] = True
    whole = ml.sample(gamma, draws=1000, **common)
    with pytest.raises(ZeroDivisionError, match="mine") as caught:
        ml.sample(failing_after(700, ZeroDivisionError("mine")), draws=1000, **common)
    assert traceback.extract_tb(caught.tb)[-1].name == "logp"
    with pytest.raises(KeyboardInterrupt) as interrupt:
        ml.sample(failing_after(700, KeyboardInterrupt), draws=1000, **common)
    stopped = interrupt.value.fit
    assert stopped.status == "interrupted"
    for partial in caught.value.fit, stopped:
        assert 485 < partial.draws_per_chain < 500
        assert np.array_equal(partial["a"], whole["a"][:, : partial.draws_per_chain])
        assert partial.summary()["a"].mean == pytest.approx(partial["a"].mean())
    stopped.save("stopped")
    resumed = ml.load("stopped", gamma, params=GAMMA, vectorized=True).extend()
    assert resumed.draws_per_chain == 1000
    with pytest.raises(KeyboardInterrupt):
        ml.sample(failing_after(50, KeyboardInterrupt), **common)
    with pytest.raises(KeyError):
        ml.sample(failing_after(0, KeyError), **common)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (lambda x: None, {}, "real numbers, but is None"),
        (lambda x: x, {}, r"one number, but has the shape \(2,\)"),
        (lambda x: -(x[:, 0] ** 2).sum() - x[:, 1] ** 2, {"vectorized": True}, "other rows"),
        (lambda x: -(x[0] ** 2), {"vectorized": True, "params": 8}, "other rows"),
        (gamma, {"params": {"a", "b"}}, "a set has none"),
        (gamma, {"params": [(0, 1), (0, 1)]}, "needs names"),
        (gamma, {"pool": 4}, "must have a map"),
        (gamma, {"pool": types.SimpleNamespace(map=lambda *_: [])}, "gave 0 results"),
        (gamma, {"proposal": gamma}, "a Proposal"),
        (gamma, {"moves": ["de"]}, "list of dicts"),
        (gamma, {"moves": [{"sampler": "mh", "index": 0}]}, "from 1"),
        (gamma, {"progress": "bar"}, "progress must be"),
        (gamma, {"init": 0}, "'mode'"),
        (lambda x: x.sum(), {"vectorized": True}, "a value for each row"),
        (lambda x: x.sum(axis=0), {"vectorized": True}, "a value for each row"),
        (gamma, {"gradient": True}, r"\(value, gradient\)"),
        (gamma, {"gradient": lambda x: 1.0}, "the gradient must have the shape"),
        (gamma, {"params": None}, "needs params"),
        (gamma, {"params": {"a": 3}}, "bounds of 'a'"),
        (gamma, {"params": {"a": (1, 0)}}, "no room"),
        (gamma, {"params": ["a", "a"]}, "twice"),
        (gamma, {"init": [-1, 0]}, "initial value of 'a'"),
        (gamma, {"init": np.ones((32, 2))}, r"shape \(2,\)"),
        (gamma, {"args": np.ones(3)}, "tuple"),
        (gamma, {"data": {}}, "args="),
        (lambda x: -np.inf, {}, "no valid start"),
    ],
)
def test_mistakes_are_explained(function, arguments, message):
    with pytest.raises(ml.MetrolaneError, match=message):
        ml.sample(function, **{"params": GAMMA, **arguments})


def test_a_function_that_cannot_take_one_array_is_told_so():
    with pytest.raises(TypeError, match="one array x"):
        ml.sample(lambda a, b: a + b, params=GAMMA)


def test_a_noisy_vectorized_function_is_not_taken_for_one_that_mixes_rows(assert_mean):
    rng = np.random.default_rng(1)

    def estimate(x):
        return gamma(x) + rng.normal(0, 0.3, len(x))

    fit = ml.sample(estimate, params=GAMMA, vectorized=True, sampler="metropolis", seed=1, ess=800)
    assert_mean(fit["a"].T, 3)


def test_an_object_that_holds_its_own_fit_is_collected():
    class Analysis:
        def logp(self, x):
            return gamma(x)

    analysis = Analysis()
    analysis.fit = ml.sample(analysis.logp, params=GAMMA, vectorized=True, seed=1)
    watched = weakref.ref(analysis)
    del analysis
    gc.collect()
    assert watched() is None
