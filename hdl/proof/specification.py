"""A program as a circuit. Its state is the words of `Fields`, and its steps are the rules' own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from ...model.gf2 import set_bits
from ...model.program.controller import context_number
from ...model.program.kept_counts import KeptCounts
from ...model.program.program import Output, Program, Stage
from ...model.program.rule import Rule, Step, WayOut
from ...model.program.rules import GroupTable
from .circuit import FALSE, Bit, Circuit, Word, constant, resized
from .circuit_ops import CircuitOps, is_high

Words = dict[str, Word]


class Specification:
    """The initial state is all zeros."""

    def __init__(self, circuit: Circuit, program: Program) -> None:
        self._circuit, self._program, self._ops = circuit, program, CircuitOps(circuit)
        self._stages = program.stages
        self.widths: dict[str, int] = program.field_bits._asdict()
        self._in_block = cache(self._decode_block)

    def _decode_block(self, block: tuple[Bit, ...]) -> Word:
        return [self._circuit.equal(list(block), number) for number in range(len(self._stages))]

    def _cases(self, state: Mapping[str, Word]) -> Iterator[tuple[Bit, Stage]]:
        return zip(self._in_block(tuple(state["block"])), self._stages, strict=True)

    def by_block(self, state: Mapping[str, Word], values: Sequence[int], width: int) -> Word:
        """The current block's value; 0 once the run is over."""
        blocks = defaultdict(list)
        for here, value in zip(self._in_block(tuple(state["block"])), values, strict=True):
            blocks[value].append(here)
        cases = ((self._circuit.any(*where), constant(value)) for value, where in blocks.items())
        return self._circuit.select(cases, width)

    def finished(self, state: Mapping[str, Word]) -> Bit:
        return self._circuit.equal(state["block"], len(self._stages))

    def data(self, state: Mapping[str, Word]) -> Word:
        """The fields put together again as the reference's data register."""
        counts = [
            (here, [FALSE] * stage.count_offset + _count(state, stage))
            for here, stage in self._cases(state)
            if not stage.in_slot
        ]
        count = self._circuit.select(counts, self._program.data_bits)
        ranks = [(here, stage.kept_before) for here, stage in self._cases(state)]
        ranks.append((self.finished(state), self.widths["kept"]))
        oldest_first = ((here, state["kept"][:rank][::-1]) for here, rank in ranks)
        kept = self._circuit.select(oldest_first, self.widths["kept"])
        return self._circuit.flipped(count, state["slots"] + kept)

    def probe(self, state: Mapping[str, Word]) -> Words:
        """A state without a count will do where no rule has a choice."""
        circuit, shape = self._circuit, self._program.shape
        contexts, ports = [], []
        for here, stage in self._cases(state):
            choice = []
            if len(stage.probes) > 1:
                choice = stage.rule.probe(self._ops, _count(state, stage), state["seen"])
            for place, probe in enumerate(stage.probes):
                is_read = circuit.both(here, circuit.equal(choice, place))
                contexts.append((is_read, constant(context_number(probe.context))))
                ports.append((is_read, constant(probe.port)))
        return {
            "probe_context": circuit.select(contexts, shape.context_bits),
            "probe_port": circuit.select(ports, (shape.ports - 1).bit_length()),
        }

    def step(self, state: Mapping[str, Word], observation: Word) -> Words:
        """The state after an observation, in a run that is not over."""
        circuit, seen = self._circuit, state["seen"]
        slots, steps = list(state["slots"]), []
        counts, ends, bits = [], FALSE, self._program.shape.observation_bits

        @cache  # Most stages share their rule and their count with many others.
        def rule_step(rule: Rule, count: tuple[Bit, ...]) -> Step[Word]:
            level = rule.level(self._ops, resized(observation, bits), bits)
            return rule.step(self._ops, list(count), seen, level)

        for here, stage in self._cases(state):
            step = rule_step(stage.rule, tuple(_count(state, stage)))
            ends = circuit.either(ends, circuit.both(here, is_high(step.ends)))
            count = resized(step.state, stage.count_bits)
            if stage.in_slot:
                slot = slice(stage.count_offset, stage.count_offset + stage.count_bits)
                slots[slot] = circuit.pick(here, count, slots[slot])
            else:
                counts.append((here, count))
            steps.append((here, stage, step))
        moves_on = -circuit.equal(seen, self._last_seen(state))
        after = {
            "block": circuit.plus(state["block"], [ends]),
            "seen": circuit.pick(ends, 0, circuit.plus(seen, [moves_on])),
            "count": circuit.select(counts, self.widths["count"]),
            "kept": self._kept_after(state["kept"], steps),
            "slots": slots,
        }
        return {name: word[: self.widths[name]] for name, word in after.items()}

    def _kept_after(self, kept: Word, steps: list[tuple[Bit, Stage, Step[Word]]]) -> Word:
        """The old bits take their folds; a block's end then puts its new bits below them."""
        circuit = self._circuit
        flips, arrivals, grows = [FALSE] * len(kept), [FALSE] * len(kept), defaultdict(list)
        for here, stage, step in steps:
            if growth := stage.kept_after - stage.kept_before:
                grows[growth].append(circuit.both(here, is_high(step.ends)))
            for condition, mask in zip(step.fold, stage.columns, strict=False):
                for bit in set_bits(mask):
                    is_old = bit < stage.kept_before
                    word, rank = (
                        (flips, stage.kept_before) if is_old else (arrivals, stage.kept_after)
                    )
                    place = rank - 1 - bit
                    word[place] = circuit.either(word[place], circuit.both(here, condition))
        after = folded = circuit.flipped(kept, flips)
        for growth, cases in grows.items():
            after = circuit.pick(circuit.any(*cases), arrivals[:growth] + folded[:-growth], after)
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

        @cache
        def value(output: Output) -> Bit:
            terms = [kept[-1 - bit] for bit in set_bits(output.kept)]
            terms += [random[bit] for bit in set_bits(output.random)]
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
        allowed, waiting = [], dict[int, tuple[int, int]]()
        for here, stage in self._cases(state):
            waiting.pop(stage.count_offset if stage.in_slot else -1, None)
            count = _count(state, stage)
            fits = [is_high(stage.rule.invariant(self._ops, count, state["seen"]))]
            fits.append(circuit.equal(state["count"], 0 if stage.in_slot else count))
            # The slot of a group that waits holds one of its states; any other slot holds 0.
            idle = dict(enumerate(state["slots"]))
            for offset, (width, states) in waiting.items():
                fits.append(circuit.less([idle.pop(offset + at) for at in range(width)], states))
            if stage.in_slot:
                assert isinstance(stage.rule, GroupTable | KeptCounts)
                for at in range(stage.count_bits):
                    del idle[stage.count_offset + at]
                if stage.rule.exits > 1:
                    waiting[stage.count_offset] = stage.count_bits, stage.rule.exits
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

    def way_out(self, state: Mapping[str, Word]) -> WayOut[Word]:
        """An observation that leads toward the current stage's end, and the number it raises."""
        ways = [
            (here, stage.rule.way_out(self._ops, _count(state, stage), state["seen"]))
            for here, stage in self._cases(state)
        ]
        width = max(len(way.nearness) for _, way in ways)
        return WayOut(
            self._circuit.select(((here, way.observation) for here, way in ways), 1),
            self._circuit.select(((here, way.nearness) for here, way in ways), width),
        )


def _count(state: Mapping[str, Word], stage: Stage) -> Word:
    if stage.in_slot:
        return state["slots"][stage.count_offset :][: stage.count_bits]
    return state["count"][: stage.count_bits]
