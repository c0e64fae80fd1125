"""What the bench's CPU does with the registers. It is the contract that judges the answers."""

import random
from collections.abc import Sequence
from typing import Any

from ...hdl.buses.registers.layout import WORD_BITS, WORD_BYTES
from ...hdl.buses.registers.register_bus import RegisterBus
from ...hdl.core.ports import QUESTION_PORTS, RESULT_PORTS
from ...model.program.controller import context_number

# Writing to these would change the run, or which of its results are read.
_OF_THE_RUN = ("control", "obs_data", "obs_packed", *QUESTION_PORTS)


class Firmware:
    """`master` is one of cocotbext-axi's."""

    def __init__(self, bus: RegisterBus, master: Any, rng: random.Random) -> None:
        self._bus, self._map, self._master, self._rng = bus, bus.registers, master, rng
        self._queries = list(map(context_number, bus.program.experiment.queries))

    async def _write(self, name: str, value: int) -> None:
        if register := self._map.registers.get(name):
            data = value.to_bytes(register.length * WORD_BYTES, "little")
            await self._master.write(register.address, data)

    async def _read(self, name: str) -> int:
        register = self._map[name]
        answer = await self._master.read(register.address, register.length * WORD_BYTES)
        return int.from_bytes(answer.data, "little")

    async def _write_any(self, name: str) -> None:
        if name in self._map:
            await self._write(name, self._rng.getrandbits(self._map[name].width))

    async def _wait_for(self, flag: str) -> None:
        while not await self._read("status") & self._map.mask(flag):
            pass

    async def run(self, observations: Sequence[int], *, from_cpu: bool) -> None:
        """A whole run and all its results. It is then erased, or left for the next START."""
        mask = self._map.mask
        await self._write_any("irq_enable")
        await self._write("control", mask("start") | mask("from_cpu") * from_cpu)
        if from_cpu:
            await self._feed(observations)
        await self._wait_for("done")
        await self._write_any("irq_pending")
        for word in range(self._bus.lanes.words):
            await self._write("result_channel", word)
            await self._write_any("random_bits")
            for query in self._queries:
                await self._write("query", query)
                await self._read("response")
            await self._read_results(RESULT_PORTS[1:])
        await self._write_any("query")
        await self._read_results(RESULT_PORTS)
        if self._rng.getrandbits(1):
            await self._write("control", mask("erase"))
            await self._read_results(RESULT_PORTS)
            if "erased" in self._map:
                await self._wait_for("erased")

    async def _read_results(self, names: Sequence[str]) -> None:
        for name in filter(self._map.__contains__, names):
            await self._read(name)

    async def _feed(self, observations: Sequence[int]) -> None:
        """Singly, and in packed words. The bits that the core must ignore are random."""
        rng, per_word, stride = self._rng, self._map.per_word, self._map.stride
        single, given = self._map["obs_data"], 0
        while given < len(observations):
            is_packed = per_word > 1 and rng.random() < 0.3
            values = observations[given : given + (per_word if is_packed else 1)]
            word = rng.getrandbits(single.length * WORD_BITS)
            for place, value in enumerate(values):
                word &= ~((1 << single.width) - 1 << place * stride)
                word |= value << place * stride
            await self._write("obs_packed" if is_packed else "obs_data", word)
            given += len(values)

    async def stray(self, *, is_harmless: bool) -> None:
        """Reads and writes of any bytes at any address, without end."""
        rng, registers = self._rng, list(self._map)
        spared = {
            word.address
            for register in registers
            if is_harmless and register.name in _OF_THE_RUN
            for word in register.words()
        }
        while True:
            register = rng.choice(registers)
            address = register.address + WORD_BYTES * rng.randrange(register.length)
            if rng.random() < 0.2:
                address = WORD_BYTES * rng.getrandbits(self._map.address_bits - 2)
            first, end = sorted(rng.sample(range(WORD_BYTES + 1), 2))
            if rng.getrandbits(1):
                first, end = 0, WORD_BYTES
            if address in spared or rng.getrandbits(1):
                await self._master.read(address + first, end - first)
            else:
                await self._master.write(address + first, rng.randbytes(end - first))
