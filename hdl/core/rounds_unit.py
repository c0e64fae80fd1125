"""The hardware of a rule that reads in rounds."""

from amaranth import Cat, Mux, Value

from ...model.program.rounds import MarginWalk, Rounds, Whereabouts
from ...model.program.rule import Step
from .gates import HIGH, all_of, any_of, equals, invert, parity, wire
from .hardware_ops import HardwareOps, padded
from .lookup import decide
from .units import DecodedCount, Effect, Held, Unit


def _races(walks: tuple[MarginWalk, MarginWalk]) -> bool:
    """Whether the margin is a plain lead, which each visit widens by one."""
    lead = walks[0].start
    return walks == (MarginWalk((1, -1), lead, lead + 1, 0), MarginWalk((-1, 1), lead, lead + 1, 0))


class RoundsUnit(Unit):
    """The decisions are the kept bits from the start, so the count is only the place.

    The multiplexer that reads a decision is the slowest part. It works a visit ahead, so that an
    observation meets only the copy in the place.
    """

    name = "rounds"
    decides_its_block = False

    @property
    def _rule(self) -> Rounds:
        (stage,) = self.stages
        assert stage and isinstance(stage.rule, Rounds)
        return stage.rule

    @property
    def width(self) -> int:
        return self._rule.place_bits

    def wording(self, count_bits: int) -> str:
        widths = self._rule.widths
        return (
            f"From its lowest bit it has {widths.margin} for the margin of the visited block's "
            f"decision, 1 for a copy of that decision, {widths.pointer} that point to the block, "
            f"and {widths.round} for the round. A visit ends once the margin is wide enough for "
            "the round, and the decision flips where the margin would fall below 0."
        )

    def choice(self, held: Held) -> Value:
        return self._rule.pointer(HardwareOps(self._m), Cat(held.count))

    def step(self, held: Held, observation: Value) -> Effect:
        m, rule, ops, place = self._m, self._rule, HardwareOps(self._m), Cat(held.count)
        now = Whereabouts(*map(ops.named, Whereabouts._fields, rule.unpacked(ops, place)))
        if all(_races(one.walks) for one in rule.rounds):
            visit = self._race(ops, now, observation)
        else:
            visit = rule.visit(ops, now.round, now.margin, now.held, observation)
        pointer = list(now.pointer)[: rule.widths.pointer]
        upcoming = self._upcoming(held.kept[::-1], pointer + list(now.round)[: rule.widths.round])
        following, flips, ends = rule.moved(ops, place, visit, self._clock.last, upcoming)
        flipping = wire(m, "flipping", flips[0])
        folds = {
            rule.blocks - 1 - at: all_of(flipping, equals(pointer, at)) for at in range(rule.blocks)
        }
        count = list(padded(following, self.width))[: self.width]
        if rule.ends_early:
            return Effect(count, folds, early=ends[0])
        return Effect(count, folds)

    def _race(self, ops: HardwareOps, now: Whereabouts[Value], observation: Value) -> Step[Value]:
        """`Rounds.visit` for a plain lead, which needs no comparison but equality."""
        is_level = wire(self._m, "is_level", now.margin == 0)
        differs = wire(self._m, "differs", parity(observation, now.held))
        widens = wire(self._m, "widens", any_of(is_level, invert(differs)))
        start = ops.named("lead", ops.lookup(self._rule.starts[:, 0, 0], now.round))
        return Step(
            now.margin + Mux(widens, 1, (1 << len(now.margin)) - 1),
            all_of(is_level, differs),
            wire(self._m, "visit_ends", all_of(widens, now.margin == start)),
        )

    def _upcoming(self, decisions: Value, address: list[Value]) -> Value:
        """The decision of the next visit's block, by the pointer and the round."""
        rule = self._rule
        blocks = {
            number << rule.widths.pointer | block: next_first if block == last else block + 1
            for number, (first, last, next_first) in enumerate(rule.ranges.T.tolist())
            for block in range(first, last + 1)
        }
        return wire(self._m, "upcoming", decide(address, blocks, decisions.__getitem__))

    def decode(self, held: Held) -> DecodedCount:
        return DecodedCount(HIGH, Cat(held.kept[::-1], held.count))
