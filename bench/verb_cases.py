"""The inputs of `verbs.py`. Each case writes its files when it is drawn, over the last one's."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from large_experiments import (
    checked_pairs,
    each,
    parity_experiment,
    sensor_array,
    switch_bank,
    under_cap,
    under_deadline,
)
from stopwatch import Job

from tallygate.cli.report.datasheet import Datasheet
from tallygate.hdl import CoreOptions, c_header, prove, synthesize, verilog_files, vhdl_files
from tallygate.hdl.verilog import verilog
from tallygate.model import (
    Capture,
    Experiment,
    ReferenceController,
    fit,
    keys,
    memory,
    moments,
    paper_experiment,
    plan,
    replay,
    risk,
    witness,
)
from tallygate.model.risks import Bursts
from tallygate.model.widths import memory_curve
from tallygate.rom import RomImage
from tallygate.sim import fault_bench, simulate

CALCULATED, BUILT, SEARCHED = (8, 128, 1280), (4, 12, 120), (6, 60)
# Seconds for the whole command, on the paper's experiment and on the small input.
TARGETS = {"risk": 0.3, "memory": 0.3, "verilog": 1.5}
RUN_TARGET = 2
BURSTS = ("1/50", "1/6", "2/5")


class Case(NamedTuple):
    """`words` follow `tallygate` in the command, and `call` does the same job from Python."""

    size: str
    words: list[str]
    call: Job | None
    target: float | None = None


def saved(experiment: Experiment) -> str:
    experiment.save("input.toml")
    return "input.toml"


def by_unknowns(
    command: str,
    function: Callable[[Experiment], object],
    sizes: tuple[int, ...],
    build: Callable[[int], Experiment] = sensor_array,
) -> Iterator[Case]:
    target = TARGETS.get(command) if build is sensor_array else None
    if target:
        yield Case("the paper's", [command], partial(function, paper_experiment()), target)
    for size in sizes:
        experiment = build(size)
        words, call = [*command.split(), saved(experiment)], partial(function, experiment)
        yield Case(f"{size:,} unknowns", words, call, target if size == sizes[0] else None)


def capped_array(size: int) -> Experiment:
    return under_cap(sensor_array(size))


def adaptive_bank(size: int) -> Experiment:
    return under_deadline(switch_bank(size))


def adaptive_plans() -> Iterator[Case]:
    for size in SEARCHED:
        experiment = switch_bank(size)
        words = ["plan", saved(experiment), "--adaptive", "--target=0.1"]
        call = partial(plan, experiment, adaptive=True, target="0.1")
        yield Case(f"{size} unknowns", words, call)


def curves() -> Iterator[Case]:
    for repeats in (11, 111):
        experiment = parity_experiment(each(1), each(1), {"repeats": repeats, "noise": "0.37"})
        words = ["memory", saved(experiment), "--curve"]
        yield Case(f"1 unknown, {repeats} reads", words, partial(memory_curve, experiment))


def lanes() -> Iterator[Case]:
    for channels, width in ((768, 16), (7680, 160)):
        experiment = switch_bank(2).replace(channels=channels)
        words = ["verilog", saved(experiment), f"--lanes={width}"]
        call = partial(verilog_files, experiment, CoreOptions(lanes=width))
        yield Case(f"{width} of {channels:,} channels", words, call)


def images() -> Iterator[Case]:
    for size, repeats in ((4, 5), (8, 25), (8, 107)):
        experiment = sensor_array(size, repeats)
        label = f"{RomImage.compile(experiment).layout.bytes / 1000:,.0f} kB"
        yield Case(label, ["rom", saved(experiment)], partial(RomImage.compile, experiment))


def captures() -> Iterator[Case]:
    def case(label: str, experiment: Experiment, runs: int, target: float | None = None) -> Case:
        controller, width = ReferenceController(experiment), experiment.length or 120
        generator = np.random.default_rng(0)
        noise = float(experiment.schedule[0].noise.flips("this bench").misread(0))
        with Path("capture.txt").open("wb") as file:
            for _ in range(100):
                rows = (generator.random((runs // 100, width)) < noise).astype(np.uint8)
                taken = np.arange(width) < replay(controller, rows).ends[:, -1:]
                lines = np.insert((rows + ord("0")) * taken, width, ord("\n"), axis=1)
                file.write(lines.tobytes().replace(b"\0", b""))

        def call() -> object:
            return Capture.load("capture.txt", experiment.length).replay(controller)

        words = ["run", saved(experiment), "--capture", "capture.txt", "--json"]
        return Case(f"{runs:,} {label}", words, call, target)

    yield case("of the paper's", paper_experiment(), 10**6, RUN_TARGET)
    checked = parity_experiment(checked_pairs(4), each(4), {"repeats": 3}, {"repeats": 6})
    for runs in (1000, 10**5, 10**6):
        yield case("transcripts", checked, runs)
    leads = parity_experiment(each(8), each(8), {"lead": 2}, {"lead": 3, "repeats": 9})
    yield case("that end early", leads, 10**6)


def power_ups(verb: str) -> Iterator[Case]:
    """An SRAM whose cells have a Gaussian bias. A larger one holds a longer key."""

    def load() -> Capture:
        return Capture.load_cells("sram.txt", rows="sweeps")

    def rebuild() -> object:
        helper = keys.HelperData.load("chip/helper.mem")
        return keys.rebuild(Experiment.load("chip/key.toml"), helper, load())

    capture = ["--capture=sram.txt", "--rows=sweeps"]
    for cells, bits in ((16_384, 128), (163_840, 1280)):
        generator = np.random.default_rng(cells)
        bias = generator.normal(0.4, 8, cells)
        np.savetxt("sram.txt", generator.normal(bias, 1, (21, cells)) > 0, "%d", delimiter="")
        size, enrol = f"{cells:,} cells", ["enrol", *capture, f"--bits={bits}", "--force"]
        if verb == "fit":
            yield Case(size, [verb, *capture], lambda: fit(load().observations))
        elif verb == "enrol":
            yield Case(size, enrol, partial(lambda bits: keys.enrol(load(), bits=bits), bits))
        else:
            program = Path(sys.executable).with_name("tallygate")
            subprocess.run([program, *enrol, "-o", "chip"], check=True, capture_output=True)
            yield Case(size, [verb, "chip/key.toml", *capture], rebuild)


def automata() -> Iterator[Case]:
    for width in (10, 100, 1000):
        call = partial(witness.survey_automata, width)
        yield Case(f"width {width:,}", ["witness", "eca", f"--width={width}"], call)


def rings() -> Iterator[Case]:
    base = 0x5A3C96E1

    def call(width: int, rules: int) -> object:
        ring = witness.RingAutomata(witness.nearby_rules(base, 2, 3, rules, 0), 2, width)
        return witness.identify(ring, partial(ring.step, base), confirm=True)

    for width, rules in ((24, 40), (240, 400)):
        shape = [f"--width={width}", f"--set-size={rules}", "--flips=3"]
        words = ["witness", "ring", f"--base={base}", f"--truth={base}", *shape]
        yield Case(f"width {width}, {rules} rules", words, partial(call, width, rules))


def networks() -> Iterator[Case]:
    for width, depth in ((32, 4), (128, 16), (256, 40)):
        weights = moments.random_network(width, depth, seed=91)
        shape = [f"--width={width}", f"--depth={depth}", "--seed=91", "--method=plain"]
        call = partial(moments.compare, weights, "plain")
        yield Case(f"{width} x {depth}", ["moments", "estimate", *shape], call)


# Each is a generator, so it writes nothing until it is chosen.
CASES: dict[str, Iterator[Case]] = {
    "init": iter([Case("the starter", ["init"], None)]),
    "fit": power_ups("fit"),
    "check": by_unknowns("check", witness.check_schedule, CALCULATED),
    "risk": by_unknowns("risk", risk, CALCULATED),
    "risk state_bits": by_unknowns("risk", risk, SEARCHED, capped_array),
    "risk deadline": by_unknowns("risk", risk, SEARCHED, adaptive_bank),
    "plan": by_unknowns("plan", lambda one: plan(one, budget=one.length), CALCULATED),
    "plan adaptive": adaptive_plans(),
    "plan bursts": by_unknowns(
        f"plan --bursts {' '.join(BURSTS)}",
        partial(plan, bursts=Bursts(*BURSTS)),
        SEARCHED,
        switch_bank,
    ),
    "memory": by_unknowns("memory", lambda one: memory(one).widths, CALCULATED),
    "memory curve": curves(),
    "run": captures(),
    "enrol": power_ups("enrol"),
    "rebuild": power_ups("rebuild"),
    "verilog": by_unknowns("verilog", verilog_files, CALCULATED),
    "verilog lanes": lanes(),
    "verilog axil": by_unknowns(
        "verilog --bus axil", partial(verilog_files, options=CoreOptions(bus="axil")), BUILT[1:]
    ),
    "verilog state_bits": by_unknowns("verilog", verilog_files, SEARCHED, capped_array),
    "verilog deadline": by_unknowns("verilog", verilog_files, SEARCHED, adaptive_bank),
    "vhdl": by_unknowns("vhdl", vhdl_files, CALCULATED),
    "c": by_unknowns("c", c_header, CALCULATED),
    "rom": images(),
    "sim": by_unknowns("sim", simulate, BUILT),
    "prove": by_unknowns("prove", prove, BUILT),
    "testbench": by_unknowns("testbench", fault_bench, (4, 8, 80)),
    "synth": by_unknowns("synth", lambda one: synthesize(verilog(one), one.name, "ice40"), BUILT),
    "report": by_unknowns("report", lambda one: Datasheet(one, CoreOptions(), []), CALCULATED),
    "witness suite": by_unknowns("witness suite", witness.design_suite, CALCULATED),
    "witness eca": automata(),
    "witness ring": rings(),
    "moments estimate": networks(),
}
