"""The core reads the made-up qubit. It needs the files of docs/qubit-readout.md."""

import logging

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource
from device import shots

from tallygate.model import Experiment, rate_text, risk, score

SHOTS = 800


@cocotb.test()
async def shots_are_decided_as_predicted(core):
    experiment = Experiment.load("planned.toml")
    (block,) = experiment.schedule
    generator = np.random.default_rng(cocotb.RANDOM_SEED)
    prepared = generator.integers(2, size=SHOTS)
    # Comparators in front of the core turn each integrated value into its level.
    levels = np.searchsorted(block.noise.cuts, shots(prepared, block.repeats, generator), "right")

    def stream(kind, name):
        return kind(AxiStreamBus.from_prefix(core, name), core.clk, core.rst_n, False)

    logging.getLogger("cocotb.qubit").setLevel("WARNING")
    core.rst_n.value = 0
    Clock(core.clk, 10, "ns").start(start_high=False)
    await ClockCycles(core.clk, 2)
    requests, results = (stream(AxiStreamSink, f"m_axis_{one}") for one in ("probe", "result"))
    observations = stream(AxiStreamSource, "s_axis_obs")
    core.rst_n.value = 1

    answers, reads = [], []
    await requests.recv()
    for shot in levels.tolist():
        for count, level in enumerate(shot, 1):
            await observations.send([level])
            # The next request comes with the result, if there is one, and then opens the next shot.
            await requests.recv()
            if not results.empty():
                answers.append([results.recv_nowait().tdata[0]])
                reads.append(count)
                break

    predicted = risk(experiment)
    error = predicted.any_diagnosis.value
    wrong = score(experiment, np.array(answers), prepared[:, None])["any_diagnosis"]
    print(f"wrong: {wrong.times} of {wrong.runs}, predicted {rate_text(error)}")
    print(f"reads a shot: {np.mean(reads):.2f}, predicted {float(predicted.observations):.2f}")
    assert wrong.rate.low <= error <= wrong.rate.high
    assert abs(np.mean(reads) - predicted.observations) < 4 * np.std(reads) / SHOTS**0.5
