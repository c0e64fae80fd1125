"""`tallygate vhdl`."""

import argparse

from ..hdl.emit.languages import VHDL
from .verilog import add_arguments, write_core

__all__ = ["add_arguments", "run"]


def run(arguments: argparse.Namespace) -> int:
    return write_core(arguments, VHDL)
