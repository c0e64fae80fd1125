"""The hardware of a block that reads until one value is far enough ahead."""

from collections.abc import Sequence

from amaranth import Cat, Module, Value

from ...model.program.program import Stage
from ...model.program.rules import Lead
from .clock import Clock
from .gates import all_of, any_of, blend, choose, equals, invert, parity, wire
from .units import DecodedCount, Effect, Held, Unit


def _lead(stage: Stage) -> Lead:
    assert isinstance(stage.rule, Lead)
    return stage.rule


class LeadUnit(Unit):
    """An up/down counter in two's complement.

    It never passes its ends, so the sign and the ones of the distance are enough to tell each end.
    """

    name = "lead"

    def __init__(
        self, m: Module, clock: Clock, stages: Sequence[Stage | None], room: int | None
    ) -> None:
        """`room` is the number of bits that kept bits and count share; None for no limit."""
        super().__init__(m, clock, stages)
        self._room, self._width = room, super().width

    def _bits(self, stage: Stage) -> int:
        """All of the counter, unless kept bits have taken its highest ones."""
        return (
            self._width if self._room is None else min(self._width, self._room - stage.kept_before)
        )

    def wording(self, count_bits: int) -> str:
        return "With a lead it is the ones less the zeros, in two's complement."

    def _has_ones(self, name: str, bits: list[Value], less: int) -> Value:
        """Whether the bits have all the ones of the block's reach, less that much."""
        masks = self._values(lambda stage: max(0, _lead(stage).reach - less))
        mask = self._clock.by_block(name, masks, self._width)
        return all_of(*(any_of(bit, invert(one)) for bit, one in zip(bits, mask, strict=True)))

    def step(self, held: Held, observation: Value) -> Effect:
        m, up, count = self._m, observation, held.count[: self._width]
        negative = self._negative(count)
        at_top = all_of(invert(negative), self._has_ones("lead_top", count, 0))
        at_bottom = all_of(negative, self._has_ones("lead_bottom", list(map(invert, count)), 1))
        at_once = self._flag("lead_of_one", lambda stage: not _lead(stage).reach)
        won = any_of(at_once, blend(up, at_top, at_bottom))
        capped = self._flag("capped", lambda stage: _lead(stage).cap is not None)
        early = wire(m, "lead_ends", any_of(won, all_of(capped, self._clock.last)))
        # At the cap the leader before this observation wins; if there was none, this one does.
        is_level = equals(self._own_bits(count, self._bits), 0)
        decision = choose(all_of(capped, invert(is_level)), invert(negative), up)
        event = wire(m, "lead_decides_one", all_of(early, decision))
        stepped = [
            parity(bit, blend(up, all_of(*count[:place]), equals(count[:place], 0)))
            for place, bit in enumerate(count)
        ]
        return Effect(stepped, self._fold(event, lambda stage: stage.columns[0]), early)

    def _negative(self, count: list[Value]) -> Value:
        signs = self._values(lambda stage: 1 << self._bits(stage) >> 1)
        sign = self._clock.by_block("lead_sign", signs, self._width)
        bits = (all_of(bit, is_sign) for bit, is_sign in zip(count, sign, strict=True))
        return wire(self._m, "zeros_lead", any_of(*bits))

    def decode(self, held: Held) -> DecodedCount:
        own = wire(self._m, "lead_count", Cat(self._own_bits(held.count, self._bits)))
        negative = self._negative(list(own))
        unused = self._number("unused", lambda one: (1 << self._bits(one)) - _lead(one).states)
        reach = self._number("reach", lambda stage: _lead(stage).reach)
        return DecodedCount(
            choose(negative, own > reach + unused, own <= reach),
            choose(negative, (own - unused).as_unsigned(), own),
        )
