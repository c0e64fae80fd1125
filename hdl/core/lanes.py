"""How a core's channels lie in words."""

from dataclasses import dataclass

from ...model.errors import ExperimentError


@dataclass(frozen=True)
class Lanes:
    """A core serves `count` channels a clock: channel `word * count + i` is field i of a word.

    If `count` does not divide the channels, the last word's highest fields are spare.
    """

    channels: int
    count: int = 1

    def __post_init__(self) -> None:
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

    def channels_in(self, word: int) -> range:
        """Those whose fields a word has, from field 0 up."""
        return range(word * self.count, min((word + 1) * self.count, self.channels))
