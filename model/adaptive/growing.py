"""A good diagram for a part whose beliefs are too many to list: point-based value iteration.

A pass forward lists, for each time, the beliefs at which the most is at stake. A pass back gives
each of them the best node that can be made from the later ones. A node serves any other belief too,
since its loss is linear in the mass.
"""

import numpy as np

from ..arrays import Floats, Integers
from ..parts.outcomes import summed_rows
from ..progress import progress
from .network import Network, Stakes, settled

_PASSES = 4
# A belief gets a node of its own if that saves this share of its loss.
_LEAST_GAIN = 1e-4
# The weights of reads that the diagram so far would not choose: the most telling, and the others.
_TELLING, _OTHER = 0.1, 0.001


def grown(stakes: Stakes, depth: int, width: int) -> Network:
    """A diagram of at most `depth` reads, from `width` beliefs a time. Its root comes last."""
    levels, states = stakes.likelihoods.shape[1:]
    none = np.zeros(0, np.int64)
    network = Network(none, none.reshape(0, levels), [], np.zeros((0, states)), none)
    for _ in progress(range(_PASSES), "passes"):
        layers = _beliefs(stakes, network, depth, width)
        for time, masses in reversed(list(enumerate(layers))):
            network = network.with_endings(stakes, stakes.after(masses))
            network = _improved(stakes, network, masses, depth - time, is_forced=time == 0)
        reads = network.reads
        root = reads[settled(network.losses[reads] @ stakes.prior).argmin()]
        network = network.under(root, keeps_endings=False)
    return network


def _most_telling(stakes: Stakes, masses: Floats) -> Integers:
    """For each mass, the block whose read gives the most information for its price."""

    def entropy(chances: Floats, axis: int) -> Floats:
        summed: Floats = -(chances * np.log(np.maximum(chances, 1e-300))).sum(axis=axis)
        return summed

    beliefs = masses / masses.sum(axis=1, keepdims=True)
    seen = np.tensordot(beliefs, stakes.likelihoods, (1, 2))
    information = entropy(seen, 2) - beliefs @ entropy(stakes.likelihoods, 1).T
    effort = stakes.prices + (stakes.prices.mean() or 1) / 10
    best: Integers = settled(information.round(12) / effort).argmax(axis=1)
    return best


def _beliefs(stakes: Stakes, network: Network, depth: int, width: int) -> list[Floats]:
    """By time. They follow the diagram so far, and also the most telling reads, since a diagram
    that gives up too soon never meets the beliefs at which going on would have paid."""
    blocks, levels, _ = stakes.likelihoods.shape
    layers, counts = [stakes.prior[None]], np.zeros((1, blocks * levels), np.int64)
    for left in range(depth, 1, -1):
        masses = layers[-1]
        rows, weights = np.arange(len(masses)), np.full((len(masses), blocks), _OTHER)
        weights[rows, _most_telling(stakes, masses)] = _TELLING if len(network.blocks) else 1
        if len(network.blocks):
            weights[rows, stakes.best_reads(masses, network.losses, network.heights < left)[0]] = 1
        by_move = weights.repeat(levels, axis=1)
        parents, moves = np.nonzero(by_move)
        later = masses[parents] * stakes.likelihoods.reshape(blocks * levels, -1)[moves]
        counts = counts[parents] + np.eye(blocks * levels, dtype=np.int64)[moves]
        firsts, later = summed_rows(counts, later * by_move[parents, moves, None])
        at_stake = settled(stakes.stopping_losses(later) - later.sum(axis=1) * stakes.prices.min())
        kept = np.argsort(-at_stake, kind="stable")[: min(width, np.count_nonzero(at_stake > 0))]
        if not len(kept):
            break
        counts = counts[firsts[kept]]
        layers.append(later[kept])
    return layers


def _improved(
    stakes: Stakes, network: Network, masses: Floats, left: int, *, is_forced: bool
) -> Network:
    """With a new node for each of the masses that gains by one."""
    blocks, edges = stakes.best_reads(masses, network.losses, network.heights < left)
    losses = stakes.reading_losses(blocks, network.losses[edges])
    before = (masses @ network.losses[network.heights <= left].T).min(axis=1)
    gaining = np.flatnonzero(((masses * losses).sum(1) < before * (1 - _LEAST_GAIN)) | is_forced)
    new = gaining[np.unique(np.c_[blocks, edges][gaining], axis=0, return_index=True)[1]]
    heights = network.heights[edges[new]].max(axis=1) + 1
    return network.joined(Network(blocks[new], edges[new], [0] * len(new), losses[new], heights))
