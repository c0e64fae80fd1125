"""The controller as logic."""

from amaranth import Module
from amaranth.build import Platform

from ...model.compile.compiler import as_program
from ...model.compile.for_logic import for_logic
from ...model.experiment import Experiment
from ...model.program.program import Program
from .channels import Channels
from .component import Core
from .encoding import check_buildable, encode
from .gates import all_of, invert, wire
from .marks import Topic, describe
from .outputs import drive_probe, drive_results
from .units import Strobes


class LogicCore(Core):
    """An experiment's or a program's controller, in the `sync` domain.

    It takes one observation at each edge where `obs_valid` and `obs_ready` are high, without
    gaps. `done` rises at the edge that takes the last one, and the results are then combinational
    in `query`; with channels they follow `result_channel` by one clock. One clock of reset starts a
    new run from any register contents, and discards an observation offered with it.

    `optimize="registers"` gives the narrowest data register; `"speed"` spends a few flip-flops.
    """

    answers_late = False

    def __init__(self, experiment: Experiment | Program, *, optimize: str = "registers") -> None:
        super().__init__(for_logic(as_program(experiment)))
        self.optimize = optimize
        check_buildable(self.program, optimize)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        program = self.program
        clock, datapath = encode(m, program, self.optimize)
        m.d.comb += [self.done.eq(clock.done), self.obs_ready.eq(invert(clock.done))]
        clock.describe(Topic.CLOCK, "sweep" if program.channels > 1 else "observation")
        describe(Topic.CLOCK, self.done, self.obs_ready)
        if program.channels > 1:
            results = Channels(program, clock, datapath).build(m, self)
        else:
            take = wire(m, "take", self.obs_valid & self.obs_ready)
            update = datapath.update(
                Strobes(self.obs_valid, take, clock.opening(self.obs_valid), self.obs_data)
            )
            ticks = wire(m, "counted", all_of(self.obs_valid, invert(update.uncounted)))
            m.d.sync += datapath.register.eq(update.data)
            m.d.sync += clock.register.eq(clock.next(ticks, update.early))
            results = datapath.register
        drive_probe(m, self.ports, program, clock, datapath.choice())
        drive_results(m, self.ports, program, results)
        return m
