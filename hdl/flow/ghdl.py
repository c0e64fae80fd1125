"""Running GHDL, and reading VHDL as the Verilog that its synthesis makes of it."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from ...model.deadline import Deadline, OutOfTime
from ...model.errors import ToolError
from ...model.experiment.names import KEYWORDS, VHDL_KEYWORDS, VHDL_LIBRARY_NAMES
from ...model.progress import waiting
from .netlist import SourceError
from .processes import started

# A user's own text may need it, and ours means the same under it.
STANDARD = "--std=08"
SOURCE_FILE = "design.vhd"

# GHDL writes a name as it is, though it be a keyword of Verilog such as `reg`.
_TAKEN_BY_VERILOG = KEYWORDS - VHDL_KEYWORDS - VHDL_LIBRARY_NAMES - {"bit", "event", "real", "time"}
_WIDE_CONSTANT = re.compile(r'"([01xz]+)"')
_MEMORY_CONTENTS = re.compile(r"initial begin\n(.*?)\n +end\n", re.DOTALL)
_VERILOG_CASE = re.compile(r"(: (\w+) <= [^;]*;\s*)endcase")
_VHDL_OTHERS = re.compile(r"select (\w+) <=[^;]*?\n +([^\n]*) when others;")


def ghdl_program() -> str:
    if program := shutil.which("ghdl"):
        return program
    raise ToolError("GHDL is not on PATH; install the package ghdl (apt, dnf or Homebrew)")


def first_complaints(log: str) -> str:
    """GHDL's first errors, without the lines that quote the text."""
    lines = [line for line in log.splitlines() if not re.search(":(warning|note):", line)]
    located = [line for line in lines if line.startswith(SOURCE_FILE)]
    return re.sub(rf"{SOURCE_FILE}:(\d+):\d+:", r"line \1:", " ".join((located or lines)[:3]))


@waiting("GHDL's synthesis")
def synthesized_verilog(source: str, top: str, deadline: Deadline) -> str:
    """The entity `top` as a module of that name. All other names are in lower case.

    GHDL 2.0 writes a constant of over 32 bits as a string, and leaves out a `case`'s default.
    Both are mended. Yosys takes quadratic time to read a long `initial` block, so that is split.
    """
    source = re.sub(r"\w+", _not_a_keyword, source)
    verilog = _synthesis(source, top, "verilog", deadline)
    verilog = _WIDE_CONSTANT.sub(lambda bits: f"{len(bits[1])}'b{bits[1]}", verilog)
    verilog = _MEMORY_CONTENTS.sub(lambda words: re.sub("(?m)^ +", "initial ", words[1]), verilog)
    if "endcase" in verilog:
        defaults = dict(_VHDL_OTHERS.findall(_synthesis(source, top, "raw-vhdl", deadline)))

        def with_default(case: re.Match[str]) -> str:
            if case[2] not in defaults:
                return case[0]
            return f"{case[1]}default: {case[2]} <= {_as_verilog(defaults[case[2]])}; endcase"

        verilog = _VERILOG_CASE.sub(with_default, verilog)
    return re.sub(rf"(?m)^module {top.lower()}$", f"module {top}", verilog)


def _not_a_keyword(word: re.Match[str]) -> str:
    return f"{word[0]}_in_vhdl" if word[0].lower() in _TAKEN_BY_VERILOG else word[0]


def _as_verilog(operand: str) -> str:
    """A net's name or a constant, from GHDL's netlist in VHDL."""
    if filled := re.fullmatch(r"\((\d+) downto 0 => '(.)'\)", operand):
        return f"{{{int(filled[1]) + 1}{{1'b{filled[2]}}}}}"
    bits = operand.strip("'\"")
    return operand if bits == operand else f"{len(bits)}'b{bits}"


def _synthesis(source: str, top: str, form: str, deadline: Deadline) -> str:
    command = [ghdl_program(), "--synth", STANDARD, "--no-formal", f"--out={form}", SOURCE_FILE]
    with TemporaryDirectory() as name:
        Path(name, SOURCE_FILE).write_text(source, encoding="ascii", errors="replace")
        with started([*command, "-e", top], Path(name), os.environ, stderr=subprocess.PIPE) as ghdl:
            try:
                netlist, log = ghdl.communicate(timeout=deadline.remaining())
            except subprocess.TimeoutExpired:
                raise OutOfTime(f"no answer in {deadline.seconds:g} s") from None
    if ghdl.returncode:
        raise SourceError(f"GHDL cannot synthesize an entity {top}: {first_complaints(log)}")
    return netlist.lower()
