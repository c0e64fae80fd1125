"""The plain chain and a short sampling run, each weighted by how far it can be trusted."""

from .backend import NUMPY, Array, Backend
from .chain import plain_chain
from .kerdock import kerdock
from .result import Estimate

_TINY = 1e-300


def blend(
    weights: Array, samples: int, seed: int, strassen: int, backend: Backend = NUMPY
) -> Estimate:
    """Move the sampled means toward the chain's, by the share of their gap that is noise.

    This is James and Stein's estimator. The standard errors are the sampler's, so they run high.
    """
    xp = backend.xp
    sampled = kerdock(weights, samples, seed, strassen, backend)
    chain = plain_chain(weights, backend)
    # Most of the chain's bias is one factor for a whole layer, which few samples measure well.
    means = chain.mean.astype(xp.float64)
    factors = (means * sampled.mean).sum(axis=1) / ((means * means).sum(axis=1) + _TINY)
    gap = means * factors[:, None] - sampled.mean
    assert sampled.noise is not None
    trust = min(1, sampled.noise / (float((gap[-1] * gap[-1]).mean()) + _TINY))
    return Estimate(sampled.mean + trust * gap, sampled.flops + chain.flops, sampled.standard_error)
