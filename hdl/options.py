"""The choices that shape a core. They mean the same in every verb."""

from dataclasses import dataclass

from ..model import fields
from ..model.experiment import Experiment
from ..model.names import module_name

CORES = ("logic", "rom")
OPTIMIZE = ("registers", "speed")


@dataclass(frozen=True)
class CoreOptions:
    core: str = "logic"
    optimize: str = "registers"
    name: str | None = None

    def __post_init__(self) -> None:
        fields.member(self.core, "--core", CORES, "a core")
        fields.member(self.optimize, "--optimize", OPTIMIZE, "a setting")
        if self.name is not None:
            module_name(self.name, "--name")

    def module_name(self, experiment: Experiment) -> str:
        return (self.name or experiment.name) + ("_rom" if self.core == "rom" else "")
