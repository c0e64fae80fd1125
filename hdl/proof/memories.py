"""A memory cell of Yosys: reads that need no clock, and writes at an edge."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .arrays import Contents, Write, table
from .circuit import Bit, Circuit, Word

# A net's number in Yosys's JSON, or one of the constants "0", "1", "x" and "z".
Net = int | str
Lookup = Callable[[list[Net]], Word]


class _ReadPort(NamedTuple):
    address: list[Net]
    data: list[Net]


class _WritePort(NamedTuple):
    """`rivals` are the earlier ports in other `always` blocks: if both write, either may win."""

    rivals: list[int]
    clock: Net
    rising: bool
    enable: list[Net]
    address: list[Net]
    data: list[Net]


class Memory:
    """Initial contents count only where nothing can write: that is a ROM."""

    def __init__(self, cell: Any) -> None:
        parameters, pins = cell["parameters"], cell["connections"]
        self.width, address_bits = parameters["WIDTH"], parameters["ABITS"]
        self.addresses = range(parameters["OFFSET"], parameters["OFFSET"] + parameters["SIZE"])
        self._initial = parameters["INIT"]
        self._may_collide = "no_rw_check" in cell["attributes"]

        def part(pin: str, port: int, width: int) -> list[Net]:
            return list(pins[pin][port * width :][:width])

        self.reads = [
            _ReadPort(part("RD_ADDR", port, address_bits), part("RD_DATA", port, self.width))
            for port in range(parameters["RD_PORTS"])
        ]
        ports = parameters["WR_PORTS"]
        rising = _digits(parameters["WR_CLK_POLARITY"], ports)
        wins = _digits(parameters["WR_PRIORITY_MASK"], ports * ports)
        clocked = [port for port in range(ports) if pins["WR_CLK"][port] not in ("0", "1")]
        self.writes = [
            _WritePort(
                [
                    at
                    for at, one in enumerate(clocked)
                    if one < port and wins[port * ports + one] != "1"
                ],
                pins["WR_CLK"][port],
                rising[port] == "1",
                part("WR_EN", port, self.width),
                part("WR_ADDR", port, address_bits),
                part("WR_DATA", port, self.width),
            )
            for port in clocked
        ]

    def holds(self, circuit: Circuit, address: Word) -> Bit:
        first, end = self.addresses.start, self.addresses.stop
        return circuit.both(-circuit.less(address, first), circuit.less(address, end))

    def read_inputs(self, port: int) -> list[Net]:
        writes = self.writes if self._may_collide else []
        return self.reads[port].address + [
            net for write in writes for net in write.enable + write.address
        ]

    def read(self, circuit: Circuit, port: int, contents: Contents | None, value: Lookup) -> Word:
        """Anything past the end, and during a write to that word if `no_rw_check` allows it."""
        address = value(self.reads[port].address)
        if contents is None:
            word, defined = self._read_constant(circuit, address)
        else:
            sound = self.holds(circuit, address)
            for write in self.writes if self._may_collide else []:
                same = circuit.equal(address, value(write.address))
                sound = circuit.both(sound, -circuit.both(same, circuit.any(*value(write.enable))))
            word, defined = contents.read(circuit, address), [sound] * self.width
        anything = value(["x"] * self.width)
        return list(map(circuit.choose, defined, word, anything))

    def _read_constant(self, circuit: Circuit, address: Word) -> tuple[Word, Word]:
        digits = _digits(self._initial, len(self.addresses) * self.width).encode()
        cells = np.frombuffer(digits, np.uint8).reshape(-1, self.width)
        ones, keys = cells == ord("1"), np.array(self.addresses)
        columns = table(circuit, address, keys, np.hstack([ones, ones | (cells == ord("0"))]))
        return columns[: self.width], columns[self.width :]

    def written(self, circuit: Circuit, contents: Contents, value: Lookup) -> Contents:
        for port in self.writes:
            address, data = value(port.address), value(port.data)
            for rival in port.rivals:
                enable, place = value(self.writes[rival].enable), value(self.writes[rival].address)
                data = Write(enable, place, value(["x"] * self.width)).over(circuit, address, data)
            contents = contents.after(circuit, Write(value(port.enable), address, data))
        return contents


def _digits(parameter: int | str, width: int) -> str:
    """A parameter's bits, lowest first. JSON has a number for a short one without X."""
    text = parameter if isinstance(parameter, str) else f"{parameter % (1 << width):0{width}b}"
    return text[::-1].ljust(width, "x")[:width]
