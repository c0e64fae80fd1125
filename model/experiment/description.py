"""The experiment: the one description that everything else derives from."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from .. import fields
from ..errors import InputError, TallygateError
from ..files import StrPath
from ..output_files import write_files
from . import file
from .names import module_name
from .noise import Flips, Noise
from .prices import Prices
from .prior import Prior, decay_table, parse_decay
from .readings import Formula, Reading, parse_reading
from .schedule import MAX_BLOCKS, MAX_REPEATS, Block, parse_block
from .support import Support
from .system import MAX_PORTS, MAX_PROBES, parse_system, parse_unknowns

MAX_CHANNELS = 1 << 20
MAX_STATE_BITS = 1 << 16
TOLERANCE = Fraction(1, 100)
INTERFACES = ("joint", "prediction")

Number = Fraction | float | str


def _optional_count(value: object, field: str, limit: int) -> int | None:
    return None if value is None else fields.count(value, field, limit)


class Experiment:
    """Hidden bits, noisy probes and what must be decided. Checked when built; do not alter it.

    The arguments are the keys of the experiment file, with the same values. Whether the schedule
    determines the targets is not checked here, since designing one starts from the system alone.
    """

    def __init__(
        self,
        *,
        name: str,
        unknowns: Sequence[str],
        ports: Sequence[str],
        system: Mapping[str, Sequence[str]],
        noise: Number | Noise | Mapping[str, Any] | None = None,
        schedule: Sequence[Block | Mapping[str, Any]] = (),
        queries: Sequence[str] = (),
        diagnoses: Sequence[str] = (),
        channels: int = 1,
        secret: bool = False,
        cost: Mapping[str, Number] | None = None,
        unobserved: Mapping[str, str] | None = None,
        prior: Mapping[str, Number] | None = None,
        decay: Mapping[str, Mapping[str, Number]] | None = None,
        loss: Mapping[str, Number | bool] | None = None,
        tolerance: Number = TOLERANCE,
        state_bits: int | None = None,
        deadline: int | None = None,
        fitted: Mapping[str, Any] | None = None,
    ) -> None:
        self.name = module_name(name)
        self.unknowns = parse_unknowns(unknowns)
        self.ports = fields.names(ports, "ports", MAX_PORTS)
        self._positions = {unknown: index for index, unknown in enumerate(self.unknowns)}
        self._port_numbers = {port: number for number, port in enumerate(self.ports)}
        self.system = parse_system(system, self.ports, self._positions)
        self.noise = None if noise is None else Noise.parse(noise)
        self.state_bits = _optional_count(state_bits, "state_bits", MAX_STATE_BITS)
        self.deadline = _optional_count(deadline, "deadline", MAX_REPEATS)
        self.schedule = self._parse_schedule(schedule)
        listed = fields.sequence(queries, "queries", MAX_PROBES)
        self.queries = fields.distinct([self.context(one, "queries") for one in listed], "queries")
        self.diagnoses = tuple(
            self.parity(diagnosis, f"diagnoses[{index}]")
            for index, diagnosis in enumerate(fields.sequence(diagnoses, "diagnoses", MAX_PORTS))
        )
        self.prior = Prior.parse({} if prior is None else prior, self._positions)
        self.decay = self.parse_decay({} if decay is None else decay)
        self.loss = Prices.parse({} if loss is None else loss, has_diagnoses=bool(self.diagnoses))
        self.tolerance = fields.amount(tolerance, "tolerance")
        self.channels = fields.count(channels, "channels", MAX_CHANNELS)
        if self.channels > 1 and self.deadline:
            raise InputError(
                "channels: all channels are read in one order, but under a deadline each one's "
                "observations choose its next probe; drop channels or deadline"
            )
        if self.channels > 1 and self.length is None:
            raise InputError(
                "channels: all channels share one clock, so no block can end early; "
                "drop channels, or drop each lead and the price of an observation"
            )
        self.secret = fields.flag(secret, "secret")
        self.cost = self._parse_cost({} if cost is None else cost)
        self.unobserved = self._parse_unobserved({} if unobserved is None else unobserved)
        self.fitted = None if fitted is None else Support.parse(fitted)

    def _parse_schedule(self, value: object) -> tuple[Block, ...]:
        return tuple(
            parse_block(
                block,
                f"schedule[{index}]",
                self.system,
                self._port_numbers,
                self.noise,
                has_deadline=self.deadline is not None,
            )
            for index, block in enumerate(fields.sequence(value, "schedule", MAX_BLOCKS))
        )

    def parse_decay(self, value: object, field: str = "decay") -> dict[int, Flips]:
        """A table such as `[decay]`, by the position of each unknown."""
        return parse_decay(value, self._positions, field)

    def _parse_cost(self, value: object) -> dict[str, Fraction]:
        costs = dict.fromkeys(self.system, Fraction(1))
        for context, written in fields.table(value, "cost").items():
            known = self.context(context, "cost")
            costs[known] = fields.amount(written, f"cost.{known!r}")
        return costs

    def _parse_unobserved(self, value: object) -> dict[str, str]:
        policies = {
            fields.member(name, "unobserved", self._positions, "one of the unknowns"): (
                fields.member(policy, f"unobserved.{name}", ("zero", "guess"), "a policy")
            )
            for name, policy in fields.table(value, "unobserved").items()
        }
        return {name: policies[name] for name in self.unknowns if name in policies}

    @classmethod
    def load(cls, path: StrPath) -> "Experiment":
        """Read an experiment file."""
        entries = file.read_table(path)
        try:
            return cls(**file.arguments_from(entries))
        except TallygateError as error:
            raise type(error)(f"{path}: {error}") from None

    def save(self, path: StrPath) -> None:
        """Write an experiment file that loads as this experiment."""
        write_files({path: file.to_text(self.to_table())})

    def to_table(self) -> dict[str, Any]:
        """The arguments that build this experiment, less those at their defaults."""
        entries = {
            "name": self.name,
            "noise": self.noise and self.noise.to_value(),
            "channels": self.channels if self.channels > 1 else None,
            "secret": self.secret,
            "unknowns": list(self.unknowns),
            "ports": list(self.ports),
            "queries": list(self.queries),
            "diagnoses": [self.spell(diagnosis) for diagnosis in self.diagnoses],
            "schedule": [block.to_table(self.noise) for block in self.schedule],
            "system": {key: list(map(self.spell, row)) for key, row in self.system.items()},
            "cost": {context: str(cost) for context, cost in self.cost.items() if cost != 1},
            "unobserved": dict(self.unobserved),
            "prior": {self.unknowns[at]: str(one) for at, one in self.prior.chances.items()},
            "decay": {self.unknowns[at]: decay_table(one) for at, one in self.decay.items()},
            "loss": self.loss.to_value(),
            "tolerance": None if self.tolerance == TOLERANCE else str(self.tolerance),
            "state_bits": self.state_bits,
            "deadline": self.deadline,
            "fitted": self.fitted and self.fitted.to_value(),
        }
        return {key: value for key, value in entries.items() if value}

    def replace(self, **changes: Any) -> "Experiment":
        """A copy with other values for some keys of the experiment file."""
        return Experiment(**self.to_table() | changes)

    def with_interface(self, interface: str) -> "Experiment":
        """The experiment itself for "joint", and a copy without the diagnoses for "prediction"."""
        if fields.member(interface, "interface", INTERFACES, "an interface") == "joint":
            return self
        if not self.queries:
            raise InputError("the prediction interface needs queries; list some, or use joint")
        return self.replace(diagnoses=(), loss=self.loss.without_diagnoses().to_value())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Experiment) and self.to_table() == other.to_table()

    def __repr__(self) -> str:
        arguments = ", ".join(f"{key}={value!r}" for key, value in self.to_table().items())
        return f"Experiment({arguments})"

    @property
    def context_bits(self) -> int:
        return len(next(iter(self.system)))

    @property
    def length(self) -> int | None:
        """Observations in a transcript of one channel; None if the observations decide that."""
        if self.deadline or self.loss.observation is not None:
            return None
        if any(block.lead for block in self.schedule):
            return None
        return sum(block.repeats or 0 for block in self.schedule)

    @property
    def levels(self) -> int:
        """The most values that an observation of any block has."""
        return max((block.noise.levels for block in self.schedule), default=2)

    @cached_property
    def has_formulas(self) -> bool:
        """Whether any port or diagnosis is more than an XOR."""
        rows = (self.diagnoses, *self.system.values())
        return any(isinstance(reading, Formula) for row in rows for reading in row)

    @property
    def has_own_odds(self) -> bool:
        """Whether it goes beyond fair, lasting unknowns, XORs, one-bit noise and equal prices."""
        is_soft = any(block.noise.is_soft for block in self.schedule)
        is_priced = self.loss != Prices()
        return bool(self.prior.biased or self.decay) or is_priced or is_soft or self.has_formulas

    def context(self, value: object, field: str) -> str:
        """The value, if it is a context of the system."""
        return fields.member(value, field, self.system, "a context of [system]")

    def port_number(self, port: str) -> int:
        return self._port_numbers[port]

    def reading(self, context: str, port: str) -> Reading:
        """What a probe reads before noise."""
        return self.system[context][self.port_number(port)]

    def parity(self, value: object, field: str) -> Reading:
        """Read an expression such as "a ^ b ^ 1" or "a | !b"."""
        return parse_reading(value, field, self._positions)

    def spell(self, reading: Reading) -> str:
        return reading.spell(self.unknowns)

    def targets(self) -> list[tuple[str, Reading]]:
        """Each diagnosis and each port at each query, with a label for messages."""
        targets = [(f"diagnosis {index}", one) for index, one in enumerate(self.diagnoses)]
        for query in self.queries:
            labels = (f"port {port} at query {query}" for port in self.ports)
            targets += zip(labels, self.system[query], strict=True)
        return targets
