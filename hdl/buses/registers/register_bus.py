"""What APB and AXI4-Lite have in common."""

from abc import abstractmethod
from functools import cached_property
from typing import ClassVar, NamedTuple

from ....model.errors import InputError
from ....model.experiment.names import c_prefix
from ....model.program.program import Program
from ...core.ports import PROBE_PORTS, RESULT_PORTS, Port
from ...options import CoreOptions
from ..bus import Bus, Handshake
from .register_map import RegisterMap

# The values of some inputs during one clock.
Levels = dict[str, int]

_MEANINGS = {"obs_ready": "high from a START with FROM_CPU = 0 until the last observation is taken"}


class TransferPorts(NamedTuple):
    """The names of four inputs."""

    write_address: str
    write_data: str
    strobes: str
    read_address: str


class RegisterBus(Bus):
    observation = Handshake("obs_data", "obs_valid", "obs_ready")
    result_valid = "irq"
    goal = "done"
    takes_commands = True
    driver = "register_bench"
    clocks_a_beat = 12

    # The protocol's name, and how its ports' names start.
    protocol: ClassVar[str]
    prefix: ClassVar[str]
    transfer: ClassVar[TransferPorts]
    # No write is made while these inputs are low.
    write_requests: ClassVar[tuple[str, ...]]

    def __init__(self, program: Program, options: CoreOptions) -> None:
        super().__init__(program, options)
        if options.continuous:
            raise InputError(
                f'`continuous`: with `bus="{options.bus}"` the results must stay until software '
                'has read them; leave it out, or use `bus="axis"`'
            )

    @cached_property
    def registers(self) -> RegisterMap:
        return RegisterMap(self.program, self.plain_ports)

    @abstractmethod
    def _protocol_ports(self) -> list[Port]:
        """Their names lack the prefix."""

    @abstractmethod
    def _protocol_timing(self) -> list[str]: ...

    @abstractmethod
    def write_levels(self, address: int, data: int) -> list[Levels]:
        """A master's inputs for a write of one clock, until that is accepted."""

    @abstractmethod
    def read_levels(self, address: int) -> list[Levels]:
        """The same for a read."""

    def own_ports(self) -> list[Port]:
        names = (*PROBE_PORTS, *self.observation, "erased")
        plain = [port for name, port in self.plain_ports.items() if name in names]
        restart = Port("restart", True, 1, "high at an edge, it acts as a write of START does")
        return [
            *[restart] * self.options.restart,
            *(port._replace(name=f"{self.prefix}_{port.name}") for port in self._protocol_ports()),
            Port("irq", False, 1, "high while IRQ_PENDING and IRQ_ENABLE are 1"),
            *(port._replace(meaning=_MEANINGS.get(port.name, port.meaning)) for port in plain),
        ]

    def opening(self) -> list[Levels]:
        registers = self.registers
        enable = self.write_levels(registers["irq_enable"].address, 1)
        start = self.write_levels(registers["control"].address, registers.mask("start"))
        return [*enable, {}, *start]

    def closing(self) -> list[Levels]:
        result = next(filter(self.registers.__contains__, RESULT_PORTS))
        return self.read_levels(self.registers[result].address)

    def timing(self) -> list[str]:
        offsets = ", ".join(f"0x{one.address:02x} {one.name.upper()}" for one in self.registers)
        return [
            f"The {self.protocol} registers are {offsets}. {self.module_name}.rdl describes them, "
            f"and {self.module_name}_regs.h drives them.",
            *self._protocol_timing(),
            *self.register_rules(),
            "With FROM_CPU = 0, an observation is taken at each edge where obs_valid and obs_ready "
            "are high. It must answer the probe shown at that edge; a slow source stalls.",
        ]

    def register_rules(self) -> list[str]:
        """What software must know beyond the fields, a paragraph for each rule."""
        rules = [
            "A register wider than 32 bits takes several words, the lowest bits first. Unnamed "
            "bits read 0, and are ignored when written. The results read 0 until the run is done.",
            "SLVERR answers an address without a register, a write to a register that is only "
            "read, and an observation that is written in part or without a START from the CPU. "
            "Such a write changes nothing. Observations after a run's end are discarded.",
        ]
        if self.registers.per_word > 1:
            rules.append(
                f"A write to OBS_PACKED waits {self.registers.per_word - 1} more clocks, whatever "
                "it holds."
            )
        if self.lanes.count > 1:
            rules.append(
                f"PROBE_CHANNEL and RESULT_CHANNEL number groups of {self.lanes.count} channels. "
                "OBS_DATA, RANDOM_BITS and the results have a field for each, side by side."
            )
        return rules

    def own_files(self, made_by: list[str]) -> dict[str, str]:
        from .c_driver import c_driver  # Late, since both read this class.
        from .system_rdl import system_rdl

        name = c_prefix(self.module_name)
        return {f"{name}.rdl": system_rdl(self, made_by), f"{name}_regs.h": c_driver(self, made_by)}
