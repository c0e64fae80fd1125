"""Testing the bench: faults that Yosys `mutate` plants in the synthesized core."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from falling_edge import EXPOSE, on_one_edge

from tallygate.hdl.buses.choice import choose_bus
from tallygate.hdl.flow.gate_level import gates_script
from tallygate.hdl.flow.tools import run_tool
from tallygate.hdl.options import CoreOptions
from tallygate.hdl.verilog import verilog
from tallygate.model.errors import ToolError
from tallygate.model.experiment import Experiment
from tallygate.sim.bench.batches import Job
from tallygate.sim.bench.comparison import make_batches
from tallygate.sim.bench.coverage import Coverage
from tallygate.sim.bench.harness import TOP, Harness
from tallygate.sim.bench.oracle import Oracle
from tallygate.sim.bench.pins import Pins
from tallygate.sim.bench.runner import run_bench

_SELECTOR = "mutant"


class Mutants(NamedTuple):
    """`commands` made the mutants. `survivors` maps a command's place to that mutant's Verilog."""

    commands: list[str]
    survivors: dict[int, str]


def play(source, harness, job, variant_port):
    """The first failure of each variant that has one."""
    text = source + harness.verilog(variant_port)
    return run_bench("tallygate.sim.bench.core_bench", text, TOP, job).verdict()


def hunt_mutants(
    experiment: Experiment, options: CoreOptions, number: int, seed: int = 1
) -> Mutants:
    """Run the bench of `simulate` on each mutant, at its ports, as far as the first mismatch.

    One netlist holds them all behind a selector, so one run of the simulator is enough. No X is
    used: it could fail a mutant whose behaviour is right.
    """
    bus = choose_bus(experiment, options)
    harness, coverage = Harness(bus, None), Coverage(bus, seed=seed, cycles=None, with_x=False)
    batches = make_batches(coverage.runs(), Oracle(bus), harness)
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "core.v").write_text(verilog(experiment, options), encoding="utf-8")
        _yosys(
            folder,
            gates_script(options.module_name(experiment)),
            # Each flip-flop gets a name and a wire of its own.
            "splitnets; opt_clean -purge; rename -hide; rename -enumerate",
            "write_rtlil gates.il",
            f"mutate -list {number} -seed {seed} -ctrl {_SELECTOR} 32 1 -o mutants.ys",
            "script mutants.ys",
            "write_verilog -noattr mutants.v",
        )
        listed = (folder / "mutants.ys").read_text(encoding="utf-8").splitlines()
        commands = [
            re.sub(r" -ctrl \S+ \d+ \d+| -(src|wire|wirebit) \S+", "", one) for one in listed
        ]
        source = (folder / "mutants.v").read_text(encoding="utf-8")
        registers = frozenset(re.findall(r"^  reg (\w+);", source, re.MULTILINE))
        job = Job(batches, registers, variants=range(len(commands) + 1))
        caught = play(source, harness, job, variant_port=_SELECTOR)
        if 0 in caught:
            raise ToolError("the synthesized core fails the bench before any mutation")

        top, pins = options.module_name(experiment), Pins(bus)
        alive = [place for place in range(len(commands)) if place + 1 not in caught]
        survivors = {place: _alone(folder, commands[place], top, pins) for place in alive}
    return Mutants(commands, survivors)


def _alone(folder: Path, command: str, top: str, pins: Pins) -> str:
    """One mutant as Verilog that the prover can read."""
    inverted = re.search(r"-mode inv .*-cell (\S+) -port C ", command)
    _yosys(
        folder,
        "read_rtlil gates.il",
        EXPOSE if inverted else command,
        "write_verilog -noattr one.v",
    )
    text = (folder / "one.v").read_text(encoding="utf-8")
    return on_one_edge(text, top, pins, inverted[1]) if inverted else text


def _yosys(folder: Path, *commands: str) -> None:
    run_tool("yosys", ["-q", "-p", "; ".join(commands)], folder)
