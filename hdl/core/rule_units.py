"""The hardware of the rarer rules. Each shifts in what it decides with its last observation."""

from amaranth import Mux, Value

from ...model.program.program import Stage
from ...model.program.rules import Lead
from .gates import (
    HIGH,
    LOW,
    all_of,
    any_of,
    choose,
    choose_bits,
    equals,
    invert,
    matches,
    parity,
    wire,
)
from .units import DecodedCount, Effect, Held, Strobes, Unit
from .vote_unit import cap


class SkewedFoldUnit(Unit):
    """A skewed vote that adds no kept bit. It could carry twice, so it saturates and folds last."""

    name = "skewed"

    def wording(self, count_bits: int) -> str:
        return "In a skewed vote that adds no decision it is the hits, in binary, up to a cap."

    def step(self, held: Held, strobes: Strobes) -> Effect:
        m, limit = self._m, self._number("cap", cap)
        before = wire(m, "count_before", Mux(strobes.opening, 0, self._own_count(held.count)))
        rises = self._hit("skewed_hit", strobes.take, strobes.observation) & (before != limit)
        after = wire(m, "count_after", (before + rises)[: self.width])
        decision = parity(after == limit, self._counts_zeros())
        event = wire(m, "skewed_decides_one", all_of(strobes.take, self._clock.last, decision))
        moves = wire(m, "skewed_count_moves", any_of(strobes.take, strobes.opening))
        return Effect(
            choose_bits(moves, list(after), held.count[: self.width]),
            self._fold(event, lambda stage: stage.columns[0]),
        )

    def decode(self, held: Held) -> DecodedCount:
        return DecodedCount(HIGH, choose(self._clock.unopened, LOW, self._own_count(held.count)))


def _lead(stage: Stage) -> Lead:
    assert isinstance(stage.rule, Lead)
    return stage.rule


class LeadUnit(Unit):
    """An up/down counter in two's complement, which is 0 when its block starts."""

    name = "lead"
    starts_from_zero = True

    def wording(self, count_bits: int) -> str:
        return "With a lead it is the ones less the zeros, in two's complement."

    def step(self, held: Held, strobes: Strobes) -> Effect:
        m, clock, up = self._m, self._clock, strobes.observation
        own = self._own_bits(held.count, lambda stage: stage.count_bits)
        top, bottom = (
            clock.by_block(name, self._values(edge), self.width)
            for name, edge in (
                ("lead_top", lambda stage: _lead(stage).reach),
                ("lead_bottom", lambda stage: -_lead(stage).reach % (1 << stage.count_bits)),
            )
        )
        capped = self._flag("capped", lambda stage: _lead(stage).cap is not None)
        won = choose(up, matches(own, top), matches(own, bottom))
        early = wire(m, "lead_ends", any_of(won, all_of(capped, clock.last)))
        # At the cap the leader before this observation wins; if there was none, this one does.
        decision = choose(all_of(capped, invert(equals(own, 0))), invert(self._negative(own)), up)
        event = wire(m, "lead_decides_one", all_of(strobes.take, early, decision))
        stepped = [
            parity(bit, choose(up, all_of(*own[:place]), equals(own[:place], 0)))
            for place, bit in enumerate(own)
        ]
        return Effect(
            choose_bits(strobes.take, stepped, held.count[: self.width]),
            self._fold(event, lambda stage: stage.columns[0]),
            early,
            stays=all_of(invert(capped), invert(early)),
        )

    def _negative(self, own: list[Value]) -> Value:
        signs = self._values(lambda stage: 1 << stage.count_bits >> 1)
        sign = self._clock.by_block("lead_sign", signs, self.width)
        return any_of(*(all_of(bit, is_sign) for bit, is_sign in zip(own, sign, strict=True)))

    def decode(self, held: Held) -> DecodedCount:
        own = self._own_count(held.count)
        negative = wire(self._m, "negative", self._negative(list(own)))
        unused = self._number("unused", lambda one: (1 << one.count_bits) - _lead(one).states)
        reach = self._number("reach", lambda stage: _lead(stage).reach)
        return DecodedCount(
            choose(negative, own > reach + unused, own <= reach),
            choose(negative, (own - unused).as_unsigned(), own),
        )
