"""The choices that shape a core. They mean the same in every verb."""

from dataclasses import dataclass, fields

from ..model.errors import InputError
from ..model.experiment import Experiment
from ..model.experiment.names import module_name
from ..model.fields import count, member
from .emit.timescale import checked_timescale

CORES = ("logic", "rom")
OPTIMIZE = ("registers", "speed")
BUSES = ("plain", "axis", "apb", "axil", "masked")
MAX_LATENCY = 1 << 16
MAX_LANES = 1 << 10


@dataclass(frozen=True)
class CoreOptions:
    """Each field is the flag of the same name. Once built, the fields say what the module has:
    every bus but the plain one implies `active_low_reset`, and `async_reset` implies `restart`."""

    core: str = "logic"
    optimize: str = "registers"
    name: str | None = None
    bus: str = "plain"
    probe_latency: int = 0
    active_low_reset: bool = False
    async_reset: bool = False
    restart: bool = False
    readmemh: bool = False
    timescale: str | None = None
    lanes: int = 1
    continuous: bool = False
    memory_ports: bool = False

    def __post_init__(self) -> None:
        member(self.core, "`core`", CORES, "a core")
        member(self.optimize, "`optimize`", OPTIMIZE, "a setting")
        member(self.bus, "`bus`", BUSES, "a bus")
        if self.name is not None:
            module_name(self.name, "`name`")
        if self.probe_latency != 0:
            count(self.probe_latency, "`probe_latency`", MAX_LATENCY)
        if self.probe_latency and self.bus == "axis":
            raise InputError(
                '`probe_latency`: with `bus="axis"` the requests already run ahead of the '
                "observations, by any number of clocks; leave it out"
            )
        if self.probe_latency and self.bus == "masked":
            raise InputError(
                '`probe_latency`: with `bus="masked"` a slow memory holds word_valid low; leave it '
                "out"
            )
        if self.probe_latency and self.bus != "plain":
            raise InputError(
                f'`probe_latency`: with `bus="{self.bus}"` software reads each probe and answers '
                "it in its own time; leave it out"
            )
        count(self.lanes, "`lanes`", MAX_LANES)
        if self.core == "rom" and self.continuous:
            raise InputError(
                "`continuous`: the ROM core needs a clock between two runs to look up its "
                'results; use `core="logic"`'
            )
        if self.core == "rom" and self.memory_ports:
            raise InputError(
                "`memory_ports`: the ROM core has no channels, and so no such memory; use "
                '`core="logic"`'
            )
        if self.readmemh and self.core != "rom":
            raise InputError('`readmemh`: only the ROM core has tables to load; add `core="rom"`')
        if self.timescale is not None:
            object.__setattr__(self, "timescale", checked_timescale(self.timescale))
        if self.bus != "plain":
            object.__setattr__(self, "active_low_reset", True)
        if self.async_reset:
            object.__setattr__(self, "restart", True)

    @property
    def answers_late(self) -> bool:
        """Whether `done` and the results come one clock later than a logic core's."""
        return self.core == "rom"

    @property
    def reset_port(self) -> str:
        return "rst_n" if self.active_low_reset else "rst"

    def module_name(self, experiment: Experiment) -> str:
        return (self.name or experiment.name) + ("_rom" if self.core == "rom" else "")

    def flags(self) -> list[str]:
        """The command-line words that give these options."""
        words = []
        for field in fields(self):
            if (value := getattr(self, field.name)) != field.default:
                words.append("--" + field.name.replace("_", "-"))
                words += [] if isinstance(field.default, bool) else [str(value)]
        return words
