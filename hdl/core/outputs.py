"""A core's outputs: the probe from the clock, and the results from the kept bits."""

from collections.abc import Sequence
from itertools import islice

from amaranth import Cat, Const, Module, Value

from ...model.gf2 import set_bits
from ...model.program.controller import Probe, context_number
from ...model.program.program import Output, Program
from .clock import MAX_CASE_ROWS, Clock
from .component import PlainPorts
from .gates import LOW, any_of, choose_bits, many_bits, minor_wire, parity
from .lookup import decide, lookup
from .marks import Topic, describe

# A sum of more bits than this builds on the one before it, if that is less work.
_LONG_SUM = 16
_MAX_NAMED_TERMS = 4
_MAX_LISTED_CONTEXT_BITS = 12


def drive_probe(
    m: Module, ports: PlainPorts, program: Program, clock: Clock, choice: Value = LOW
) -> None:
    """`choice` picks among the probes of a stage that has several."""
    shown: list[Value] = []
    places = max(len(stage.probes) for stage in program.stages)
    if places > 1 and len(program.stages) == 1:
        shown, places = _chosen_probe(m, ports, program.stages[0].probes, choice), 0
    for place in range(places):
        probes = [next(iter(stage.probes[place:]), None) for stage in program.stages]
        contexts = [probe and context_number(probe.context) for probe in probes]
        numbers = [probe and probe.port for probe in probes]
        bits = clock.by_block("probe_context", contexts, len(ports.probe_context), as_case=True)
        bits = bits + clock.by_block("probe_port", numbers, len(ports.probe_port), as_case=True)
        shown = choose_bits(choice == place, bits, shown) if place else bits
    context_bits = len(ports.probe_context)
    m.d.comb += ports.probe_context.eq(Cat(shown[:context_bits]))
    m.d.comb += ports.probe_port.eq(Cat(shown[context_bits:]))
    describe(clock.topic, ports.probe_context, ports.probe_port)


def _chosen_probe(
    m: Module, ports: PlainPorts, probes: Sequence[Probe], choice: Value
) -> list[Value]:
    """With one stage, the probe is a table of the choice alone."""
    context_bits = len(ports.probe_context)
    words = [context_number(one.context) | one.port << context_bits for one in probes]
    width, as_case = context_bits + len(ports.probe_port), len(words) <= MAX_CASE_ROWS
    return lookup(m, "probe", list(choice), dict(enumerate(words)), width, as_case=as_case)


def drive_results(m: Module, ports: PlainPorts, program: Program, data: Value) -> None:
    """`data` holds the kept bits, the newest lowest."""
    kept = many_bits(m, data[: program.kept_bits])[::-1]
    random = ports.random_bits
    sums: dict[int, Value] = {}

    def value(output: Output) -> Value:
        if output.kept not in sums:
            previous = next(reversed(sums), 0)
            terms, mask = [], output.kept
            if mask.bit_count() > _LONG_SUM + (mask ^ previous).bit_count():
                terms, mask = [sums[previous]], mask ^ previous
            terms += [kept[bit] for bit in set_bits(mask)]
            total = parity(*terms)
            name = _sum_name(output.kept, len(kept))
            sums[output.kept] = minor_wire(m, name, total) if len(terms) > 1 else total
        constant = Const(output.constant, 1)
        return parity(
            sums[output.kept], *(random[bit] for bit in set_bits(output.random)), constant
        )

    query = list(ports.query)
    numbers = list(map(context_number, program.responses))
    response = [
        decide(query, dict(zip(numbers, outputs, strict=True)), value)
        for outputs in zip(*program.responses.values(), strict=True)
    ]
    for port, bits in (
        (ports.response, response),
        (ports.diagnosis, list(map(value, program.diagnoses))),
        (ports.unsure, list(map(value, program.unsure))),
    ):
        shown = Cat(bits)
        if program.experiment.secret:
            shown &= ports.done.replicate(len(bits))
        m.d.comb += port.eq(shown)
    if len(ports.query_known):
        m.d.comb += ports.query_known.eq(is_answered(m, ports.query, program))
    note = "Each result is an XOR of decisions."
    if len(ports.response):
        note += " For a response, the query picks which."
    if program.experiment.secret:
        note += " Until the run is over they read 0."
    results = [port for port in (ports.response, ports.diagnosis, ports.unsure) if len(port)]
    describe(Topic.READOUT, *results, ports.query_known, note=note)


def _sum_name(mask: int, width: int) -> str:
    """A sum is named after the places of its bits in the data register."""
    places = [str(width - 1 - bit) for bit in islice(set_bits(mask), _MAX_NAMED_TERMS)]
    more = f"_to_{width - mask.bit_length()}" if mask.bit_count() > _MAX_NAMED_TERMS else ""
    return f"xor_{'_'.join(places)}{more}"


def is_answered(m: Module, query: Value, program: Program) -> Value:
    known = list(map(context_number, program.responses))
    if len(query) > _MAX_LISTED_CONTEXT_BITS:
        return any_of(*(query == number for number in known))
    table = dict.fromkeys(range(1 << len(query)), 0) | dict.fromkeys(known, 1)
    return lookup(m, "is_known", list(query), table)[0]
