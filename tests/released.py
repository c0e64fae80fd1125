"""Experiments whose figures were recorded at release 0.1.0, and how those figures are taken."""

import json
from hashlib import sha256
from pathlib import Path

from experiments import random_experiment

from tallygate.hdl import CoreOptions, verilog_files
from tallygate.hdl.flow.tools import run_tool, yosys_module
from tallygate.model import Experiment, TallygateError, memory, paper_experiment, risk
from tallygate.rom import RomImage

SAMPLES = Path(__file__).parent / "samples"


def experiments():
    listed = {f"paper {n} {r}": paper_experiment(n, r) for n, r in [(3, 3), (5, 9), (4, 2)]}
    for path in sorted((SAMPLES / "examples").glob("*.toml")):
        listed[path.stem] = Experiment.load(path)
    for seed in range(12):
        for feature in ("skewed", "lead", "dependent", "unobserved"):
            listed[f"{feature} {seed}"] = random_experiment(seed, **{feature: True})
    return listed


def digest(content):
    return sha256(content).hexdigest()[:16]


def fingerprint(experiment):
    """Exact risks, ROM bytes and widths. The long ones are digests."""
    risks = risk(experiment)
    keys = ("hamming", "vector", "any_diagnosis", "mechanism")
    losses = {key: [getattr(risks, key)] for key in keys} | {"diagnosis": risks.diagnosis}
    figures = {
        key: digest(
            " ".join(f"{one.exact.numerator:x}/{one.exact.denominator:x}" for one in found).encode()
        )
        for key, found in losses.items()
        if found and all(found)
    }
    least = memory(experiment)
    figures |= {"peak_states": least.peak_states, "data_bits": least.data_bits}
    try:
        figures["rom"] = digest(RomImage.compile(experiment).to_bytes())
    except TallygateError:
        figures["rom"] = None
    return figures


def cores():
    """By name, an experiment and its options."""
    paper, listed = paper_experiment(), experiments()
    return {
        "paper": (paper, CoreOptions()),
        "paper, speed": (paper, CoreOptions(optimize="speed")),
        "paper 5 9": (listed["paper 5 9"], CoreOptions()),
        "paper, axis": (paper, CoreOptions(bus="axis")),
        "paper, latency": (paper, CoreOptions(probe_latency=3)),
        "paper, channels": (paper.replace(channels=100), CoreOptions()),
        "qubit": (listed["qubit"], CoreOptions()),
        "xor_chain": (listed["xor_chain"], CoreOptions(optimize="speed")),
        "early_stopping": (listed["early_stopping"], CoreOptions()),
    }


def core_sizes(experiment, options, folder):
    """iCE40 logic cells under each flag set in turn, as `synth` counts them."""
    top = options.module_name(experiment)
    (folder / "core.v").write_text(verilog_files(experiment, options)[f"{top}.v"])
    for flags in ("-nocarry", "-nocarry -nodffe", "", "-nodffe"):  # The likeliest winners first.
        yosys_module(f"read_verilog core.v; synth_ice40 -top {top} {flags}", top, folder)
        packing = "--hx8k --package ct256 --pack-only --json netlist.json --report packed.json"
        run_tool("nextpnr-ice40", packing.split(), folder)
        report = json.loads((folder / "packed.json").read_text())
        yield report["utilization"]["ICESTORM_LC"]["used"]
