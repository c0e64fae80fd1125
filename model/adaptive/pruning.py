"""Making a diagram small: the nodes that save the least go, while the loss stays within a limit."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from ..arrays import Floats, Integers
from .network import Network, Stakes, settled

# At first this share of the nodes goes at once. It is halved whenever that loses too much.
_FIRST_SHARE = 0.3
_LAST_TRIES = 4


def pruned(stakes: Stakes, network: Network, depth: int, tolerance: float) -> Network:
    """Its loss is at most `tolerance` above that of `network`, in at most `depth` reads."""

    def loss(one: Network) -> float:
        return float(settled(one.losses[-1:] @ stakes.prior)[0])

    # Where a node goes, its runs may do best to end at once.
    network = network.with_endings(stakes, _masses(stakes, network)).under(len(network.blocks) - 1)
    least, share, failures, turn = loss(network), _FIRST_SHARE, 0, 0
    while failures < _LAST_TRIES and len(network.reads) > 1:
        count, turn = max(1, int(share * len(network.reads))), turn + 1
        slots = _slots(network, depth, turn % 2 > 0)
        gone = _least_missed(stakes, network, slots, slice(failures, failures + count))
        trial = _rewired(stakes, network, slots, gone)
        trial = _rewired(stakes, trial, _slots(trial, depth, turn % 2 == 0), ())
        if loss(trial) <= least * (1 + tolerance) and len(trial.reads) < len(network.reads):
            network, least, failures = trial, min(least, loss(trial)), 0
        elif count > 1:
            share /= 2
        else:
            failures += 1
    return network


def _by_height(network: Network) -> list[Integers]:
    """The nodes that read, from the lowest up."""
    return [np.flatnonzero(network.heights == one) for one in range(1, network.heights[-1] + 1)]


def _slots(network: Network, depth: int, is_early: bool) -> Integers:
    """For each node the earliest or the latest time by which all runs may have reached it.

    Edges that lead to later slots make no loop and no run too long, however many of them change.
    """
    slots = depth - network.heights
    if is_early:
        slots[network.reads] = 0
        for nodes in reversed(_by_height(network)):
            np.maximum.at(slots, network.edges[nodes], slots[nodes, None] + 1)
    return slots


def _masses(stakes: Stakes, network: Network) -> Floats:
    """What reaches each node."""
    masses = np.zeros(network.losses.shape)
    masses[-1] = stakes.prior
    for nodes in reversed(_by_height(network)):
        leaving = masses[nodes, None] * stakes.likelihoods[network.blocks[nodes]]
        np.add.at(masses, network.edges[nodes], leaving)
    return masses


def _least_missed(stakes: Stakes, network: Network, slots: Integers, ranks: slice) -> list[int]:
    """The nodes at these ranks, by what their edges would lose in going to the next best node.

    Of two nodes that stand in for each other, only one is chosen.
    """
    reads = network.reads
    leaving = _masses(stakes, network)[reads, None] * stakes.likelihoods[network.blocks[reads]]
    scores = settled(leaving @ network.losses.T)
    scores = np.where(slots[reads, None, None] < slots, scores, np.inf).reshape(-1, len(slots))
    edges, targets = np.arange(len(scores)), network.edges[reads].ravel()
    now, scores[edges, targets] = scores[edges, targets], np.inf
    stand_ins = scores.argmin(axis=1)
    missed = np.bincount(targets, scores[edges, stand_ins] - now)
    chosen, needed = set[int](), set[int]()
    for node in reads[np.argsort(missed[reads[:-1]], kind="stable")][ranks].tolist():
        own = stand_ins[targets == node].tolist()
        if node not in needed and chosen.isdisjoint(own):
            chosen.add(node)
            needed.update(own)
    return sorted(chosen)


def _rewired(stakes: Stakes, network: Network, slots: Integers, gone: Sequence[int]) -> Network:
    """From the latest slot back, each node gets the block and edges that suit its mass best."""
    masses, reads, network = _masses(stakes, network), network.reads, deepcopy(network)
    is_kept = ~np.isin(np.arange(len(slots)), gone)
    for slot in np.unique(slots[reads])[::-1]:
        nodes = reads[slots[reads] == slot]
        blocks, edges = stakes.best_reads(masses[nodes], network.losses, is_kept & (slots > slot))
        network.blocks[nodes], network.edges[nodes] = blocks, edges
        network.losses[nodes] = stakes.reading_losses(blocks, network.losses[edges])
        network.heights[nodes] = network.heights[edges].max(axis=1) + 1
    return network.under(len(slots) - 1)
