"""The contract of a core behind AXI4-Stream."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Generic, NamedTuple

from ...model.gf2 import bits_for
from ...model.program.controller import context_number
from ...model.program.ops import Ops, W
from .contract import Contract, Expectation, Tick, counted
from .run import Run

if TYPE_CHECKING:
    from .bus import Bus

REQUESTS, OBSERVATIONS, RESULTS = "m_axis_probe", "s_axis_obs", "m_axis_result"
# By stream, what must stay as it is from a beat's offer to its transfer.
_HELD = {
    REQUESTS: (f"{REQUESTS}_tvalid", f"{REQUESTS}_tdata"),
    RESULTS: (f"{RESULTS}_tvalid", f"{RESULTS}_tdata", f"{RESULTS}_tlast"),
}


class _Exchange(NamedTuple, Generic[W]):
    """Requests and observations on one clock. `is_over` once the last request has moved."""

    asking: W
    probe: dict[str, W]
    listening: W
    take: W
    observation: W
    is_over: W
    after: dict[str, W]


class AxisContract(Contract[W]):
    """Every beat is fixed in time and content. A beat's counters move only when it is taken, so
    none is lost or repeated, and no TVALID is a function of a TREADY.

    That an offer stays until it is taken is checked apart from all that, on the ports alone.
    """

    def __init__(self, bus: "Bus", ops: Ops[W], run: Run[W]) -> None:
        super().__init__(bus, ops, run)
        self._queries = list(map(context_number, self.program.experiment.queries)) or [0]
        own = {
            "running": 1,
            "beat_query": bits_for(len(self._queries)),
            "beat_channel": bits_for(bus.lanes.words),
            "guess": bus.lanes.count * self.program.shape.guesses,
        }
        if self.program.adapts:
            own |= {"asked": 1, "answered": 1, "answer": self.program.shape.observation_bits}
        else:
            self._request_ahead()
            own |= {"is_a_run_ahead": 1} if bus.is_continuous else {}
        held = {f"{port} before": bus.ports[port].width for one in _HELD.values() for port in one}
        self.mirrored, self.private = tuple(own), ("answer", *held)
        self.widths |= own | held | {f"{stream} waits": 1 for stream in _HELD}

    def _tick(
        self, state: dict[str, W], inputs: Mapping[str, W], outputs: Mapping[str, W], may_take: W
    ) -> Tick[W]:
        ops, live = self.ops, self.ops.negate(self.resets(inputs))
        exchange = (self._ask_ahead if self.requests else self._ask_and_wait)(state, inputs)
        take, done = ops.all(exchange.take, may_take), self._done(state)
        sending = done if self.bus.is_continuous else ops.all(done, exchange.is_over)
        sent = ops.all(sending, inputs[f"{RESULTS}_tready"])
        place, channel_ends = counted(ops, state["beat_query"], len(self._queries), sent)
        channel, run_ends = counted(ops, state["beat_channel"], self.bus.lanes.words, channel_ends)

        core = self._core_step(state, take, exchange.observation, self._query(place), channel)
        keeps_guess = ops.all(sending, ops.negate(channel_ends))
        if self.bus.is_continuous:
            after, starts = self._overlapped(state, core, exchange.after, run_ends)
        else:
            after, starts = self._cleared(core | exchange.after, run_ends), run_ends
        after |= {
            "running": self._one,
            "beat_query": place,
            "beat_channel": channel,
            "guess": ops.select(keeps_guess, state["guess"], inputs.get("random_bits", 0)),
        }
        asking, sending = ops.all(exchange.asking, live), ops.all(sending, live)
        request = [Expectation(name, asking, word) for name, word in exchange.probe.items()]
        expectations = [
            Expectation(f"{REQUESTS}_tvalid", self._one, asking),
            Expectation(f"{OBSERVATIONS}_tready", self._one, ops.all(exchange.listening, live)),
            Expectation(f"{RESULTS}_tvalid", self._one, sending),
            *self._packed(REQUESTS, asking, request),
            *self._result(state, sending),
        ]
        for stream, ports in _HELD.items():
            waits = ops.all(outputs[f"{stream}_tvalid"], ops.negate(inputs[f"{stream}_tready"]))
            after[f"{stream} waits"] = ops.all(waits, self._is_followed(state, stream))
            holds = ops.all(state[f"{stream} waits"], live)
            for port in ports:
                after[f"{port} before"] = outputs[port]
                expectations.append(Expectation(port, holds, state[f"{port} before"]))
        return Tick(after, expectations, take, exchange.observation, done, run_ends, starts)

    def _overlapped(
        self, state: Mapping[str, W], core: dict[str, W], exchange: dict[str, W], run_ends: W
    ) -> tuple[dict[str, W], W]:
        """The words of a continuous core and of its requests, and whether the next run starts.

        A run ends only once all its requests are out, and the requests stay within the next one.
        """
        if not self.requests:
            return self._turned_over(state, core | exchange, run_ends, self._one)
        ops, is_ahead, are_out = self.ops, state["is_a_run_ahead"], self.requests.finished(exchange)
        is_requested = ops.any(is_ahead, are_out)
        after, starts = self._turned_over(state, core, run_ends, is_requested)
        after |= self._cleared(exchange, ops.all(are_out, ops.any(ops.negate(is_ahead), starts)))
        after["is_a_run_ahead"] = ops.select(starts, ops.all(is_ahead, are_out), is_requested)
        return after, starts

    def _would_overwrite(self, state: Mapping[str, W]) -> W:
        """Whether an observation would put new results where the packet's are still held."""
        if not self.bus.is_continuous or self.bus.lanes.words == 1:
            return self._zero
        return self.ops.all(state["done"], self.run.in_final_sweep(state))

    def _ask_ahead(self, state: Mapping[str, W], inputs: Mapping[str, W]) -> _Exchange[W]:
        ops, requests = self.ops, self.requests
        assert requests
        is_over = requests.finished(state)
        asking = ops.all(state["running"], ops.negate(is_over))
        waits = ops.any(self.run.finished(state), self._would_overwrite(state))
        listening = ops.all(state["running"], ops.negate(waits))
        return _Exchange(
            asking,
            requests.probe(state),
            listening,
            ops.all(listening, inputs[f"{OBSERVATIONS}_tvalid"]),
            self._offered(inputs),
            is_over,
            requests.step(state, ops.all(asking, inputs[f"{REQUESTS}_tready"]), self._zero),
        )

    def _ask_and_wait(self, state: Mapping[str, W], inputs: Mapping[str, W]) -> _Exchange[W]:
        """One request is open at a time. The run steps once it and its answer have both moved."""
        ops = self.ops
        is_open = ops.all(state["running"], ops.negate(self.run.finished(state)))
        asking = ops.all(is_open, ops.negate(state["asked"]))
        listening = ops.all(is_open, ops.negate(state["answered"]))
        asked = ops.any(state["asked"], ops.all(asking, inputs[f"{REQUESTS}_tready"]))
        answered = ops.any(state["answered"], ops.all(listening, inputs[f"{OBSERVATIONS}_tvalid"]))
        observation = ops.select(state["answered"], state["answer"], self._offered(inputs))
        answer_waits = ops.all(answered, ops.negate(asked))
        after = {
            "asked": ops.all(asked, ops.negate(answered)),
            "answered": answer_waits,
            "answer": ops.select(answer_waits, observation, 0),
        }
        probe, take = self.run.probe(state), ops.all(asked, answered)
        return _Exchange(asking, probe, listening, take, observation, self._one, after)

    def _offered(self, inputs: Mapping[str, W]) -> W:
        bits = self.bus.plain_ports["obs_data"].width
        return self.ops.bits(inputs[f"{OBSERVATIONS}_tdata"], 0, bits)

    def _query(self, place: W) -> W:
        """The listed query at a place. It may be too wide for a look-up table."""
        query = self._zero
        for at, number in enumerate(self._queries):
            query = self.ops.select(self.ops.equal(place, at), number, query)
        return query

    def _is_followed(self, state: Mapping[str, W], stream: str) -> W:
        """A proof follows one word at a time, so it checks only that word's results."""
        if stream != RESULTS:
            return self._one
        channel, zero = state["shown_channel"], self._zero
        return self.run.results(state, zero, channel, zero, zero).followed

    def _result(self, state: Mapping[str, W], sending: W) -> list[Expectation[W]]:
        ops, place, channel = self.ops, state["beat_query"], state["beat_channel"]
        query = self._query(place)
        fields = self._results(state, query, state["guess"])
        fields += [Expectation("query", sending, query)]
        fields += [Expectation("result_channel", sending, channel)]
        is_last = ops.all(
            ops.equal(place, len(self._queries) - 1), ops.equal(channel, self.bus.lanes.words - 1)
        )
        tlast = Expectation(f"{RESULTS}_tlast", sending, is_last)
        return [*self._packed(RESULTS, sending, fields), tlast]

    def _packed(self, stream: str, valid: W, fields: list[Expectation[W]]) -> list[Expectation[W]]:
        """The fields at their places in TDATA, and zeros between them."""
        port = self.bus.ports[f"{stream}_tdata"]
        places = {name: range(offset, offset + width) for name, offset, width in port.fields}
        stops = [0, *(bits.stop for bits in places.values())]
        starts = [*(bits.start for bits in places.values()), port.width]
        gaps = filter(None, map(range, stops, starts))
        return [Expectation(port.name, valid, self._zero, gap) for gap in gaps] + [
            Expectation(port.name, one.when, one.value, places[one.port])
            for one in fields
            if one.port in places
        ]

    def _is_halfway(self, state: Mapping[str, W]) -> W:
        return self.ops.any(state.get("asked", self._zero), state.get("answered", self._zero))

    def invariant(self, state: Mapping[str, W]) -> list[W]:
        ops = self.ops
        is_open = ops.all(state["running"], ops.negate(self.run.finished(state)))
        shows_beat = ops.equal(state["shown_channel"], state["beat_channel"])
        is_at_first_beat = ops.all(
            ops.equal(state["beat_query"], 0), ops.equal(state["beat_channel"], 0)
        )
        claims = super().invariant(state)
        if self.bus.is_continuous and self.bus.lanes.words > 1:
            is_untouched = ops.equal(self.run.probe(state)["probe_channel"], 0)
            claims.append(ops.any(ops.negate(self._would_overwrite(state)), is_untouched))
            claims.append(ops.negate(ops.all(state["done"], self.run.finished(state))))
        if self.bus.is_continuous and self.program.adapts:
            # Only an earlier packet holds up a finished run. The proof of secrecy needs that, since
            # the probe that shows meanwhile may depend on the observations.
            claims.append(ops.any(ops.negate(self.run.finished(state)), state["done"]))
        return [
            *claims,
            ops.less(state["beat_query"], len(self._queries)),
            ops.less(state["beat_channel"], self.bus.lanes.words),
            ops.select(self._done(state), shows_beat, is_at_first_beat),
            ops.any(is_open, ops.negate(self._is_halfway(state))),
        ]

    def progress(self, state: Mapping[str, W], of_run: list[W]) -> list[W]:
        beats = [state["running"], state["beat_query"], state["beat_channel"]]
        of_run = [*of_run, state.get("is_a_run_ahead", self._zero)]
        return [*beats, *super().progress(state, of_run), self.ops.negate(self._is_halfway(state))]
