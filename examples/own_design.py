"""A core inside your own Amaranth design: a fuse reader that decides again at every `start`.

Run it to simulate the design against noisy fuses: `python examples/own_design.py`.
"""

import random

from amaranth import Module, ResetInserter
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.sim import Simulator, SimulatorContext

from tallygate.hdl import LogicCore
from tallygate.model import Experiment

FUSES = [f"fuse{address}" for address in range(4)]
FLIP_RATE = 0.05

# A probe's context is the fuse's address, and the diagnoses are the fuses themselves.
EXPERIMENT = Experiment(
    name="fuses",
    unknowns=FUSES,
    ports=["sense"],
    system={f"{address:02b}": [fuse] for address, fuse in enumerate(FUSES)},
    noise=FLIP_RATE,
    schedule=[{"context": f"{address:02b}", "repeats": 9} for address in range(len(FUSES))],
    diagnoses=FUSES,
)


class FuseReader(wiring.Component):
    """`sense` is a noisy reading of the fuse at `address`. `word` keeps the last whole result."""

    start: wiring.In(1)
    address: wiring.Out(2)
    sense: wiring.In(1)
    busy: wiring.Out(1)
    word: wiring.Out(4)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        core = LogicCore(EXPERIMENT)
        m.submodules.core = ResetInserter(self.start)(core)
        m.d.comb += [
            self.address.eq(core.probe_context),
            core.obs_valid.eq(1),
            core.obs_data.eq(self.sense),
            self.busy.eq(~core.done),
        ]
        with m.If(core.done):
            m.d.sync += self.word.eq(core.diagnosis)
        return m


def main() -> None:
    reader, rng = FuseReader(), random.Random(0)

    async def read_fuses(context: SimulatorContext) -> None:
        for fuses in (0b1011, 0b0100):
            context.set(reader.start, 1)
            await context.tick()
            context.set(reader.start, 0)
            while context.get(reader.busy):
                fuse = fuses >> context.get(reader.address) & 1
                context.set(reader.sense, fuse ^ (rng.random() < FLIP_RATE))
                await context.tick()
            await context.tick()
            print(f"fuses {fuses:04b} read as {context.get(reader.word):04b}")

    simulator = Simulator(reader)
    simulator.add_clock(1e-6)
    simulator.add_testbench(read_fuses)
    simulator.run()


if __name__ == "__main__":
    main()
