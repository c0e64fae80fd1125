"""The register map. The hardware, its contract, the SystemRDL and the C header all read this."""

from collections.abc import Iterator, Mapping

from ....model.gf2 import bits_for
from ....model.program.program import Program
from ...core.ports import PROBE_PORTS, QUESTION_PORTS, RESULT_PORTS, Port
from .layout import WORD_BITS, WORD_BYTES, FieldAccess, Register, RegisterField

_MEANINGS = {
    "start": "Write 1 to discard the last run and begin a new one.",
    "erase": "Write 1 to discard the last run and stay idle. START wins if both are written.",
    "from_cpu": "Observations come from register writes if 1, and from the probe ports if 0.",
    "busy": "A run has begun and is not done.",
    "done": "The results are valid, until the next START or ERASE.",
    "query_known": "The run is done, and QUERY can be answered.",
    "erased": "No decision is left in memory.",
    "irq_enable": "The port irq is high while this and IRQ_PENDING are 1.",
    "irq_pending": "Set when a run is done. Write 1 to clear it. Setting wins over clearing.",
    "obs_data": "A write gives the observation for the probe shown.",
    "probe_context": "The context to measure next.",
    "probe_port": "The number of the port to measure next.",
    "probe_channel": "Whose observation is next.",
    "query": "The context to predict.",
    "result_channel": "Whose results to show. A write past the last is refused.",
    "random_bits": "A fair bit for each guessed unknown.",
    "response": "Bit i is port i's value at QUERY. It is 0 if QUERY cannot be answered.",
    "diagnosis": "Bit i is diagnosis i.",
    "unsure": "Bit i is 1 if diagnosis i is unanswered.",
}


class RegisterMap:
    """The registers of one core, by name. `ports` are those of the plain core behind them.

    A register that would have no bits is left out. `obs_packed` holds `per_word` values of the port
    `obs_data`, `stride` bits apart. It exists only if software `knows_probes` ahead.
    """

    def __init__(self, program: Program, ports: Mapping[str, Port]) -> None:
        self._ports, self._end = ports, 0
        self.registers: dict[str, Register] = {}
        self.stride = 1 << bits_for(ports["obs_data"].width)
        probes = {probe for stage in program.stages for probe in stage.probes}
        self.knows_probes = not program.adapts or len(probes) == 1
        self.per_word = max(1, WORD_BITS // self.stride) if self.knows_probes else 1

        commands = _flag("start", 0, FieldAccess.COMMAND), _flag("erase", 1, FieldAccess.COMMAND)
        self._add("control", *commands, _flag("from_cpu", 2, FieldAccess.SETTING))
        flags = enumerate(("busy", "done", "query_known", "erased"))
        status = (_flag(name, bit) for bit, name in flags if name == "busy" or name in ports)
        self._add("status", *status)
        self._add("irq_enable", _flag("irq_enable", 0, FieldAccess.SETTING))
        self._add("irq_pending", _flag("irq_pending", 0, FieldAccess.EVENT))
        self._add_ports(("obs_data",), FieldAccess.OBSERVATION)
        if self.per_word > 1:
            meaning = (
                f"A write gives {self.per_word} values of OBS_DATA in turn, from bit 0 up"
                + f", {self.stride} bits apart" * (self.stride > 1)
                + "."
            )
            packed = RegisterField("obs_packed", 0, WORD_BITS, FieldAccess.OBSERVATION, meaning)
            self._add(packed.name, packed)
        self._add_ports(PROBE_PORTS, FieldAccess.READING)
        self._add_ports(QUESTION_PORTS, FieldAccess.SETTING)
        self._add_ports(RESULT_PORTS, FieldAccess.READING)
        self.address_bits = bits_for(self._end)
        self.fields = {field.name: field for register in self for field in register.fields}

    def _add(self, name: str, *fields: RegisterField) -> None:
        register = Register(name, 0, fields)
        address = self._end + -self._end % (WORD_BYTES << register.index_bits)
        self.registers[name] = register._replace(address=address)
        self._end = address + register.length * WORD_BYTES

    def _add_ports(self, names: tuple[str, ...], access: FieldAccess) -> None:
        for name in filter(self._ports.__contains__, names):
            width, meaning = self._ports[name].width, _MEANINGS[name]
            if access is FieldAccess.OBSERVATION and width > WORD_BITS:
                meaning += " Write its words in order: the last one gives it."
            self._add(name, RegisterField(name, 0, width, access, meaning))

    def __iter__(self) -> Iterator[Register]:
        return iter(self.registers.values())

    def __getitem__(self, name: str) -> Register:
        return self.registers[name]

    def __contains__(self, name: str) -> bool:
        """Whether it has a field of that name."""
        return name in self.fields

    def having(self, *accesses: FieldAccess) -> list[Register]:
        return [register for register in self if register.has(*accesses)]

    def mask(self, flag: str) -> int:
        return 1 << self.fields[flag].low

    def rows(self) -> list[tuple[str, ...]]:
        """For a table: each field's offset, name, bits, access and meaning."""
        rows: list[tuple[str, ...]] = []
        for register in self:
            for name, low, width, access, meaning in register.fields:
                title = name if name == register.name else f"{register.name}.{name}"
                bits = f"{low + width - 1}:{low}" if width > 1 else str(low)
                rows.append(
                    (f"0x{register.address:02x}", title.upper(), bits, access.value, meaning)
                )
        return rows


def _flag(name: str, bit: int, access: FieldAccess = FieldAccess.READING) -> RegisterField:
    return RegisterField(name, bit, 1, access, _MEANINGS[name])
