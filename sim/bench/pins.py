"""A core's plain ports, one clock's inputs to them, and ports side by side as one word."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...hdl.buses.bus import Bus
from ...hdl.buses.contract import Expectation


class Inputs(NamedTuple):
    """One clock's inputs. None is X. `reset` is true when active, whatever the port's polarity.

    `owner` is no port: it is the word of channels whose registers the bench looks at.
    """

    reset: int = 0
    restart: int = 0
    obs_valid: int | None = 0
    obs_data: int | None = 0
    query: int | None = 0
    result_channel: int = 0
    random_bits: int | None = 0
    owner: int = 0


class Pins:
    """A core's ports but `clk`: the widths by name. The reset comes first."""

    def __init__(self, bus: Bus) -> None:
        self.reset, self.reset_level = bus.options.reset_port, int(not bus.options.active_low_reset)
        self.words = bus.lanes.words
        self._secret = bus.program.experiment.secret
        _, *ports = bus.checked_ports.values()
        self.inputs = {port.name: port.width for port in ports if port.is_input}
        self.outputs = {port.name: port.width for port in ports if not port.is_input}
        self._bit_names = [name for name, width in self.outputs.items() for _ in range(width)]

    def levels(self, inputs: Inputs) -> dict[str, int | None]:
        """The value of each input port."""
        values = inputs._asdict() | {self.reset: int(inputs.reset == self.reset_level)}
        return {name: values[name] for name in self.inputs}

    def known_levels(self, inputs: Inputs) -> dict[str, int]:
        """The same for the contract. An input is X only where its value cannot matter."""
        return {name: level or 0 for name, level in self.levels(inputs).items()}

    def by_name(self, outputs: Sequence[Any]) -> dict[str, Any]:
        """Of the output bits in order, the lowest of each port."""
        return dict(zip(self._bit_names, outputs, strict=True))

    def differs(self, right: Sequence[Any], shown: Sequence[Any], high: Any) -> Any:
        """Whether an output bit that a sound chip's outputs make meaningful is wrong."""
        sound, low = self.by_name(right), high ^ high
        done = sound["done"]
        hidden = done ^ high if self._secret else low
        meaningful = {
            "done": high,
            "obs_ready": high,
            "erased": high,
            "query_known": done,
            "diagnosis": done | hidden,
            "unsure": done | hidden,
            "response": done & sound.get("query_known", high) | hidden,
        }
        wrong = low
        for name, one, other in zip(self._bit_names, right, shown, strict=True):
            wrong = wrong | (one ^ other) & meaningful.get(name, sound["obs_ready"])
        return wrong

    def connections(self) -> str:
        return ", ".join(f".{name}({name})" for name in ("clk", *self.inputs, *self.outputs))


class Word:
    """Named fields side by side, the first highest."""

    def __init__(self, widths: Mapping[str, int]) -> None:
        self.widths = dict(widths)
        self.width = offset = sum(widths.values())
        self._places = {}
        for name, width in widths.items():
            offset -= width
            self._places[name] = (offset, (1 << width) - 1 << offset)

    def pack(self, values: Mapping[str, int]) -> tuple[int, int]:
        """The word, and a mask of the fields that were given. Other names are ignored."""
        word = mask = 0
        for name, value in values.items():
            if place := self._places.get(name):
                word |= value << place[0]
                mask |= place[1]
        return word, mask

    def pack_expected(self, expectations: Iterable[Expectation[int]]) -> tuple[int, int]:
        """The same for what a contract expects of whole ports."""
        return self.pack({one.port: one.value for one in expectations})

    def spell(self, values: Mapping[str, int | None]) -> str:
        return "".join(
            "X" * width if values[name] is None else f"{values[name]:0{width}b}"
            for name, width in self.widths.items()
        )

    def split(self, bits: str) -> dict[str, str]:
        return {
            name: bits[self.width - offset - self.widths[name] : self.width - offset]
            for name, (offset, _) in self._places.items()
        }

    def declare(self, kind: str) -> str:
        return "\n".join(f"  {kind} [{width - 1}:0] {name};" for name, width in self.widths.items())

    def concatenation(self) -> str:
        return "{" + ", ".join(self.widths) + "}"
