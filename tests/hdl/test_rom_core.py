import gc
import json
import random
import re

import pytest
from amaranth.hdl import ResetInserter, Signal
from amaranth.sim import Simulator
from brute_force import number
from experiments import example, random_experiment
from outside_readers import icarus
from sweeps import seeds

from tallygate.hdl.core.rom_core import RomCore
from tallygate.hdl.core.rom_tables import core_tables
from tallygate.hdl.flow.tools import run_tool
from tallygate.hdl.options import CoreOptions
from tallygate.hdl.verilog import verilog, verilog_files
from tallygate.model import Experiment, ReferenceController, TallygateError, paper_experiment, run
from tallygate.model.program.layers import tabulate
from tallygate.rom import RomImage


def simulate(core, bench):
    """Runs `bench(ctx, reset)`."""
    reset = Signal()
    simulator = Simulator(ResetInserter(reset)(core))
    simulator.add_clock(1e-6)

    async def testbench(ctx):
        await bench(ctx, reset)

    simulator.add_testbench(testbench)
    simulator.run()


def check_against_reference(experiment, runs):
    """Stalls, resets in mid-run, late observations, and every query, on every cycle."""
    core, reference = RomCore(experiment), ReferenceController(experiment)
    image, ports = core.image.controller(), core.signature.members
    rng = random.Random(0)
    contexts = {int("0" + context, 2): context for context in reference.contexts}

    def get(ctx, name, default=0):
        return ctx.get(getattr(core, name)) if name in ports else default

    async def offer(ctx, valid):
        bit = rng.randrange(2)
        ctx.set(core.obs_valid, valid)
        ctx.set(core.obs_data, bit)
        await ctx.tick()
        return bit

    async def one_run(ctx, stop):
        state, stored = reference.initial, image.initial
        while not reference.finished(state):
            context, port = reference.probe(state)
            assert (get(ctx, "probe_context"), get(ctx, "probe_port")) == (
                int("0" + context, 2),
                port,
            )
            assert (get(ctx, "obs_ready"), get(ctx, "done")) == (1, 0)
            assert (ctx.get(core.clock), ctx.get(core.data)) == stored
            assert not experiment.secret or get(ctx, "response") == get(ctx, "diagnosis") == 0
            if state.clock == stop:
                return
            bit = await offer(ctx, valid := rng.random() < 0.8)
            if valid:
                state, stored = reference.step(state, bit), image.step(stored, bit)
        assert (get(ctx, "obs_ready"), get(ctx, "done")) == (0, 0)
        queries = 1 << len(core.query) if "query" in ports else 1
        for query in range(queries):
            for value in (query, None):
                if "query" in ports:  # A later query must not show before the next edge.
                    ctx.set(core.query, rng.randrange(queries) if value is None else value)
                if value is not None:
                    await offer(ctx, rng.randrange(2))
            expected = reference.readout(state, contexts.get(query))
            assert (get(ctx, "obs_ready"), get(ctx, "done")) == (0, 1)
            assert get(ctx, "diagnosis") == number(expected.diagnosis)
            assert get(ctx, "query_known", bool(contexts)) == (query in contexts)
            assert query not in contexts or get(ctx, "response") == number(expected.response)

    async def bench(ctx, reset):
        for index in range(runs):
            ctx.set(core.clock, rng.randrange(1 << len(core.clock)))
            ctx.set(reset, 1)
            await offer(ctx, rng.randrange(2))
            ctx.set(reset, 0)
            await one_run(ctx, rng.randrange(experiment.length) if index % 4 == 1 else None)

    simulate(core, bench)


ONE_BIT = {"name": "one", "unknowns": ["a"], "ports": ["p"], "system": {"": ["a"]}, "noise": 0.1}


@pytest.mark.parametrize(
    "experiment",
    [
        paper_experiment(),
        paper_experiment().with_interface("prediction"),
        paper_experiment(1, 4).replace(secret=True),
        example("xor_chain"),
        Experiment(**ONE_BIT, schedule=[{"repeats": 1}], queries=[""]),
        Experiment(**ONE_BIT, schedule=[{"repeats": 2}], diagnoses=["1"]),
    ],
    ids=["joint", "prediction", "secret", "xor_chain", "one_observation", "one_state"],
)
def test_core_follows_the_reference(experiment):
    check_against_reference(experiment, runs=12)


@pytest.mark.parametrize("seed", seeds(12, 24))
def test_core_follows_the_reference_on_random_experiments(seed):
    experiment = random_experiment(seed, skewed=seed % 2, dependent=seed % 3 == 0)
    check_against_reference(experiment.replace(secret=seed % 4 == 0), runs=6)


def test_the_trimmed_update_table_holds_every_reachable_transition():
    image = RomImage.compile(paper_experiment(3, 5))
    tables, bits, stored = image.tables, image.layout.state_bits, core_tables(image, "audit")
    for time, states in enumerate(tabulate(image.controller()).data[:-1]):
        base = number(stored.schedule[time - 1, 5:].tolist())
        for state in states.tolist():
            word = number(stored.update[base | state].tolist())
            assert [word % (1 << bits), word >> bits] == tables.update[time, state].tolist()


def test_the_papers_core_takes_three_ecp5_blocks(tmp_path):
    (tmp_path / "core.v").write_text(verilog(paper_experiment(), CoreOptions("rom")))
    script = "read_verilog core.v; synth_ecp5 -run :map_ffram; tee -o cells.json stat -json"
    run_tool("yosys", ["-q", "-p", script], tmp_path)
    cells = json.loads((tmp_path / "cells.json").read_text())["design"]["num_cells_by_type"]
    assert cells["DP16KD"] == 3


def run_in_icarus(folder, source, transcript, then=""):
    """From X: one clock of reset, the transcript, and the results at query 010."""
    (folder / "core.v").write_text(source)
    feed = "".join(f"obs_data = {bit}; tick; " for bit in transcript)
    bench = f"""module bench;
      reg clk = 0, rst = 1, obs_valid = 1, obs_data = 1;
      audit_rom core(.clk(clk), .rst(rst), .obs_valid(obs_valid), .obs_data(obs_data), .query(3'b010));
      task tick; begin #1 clk = 1; #1 clk = 0; end endtask
      initial begin
        tick; rst = 0; {feed} tick;
        $display("%0d %0d %0d", core.done, core.response, core.diagnosis); {then}
      end
    endmodule"""  # noqa: E501
    return icarus(folder, bench, "core.v").splitlines()


TRANSCRIPTS = ["110001011100111010000101", "001111100010000111110011"]


@pytest.mark.parametrize("from_files", [False, True])
def test_verilog_runs_from_unknown_registers_with_either_initialiser(tmp_path, from_files):
    experiment = paper_experiment()
    reference = ReferenceController(experiment)
    files = verilog_files(experiment, CoreOptions("rom", readmemh=from_files))
    source = files.pop("audit_rom.v")
    assert "always @*" not in source and not re.search(r"^ *reg [^;]*=", source, re.MULTILINE)
    assert len(files) == 3 * from_files
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    for transcript in TRANSCRIPTS:
        response, diagnosis = reference.readout(run(reference, transcript), "010")
        shown = run_in_icarus(tmp_path, source, transcript)
        assert shown == [f"1 {number(response)} {number(diagnosis)}"]


def test_a_secret_is_in_no_register_one_clock_after_reset(tmp_path):
    source = verilog(paper_experiment().replace(secret=True), CoreOptions(core="rom"))
    registers = re.findall(r"^ *reg (?:\[\d+:0\] )?(\w+);", source, re.MULTILINE)
    show = f"$display({', '.join(f'core.{name}' for name in registers)});"
    then = f"{show} rst = 1; obs_valid = 0; tick; rst = 0; tick; {show}"
    first, second = (run_in_icarus(tmp_path, source, one, then) for one in TRANSCRIPTS)
    assert first[1] != second[1] and first[2] == second[2]


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        (paper_experiment().replace(channels=2), "channels: the ROM core runs one channel"),
        (paper_experiment(101, 101), "memory of .* words, and the limit is 1,048,576"),
    ],
)
@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_refusals(experiment, message):
    with pytest.raises(TallygateError, match=message):
        RomCore(experiment)
    gc.collect()  # The refused component warns when it goes.
