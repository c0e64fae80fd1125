"""A bus: all that depends on how a core meets the design around it."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, NamedTuple

from ...model.program.ops import Ops, W
from ...model.program.program import Program
from ..core.component import Component, Core
from ..core.lanes import Lanes
from ..core.ports import Port, core_ports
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
        """Its ports, without the clock and the resets."""

    @abstractmethod
    def wrap(self, core: Core) -> Component:
        """The core behind those ports."""

    @abstractmethod
    def contract(self, ops: Ops[W], run: Run[W]) -> Contract[W]:
        """What the ports must show on each clock."""

    @abstractmethod
    def timing(self) -> list[str]:
        """The same in words, a paragraph for each rule."""

    def own_files(self, made_by: list[str]) -> dict[str, str]:
        """By name, the files that go beside the core. `made_by` are lines for their headers."""
        return {}

    def opening(self) -> list[dict[str, int]]:
        """For a timing diagram: the inputs, clock by clock, that start a run after a reset."""
        return []

    def closing(self) -> list[dict[str, int]]:
        """The same for those that fetch a result."""
        return []

    @property
    def idle_clocks(self) -> int:
        """The clocks after a reset in which it takes no observation."""
        return 0

    @cached_property
    def plain_ports(self) -> dict[str, Port]:
        """Those of the core that it wraps."""
        return {port.name: port for port in core_ports(self.program)}

    @cached_property
    def ports(self) -> dict[str, Port]:
        """Every port of the emitted module, in order. `clk` and the resets come first."""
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
    def has_block_ram(self) -> bool:
        return self.options.core == "rom" or self.program.channels > 1

    @property
    def erasure_clocks(self) -> int:
        """The edges that erasing a secret may take after the one that starts a new run."""
        channels = self.program.channels
        return channels + 1 if channels > 1 else int(self.options.answers_late)
