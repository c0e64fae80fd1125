"""Random logic for the printers, and what simulators make of it."""

import random

from amaranth import Cat, ClockDomain, Const, Module, Mux, Signal, signed
from amaranth.sim import Simulator

from tallygate.hdl.core.gates import minor_wire, wire
from tallygate.hdl.core.lookup import lookup
from tallygate.hdl.core.marks import Topic, describe, field
from tallygate.hdl.emit.sections import design_of
from tallygate.hdl.emit.verilog_module import RESERVED
from tallygate.sim.bench.runner import run_verilog

OPERATIONS = [
    lambda a, b, c: ~a,
    lambda a, b, c: a & b,
    lambda a, b, c: a | ~b,
    lambda a, b, c: a ^ b ^ c,
    lambda a, b, c: a + b,
    lambda a, b, c: (a - b).as_unsigned(),
    lambda a, b, c: a[:3] * b[:3],
    lambda a, b, c: a << b[:2],
    lambda a, b, c: a >> b,
    lambda a, b, c: a.bit_select(b[:2], 2),
    lambda a, b, c: Cat(a == b, a != c, b < c, a <= c, a > b, b >= c),
    lambda a, b, c: Cat(a.as_signed() < b.as_signed(), a - b >= c),
    lambda a, b, c: Cat(a.all(), b.any(), c.xor(), Cat(a[0], b[-1], c[0]).xor()),
    lambda a, b, c: Cat(~a[0], a[1:2], ~a[2:]).all(),
    lambda a, b, c: Cat(bit & ~b[0] for bit in a),
    lambda a, b, c: Cat(one ^ ~other for one, other in zip(a, b, strict=False)),
    lambda a, b, c: ~a.any() & b.all(),
    lambda a, b, c: Mux(a[0], b, c),
    lambda a, b, c: Mux(a, Mux(b[0], c, a), Mux(c[0], a, 5)),
    lambda a, b, c: Cat(Mux(a[0], one, other) for one, other in zip(b, c, strict=False)),
    lambda a, b, c: Cat(a[-1], Const(2, 2), b[0].replicate(3), c),
    lambda a, b, c: (a.as_signed() + Const(-1, signed(2))).as_unsigned(),
]


def random_design(seed, more_names=()):
    """A module, its input and its output. Its wires share names, and alias and overlap."""
    rng, m = random.Random(seed), Module()
    given, shown = Signal(12, name="given"), Signal(160, name="shown")
    registers = [Signal(5, init=rng.getrandbits(5), name="state") for _ in range(3)]
    field(m, "low", registers[0][:2])
    wires = [given[:4], given[4:7], given[7:], *registers]

    def value(depth):
        if not depth:
            return rng.choice(wires)
        found = rng.choice(OPERATIONS)(*(value(rng.randrange(depth)) for _ in range(3)))
        start = rng.choice([0, rng.randrange(len(found))])
        return found[start : start + rng.randint(1, 8)]

    for _ in range(40):
        name = rng.choice(["sum", "end", "address", "shown", "", *more_names])
        wires.append(rng.choice([wire, minor_wire])(m, name, value(3)))
        if rng.random() < 0.15:
            address = list(Cat(wires[-1], given)[:4])
            table = {code: rng.getrandbits(3) for code in range(16)}
            wires.append(Cat(lookup(m, "entry", address, table, 3, as_case=True)))
        describe(rng.choice(list(Topic)), rng.choice(wires))
    for register in registers:
        m.d.sync += register.eq(rng.choice([value(2), Mux(given[0], value(2), register)]))
    m.d.comb += shown.eq(Cat(reversed(wires)))
    return m, given, shown


def as_design(design, given, shown):
    top = Module()
    top.domains.sync = domain = ClockDomain()
    top.submodules.inner = design
    inputs = {"clk": domain.clk, "rst": domain.rst, "given": given}
    ports = {name: (signal, True) for name, signal in inputs.items()} | {"shown": (shown, False)}
    return design_of(top, "printed", ports, RESERVED)


def icarus_outputs(text, width, stimuli):
    steps = "".join(
        f'given = {one}; #1 $display("%0d", shown); clk = 1; #1 clk = 0;\n' for one in stimuli
    )
    bench = f"""
    module bench;
      reg clk = 0, rst = 1; reg [11:0] given = 0; wire [{width - 1}:0] shown;
      printed core (.clk(clk), .rst(rst), .given(given), .shown(shown));
      initial begin #1 clk = 1; #1 clk = 0; rst = 0; {steps} end
    endmodule"""
    return list(map(int, run_verilog(text + bench, "bench", standard="2001").split()))


def amaranth_outputs(design, given, shown, stimuli):
    found = []

    async def bench(context):
        for one in stimuli:
            context.set(given, one)
            found.append(context.get(shown))
            await context.tick()

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return found
