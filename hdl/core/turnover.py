"""How a continuous core passes from one run to the next without an idle clock."""

from amaranth import Module, Mux, Signal, Value

from ...model.program.program import Program
from .clock import Clock
from .gates import HIGH, LOW, all_of, any_of, invert, is_constant, wire
from .marks import Topic, describe

_NOTE = (
    "next_run_starts marks the edge at which a run hands over its decisions and the registers "
    "start again. done is high after it, until the results have been released."
)


def finishes(clock: Clock, valid: Value, early: Value = LOW) -> Value:
    """Whether an edge ends the run. `valid` and `early` are what moves the clock at that edge."""
    return all_of(valid, clock.final_block(), clock.block_ends(early))


class Turnover:
    """The edge that takes a run's last observation stores its decisions and starts the next run.

    A bus that can be made to wait replaces two values before the core is elaborated. `released`
    says that the stored results are no longer needed after this edge, and `may_start` that the bus
    is ready for a new run. Until both hold, a finished run waits with `obs_ready` low.
    """

    def __init__(self) -> None:
        self.released: Value = HIGH
        self.may_start: Value = HIGH
        self.starts = Signal(name="next_run_starts")

    @property
    def can_wait(self) -> bool:
        return not is_constant(self.released, 1)

    def waits(self, clock: Clock) -> Value:
        return clock.done if self.can_wait else LOW

    def build(self, m: Module, clock: Clock, done: Signal, ends: Value) -> None:
        """`ends` is high at the edge that takes a run's last observation."""
        holds = wire(m, "results_stay", all_of(done, invert(self.released)))
        is_over = any_of(ends, self.waits(clock))
        m.d.comb += self.starts.eq(all_of(is_over, invert(holds), self.may_start))
        m.d.sync += done.eq(any_of(self.starts, holds))
        describe(Topic.CLOCK, self.starts, done, note=_NOTE)

    def restarted(self, register: Signal, following: Value) -> Value:
        """A register's next value: the edge that starts a run acts on it as a reset does."""
        return following if register.reset_less else Mux(self.starts, register.init, following)

    def outcome(self, m: Module, program: Program, kept: Value) -> Value:
        """A register for the finished run's kept bits. A secret leaves it with its results."""
        is_secret = program.experiment.secret
        outcome = Signal(len(kept), reset_less=not is_secret, name="outcome")
        held = outcome
        if is_secret:
            held = outcome & ~self.released.replicate(len(kept)) if self.can_wait else LOW
        m.d.sync += outcome.eq(Mux(self.starts, kept, held))
        describe(Topic.READOUT, outcome, note="outcome holds the decisions of the finished run.")
        return outcome
