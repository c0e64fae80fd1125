"""Probability pushed through one block of a controller's own transitions."""

from collections import defaultdict
from math import lcm
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from ..controller import Controller, DataArray, State
from ..errors import LimitError
from ..schedule import Block
from .true_noise import Line

MAX_PUSH_WIDTH = 1 << 22
MAX_PUSH_WORK = 1 << 28
MAX_RACE_STATES = 1 << 19


class Transfer(NamedTuple):
    """The ways through a block, from entry `origins[i]` of the data before it to `data[i]`.

    `weights[i, value, state, next state]` over `scale` is that way's chance. `lengths[origin,
    value, state]` is the expected number of observations, if the block can end early.
    """

    origins: NDArray[np.int64]
    data: DataArray
    weights: NDArray[Any]
    scale: int
    lengths: NDArray[Any] | None = None


def check_push_size(entries: int, steps: int = 1, bits: int = 0) -> None:
    weighed = entries * (1 + bits // 2048)
    if weighed > MAX_PUSH_WIDTH or weighed * steps > MAX_PUSH_WORK:
        raise LimitError(
            "the controller is too large to push probability through: the limits are "
            f"{MAX_PUSH_WIDTH:,} weights at one time and {MAX_PUSH_WORK:,} in a block; "
            "simulate it instead"
        )


def chain(before: NDArray[Any], after: NDArray[Any]) -> NDArray[Any]:
    """Sum over the hidden state: the last axis of `before`, and the last but one of `after`."""
    total: NDArray[Any] = before[..., :1] * after[..., 0, :]
    for state in range(1, before.shape[-1]):
        total += before[..., state : state + 1] * after[..., state, :]
    return total


def transfer(
    controller: Controller, clock: int, data: DataArray, block: Block, line: Line
) -> Transfer:
    """For the block that starts at `clock`, from each of the data values."""
    if block.lead:
        return _race(controller, clock, data, clock + (block.repeats or 1), line)
    repeats = block.repeats or 0
    states = line.weights.shape[-1]
    origins = np.arange(len(data))
    weights = np.broadcast_to(np.eye(states, dtype=object), (len(data), 2, states, states))
    for seen in range(repeats):
        check_push_size(weights.size, repeats, seen * line.scale.bit_length())
        data = np.concatenate([controller.step_many(clock + seen, data, bit) for bit in (0, 1)])
        origins = np.concatenate([origins, origins])
        moved = np.concatenate([chain(weights, line.weights[:, bit, None]) for bit in (0, 1)])
        order = np.lexsort((data, origins))
        origins, data = origins[order], data[order]
        differs = (origins[1:] != origins[:-1]) | (data[1:] != data[:-1])
        firsts = np.flatnonzero(np.concatenate([[True], differs]))
        origins, data, weights = (
            origins[firsts],
            data[firsts],
            np.add.reduceat(moved[order], firsts),
        )
    return Transfer(origins, data, weights, line.scale**repeats)


# A controller's state with a hidden state of the noise. The others are a start and a tally.
_Node = tuple[State, int] | int | str
_LENGTH = "length"


def _race(controller: Controller, clock: int, data: DataArray, end: int, line: Line) -> Transfer:
    """A block that ends early: an absorbing Markov chain, solved by removing state after state."""
    states = line.weights.shape[-1]
    ways: dict[tuple[int, int], NDArray[Any]] = defaultdict(
        lambda: np.full((2, states, states), mpq(0), object)
    )
    lengths = np.zeros((len(data), 2, states), object)
    for origin, start in enumerate(data.tolist()):
        moves = _explore(controller, State(clock, start), end, MAX_RACE_STATES // len(data))
        for value in (0, 1):
            for state, ends in enumerate(_absorb(moves, line.weights[value] * mpq(1, line.scale))):
                lengths[origin, value, state] = ends.pop(_LENGTH)
                for (reached, next_state), chance in ends.items():
                    ways[origin, reached.data][value, state, next_state] = chance
    chances = np.array(list(ways.values()))
    scale = lcm(*(int(chance.denominator) for chance in chances.flat))
    weights = np.frompyfunc(int, 1, 1)(chances * scale)
    origins, reached = zip(*ways, strict=True)
    dtype = object if max(reached) >> 62 else np.int64
    return Transfer(np.array(origins), np.array(reached, dtype), weights, scale, lengths)


def _explore(controller: Controller, start: State, end: int, most: int) -> dict[State, list[State]]:
    """The block's states, breadth first, each with its successors."""
    moves: dict[State, list[State]] = {}
    queue = [start]
    for state in queue:
        if state not in moves and state.clock < end:
            moves[state] = [controller.step(state, bit) for bit in (0, 1)]
            queue += moves[state]
            if len(moves) > most:
                raise LimitError(
                    f"a block that ends early has more than the limit of {MAX_RACE_STATES:,} "
                    "states to push probability through; simulate it instead"
                )
    return moves


def _absorb(moves: dict[State, list[State]], chances: NDArray[Any]) -> list[dict[Any, Any]]:
    """From the first state, by hidden state: the chance of each end, and the expected length."""
    states = range(chances.shape[-1])
    edges: dict[_Node, dict[_Node, Any]] = {
        state: {(next(iter(moves)), state): 1} for state in states
    }
    for node, successors in moves.items():
        for state in states:
            out = edges[node, state] = {_LENGTH: 1}
            for (bit, next_state), chance in np.ndenumerate(chances[:, state]):
                if chance:
                    target: _Node = (successors[bit], next_state)
                    out[target] = out.get(target, 0) + chance
    into: dict[_Node, set[_Node]] = defaultdict(set)
    for source, out in edges.items():
        for target in out:
            into[target].add(source)
    for inner in list(edges)[len(states) :]:
        out = edges.pop(inner)
        leaves = 1 - out.pop(inner, 0)
        for source in into.pop(inner, ()):
            if source in edges:
                if not leaves:
                    raise LimitError("under this noise a block without a cap may never end")
                through = edges[source].pop(inner) / mpq(leaves)
                for target, chance in out.items():
                    edges[source][target] = edges[source].get(target, 0) + through * chance
                    into[target].add(source)
    return list(edges.values())
