"""The contract of a core behind AXI4-Lite."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ....model.program.ops import Ops, W
from ..contract import Expectation
from ..run import Run
from .layout import WORD_BITS
from .register_contract import RegisterContract, Reply

if TYPE_CHECKING:
    from .register_bus import RegisterBus

_SLVERR = 2


class AxilContract(RegisterContract[W]):
    """A response opens at its request's handshakes, and stays as it is until it is taken. No other
    request is taken meanwhile, so each gets exactly one. No VALID is a function of a READY.

    RDATA is two words, so that a proof of secrecy can tell a result from what anyone may know.
    """

    def __init__(self, bus: "RegisterBus", ops: Ops[W], run: Run[W]) -> None:
        super().__init__(bus, ops, run)
        self._is_secret = self.program.experiment.secret
        flags = dict.fromkeys(("accepting", "write_open", "write_failed"), 1)
        flags |= {"read_open": 1, "read_failed": 1, "draining": int(self._is_secret)}
        self._keep_until_reset(flags)
        self.mirrored, self.private = (*self.mirrored, *flags), (*self.private, "read_result")
        read = {"read_result": WORD_BITS, "read_other": WORD_BITS, "read_unknown": 1}
        if self._is_secret:
            self.widths |= read
        else:
            self._keep_until_reset(read)
        # A result passes through the block RAM's read register, and then through RDATA.
        self.depth = 2 if bus.has_block_ram else 1

    def _is_due(self, state: Mapping[str, W], inputs: Mapping[str, W]) -> W:
        """Whether a write is on offer that has not been made, with none open before it."""
        is_busy = self.ops.any(state["accepting"], state["write_open"])
        return self.ops.all(self._is_offered(inputs), self.ops.negate(is_busy))

    def _is_offered(self, inputs: Mapping[str, W]) -> W:
        return self.ops.all(inputs["s_axil_awvalid"], inputs["s_axil_wvalid"])

    def _must_drain(self, inputs: Mapping[str, W]) -> W:
        at_control = self._write(inputs, self._one).is_at(self._map["control"])
        return at_control if self._is_secret else self._zero

    def _takes_reads(self, state: Mapping[str, W]) -> W:
        return self.ops.negate(self.ops.any(state["read_open"], state["draining"]))

    def _accesses(self, state: Mapping[str, W], inputs: Mapping[str, W]) -> tuple[W, W]:
        ops = self.ops
        is_drained = ops.all(state["draining"], ops.negate(state["read_open"]))
        may_write = ops.any(ops.negate(self._must_drain(inputs)), is_drained)
        reads = ops.all(inputs["s_axil_arvalid"], self._takes_reads(state))
        return ops.all(self._is_due(state, inputs), may_write), reads

    def _answer(
        self, state: Mapping[str, W], inputs: Mapping[str, W], reply: Reply[W]
    ) -> tuple[dict[str, W], list[Expectation[W]]]:
        ops, (writes, reads) = self.ops, self._accesses(state, inputs)
        is_taken = ops.all(state["accepting"], self._is_offered(inputs))
        write_waits = ops.all(state["write_open"], ops.negate(inputs["s_axil_bready"]))
        read_waits = ops.all(state["read_open"], ops.negate(inputs["s_axil_rready"]))
        after = {
            "accepting": ops.all(writes, reply.write_ends),
            "write_open": ops.any(is_taken, write_waits),
            "write_failed": ops.select(writes, reply.write_fails, state["write_failed"]),
            "draining": ops.all(self._is_due(state, inputs), self._must_drain(inputs)),
            "read_open": ops.any(reads, read_waits),
            "read_failed": ops.select(reads, reply.read_fails, state["read_failed"]),
        }
        read = reply.result, reply.other, ops.negate(reply.is_known)
        for name, word in zip(("read_result", "read_other", "read_unknown"), read, strict=True):
            after[name] = ops.select(read_waits, state[name], word)

        live = ops.negate(self.resets(inputs))
        always = {
            "awready": state["accepting"],
            "wready": state["accepting"],
            "bvalid": ops.all(state["write_open"], live),
            "bresp": ops.select(state["write_failed"], _SLVERR, 0),
            "arready": self._takes_reads(state),
            "rvalid": ops.all(state["read_open"], live),
            "rresp": ops.select(state["read_failed"], _SLVERR, 0),
        }
        expectations = [Expectation(f"s_axil_{end}", self._one, w) for end, w in always.items()]
        data = ops.xor(state["read_result"], state["read_other"])
        expectations.append(Expectation("s_axil_rdata", ops.negate(state["read_unknown"]), data))
        return after, expectations

    def invariant(self, state: Mapping[str, W]) -> list[W]:
        """No result of a secret is on offer unless its run is done."""
        ops, claims = self.ops, super().invariant(state)
        is_blank = ops.all(ops.equal(state["read_result"], 0), ops.negate(state["read_unknown"]))
        return claims + [ops.any(self._done(state), is_blank)] * self._is_secret

    def progress(self, state: Mapping[str, W], of_run: list[W]) -> list[W]:
        """Before the START is made, the last write ends and the open read drains."""
        read_open, write_open, accepting = (
            self.ops.negate(state[name]) for name in ("read_open", "write_open", "accepting")
        )
        front = [read_open, state["draining"], write_open, accepting]
        return [*front, *super().progress(state, of_run)]
