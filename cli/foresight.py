"""Whether another verb would take an experiment. Each function raises that verb's own refusal.

Imports are late, and none loads Amaranth: the verb that asks must stay quick.
"""

from pathlib import Path

from ..model.errors import LimitError
from ..model.experiment import Experiment

# The exact risks of fewer observations are far below the limit on their size.
_LONG_RUN = 1000


def check_risk(experiment: Experiment) -> None:
    blocks = experiment.schedule
    is_long = sum(block.repeats or block.lead or 0 for block in blocks) > _LONG_RUN
    if is_long and not (experiment.has_own_odds or experiment.deadline):
        from ..model.risks.routes import check_exact_size

        check_exact_size(experiment, [block.noise for block in blocks])


def flags_for_logic(experiment: Experiment, name: str | None = None) -> list[str]:
    """What `verilog` needs besides: another name, if the module would have that of a port."""
    from ..hdl.core.lanes import Lanes
    from ..hdl.core.ports import core_ports
    from ..model.compile.compiler import compile_program
    from ..model.compile.logic_limits import check_logic_limits

    if experiment.deadline:  # Its search is too slow to repeat, and has lower limits of its own.
        return []
    program = compile_program(experiment)
    try:
        check_logic_limits(program)
    except LimitError:
        from ..model.compile.for_logic import for_logic

        check_logic_limits(for_logic(program))
    ports = {"clk", "rst", *(one.name for one in core_ports(program, Lanes(program.channels, 1)))}
    name = name or experiment.name
    return ["--name", f"{name}_core"] if name in ports else []


def check_rom_core(experiment: Experiment, image: Path) -> None:
    from ..hdl.core.rom_tables import check_one_channel, core_tables
    from ..rom import RomImage

    check_one_channel(experiment.channels)
    core_tables(RomImage.load(image), experiment.name)
