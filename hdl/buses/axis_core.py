"""A core behind three AXI4-Stream interfaces."""

from collections.abc import Mapping, Sequence

from amaranth import Cat, Const, Module, Mux, ResetInserter, ResetSignal, Signal, Value
from amaranth.build import Platform

from ...model.program.controller import context_number
from ..core.component import Component, Core
from ..core.counters import count_around
from ..core.gates import kept_wire, wire
from ..core.lookup import lookup
from ..core.marks import Topic, describe
from ..core.ports import Port
from ..core.turnover import Turnover
from ..options import CoreOptions
from .requests import Requests


class AxisCore(Component):
    """Requests go out, observations come in in the same order, and a packet of results follows:
    a beat for each word of channels and, within it, each listed query.

    A continuous `core` starts the next run meanwhile. Any other is reset by the packet's last beat.
    Either holds its results until they are taken, so none is lost, and no register here ever holds
    a decision. No output depends on an input but the reset.
    """

    m_axis_probe_tdata: Signal
    m_axis_probe_tvalid: Signal
    m_axis_probe_tready: Signal
    s_axis_obs_tdata: Signal
    s_axis_obs_tvalid: Signal
    s_axis_obs_tready: Signal
    m_axis_result_tdata: Signal
    m_axis_result_tvalid: Signal
    m_axis_result_tready: Signal
    m_axis_result_tlast: Signal
    random_bits: Signal
    erased: Signal

    def __init__(self, core: Core, ports: Sequence[Port], options: CoreOptions) -> None:
        self._core, self.program, self._optimize = core, core.program, options.optimize
        self._fields = {port.name: port.fields for port in ports}
        self._run_ends = Signal(name="run_ends")
        if core.turnover:
            core.turnover.released = self._run_ends
            if not self.program.adapts:
                core.turnover.may_start = Signal(name="run_is_requested")
        super().__init__(ports)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        core, run_ends, running = self._core, self._run_ends, Signal(name="running")
        m.submodules.core = core if core.turnover else ResetInserter(run_ends)(core)
        m.d.sync += running.eq(1)
        note = "running rises one clock after reset. run_ends marks a packet's last beat."
        describe(Topic.INTERFACE, running, run_ends, note=note)
        if self.program.adapts:
            requesting, listening, finished = self._ask_and_wait(m, running)
        else:
            requesting, listening, finished = self._ask_ahead(m, running)
        m.d.comb += run_ends.eq(self._send_results(m, finished))
        if len(self._core.ports.erased):
            m.d.comb += self.erased.eq(self._core.erased)
        # A synchronous reset acts only at the next edge, but no beat may move while it is active.
        m.d.comb += [
            self.m_axis_probe_tvalid.eq(requesting & ~ResetSignal()),
            self.s_axis_obs_tready.eq(listening & ~ResetSignal()),
            self.m_axis_result_tvalid.eq(finished & ~ResetSignal()),
        ]
        return m

    def _ask_ahead(self, m: Module, running: Value) -> tuple[Value, Value, Value]:
        """Returns whether a request is on offer, an observation is awaited, and a result is due."""
        core, requests = self._core, Requests(self._core, self._optimize)
        if core.turnover:
            wraps, finished = _pace_requests(m, requests, core.turnover), core.done
        else:
            wraps = self._run_ends
            finished = kept_wire(m, "finished", core.done & requests.exhausted)
        m.submodules.requests = ResetInserter(wraps)(requests)
        requesting = wire(m, "requesting", running & ~requests.exhausted)
        m.d.comb += [
            requests.advance.eq(requesting & self.m_axis_probe_tready),
            core.obs_valid.eq(running & self.s_axis_obs_tvalid),
            core.obs_data.eq(self.s_axis_obs_tdata[: len(core.obs_data)]),
        ]
        self._pack(m, "m_axis_probe_tdata", requests.signals())
        return requesting, running & core.obs_ready, finished

    def _ask_and_wait(self, m: Module, running: Value) -> tuple[Value, Value, Value]:
        """The core steps once the request and its answer have both moved.

        They may move in either order: a system may refuse the one until it is rid of the other.
        """
        core = self._core
        asked, answered = Signal(name="asked"), Signal(name="answered")
        answer = Signal(len(core.obs_data), name="answer")
        is_open = wire(m, "is_open", running & core.obs_ready)
        has_asked = wire(m, "has_asked", asked | is_open & self.m_axis_probe_tready)
        has_answer = wire(m, "has_answer", answered | is_open & self.s_axis_obs_tvalid)
        m.d.comb += [
            core.obs_valid.eq(has_asked & has_answer),
            core.obs_data.eq(Mux(answered, answer, self.s_axis_obs_tdata[: len(answer)])),
        ]
        m.d.sync += [
            asked.eq(has_asked & ~has_answer),
            answered.eq(has_answer & ~has_asked),
            answer.eq((has_answer & ~has_asked).replicate(len(answer)) & core.obs_data),
        ]
        note = "asked and answered say which of the two beats has moved, until the other has too."
        describe(Topic.INTERFACE, asked, note=note)
        self._pack(m, "m_axis_probe_tdata", core.signals())
        return is_open & ~asked, is_open & ~answered, core.done

    def _send_results(self, m: Module, finished: Value) -> Value:
        """Returns whether the last beat moves at this edge."""
        core, experiment = self._core, self.program.experiment
        sent = wire(m, "sent", finished & self.m_axis_result_tready)
        place, next_place, last_query = _count(m, "beat_query", len(experiment.queries), sent)
        channel_ends = wire(m, "channel_ends", sent & last_query)
        channel, next_channel, last_channel = _count(
            m, "beat_channel", core.lanes.words, channel_ends
        )
        contexts = dict(enumerate(map(context_number, experiment.queries)))

        def query_at(index: Value) -> Value:
            return Cat(lookup(m, "listed", list(index), contexts, len(core.ports.query)))

        query = query_at(place)
        guess = Signal(len(core.ports.random_bits), name="guess")
        if len(guess):
            m.d.sync += guess.eq(Mux(finished & ~channel_ends, guess, self.random_bits))
        # What the core answers a clock late is asked a clock early, so beats need no gap.
        m.d.comb += [
            core.ports.query.eq(query_at(next_place) if core.answers_late else query),
            core.ports.result_channel.eq(next_channel),
            core.ports.random_bits.eq(guess),
            self.m_axis_result_tlast.eq(last_query & last_channel),
        ]
        self._pack(
            m, "m_axis_result_tdata", core.signals() | {"query": query, "result_channel": channel}
        )
        return channel_ends & last_channel

    def _pack(self, m: Module, port: str, values: Mapping[str, Value]) -> None:
        word = Cat()
        for field in self._fields[port]:
            word = Cat(word, Const(0, field.offset - len(word)), values[field.name])
        m.d.comb += getattr(self, port).eq(word)


def _pace_requests(m: Module, requests: Requests, turnover: Turnover) -> Value:
    """Keeps the requests in the core's run or the next. Returns whether they start another."""
    is_ahead = Signal(name="is_a_run_ahead")
    are_out = wire(m, "requests_are_out", requests.exhausted | requests.finishing)
    m.d.comb += turnover.may_start.eq(is_ahead | are_out)
    m.d.sync += is_ahead.eq(Mux(turnover.starts, is_ahead & are_out, is_ahead | are_out))
    note = "is_a_run_ahead is high while the requests belong to the run after the observations'."
    describe(Topic.INTERFACE, is_ahead, note=note)
    return wire(m, "requests_start_over", are_out & (~is_ahead | turnover.starts))


def _count(m: Module, name: str, period: int, step: Value) -> tuple[Value, Value, Value]:
    """A counter that wraps: its value, its value after this edge, and whether it is at the top."""
    count = Signal(range(period), name=name)
    following, is_last = count_around(m, count, period, step)
    describe(Topic.INTERFACE, count, note=f"{name} counts from 0 to {period - 1:,}, in binary.")
    return count, wire(m, f"coming_{name}", Mux(step, following, count)), is_last
