"""Which clock and data register each `optimize` setting gives."""

from amaranth import Module

from ...model import fields
from ...model.errors import ExperimentError, LimitError
from ...model.program.program import Program
from ...model.program.rules import GroupTable, Lead
from ..options import OPTIMIZE
from .clock import Clock
from .datapath import Datapath
from .flag_clock import FlagClock
from .keeping import cheapest_keeping
from .lone_sum import LoneSum, is_lone_sum
from .lone_vote import LoneClock, LoneVote, is_lone_vote

MAX_TABLE_ENTRIES = 1 << 17
MAX_MEMORY_BITS = 1 << 23  # Amaranth takes over 100 bytes for each.


def check_buildable(program: Program, optimize: str) -> None:
    fields.member(optimize, "optimize", OPTIMIZE, "a setting")
    if program.channels > 1 and program.adapts:
        raise ExperimentError(
            f"channels: all channels are read in one order, but {program.adapts}; use one channel"
        )
    if (bits := program.channels * program.data_bits) > MAX_MEMORY_BITS:
        raise LimitError(
            f"channels: their states take {bits:,} bits, and a logic core's limit is "
            f"{MAX_MEMORY_BITS:,}; share them among several cores"
        )
    tables = [stage.rule for stage in program.stages if isinstance(stage.rule, GroupTable)]
    # A table that several observations use is built once.
    entries = sum({id(step): step.size for table in tables for step in table.successors}.values())
    if entries > MAX_TABLE_ENTRIES:
        shorten = "use fewer repeats, or " if any(table.span > 1 for table in tables) else ""
        raise LimitError(
            f"schedule: the dependent groups need {entries:,} table entries, and a logic core's "
            f"limit is {MAX_TABLE_ENTRIES:,}; {shorten}drop blocks that check others"
        )


def encode(m: Module, program: Program, optimize: str) -> tuple[Clock, Datapath]:
    """Channels always get the narrow encoding: each of their bits is a bit of block RAM."""
    narrow = optimize == "registers" or program.channels > 1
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
