"""The simulator of each language: how it compiles a text, and how it then runs it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar

from ...hdl.flow.ghdl import SOURCE_FILE, STANDARD, first_complaints, ghdl_program
from ...hdl.flow.processes import run_to_end
from ...model.errors import ToolError
from ..icarus import icarus_folder

WAVES = "waves.vcd"
_DUMP = "tallygate$dump"

Command = Sequence[str | Path]


class CompileError(ToolError):
    """The simulator refused the text, or the module lacks a port."""


class HdlSimulator(ABC):
    """It works in a fresh `folder`. `dumped` is the path of the instance whose waves are wanted."""

    # What cocotb calls it and its language.
    name: ClassVar[str]
    language: ClassVar[str]

    def __init__(self, folder: Path, top: str, dumped: Sequence[str] = ()) -> None:
        self.folder, self.top, self._dumped = folder, top, dumped
        self._pinned: Sequence[str] = ()

    def pin(self, names: Iterable[str]) -> None:
        """Before `compile`: the text finds these files even if the bench leaves the folder."""
        self._pinned = tuple(names)

    @abstractmethod
    def compile(self, source: str) -> None:
        """Raises `CompileError` with the first complaints, which are the telling ones."""

    @abstractmethod
    def command(self, library: str) -> Command:
        """What runs the compiled text, with this VPI library loaded."""


class Icarus(HdlSimulator):
    name, language = "icarus", "verilog"

    def compile(self, source: str, standard: str = "2012") -> None:
        folder, flags = self.folder, [f"-g{standard}", "-s", self.top]
        if self._dumped:
            dump = f'$dumpfile("{WAVES}"); $dumpvars(0, {".".join(self._dumped)});'
            source += f"\nmodule {_DUMP}; initial begin {dump} end endmodule\n"
            flags += ["-s", _DUMP]
        for name in self._pinned:
            source = source.replace(f'"{name}"', json.dumps(str(folder / name), ensure_ascii=False))
        (folder / "design.v").write_text(source, encoding="utf-8")
        (folder / "design.f").write_text("+timescale+1ns/1ps\n", encoding="utf-8")
        # iverilog starts its stages through a shell, and does not quote their folder.
        stages = icarus_folder().parent / "lib" / "ivl"
        if stages.is_dir():
            (folder / "ivl").symlink_to(stages)
            flags.append("-Bivl")
        command: Command = [icarus_folder() / "iverilog", *flags, "-fdesign.f", "-odesign.vvp"]
        status, output = run_to_end([*command, "design.v"], folder)
        if status:
            raise CompileError(f"iverilog: {' '.join(output.strip().splitlines()[:3])}")

    def command(self, library: str | None) -> Command:
        flags = ["-N", "-m", library] if library else ["-n"]
        return [icarus_folder() / "vvp", *flags, "design.vvp"]


class Ghdl(HdlSimulator):
    name, language = "ghdl", "vhdl"

    def compile(self, source: str) -> None:
        (self.folder / SOURCE_FILE).write_text(source, encoding="ascii", errors="replace")
        # A port of the wrong width shows only once the design is elaborated for a run.
        steps = [("-a", SOURCE_FILE), ("-e", self.top), ("-r", self.top, "--no-run")]
        for step, *arguments in steps:
            status, output = run_to_end([ghdl_program(), step, STANDARD, *arguments], self.folder)
            if status:
                raise CompileError(f"ghdl: {first_complaints(output)}")

    def command(self, library: str) -> Command:
        command = [ghdl_program(), "-r", STANDARD, self.top, f"--vpi={library}"]
        if self._dumped:
            wanted = f"$ version 1.1\n/{'/'.join(self._dumped).lower()}/**\n"
            (self.folder / "waves.opt").write_text(wanted, encoding="ascii")
            command += [f"--vcd={WAVES}", "--vcd-nodate", "--read-wave-opt=waves.opt"]
        return command


SIMULATORS: dict[str, type[HdlSimulator]] = {one.language: one for one in (Icarus, Ghdl)}
