"""AXI4-Lite: the ports, and the front end that keeps one write and one read open at a time."""

from amaranth import Cat, Module, Mux, ResetSignal, Signal, Value

from ....model.program.ops import Ops, W
from ...core.component import Component, Core
from ...core.gates import HIGH, LOW, all_of, invert, wire
from ...core.marks import Topic, describe
from ...core.ports import Port
from ..contract import Contract
from ..run import Run
from .axil_contract import AxilContract
from .block import BlockOutputs, RegisterBlock
from .layout import WORD_BITS, WORD_BYTES
from .register_bus import Levels, RegisterBus, TransferPorts

_NOTE = (
    "A write is made while its address and data are both on offer. accepting then takes the two "
    "together, and the response follows."
)
_DRAIN_NOTE = (
    "draining holds back new reads while a write to CONTROL waits for the open one to be taken. So "
    "no result is on offer after an erasure."
)


class AxilRegisters(RegisterBus):
    protocol, prefix = "AXI4-Lite", "s_axil"
    transfer = TransferPorts("s_axil_awaddr", "s_axil_wdata", "s_axil_wstrb", "s_axil_araddr")
    write_requests = ("s_axil_awvalid", "s_axil_wvalid")
    eager_inputs = ("obs_valid", "s_axil_bready", "s_axil_rready")
    claims = ("keeps the AXI4-Lite handshakes, answers as the map says, and loses no interrupt",)

    def _protocol_ports(self) -> list[Port]:
        def channel(
            name: str, is_input: bool, what: str, *payload: tuple[str, int, str]
        ) -> list[Port]:
            return [
                *(Port(name + end, is_input, width, meaning) for end, width, meaning in payload),
                Port(f"{name}valid", is_input, 1, f"{what} is on offer"),
                Port(f"{name}ready", not is_input, 1, f"{what} on offer is taken at this edge"),
            ]

        address = "addr", self.registers.address_bits, "the register's offset, in bytes"
        protection, response = ("prot", 3, "ignored"), ("resp", 2, "OKAY (0) or SLVERR (2)")
        written = (
            ("data", WORD_BITS, "the word to write"),
            ("strb", WORD_BYTES, "the bytes to write"),
        )
        read = "data", WORD_BITS, "the word that was read; 0 at other times"
        return [
            *channel("aw", True, "a write's address", address, protection),
            *channel("w", True, "a write's data", *written),
            *channel("b", False, "a write's response", response),
            *channel("ar", True, "a read's address", address, protection),
            *channel("r", False, "a read's response", read, response),
        ]

    def _protocol_timing(self) -> list[str]:
        rules = [
            "A write's address and data may come in either order, and are taken together. Without "
            "back-pressure a write takes three clocks, and a read two. No output of the bus "
            "depends on an input within a clock, but BVALID and RVALID are low during reset."
        ]
        if self.program.experiment.secret:
            rules.append(
                "A write to CONTROL takes one more, and waits until an open read is taken."
            )
            if self.options.restart:
                rules.append("restart cannot wait: it turns the RDATA of an open read to 0.")
        return rules

    def write_levels(self, address: int, data: int) -> list[Levels]:
        levels = {"s_axil_awaddr": address, "s_axil_wdata": data, "s_axil_wstrb": 0xF}
        drains = self.program.experiment.secret and address == self.registers["control"].address
        return [levels | dict.fromkeys(self.write_requests, 1)] * (2 + drains)

    def read_levels(self, address: int) -> list[Levels]:
        return [{"s_axil_araddr": address, "s_axil_arvalid": 1}]

    def wrap(self, core: Core) -> Component:
        return AxilBlock(core, self)

    def contract(self, ops: Ops[W], run: Run[W]) -> Contract[W]:
        return AxilContract(self, ops, run)


class AxilBlock(RegisterBlock):
    """A master holds a write's address and data until they are taken, so neither is stored."""

    s_axil_awvalid: Signal
    s_axil_awready: Signal
    s_axil_wvalid: Signal
    s_axil_wready: Signal
    s_axil_bresp: Signal
    s_axil_bvalid: Signal
    s_axil_bready: Signal
    s_axil_arvalid: Signal
    s_axil_arready: Signal
    s_axil_rdata: Signal
    s_axil_rresp: Signal
    s_axil_rvalid: Signal
    s_axil_rready: Signal

    def __init__(self, core: Core, bus: RegisterBus) -> None:
        super().__init__(core, bus)
        self._is_secret = core.program.experiment.secret
        self._accepting = Signal(name="accepting")
        self._write_open, self._read_open = Signal(name="write_open"), Signal(name="read_open")

    def _accesses(self, m: Module, at_control: Value) -> tuple[Value, Value]:
        is_offered = wire(m, "write_offered", self.s_axil_awvalid & self.s_axil_wvalid)
        is_due = wire(m, "write_due", all_of(is_offered, ~self._accepting, ~self._write_open))
        write_waits = self._write_open & ~self.s_axil_bready
        m.d.sync += self._write_open.eq(self._accepting & is_offered | write_waits)
        draining, may_write = LOW, HIGH
        if self._is_secret:
            draining = Signal(name="draining")
            m.d.sync += draining.eq(is_due & at_control)
            may_write = ~at_control | draining & ~self._read_open
            describe(Topic.INTERFACE, draining, note=_DRAIN_NOTE)
        m.d.comb += self.s_axil_arready.eq(all_of(~self._read_open, invert(draining)))
        reads = wire(m, "bus_reads", self.s_axil_arvalid & self.s_axil_arready)
        return wire(m, "bus_writes", all_of(is_due, may_write)), reads

    def _answer(self, m: Module, writes: Value, reads: Value, block: BlockOutputs) -> None:
        write_failed, read_failed = Signal(name="write_failed"), Signal(name="read_failed")
        word = Signal(WORD_BITS, name="read_word")
        read_waits = wire(m, "read_waits", self._read_open & ~self.s_axil_rready)
        next_word = Mux(read_waits, word, block.read_data)
        m.d.sync += [
            self._accepting.eq(all_of(writes, block.write_ends)),
            write_failed.eq(Mux(writes, block.write_fails, write_failed)),
            self._read_open.eq(reads | read_waits),
            read_failed.eq(Mux(reads, block.read_fails, read_failed)),
            word.eq(Mux(block.clears_run, 0, next_word) if self._is_secret else next_word),
        ]
        # A synchronous reset acts only at the next edge, but no response may show during it.
        m.d.comb += [
            self.s_axil_awready.eq(self._accepting),
            self.s_axil_wready.eq(self._accepting),
            self.s_axil_bvalid.eq(self._write_open & ~ResetSignal()),
            self.s_axil_bresp.eq(Cat(LOW, write_failed)),
            self.s_axil_rvalid.eq(self._read_open & ~ResetSignal()),
            self.s_axil_rresp.eq(Cat(LOW, read_failed)),
            self.s_axil_rdata.eq(word),
        ]
        own = self._write_open, write_failed, self._read_open, read_failed, word
        describe(Topic.INTERFACE, self._accepting, *own, note=_NOTE)
