"""A program's stages, probes and outputs as C's constant arrays."""

from collections.abc import Iterator, Sequence
from operator import sub

import numpy as np

from ...model.program.controller import context_number
from ...model.program.program import Output, Program
from .arrays import braced, constant_array, number_array, record_array, type_for
from .rules import CRules

# A context up to this wide is a number, and a wider one an array.
NUMBER_BITS = 64

_STAGES_NOTE = """\
// A run takes the stages in turn. A stage's rule has its state in `width` bits of the data from
// `offset`, and each of its decisions flips the data under one mask.
"""
_PROBES_NOTE = "// A probe's context is a place in NAME_contexts.\n"
_OUTPUTS_NOTE = "// Each output is twice the number of its mask, plus 1 if it is inverted.\n"
_MASKS_NOTE = """\
// Mask m is the terms from NAME_mask_starts[m] to before the next start. A term is some bits of
// one byte of the data.
"""


class CLayout:
    """`data` is the reference's data register, with any random bits above it.

    A *mask* is a set of its bits, stored as a term for each byte that has any. First come the
    stages' columns. An output is twice the number of its mask, plus its constant.
    """

    def __init__(self, program: Program, rules: CRules) -> None:
        self._program, self._rules = program, rules
        self.data_bytes = max(1, -(-(program.data_bits + program.shape.guesses) // 8))
        self._held = [rules.rules[number].held for number in rules.numbers]
        self.widest_state = max(map(sub, (one.count_bits for one in program.stages), self._held))
        self._masks: list[int] = []
        self._output_masks: dict[int, int] = {}
        # Those that can be answered come first and in order, for a binary search.
        probed = (probe.context for stage in program.stages for probe in stage.probes)
        listed = dict.fromkeys([*sorted(program.responses), *probed])
        self._contexts = {context: place for place, context in enumerate(listed)}

    def definitions(self) -> Iterator[str]:
        program = self._program
        yield from self._stages()
        yield self._context_array()
        responses = (program.responses[context] for context in sorted(program.responses))
        outputs = {
            "diagnoses": program.diagnoses,
            "unanswered": program.unsure,
            "responses": [output for row in responses for output in row],
        }
        yield _OUTPUTS_NOTE + "\n".join(
            number_array(f"NAME_{name}", list(map(self._output, listed)))
            for name, listed in outputs.items()
            if listed or name == "diagnoses"
        )
        yield self._mask_arrays()

    def _stages(self) -> Iterator[str]:
        program, stages, probes = self._program, [], list[dict[str, int]]()
        for stage, number, held in zip(
            program.stages, self._rules.numbers, self._held, strict=True
        ):
            columns = () if held else stage.columns
            stages.append(
                {
                    "rule": number,
                    "last_seen": stage.rule.span - 1,
                    "offset": stage.count_offset + held,
                    "width": stage.count_bits - held,
                    "first_probe": len(probes),
                    "first_mask": len(self._masks),
                    "decisions": len(columns),
                }
            )
            self._masks += [column << program.slot_bits for column in columns]
            probes += [{"context": self._contexts[one], "port": port} for one, port in stage.probes]
        yield _STAGES_NOTE + record_array("NAME_stage", stages)
        yield _PROBES_NOTE + record_array("NAME_probe", probes)

    def _context_array(self) -> str:
        numbers = list(map(context_number, self._contexts))
        if (bits := self._program.shape.context_bits) <= NUMBER_BITS:
            return number_array("NAME_contexts", numbers)
        rows = ([one >> at & 0xFFFFFFFF for at in range(0, bits, 32)] for one in numbers)
        return constant_array("uint32_t NAME_contexts[NAME_CONTEXT_WORDS]", map(braced, rows))

    def _output(self, output: Output) -> int:
        program = self._program
        mask = output.kept << program.slot_bits | output.random << program.data_bits
        if mask not in self._output_masks:
            self._output_masks[mask] = len(self._masks)
            self._masks.append(mask)
        return 2 * self._output_masks[mask] + output.constant

    def _mask_arrays(self) -> str:
        starts, places, bits = [0], list[int](), list[int]()
        for mask in self._masks:
            row = np.frombuffer(mask.to_bytes(self.data_bytes, "little"), np.uint8)
            places += np.flatnonzero(row).tolist()
            bits += row[row > 0].tolist()
            starts.append(len(places))
        arrays = {"mask_starts": starts, "term_bytes": places, "term_bits": bits}
        return _MASKS_NOTE + "\n".join(
            number_array(f"NAME_{name}", one) for name, one in arrays.items()
        )


def clock_fields(program: Program) -> Sequence[tuple[str, str]]:
    """The types and names of a state's fields before the data, the wider first."""
    tops = {"stage": len(program.stages), "seen": max(one.rule.span for one in program.stages) - 1}
    return [(type_for(tops[name]), name) for name in sorted(tops, key=lambda name: -tops[name])]
