"""The codes by which a clock tells the blocks apart."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, pairwise

from ...model.gf2 import bits_for, transpose
from ...model.program.controller import context_number
from ...model.program.program import Program
from .estimate import LUT_INPUTS, gate_luts, table_inputs, table_luts

_MAX_CODED_BLOCKS, _MAX_SEARCHED_COLUMNS = 16, 6


def row_codes(program: Program, spare_bits: int) -> list[int]:
    """A code for each block, with at most `spare_bits` more bits than the block's number has.

    A bit of the probe that is also a bit of the code needs no logic, but stepping from code to code
    may need more than counting does. This takes the codes for which both together cost least.
    """
    if len(program.stages) > _MAX_CODED_BLOCKS:
        return list(range(len(program.stages)))
    port_bits = bits_for(program.shape.ports)
    probes = [stage.probes[0] for stage in program.stages]
    words = [context_number(probe.context) << port_bits | probe.port for probe in probes]
    columns = transpose(words, program.shape.context_bits + port_bits)
    varying = [column for column in dict.fromkeys(columns) if 0 < column.bit_count() < len(words)]
    return list(_cheapest(tuple(varying), len(words), bits_for(len(words)) + spare_bits))


@lru_cache(maxsize=16)
def _cheapest(columns: tuple[int, ...], blocks: int, max_bits: int) -> Sequence[int]:
    """Each of `columns` is one bit of the probe, with a place for each block."""
    fitting = (codes for codes in _candidates(columns, blocks) if not max(codes) >> max_bits)
    return min(fitting, key=lambda codes: _cells(codes, columns))


def _candidates(columns: tuple[int, ...], blocks: int) -> Iterator[list[int]]:
    """Some of the columns, below a number for the blocks that those leave alike."""
    searched = columns[:_MAX_SEARCHED_COLUMNS]
    for size in range(len(searched) + 1):
        for chosen in combinations(searched, size):
            earlier, codes = Counter[int](), []
            for block in range(blocks):
                own = sum((column >> block & 1) << place for place, column in enumerate(chosen))
                codes.append(earlier[own] << size | own)
                earlier[own] += 1
            yield codes


def _cells(codes: list[int], columns: tuple[int, ...]) -> int:
    width = max(codes).bit_length()

    def inputs(column: int) -> int:
        return table_inputs({code: column >> at & 1 for at, code in enumerate(codes)}, width)

    own = transpose(codes, width) if width else []
    cells = width + sum(table_luts(inputs(one).bit_count()) for one in columns if one not in own)
    if codes == list(range(len(codes))):
        return cells + max(0, gate_luts(width + 1) - 1)
    for place in range(width):
        needed = table_inputs({now: then >> place & 1 for now, then in pairwise(codes)}, width)
        # The bit's own LUT must also read the bit, and whether the block ends.
        if (needed | 1 << place).bit_count() >= LUT_INPUTS:
            cells += table_luts(needed.bit_count())
    return cells
