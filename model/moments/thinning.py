"""A pilot run through the whole network, and the cheaper layers that it shows to be enough.

Deep down, a quarter or more of the neurons are off for nearly every input. Those are *held* at
their pilot means and cost nothing. Of the others, the *rare* ones fire so seldom that the next
layer is better off multiplying only their firings.
"""

import math
from dataclasses import dataclass
from typing import Any

from .backend import Array
from .sparse import FIRING_FLOPS, SAMPLE_FLOPS, sparse_product
from .strassen import StrassenProduct, product_flops


@dataclass(frozen=True)
class Pilot:
    """Each layer's means, firing rates and variances passed on, and the last activations."""

    means: list[Array]
    rates: list[Array]
    importances: list[Array]
    last: Array


@dataclass(frozen=True)
class ThinLayer:
    """What remains of a layer. It gives the neurons in `live`, the most seldom firing first.

    `rare` is (input, output) for its first inputs, and `weights` is (output, input) for the others.
    `flops` is the cost of one sample.
    """

    live: Array
    rare: Array
    weights: Array
    bias: Array
    flops: float

    def activations(self, h: Array, product: StrassenProduct, xp: Any) -> Array:
        split = len(self.rare)
        z = product(self.weights, h[split:])
        if split:
            xp.add(z, sparse_product(self.rare, h[:split], xp), out=z)
        xp.add(z, self.bias, out=z)
        return xp.maximum(z, 0, out=z)


def run_pilot(weights: Array, z: Array, product: StrassenProduct, xp: Any) -> Pilot:
    """`z` holds the first layer's pre-activations, as (neuron, sample)."""
    means, rates, importances = [], [], []
    for index in range(len(weights)):
        h = xp.maximum(z, 0)
        means.append(h.mean(axis=1))
        rates.append((z > 0).mean(axis=1, dtype=xp.float32))
        # A neuron not yet seen to fire is charged one small firing, so strong ones are kept.
        importance = h.var(axis=1) + z.var(axis=1) * (0.01 / z.shape[1])
        if index + 1 < len(weights):
            outgoing = weights[index + 1]
            importance = importance * (outgoing * outgoing).sum(axis=1)
            z = product(outgoing.T, h)
        importances.append(importance)
    return Pilot(means, rates, importances, h)


def thin_layers(
    weights: Array, pilot: Pilot, held_share: float, levels: int, xp: Any
) -> list[ThinLayer]:
    """Every layer after the first, with sides that Strassen's product can halve `levels` times.

    The held neurons of a layer together pass on less than `held_share` of its variance.
    """
    width, multiple = weights[0].shape[0], 1 << levels
    inputs, held_inputs = xp.arange(width), xp.arange(0)
    layers = []
    for index in range(1, len(weights)):
        order = xp.argsort(pilot.importances[index])
        running = xp.cumsum(pilot.importances[index][order])
        needed = int((running >= running[-1] * held_share).sum())
        cut = max(0, width - multiple * math.ceil(needed / multiple))
        live = order[cut:][xp.argsort(pilot.rates[index][order[cut:]])]
        incoming = weights[index].T[live]
        bias = incoming[:, held_inputs] @ pilot.means[index - 1][held_inputs]
        split, flops = _cheapest_split(pilot.rates[index - 1][inputs], len(live), levels)
        rare, dense = incoming.T[inputs[:split]], incoming[:, inputs[split:]]
        layers.append(ThinLayer(live, rare, dense, bias[:, None], flops + 3 * len(live)))
        inputs, held_inputs = live, order[:cut]
    return layers


def _cheapest_split(rates: Array, rows: int, levels: int) -> tuple[int, float]:
    """How many of the first inputs to treat as rare, and what a sample then costs.

    Like Strassen's product, this saves FLOPs but loses time, so the two go together.
    """
    inputs, multiple = len(rates), 1 << levels
    costs = {0: product_flops(rows, inputs, levels)}
    for split in range(inputs % multiple or multiple, inputs // 2 if levels else 0, multiple):
        firings = float(rates[:split].sum())
        sparse = rows * (FIRING_FLOPS * firings + SAMPLE_FLOPS) + 7 * split
        costs[split] = sparse + product_flops(rows, inputs - split, levels)
    return min(costs.items(), key=lambda item: item[1])
