"""The paper's controller on an iCEBreaker's USB serial port. It has not run on a physical board.

Send a line of 24 observations and then 3 query bits, as the characters 0 and 1; spaces are
ignored. The reply is the response, a space and the diagnoses, each with its bit 0 first. Any other
line is answered with question marks.

Run this file to build the bitstream: `python examples/icebreaker/demo.py`.
"""

import argparse
import os
import sysconfig
from pathlib import Path

from amaranth import Array, Cat, Const, Elaboratable, Module, Mux, ResetInserter, Signal
from amaranth.build import Platform
from amaranth.lib import io, wiring
from amaranth_boards.icebreaker import ICEBreakerPlatform
from uart import Receiver, Transmitter

from tallygate.hdl import LogicCore
from tallygate.model import paper_experiment

BAUD = 115_200


class Console(wiring.Component):
    """Lines in, replies out. A line that ends while a reply is still being sent gets none."""

    rx: wiring.In(1, init=1)
    tx: wiring.Out(1)

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__()

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.receiver = receiver = Receiver(self._divisor)
        m.submodules.transmitter = transmitter = Transmitter(self._divisor)
        m.d.comb += [receiver.line.eq(self.rx), self.tx.eq(transmitter.line)]
        is_bit = receiver.valid & receiver.data.matches(ord("0"), ord("1"))
        line_ends = receiver.valid & receiver.data.matches(ord("\r"), ord("\n"))

        core = LogicCore(paper_experiment())
        m.submodules.core = ResetInserter(line_ends)(core)
        m.d.comb += [core.obs_valid.eq(is_bit), core.obs_data.eq(receiver.data[0])]
        query_bits = Signal(range(len(core.query) + 1))
        has_query, is_started, is_wrong = query_bits == len(core.query), Signal(), Signal()
        with m.If(line_ends):
            m.d.sync += [query_bits.eq(0), is_started.eq(0), is_wrong.eq(0)]
        with m.Elif(receiver.valid & (receiver.data != ord(" "))):
            m.d.sync += is_started.eq(1)
            with m.If(~is_bit | has_query):
                m.d.sync += is_wrong.eq(1)
            with m.Elif(core.done):
                m.d.sync += core.query.eq(Cat(receiver.data[0], core.query))
                m.d.sync += query_bits.eq(query_bits + 1)

        # The reply is copied out of the core, which is then free for the next line.
        response, diagnosis = Signal.like(core.response), Signal.like(core.diagnosis)
        is_answer = Signal()
        digits = [Mux(is_answer, ord("0") | bit, ord("?")) for bit in (*response, *diagnosis)]
        digits.insert(len(response), Const(ord(" ")))
        reply = Array([*digits, ord("\r"), ord("\n")])
        place = Signal(range(len(reply) + 1), init=len(reply))
        m.d.comb += [transmitter.valid.eq(place != len(reply)), transmitter.data.eq(reply[place])]
        with m.If(transmitter.valid):
            m.d.sync += place.eq(place + transmitter.ready)
        with m.Elif(line_ends & is_started):
            m.d.sync += [response.eq(core.response), diagnosis.eq(core.diagnosis)]
            m.d.sync += [is_answer.eq(has_query & ~is_wrong), place.eq(0)]
        return m


class Top(Elaboratable):
    def __init__(self, baud: int) -> None:
        self._baud = baud

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        pins = platform.request("uart", dir="-")
        m.submodules.rx = rx = io.Buffer("i", pins.rx)
        m.submodules.tx = tx = io.Buffer("o", pins.tx)
        divisor = round(platform.default_clk_frequency / self._baud)
        m.submodules.console = console = Console(divisor)
        m.d.comb += [console.rx.eq(rx.i), tx.o.eq(console.tx)]
        return m


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the iCEBreaker demo's bitstream.")
    parser.add_argument("-o", "--output", type=Path, default=Path("build/icebreaker"))
    parser.add_argument("--baud", type=int, default=BAUD, choices=(9_600, BAUD, 1_000_000))
    arguments = parser.parse_args()
    for tool in ("yosys", "nextpnr-ice40", "icepack"):
        program = Path(sysconfig.get_path("scripts"), f"yowasp-{tool}")
        os.environ.setdefault(tool.upper().replace("-", "_"), str(program))
    ICEBreakerPlatform().build(Top(arguments.baud), build_dir=arguments.output)
    print(f"wrote {arguments.output / 'top.bin'}")


if __name__ == "__main__":
    main()
