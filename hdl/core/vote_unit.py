"""The hardware of a block that votes: the common case, and the tuned one."""

from collections.abc import Sequence

from amaranth import Const, Module, Value

from ...model.gf2 import set_bits
from ...model.program.program import Stage
from ...model.program.rule import Rule
from ...model.program.rules import CappedCount, CarryCount, Vote
from .clock import Clock
from .counters import BinaryCounter, Counter
from .gates import HIGH, LOW, all_of, any_of, blend, choose, invert, parity, wire
from .rings import cheapest_counter
from .units import DecodedCount, Effect, Held, Unit

_HEAD = "The hit that reaches a vote's threshold sets the bit after those."
_STOPS = "It stops at a vote's threshold."
_CARRIES = "A majority that shifts in no decision flips kept bits as it reaches its threshold."


def _vote(rule: Rule) -> Vote:
    assert isinstance(rule, Vote)
    return rule


def cap(stage: Stage) -> int:
    """The number of hits that decides a vote."""
    rule = stage.rule
    return rule.cap if isinstance(rule, CappedCount) else _vote(rule).threshold


def _carries(stage: Stage) -> bool:
    return isinstance(stage.rule, CarryCount)


def _remembers(stage: Stage) -> bool:
    """Whether a vote can reach its cap before the observation at which it decides."""
    return not _carries(stage) and stage.rule.span > 1


class VoteUnit(Unit):
    """Counts the hits below the cap.

    A carrying vote folds with the hit that reaches the cap, and counts from 0 again. Any other must
    remember that hit until its last observation. Where the register has room, a bit called the
    *head* does so, and the counter may run on. Otherwise the counter stops at the cap.
    """

    name = "vote"

    def __init__(
        self, m: Module, clock: Clock, stages: Sequence[Stage | None], room: int | None
    ) -> None:
        """`room` is the number of bits that kept bits and count share; None for no limit."""
        super().__init__(m, clock, stages)
        self._own = own = [stage for stage in stages if stage]
        ends = {cap(stage) - 1 for stage in own}
        caps = {cap(stage) for stage in own if _remembers(stage)}
        self._restarts = {cap(stage) for stage in own if _carries(stage)}

        def counter(positions: set[int], has_head: bool) -> tuple[Counter, bool]:
            """The counter, and whether all its bits are free in every block."""
            taken = max(stage.kept_before + (has_head and not _carries(stage)) for stage in own)
            free = None if room is None else room - taken
            found = cheapest_counter(
                positions, spare_inputs=2, max_width=free, restarts=self._restarts
            )
            return found, free is None or found.width <= free

        self._counter, fits = counter(ends, has_head=bool(caps))
        self.has_head, self._stops = bool(caps) and fits, bool(caps) and not fits
        if self._stops:
            self._counter, _ = counter(ends | caps, has_head=False)
        self._carries = self._flag("carries", _carries)

    @property
    def width(self) -> int:
        return self._counter.width + self.has_head

    def _counts_zeros(self) -> Value:
        return self._flag(
            f"{self.name}_counts_zeros",
            lambda one: isinstance(one.rule, CappedCount) and not one.rule.counted,
        )

    def _hit(self, observation: Value) -> Value:
        """Whether the observation counts. The last of an even majority never does."""
        counts_zeros = self._counts_zeros()
        even = self._flag(
            f"{self.name}_drops_last", lambda stage: _vote(stage.rule).votes < stage.rule.span
        )
        counts = parity(observation, counts_zeros)
        ignored = all_of(even, self._clock.last)
        return wire(self._m, "hit", all_of(counts, invert(ignored)))

    def _is_at(self, name: str, count: list[Value], positions: list[int | None]) -> Value:
        return wire(
            self._m, name, self._counter.at_end(name, count, positions, self._clock.by_block)
        )

    def step(self, held: Held, observation: Value) -> Effect:
        m, counter = self._m, self._counter
        count = held.count[: counter.width]
        hit = self._hit(observation)
        nearly = self._is_at("count_at_end", count, self._values(lambda stage: cap(stage) - 1))
        reached = wire(m, "reached", all_of(hit, nearly))
        full = held.count[counter.width] if self.has_head else LOW
        moves = hit
        if self._stops:
            caps = self._values(lambda stage: cap(stage) if _remembers(stage) else None)
            full = all_of(self._flag("stops", _remembers), self._is_at("count_at_cap", count, caps))
            moves = wire(m, "count_moves", all_of(hit, invert(full)))
        following = counter.step(m, "count_plus_one", count, moves)
        if to_clear := counter.ones_at(self._restarts):
            restarts = wire(m, "count_restarts", all_of(reached, self._carries))
            for place in set_bits(to_clear):
                following[place] = all_of(following[place], invert(restarts))

        decided = wire(m, "vote_decided", any_of(full, reached))
        # Where zeros are counted, reaching the cap decides 0.
        at_last = all_of(self._clock.last, parity(decided, self._counts_zeros()))
        event = wire(m, "vote_decides_one", blend(self._carries, reached, at_last))
        fold = self._fold(event, lambda stage: stage.columns[0])
        return Effect(following + [decided] * self.has_head, fold)

    def wording(self, count_bits: int) -> str:
        hits, counts_zeros = "ones, or in some blocks the zeros,", self._counts_zeros()
        if isinstance(counts_zeros, Const):
            hits = "zeros" if counts_zeros.value else "ones"
        width = self._counter.width
        counts = self._counter.wording(max(map(self._top, self._own)) + 1)
        part = "" if width == count_bits else f", in the lowest {width} of its {count_bits} bits"
        sentences = [f"In a vote it counts the {hits} {counts}{part}."] if width else []
        if self.has_head:
            sentences.append(_HEAD if width else "A vote's first hit sets it.")
        sentences += [_STOPS] * self._stops + [_CARRIES] * any(map(_carries, self._own))
        return " ".join(sentences)

    def _top(self, stage: Stage) -> int:
        """The counter's last position that means something."""
        return cap(stage) - 1 + (self._stops and _remembers(stage))

    def decode(self, held: Held) -> DecodedCount:
        m, width = self._m, self._counter.width
        count = held.count[:width]
        if isinstance(self._counter, BinaryCounter):  # Its high bits may be kept bits by now.
            count = self._own_bits(held.count, lambda stage: self._top(stage).bit_length())[:width]
        position = self._counter.position(m, count)
        full = all_of(held.count[width], invert(self._carries)) if self.has_head else LOW
        in_range = wire(m, "in_range", position <= self._number("count_top", self._top))
        return DecodedCount(
            choose(full, HIGH, in_range), choose(full, self._number("cap", cap), position)
        )
