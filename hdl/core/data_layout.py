"""The data register in words, for the comments of a printed core."""

from collections.abc import Sequence
from typing import NamedTuple

from .keeping import Keeping
from .marks import bit_range
from .units import Unit

_MAX_LISTED_DECISIONS = 16


class DataLayout(NamedTuple):
    """Kept bits fill the lowest `room` bits from below, and the count from above. Slots follow."""

    kept_bits: int
    count_bits: int
    room: int
    width: int

    @property
    def overlaps(self) -> bool:
        return self.kept_bits + self.count_bits > self.room

    def count_note(self, units: Sequence[Unit]) -> str:
        lowest = self.room - self.count_bits
        order = f", with its lowest bit in data[{self.room - 1}]" if self.count_bits > 1 else ""
        sentences = [f"The count is {bit_range('data', lowest, self.room)}{order}."]
        if self.overlaps:
            shared = bit_range("data", lowest, self.kept_bits)
            sentences.append(f"Later blocks give up {shared} to the decisions.")
        sentences += dict.fromkeys(unit.wording(self.count_bits) for unit in units)
        return " ".join(sentences)

    def slots_note(self) -> str:
        slots = bit_range("data", self.room, self.width)
        return f"{slots} holds what dependent groups remember from block to block."

    def decisions_note(self, keeping: Keeping, units: Sequence[Unit]) -> str:
        stages, place = keeping.program.stages, bit_range("data", 0, self.kept_bits)
        if self.kept_bits == 1:
            note, order = "data[0] is the one decision that the results need.", ""
        elif keeping.sums:
            note = f"{place} holds sums of decisions. A block that decides 1 flips its own."
            order = ", from the top down,"
        else:
            note = (
                f"{place} is a shift register of the decisions that the results need, with the "
                "newest in data[0]."
            )
            if keeping.tap:
                note += f" Each enters XORed with data[{keeping.tap - 1}]."
            order = ", from the top down,"
        if self.kept_bits > _MAX_LISTED_DECISIONS or len(stages) > 4 * _MAX_LISTED_DECISIONS:
            return note
        if not all(unit.decides_its_block for unit in units):
            return note
        blocks = [
            {one.blocks[0] for one in stages if sum(one.columns) >> bit & 1}
            for bit in range(self.kept_bits)
        ]
        for bit in range(keeping.tap or self.kept_bits, self.kept_bits):
            blocks[bit] ^= blocks[bit - keeping.tap]
        sums = [" ^ ".join(map(str, sorted(own))) for own in blocks]
        return f"{note} At the end it holds{order} what these blocks decided: {', '.join(sums)}."
