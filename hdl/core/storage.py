# amaranth: UnusedElaboratable=no
# The encoding is built here only to learn its width.
"""Which memories hold the channels' data, and which bits of it each one holds."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from amaranth import Cat, Const, Module, Value

from ...model.errors import ExperimentError, LimitError
from ...model.gf2 import set_bits
from ...model.program.program import Program, Stage
from .clock import Clock
from .datapath import Datapath
from .encoding import check_buildable, encode
from .lane_logic import LaneDatapaths, fields_of
from .lanes import Lanes
from .ports import Port
from .ram import Ram

MAX_WORD_BITS = 1 << 13
# A bank is as wide as the lanes, and this many fill an iCE40's block RAM.
_LANES_A_BLOCK = 16


class Bank(NamedTuple):
    """A memory for the kept bits that lie at `places` of the data when stage `stage` ends."""

    ram: Ram
    stage: int
    places: range


def _reach(stage: Stage) -> int:
    """How many of the newest kept bits a stage adds or may flip."""
    flipped = (bit for column in stage.columns for bit in set_bits(column))
    return stage.kept_after - min([stage.kept_before, *flipped])


class Storage:
    """The memory `states` holds the data that each sweep reads and writes back.

    Shifting the kept bits along takes a gate for each bit of each lane. So a core with many lanes
    keeps only the `live` newest ones there. An older one, which no later stage can flip, is written
    straight to its place in a *bank*, and is read only for the results.

    A continuous core has a further memory, `outcomes`, for the kept bits of the finished run.
    """

    def __init__(
        self, program: Program, optimize: str, lanes: Lanes, *, continuous: bool, ports: bool
    ) -> None:
        self.program, self.lanes, self._optimize = program, lanes, optimize
        self.continuous, self.is_outside = continuous, ports
        self.live = program.kept_bits
        # Banked bits share nothing with the count, so with them a channel could pass `state_bits`.
        may_bank = not (continuous or ports or program.experiment.state_bits)
        if may_bank and lanes.words > 1 and lanes.count % _LANES_A_BLOCK == 0:
            self.live = max(map(_reach, program.stages))
        # The kept bits that need a register beside the memory for the clock after their write.
        self.latest = self.live if continuous or ports else _reach(program.stages[-1])
        if lanes.count > 1 and (bits := lanes.count * program.data_bits) > MAX_WORD_BITS:
            raise LimitError(
                f"`lanes`: a word of them holds {bits:,} bits of data, and the limit is "
                f"{MAX_WORD_BITS:,}; use fewer"
            )
        if ports and not self.rams:
            raise ExperimentError(
                "`memory_ports`: this core has no memory; that takes more channels than lanes, "
                "and a result that depends on the observations"
            )
        if continuous and lanes.words > 1 and program.experiment.secret:
            raise ExperimentError(
                "`continuous`: a secret shows only while done is high, and that one clock is too "
                f"short to read {lanes.words:,} words; drop it, or take all the channels at once "
                f"with `lanes={lanes.channels}`"
            )

    def encode(self, m: Module) -> tuple[Clock, Datapath | LaneDatapaths]:
        return self._encode(m, self.lanes.count)

    def _encode(self, m: Module, lanes: int) -> tuple[Clock, Datapath | LaneDatapaths]:
        clock, datapath = encode(m, self.program, self._optimize)
        if lanes == 1:
            return clock, datapath
        return clock, LaneDatapaths(m, self.program, clock, lanes, overlap=not self._banked)

    @property
    def _banked(self) -> int:
        return self.program.kept_bits - self.live

    @cached_property
    def _lane_bits(self) -> int:
        check_buildable(self.program, self._optimize)
        # Lanes are encoded otherwise than one channel is, but two show the width of any number.
        few = min(self.lanes.count, 2)
        return len(self._encode(Module(), few)[1].register) // few

    def _ram(self, name: str, register: str, lane_bits: int, prefix: str = "") -> Ram:
        width = self.lanes.count * lane_bits
        return Ram(name, register, width, self.lanes.words, prefix * self.is_outside)

    @property
    def states(self) -> Ram:
        return self._ram("states", "word", self._lane_bits - self._banked, "mem")

    @property
    def outcomes(self) -> Ram:
        return self._ram("outcomes", "outcome_word", self.program.kept_bits, "result_mem")

    @cached_property
    def banks(self) -> list[Bank]:
        """The one with the newest bits comes first."""
        banks = []
        for number, (stage, following) in enumerate(pairwise(self.program.stages)):
            growth = following.kept_after - stage.kept_after
            if places := range(self.live - growth, min(self.live, stage.kept_after)):
                ram = self._ram(f"bank{number}", f"bank{number}_word", len(places))
                banks.append(Bank(ram, number, places))
        return banks[::-1]

    @property
    def rams(self) -> list[Ram]:
        if self.lanes.words == 1 or not self.program.kept_bits:
            return []
        return [self.states, *(bank.ram for bank in self.banks), *[self.outcomes] * self.continuous]

    @property
    def ports(self) -> list[Port]:
        return [port for ram in self.rams for port in ram.ports()] if self.is_outside else []

    def stored(self, data: Value) -> Value:
        """The word of `states` for the data of all lanes."""
        if not self.banks:
            return data
        fields = fields_of(data, self.lanes.count)
        return Cat(Cat(one[: self.live], one[self.program.kept_bits :]) for one in fields)

    def restored(self, word: Value) -> Value:
        """The data of all lanes from a word of `states`, with 0 for the bits in banks."""
        if not self.banks:
            return word
        fields, gap = fields_of(word, self.lanes.count), Const(0, self._banked)
        return Cat(Cat(one[: self.live], gap, one[self.live :]) for one in fields)

    @property
    def _final_shift(self) -> int:
        final = self.program.stages[-1]
        return (final.kept_after - final.kept_before) * (self.latest < self.live)

    def finished(self, before: Value, after: Value) -> Value:
        """What the final sweep stores, given the data before and after its observation.

        The new kept bits go above the old ones, which do not shift. So all but the `latest` ones
        lie where they did, and a read register that still has the old word shows them rightly.
        """
        shift, latest, live = self._final_shift, self.latest, self.live
        pairs = zip(*(fields_of(one, self.lanes.count) for one in (before, after)), strict=True)
        return Cat(
            Cat(new[shift:latest], old[latest - shift : live - shift], new[:shift], new[live:])
            for old, new in pairs
        )

    def in_order(self, finished: Value) -> Value:
        """Such a word, or the data from it, with its kept bits as a finished run has them."""
        top, live = self.live - self._final_shift, self.live
        fields = fields_of(finished, self.lanes.count)
        return Cat(Cat(one[top:live], one[:top], one[live:]) for one in fields)

    def selected(self, word: Value, places: range) -> Value:
        """The bits at these places of each lane's field."""
        return Cat(one[places.start : places.stop] for one in fields_of(word, self.lanes.count))

    def kept(self, live: Value, banked: list[Value]) -> Value:
        """Each lane's kept bits, from the live ones and a word of each bank."""
        parts = [fields_of(word, self.lanes.count) for word in (live, *banked)]
        return Cat(Cat(own) for own in zip(*parts, strict=True))
