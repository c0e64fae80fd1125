"""Making a machine's steps share tables, since each distinct table is logic of its own."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Integers
from .passes import ClockedMachine, Passes
from .products import dot_rows, sum_rows_by

# Each sweep lets one step add this share of the slack that is left.
_SHARES = (1 / 1024, 1 / 256, 1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)
_TRIED_TABLES = 32
_ROUNDING = 1e-13

_Key = tuple[int, int, bytes]


def with_shared_tables(passes: Passes, machine: ClockedMachine, slack: float) -> ClockedMachine:
    """A machine with fewer distinct tables, whose loss is higher by at most the share `slack`."""
    if any(step.exit is not None for step in passes.chain.steps):
        return machine  # In hardware, the steps of a block that may end early share nothing.
    machine, limit = _in_order(passes, machine), machine.loss * (1 + slack + _ROUNDING)
    for share in _SHARES:
        if len(set(map(_key, machine.moves, machine.masses[1:]))) > 1:
            machine = _sweep(passes, machine, limit, share)
    return machine


def _key(moves: Integers, following: Floats) -> _Key:
    return len(moves), len(following), moves.tobytes()


def _in_order(passes: Passes, machine: ClockedMachine) -> ClockedMachine:
    """States are numbered by their mean case, so that steps which act alike look alike."""
    chain, moves, masses = passes.chain, list(machine.moves), list(machine.masses)
    for time in range(1, len(moves)):
        by_case = chain.by_case(masses[time])
        weighed = (by_case * (np.arange(by_case.shape[1]) % chain.cases)).sum(axis=1)
        rest = (by_case * (~np.arange(by_case.shape[1]) % chain.cases)).sum(axis=1)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            order = np.argsort(weighed / rest, kind="stable")
        targets, flips = np.divmod(moves[time - 1], chain.copies)
        moves[time - 1] = np.argsort(order)[targets] * chain.copies + flips
        moves[time], masses[time] = moves[time][order], masses[time][order]
    return replace(machine, moves=moves, masses=masses)


def _sweep(passes: Passes, machine: ClockedMachine, limit: float, share: float) -> ClockedMachine:
    """Each step but the last takes the commonest table that it can afford."""
    chain, moves, masses = passes.chain, list(machine.moves), [passes.chain.start]
    vectors = [passes.last_vectors(machine.words)]
    for step, table in zip(reversed(chain.steps), reversed(moves), strict=True):
        vectors.append(chain.expected(chain.with_flips(vectors[-1])[table.ravel()], step))
    vectors.reverse()

    keys = list(map(_key, moves, vectors[1:]))
    tables, uses = dict(zip(keys, moves, strict=True)), Counter(keys[:-1])
    for time, (step, own) in enumerate(zip(chain.steps, keys, strict=True)):
        rows = chain.observed(masses[time], step)
        rivals = [
            key
            for key, count in uses.most_common(_TRIED_TABLES)
            if key != own and key[:2] == own[:2] and count >= uses[own] > 0
        ]
        if rivals and time + 1 < len(moves):
            losses = dot_rows(rows, chain.with_flips(vectors[time + 1]))
            tried = np.array([tables[key].ravel() for key in (own, *rivals)])
            now, *totals = losses[np.arange(len(rows)), tried].sum(axis=1)
            affordable = now + (limit - now) * share
            cheap = [key for key, total in zip(rivals, totals, strict=True) if total <= affordable]
            if cheap:
                moves[time] = tables[cheap[0]]
                uses.update({cheap[0]: 1, own: -1})
        targets, flips = np.divmod(moves[time].ravel(), chain.copies)
        masses.append(
            sum_rows_by(targets, chain.flipped_where(rows, flips), len(vectors[time + 1]))
        )
    return ClockedMachine(moves, machine.words, masses, float((masses[-1] * vectors[-1]).sum()))
