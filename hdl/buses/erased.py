"""The contract of the port `erased`, which a secret core with channels has on every bus."""

from collections.abc import Mapping
from typing import Generic

from ...model.program.ops import Ops, W


class ErasedPort(Generic[W]):
    """An erasure starts at the first clock of a reset, and at the first clock of a run.

    `erased` rises once a clock for each word has passed without an observation, and falls with the
    next observation or erasure. `quiet` counts those clocks from 1, and is 0 after an observation.
    Until the first reset has ended nothing is known of the port, and `powered` is 0.
    """

    mirrored: tuple[str, ...] = ()

    def __init__(self, ops: Ops[W], words: int) -> None:
        self._ops, self.full = ops, words + 1
        self.widths = {
            "quiet": self.full.bit_length(),
            "was_reset": 1,
            "run_starts": 1,
            "powered": 1,
        }
        self.lasting = set(self.widths)

    def _reset_ended(self, state: Mapping[str, W], clears: W) -> W:
        return self._ops.all(state["run_starts"], self._ops.negate(clears))

    def demand(self, state: Mapping[str, W], clears: W) -> tuple[W, W]:
        """When the port is known, and its value then."""
        ops, is_full = self._ops, self._ops.equal(state["quiet"], self.full)
        is_known = ops.any(state["powered"], ops.negate(clears))
        return is_known, ops.all(is_full, ops.negate(self._reset_ended(state, clears)))

    def step(self, state: Mapping[str, W], clears: W, starts: W, take: W) -> dict[str, W]:
        ops, quiet = self._ops, state["quiet"]
        reset_begins = ops.all(clears, ops.negate(state["was_reset"]))
        begins = ops.any(reset_begins, self._reset_ended(state, clears))
        rises = ops.all(ops.less(0, quiet), ops.less(quiet, self.full))
        return {
            "quiet": ops.select(take, 0, ops.select(begins, 1, ops.add(quiet, rises))),
            "was_reset": clears,
            "run_starts": starts,
            "powered": ops.any(state["powered"], ops.negate(clears)),
        }

    def invariant(self, state: Mapping[str, W]) -> list[W]:
        ops, was_reset = self._ops, state["was_reset"]
        return [
            ops.less(state["quiet"], self.full + 1),
            ops.any(state["powered"], was_reset),
            ops.any(
                ops.negate(was_reset), ops.all(state["run_starts"], ops.less(0, state["quiet"]))
            ),
        ]


class ErasedRegisters(Generic[W]):
    """The same port where all channels lie in registers, so that an erasure takes no time.

    It is high until a run's first observation, unless a continuous core still holds results.
    """

    mirrored = ("has_observed",)

    def __init__(self, ops: Ops[W], is_continuous: bool) -> None:
        self._ops, self._is_continuous = ops, is_continuous
        self.widths, self.lasting = {"has_observed": 1}, set[str]()

    def demand(self, state: Mapping[str, W], clears: W) -> tuple[W, W]:
        ops, held = self._ops, [state["done"]] if self._is_continuous else []
        return ops.number(1), ops.negate(ops.any(state["has_observed"], *held))

    def step(self, state: Mapping[str, W], clears: W, starts: W, take: W) -> dict[str, W]:
        ops = self._ops
        return {"has_observed": ops.all(ops.any(state["has_observed"], take), ops.negate(starts))}

    def invariant(self, state: Mapping[str, W]) -> list[W]:
        return []
