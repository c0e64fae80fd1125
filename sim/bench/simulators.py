"""The simulator of each language: how it compiles a text, and how it then runs it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from ...hdl.flow.ghdl import SOURCE_FILE, STANDARD, first_complaints, ghdl_program
from ...hdl.flow.processes import started
from ...model.errors import ToolError
from ..icarus import icarus_folder

WAVES = "waves.vcd"
_DUMP = "tallygate$dump"

Command = Sequence[str | Path]


class CompileError(ToolError):
    """The simulator refused the text, or the module lacks a port."""


def _compiled(command: Command, folder: Path) -> tuple[int, str]:
    """A compiler's exit status and its output."""
    with started(command, folder, os.environ, has_children=True) as process:
        output, _ = process.communicate()
    return process.returncode, output


class HdlSimulator(ABC):
    """It works in a fresh `folder`. `dumped` is the path of the instance whose waves are wanted."""

    # What cocotb calls it.
    name: ClassVar[str]

    def __init__(self, folder: Path, top: str, dumped: Sequence[str] = ()) -> None:
        self._folder, self._top, self._dumped = folder, top, dumped

    @abstractmethod
    def compile(self, source: str) -> None:
        """Raises `CompileError` with the first complaints, which are the telling ones."""

    @abstractmethod
    def command(self, library: str) -> Command:
        """What runs the compiled text, with this VPI library loaded."""


class Icarus(HdlSimulator):
    name = "icarus"

    def compile(self, source: str, standard: str = "2012") -> None:
        folder, flags = self._folder, [f"-g{standard}", "-s", self._top]
        if self._dumped:
            dump = f'$dumpfile("{WAVES}"); $dumpvars(0, {".".join(self._dumped)});'
            source += f"\nmodule {_DUMP}; initial begin {dump} end endmodule\n"
            flags += ["-s", _DUMP]
        (folder / "design.v").write_text(source, encoding="utf-8")
        (folder / "design.f").write_text("+timescale+1ns/1ps\n", encoding="utf-8")
        # iverilog starts its stages through a shell, and does not quote their folder.
        stages = icarus_folder().parent / "lib" / "ivl"
        if stages.is_dir():
            (folder / "ivl").symlink_to(stages)
            flags.append("-Bivl")
        command: Command = [icarus_folder() / "iverilog", *flags, "-fdesign.f", "-odesign.vvp"]
        status, output = _compiled([*command, "design.v"], folder)
        if status:
            raise CompileError(f"iverilog: {' '.join(output.strip().splitlines()[:3])}")

    def command(self, library: str | None) -> Command:
        flags = ["-N", "-m", library] if library else ["-n"]
        return [icarus_folder() / "vvp", *flags, "design.vvp"]


class Ghdl(HdlSimulator):
    name = "ghdl"

    def compile(self, source: str) -> None:
        (self._folder / SOURCE_FILE).write_text(source, encoding="ascii", errors="replace")
        # A port of the wrong width shows only once the design is elaborated for a run.
        steps = [("-a", SOURCE_FILE), ("-e", self._top), ("-r", self._top, "--no-run")]
        for step, *arguments in steps:
            status, output = _compiled([ghdl_program(), step, STANDARD, *arguments], self._folder)
            if status:
                raise CompileError(f"ghdl: {first_complaints(output)}")

    def command(self, library: str) -> Command:
        command = [ghdl_program(), "-r", STANDARD, self._top, f"--vpi={library}"]
        if self._dumped:
            wanted = f"$ version 1.1\n/{'/'.join(self._dumped).lower()}/**\n"
            (self._folder / "waves.opt").write_text(wanted, encoding="ascii")
            command += [f"--vcd={WAVES}", "--vcd-nodate", "--read-wave-opt=waves.opt"]
        return command


SIMULATORS: dict[str, type[HdlSimulator]] = {"verilog": Icarus, "vhdl": Ghdl}
