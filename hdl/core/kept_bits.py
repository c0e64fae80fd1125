"""The kept bits of the data register: how a block's end moves them, and how they are read back."""

from amaranth import Cat, Const, Module, Mux, Value

from ...model.gf2 import set_bits
from ...model.program.program import Program, Stage
from ...model.program.rounds import Rounds
from .clock import Clock
from .gates import HIGH, all_of, any_of, choose, invert, many_bits, parity, wire
from .keeping import Keeping
from .units import DecodedCount
from .vote_unit import cap


class KeptBits:
    """`bits` are the register's, the newest lowest. The count uses those from `first_shared` up
    until they are filled. Those that no block has filled yet are 0, if the register `starts_clear`.
    """

    def __init__(
        self,
        m: Module,
        clock: Clock,
        keeping: Keeping,
        bits: Value,
        *,
        first_shared: int,
        starts_clear: bool,
    ) -> None:
        self._m, self._clock, self._keeping, self._bits = m, clock, keeping, bits
        self._stages = keeping.program.stages
        self._first_shared, self._starts_clear = first_shared, starts_clear

    def _growth(self, stage: Stage) -> int:
        """How far the stage's end shifts the bits. Rounds keep theirs in place from the start."""
        is_in_place = self._keeping.sums or isinstance(stage.rule, Rounds)
        return 0 if is_in_place else stage.kept_after - stage.kept_before

    def is_filled(self, place: int) -> Value:
        """Whether an earlier block has made this a kept bit."""
        flags = [place < stage.kept_before for stage in self._stages]
        return self._clock.flag(f"data{place}_is_kept", flags)

    def following(self, closing: Value, folds: dict[int, Value]) -> list[Value]:
        """The bits after an observation. `closing` is high if that ends its block."""
        m, bits = self._m, self._bits
        shared = range(self._first_shared, len(bits))
        own = (all_of(bits[place], self.is_filled(place)) for place in shared)
        held = shifted = wire(m, "", Cat(bits[: self._first_shared], *own)) if shared else bits
        # Zeros stay zeros, so it does not matter how far the first decisions shift them.
        growths = [
            self._growth(stage) if stage.kept_before or not self._starts_clear else None
            for stage in self._stages
        ]
        for amount in sorted(set(filter(None, growths))):
            grows = [None if growth is None else growth == amount for growth in growths]
            shifts = all_of(closing, self._clock.flag(f"grows_by_{amount}", grows))
            # As gates, since synthesis would give a multiplexer an enable of its own.
            where = wire(m, f"shifts_by_{amount}", shifts).replicate(len(bits))
            entering = held[self._keeping.tap - 1] if self._keeping.tap else Const(0, amount)
            shifted = Cat(entering, held[:-amount]) & where | shifted & ~where
        following = many_bits(m, wire(m, "shifted", shifted) if shifted is not held else held)
        for place, flips in folds.items():
            following[place] = parity(following[place], flips)
        return following

    def decode(self, reference: Program, count: Value) -> tuple[DecodedCount, Value]:
        """The reference's count, from that which the units read, and its kept bits."""
        m, clock, bits, width = self._m, self._clock, self._bits, len(self._bits)
        rank = clock.number("rank", [stage.kept_before for stage in reference.stages])
        rank = wire(m, "rank_now", choose(clock.done, Const(width), rank))
        if self._keeping.sums:
            return self._decode_in_place(reference, count, rank)
        # Ones below the rank. Amaranth and Yosys would take quadratic time over a wide shift.
        filled: Value = Const(0, 1)
        for bit in rank:
            filled = wire(m, "filled", Mux(bit, Cat(Const(-1, len(filled)), filled), filled))
        kept, valid = wire(m, "filled_bits", bits & filled[:width]), HIGH
        if self._starts_clear and any(map(self._growth, self._stages)):
            valid = (bits ^ kept)[: self._first_shared] == 0
        tap = self._keeping.tap
        return DecodedCount(valid, count), kept ^ kept >> tap if tap else kept

    def _decode_in_place(
        self, reference: Program, count: Value, rank: Value
    ) -> tuple[DecodedCount, Value]:
        """A majority that adds a kept bit has flipped that already, if it has reached its cap."""
        m, clock, width, bits = self._m, self._clock, len(self._bits), list(self._bits)
        for place in range(self._first_shared, width):
            bits[place] = all_of(bits[place], any_of(self.is_filled(place), clock.done))
        sums = (parity(*(bits[-1 - bit] for bit in set_bits(one))) for one in self._keeping.sums)
        oldest_first = wire(m, "oldest_first", Cat(sums))
        caps = [
            cap(stage) if stage.rule != own.rule else None
            for stage, own in zip(reference.stages, self._stages, strict=True)
        ]
        may_be_full = clock.flag("may_be_full", [one is not None for one in caps])
        unfilled, limit = wire(m, "unfilled", oldest_first >> rank), clock.number("own_cap", caps)
        is_full = wire(m, "is_full", unfilled.any())
        carried_once = all_of(may_be_full, unfilled == 1, count + limit <= clock.decode().seen)
        kept = oldest_first[::-1] >> (width - rank).as_unsigned()
        valid = any_of(invert(is_full), carried_once)
        return DecodedCount(valid, choose(is_full, limit, count)), kept
