"""A serial line with 8 data bits, no parity and one stop bit. A bit takes `divisor` clocks."""

from amaranth import Cat, Const, Module, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer


class Receiver(wiring.Component):
    """`valid` is high for one clock with each byte. A frame without its stop bit reads as 0."""

    line: wiring.In(1, init=1)
    data: wiring.Out(8)
    valid: wiring.Out(1)

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__()

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        line, timer, left = Signal(init=1), Signal(range(self._divisor)), Signal(range(11))
        m.submodules.synchronizer = FFSynchronizer(self.line, line, init=1)
        m.d.sync += [timer.eq(timer - 1), self.valid.eq(0)]
        with m.If(left == 0):
            with m.If(~line):  # Each bit is sampled in its middle.
                m.d.sync += [timer.eq(self._divisor // 2), left.eq(10)]
        with m.Elif(timer == 0):
            m.d.sync += [timer.eq(self._divisor - 1), left.eq(left - 1)]
            with m.If((left == 10) & line):  # A glitch, not a start bit.
                m.d.sync += left.eq(0)
            with m.Elif(left == 1):
                m.d.sync += [self.valid.eq(1), self.data.eq(self.data & line.replicate(8))]
            with m.Else():
                m.d.sync += self.data.eq(Cat(self.data[1:], line))
        return m


class Transmitter(wiring.Component):
    """Takes a byte at an edge where `valid` and `ready` are high."""

    data: wiring.In(8)
    valid: wiring.In(1)
    ready: wiring.Out(1)
    line: wiring.Out(1, init=1)

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__()

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        rest, timer, left = Signal(8), Signal(range(self._divisor)), Signal(range(11))
        m.d.comb += self.ready.eq(left == 0)
        m.d.sync += timer.eq(timer - 1)
        with m.If(self.ready):
            with m.If(self.valid):
                m.d.sync += [self.line.eq(0), rest.eq(self.data)]
                m.d.sync += [timer.eq(self._divisor - 1), left.eq(10)]
        with m.Elif(timer == 0):
            m.d.sync += Cat(self.line, rest).eq(Cat(rest, Const(1, 1)))
            m.d.sync += [timer.eq(self._divisor - 1), left.eq(left - 1)]
        return m
