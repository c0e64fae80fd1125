"""Which clock and data register each `optimize` setting gives."""

from amaranth import Module

from ...model import fields
from ...model.compile.logic_limits import check_logic_limits
from ...model.program.program import Program
from ...model.program.rules import Lead
from ..options import OPTIMIZE
from .clock import Clock
from .datapath import Datapath
from .flag_clock import FlagClock
from .keeping import cheapest_keeping
from .lone_sum import LoneSum, is_lone_sum
from .lone_vote import LoneClock, LoneVote, is_lone_vote


def check_buildable(program: Program, optimize: str) -> None:
    fields.member(optimize, "optimize", OPTIMIZE, "a setting")
    check_logic_limits(program)


def encode(m: Module, program: Program, optimize: str) -> tuple[Clock, Datapath]:
    """The encoding is always narrow where each bit is one of block RAM, or counts against a cap."""
    narrow = optimize == "registers" or program.channels > 1 or bool(program.experiment.state_bits)
    if is_lone_vote(program):
        clock: Clock = LoneClock(m, program)
        return clock, LoneVote(m, program, clock, narrow=narrow)
    if is_lone_sum(program):
        clock = LoneClock(m, program)
        return clock, LoneSum(m, program, clock)
    clock = FlagClock(m, program, narrow=narrow)
    # A lone lead is never cleared, so its sign turns into its decision at no cost.
    is_lone_lead = [type(stage.rule) for stage in program.stages] == [Lead]
    narrow |= is_lone_lead
    keeping = cheapest_keeping(program, clock, narrow=narrow)
    return clock, Datapath(m, program, clock, overlap=narrow, keeping=keeping)
