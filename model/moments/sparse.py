"""The product with neurons that seldom fire, at a cost that follows their firings."""

from typing import Any

from .backend import Array

# FLOPs for each output neuron. Fetching a number by its index counts as four.
FIRING_FLOPS, SAMPLE_FLOPS = 6, 5
# A sample with more firings than this is rare, and gains little on the ordinary product.
_MOST_FIRINGS = 10


def sparse_product(outgoing: Array, h: Array, xp: Any) -> Array:
    """`outgoing.T @ h`, where `h` is (neuron, sample) and mostly zero.

    Samples with equally many firings are multiplied together, by only the weights that they need.
    """
    counts = xp.minimum((h > 0).sum(axis=0, dtype=xp.int32), _MOST_FIRINGS + 1)
    # Row 0 stays zero, for the samples where nothing fires.
    table = xp.zeros((h.shape[1] + 1, outgoing.shape[1]), dtype=xp.float32)
    row_of_sample = xp.zeros(h.shape[1], dtype=xp.int32)
    end = 1
    for count in range(1, _MOST_FIRINGS + 2):
        samples = xp.flatnonzero(counts == count)
        if not len(samples):
            continue
        start, end = end, end + len(samples)
        xp.put(row_of_sample, samples, xp.arange(start, end, dtype=xp.int32))
        activations = xp.take(h, samples, axis=1).T
        if count > _MOST_FIRINGS:
            xp.matmul(activations, outgoing, out=table[start:end])
        else:
            neurons = xp.nonzero(activations)[1].reshape(-1, count)
            values = xp.take_along_axis(activations, neurons, axis=1)
            needed = xp.take(outgoing, neurons, axis=0)
            xp.matmul(values[:, None], needed, out=table[start:end, None])
    return xp.take(table, row_of_sample, axis=0).T
