"""Ports that read a key's cells from a memory, in words, beside their helper data."""

from collections.abc import Mapping

from ...model.errors import ExperimentError, InputError
from ...model.gf2 import bits_for
from ...model.keys.words import ADDRESS_BITS, WORD_BITS
from ...model.program.ops import Ops, W
from ...model.program.program import Program
from ..core.component import Component, Core
from ..core.ports import PROBE_PORTS, Port
from ..options import CoreOptions
from .bus import Bus, Handshake
from .contract import Contract, Expectation, Tick, counted
from .masked_core import MaskedCore
from .plain import PlainBus, PlainContract
from .run import Run


class MaskedBus(PlainBus):
    observation = Handshake("word_cells", "word_valid", "busy")
    eager_inputs = ("word_valid",)
    driver = "masked_bench"

    def __init__(self, program: Program, options: CoreOptions) -> None:
        super().__init__(program, options)
        if program.adapts or program.shape.levels > 2:
            cause = program.adapts or f"an observation has {program.shape.levels} levels"
            raise ExperimentError(
                f'`bus="masked"`: {cause}, and a memory gives one bit a cell, in a fixed order; '
                "use another bus"
            )
        if WORD_BITS % options.lanes:
            raise InputError(
                f'`lanes`: with `bus="masked"`, give a number that divides {WORD_BITS}'
            )
        if options.continuous:
            raise InputError(
                '`continuous`: with `bus="masked"` a run reads one power-up, and a reset starts '
                "the next; leave it out"
            )

    def own_ports(self) -> list[Port]:
        hidden = (*PROBE_PORTS, *PlainBus.observation)
        bad_skips = Port("bad_skips", False, 1, "the helper data are for fewer lanes; no key comes")
        return [
            Port("word_read", False, 1, "both memories read word_address at this edge"),
            Port("word_address", False, ADDRESS_BITS, "counts the words from 0"),
            Port("word_valid", True, 1, "the three words below are those that were read last"),
            Port("word_cells", True, WORD_BITS, "the cells; bit 0 comes first"),
            Port("word_skips", True, WORD_BITS, "helper data: high for a cell that is skipped"),
            Port("word_offsets", True, WORD_BITS, "helper data: XORed with the cells"),
            Port("busy", False, 1, "high from reset until the last observation is taken"),
            *[bad_skips] * (self.lanes.count > 1),
            *(port for port in super().own_ports() if port.name not in hidden),
        ]

    def wrap(self, core: Core) -> Component:
        return MaskedCore(core, self.own_ports())

    def contract(self, ops: Ops[W], run: Run[W]) -> Contract[W]:
        return MaskedContract(self, ops, run)

    @property
    def idle_clocks(self) -> int:
        return 1

    @property
    def clocks_a_word(self) -> int:
        return WORD_BITS // self.lanes.count

    def timing(self) -> list[str]:
        lanes = self.lanes.count
        step = "one cell. Unless its bit of word_skips is high, that cell XOR its offset is"
        stops = []
        if lanes > 1:
            step = (
                f"{lanes} cells. Unless their bits of word_skips are high, they are XORed with "
                "their offsets, and are"
            )
            stops.append(
                f"Enrol for at least {lanes} lanes. A word that skips only some of {lanes} such "
                "cells stops the run: bad_skips is then high and done low, until reset."
            )
        return [
            "The first edge after reset reads word 0. A word that is read must show, with "
            "word_valid high, until the edge that reads the next. A synchronous memory that holds "
            "its output may tie word_valid high; a slower one holds it low until it has the word, "
            "and drops an open read at a reset. word_read follows word_valid within a clock.",
            f"Each edge with word_valid high takes {step} taken as the observation at the next "
            "edge. The core may read one word past the last that it needs, and ignores it. Leave "
            "open the bits of word_address that your memories lack.",
            *stops,
            *self._result_timing(),
        ]


class MaskedContract(PlainContract[W]):
    """A word has fields of one cell for each lane, which `cell_place` numbers. Each field waits for
    one clock in `cell_vote`, and the plain contract takes it from there if `cell_is_kept`.

    A word that skips only part of a field sets `is_stopped`, and no field is taken after that.
    """

    mirrored = ("has_word", "words_read", "cell_place", "cell_is_kept", "cell_vote", "is_stopped")
    private = ("cell_vote",)

    def __init__(self, bus: Bus, ops: Ops[W], run: Run[W]) -> None:
        super().__init__(bus, ops, run)
        self._lanes, self._fields = bus.lanes.count, WORD_BITS // bus.lanes.count
        self.widths |= {
            "has_word": 1,
            "words_read": ADDRESS_BITS,
            "cell_place": bits_for(self._fields),
            "cell_is_kept": 1,
            "cell_vote": self._lanes,
            "is_stopped": int(self._lanes > 1),
        }

    def _tick(
        self, state: dict[str, W], inputs: Mapping[str, W], outputs: Mapping[str, W], may_take: W
    ) -> Tick[W]:
        ops, busy = self.ops, self.ops.negate(self.run.finished(state))
        goes_on = ops.negate(state["is_stopped"])
        is_valid = ops.all(state["cell_is_kept"], goes_on)
        observed = {**inputs, "obs_valid": is_valid, "obs_data": state["cell_vote"]}
        tick = super()._tick(state, observed, outputs, may_take)
        moves = ops.all(state["has_word"], inputs["word_valid"], busy, goes_on)
        place, word_ends = counted(ops, state["cell_place"], self._fields, moves)
        reads = ops.any(ops.negate(state["has_word"]), word_ends)
        is_skipped = ops.bits(self._field(state, inputs["word_skips"]), 0, 1)
        stops = ops.all(moves, self._is_uneven(inputs["word_skips"]))
        own = {
            "has_word": self._one,
            "words_read": counted(ops, state["words_read"], 1 << ADDRESS_BITS, reads)[0],
            "cell_place": place,
            "cell_is_kept": ops.all(moves, ops.negate(is_skipped)),
            "cell_vote": self._field(state, ops.xor(inputs["word_cells"], inputs["word_offsets"])),
            "is_stopped": ops.any(state["is_stopped"], stops),
        }
        expectations = [
            Expectation("word_read", self._one, reads),
            Expectation("word_address", reads, state["words_read"]),
            Expectation("busy", self._one, busy),
            Expectation("bad_skips", self._one, ops.all(state["is_stopped"], busy)),
        ]
        return tick._replace(after=tick.after | own, expectations=tick.expectations + expectations)

    def _is_uneven(self, skips: W) -> W:
        """Whether two neighbours in one field differ."""
        ops = self.ops
        differences = ops.xor(skips, ops.bits(skips, 1, WORD_BITS - 1))
        places = (place for place in range(WORD_BITS) if (place + 1) % self._lanes)
        return ops.any(self._zero, *(ops.bits(differences, place, 1) for place in places))

    def _field(self, state: Mapping[str, W], word: W) -> W:
        ops, field = self.ops, self._zero
        for place in range(self._fields):
            own = ops.bits(word, place * self._lanes, self._lanes)
            field = ops.select(ops.equal(state["cell_place"], place), own, field)
        return field

    def other_observations(self, inputs: dict[str, W], others: Mapping[str, W]) -> dict[str, W]:
        return inputs | {"word_cells": others["word_cells"]}

    def eager(self, state: Mapping[str, W], inputs: dict[str, W]) -> dict[str, W]:
        return inputs | {"word_skips": self._zero}

    def on_course(self, state: Mapping[str, W]) -> list[W]:
        return [self.ops.negate(state["is_stopped"])]

    def progress(self, state: Mapping[str, W], of_run: list[W]) -> list[W]:
        return super().progress(state, [state["has_word"], state["cell_is_kept"], *of_run])
