"""A cheap estimate of logic in 4-input LUTs, by which the generator chooses among encodings.

Each flip-flop of an FPGA comes with one such LUT, an enable and a reset. So a register's bit costs
nothing more as long as its next value has at most four inputs.
"""

from collections.abc import Mapping

from .lookup import least_support

LUT_INPUTS = 4
_MAX_SEARCHED_BITS = 6


def gate_luts(inputs: int) -> int:
    """The LUTs of an AND or an XOR. One input needs none."""
    return max(0, -(-(inputs - 1) // (LUT_INPUTS - 1)))


def table_luts(inputs: int) -> int:
    """The LUTs of a function without structure: small tables, and a tree that picks one."""
    return 1 if inputs <= LUT_INPUTS else (2 << inputs - LUT_INPUTS) - 1


def table_inputs(table: Mapping[int, int], address_bits: int) -> int:
    """The mask of the address bits that a table needs. A long address is not searched."""
    if len(set(table.values())) < 2:
        return 0
    if address_bits > _MAX_SEARCHED_BITS:
        return (1 << address_bits) - 1
    return least_support(table, address_bits)
