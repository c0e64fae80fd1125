"""The controller as logic."""

from amaranth import Module, Mux, Value
from amaranth.build import Platform

from ...model.compile.compiler import as_program
from ...model.compile.for_logic import for_logic
from ...model.experiment import Experiment
from ...model.program.program import Program
from .channels import Channels
from .clock import Clock
from .component import Core
from .datapath import Datapath
from .encoding import check_buildable
from .eraser import report_erasure
from .gates import HIGH, all_of, invert, wire
from .lane_logic import LaneDatapaths, drive_lane_results
from .lanes import Lanes
from .marks import Topic, describe
from .outputs import drive_probe
from .storage import Storage
from .turnover import finishes


class LogicCore(Core):
    """An experiment's or a program's controller, in the `sync` domain.

    It takes one observation at each edge where `obs_valid` and `obs_ready` are high, without
    gaps. `done` rises at the edge that takes the last one, and the results are then combinational
    in `query`; with channels they follow `result_channel` by one clock. One clock of reset starts a
    new run from any register contents, and discards an observation offered with it.

    `optimize="registers"` gives the narrowest data register; `"speed"` spends a few flip-flops.
    `lanes`, `continuous` and `memory_ports` are those of `CoreOptions`.
    """

    answers_late = False

    def __init__(
        self,
        experiment: Experiment | Program,
        *,
        optimize: str = "registers",
        lanes: int = 1,
        continuous: bool = False,
        memory_ports: bool = False,
    ) -> None:
        program = for_logic(as_program(experiment))
        check_buildable(program, optimize)
        in_words = Lanes(program.channels, lanes)
        self._storage = Storage(
            program, optimize, in_words, continuous=continuous, ports=memory_ports
        )
        super().__init__(program, in_words, self._storage.ports, continuous=continuous)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        program = self.program
        clock, datapath = self._storage.encode(m)
        clock.describe(Topic.CLOCK, "sweep" if program.channels > 1 else "observation")
        describe(Topic.CLOCK, self.done, self.obs_ready)
        if self.lanes.words > 1:
            kept, is_last_word = Channels(m, self, self._storage, clock, datapath).build()
        else:
            kept, is_last_word = self._in_registers(m, clock, datapath), HIGH
        drive_probe(m, self.ports, program, clock, datapath.choice())
        drive_lane_results(m, self.ports, datapath.keeping.program, self.lanes, kept, is_last_word)
        return m

    def _in_registers(self, m: Module, clock: Clock, datapath: Datapath | LaneDatapaths) -> Value:
        """The core without a memory. Returns the kept bits that the results are made of."""
        waits = self.turnover.waits(clock) if self.turnover else clock.done
        take = wire(m, "take", all_of(self.obs_valid, invert(waits)))
        register = datapath.register
        update = datapath.update(self.obs_data, clock.unopened)
        following = wire(m, "", update.data)
        data, time = Mux(take, following, register), clock.next(self.obs_valid, update.early)
        if len(self.ports.erased):
            report_erasure(m, self, take)
        if not (turnover := self.turnover):
            m.d.comb += [self.done.eq(clock.shown_done), self.obs_ready.eq(~self.done)]
            m.d.sync += [register.eq(data), clock.register.eq(time)]
            return datapath.decisions(register)

        turnover.build(m, clock, self.done, finishes(clock, self.obs_valid, update.early))
        m.d.comb += self.obs_ready.eq(invert(waits))
        m.d.sync += register.eq(turnover.restarted(register, data))
        m.d.sync += clock.register.eq(turnover.restarted(clock.register, time))
        # Only a block's end matters here. Without the mask each bit would share a LUT with `data`,
        # and a LUT with two readers shares a cell with neither flip-flop.
        decided = datapath.decisions(following)
        decided &= clock.block_ends(update.early).replicate(len(decided))
        if turnover.can_wait:
            decided = Mux(waits, datapath.decisions(register), decided)
        return turnover.outcome(m, self.program, decided)
