"""How a core's channels lie in words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...model import fields
from ...model.errors import ExperimentError
from ..options import MAX_LANES


@dataclass(frozen=True)
class Lanes:
    """A core serves `count` channels a clock: channel `word * count + i` is field i of a word.

    If `count` does not divide the channels, the last word's highest fields are spare.
    """

    channels: int
    count: int = 1

    def __post_init__(self) -> None:
        fields.count(self.count, "`lanes`", MAX_LANES)
        if self.count > self.channels:
            raise ExperimentError(
                f"`lanes`: each of the {self.count:,} lanes needs a channel, and the experiment "
                f"has {self.channels:,}; use fewer lanes, or give it more channels"
            )

    @property
    def words(self) -> int:
        return -(-self.channels // self.count)

    @property
    def in_last_word(self) -> int:
        """How many fields of the last word belong to a channel."""
        return self.channels - (self.words - 1) * self.count

    @property
    def has_spare_fields(self) -> bool:
        return self.in_last_word < self.count

    def channels_in(self, word: int) -> range:
        """Those whose fields a word has, from field 0 up."""
        return range(word * self.count, min((word + 1) * self.count, self.channels))

    def as_words(self, sweep: Sequence[int], bits: int) -> list[int]:
        """A value for each channel, and perhaps for spare fields, in fields of so many bits."""
        starts = range(0, self.channels, self.count)
        return [joined(sweep[start : start + self.count], bits) for start in starts]

    def by_channel(self, words: Iterable[int], bits: int) -> list[int]:
        """The fields of some sweeps' words in turn, without the spare ones."""
        return [
            word >> lane * bits & (1 << bits) - 1
            for place, word in enumerate(words)
            for lane in range(len(self.channels_in(place % self.words)))
        ]


def joined(values: Iterable[int], bits: int) -> int:
    """The word that has these values as its fields, the first lowest."""
    return sum(value << lane * bits for lane, value in enumerate(values))
