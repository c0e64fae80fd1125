"""Finding Icarus Verilog. Run as a module, this prints its folder."""

import sys
from functools import cache
from pathlib import Path

from ..model.errors import TallygateError
from .programs import Tool

_ICARUS = Tool(
    "Icarus Verilog",
    ("iverilog", "vvp"),
    "iverilog >=12,<14",
    "iverilog (apt, dnf, conda) or icarus-verilog (Homebrew)",
)


@cache
def icarus_folder() -> Path:
    """The folder that holds `iverilog` and `vvp`."""
    return _ICARUS.folder()


if __name__ == "__main__":
    try:
        print(icarus_folder())
    except TallygateError as error:
        print(f"tallygate: error: {error}", file=sys.stderr)
        sys.exit(2)
