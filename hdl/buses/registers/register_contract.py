"""The contract of a core behind registers, for any protocol."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Generic, NamedTuple

from ....model.gf2 import bits_for
from ....model.program.ops import Ops, W
from ...core.ports import PROBE_PORTS, QUESTION_PORTS, RESULT_PORTS
from ..contract import Contract, Expectation, Tick
from ..run import Run
from .layout import WORD_BITS, FieldAccess
from .transfers import Addressed, OfferedWrite

if TYPE_CHECKING:
    from .register_bus import RegisterBus


class Reply(NamedTuple, Generic[W]):
    """The registers' answer to this clock's accesses.

    A read gives `result` if it is of a result, and otherwise `other`. Both are 0 without a read.
    A proof follows one channel, so it knows the word only where `is_known` says so.
    """

    write_ends: W
    write_fails: W
    read_fails: W
    result: W
    other: W
    is_known: W


class RegisterContract(Contract[W]):
    """To the core behind the registers, START and ERASE are a `restart`.

    The bus and the settings outlast those, and only a reset clears them.
    """

    bus: "RegisterBus"
    timed = ("irq_pending",)

    def __init__(self, bus: "RegisterBus", ops: Ops[W], run: Run[W]) -> None:
        super().__init__(bus, ops, run)
        self._map = registers = bus.registers
        kept = (FieldAccess.SETTING, FieldAccess.EVENT)
        stored = {one.name: one.width for one in registers.fields.values() if one.access in kept}
        stored |= {"running": 1, "place": bits_for(registers.per_word)}
        of_run = {"was_done": 1, "obs_held": (registers["obs_data"].length - 1) * WORD_BITS}
        self.mirrored, self.private = (*stored, *of_run), ("obs_held",)
        self.widths |= of_run
        self._until_reset: set[str] = set()
        self._keep_until_reset(stored)

    def _keep_until_reset(self, widths: Mapping[str, int]) -> None:
        self.widths |= widths
        self.lasting |= widths.keys()
        self._until_reset |= widths.keys()

    @abstractmethod
    def _accesses(self, state: Mapping[str, W], inputs: Mapping[str, W]) -> tuple[W, W]:
        """Whether a write, and a read, is made in this clock."""

    @abstractmethod
    def _answer(
        self, state: Mapping[str, W], inputs: Mapping[str, W], reply: Reply[W]
    ) -> tuple[dict[str, W], list[Expectation[W]]]:
        """The front end's next words, and its ports."""

    def _write(self, inputs: Mapping[str, W], is_made: W) -> OfferedWrite[W]:
        address, data, strobes, _ = self.bus.transfer
        return OfferedWrite(self.ops, inputs[address], is_made, inputs[data], inputs[strobes])

    def _is_set(self, write: OfferedWrite[W], register: str, flag: str) -> W:
        return write.sets(self._map[register], self._map.fields[flag].low)

    def _after_reset(self, state: dict[str, W], inputs: Mapping[str, W]) -> dict[str, W]:
        resets = self.resets(inputs)
        return state | {name: self.ops.select(resets, 0, state[name]) for name in self._until_reset}

    def before_edge(self, state: dict[str, W], inputs: Mapping[str, W]) -> dict[str, W]:
        state = super().before_edge(state, inputs)
        return self._after_reset(state, inputs) if self.options.async_reset else state

    def tick(
        self, state: dict[str, W], inputs: Mapping[str, W], outputs: Mapping[str, W]
    ) -> Tick[W]:
        ops, state = self.ops, self.before_edge(state, inputs)
        write = self._write(inputs, self._accesses(state, inputs)[0])
        starts = ops.any(self._is_set(write, "control", "start"), inputs.get("restart", self._zero))
        clears = ops.any(starts, self._is_set(write, "control", "erase"))
        tick = super().tick(state, {**inputs, "restart": clears}, outputs)
        after = tick.after | {"running": ops.select(clears, starts, state["running"])}
        return tick._replace(after=self._after_reset(after, inputs))

    def _tick(
        self, state: dict[str, W], inputs: Mapping[str, W], outputs: Mapping[str, W], may_take: W
    ) -> Tick[W]:
        ops, done = self.ops, self._done(state)
        writes, reads = self._accesses(state, inputs)
        write, is_open = self._write(inputs, writes), ops.negate(self.run.finished(state))
        settings, is_setting = self._settings(state, write)
        observed, gives, value, is_observation = self._observations(state, write)
        listening = self._listening(state)
        take = ops.all(ops.any(ops.all(listening, inputs["obs_valid"]), gives), is_open, may_take)
        observation = ops.select(state["from_cpu"], value, inputs["obs_data"])
        query, channel, _ = (state.get(name, self._zero) for name in QUESTION_PORTS)

        ends = ops.equal(observed["place"], 0)
        fails = ops.negate(ops.any(is_setting, is_observation))
        reply = Reply(ends, fails, *self._read(state, inputs, reads))
        after, expectations = self._answer(state, inputs, reply)
        after |= settings | observed | self._core_step(state, take, observation, query, channel)
        expectations += [Expectation(name, is_open, w) for name, w in self.run.probe(state).items()]
        expectations += [
            Expectation("obs_ready", self._one, ops.all(listening, is_open)),
            Expectation("irq", self._one, ops.all(state["irq_pending"], state["irq_enable"])),
        ]
        return Tick(after, expectations, take, observation, done, done, self._zero)

    def _listening(self, state: Mapping[str, W]) -> W:
        return self.ops.all(state["running"], self.ops.negate(state["from_cpu"]))

    def _settings(self, state: Mapping[str, W], write: OfferedWrite[W]) -> tuple[dict[str, W], W]:
        """The next settings and interrupt, and whether they accept the write."""
        ops, done, after = self.ops, self._done(state), {}
        accepted = [write.is_at(self._map["irq_pending"])]
        for register in self._map.having(FieldAccess.SETTING):
            name, low, width, *_ = register.fields[-1]
            new = ops.bits(write.over(register, ops.shifted(state[name], low)), low, width)
            fits = ops.less(new, self.bus.lanes.words) if name == "result_channel" else self._one
            accepted.append(ops.all(write.is_at(register), fits))
            after[name] = ops.select(ops.all(write.is_made, fits), new, state[name])
        ends = ops.all(done, ops.negate(state["was_done"]))
        is_cleared = self._is_set(write, "irq_pending", "irq_pending")
        after["irq_pending"] = ops.any(ends, ops.all(state["irq_pending"], ops.negate(is_cleared)))
        return after | {"was_done": done}, ops.any(*accepted)

    def _observations(
        self, state: Mapping[str, W], write: OfferedWrite[W]
    ) -> tuple[dict[str, W], W, W, W]:
        """The next words; whether an observation is given; its value; whether it is accepted."""
        ops, registers, single = self.ops, self._map, self._map["obs_data"]
        words = [word for one in registers.having(FieldAccess.OBSERVATION) for word in one.words()]
        covered = [ops.all(state["running"], state["from_cpu"], write.covers(one)) for one in words]
        is_accepted = ops.any(*covered)
        gives = ops.all(write.is_made, ops.any(*covered[single.length - 1 :]))

        whole = write.over(single, state["obs_held"])
        held = ops.bits(whole, 0, self.widths["obs_held"])
        held = ops.select(ops.all(write.is_made, is_accepted), held, state["obs_held"])
        value, place = whole, self._zero
        if "obs_packed" in registers:
            value = write.piece(state["place"], registers.stride)
            unpacks = ops.all(write.is_made, write.is_at(registers["obs_packed"]))
            later = ops.bits(ops.add(state["place"], 1), 0, self.widths["place"])
            place = ops.select(unpacks, later, 0)
        after = {"obs_held": held, "place": place}
        return after, gives, ops.bits(value, 0, single.width), is_accepted

    def _read(self, state: Mapping[str, W], inputs: Mapping[str, W], reads: W) -> tuple[W, W, W, W]:
        """The last four fields of a `Reply`."""
        ops, registers, done = self.ops, self._map, self._done(state)
        read = Addressed(ops, inputs[self.bus.transfer.read_address])
        results = [register for register in registers if register.name in RESULT_PORTS]
        others = [register for register in registers if register.name not in RESULT_PORTS]
        is_shown = ops.all(reads, done, read.is_at(*results))
        query, _, random_bits = (state.get(name, self._zero) for name in QUESTION_PORTS)
        query = state.get("late_query", query)
        found = self.run.results(state, is_shown, state["shown_channel"], query, random_bits)
        is_unknown = ops.all(is_shown, ops.negate(found.followed))

        is_open, probe = ops.negate(self.run.finished(state)), self.run.probe(state)
        values = {
            **state,
            **{name: ops.select(is_open, probe.get(name, 0), 0) for name in PROBE_PORTS},
            "busy": ops.all(state["running"], ops.negate(done)),
            "done": done,
            "query_known": ops.all(done, found.known),
            "response": ops.select(found.known, found.response, 0),
            "diagnosis": found.diagnosis,
            "unsure": found.unsure,
        }
        if self.erased:
            is_powered, values["erased"] = self.erased.demand(state, self.clears(inputs))
            reads_status = ops.all(reads, read.is_at(registers["status"]))
            is_unknown = ops.any(is_unknown, ops.all(reads_status, ops.negate(is_powered)))
        return (
            ops.negate(read.is_at(*registers)),
            ops.select(is_shown, read.word(results, values), 0),
            ops.select(reads, read.word(others, values), 0),
            ops.negate(is_unknown),
        )

    def other_observations(self, inputs: dict[str, W], others: Mapping[str, W]) -> dict[str, W]:
        name, registers = self.bus.transfer.write_data, self._map.having(FieldAccess.OBSERVATION)
        observes = self._write(inputs, self._one).is_at(*registers)
        return inputs | {name: self.ops.select(observes, others[name], inputs[name])}

    def eager(self, state: Mapping[str, W], inputs: dict[str, W]) -> dict[str, W]:
        """Software starts a run from the probe ports, and from then on only reads."""
        ops, listening = self.ops, self._listening(state)
        start = self.bus.write_levels(self._map["control"].address, self._map.mask("start"))[-1]
        reading = inputs | dict.fromkeys(self.bus.write_requests, self._zero)
        return inputs | {
            name: ops.select(listening, reading[name], level) for name, level in start.items()
        }

    def invariant(self, state: Mapping[str, W]) -> list[W]:
        channel = state.get("result_channel", self._zero)
        return [*super().invariant(state), self.ops.less(channel, self.bus.lanes.words)]

    def progress(self, state: Mapping[str, W], of_run: list[W]) -> list[W]:
        return [*super().progress(state, of_run), self._listening(state)]
