"""A cocotb module in which the compiled driver, and then the SystemRDL, meet a simulated core.

Nothing here reads the generator's own map. What is expected comes from the reference controller.
"""

import ctypes
import random

import cocotb
import pytest
from cocotb.task import bridge, resume
from systemrdl import RDLCompiler

from tallygate.model import ReferenceController
from tallygate.sim import SimulatedCpu
from tallygate.sim.bench.register_bench import SimulatedSystem
from tallygate.sim.bench.watcher import Watcher

OKAY, SLVERR, ONES = 0, 2, 0xFFFF_FFFF


@cocotb.test()
async def software_meets_the_core(core):
    watcher = Watcher(core)
    system = SimulatedSystem(core, watcher)
    cpu = Cpu(system.master, watcher.job)

    async def software():
        await bridge(cpu.follow_the_description)()
        await cpu.run_the_driver()

    with watcher.reporting():
        await system.reset()
        await system.play([software()])


class Cpu:
    def __init__(self, master, job):
        self.master, self.job, self.rng = master, job, random.Random(0)
        self.experiment = job.bus.program.experiment
        self.reference = ReferenceController(self.experiment)

    @resume
    async def read(self, address):
        answer = await self.master.read(address, 4)
        return int.from_bytes(answer.data, "little"), answer.resp

    @resume
    async def write(self, address, word, size=4):
        return (await self.master.write(address, word.to_bytes(size, "little"))).resp

    def new_run(self):
        self.states, self.observed = [self.reference.initial] * self.experiment.channels, []

    def measure(self, context, port, channel):
        """A random observation, of the probe that the reference wants."""
        assert channel == len(self.observed) % len(self.states)
        wanted = self.reference.probe(self.states[channel])
        assert (context, port) == (int(wanted.context, 2), wanted.port)
        self.observed.append(self.rng.randrange(self.experiment.levels))
        self.states[channel] = self.reference.step(self.states[channel], self.observed[-1])
        return self.observed[-1]

    def readouts(self):
        assert all(map(self.reference.finished, self.states))
        return [self.reference.readout(one, self.experiment.queries[-1]) for one in self.states]

    def follow_the_description(self):
        compiler = RDLCompiler()
        compiler.compile_file(self.job.description)
        self.registers = {one.inst_name: one for one in compiler.elaborate().top.registers()}
        by_address = {one.absolute_address: one for one in self.registers.values()}
        for address, register in by_address.items():
            word, _ = self.read(address)
            for field in register.fields():
                assert field.get_property("reset") in (None, (word & mask([field])) >> field.lsb)
        for address in range(0, self.master.size, 4):
            if register := by_address.get(address):
                self.check_access(register)
            else:
                assert self.read(address) == (0, SLVERR) and self.write(address, ONES) == SLVERR
        self.run_by_names()

    def check_access(self, register):
        address, fields = register.absolute_address, register.fields()
        word, response = self.read(address)
        assert response == OKAY and not word & ~mask(one for one in fields if one.is_sw_readable)
        if not register.has_sw_writable:
            assert self.write(address, ONES) == SLVERR
        stored = mask(one for one in fields if one.is_sw_readable and one.is_hw_readable)
        if stored and register.inst_name != "RESULT_CHANNEL":  # That one has a limit.
            assert self.write(address, ONES) == OKAY and self.read(address)[0] == stored
            self.write(address + 1, 0, size=1)
            assert self.read(address)[0] == stored & ~0xFF00
            self.write(address, 0)

    def words(self, name):
        named = self.registers.items()
        return [one.absolute_address for key, one in named if key.rstrip("_0123456789") == name]

    def get(self, name):
        return sum(self.read(one)[0] << 32 * at for at, one in enumerate(self.words(name)))

    def put(self, name, value):
        for at, address in enumerate(self.words(name)):
            assert self.write(address, value >> 32 * at & ONES) == OKAY

    def flags(self, register, *names):
        return mask(map(self.registers[register].get_child_by_name, names))

    def run_by_names(self):
        lanes, channels = self.job.bus.options.lanes, self.experiment.channels
        bits = self.reference.shape.observation_bits
        self.new_run()
        self.put("CONTROL", self.flags("CONTROL", "erase"))
        assert self.write(self.words("OBS_DATA")[-1], 0) == SLVERR
        self.put("CONTROL", self.flags("CONTROL", "start", "from_cpu"))
        while self.get("STATUS") & self.flags("STATUS", "busy"):
            probe = self.get("PROBE_CONTEXT"), self.get("PROBE_PORT")
            served = range(channels)[self.get("PROBE_CHANNEL") * lanes :][:lanes]
            self.put("OBS_DATA", packed([self.measure(*probe, one) for one in served], bits))
        assert self.get("STATUS") & self.flags("STATUS", "done")
        self.put("QUERY", int(self.experiment.queries[-1], 2))
        for word, first in enumerate(range(0, channels, lanes)):
            self.put("RESULT_CHANNEL", word)
            readouts = self.readouts()[first : first + lanes]
            diagnoses = [bit for one in readouts for bit in one.diagnosis]
            assert self.get("RESPONSE") == packed(bit for one in readouts for bit in one.response)
            assert self.get("DIAGNOSIS") == packed(bit == 1 for bit in diagnoses)
            assert self.get("UNSURE") == packed(bit is None for bit in diagnoses)
        (pending,) = self.registers["IRQ_PENDING"].fields()
        assert pending.get_property("intr") and pending.get_property("woclr")
        for written, left in ((0, 1), (1, 0)):
            self.put("IRQ_PENDING", written)
            assert self.get("IRQ_PENDING") == left

    async def run_the_driver(self):
        cpu = SimulatedCpu(self.master, self.job.header, self.job.firmware, flags=self.job.flags)
        word = ctypes.c_uint32
        # A failed assertion in it is swallowed, but leaves the reference's run unfinished.
        sensor = ctypes.CFUNCTYPE(word, ctypes.c_uint64, word, word)(self.measure)

        async def results():
            shown = ctypes.create_string_buffer(1 << 16)
            await cpu.call("spell_results", int(self.experiment.queries[-1], 2), shown)
            return shown.value.decode()

        self.new_run()
        assert await cpu.call("run_with_interrupt", sensor)
        answers = (bit for one in self.readouts() for bit in one.response + one.diagnosis)
        expected = "".join("?" if bit is None else str(bit) for bit in answers)
        assert "1" in expected
        assert await results() == expected
        assert await cpu.call("erase") and set(await results()) == {"0"}
        with pytest.raises(AssertionError, match="refused a write"):
            await cpu.call("observe_and_wait")
        if self.experiment.length:
            assert await cpu.call("feed", bytes(self.observed)) and await results() == expected


def mask(fields):
    return sum((1 << field.width) - 1 << field.lsb for field in fields)


def packed(values, bits=1):
    return sum(value << at * bits for at, value in enumerate(values))
