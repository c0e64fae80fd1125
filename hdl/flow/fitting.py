"""Which device to synthesize a core for, and whether it can fit at all."""

from ...model.experiment import Experiment
from ...rom import RomImage
from ..buses.choice import choose_bus
from ..core.rom_tables import core_tables, varying_columns
from ..options import CoreOptions
from .synthesis import TARGETS


def fitting_target(experiment: Experiment, options: CoreOptions, target: str | None) -> str:
    """The given target or, without one, the default for this kind of core.

    A core whose state alone overfills the device is refused here, since Yosys would take many
    minutes to find that out.
    """
    target = target or ("ecp5" if options.core == "rom" else "ice40")
    chip, bus = TARGETS[target], choose_bus(experiment, options)
    if options.core == "rom":
        update, readout, _ = core_tables(RomImage.compile(experiment), experiment.name)
        bits = sum(len(words) * varying_columns(words) for words in (update, readout))
    else:
        bits = experiment.channels * bus.program.data_bits * (not options.memory_ports)
    in_ram = bus.has_block_ram
    room, kind = (chip.ram_bits, "bits of block RAM") if in_ram else (chip.flip_flops, "flip-flops")
    if bits > room:
        raise chip.overfull(options.module_name(experiment), bits, room, kind)
    return target
