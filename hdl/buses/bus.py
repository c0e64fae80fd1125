# amaranth: UnusedElaboratable=no
# A core that refuses its experiment is never elaborated, and that is worth no warning.
"""A bus: all that depends on how a core meets the design around it."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, NamedTuple

from ...model.program.ops import Ops, W
from ...model.program.program import Program
from ..core.component import Component, Core, WithPortsOf
from ..core.lanes import Lanes
from ..core.logic_core import LogicCore
from ..core.ports import Port, core_ports
from ..core.ram import Ram
from ..core.rom_core import RomCore
from ..core.storage import Storage
from ..options import CoreOptions
from .contract import Contract
from .run import Run


class Handshake(NamedTuple):
    """The names of three ports. Data moves at an edge where `valid` and `ready` are high."""

    data: str
    valid: str
    ready: str


class Bus(ABC):
    """It owns the ports, the wrapper, the contract, the timing text and the choice of test driver.

    Building one refuses a program that the bus cannot serve.
    """

    observation: ClassVar[Handshake]
    # The inputs that are high all the time if the design never makes the core wait.
    eager_inputs: ClassVar[tuple[str, ...]]
    # The output that is high while results show.
    result_valid: ClassVar[str]
    # What the end of a run is called, and whether the next run then starts without a reset.
    goal: ClassVar[str]
    starts_by_itself: ClassVar[bool] = False
    # What a proof of the ports shows besides, with the subject left out.
    claims: ClassVar[tuple[str, ...]] = ()
    # The cocotb module in sim/bench that plays the design. None for the one with the plain ports.
    driver: ClassVar[str | None] = None
    # About how many clocks that driver takes for an observation or a result.
    clocks_a_beat: ClassVar[int] = 3
    # Whether software starts and erases runs. The wrapper then has the port `restart` itself.
    takes_commands: ClassVar[bool] = False

    def __init__(self, program: Program, options: CoreOptions) -> None:
        self.program, self.options = program, options
        self.lanes = Lanes(program.channels, options.lanes)

    @abstractmethod
    def own_ports(self) -> list[Port]:
        """The bus's ports, without the clock and the resets."""

    @abstractmethod
    def wrap(self, core: Core) -> Component:
        """The core behind those ports."""

    @abstractmethod
    def contract(self, ops: Ops[W], run: Run[W]) -> Contract[W]:
        """What the ports must show on each clock."""

    @abstractmethod
    def timing(self) -> list[str]:
        """The contract in words, with a paragraph for each rule."""

    def core(self) -> Core:
        """The bare core that it wraps."""
        options = self.options
        if options.core == "rom":
            return RomCore(self.program)
        return LogicCore(
            self.program,
            optimize=options.optimize,
            lanes=options.lanes,
            continuous=self.is_continuous,
            memory_ports=options.memory_ports,
        )

    def assemble(self, core: Core) -> Component:
        """The wrapped core, with the ports of any memory that lies outside it."""
        wrapped, ports = self.wrap(core), self.storage.ports
        return WithPortsOf(wrapped, core, ports) if ports and wrapped is not core else wrapped

    def own_files(self, made_by: list[str]) -> dict[str, str]:
        """By name, the files that go beside the core. `made_by` are lines for their headers."""
        return {}

    def opening(self) -> list[dict[str, int]]:
        """For a timing diagram: the inputs, clock by clock, that start a run after a reset."""
        return []

    def closing(self) -> list[dict[str, int]]:
        """For a timing diagram: the inputs, clock by clock, that fetch a result."""
        return []

    @property
    def clocks_a_word(self) -> int:
        """For how many observations the port that carries them holds one value."""
        return 1

    @property
    def idle_clocks(self) -> int:
        """The clocks after a reset in which it takes no observation."""
        return 0

    @property
    def is_continuous(self) -> bool:
        """Whether the edge that takes a run's last observation can start the next run."""
        return self.options.continuous

    @cached_property
    def storage(self) -> Storage:
        """The memories of a logic core."""
        options = self.options
        return Storage(
            self.program,
            options.optimize,
            self.lanes,
            continuous=self.is_continuous,
            ports=options.memory_ports,
        )

    @property
    def outside_rams(self) -> list[Ram]:
        return self.storage.rams if self.options.memory_ports else []

    @cached_property
    def plain_ports(self) -> dict[str, Port]:
        """The ports of the bare core, by name."""
        ports = core_ports(self.program, self.lanes, continuous=self.is_continuous)
        return {port.name: port for port in ports}

    @cached_property
    def ports(self) -> dict[str, Port]:
        """Every port of the emitted module, in order. `clk` and the resets come first."""
        return self.checked_ports | {port.name: port for port in self.storage.ports}

    @cached_property
    def checked_ports(self) -> dict[str, Port]:
        """The ports that `sim` and `prove` check: all but those of a memory outside the core."""
        options = self.options
        kind = "asynchronous" if options.async_reset else "synchronous"
        level = "low" if options.active_low_reset else "high"
        ports = [
            Port("clk", True, 1, "everything happens at its rising edge"),
            Port(options.reset_port, True, 1, f"{kind} reset, active {level}"),
        ]
        if options.restart:
            ports.append(Port("restart", True, 1, "high at an edge, it acts as a reset does"))
        return {port.name: port for port in ports + self.own_ports()}

    @property
    def module_name(self) -> str:
        return self.options.module_name(self.program.experiment)

    @property
    def checked_name(self) -> str:
        """The module that has `checked_ports`."""
        return self.module_name + "_with_memory" * self.options.memory_ports

    @property
    def has_block_ram(self) -> bool:
        """Whether registers drive a memory's address, be that memory inside the core or not."""
        return self.options.core == "rom" or self.lanes.words > 1

    @property
    def erasure_clocks(self) -> int:
        """The edges that erasing a secret may take after the one that starts a new run."""
        words = self.lanes.words
        return words + 1 if words > 1 else int(self.options.answers_late)
