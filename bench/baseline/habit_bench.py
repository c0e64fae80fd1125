"""cocotb tests of the two designs of habit: each decides by its rule, at one read a clock."""

import logging
import os
import random
from ctypes import byref, c_uint32
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, FallingEdge
from cocotbext.axi import ApbBus, ApbMaster, AxiStreamBus, AxiStreamSink, AxiStreamSource

from tallygate.sim import SimulatedCpu

FIRMWARE = Path(__file__).parents[2] / "examples" / "self_test" / "firmware.c"
RUNS, CLOCK_NS = 100, 10


async def reset(core):
    """Returns the design's rule."""
    logging.getLogger(f"cocotb.{core._name}").setLevel("WARNING")
    core.rst_n.value = 0
    Clock(core.clk, CLOCK_NS, "ns").start(start_high=False)
    await ClockCycles(core.clk, 2)
    return int(core.READS.value), int(core.NEEDED.value)


def random_bits(count):
    return [random.getrandbits(1) for _ in range(count)]


@cocotb.test(skip=cocotb.top._name != "majority_axis", timeout_time=1, timeout_unit="ms")
async def a_majority_is_taken(core):
    reads, needed = await reset(core)
    source = AxiStreamSource(AxiStreamBus.from_prefix(core, "s_axis_obs"), core.clk)
    sink = AxiStreamSink(AxiStreamBus.from_prefix(core, "m_axis_result"), core.clk)
    core.rst_n.value = core.m_axis_probe_tready.value = 1
    for stalls in (0, 0.9):
        sink.set_pause_generator(iter(lambda stalls=stalls: random.random() < stalls, None))
        shots, start = [random_bits(reads) for _ in range(RUNS)], get_sim_time("ns")
        for shot in shots:
            source.send_nowait(shot)
        for shot in shots:
            assert (await sink.recv()).tdata[0] == (sum(shot) >= needed)
        assert stalls or get_sim_time("ns") - start < (RUNS * reads + 5) * CLOCK_NS


@cocotb.test(skip=cocotb.top._name != "lanes_apb", timeout_time=1, timeout_unit="ms")
async def each_lane_is_tested(core):
    """Through the example's own firmware, with the driver that was generated for our core."""
    reads, needed = await reset(core)
    master = ApbMaster(ApbBus.from_prefix(core, "s_apb"), core.clk)
    cpu, failures = SimulatedCpu(master, os.environ["SELF_TEST_HEADER"], FIRMWARE), {}
    core.rst_n.value = core.obs_valid.value = 1

    async def answer():
        while True:
            await FallingEdge(core.clk)
            if core.obs_ready.value == 1:
                core.obs_data.value = fails = random.getrandbits(1)
                failures.setdefault(int(core.probe_context.value), []).append(fails)

    cocotb.start_soon(answer())
    for _ in range(RUNS):
        failures.clear()
        found = await cpu.call("test_link", 0, byref(c_uint32()))
        assert {lane: len(own) for lane, own in failures.items()} == dict.fromkeys(
            (1, 2, 4, 8), reads
        )
        assert found == sum(lane for lane, own in failures.items() if sum(own) >= needed)
