"""The other samplers. Those in Python are timed after their imports and compilation, which
includes reading the data, and they keep their draws in memory."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import nutpie
import stanli

from cmdstan import CmdStan
from common import Cost, Fit, Posterior, dotted, measure
from jobs import DRAWS, WARMUP, Job
from records import DEFAULT

Peer = Callable[[Posterior, Job], Fit]

DENSE_LIMIT = 200  # Dimensions.
NUMPYRO_MODELS = {"irt", "pima", "radon", "schools", "wells"}


def fit_of(cost: Cost, variables: Mapping[str, Any], divergences: int) -> Fit:
    """Each variable is an array of (chain, draw, index...)."""
    columns = {
        ".".join([name, *(str(i + 1) for i in index)]): np.asarray(values)[:, :, *index]
        for name, values in variables.items()
        for index in np.ndindex(values.shape[2:])
    }
    info = {"divergences": divergences}
    return Fit(cost, list(columns), np.stack(list(columns.values()), axis=-1), info)


def by_stanli(posterior: Posterior, job: Job, metric: str, fast: bool) -> Fit:
    model = stanli.Model(stan_file=posterior.model, data=posterior.data, fast_math=fast)
    options = {"warmup": WARMUP, "samples": DRAWS, "parallel_chains": 1, "refresh": 0}
    with job.limited():
        fit, cost = measure(
            lambda: model.sample(chains=job.chains, seed=job.seed, metric=metric, **options)
        )
    variables = {dotted(name): fit.draws(name) for name in fit.names}
    return fit_of(cost, variables, int(fit.divergences.sum()))


def by_nutpie(posterior: Posterior, job: Job, low_rank: bool) -> Fit:
    """stanli's library has BridgeStan's interface, and takes the program among the data."""
    code = posterior.model.read_text()
    program = {"build_id": stanli.build_id(), "mir": stanli.stan_to_mir(code), "name": "model"}
    library = nutpie._lib.StanLibrary(Path(stanli.__file__).parent / "_bin/libstanli.so")
    model = nutpie.compile_stan.CompiledStanModel(
        code=code, library=library, dims={}, _coords={}, model=None, data=None
    ).with_data(**json.loads(posterior.data.read_text()), **{"__stanli": program})
    options = {"tune": WARMUP, "draws": DRAWS, "cores": 1, "progress_bar": False}
    options |= {"low_rank_modified_mass_matrix": low_rank, "return_raw_trace": True}
    with job.limited():
        raw, cost = measure(
            lambda: nutpie.sample(model, chains=job.chains, seed=job.seed, **options)
        )
    draws, statistics = raw.get_arrow_trace()
    trace = sys.modules["nutpie.sample"]._arrow_to_arviz(draws, statistics, save_warmup=False)
    variables = {name: values.to_numpy() for name, values in trace.posterior.items()}
    return fit_of(cost, variables, int(trace.sample_stats.diverging.sum()))


def by_numpyro(posterior: Posterior, job: Job, dense: bool) -> Fit:
    """The whole of a chain, warm-up included, is one compiled function."""
    os.environ["JAX_ENABLE_X64"] = "1"
    import jax  # Starts threads, so it waits until after the fork.
    from numpyro.infer import NUTS

    import numpyro_models

    data = {name: np.array(value) for name, value in json.loads(posterior.data.read_text()).items()}
    kernel = NUTS(partial(getattr(numpyro_models, posterior.name), data), dense_mass=dense)
    keys = jax.random.split(jax.random.key(job.seed), job.chains)
    starts = [kernel.init(key, WARMUP, None, (), {}) for key in keys]

    def step(state: Any, _: None) -> Any:
        state = kernel.sample(state, (), {})
        return state, (kernel.postprocess_fn((), {})(state.z), state.diverging)

    loop = jax.jit(lambda start: jax.lax.scan(step, start, length=WARMUP + DRAWS)[1])
    chain = loop.lower(starts[0]).compile()
    with job.limited():
        chains, cost = measure(lambda: [jax.block_until_ready(chain(start)) for start in starts])
    variables, diverging = jax.tree.map(lambda *each: np.array(each)[:, WARMUP:], *chains)
    return fit_of(cost, variables, int(diverging.sum()))


def peers_for(posterior: Posterior, cmdstan: CmdStan) -> dict[str, Peer]:
    """The likely winners come first, so that the rest can be cut off early."""
    peers: dict[str, Peer] = {
        DEFAULT: partial(cmdstan.sample, metric="diag_e"),
        "nutpie, low rank": partial(by_nutpie, low_rank=True),
        "nutpie": partial(by_nutpie, low_rank=False),
        "stanli, fast, dense": partial(by_stanli, metric="dense_e", fast=True),
        "stanli, fast": partial(by_stanli, metric="diag_e", fast=True),
        "CmdStan, dense": partial(cmdstan.sample, metric="dense_e"),
        "stanli, dense": partial(by_stanli, metric="dense_e", fast=False),
        "stanli": partial(by_stanli, metric="diag_e", fast=False),
    }
    if posterior.name in NUMPYRO_MODELS:
        peers["NumPyro, dense"] = partial(by_numpyro, dense=True)
        peers["NumPyro"] = partial(by_numpyro, dense=False)
    small = len(posterior.parameters()) <= DENSE_LIMIT
    return {name: peer for name, peer in peers.items() if small or "dense" not in name}
