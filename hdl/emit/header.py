"""The comment at the top of an emitted file. The datasheet shows the same facts."""

import shlex
import textwrap
from collections.abc import Sequence
from importlib.metadata import version
from itertools import islice

from ...model.experiment import Experiment
from ...model.experiment.readings import Formula, Reading
from ...model.gf2 import set_bits
from ...model.program.program import Program
from ..buses.bus import Bus
from ..buses.timing import timing
from ..core.ports import Port
from ..options import CoreOptions
from .comments import aligned, bullets

SCHEDULE_COLUMNS = ("block", "context", "port", "observations", "noise", "reads")
OWNERSHIP = "This file is yours to use as you wish."
_MAX_TERMS = 8
_INITIAL_CONTENTS = (
    "",
    "This core needs initial contents in its memories. An FPGA loads them with its bitstream, but",
    "an ASIC has none: there, use the logic core, or replace each table by a mask ROM.",
)


def command(
    experiment: Experiment, options: CoreOptions, words: Sequence[str] | None, verb: str = "verilog"
) -> str:
    """`words` chose the experiment. Without them it came from Python, and is named as if saved."""
    chosen = [f"{experiment.name}.toml"] if words is None else words
    return shlex.join(["tallygate", verb, *chosen, *options.flags()])


def brief(experiment: Experiment, parity: Reading) -> str:
    """What a probe or a diagnosis reads, as text. A long XOR is cut short."""
    if isinstance(parity, Formula):
        return parity.text
    terms = parity.row.bit_count()
    if terms <= _MAX_TERMS:
        return experiment.spell(parity)
    shown = [experiment.unknowns[index] for index in islice(set_bits(parity.row), _MAX_TERMS // 2)]
    return " ^ ".join([*shown, f"... ({terms:,} unknowns)", *["1"] * parity.constant])


def schedule_rows(program: Program) -> list[tuple[str, ...]]:
    experiment, lengths = program.experiment, {}
    for stage in program.stages:
        first, *others = sorted(stage.blocks)
        lengths[first] = stage.rule.length_in_words()
        lengths |= dict.fromkeys(others, f"with block {first}")
    rows: list[tuple[str, ...]] = []
    for index, block in enumerate(experiment.schedule):
        port = f"{experiment.port_number(block.port)} ({block.port})"
        reads = brief(experiment, experiment.reading(block.context, block.port))
        length = lengths.get(index, "none")
        rows.append((str(index), block.context or "-", port, length, str(block.noise), reads))
    return rows


def port_row(port: Port) -> tuple[str, ...]:
    layout = ", ".join(f"{field.bits} {field.name}" for field in port.fields)
    meaning = f"{port.meaning}: {layout}" if layout else port.meaning
    return port.name, "in" if port.is_input else "out", str(port.width), meaning


def result_rows(experiment: Experiment) -> list[tuple[str, ...]]:
    ports = experiment.ports if experiment.queries else ()
    rows = [(f"response[{bit}]", f"port {port} at query") for bit, port in enumerate(ports)]
    rows += [
        (f"diagnosis[{bit}]", brief(experiment, parity))
        for bit, parity in enumerate(experiment.diagnoses)
    ]
    if experiment.loss.unsure is not None:
        rows.append(("unsure[i]", "diagnosis i is unanswered, and reads 0"))
    guessed = [name for name, policy in experiment.unobserved.items() if policy == "guess"]
    return [
        *rows,
        *((f"random_bits[{bit}]", f"stands for {one}") for bit, one in enumerate(guessed)),
    ]


def provenance(
    program: Program, options: CoreOptions, words: Sequence[str] | None, verb: str
) -> list[str]:
    """The lines that say how to make a file again."""
    origin = (
        ":" if words is not None else " from Python. With the experiment saved, this does the same:"
    )
    if program.has_own_rules:
        origin = " from Python, with rules of your own. This gives the core without them:"
    capped = [
        f"To fit in state_bits = {program.experiment.state_bits}, its rules were searched for. Its "
        "decisions need not be the Bayes ones;",
        "tallygate risk gives their exact loss, and a bound on that of any rules within the cap.",
    ]
    return [
        f"Made by tallygate {version('tallygate')}{origin}",
        f"  {command(program.experiment, options, words, verb)}",
        *(capped if program.is_capped else ()),
    ]


def schedule_and_results(program: Program, results: Sequence[Sequence[str]]) -> list[str]:
    lines = ["Schedule", *aligned([SCHEDULE_COLUMNS, *schedule_rows(program)])]
    lines += ["", "Results", *aligned(results)]
    if listed := program.experiment.queries:
        queries = "Listed queries: " + " ".join(query or "-" for query in listed)
        lines += textwrap.wrap(queries, 96, initial_indent="  ", subsequent_indent="    ")
    return lines


def header(bus: Bus, unit: str, made_by: Sequence[str]) -> list[str]:
    """The lines of the comment. `unit` is the language's word for a module."""
    return [
        f"{unit} {bus.module_name}: decides hidden bits from noisy one-bit probes.",
        OWNERSHIP,
        *(_INITIAL_CONTENTS if bus.options.core == "rom" else ()),
        "",
        *made_by,
        "",
        "Ports",
        *aligned([port_row(port) for port in bus.ports.values()]),
        "",
        "Timing",
        *bullets(timing(bus)),
        "",
        *schedule_and_results(bus.program, result_rows(bus.program.experiment)),
    ]
