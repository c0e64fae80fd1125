"""APB4: a transfer is made in its access phase, and the block answers within that clock."""

from collections.abc import Mapping

from amaranth import Module, Mux, ResetSignal, Signal, Value

from ....model.program.ops import Ops, W
from ...core.component import Component, Core
from ...core.gates import all_of, any_of, wire
from ...core.marks import Topic, describe
from ...core.ports import Port
from ..contract import Contract, Expectation
from ..run import Run
from .block import BlockOutputs, RegisterBlock
from .layout import WORD_BITS, WORD_BYTES
from .register_bus import Levels, RegisterBus, TransferPorts
from .register_contract import RegisterContract, Reply


class ApbRegisters(RegisterBus):
    protocol, prefix = "APB4", "s_apb"
    transfer = TransferPorts("s_apb_paddr", "s_apb_pwdata", "s_apb_pstrb", "s_apb_paddr")
    write_requests = ("s_apb_pwrite",)
    eager_inputs = ("obs_valid",)
    claims = ("answers every APB transfer in time and as the map says, and loses no interrupt",)

    def _protocol_ports(self) -> list[Port]:
        return [
            Port("psel", True, 1, "the transfer is for this core"),
            Port("penable", True, 1, "the transfer is in its access phase"),
            Port("pwrite", True, 1, "the transfer is a write"),
            Port("paddr", True, self.registers.address_bits, "the register's offset, in bytes"),
            Port("pprot", True, 3, "ignored"),
            Port("pwdata", True, WORD_BITS, "the word to write"),
            Port("pstrb", True, WORD_BYTES, "the bytes to write; tie them high for APB3"),
            Port("pready", False, 1, "the transfer ends at this edge"),
            Port("prdata", False, WORD_BITS, "the word that is read; 0 at other times"),
            Port("pslverr", False, 1, "the transfer is refused"),
        ]

    def _protocol_timing(self) -> list[str]:
        return ["A transfer has no wait state. Its answer is combinational in the access phase."]

    def write_levels(self, address: int, data: int) -> list[Levels]:
        write = {"s_apb_pwrite": 1, "s_apb_pwdata": data, "s_apb_pstrb": 0xF}
        return [levels | write for levels in self.read_levels(address)]

    def read_levels(self, address: int) -> list[Levels]:
        setup = {"s_apb_psel": 1, "s_apb_paddr": address}
        return [setup, setup | {"s_apb_penable": 1}]

    def wrap(self, core: Core) -> Component:
        return ApbBlock(core, self)

    def contract(self, ops: Ops[W], run: Run[W]) -> Contract[W]:
        return ApbContract(self, ops, run)


class ApbBlock(RegisterBlock):
    """It has no register of its own, so no word that was read can linger."""

    s_apb_psel: Signal
    s_apb_penable: Signal
    s_apb_pwrite: Signal
    s_apb_pready: Signal
    s_apb_prdata: Signal
    s_apb_pslverr: Signal

    def _accesses(self, m: Module, at_control: Value) -> tuple[Value, Value]:
        is_made = wire(m, "accesses", all_of(self.s_apb_psel, self.s_apb_penable, ~ResetSignal()))
        writes = self.s_apb_pwrite
        return wire(m, "bus_writes", is_made & writes), wire(m, "bus_reads", is_made & ~writes)

    def _answer(self, m: Module, writes: Value, reads: Value, block: BlockOutputs) -> None:
        refuses_write = all_of(block.write_ends, block.write_fails)
        m.d.comb += [
            self.s_apb_pready.eq(any_of(~writes, block.write_ends)),
            self.s_apb_prdata.eq(block.read_data),
            self.s_apb_pslverr.eq(Mux(writes, refuses_write, reads & block.read_fails)),
        ]
        describe(Topic.INTERFACE, self.s_apb_pready, self.s_apb_prdata, self.s_apb_pslverr)


class ApbContract(RegisterContract[W]):
    """PSLVERR is high only in the last clock of a transfer, and PRDATA is 0 outside a read."""

    def _accesses(self, state: Mapping[str, W], inputs: Mapping[str, W]) -> tuple[W, W]:
        ops, writes = self.ops, inputs["s_apb_pwrite"]
        live = ops.negate(self.resets(inputs))
        is_made = ops.all(inputs["s_apb_psel"], inputs["s_apb_penable"], live)
        return ops.all(is_made, writes), ops.all(is_made, ops.negate(writes))

    def _answer(
        self, state: Mapping[str, W], inputs: Mapping[str, W], reply: Reply[W]
    ) -> tuple[dict[str, W], list[Expectation[W]]]:
        ops, (writes, reads) = self.ops, self._accesses(state, inputs)
        refuses_write = ops.all(writes, reply.write_ends, reply.write_fails)
        refuses = ops.any(refuses_write, ops.all(reads, reply.read_fails))
        return {}, [
            Expectation("s_apb_pready", self._one, ops.any(ops.negate(writes), reply.write_ends)),
            Expectation("s_apb_prdata", reply.is_known, ops.xor(reply.result, reply.other)),
            Expectation("s_apb_pslverr", self._one, refuses),
        ]
