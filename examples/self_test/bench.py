"""The firmware tests made-up boards through the core. It needs the files of docs/self-test.md."""

import logging
import random
from ctypes import byref, c_uint32
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge
from cocotbext.axi import ApbBus, ApbMaster

from tallygate.model import UNSURE, Experiment, rate_text, risk, score
from tallygate.sim import SimulatedCpu

LANES, RETRIES, BOARDS = range(4), 2, 150


class Link:
    """Answers each probe. `faults` is a mask of lanes, which a retry finds as it was."""

    def __init__(self, core):
        self.faults = self.patterns = 0
        cocotb.start_soon(self._answer(core))

    async def _answer(self, core):
        while True:
            await FallingEdge(core.clk)
            core.obs_valid.value = is_asked = core.obs_ready.value == 1
            if is_asked:
                chain = int(core.probe_context.value)
                fails = 0.9 if chain & self.faults else 0.01 * chain.bit_count()
                core.obs_data.value = random.random() < fails
                self.patterns += 1


@cocotb.test()
async def boards_are_diagnosed_as_predicted(core):
    logging.getLogger("cocotb.self_test").setLevel("WARNING")
    Clock(core.clk, 10, "ns").start()
    core.rst_n.value = 0
    master = ApbMaster(ApbBus.from_prefix(core, "s_apb"), core.clk)
    cpu = SimulatedCpu(master, "build/self_test_regs.h", Path(__file__).with_name("firmware.c"))
    await ClockCycles(core.clk, 2)
    core.rst_n.value = 1
    link, experiment = Link(core), Experiment.load("self_test.toml")
    predicted = risk(experiment, retries=RETRIES)

    async def test_boards(known_faults):
        """The score, and the patterns that each board took."""
        truths, answers, patterns, unsure = [], [], [], c_uint32()
        for _ in range(BOARDS):
            link.faults = known_faults | sum((random.random() < 0.01) << lane for lane in LANES)
            link.patterns = 0
            found = await cpu.call("test_link", RETRIES, byref(unsure))
            truths.append([link.faults >> lane & 1 for lane in LANES])
            answers.append([UNSURE if unsure.value >> at & 1 else found >> at & 1 for at in LANES])
            patterns.append(link.patterns)
        return score(experiment, np.array(answers), np.array(truths)), np.array(patterns)

    def check(name, counted, loss):
        print(f"{name}: {counted.times} of {counted.runs}, predicted {rate_text(loss.value)}")
        assert counted.rate.low <= loss.value <= counted.rate.high

    scores, patterns = await test_boards(0)
    check("ordinary boards with a wrong answer", scores["any_diagnosis"], predicted.any_diagnosis)
    print(f"patterns a board: {patterns.mean():.2f}, predicted {float(predicted.observations):.2f}")
    assert abs(patterns.mean() - predicted.observations) < 0.6

    # Faults are rare, so to see how they are handled the next boards all have one.
    scores, patterns = await test_boards(0b0100)
    check("faults of lane2 that were missed", scores["miss[2]"], predicted.miss[2])
    print(f"and left unsure: {scores['unsure[2]'].times}, after {patterns.mean():.2f} patterns")
    assert scores["unsure[2]"].times < BOARDS / 10
