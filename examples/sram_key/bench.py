"""The core between the made-up SRAM and a ROM of helper data. Each power-up must give the key."""

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge
from device import power_up

from tallygate.model.keys import HelperData, load_key

HELPER = HelperData.load("chip/helper.mem")
KEY = load_key("chip/key.hex", HELPER.bits)


@cocotb.test(timeout_time=1, timeout_unit="ms")
@cocotb.parametrize(boot=range(3))
async def a_power_up_gives_the_key(core, boot):
    cells = power_up(np.random.default_rng([cocotb.RANDOM_SEED, boot]))
    sram = np.packbits(cells, bitorder="little").view("<u4").tolist()
    Clock(core.clk, 10, "ns").start()
    core.rst_n.value, core.word_valid.value, core.result_channel.value = 0, 1, 0
    await ClockCycles(core.clk, 2)
    core.rst_n.value = 1

    while not core.done.value:  # Both memories are synchronous, and hold their outputs.
        await RisingEdge(core.clk)
        if core.word_read.value:
            address = int(core.word_address.value) % len(HELPER.skips)
            core.word_cells.value = sram[address]
            core.word_skips.value = HELPER.skips[address]
            core.word_offsets.value = HELPER.offsets[address]

    key, lanes = 0, len(core.diagnosis)
    for word in range(HELPER.bits // lanes):
        core.result_channel.value = word
        await RisingEdge(core.clk)
        await FallingEdge(core.clk)
        key |= int(core.diagnosis.value) << word * lanes
    assert key == KEY
