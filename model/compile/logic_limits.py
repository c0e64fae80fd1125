"""Which programs a logic core can be built from."""

from ..errors import ExperimentError, LimitError
from ..program.program import Program
from ..program.rules import GroupTable, table_size

MAX_TABLE_ENTRIES = 1 << 17
MAX_MEMORY_BITS = 1 << 23  # Amaranth takes over 100 bytes for each.


def check_logic_limits(program: Program) -> None:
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
    if (entries := table_size(tables)) > MAX_TABLE_ENTRIES:
        shorten = "use fewer repeats, or " if any(table.span > 1 for table in tables) else ""
        raise LimitError(
            f"schedule: the dependent groups need {entries:,} table entries, and a logic core's "
            f"limit is {MAX_TABLE_ENTRIES:,}; {shorten}drop blocks that check others"
        )
