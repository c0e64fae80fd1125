"""The specification as a contract's `Run`, with the channels that share its clock."""

from collections.abc import Mapping

from ...model.gf2 import bits_for
from ...model.program.program import Program
from ..buses.contract import counted
from ..buses.run import Results
from ..core.decoder import LANE_FIELDS
from ..core.lanes import Lanes
from .circuit import FALSE, TRUE, Circuit, Word, resized
from .circuit_ops import CircuitOps, is_high
from .specification import Specification, Words


class Place:
    """A place in a run of fixed order, as PREFIX_block, PREFIX_seen and PREFIX_channel."""

    def __init__(self, circuit: Circuit, reference: Specification, channels: int, prefix: str):
        self._circuit, self._reference, self._channels = circuit, reference, channels
        self._block, self._seen, self.channel = (
            f"{prefix}_{name}" for name in ("block", "seen", "channel")
        )
        self.widths = {
            self.channel: bits_for(channels),
            self._seen: reference.widths["seen"],
            self._block: reference.widths["block"],
        }

    def time(self, state: Mapping[str, Word]) -> Words:
        return {"block": state[self._block], "seen": state[self._seen]}

    def finished(self, state: Mapping[str, Word]) -> Word:
        return [self._reference.finished(self.time(state))]

    def probe(self, state: Mapping[str, Word]) -> Words:
        return self._reference.probe(self.time(state)) | {"probe_channel": state[self.channel]}

    def step(self, state: Mapping[str, Word], take: Word, observation: Word) -> Words:
        ops, later = CircuitOps(self._circuit), self._reference.tick(self.time(state))
        channel, wraps = counted(ops, state[self.channel], self._channels, take)
        return {
            self.channel: channel,
            self._seen: ops.select(wraps, later["seen"], state[self._seen]),
            self._block: ops.select(wraps, later["block"], state[self._block]),
        }

    def invariant(self, state: Mapping[str, Word]) -> Word:
        bound = self._circuit.pick(is_high(self.finished(state)), 1, self._channels)
        in_turn = self._circuit.less(state[self.channel], bound)
        return [*self._reference.time_in_range(self.time(state)), in_turn]

    def progress(self, state: Mapping[str, Word]) -> list[Word]:
        return [state[name] for name in self.widths]


class SpecifiedRun:
    """With several words of channels it follows the data of one alone, `owner`.

    That number is arbitrary and never changes, so what is proved of that word holds of each.
    `sweep` is then the place of the word whose turn it is. Each of `LANE_FIELDS` has the lanes
    side by side. A spare lane runs like any other, but shows 0.
    """

    def __init__(self, circuit: Circuit, program: Program, lanes: Lanes) -> None:
        self._circuit, self._program, self._lanes = circuit, program, lanes
        self.reference = Specification(circuit, program)
        self.widths = {
            name: width * lanes.count if name in LANE_FIELDS else width
            for name, width in self.reference.widths.items()
        }
        self.outcome_bits = self.widths["kept"]
        self.sweep: Place | None = None
        self.ahead: Place | None = None
        if lanes.words > 1:
            self.sweep = Place(circuit, self.reference, lanes.words, "sweep")
            self.widths |= self.sweep.widths | {"owner": bits_for(lanes.words)}

    def requests(self) -> Place:
        self.ahead = Place(self._circuit, self.reference, self._lanes.words, "request")
        return self.ahead

    def owner(self, state: Mapping[str, Word]) -> Word:
        chosen = state.get("owner", [])
        return self._circuit.pick(self._circuit.less(chosen, self._lanes.words), chosen, 0)

    def _fields(self, word: Word, width: int) -> list[Word]:
        padded = resized(word, self._lanes.count * width)
        return [padded[lane * width :][:width] for lane in range(self._lanes.count)]

    def _by_lane(self, state: Mapping[str, Word]) -> list[Words]:
        fields = [self._fields(state[name], self.reference.widths[name]) for name in LANE_FIELDS]
        time = {"block": state["block"], "seen": state["seen"]}
        return [
            time | dict(zip(LANE_FIELDS, own, strict=True)) for own in zip(*fields, strict=True)
        ]

    def finished(self, state: Mapping[str, Word]) -> Word:
        return self.sweep.finished(state) if self.sweep else [self.reference.finished(state)]

    def in_final_sweep(self, state: Mapping[str, Word]) -> Word:
        time = self.sweep.time(state) if self.sweep else state
        return [self.reference.finished(self.reference.tick(time))]

    def probe(self, state: Mapping[str, Word]) -> Words:
        return (self.sweep or self.reference).probe(state)

    def outcome(self, state: Mapping[str, Word], is_stored: Word) -> Word:
        is_due = self._circuit.both(is_high(is_stored), self.reference.finished(state))
        return self._circuit.pick(is_due, state["kept"], state["outcome"])

    def results(
        self, state: Mapping[str, Word], shown: Word, channel: Word, query: Word, random_bits: Word
    ) -> Results[Word]:
        circuit, lanes = self._circuit, self._lanes
        followed = circuit.equal(channel, self.owner(state)) if self.sweep else TRUE
        kept = self._fields(state.get("outcome", state["kept"]), self._program.kept_bits)
        guesses = self._fields(random_bits, self._program.shape.guesses)
        is_last_word = circuit.equal(channel, lanes.words - 1)
        ports: tuple[Word, Word, Word] = [], [], []
        for lane in range(lanes.count):
            found = self.reference.results(kept[lane], query, guesses[lane])
            is_spare = is_last_word if lane >= lanes.in_last_word else FALSE
            for port, field in zip(ports, found[:3], strict=True):
                port += circuit.pick(is_spare, 0, field)
        return Results(*ports, [found[3]], [followed])

    def step(self, state: Mapping[str, Word], take: Word, observation: Word) -> Words:
        circuit, after, own = self._circuit, {}, is_high(take)
        if self.sweep:
            own = circuit.both(own, circuit.equal(state[self.sweep.channel], self.owner(state)))
            after = self.sweep.step(state, take, observation) | {"owner": state["owner"]}
        observations = self._fields(observation, self._program.shape.observation_bits)
        each = list(map(self.reference.step, self._by_lane(state), observations))
        stepped = each[0] | {
            name: [bit for lane in each for bit in resized(lane[name], self.reference.widths[name])]
            for name in LANE_FIELDS
        }
        return after | {name: circuit.pick(own, stepped[name], state[name]) for name in stepped}

    def invariant(self, state: Mapping[str, Word]) -> Word:
        circuit = self._circuit
        claims = [one for lane in self._by_lane(state) for one in self.reference.invariant(lane)]
        if self.sweep:
            claims += self.sweep.invariant(state)
            served = circuit.less(self.owner(state), state[self.sweep.channel])
            now = self.sweep.time(state)
            for name, later in self.reference.tick(now).items():
                claims.append(circuit.equal(state[name], circuit.pick(served, later, now[name])))
            if "outcome" in state:
                has_finished = self.reference.finished(state)
                same = circuit.agreements(state["outcome"], state["kept"])
                claims += [circuit.implies(has_finished, claim) for claim in same]
        return claims + (self.ahead.invariant(state) if self.ahead else [])

    def progress(self, state: Mapping[str, Word]) -> list[Word]:
        """The digits, lowest first, of a number that rises with each request and each observation
        on the way out."""
        requested = self.ahead.progress(state) if self.ahead else []
        if self.sweep:
            return requested + self.sweep.progress(state)
        return [*requested, self.reference.way_out(state).nearness, state["seen"], state["block"]]
