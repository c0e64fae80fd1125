"""The generator that FuseSoC runs. It calls the command, which may live in another environment."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from fusesoc.capi2.generator import Generator

_LANGUAGES = ("verilog", "vhdl", "c")
# By the end of a file's name: its fileset, and its type as FuseSoC knows it.
_KINDS = {
    ".v": ("rtl", "verilogSource"),
    ".vhd": ("rtl", "vhdlSource"),
    ".mem": ("tables", "mem"),
    ".rdl": ("registers", "systemRDL"),
    ".h": ("headers", "cSource"),
}


def _entry(name: str) -> str | dict[str, object]:
    """A table must lie in the tool's working folder, and a header is not compiled by itself."""
    marks = {".mem": {"copyto": name}, ".h": {"is_include_file": True}}.get(Path(name).suffix)
    return {name: marks} if marks else name


def main() -> int:
    generator = Generator()
    parameters = dict(generator.config or {})
    for key, value in parameters.items():
        if value is None:
            sys.exit(f"{key}: it has no value; give one, or drop the line")
    if not (program := shutil.which("tallygate")):
        sys.exit("tallygate is not on PATH; activate the environment that it is installed in")
    if (language := parameters.pop("language", "verilog")) not in _LANGUAGES:
        sys.exit(f"language: {language!r} is not one of {', '.join(_LANGUAGES)}")
    words = [program, language]
    if "experiment" in parameters:
        words.append(str(Path(generator.files_root, parameters.pop("experiment"))))
    for key, value in parameters.items():
        flag = ("-" if len(key) == 1 else "--") + key.replace("_", "-")
        if value is not False:
            words.append(flag if value is True else f"{flag}={value}")
    result = subprocess.run([*words, "--json", "-o", "."], stdout=subprocess.PIPE, check=False)
    if result.returncode:
        return result.returncode
    written = json.loads(result.stdout)
    names = [written["file"], *written.get("memory_files", ()), *written.get("register_files", ())]
    for suffix, (fileset, file_type) in _KINDS.items():
        if files := [_entry(name) for name in names if Path(name).suffix == suffix]:
            generator.add_files(files, fileset=fileset, file_type=file_type)
    generator.write()
    return 0


if __name__ == "__main__":
    sys.exit(main())
