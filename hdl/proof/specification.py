"""A program as a circuit. Its state is the words of `Fields`, and its steps are the rules' own."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from ...model.gf2 import set_bits
from ...model.program.controller import context_number
from ...model.program.kept_counts import KeptCounts
from ...model.program.program import Output, Program, Stage
from ...model.program.rule import Rule, Step, WayOut
from ...model.program.rules import GroupTable
from .circuit import FALSE, Bit, Circuit, Word, constant, resized
from .circuit_ops import CircuitOps, is_high

Words = dict[str, Word]
Key = TypeVar("Key", bound=Hashable)


class _Kind(NamedTuple):
    """A stage's rule and where its state lies. `slot` is the offset, if that is in a slot."""

    rule: Rule
    bits: int
    slot: int | None

    @classmethod
    def of(cls, stage: Stage) -> "_Kind":
        return cls(stage.rule, stage.count_bits, stage.count_offset if stage.in_slot else None)

    def held(self, state: Mapping[str, Word]) -> Word:
        return (state["count"] if self.slot is None else state["slots"][self.slot :])[: self.bits]


class Specification:
    """The initial state is all zeros."""

    def __init__(self, circuit: Circuit, program: Program) -> None:
        self._circuit, self._program, self._ops = circuit, program, CircuitOps(circuit)
        self._stages = program.stages
        self._kinds = [_Kind.of(stage) for stage in program.stages]
        self.widths: dict[str, int] = program.field_bits._asdict()
        self._among = cache(lambda block, numbers: circuit.among(list(block), numbers))

    def _in_stages(self, state: Mapping[str, Word], numbers: Iterable[int]) -> Bit:
        """Whether the current stage has one of these numbers, which must rise."""
        return self._among(tuple(state["block"]), tuple(numbers))

    def _cases(self, state: Mapping[str, Word], keys: Iterable[Key]) -> list[tuple[Bit, Key]]:
        """Each distinct key, after whether the current stage has it. There is a key for each stage.

        Stages that are alike are one case, which keeps the circuit of a long schedule small.
        """
        numbers = defaultdict(list)
        for number, (key, _) in enumerate(zip(keys, self._stages, strict=True)):
            numbers[key].append(number)
        return [(self._in_stages(state, own), key) for key, own in numbers.items()]

    def by_block(self, state: Mapping[str, Word], values: Sequence[int], width: int) -> Word:
        """The current block's value; 0 once the run is over."""
        return [
            self._in_stages(state, (at for at, value in enumerate(values) if value >> place & 1))
            for place in range(width)
        ]

    def finished(self, state: Mapping[str, Word]) -> Bit:
        return self._circuit.equal(state["block"], len(self._stages))

    def data(self, state: Mapping[str, Word]) -> Word:
        """The fields put together again as the reference's data register."""
        placed = zip(self._kinds, (stage.count_offset for stage in self._stages), strict=True)
        counts = [
            (here, [FALSE] * offset + kind.held(state))
            for here, (kind, offset) in self._cases(state, placed)
            if kind.slot is None
        ]
        count = self._circuit.select(counts, self._program.data_bits)
        ranks = self._cases(state, (stage.kept_before for stage in self._stages))
        ranks.append((self.finished(state), self.widths["kept"]))
        oldest_first = ((here, state["kept"][:rank][::-1]) for here, rank in ranks)
        kept = self._circuit.select(oldest_first, self.widths["kept"])
        return self._circuit.flipped(count, state["slots"] + kept)

    def probe(self, state: Mapping[str, Word]) -> Words:
        """A state without a count will do where no rule has a choice."""
        circuit, shape = self._circuit, self._program.shape
        port_bits = (shape.ports - 1).bit_length()
        words = [
            [context_number(probe.context) << port_bits | probe.port for probe in stage.probes]
            for stage in self._stages
        ]
        width = port_bits + shape.context_bits
        word = self.by_block(state, [own[0] for own in words], width)
        for number, (kind, own) in enumerate(zip(self._kinds, words, strict=True)):
            if len(own) > 1:
                choice = kind.rule.probe(self._ops, kind.held(state), state["seen"])
                cases = ((circuit.equal(choice, at), constant(one)) for at, one in enumerate(own))
                here = self._in_stages(state, [number])
                word = circuit.pick(here, circuit.select(cases, width), word)
        return {"probe_context": word[port_bits:], "probe_port": word[:port_bits]}

    def step(self, state: Mapping[str, Word], observation: Word) -> Words:
        """The state after an observation, in a run that is not over."""
        circuit, seen = self._circuit, state["seen"]
        slots, steps = list(state["slots"]), dict[_Kind, Step[Word]]()
        counts, ends, bits = [], FALSE, self._program.shape.observation_bits
        for here, kind in self._cases(state, self._kinds):
            level = kind.rule.level(self._ops, resized(observation, bits), bits)
            steps[kind] = step = kind.rule.step(self._ops, kind.held(state), seen, level)
            ends = circuit.either(ends, circuit.both(here, is_high(step.ends)))
            count = resized(step.state, kind.bits)
            if kind.slot is None:
                counts.append((here, count))
            else:
                slot = slice(kind.slot, kind.slot + kind.bits)
                slots[slot] = circuit.pick(here, count, slots[slot])
        moves_on = -circuit.equal(seen, self._last_seen(state))
        after = {
            "block": circuit.plus(state["block"], [ends]),
            "seen": circuit.pick(ends, 0, circuit.plus(seen, [moves_on])),
            "count": circuit.select(counts, self.widths["count"]),
            "kept": self._kept_after(state, steps, ends),
            "slots": slots,
        }
        return {name: word[: self.widths[name]] for name, word in after.items()}

    def _kept_after(
        self, state: Mapping[str, Word], steps: Mapping[_Kind, Step[Word]], ends: Bit
    ) -> Word:
        """The old bits take their folds; a block's end then puts its new bits below them."""
        circuit, kept = self._circuit, state["kept"]
        # The stages in which a decision flips a place among the old bits, or among the new ones.
        flipping = defaultdict(list)
        for number, (stage, kind) in enumerate(zip(self._stages, self._kinds, strict=True)):
            folds = zip(steps[kind].fold, stage.columns, strict=False)
            for decision, (condition, mask) in enumerate(folds):
                for bit in set_bits(mask):
                    is_old = bit < stage.kept_before
                    place = (stage.kept_before if is_old else stage.kept_after) - 1 - bit
                    flipping[decision, condition, is_old, place].append(number)
        flips, arrivals = [FALSE] * len(kept), [FALSE] * len(kept)
        for (_, condition, is_old, place), numbers in flipping.items():
            word, here = flips if is_old else arrivals, self._in_stages(state, numbers)
            word[place] = circuit.differ(word[place], circuit.both(here, condition))
        after = folded = circuit.flipped(kept, flips)
        growths = (stage.kept_after - stage.kept_before for stage in self._stages)
        for here, growth in self._cases(state, growths):
            if growth:
                grown = arrivals[:growth] + folded[:-growth]
                after = circuit.pick(circuit.both(here, ends), grown, after)
        return after

    def tick(self, time: Mapping[str, Word]) -> Words:
        """The next `block` and `seen` in a run of fixed length, where no data affects them."""
        blank = {name: constant(0, width) for name, width in self.widths.items()}
        after = self.step({**blank, "block": time["block"], "seen": time["seen"]}, [])
        return {"block": after["block"], "seen": after["seen"]}

    def results(self, kept: Word, query: Word, random: Word) -> tuple[Word, Word, Word, Bit]:
        """The response, the diagnoses, their `unsure` bits, and whether the query has an answer."""
        circuit, program = self._circuit, self._program
        random = resized(random, program.shape.guesses)

        sums = {0: FALSE}

        def kept_sum(mask: int) -> Bit:
            """The XOR of some kept bits. It goes on from an earlier sum of its first terms."""
            start, later = mask, []
            while start not in sums:
                later.append(kept[-start.bit_length()])
                start ^= 1 << start.bit_length() - 1
            sums[mask] = circuit.parity([sums[start], *reversed(later)])
            return sums[mask]

        def value(output: Output) -> Bit:
            terms = [kept_sum(output.kept), *(random[bit] for bit in set_bits(output.random))]
            return circuit.parity(terms + constant(output.constant))

        cases = [
            (circuit.equal(query, context_number(context)), list(map(value, outputs)))
            for context, outputs in program.responses.items()
        ]
        response = circuit.select(cases, program.shape.ports if cases else 0)
        is_known = circuit.any(*(asked for asked, _ in cases))
        return (
            response,
            list(map(value, program.diagnoses)),
            list(map(value, program.unsure)),
            is_known,
        )

    def _last_seen(self, time: Mapping[str, Word]) -> Word:
        return self.by_block(time, [one.rule.span - 1 for one in self._stages], self.widths["seen"])

    def time_in_range(self, time: Mapping[str, Word]) -> Word:
        is_past_the_end = self._circuit.less(len(self._stages), time["block"])
        return [-is_past_the_end, -self._circuit.less(self._last_seen(time), time["seen"])]

    def invariant(self, state: Mapping[str, Word]) -> Word:
        """Claims that hold in every state that a run reaches."""
        circuit, claims = self._circuit, self.time_in_range(state)
        allowed = []
        for here, (kind, waiting) in self._cases(state, self._with_waiting_groups()):
            count = kind.held(state)
            fits = [is_high(kind.rule.invariant(self._ops, count, state["seen"]))]
            fits.append(circuit.equal(state["count"], count if kind.slot is None else 0))
            # The slot of a group that waits holds one of its states; any other slot holds 0.
            idle = dict(enumerate(state["slots"]))
            for offset, width, states in waiting:
                fits.append(circuit.less([idle.pop(offset + at) for at in range(width)], states))
            if kind.slot is not None:
                for at in range(kind.bits):
                    del idle[kind.slot + at]
            allowed.append(circuit.implies(here, circuit.all(*fits, -circuit.any(*idle.values()))))
        finished = self.finished(state)
        allowed.append(circuit.implies(finished, -circuit.any(*state["count"], *state["slots"])))
        claims.append(circuit.all(*allowed))
        opened = {
            stage.kept_before: number for number, stage in reversed([*enumerate(self._stages)])
        }
        first = len(self._stages)
        for place in reversed(range(len(state["kept"]))):
            first = opened.get(place + 1, first)
            claims.append(
                circuit.implies(circuit.less(state["block"], first), -state["kept"][place])
            )
        return claims

    def _with_waiting_groups(self) -> Iterator[tuple[_Kind, tuple[tuple[int, int, int], ...]]]:
        """By stage: its kind, and the offset, width and states of each other slot in use."""
        waiting: dict[int | None, tuple[int, int, int]] = {}
        for kind in self._kinds:
            if kind.bits:  # A slot without bits may lie at the offset of one that waits.
                waiting.pop(kind.slot, None)
            yield kind, tuple(waiting.values())
            if kind.slot is not None:
                assert isinstance(kind.rule, GroupTable | KeptCounts)
                if kind.rule.exits > 1:
                    waiting[kind.slot] = kind.slot, kind.bits, kind.rule.exits

    def way_out(self, state: Mapping[str, Word]) -> WayOut[Word]:
        """An observation that leads toward the current stage's end, and the number it raises."""
        ways = [
            (here, kind.rule.way_out(self._ops, kind.held(state), state["seen"]))
            for here, kind in self._cases(state, self._kinds)
        ]
        width = max(len(way.nearness) for _, way in ways)
        return WayOut(
            self._circuit.select(((here, way.observation) for here, way in ways), 1),
            self._circuit.select(((here, way.nearness) for here, way in ways), width),
        )
