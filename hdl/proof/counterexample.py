"""A failing stimulus in a user's terms: what differs, the transcript, and a waveform."""

from dataclasses import dataclass
from io import StringIO

from vcd import VCDWriter

from ...model.errors import ToolError
from ...model.program.controller import completion
from ...model.program.program import Program
from ...model.program.reference import ReferenceController
from .circuit import Word
from .circuit_ops import is_high
from .miter import Miter
from .search import Stimulus

MAX_COMPLETED_OBSERVATIONS = 1 << 24
_PERIOD_NS = 10


@dataclass(frozen=True)
class Counterexample:
    """`transcript` is a line of a capture: the observations of the run at fault, then ones to
    its end. `waveform` is VCD text; it also has stalls, resets and first contents."""

    difference: str
    transcript: str
    waveform: str


def explain(miter: Miter, stimulus: Stimulus) -> Counterexample:
    """Replays the stimulus, so no refutation rests on the model checker's word alone."""
    signals, step = _signals(miter), miter.cycle.tick
    watched = [bit for word in signals.values() for bit in word]
    take, starts = is_high(step.take), is_high(step.starts)
    watched += [take, *step.observation, starts, *(one for _, one in miter.cycle.checks)]
    watched.append(is_high(step.shows_results))
    watched += [bit for one in step.expectations for bit in one.when + one.value]
    widths = {key: len(word) for key, word in signals.items()}
    widths |= {("reference", one.port): widths["core", one.port] for one in step.expectations}
    file, taken, finished = StringIO(), list[int](), list[int]()
    bus = miter.product.monitor.bus
    with VCDWriter(file, timescale="1 ns", date="") as writer:
        clock = writer.register_var("core", "clk", "wire", 1)
        variables = {key: writer.register_var(*key, "wire", width) for key, width in widths.items()}
        for time, values in enumerate(miter.simulate(stimulus, 1, watched=watched)):
            shown = {
                key: "".join(str(values[bit]) for bit in reversed(word))
                for key, word in signals.items()
            }
            expected = _expected(miter, values)
            shown |= {("reference", port): digits for port, digits in expected.items()}
            writer.change(clock, time * _PERIOD_NS, int(time > 0))
            for key, digits in shown.items():
                writer.change(variables[key], time * _PERIOD_NS, digits)
            writer.change(clock, time * _PERIOD_NS + _PERIOD_NS // 2, 0)
            if values[miter.wrong]:
                writer.flush((time + 1) * _PERIOD_NS)
                break
            if values[take]:
                taken.append(sum(values[bit] << at for at, bit in enumerate(step.observation)))
            if values[starts]:
                finished, taken = taken, []
        else:
            raise ToolError("the model checker's counterexample does not replay")
    port = next(port for port, claim in miter.cycle.checks if not values[claim])
    monitor = miter.product.monitor
    if bus.is_continuous and values[is_high(step.shows_results)]:
        taken = finished  # The results on show are those of the run before this one.
    taken = bus.lanes.by_channel(taken, bus.program.shape.observation_bits)
    asked = [name for name in ("query", "random_bits") if name in monitor.ports]
    context = "".join(f", with {name} {shown['core', name]}" for name in asked)
    difference = (
        f"{port} is {shown['core', port]} and must be {expected[port]}, after {len(taken):,} "
        f"observations{context}, on clock {time:,} of the waveform"
    )
    return Counterexample(difference, _completed(monitor.program, taken), file.getvalue())


def _signals(miter: Miter) -> dict[tuple[str, str], Word]:
    netlist, values = miter.product.netlist, miter.cycle.values
    ports = {name: port for name, port in miter.product.monitor.ports.items() if name != "clk"}
    held = {flip_flop.output for flip_flop in netlist.flip_flops}
    signals = {("core", name): values.wire(name) for name in ports}
    for name, nets in netlist.wires.items():
        if name not in ports and "$" not in name and nets and held.issuperset(nets):
            signals["core", name] = values.wire(name)
    return signals


def _expected(miter: Miter, values: dict[int, int]) -> dict[str, str]:
    """By port, highest bit first, with x where any value is right."""
    ports, digits = miter.product.monitor.ports, dict[str, list[str]]()
    for port, (when,), value, bits in miter.cycle.tick.expectations:
        known = digits.setdefault(port, ["x"] * ports[port].width)
        if values[when] and values[miter.started]:
            for place, bit in zip(bits or (), value, strict=True):
                known[place] = str(values[bit])
    return {port: "".join(reversed(known)) for port, known in digits.items()}


def _completed(program: Program, codes: list[int]) -> str:
    """A code past a block's levels is written as the highest, which is how the block reads it."""
    controller, taken = ReferenceController(program), []
    states = [controller.initial] * program.channels
    for turn, code in enumerate(codes):
        state = states[turn % program.channels]
        block = controller.block(state)
        taken.append(min(code, program.experiment.schedule[block].noise.levels - 1))
        states[turn % program.channels] = controller.step(state, code)
    if program.shape.length is None:
        return program.shape.spell(taken + completion(controller, states[0], 1))
    length = min(program.shape.length * program.channels, MAX_COMPLETED_OBSERVATIONS)
    return program.shape.spell(taken + [1] * (length - len(taken)))
